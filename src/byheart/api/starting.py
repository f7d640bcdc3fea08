"""What a new conversation is told, for a caller other than the hook."""

from byheart.cards.start import room_for_rules, start_text
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.rules import attaching, inforce
from byheart.rules.places import repository_at


def start_context(locations: Locations, view: View) -> str:
    """Make L0 for the view's folder, with the rules that apply before any prompt. Nothing is recorded."""
    in_force = inforce.load(locations, repository_at(view.cwd, locations))
    applying = [rule for rule, _ in attaching.ranked(in_force, attaching.Signs(), {})]
    rules_section, _ = attaching.section(applying, 0, room_for_rules(view))
    return start_text(view, rules_section)
