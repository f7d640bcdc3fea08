"""When an entity was active."""

from datetime import date

from byheart.index.details import EntityDetails
from byheart.index.reader import CardRow, View
from byheart.periods import Period


def was_active(view: View, card: CardRow, period: Period) -> bool:
    """Whether its window overlaps the period. An end that nothing tells of is open."""
    entity = card.details
    successors = view.successors(card)
    if not (entity.valid_to or entity.valid_from or successors):
        return _was_touched(entity, period)
    end = entity.valid_to
    if not end and successors:
        end = successors[0].details.valid_from or entity.last_touched
    # Of a project that is worked on here, we know when the work stopped.
    has_stopped = entity.status == "archived" or (entity.status == "dormant" and card.observed)
    if not end and has_stopped:
        end = entity.last_touched
    if not end and entity.status == "archived":
        return bool(entity.valid_from) and period.overlaps(entity.valid_from, entity.valid_from)
    return period.overlaps(entity.valid_from, end)


def _was_touched(entity: EntityDetails, period: Period) -> bool:
    """Without a window, all that is known is when it was touched, and whether it is active now."""
    if entity.status == "active":
        return period.overlaps(entity.last_touched or date.today().isoformat(), "")
    return bool(entity.last_touched) and period.overlaps(entity.last_touched, entity.last_touched)
