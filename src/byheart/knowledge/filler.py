"""Taking out of an episode what would only cost tokens to someone who goes on with it."""

import re
from collections.abc import Sequence

from byheart.knowledge.closing_words import is_narration
from byheart.knowledge.turns import is_an_agents_own
from byheart.knowledge.work import check_kind, is_run_again
from byheart.model import Command, Episode
from byheart.text.topics import topic_terms

_HOUSEKEEPING = r"(?:cd \S+ *(?:&&|;) *)?(?:mkdir|rm|cp|mv|touch|chmod|(?:\w+ ){0,2}(?:git|gh)|for)\b"
_TRIMS_OUTPUT = r"(?: 2>&1)?(?: \| (?:head|tail)(?: -\w+| \d+)*)?$"
_LAST_COMMANDS = 2  # whose failure may be why the work stopped


def without_filler(episode: Episode, *, has_thread: bool) -> Episode:
    """If a thread's brief goes with it, that says better than narration how the work stands."""
    commands: dict[str, Command] = {}
    for position, command in enumerate(episode.commands):
        if _still_matters(command, episode.commands[position + 1 :]):
            line = re.sub(_TRIMS_OUTPUT, "", command.line)
            commands.pop(line, None)
            commands[line] = command._replace(line=line)
    outcome = episode.outcome
    if has_thread and (is_narration(outcome) or not topic_terms(outcome)):
        outcome = ""
    decisions = tuple(
        quote for quote in episode.decisions if quote.text not in outcome and _decides(quote.text)
    )
    files = tuple(file for file in episode.files if not is_an_agents_own(file))
    return episode._replace(
        commands=tuple(commands.values()), outcome=outcome, decisions=decisions, files=files
    )


def _decides(decision: str) -> bool:
    """The answer to an agent's question may be only "OK, go on", or a question in return."""
    answer = decision.partition(" (asked: ")[0]
    return bool(topic_terms(answer)) and not answer.endswith(("?", "？", ":"))


def _still_matters(command: Command, later: Sequence[Command]) -> bool:
    if command.ok:
        return not re.match(_HOUSEKEEPING, command.line)
    if not check_kind(command.line):
        return len(later) < _LAST_COMMANDS
    return not is_run_again(command.line, [check_kind(one.line) for one in later if one.ok])
