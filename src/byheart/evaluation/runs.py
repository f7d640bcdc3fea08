"""The runs that ``byheart eval`` offers, and the limits that their reports are held to."""

from typing import Any, NamedTuple

from byheart.api.glossary import Glossary
from byheart.api.reader import Reader
from byheart.errors import ByheartError
from byheart.evaluation import failures, live
from byheart.evaluation.cases import SAMPLE_CASES, SAMPLE_MANIFEST, read_cases
from byheart.evaluation.scoring import score
from byheart.evaluation.weak_cards import weak_cards
from byheart.files import UnreadableFile
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.manifest import reading
from byheart.privacy.visibility import TEAM

Report = dict[str, Any]  # as ``byheart eval --json`` prints it


class Limits(NamedTuple):
    """None is no limit."""

    min_accuracy: float | None
    min_shape: float | None
    max_p95_ms: float | None

    def missed_by(self, report: Report) -> list[str]:
        missed = []
        for name, least in (("accuracy", self.min_accuracy), ("shape", self.min_shape)):
            if least is not None and (report[name] or 0) < least:
                missed.append(f"{name} is {percent(report[name])}, below {least:.1%}")
        p95 = report["latency_ms"]["total"]["p95"] or 0
        if self.max_p95_ms is not None and p95 > self.max_p95_ms:
            missed.append(f"p95 is {p95:g} ms, above {self.max_p95_ms:g} ms")
        return missed


def percent(share: float | None) -> str:
    return "not measured" if share is None else f"{share:.1%}"


def on_cases(
    locations: Locations, cases_file: str | None, manifest_file: str | None, access: str | None
) -> Report:
    """Score labelled cases against a manifest's entities. With neither file, it is the sample of both.

    Cases without a manifest are about the user's own memory. A manifest without cases is asked the plain questions.
    """
    if cases_file and not manifest_file:
        return _on_cases_about_own_memory(locations, cases_file, access)
    view = _view_of_manifest(manifest_file or SAMPLE_MANIFEST, access or TEAM)
    if manifest_file and not cases_file:
        cases = live.questions(view, list(view.all_cards()))
    else:
        cases = read_cases(cases_file or SAMPLE_CASES)
    return score(cases, lambda cwd: view)


def on_own_memory(locations: Locations, agents: list[str], access: str | None) -> Report:
    """Ask the plain questions about the user's own projects, and replay their past prompts."""
    reader = Reader(locations)
    view = reader.view("", access, owner=True)
    cards = live.own_cards(view, agents)
    scores = score(live.questions(view, cards), lambda cwd: view)
    scores |= {
        "doubtful": weak_cards(view, cards),
        "failures": failures.replay(reader, view, agents).as_json(),
    }
    return scores | live.history(reader, agents, access)


def _on_cases_about_own_memory(locations: Locations, cases_file: str, access: str | None) -> Report:
    reader = Reader(locations)

    def view_from(cwd: str) -> View:
        folder = locations.expand(cwd) if cwd else ""
        return reader.view(folder, access, owner=True)

    return score(read_cases(cases_file), view_from)


def _view_of_manifest(path: str, level: str) -> View:
    try:
        manifest = reading.load(path)
    except UnreadableFile as error:
        raise ByheartError(f"Can't read the manifest {path}: {error}.") from error
    return Glossary(manifest, level, with_cards=True).view
