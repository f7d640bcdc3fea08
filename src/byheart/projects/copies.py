"""Finding the restricted repository that a folder is a clone or a worktree of.

A restriction names a folder, and is meant for the work. So a path in a copy is judged as the same path in the
original is. What has been found is remembered, because worktrees get deleted. It is stored as digests, since
the archive must not name what is excluded.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from byheart import folders, mounts
from byheart.agents.slugs import slug_of
from byheart.archive.store import Archive
from byheart.git_files import Checkout
from byheart.locations import digest
from byheart.model import Place
from byheart.privacy.masking import is_distinctive
from byheart.projects import git, landmarks
from byheart.projects.sites import Site, Sites
from byheart.text.spelling import name_key
from byheart.working_copies import working_copy_at

# The topic of the archive's facts. Their keys are the digests of the restricted repositories' folders.
COPIES = "copies"
# Their keys are the digests of globs.
LINKS = "links"

_MOST_CLONES_IN_A_ROW = 5
_COMMON_BRANCHES = ("", "main", "master", "trunk", "develop", "dev")
_SEPARATORS = r"[-_. ]"


class Original(NamedTuple):
    """What a path in a copy is in the restricted repository."""

    path: str
    is_certain: bool = True
    until: int = 0  # if another checkout has taken the copy's folder: when that was made


class Repository:
    """A repository that is restricted, or has a part that is, with what its copies are known by."""

    def __init__(self) -> None:
        self.folders: list[str] = []  # its own; or else, once that has gone, the globs that covered it
        self.is_present = False  # it was found in this refresh, and isn't just remembered
        self.checkout: Checkout | None = None
        # All of these are digests.
        self.globs: set[str] = set()
        self.remotes: set[str] = set()
        self.names: set[str] = set()
        self.copies: dict[str, int] = {}  # when each was made, by its folder
        self.likely_copies: set[str] = set()  # their folders

    def to_stored(self) -> list[object]:
        return [
            sorted(self.globs),
            sorted(self.remotes),
            sorted(self.names),
            self.copies,
            sorted(self.likely_copies),
        ]

    @classmethod
    def from_stored(cls, text: str) -> "Repository":
        repository = cls()
        try:
            globs, remotes, names, copies, likely_copies = json.loads(text)
            repository.globs, repository.remotes, repository.names = set(globs), set(remotes), set(names)
            repository.copies = dict(copies)
            repository.likely_copies = set(likely_copies)
        except (ValueError, TypeError):
            return cls()
        return repository

    def originals(self, rest: str, *, is_certain: bool = True, until: int = 0) -> list[Original]:
        """What the path that is ``rest`` below a copy's top is here."""
        return [Original(folder + rest, is_certain, until) for folder in self.folders]


