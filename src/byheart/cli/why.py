from argparse import Namespace
from typing import Any

from byheart.api.why import decisions
from byheart.cli.look import open_view
from byheart.cli.output import note, print_json, styled
from byheart.search import recall_policy
from byheart.text.quoting import one_line, quoted

_DECISIONS = {
    recall_policy.WORK: "asks nothing of the memory",
    recall_policy.CARD: "asks what a card says",
    recall_policy.SPECIFIC: "asks for specifics",
    recall_policy.PAST: "asks about the past",
    recall_policy.HANDOFF: "asks to carry on",
}


def why(options: Namespace) -> None:
    reader, view = open_view(options)
    entries = decisions(reader.locations, view, options.agent, options.limit)
    if options.json:
        print_json(entries)
    elif entries:
        print("\n\n".join(map(_explained, entries)))
    else:
        note("The hook has seen no prompt yet. byheart recognize PROMPT shows what it would say to one.")


def _explained(entry: dict[str, Any]) -> str:
    heading = f"{entry['time'][:19].replace('T', ' ')}  {entry['agent']}  {one_line(entry['session_id'])}"
    lines = [
        (
            "Guessed" if each["guess"] else "Recognised",
            f"{_cause(each)} ({each['confidence']:.2f}). Card: {each['card']}.",
        )
        for each in entry["recognised"]
    ] or [("Recognised", "nothing")]
    lines += [("Passed over", _cause(each)) for each in entry["passed_over"]]
    if entry["descent"]:
        lines.append(
            (
                "Descent",
                f"the prompt {_DECISIONS[entry['descent']['decision']]}. Sent: {entry['descent']['sent']}.",
            )
        )
    lines += [
        ("Hydrated", ": ".join(filter(None, (each["name"], each["reason"])))) for each in entry["hydrated"]
    ] or [("Hydrated", "nothing")]
    lines.append(("Archive", "searched" if entry["searched"] else "not searched"))
    stages = (f"{each['stage']} {each['ms']:.1f} ms, {each['tokens']} tokens" for each in entry["stages"])
    lines.append(("Cost", "; ".join(stages)))
    return "\n".join([styled(heading.rstrip(), "bold"), *(f"  {label:<13}{text}" for label, text in lines)])


def _cause(each: dict[str, Any]) -> str:
    return f"{each['name']}, from {quoted(each['matched'])}: {each['reason']}"
