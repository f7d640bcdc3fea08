"""What each form does."""

from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.manage import editing, forget_scope, forgetting, remembering, rules
from byheart.manage.editing import Correction
from byheart.manage.forget_scope import ForgetRequest
from byheart.manage.remembering import NewFact
from byheart.privacy.visibility import LEVELS, PRIVATE
from byheart.web.pages import Page, Visit


class Redirect(NamedTuple):
    """Where a form leads, and what the page there says of it."""

    message: str
    path: str
    uid: str | None = None


def edit(visit: Visit) -> Redirect:
    card = visit.card()
    correction = _correction(visit)
    if correction.is_empty():
        return Redirect("Nothing was changed.", "/entity", card.uid)
    edited = editing.edit(visit.locations, f"uid:{card.uid}", correction)
    message = " ".join(["Saved. It holds from the next prompt.", *edited.warnings])
    return Redirect(message, "/entity", edited.card.uid)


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
        merge=_changed_text(visit, "merge"),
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
    """Ratify a draft by its id, or a suggestion by its sentence."""
    folder = visit.project_folder()
    if visit.text("rule"):
        beads_failure = rules.ratify_shown_draft(
            visit.locations, folder, visit.text("rule"), visit.text("hash")
        )
    else:
        beads_failure = rules.ratify_suggestion(visit.locations, folder, visit.text("sentence"))
    message = "It is in force."
    if beads_failure:
        message += f" {beads_failure}; byheart rules sync will catch up."
    return Redirect(message, "/rules", visit.text("uid"))
