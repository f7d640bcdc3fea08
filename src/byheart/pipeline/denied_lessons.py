"""Keeping what a project's rules deny out of its lessons. At a start and after a failure, the hook asks again."""

from byheart.locations import Locations
from byheart.model import Entity, Lesson, LessonKind
from byheart.rules.offering import Offers

DENIED = "a rule denies it"


def withheld(locations: Locations, entities: list[Entity]) -> list[Entity]:
    return [_checked(locations, entity) for entity in entities]


def _checked(locations: Locations, entity: Entity) -> Entity:
    if not entity.lessons:
        return entity
    offers = Offers(locations, entity.path)
    return entity._replace(lessons=tuple(_allowed(lesson, offers) for lesson in entity.lessons))


def _allowed(lesson: Lesson, offers: Offers) -> Lesson:
    if lesson.kind == LessonKind.COMMAND and not offers.allows(lesson.text):
        return lesson._replace(retired=DENIED, is_sure=False)
    fixes = tuple(fix for fix in lesson.fixes if all(map(offers.allows, fix.commands())))
    if fixes == lesson.fixes:
        return lesson
    if fixes:
        return lesson._replace(fixes=fixes)
    return lesson._replace(retired=DENIED, is_sure=False, fixes=(), signs=())
