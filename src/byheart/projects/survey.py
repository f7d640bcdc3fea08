"""What a project's folder says: its names, what it is, its branch and its last commits.

The survey is kept in the archive, and made again only when one of the files behind it changes.
"""

import json
from typing import NamedTuple

from byheart import folders
from byheart.archive import future
from byheart.archive.store import SURVEYS, Archive
from byheart.files import UnreadableFile, entries, read_document, read_text
from byheart.git_files import Checkout
from byheart.locations import digest, stamp
from byheart.model import Quote
from byheart.parse_cache import Memo
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.privacy.verdicts import Boundaries
from byheart.projects import descriptions, git, metadata
from byheart.projects.descriptions import Candidate, Standing
from byheart.projects.git import Commit
from byheart.projects.metadata import Description
from byheart.projects.sites import Sites

# Raise this when a survey would come out differently.
_VERSION = 3
_COMMITS = 6
_NAMES = 12
_README_CHARACTERS = 64 * 1024
_README_NAMES = ("readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme", "readme.mdx")
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


class Survey(NamedTuple):
    """What was found in one folder. It is stored as a JSON object."""

    stamp: str = ""  # changes with any of the files, and with the history
    files: tuple[str, ...] = ()  # that were consulted
    names: tuple[str, ...] = ()  # earlier ones too
    summary: str = ""
    summary_file: str = ""
    branch: str = ""
    commits: tuple[Commit, ...] = ()  # newest first
    first_commit: str = ""

    @classmethod
    def from_stored(cls, text: str) -> "Survey":
        """Read a stored survey. One that is missing or damaged is empty, and so is made again.

        Every refresh reads every survey, and loading msgspec would add a tenth to one that finds nothing new.
        """
        try:
            stored = cls(**json.loads(text))
            commits = tuple(Commit(*commit) for commit in stored.commits)
            return stored._replace(files=tuple(stored.files), names=tuple(stored.names), commits=commits)
        except (ValueError, TypeError):
            return cls()

    def without_future_times(self) -> "Survey":
        """A commit that is dated in the future has no time for now, and comes last."""
        commits = [commit._replace(time=future.or_unknown(commit.time)) for commit in self.commits]
        commits.sort(key=lambda commit: not commit.time)
        return self._replace(commits=tuple(commits))


