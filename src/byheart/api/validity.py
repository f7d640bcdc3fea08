"""When an entity was active."""

from datetime import date

from byheart.index.reader import CardRow, View
from byheart.periods import Period


def was_active(view: View, card: CardRow, period: Period) -> bool:
    """Whether its window overlaps the period. An end that nothing tells of is open."""
    record = card.record()
    entity = record["entity"]
    end = entity.get("valid_to", "")
    if not (end or "valid_from" in entity or view.successors(card)):
        # Without a window, all that is known is when it was touched, and whether it is active now.
        seen = entity.get("last_touched") or (
            date.today().isoformat() if entity["status"] == "active" else ""
        )
        return bool(seen) and period.overlaps(seen, "" if entity["status"] == "active" else seen)
    if not end and (successors := view.successors(card)):
        end = successors[0].entity().get("valid_from") or entity.get("last_touched", "")
    # Of a project that is worked on here, we know when the work stopped.
    if not end and (entity["status"] == "archived" or (entity["status"] == "dormant" and record["observed"])):
        end = entity.get("last_touched", "")
    if not end and entity["status"] == "archived":
        return (
            period.overlaps(entity["valid_from"], entity["valid_from"]) if "valid_from" in entity else False
        )
    return period.overlaps(entity.get("valid_from", ""), end)
