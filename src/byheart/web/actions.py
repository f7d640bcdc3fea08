"""What each form does."""

from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.manage import editing, forget_scope, forgetting, remembering
from byheart.manage.forget_scope import ForgetRequest
from byheart.privacy.visibility import LEVELS
from byheart.rules import lifecycle
from byheart.rules.beads.client import Unavailable
from byheart.rules.beads.sync import write_through
from byheart.rules.book import PERSONAL, REPOSITORY
from byheart.rules.rule import Rule
from byheart.web.pages import Values, Visit, repository_of


class Done(NamedTuple):
    message: str
    path: str
    query: dict[str, str]


def edit(visit: Visit) -> Done:
    """Only what differs from the form as it was shown is a correction; the rest stays as it is by now."""
    card = visit.card()

    def changed(key: str) -> str | None:
        return visit.text(key) if visit.text(key).split() != visit.text(f"shown_{key}").split() else None

    def toggled(key: str) -> bool | None:
        return None if changed(key) is None else bool(visit.text(key))

    if changed("visibility") not in (None, *LEVELS):
        raise ByheartError(f"Visibility is one of {', '.join(LEVELS)}.")
    now, before = (
        [each.strip() for each in visit.text(key).split(",") if each.strip()]
        for key in ("aliases", "shown_aliases")
    )
    correction = editing.Correction(
        changed("summary"),
        tuple(each for each in now if each not in before),
        tuple(each for each in before if each not in now),
        changed("name"),
        changed("merge"),
        changed("visibility"),
        toggled("archived"),
        toggled("muted"),
    )
    if correction == editing.Correction():
        return Done("Nothing was changed.", "/entity", {"uid": card.uid})
    edited = editing.edit(visit.locations, f"uid:{card.uid}", correction)
    return Done(
        " ".join(["Saved. It holds from the next prompt.", *edited.warnings]),
        "/entity",
        {"uid": edited.card.uid},
    )


def remember(visit: Visit) -> Done:
    about = f"uid:{visit.card().uid}" if visit.text("uid") else visit.text("about")
    wish = remembering.NewFact(
        visit.text("text"), about, visit.text("type") if about else "", visit.text("replaces")
    )
    done = remembering.remember(visit.locations, wish, "")
    if not done.about:
        return Done("Remembered for every conversation.", "/", {})
    view = visit.reader.view("", visit.view.audience.level, owner=True)
    return Done(
        "Remembered.", "/entity", {"uid": visit.text("uid") or visit.reader.find(view, done.about)[0].uid}
    )


def _request(visit: Visit) -> ForgetRequest:
    if visit.text("uid"):
        return ForgetRequest(forget_scope.PROJECT, f"uid:{visit.card().uid}")
    kind = forget_scope.SESSION if visit.text("session") else forget_scope.TEXT
    return ForgetRequest(kind, visit.text(kind))


def preview(visit: Visit) -> Values:
    return {"plan": forgetting.preview(visit.locations, _request(visit))}


def forget(visit: Visit) -> Done:
    forgetting.forget(visit.locations, _request(visit))
    return Done("It is forgotten.", "/", {})


def ratify(visit: Visit) -> Done:
    """A draft by its id, or a suggestion by its sentence."""
    repository, warning = repository_of(visit), ""
    with lifecycle.changing(visit.locations, repository) as editor:
        if visit.text("rule"):
            entry = editor.book.find(visit.text("rule"))
            if entry.rule.content_hash() != visit.text("hash"):
                raise ByheartError("That draft has changed since it was shown. Look at it again.")
        else:
            rule = Rule(lifecycle.new_id(), visit.text("sentence"), "memory-workflow", hard=False)
            entry = editor.like(rule.sentence) or editor.add(rule, REPOSITORY if repository else PERSONAL)
        editor.ratify(entry)
        try:
            write_through(editor)
        except Unavailable as error:
            warning = f" {error}; byheart rules sync will catch up."
    return Done(f"It is in force.{warning}", "/rules", {"uid": visit.text("uid")})
