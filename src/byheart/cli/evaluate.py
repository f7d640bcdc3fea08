from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from byheart.api.glossary import Glossary
from byheart.api.reader import Reader
from byheart.cli.output import note, print_json, print_table
from byheart.errors import ByheartError
from byheart.evaluation import live
from byheart.evaluation.cases import SAMPLE_CASES, SAMPLE_MANIFEST, read_cases
from byheart.evaluation.scoring import score
from byheart.files import UnreadableFile
from byheart.locations import Locations
from byheart.manifest import reading
from byheart.privacy import visibility
from byheart.text.budget import clip
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted

_MOST_LISTED = 20


def evaluate(options: Namespace) -> int:
    reports = {}
    if options.recognition or options.cases or options.manifest or not options.live:
        reports["recognition"] = _on_cases(options)
    if options.live:
        reports["live"] = _on_own_memory(options)
    missed = [miss for report in reports.values() for miss in _missed(report, options)]
    if options.json:
        print_json(reports | {"missed": missed})
    else:
        for number, report in enumerate(reports.values()):
            print(end="\n" if number else "")
            _print_scores(report)
            if "replay" in report:
                _print_history(report)
    for miss in missed:
        note(f"byheart: {miss}")
    return int(bool(missed))


def _on_cases(options: Namespace) -> dict[str, Any]:
    locations = Locations()
    if options.cases and not options.manifest:
        reader = Reader(locations)
        return score(
            read_cases(options.cases),
            lambda cwd: reader.view(cwd and locations.expand(cwd), options.access, owner=True),
        )
    try:
        manifest = reading.load(options.manifest or SAMPLE_MANIFEST)
    except UnreadableFile as error:
        raise ByheartError(f"Can't read the manifest {options.manifest}: {error}.") from error
    view = Glossary(manifest, options.access or visibility.TEAM, with_cards=True).view
    if options.manifest and not options.cases:
        return score(live.questions(view, list(view.all_cards())), lambda _: view)
    return score(read_cases(options.cases or SAMPLE_CASES), lambda _: view)


def _on_own_memory(options: Namespace) -> dict[str, Any]:
    reader, agents = Reader(Locations()), options.agent or []
    view = reader.view("", options.access, owner=True)
    cards = live.own_cards(view, agents)
    scores = score(live.questions(view, cards), lambda _: view)
    return scores | {"doubtful": live.doubtful(cards)} | live.history(reader, agents, options.access)


def _missed(report: dict[str, Any], options: Namespace) -> Iterator[str]:
    for name, least in (("accuracy", options.min_accuracy), ("shape", options.min_shape)):
        if least is not None and (report[name] or 0) < least:
            yield f"{name} is {_percent(report[name])}, below {least:.1%}"
    p95 = report["latency_ms"]["total"]["p95"] or 0
    if options.max_p95_ms is not None and p95 > options.max_p95_ms:
        yield f"p95 is {p95:g} ms, above {options.max_p95_ms:g} ms"


def _percent(share: float | None) -> str:
    return "not measured" if share is None else f"{share:.1%}"


def _fraction(tally: dict[str, int]) -> str:
    return (
        f"{tally['passed']:,} of {tally['of']:,} ({tally['passed'] / tally['of']:.0%})"
        if tally["of"]
        else "none to count"
    )


def _print_scores(report: dict[str, Any]) -> None:
    if not report["cases"]:
        print("There is no project to ask about yet. Run byheart setup to import your history.")
        return
    print(
        f"{count(report['cases'], 'case')}: {_percent(report['accuracy'])} right, shape {_percent(report['shape'])}\n"
    )
    print_table(
        ["KIND", "RIGHT"], [[one_line(kind), _fraction(each)] for kind, each in report["by_kind"].items()]
    )
    print()
    print_table(["SHAPE", "PASSED"], [[check, _fraction(each)] for check, each in report["by_shape"].items()])
    print()
    stages = [
        [stage, f"{each['p50']:.2f}", f"{each['p95']:.2f}"] for stage, each in report["latency_ms"].items()
    ]
    print_table(["STAGE", "P50 MS", "P95 MS"], stages)
    wrong = [
        f"{quoted(clip(each['prompt'], 30))}: expected {', '.join(each['expect']) or 'silence'}, got {', '.join(each['got']) or 'silence'}"
        for each in report["wrong"]
    ]
    _print_list("Wrong:", wrong)


def _print_history(report: dict[str, Any]) -> None:
    doubts = [f"{each['name']}: {'; '.join(each['reasons'])}" for each in report["doubtful"]]
    _print_list("Doubtful, and worth a note:", doubts)
    replay, first = report["replay"], report["answered_first"]
    print(
        f"\nPast prompts that byheart would speak at: {_fraction({'passed': replay['spoke'], 'of': replay['prompts']})}"
    )
    if replay["spoke"]:
        each, overall = replay["tokens"] / replay["spoke"], replay["tokens"] / replay["prompts"]
        print(f"  about {each:.0f} tokens each time, or {overall:.1f} for each prompt")
    print("Prompts naming a project that the agent answered in words before any look-up:")
    print(
        f"  with a card: {_fraction(first['with_card'])}\n  without one: {_fraction(first['without_card'])}"
    )


def _print_list(heading: str, lines: list[str]) -> None:
    if lines:
        more = [f"and {len(lines) - _MOST_LISTED} more, which --json lists"] if lines[_MOST_LISTED:] else []
        print(f"\n{heading}" + "".join(f"\n- {one_line(line)}" for line in (*lines[:_MOST_LISTED], *more)))
