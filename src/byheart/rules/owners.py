"""What is refused even without any rule: byheart's own commands and files, which are the owner's alone."""

from byheart import folders, log
from byheart.folders import real
from byheart.locations import Locations
from byheart.rules.actions import Actions, Run

_OWNERS_VERBS = {"rules": ("ratify", "retire", "supersede", "trust", "import", "sync"), "task": ("waive",)}
_OWNERS_COMMANDS = ("remember", "edit", "forget", "backup", "restore", "ui", "remote", "member")
_OWNERS_FLAGS = ("--ratify", "--http", "--allow-untrusted")
_CHOOSING_FLAGS = ("--pin", "--dismiss", "--rule")
ASK = "Don't work around this. If it is needed, ask the user to do it."
_MOST_CHANGES = 5000
_MOST_RUNS = 5000


class OwnersGuard:
    """Keeps tool calls from what is the owner's. ``denial.Guard`` adds the rules."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations

    def refusal(self, actions: Actions) -> str:
        """Why the call is refused; empty if it may go ahead."""
        changes = list(dict.fromkeys(actions.changes))
        is_too_long = actions.is_incomplete or len(changes) > _MOST_CHANGES or len(actions.runs) > _MOST_RUNS
        if is_too_long and (reason := self._refusal_of_what_is_too_long()):
            return reason
        for run in actions.runs[:_MOST_RUNS]:
            if reason := self._run_refusal(run, actions.runs):
                return reason
        for path, removes in changes[:_MOST_CHANGES]:
            # If it is a link: what it leads to, and the link itself.
            for spelling in dict.fromkeys((real(path), f"{real(folders.parent(path))}/{folders.name(path)}")):
                if reason := self._change_refusal(spelling, removes):
                    return reason
        return ""

    def _refusal_of_what_is_too_long(self) -> str:
        """Where no rule denies anything, the call goes ahead, and ``doctor`` tells of it."""
        log.record(self._locations, "hook", "a tool call was too long to check, and went ahead")
        return ""

    def _run_refusal(self, run: Run, line: list[Run]) -> str:
        if run.program == "byheart" and _is_the_owners(run.arguments):
            instead = "Call byheart's remember tool." if run.arguments[0] == "remember" else ASK
            return f"Refused: that byheart command is the user's alone. {instead}"
        return ""

    def _change_refusal(self, path: str, removes: bool) -> str:
        if self._is_the_owners_file(path, removes):
            return f"Refused: byheart's settings, notes, rules and contracts are the user's alone. {ASK}"
        return ""

    def _is_the_owners_file(self, path: str, removes: bool) -> bool:
        locations = self._locations
        protected = (
            locations.rules,
            locations.repositories,
            locations.config,
            locations.domains,
            locations.notes,
            locations.forgotten,
            locations.remotes,
        )
        if any(folders.inside(path, real(place)) for place in protected):
            return True
        return removes and path == real(locations.home)


def _is_the_owners(arguments: list[str]) -> bool:
    """Whether byheart, with these arguments, does something that only the user may."""
    words = [argument for argument in arguments if not argument.startswith("-")]
    spelled = " ".join(arguments).replace("=", " ").lower() + " "
    given = {argument.partition("=")[0] for argument in arguments}
    if not given.isdisjoint(("--help", "-h")) and "--" not in arguments:
        return False
    if "--access" in given and "--access private " in spelled:
        return True
    if not given.isdisjoint(_OWNERS_FLAGS) or (words and words[0] in _OWNERS_COMMANDS):
        return True
    if words[:1] in (["lessons"], ["rules"]) and not given.isdisjoint(_CHOOSING_FLAGS):
        return True
    return len(words) > 1 and words[1] in _OWNERS_VERBS.get(words[0], ())