class Surveys:
    """Gives folders' surveys for one refresh."""

    def __init__(self, archive: Archive, sites: Sites, forgotten: Forgotten, boundaries: Boundaries) -> None:
        self._archive = archive
        self._sites = sites
        self._forgotten = forgotten
        self._boundaries = boundaries
        self._stored = archive.fact_texts(SURVEYS)
        self._current: dict[str, Survey] = {}

    def of(self, folder: str) -> Survey:
        """The folder's survey. Of one that is gone, it is the last that was made."""
        if folder not in self._current:
            self._current[folder] = self._up_to_date(folder)
        return self._current[folder]

    def files_read_in(self, folder: str) -> tuple[str, ...]:
        """The files that its survey was made from; none if this refresh hasn't asked for that."""
        return self._current[folder].files if folder in self._current else ()

    def of_package(self, folder: str, cache: Memo) -> Survey:
        """What a package's files say of it. It isn't kept in the archive, which knows only folders that were visited."""
        if not folders.answers(folder):
            return Survey()
        files = _files_to_consult(_names_in(folder))
        key = digest(f"{folder} {[stamp(f'{folder}/{name}') for name in files]}")
        stored = cache.get(
            key, lambda: self._with_descriptions(Survey(files=files), folder, Survey())._asdict()
        )
        return Survey.from_stored(json.dumps(stored))

    def _up_to_date(self, folder: str) -> Survey:
        stored = Survey.from_stored(self._stored.get(folder, ""))
        if not self._sites.exists(folder) or stored.stamp == self._stamp(folder, stored.files):
            return stored
        survey = self._survey(folder, stored)
        self._archive.set_fact(SURVEYS, folder, survey._asdict())
        return survey

    def _stamp(self, folder: str, files: tuple[str, ...]) -> str:
        stamps = [stamp(folder)] + [stamp(f"{folder}/{name}") for name in files]
        checkout = self._sites.checkout_of(folder)
        history = git.history_stamp(checkout) if checkout else ""
        return digest(f"{_VERSION} {stamps} {history} {self._boundaries}")

    def _survey(self, folder: str, earlier: Survey) -> Survey:
        present = _names_in(folder)
        files = _files_to_consult(present)
        # Stamped before anything is read, so that a change meanwhile is noticed next time.
        survey = Survey(stamp=self._stamp(folder, files), files=files)
        survey = self._with_descriptions(survey, folder, earlier)
        checkout = self._sites.checkout_of(folder)
        if checkout:
            return self._with_history(survey, checkout, earlier)
        if not present:  # the repository has been moved out of it, and can still be recognised
            return survey._replace(first_commit=earlier.first_commit)
        return survey

    def _with_descriptions(self, survey: Survey, folder: str, earlier: Survey) -> Survey:
        names = []
        candidates = []
        for file in survey.files:
            try:
                description = self._read_description(folder, file)
            except UnreadableFile:
                continue
            names.append(redact(description.name, self._forgotten))
            summary = redact(description.summary, self._forgotten)
            if summary:
                candidates.append(Candidate(Quote(summary, file), standing_of(file)))
        chosen = descriptions.best(candidates, [folders.name(folder), *names])
        if chosen:
            survey = survey._replace(summary=chosen.quote.text, summary_file=chosen.quote.source)
        names = [name for name in names if name] + list(earlier.names)
        return survey._replace(names=tuple(dict.fromkeys(names))[:_NAMES])

    def _read_description(self, folder: str, file: str) -> Description:
        path = f"{folder}/{file}"
        if file in metadata.PACKAGE_FILES:
            return metadata.from_package(file, read_text(path))
        text = redact(read_document(path, _README_CHARACTERS), self._forgotten)
        if file in _INSTRUCTION_FILES:
            return Description(summary=metadata.from_instructions(text))
        return metadata.from_readme(text)

    def _with_history(self, survey: Survey, checkout: Checkout, earlier: Survey) -> Survey:
        commits = tuple(git.recent_commits(checkout, _COMMITS, self._forgotten, self._boundaries))
        # Finding the first commit is slow. But another repository may have taken the folder.
        is_same_history = not set(commits).isdisjoint(earlier.commits)
        if is_same_history and earlier.first_commit:
            first_commit = earlier.first_commit
        else:
            first_commit = git.first_commit(checkout)
        branch = git.branch_of(checkout, self._forgotten)
        return survey._replace(branch=branch, commits=commits, first_commit=first_commit)


def standing_of(file: str) -> Standing:
    if file in metadata.PACKAGE_FILES:
        return Standing.PACKAGE
    return Standing.INSTRUCTIONS if file in _INSTRUCTION_FILES else Standing.README


def _names_in(folder: str) -> dict[str, str]:
    """The names in a folder, by their lower case.

    Links that lead out of it are left out: a cloned repository's README could point at any file of the user's.
    """
    inside = f"{folders.resolved(folder)}/"
    names = {}
    for entry in entries(folder):
        if not entry.is_symlink() or folders.resolved(entry.path).startswith(inside):
            names[entry.name.lower()] = entry.name
    return names


def _files_to_consult(present: dict[str, str]) -> tuple[str, ...]:
    """One README, the package files and the agents' instructions, the best source first."""
    readmes = [present[name] for name in _README_NAMES if name in present]
    others = [
        name
        for name in tuple(metadata.PACKAGE_FILES) + _INSTRUCTION_FILES
        if present.get(name.lower()) == name
    ]
    return tuple(readmes[:1] + others)
