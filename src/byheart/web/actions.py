"""What each form does."""

from byheart.errors import ByheartError
from byheart.manage import (
    editing,
    forget_scope,
    forgetting,
    lessons,
    merging,
    remembering,
    rules,
    suggestions,
)
from byheart.manage.editing import Correction
from byheart.manage.forget_scope import ForgetRequest
from byheart.manage.remembering import NewFact
from byheart.model import Choice
from byheart.privacy.visibility import LEVELS, PRIVATE
from byheart.web.visit import Page, Redirect, Visit

_CHOSEN = {
    Choice.PINNED: "Pinned. Every conversation in this project is told it.",
    Choice.DISMISSED: "Dismissed. No agent is told it again.",
    Choice.RULE: "It is now a soft rule of this project.",
}


def edit(visit: Visit) -> Page | Redirect:
    """Save the form. A merge is only shown, and ``merge`` makes it."""
    card = visit.card()
    correction = _correction(visit)
    other = visit.text("merge")
    if other:
        merging.preview(visit.locations, f"uid:{card.uid}", other)  # first, so that a mistake saves nothing
    message = "Nothing was changed."
    if not correction.is_empty():
        card, _, warnings = editing.edit(visit.locations, f"uid:{card.uid}", correction)
        message = " ".join(["Saved. It holds from the next prompt.", *warnings])
    if other:
        plan = merging.preview(visit.locations, f"uid:{card.uid}", other)
        return Page("merge", {"plan": plan, "saved": "" if correction.is_empty() else message})
    return Redirect(message, "/entity", card.uid)


def merge(visit: Visit) -> Redirect:
    correction = Correction(merge=f"uid:{visit.card('part').uid}")
    edited = editing.edit(visit.locations, f"uid:{visit.card().uid}", correction)
    return Redirect("Merged. “Split off” undoes it.", "/entity", edited.card.uid)


def split(visit: Visit) -> Redirect:
    done = merging.split(visit.locations, f"uid:{visit.card().uid}", visit.text("part"))
    message = " ".join([f"{done.part} is no longer a part of it.", *done.warnings])
    return Redirect(message, "/entity", done.whole.uid)


def _correction(visit: Visit) -> Correction:
    """Only what differs from the form as it was shown is a correction; the rest stays as it is by now."""
    visibility = _changed_text(visit, "visibility")
    if visibility is not None and visibility not in LEVELS:
        raise ByheartError(f"Visibility is one of {', '.join(LEVELS)}.")
    aliases = _comma_separated(visit.text("aliases"))
    shown_aliases = _comma_separated(visit.text("shown_aliases"))
    return Correction(
        summary=_changed_text(visit, "summary"),
        aliases=tuple(alias for alias in aliases if alias not in shown_aliases),
        dropped_aliases=tuple(alias for alias in shown_aliases if alias not in aliases),
        rename=_changed_text(visit, "name"),
        visibility=visibility,
        archived=_changed_checkbox(visit, "archived"),
        muted=_changed_checkbox(visit, "muted"),
    )


def _changed_text(visit: Visit, key: str) -> str | None:
    text = visit.text(key)
    is_unchanged = text.split() == visit.text(f"shown_{key}").split()
    return None if is_unchanged else text


def _changed_checkbox(visit: Visit, key: str) -> bool | None:
    text = _changed_text(visit, key)
    return None if text is None else bool(text)


def _comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def remember(visit: Visit) -> Redirect:
    uid = visit.text("uid")
    about = f"uid:{visit.card().uid}" if uid else visit.text("about")
    new_type = visit.text("type") if about else ""
    fact = NewFact(visit.text("text"), about=about, type=new_type, replaces=visit.text("replaces"))
    remembered = remembering.remember(visit.locations, fact, cwd="")
    if not remembered.about:
        return Redirect("Remembered for every conversation.", "/")
    if not uid:
        view = visit.reader.view("", PRIVATE, owner=True)  # the visit's own is from before the change
        uid = visit.reader.find(view, remembered.about)[0].uid
    return Redirect("Remembered.", "/entity", uid)


def remove_fact(visit: Visit) -> Redirect:
    uid = visit.card().uid
    removed = remembering.remove(visit.locations, visit.text("fact"), f"uid:{uid}", cwd="")
    message = f"Removed: “{removed.text}”"
    if removed.holds_again:
        message += " The fact that it replaced holds again."
    if not visit.reader.view("", PRIVATE, owner=True).with_uids([uid]):  # only that fact told of it
        return Redirect(message, "/")
    return Redirect(message, "/entity", uid)


def choose_lesson(visit: Visit) -> Redirect:
    card = visit.card()
    if visit.text("choice") not in tuple(Choice):
        raise ByheartError(f"The choice is one of {', '.join(Choice)}.")
    choice = Choice(visit.text("choice"))
    chosen = lessons.choose(visit.locations, visit.text("lesson"), choice, f"uid:{card.uid}", cwd="")
    advice = _of_beads(chosen.warning) if chosen.rule else f"To take that back, delete {chosen.file}."
    return Redirect(f"{_CHOSEN[choice]} {advice}", "/entity", card.uid)


def preview_forgetting(visit: Visit) -> Page:
    return Page("preview", {"plan": forgetting.preview(visit.locations, _forget_request(visit))})


def forget(visit: Visit) -> Redirect:
    forgetting.forget(visit.locations, _forget_request(visit))
    return Redirect("It is forgotten.", "/")


def _forget_request(visit: Visit) -> ForgetRequest:
    if visit.text("uid"):
        return ForgetRequest(forget_scope.PROJECT, f"uid:{visit.card().uid}")
    if visit.text("session"):
        return ForgetRequest(forget_scope.SESSION, visit.text("session"))
    return ForgetRequest(forget_scope.TEXT, visit.text("text"))


def ratify(visit: Visit) -> Redirect:
    """Ratify a draft, a suggestion, or any sentence as a soft rule."""
    folder = visit.rules_folder()
    if visit.text("rule"):
        warnings = rules.ratify_shown_draft(visit.locations, folder, visit.text("rule"), visit.text("hash"))
    elif visit.text("sentence"):
        warnings = [_of_beads(rules.ratify_suggestion(visit.locations, folder, visit.text("sentence")))]
    else:
        warnings = [_of_beads(suggestions.accept(visit.locations, folder, visit.text("suggestion")))]
    return Redirect(" ".join(["It is in force.", *warnings]), "/rules", visit.text("uid"))


def turn_down(visit: Visit) -> Redirect:
    """Turn down a draft or a suggestion."""
    folder = visit.rules_folder()
    if visit.text("rule"):
        warnings = rules.turn_down_draft(visit.locations, folder, visit.text("rule"))
    else:
        suggestions.turn_down(visit.locations, folder, visit.text("suggestion"))
        warnings = ["It is never suggested again."]
    return Redirect(" ".join(["Turned down.", *warnings]), "/rules", visit.text("uid"))


def _of_beads(failure: str) -> str:
    return f"{failure}; byheart rules sync will catch up." if failure else ""