class Copies:
    """Knows the copies of the repositories that ``globs`` restrict, for one refresh."""

    def __init__(self, globs: Sequence[str], sites: Sites, archive: Archive) -> None:
        self._globs = globs
        self._sites = sites
        self._stored = archive.fact_texts(COPIES)
        self._repositories = {key: Repository.from_stored(text) for key, text in self._stored.items()}
        self._find_remembered()
        self._tops_by_glob = {glob: sites.folders_matching(glob) for glob in globs}
        self._tops = [top for tops in self._tops_by_glob.values() for top in tops]
        # The links that lead from a restricted folder to a repository, by its real folder.
        self._links: dict[str, str] = {}
        self._stored_links = archive.facts(LINKS)
        self._linked: dict[str, list[str]] = {}  # likewise the digests of the real folders, by each glob
        for glob in globs:
            self._look_below(glob)

        # Agents keep a project's transcripts and memory in a folder that is named after its path.
        roots = [*self._tops, *(root for known in self._repositories.values() for root in known.folders)]
        self._slugs = {
            slug: root for root in roots if root.count("/") > 1 for slug in (slug_of(root), slug_of(root[1:]))
        }

    def _look_below(self, glob: str) -> None:
        """Find the repositories that a glob restricts, and those that are linked to from there."""
        linked = set()
        for top in self._tops_by_glob[glob]:
            for folder in (top, *self._sites.repositories_below(top)):
                self._repository_at(self._sites.peek(folder).root)
                if folders.answers(folder) and os.path.islink(folder):
                    self._links[folders.resolved(folder)] = folder
                    linked.add(digest(folders.resolved(folder)))
        if mounts.silent():  # a link may be there
            linked.update(self._stored_links.get(digest(glob), ()))
        self._linked[glob] = sorted(linked)

    def _find_remembered(self) -> None:
        """Give the remembered repositories their folders, as far as the globs still name them."""
        named = {digest(folder): folder for glob in self._globs for folder in folders.lineage(glob)}
        for key, repository in self._repositories.items():
            keys = [key] if key in named else sorted(repository.globs)
            repository.folders = [named[known] for known in keys if known in named]

    def notice(self, place: Place) -> None:
        """Learn of the repository at a place that is restricted. No search of the disk finds one that has gone."""
        site = self._sites.peek(place.folder)
        remote = self._sites.remote_identity(place.remote)
        is_repository = site.repository or remote or place.branch
        if is_repository and folders.name(site.root) not in landmarks.PARTS:
            self._repository_at(site.root, recorded=site._replace(remote=site.remote or remote))

    def restricted_below(self, folder: str) -> list[Original]:
        """What a search of the folder may have reached."""
        return [Original(top, is_certain=False) for top in self._tops if folders.inside(top, folder)]

    def fingerprint(self) -> list[str]:
        """What changes when a path may have become a copy's."""
        known = (repository for repository in self._repositories.values() if repository.folders)
        clues = [clue for repository in known for clue in repository.remotes | repository.names]
        return sorted([*clues, *self._links])

    def save(self, archive: Archive) -> None:
        for key, repository in self._repositories.items():
            stored = repository.to_stored()
            if json.dumps(stored) != self._stored.get(key):
                self._stored[key] = json.dumps(stored)
                archive.set_fact(COPIES, key, stored)
        for glob, linked in self._linked.items():
            if linked != self._stored_links.get(digest(glob), []):
                self._stored_links[digest(glob)] = linked
                archive.set_fact(LINKS, digest(glob), linked)

    # The restricted repositories.

    def _repository_at(self, root: str, recorded: Site | None = None) -> Repository | None:
        """The repository with this main folder; None if there is none, or no part of it is restricted."""
        known = self._repositories.get(digest(root))
        if known and known.is_present:
            return known
        site = recorded or self._sites.peek(root)
        covering = [glob for glob in self._globs if folders.selects([glob], root)]
        has_restricted_part = any(folders.inside(top, root) for top in self._tops)
        if not (site.repository or recorded) or not (covering or has_restricted_part):
            return None
        repository = self._repositories.setdefault(digest(root), Repository())
        repository.is_present = True
        repository.folders = [root]
        repository.globs.update(map(digest, covering))
        # A remote that is a folder makes this a copy of that one, and not the other way round.
        remotes = [remote for remote in self._sites.own_remotes(site) if not folders.normal(remote)]
        if remotes:
            repository.remotes = {key for remote in remotes for key in _keys_of(remote)}
        names = (folders.name(root).removesuffix(".git"), git.repository_name(site.remote))
        repository.names.update(digest(name_key(name)) for name in names if name_key(name))
        if self._sites.exists(root):
            repository.checkout = self._sites.checkout_of(root)
        for worktree in repository.checkout.worktrees() if repository.checkout else ():
            self._remember_listed(repository, worktree)
        return repository

    def _remember_listed(self, repository: Repository, worktree: str) -> None:
        """Git lists a deleted worktree until it is pruned, and its folder may be another's by now."""
        if not self._made_at(worktree):
            repository.copies.setdefault(digest(worktree), 0)
        elif self._sites.peek(worktree).root in repository.folders:
            repository.copies[digest(worktree)] = self._made_at(worktree)

    # Their copies.

    def originals_of(self, path: str) -> list[Original]:
        """Going by what git says of the path, or said while it existed."""
        path = folders.resolved(path)
        found = []
        live_tops = set()
        for site in self._checkouts_around(path):
            for repository, is_certain in self._copied_by(site, _MOST_CLONES_IN_A_ROW):
                found += repository.originals(path.removeprefix(site.checkout), is_certain=is_certain)
                if is_certain and self._made_at(site.checkout):
                    repository.copies[digest(site.checkout)] = self._made_at(site.checkout)
                    live_tops.add(site.checkout)
                elif self._made_at(site.checkout):
                    repository.likely_copies.add(digest(site.checkout))
        for top in folders.lineage(path):
            if top in self._links:
                found.append(Original(self._links[top] + path.removeprefix(top), is_certain=False))
            elif mounts.silent():
                globs = [glob for glob, linked in self._linked.items() if digest(top) in linked]
                found += [Original(glob + path.removeprefix(top), is_certain=False) for glob in globs]
            if top not in live_tops:
                found += self._remembered_at(top, path.removeprefix(top))
        return found

    def _checkouts_around(self, path: str) -> Iterator[Site]:
        """The checkout that holds the path, and those that hold that one, as of a submodule."""
        while path.strip("/"):
            site = self._sites.peek(path)
            if not site.repository or not folders.inside(path, site.checkout):
                return
            yield site
            path = folders.parent(site.checkout)

    def _copied_by(self, site: Site, hops: int) -> Iterator[tuple[Repository, bool]]:
        """The restricted repositories that a checkout is a copy of, each with whether that is certain."""
        own = self._repository_at(site.root)
        if own and site.root != site.checkout:
            yield own, True
        for remote in self._sites.all_remotes(site):
            if not folders.normal(remote):
                # What a fork has as its upstream may be anyone's.
                is_its_own = remote in self._sites.own_remotes(site)
                for other, is_same in self._with_remote(remote):
                    if other is not own:
                        yield other, other.is_present and is_same and is_its_own
                continue
            source = self._sites.peek(folders.resolved(remote))
            cloned = self._repository_at(source.root, recorded=source)
            if cloned:
                yield cloned, True
            if hops:
                yield from self._copied_by(source, hops - 1)

    def originals_of_remote(self, url: str) -> list[Original]:
        """What a clone of this remote is a copy of."""
        return self._originals_by_remote(self._sites.remote_identity(url), is_certain=True)

    def _originals_by_remote(self, remote: str, *, is_certain: bool) -> list[Original]:
        found = []
        for repository, is_same in self._with_remote(remote):
            found += repository.originals("", is_certain=is_certain and is_same)
        return found

    def _with_remote(self, remote: str) -> Iterator[tuple[Repository, bool]]:
        """The repositories that may have this remote, each with whether its host is the same too."""
        keys = _keys_of(remote)
        for repository in self._repositories.values():
            if repository.remotes.intersection(keys):
                yield repository, keys[0] in repository.remotes

    def _remembered_at(self, top: str, rest: str) -> Iterator[Original]:
        key = digest(top)
        for repository in self._repositories.values():
            if key in repository.likely_copies and not self._sites.exists(top):
                yield from repository.originals(rest, is_certain=False)
            if key in repository.copies:
                made = self._made_at(top)
                is_taken_over = made not in (0, repository.copies[key])
                until = made if is_taken_over else 0
                may_be_reused = not made and self._sites.exists(top)  # as a plain folder
                yield from repository.originals(
                    rest, is_certain=not (is_taken_over or may_be_reused), until=until
                )

    def _made_at(self, top: str) -> int:
        """When the checkout with this top was made; 0 if there is none."""
        if not folders.answers(top):
            return 0
        dot_git = f"{top}/.git"
        made_once = f"{dot_git}/description" if os.path.isdir(dot_git) else dot_git
        working_copy = None if os.path.exists(dot_git) else working_copy_at(top)
        if working_copy:
            made_once = working_copy.made_once()
        try:
            return int(os.path.getmtime(made_once) * 1000)
        except (OSError, ValueError):
            return 0

    # Folders that were gone before we could look at them.

    def guess_originals(self, place: Place, *, was_visited: bool) -> list[Original]:
        """Going by what an agent recorded there, or else by the path.

        Most paths that a command names lead nowhere, so for those only the layouts of worktrees count.
        """
        path = place.folder
        named_after = [Original(self._slugs[part]) for part in path.split("/") if part in self._slugs]
        if named_after:
            return named_after
        site = self._sites.peek(path)
        remote = self._sites.remote_identity(place.remote)
        if remote and remote.lower() != site.remote.lower():
            return self._guess_by_remote(path, remote)
        if site.repository and (self._sites.exists(path) or not landmarks.worktree_parts(path)):
            return []
        if site.repository and self._sites.was_seen(path):
            return []
        found: list[Original] = []
        for top in landmarks.worktree_parts(path):
            found += self._guess_by_name(path, top, is_worktree=True)
        if was_visited and not self._sites.exists(path) and not site.repository:
            for top in folders.lineage(path):
                if not self._sites.exists(top):
                    found += self._guess_by_name(path, top, is_worktree=False)
            found += self._guess_by_branch(place.branch)
        return found

    def _guess_by_remote(self, path: str, remote: str) -> list[Original]:
        is_taken_over = self._sites.exists(path) and self._sites.peek(path).repository  # by another checkout
        if folders.normal(remote):
            return [Original(remote, is_certain=not is_taken_over)]
        return self._originals_by_remote(remote, is_certain=not is_taken_over)

    def _guess_by_name(self, path: str, top: str, *, is_worktree: bool) -> Iterator[Original]:
        """``top`` may be named after a repository, as "app", "app-fix" and "wt-app" are."""
        whole = folders.name(top)
        rest = path.removeprefix(top)
        for name in _ends_of(whole):
            named = [known for known in self._repositories.values() if digest(name_key(name)) in known.names]
            # Many folders are called "api", and what isn't imported is lost once its transcript is.
            is_own_name = bool(named) and is_distinctive(name)
            if not (is_own_name or (is_worktree and name == whole)):
                continue
            for repository in named:
                yield from repository.originals(rest, is_certain=is_worktree and is_own_name)
                # Some tools keep a folder for each worktree below the one with the repository's name.
                below = "/" + "/".join(rest.split("/")[2:])
                yield from repository.originals(below.rstrip("/"), is_certain=False)

    def _guess_by_branch(self, branch: str) -> Iterator[Original]:
        if branch in _COMMON_BRANCHES:
            return
        for repository in self._repositories.values():
            if repository.checkout and repository.checkout.has_branch(branch):
                yield from repository.originals("", is_certain=False)


def _keys_of(remote: str) -> list[str]:
    """A remote's digest, and that of its owner and name alone: people give a host other names in their SSH settings."""
    whole = remote.lower()
    path = whole.partition("/")[2]
    return [digest(whole), digest(path)] if "/" in path else [digest(whole)]


def _ends_of(name: str) -> list[str]:
    """The name, and what comes before and after each of its separators."""
    ends = [name]
    for separator in re.finditer(_SEPARATORS, name[:100]):
        ends += [name[: separator.start()], name[separator.end() :]]
    return ends
