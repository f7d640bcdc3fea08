"""Saying in words what made a conversation private, isolated or excluded."""

from byheart.model import Contact
from byheart.privacy.verdicts import Finding, Ruling, Scope
from byheart.privacy.visibility import PRIVATE

_WHAT_IT_DID = {
    Contact.VISITED: "it worked in {path}",
    Contact.EDITED: "it changed {path}",
    Contact.COMMAND: "a command named {path}",
    Contact.TOOL: "a tool was given {path}",
    Contact.ATTACHED: "a prompt attached {path}",
    Contact.SHOWN: "an output showed text from {path}",
    Contact.SUMMED_UP: "it began with a summary that names {path}",
    Contact.SEARCHED: "a command showed text from anywhere in {path}",
    Contact.CLONED: "it cloned {path}",
    Contact.PRIVATE_NOTE: "it read the private note {path}",
    Contact.PRIVATE_MEMORY: "it ran byheart with --access private",
    Contact.EXCLUDED: "it touched what is excluded as {path}, and was not recorded from there on",
    Contact.UNKNOWN: "its agent did not record in which folder it worked",
}


def explain(ruling: Ruling) -> str:
    """For example: "is private, because it changed /home/me/diary/may.md"."""
    reasons = ", and ".join(map(_reason, ruling.reasons))
    if ruling.is_inherited:
        reasons = f"it goes on from another conversation, where {reasons}"
    return f"is {_state(ruling.scope)}, because {reasons}"


def explain_folder(folder: str, finding: Finding) -> str:
    """Say why a project's folder is restricted although no setting names it."""
    state = _state(finding.scope) if finding.scope else "excluded"
    if finding.touch.path == folder:
        return f"is {state}, because it is taken for a clone or a worktree of {finding.copy_of}"
    return f"is {state}, because it is one project with {finding.touch.path}"


def _state(scope: Scope | None) -> str:
    if scope is None:
        return "hidden at every level"
    if scope.level == PRIVATE:
        return "private"
    return f"known only in the isolated group {scope.group}"


def _reason(finding: Finding) -> str:
    reason = _WHAT_IT_DID[finding.touch.how].format(path=finding.touch.path)
    if finding.copy_of and finding.touch.how == Contact.SEARCHED:
        reason += f" (which holds {finding.copy_of})"
    elif finding.copy_of:
        reason += f" (taken for a copy of {finding.copy_of})"
    return reason
