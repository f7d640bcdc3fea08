"""``byheart eval``."""

from argparse import Namespace

from byheart.cli.output import note, print_json, print_table, say
from byheart.evaluation import runs
from byheart.evaluation.runs import Limits, Report, percent
from byheart.locations import Locations
from byheart.text.budget import clip
from byheart.text.plurals import count
from byheart.text.quoting import one_line, quoted

_MOST_LISTED = 20


def evaluate(options: Namespace) -> int:
    locations = Locations()
    reports: dict[str, Report] = {}
    if options.recognition or options.cases or options.manifest or not options.live:
        reports["recognition"] = runs.on_cases(locations, options.cases, options.manifest, options.access)
    if options.live:
        reports["live"] = runs.on_own_memory(locations, options.agent or [], options.access)
    limits = Limits(options.min_accuracy, options.min_shape, options.max_p95_ms)
    missed = [miss for report in reports.values() for miss in limits.missed_by(report)]

    if options.json:
        print_json(reports | {"missed": missed})
    else:
        _print_reports(reports)
    for miss in missed:
        note(f"byheart: {miss}")
    return 1 if missed else 0


def _print_reports(reports: dict[str, Report]) -> None:
    for position, report in enumerate(reports.values()):
        if position:
            say()
        _print_scores(report)
    if "live" in reports:
        _print_history(reports["live"])


def _print_scores(report: Report) -> None:
    if not report["cases"]:
        say("There is no project to ask about yet. Run byheart setup to import your history.")
        return
    cases = count(report["cases"], "case")
    say(f"{cases}: {percent(report['accuracy'])} right, shape {percent(report['shape'])}\n")
    kinds = [[one_line(kind), _fraction(**tally)] for kind, tally in report["by_kind"].items()]
    print_table(["KIND", "RIGHT"], kinds)
    say()
    checks = [[check, _fraction(**tally)] for check, tally in report["by_shape"].items()]
    print_table(["SHAPE", "PASSED"], checks)
    say()
    stages = [
        [stage, f"{latency['p50']:.2f}", f"{latency['p95']:.2f}"]
        for stage, latency in report["latency_ms"].items()
    ]
    print_table(["STAGE", "P50 MS", "P95 MS"], stages)

    wrong = []
    for case in report["wrong"]:
        expected = ", ".join(case["expect"]) or "silence"
        got = ", ".join(case["got"]) or "silence"
        wrong.append(f"{quoted(clip(case['prompt'], 30))}: expected {expected}, got {got}")
    _print_list("Wrong:", wrong)


def _print_history(report: Report) -> None:
    weak = report["doubtful"]
    if weak:
        say("\nWeak cards, each with the command that corrects it:")
    for card in weak[:_MOST_LISTED]:
        say(f"- {one_line(card['name'])}: {'; '.join(card['reasons'])}\n    {one_line(card['command'])}")
    if len(weak) > _MOST_LISTED:
        say(f"- and {len(weak) - _MOST_LISTED} more, which --json lists")

    replay = report["replay"]
    say(f"\nPast prompts that byheart would speak at: {_fraction(replay['spoke'], replay['prompts'])}")
    if replay["spoke"]:
        per_answer = replay["tokens"] / replay["spoke"]
        per_prompt = replay["tokens"] / replay["prompts"]
        say(f"  about {per_answer:.0f} tokens each time, or {per_prompt:.1f} for each prompt")

    answered_first = report["answered_first"]
    say("Prompts naming a project that the agent answered in words before any look-up:")
    say(f"  with a card: {_fraction(**answered_first['with_card'])}")
    say(f"  without one: {_fraction(**answered_first['without_card'])}")
    _print_failures(report["failures"])


def _print_failures(replay: dict[str, int]) -> None:
    say(
        f"\nOf {count(replay['commands'], 'past command')}, {replay['repeated']:,} failed as one had in an earlier conversation."
    )
    if replay["repeated"]:
        say(f"  byheart would have had the fix for {_fraction(replay['met'], replay['repeated'])}")
        say(
            f"  and would have warned at the start of {_fraction(replay['warned_at_start'], replay['repeated'])}"
        )
    say(f"Commands that it would have spoken after: {_fraction(replay['spoke'], replay['commands'])}")
    if replay["spoke"]:
        say(f"  the agent went on to do just that after {_fraction(replay['followed'], replay['spoke'])}")
        say(
            f"  at a cost of {replay['tokens']:,} tokens, and {replay['start_tokens']:,} more for traps at the starts"
        )


def _fraction(passed: int, of: int) -> str:
    if not of:
        return "none to count"
    return f"{passed:,} of {of:,} ({passed / of:.0%})"


def _print_list(heading: str, items: list[str]) -> None:
    if not items:
        return
    say(f"\n{heading}")
    for item in items[:_MOST_LISTED]:
        say(f"- {one_line(item)}")
    if len(items) > _MOST_LISTED:
        say(f"- and {len(items) - _MOST_LISTED} more, which --json lists")
