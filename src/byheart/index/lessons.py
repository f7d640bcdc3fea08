"""Reading lessons from the hot index. Each is as visible as its project's card."""

from byheart.cards.ready_lessons import AT_ANY_START, ON_NEED, ReadyLesson
from byheart.index.reader import CardRow, View
from byheart.privacy.visibility import PRIVATE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MOST_FROM_ELSEWHERE = 20


def of_project(view: View, project: CardRow, kind: str = "") -> list[ReadyLesson]:
    query = "SELECT entity, record FROM lesson WHERE entity = ? AND ? IN ('', kind) ORDER BY position"
    return [ReadyLesson(*row) for row in view.db.execute(query, (project.id, kind))]


def for_the_start(view: View, project: CardRow) -> list[ReadyLesson]:
    """The project's own, and then the recurring traps in tools that other projects have met."""
    query = f"SELECT entity, record FROM lesson WHERE entity = ? AND occasion != {ON_NEED} ORDER BY position"
    own = [ReadyLesson(*row) for row in view.db.execute(query, (project.id,))]
    query = f"""SELECT entity, record FROM lesson WHERE occasion = {AT_ANY_START} AND entity != ?
                AND (SELECT level != '{PRIVATE}' FROM entity WHERE id = entity) ORDER BY rowid DESC LIMIT {_MOST_FROM_ELSEWHERE}"""
    others = _that_hold_here(view, [ReadyLesson(*row) for row in view.db.execute(query, (project.id,))])
    return own + sorted(others, key=lambda trap: -trap.conversations)


def traps_with(view: View, marks: "Iterable[str]") -> list[ReadyLesson]:
    """The traps that have one of these marks, and hold in this folder."""
    query = "SELECT entity, record FROM sign JOIN lesson USING (entity, position) WHERE mark IN ({})"
    return _that_hold_here(view, [ReadyLesson(*row) for row in dict.fromkeys(view.select(query, marks))])


def _that_hold_here(view: View, traps: list[ReadyLesson]) -> list[ReadyLesson]:
    """Even where agents may see private projects, nothing of one is brought up in another."""
    if not traps:
        return []
    projects = view.cards({trap.entity for trap in traps})
    holding = []
    for trap in traps:
        project = projects.get(trap.entity)
        if not project or project.muted:
            continue
        is_shared = project.level != PRIVATE and project.group in ("", *view.audience.groups)
        if view.is_here(project) or (trap.in_tool and is_shared and not _is_known_here(view, trap)):
            holding.append(trap)
    return holding


def _is_known_here(view: View, trap: ReadyLesson) -> bool:
    """This project may have met the same trap, and then has the last word on it."""
    if not view.here:
        return False
    query = "SELECT record FROM lesson WHERE entity = ? AND instr(record, ?)"
    same = [
        ReadyLesson(view.here.id, record)
        for (record,) in view.db.execute(query, (view.here.id, f'"{trap.id}"'))
    ]
    return any(own.id == trap.id for own in same)
