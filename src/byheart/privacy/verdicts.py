"""Who may see each conversation: as few as may see anything that it, or a sub-agent of it, touched."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from byheart import folders
from byheart.model import Contact, Conversation, Touch, Verdict
from byheart.privacy.visibility import PRIVATE, TEAM


class Scope(NamedTuple):
    """Who may see something. Where a scope is None, the thing is excluded, and nobody may."""

    level: str
    group: str = ""  # the isolated group that it stays in, if any


UNRESTRICTED = Scope(TEAM)
OWNER_ONLY = Scope(PRIVATE)


def strictest(scopes: Iterable[Scope | None]) -> Scope | None:
    """The scope of what is derived from things of all these scopes."""
    level = TEAM
    groups = set()
    for scope in scopes:
        if scope is None:
            return None
        if scope.level == PRIVATE:
            level = PRIVATE
        if scope.group:
            groups.add(scope.group)
    if len(groups) > 1:
        return OWNER_ONLY  # what spans two groups belongs in neither
    return Scope(level, min(groups, default=""))


class RestrictedProject(NamedTuple):
    """One folder of a project that is private or isolated."""

    folder: str
    level: str
    group: str


class Boundaries(NamedTuple):
    """The folders that are restricted, by globs in the settings or by a note on their project."""

    exclude: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    isolate: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each group's name, with its globs
    projects: tuple[RestrictedProject, ...] = ()

    @classmethod
    def from_stored(cls, stored: list[Any]) -> "Boundaries":
        exclude, private, isolate, projects = stored
        return cls(exclude, private, isolate, tuple(map(RestrictedProject._make, projects)))

    def restricts_anything(self) -> bool:
        return bool(self.exclude or self.private or self.isolate or self.projects)

    def globs(self) -> list[str]:
        """All that is restricted in any way."""
        isolated = [glob for _, globs in self.isolate for glob in globs]
        return [*self.exclude, *self.private, *isolated, *(project.folder for project in self.projects)]

    def scope_of(self, paths: Iterable[str]) -> Scope | None:
        """Who may see work at all of these paths. This goes by the paths alone; ``projects.judge`` knows copies too."""
        if not self.restricts_anything():
            return UNRESTRICTED
        return strictest(map(self._scope_of_path, paths))

    def _scope_of_path(self, path: str) -> Scope | None:
        synonyms = folders.synonyms(path)
        if folders.selects_any(self.exclude, synonyms):
            return None
        projects = [project for project in self.projects if folders.selects_any([project.folder], synonyms)]
        is_private = folders.is_obscured(path) or folders.selects_any(self.private, synonyms)
        is_private = is_private or any(project.level == PRIVATE for project in projects)
        return Scope(PRIVATE if is_private else TEAM, self._group_of(synonyms, projects))

    def _group_of(self, synonyms: list[str], projects: list[RestrictedProject]) -> str:
        innermost = max(projects, default=None)
        if innermost and innermost.group:
            return innermost.group
        return min((name for name, globs in self.isolate if folders.selects_any(globs, synonyms)), default="")


class Finding(NamedTuple):
    """Who may see work that touched one thing."""

    scope: Scope | None
    touch: Touch
    copy_of: str = ""  # the restricted path, if the touched one is restricted as its copy


class Ruling(NamedTuple):
    """Who may see a conversation, and why."""

    scope: Scope | None
    reasons: tuple[Finding, ...] = ()  # each of which made it stricter
    is_inherited: bool = False  # a reason is from a conversation that it was forked or continued from


OPEN = Ruling(UNRESTRICTED)
_NOWHERE = Finding(OWNER_ONLY, Touch(Contact.UNKNOWN, ""))  # it may have been in a hidden folder

# An agent's id, and that of one of its conversations.
Session = tuple[str, str]


def families_of(parents: dict[Session, str]) -> dict[Session, Session]:
    """For each conversation and each parent, the one at the top of its chain of sub-agents.

    ``parents`` has each conversation's parent's id, which is empty if it has none.
    """
    tops = {}
    for session in parents:
        agent, _ = session
        chain = [session]
        while parents.get(chain[-1]) and (agent, parents[chain[-1]]) not in chain:
            chain.append((agent, parents[chain[-1]]))
        tops.update(dict.fromkeys(chain, chain[-1]))
    return tops


def rule_on(
    conversations: list[Conversation],
    findings: dict[int, list[Finding]],
    continued: dict[int, list[str]],
    *,
    restricts_folders: bool,
) -> dict[int, Ruling]:
    """Give each conversation its ruling. ``findings`` are those that restrict, and all are by conversation id.

    A conversation and its sub-agents tell each other what they saw, so they share one. A fork knows what its origin
    did, and so does one that has ``continued`` from these session ids.
    """
    tops = families_of({(one.agent, one.session_id): one.parent for one in conversations})
    of_family: dict[Session, list[Finding]] = defaultdict(list)
    origins: dict[Session, set[Session]] = defaultdict(set)
    tops_by_session_id = {session_id: top for (_, session_id), top in tops.items()}
    placed = set()
    for conversation in conversations:
        top = tops[conversation.agent, conversation.session_id]
        of_family[top] += findings.get(conversation.id, ())
        for session_id in (conversation.forked_from, *continued.get(conversation.id, ())):
            if session_id and session_id in tops_by_session_id:
                origins[top].add(tops_by_session_id[session_id])
        if conversation.places:
            placed.add(top)
    rulings = {}
    for top in list(of_family):
        known = [finding for family in _with_origins(top, origins) for finding in of_family[family]]
        if restricts_folders and top not in placed:
            known.append(_NOWHERE)
        ruling = _ruling_from(known)
        is_inherited = not set(ruling.reasons) <= {*of_family[top], _NOWHERE}
        rulings[top] = ruling._replace(is_inherited=is_inherited)
    return {one.id: rulings[tops[one.agent, one.session_id]] for one in conversations}


def _with_origins(top: Session, origins: dict[Session, set[Session]]) -> list[Session]:
    found = [top]
    for family in found:
        found += sorted(origins[family].difference(found))
    return found


def _ruling_from(findings: list[Finding]) -> Ruling:
    ruling = OPEN
    groups = set()
    for finding in findings:
        if finding.scope and finding.scope.group:
            groups.add(finding.scope.group)
        scope = strictest([ruling.scope, finding.scope, *(Scope(TEAM, group) for group in groups)])
        if scope != ruling.scope:
            ruling = Ruling(scope, (*ruling.reasons, finding))
    return ruling


def verdict_of(conversation: Conversation, entity_id: str, scope: Scope) -> Verdict:
    """The row that the index keeps of a ruling."""
    # Only the conversations that the user had are listed, and so have an agent and a time here.
    agent = ""
    time = 0
    if conversation.spoken and not conversation.parent:
        agent = conversation.agent
        time = conversation.worked if conversation.worked > 1 else conversation.ended
    return Verdict(conversation.id, conversation.session_id, entity_id, scope.level, scope.group, agent, time)
