"""Cutting a conversation into parts where its work changes the subject."""

from byheart.knowledge.headlines import Origin
from byheart.knowledge.work import Work
from byheart.model import LeftKind
from byheart.text.topics import topic_terms

_MOST_PARTS = 24  # of one conversation
_SUBSTANTIAL = 10  # messages


def with_turn(parts: list[Work], turn: Work) -> list[Work]:
    """A conversation's parts once a turn is added to them."""
    if not turn.size:
        return parts
    if not parts:
        return [turn]
    # The user has moved on from a request that was cut short.
    last = parts[-1]._replace(left=tuple(item for item in parts[-1].left if item.kind != LeftKind.UNANSWERED))
    if not _begins_other_work(last, turn):
        return [*parts[:-1], last.followed_by(turn)]
    parts = [*parts[:-1], last, turn]
    if len(parts) > _MOST_PARTS:
        parts[:2] = [parts[0].followed_by(parts[1])]
    return parts


def _begins_other_work(last: Work, turn: Work) -> bool:
    if not last.made_changes():
        return False
    if turn.switched and turn.branch != last.branch:
        return True
    plans = turn.texts(Origin.PLAN)
    if plans:
        return plans[0] not in last.texts(Origin.PLAN)
    if last.is_committed():
        return bool(turn.files or (turn.texts(Origin.REQUEST) and not (turn.committed or turn.pull_requests)))
    is_elsewhere = bool(turn.files) and set(turn.files).isdisjoint(last.files)
    subject = topic_terms(" ".join(turn.texts(Origin.REQUEST)))
    return (
        is_elsewhere and turn.size >= _SUBSTANTIAL and len(subject) > 1 and subject.isdisjoint(last.terms())
    )
