"""When an entity was worked on, by whom, and whether it is active, dormant or archived."""

import os
import time

from byheart import folders
from byheart.model import ACTIVE_DAYS, Conversation, Entity, StoredMemory, day
from byheart.projects import landmarks
from byheart.projects.survey import Survey

# A missing folder may be on a disk that isn't mounted, so that alone archives nothing.
ARCHIVED_DAYS = 365
_DAY = 86_400_000


def with_activity(
    entity: Entity, survey: Survey, conversations: list[Conversation], memories: list[StoredMemory]
) -> Entity:
    """Add the agents that worked on an entity, and when that began and last happened."""
    agents = [conversation.agent for conversation in conversations] + [memory.agent for memory in memories]
    beginnings = [conversation.started for conversation in conversations if conversation.started]
    if not beginnings:
        beginnings = [memory.time for memory in memories if memory.time]
    latest_work = max(_times_of_work(survey, conversations), default=0) or max(beginnings, default=0)
    return entity._replace(
        agents=tuple(dict.fromkeys(agents)),
        conversations=sum(not conversation.parent for conversation in conversations),
        last_touched=max(entity.last_touched, latest_work, 0),
        valid_from=entity.valid_from or day(min(beginnings, default=0)),
        gone=folders.answers(entity.path) and not os.path.isdir(entity.path),
    )


def _times_of_work(survey: Survey, conversations: list[Conversation]) -> list[int]:
    worked = [conversation for conversation in conversations if conversation.worked > 1]
    times = [one.worked for one in [one for one in worked if not one.one_off] or worked]
    if not times:  # small talk counts only for want of real work
        times = [conversation.ended for conversation in conversations]
    if survey.commits:
        times.append(survey.commits[0].time)
    return times


def with_status(entity: Entity) -> Entity:
    """Add an entity's status as of now, and the date on which an archived one ended."""
    status = _status_of(entity, now=int(time.time() * 1000))
    valid_from = entity.valid_from
    valid_to = entity.valid_to
    if status == "archived" and not valid_to:
        valid_to = day(entity.last_touched)
    if valid_to:
        valid_from = min(valid_from, valid_to)
    return entity._replace(status=status, valid_from=valid_from, valid_to=valid_to)


def _status_of(entity: Entity, now: int) -> str:
    if entity.valid_to and entity.valid_to <= day(now):
        return "archived"
    if entity.status:  # a note says so
        return entity.status
    idle_days = (now - entity.last_touched) / _DAY
    if idle_days <= ACTIVE_DAYS:
        return "active"
    is_long_gone = entity.gone and entity.last_touched and idle_days > ARCHIVED_DAYS
    if is_long_gone or landmarks.is_put_away(entity.path):
        return "archived"
    return "dormant"
