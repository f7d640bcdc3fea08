"""What a project's folder says: its names, what it is, its branch and its last commits.

The survey is kept in the archive, and made again only when one of the files behind it changes.
"""

import os
from typing import NamedTuple

from byheart.archive.store import Archive
from byheart.files import UnreadableFile, entries, read_document, read_text
from byheart.locations import digest, stamp
from byheart.model import Quote
from byheart.privacy.forgotten import Forgotten
from byheart.privacy.redaction import redact
from byheart.projects import git, metadata
from byheart.projects.sites import Sites

# Raise this when a survey would come out differently.
_VERSION = 2
_COMMITS = 6
_README_CHARACTERS = 64 * 1024
_README_NAMES = ("readme.md", "readme.markdown", "readme.rst", "readme.txt", "readme", "readme.mdx")
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


class Survey(NamedTuple):
    stamp: str = ""
    files: tuple[str, ...] = ()  # that were consulted
    names: tuple[str, ...] = ()  # earlier ones too
    summary: str = ""
    summary_file: str = ""
    branch: str = ""
    commits: tuple[Quote, ...] = ()
    first_commit: str = ""


class Surveys:
    def __init__(self, archive: Archive, sites: Sites, forgotten: Forgotten) -> None:
        self._forgotten = forgotten
        self._archive, self._sites = archive, sites
        self._stored = archive.facts("survey")
        self._current: dict[str, Survey] = {}

    def of(self, folder: str) -> Survey:
        if folder not in self._current:
            survey = Survey(**self._stored.get(folder, {}))
            survey = survey._replace(commits=tuple(Quote(*commit) for commit in survey.commits))
            if self._sites.exists(folder) and survey.stamp != self._stamp(folder, survey.files):
                survey = self._survey(folder, survey)
                self._archive.set_fact("survey", folder, survey._asdict())
            self._current[folder] = survey
        return self._current[folder]

    def _stamp(self, folder: str, files: tuple[str, ...]) -> str:
        checkout = self._sites.checkout_of(folder)
        stamps = [stamp(folder), *(stamp(f"{folder}/{name}") for name in files)]
        return digest(f"{_VERSION} {stamps} {git.history_stamp(checkout) if checkout else ''}")

    def _survey(self, folder: str, earlier: Survey) -> Survey:
        # Not through links: a cloned repository's README could point at any file of the user's.
        held = {entry.name.lower(): entry.name for entry in entries(folder) if _stays_inside(entry, folder)}
        readmes = [held[name] for name in _README_NAMES if name in held][:1]
        others = [
            name for name in (*metadata.PACKAGE_FILES, *_INSTRUCTION_FILES) if held.get(name.lower()) == name
        ]
        files = (*readmes, *others)
        current = self._stamp(folder, files)
        found = [(name, self._describe(folder, name)) for name in files]
        summary, summary_file = next(((each.summary, name) for name, each in found if each.summary), ("", ""))
        names = [each.name for _, each in found if each.name]
        checkout = self._sites.checkout_of(folder)
        commits = tuple(git.recent_commits(checkout, _COMMITS, self._forgotten)) if checkout else ()
        # Finding it walks the whole history. But another repository may have taken the folder.
        is_same = not (checkout or held) or bool(set(commits) & set(earlier.commits))
        first_commit = earlier.first_commit if is_same else ""
        return Survey(
            stamp=current,
            files=files,
            names=tuple(dict.fromkeys([*names, *earlier.names]))[:12],
            summary=summary,
            summary_file=summary_file,
            branch=git.branch_of(checkout, self._forgotten) if checkout else "",
            commits=commits,
            first_commit=first_commit or (git.first_commit(checkout) if checkout else ""),
        )

    def _describe(self, folder: str, name: str) -> metadata.Description:
        try:
            if name in metadata.PACKAGE_FILES:
                description = metadata.from_package(name, read_text(f"{folder}/{name}"))
            else:
                text = redact(read_document(f"{folder}/{name}", _README_CHARACTERS), self._forgotten)
                instructions = name in _INSTRUCTION_FILES
                description = (
                    metadata.Description("", metadata.from_instructions(text))
                    if instructions
                    else metadata.from_readme(text)
                )
        except UnreadableFile:
            return metadata.Description()
        return metadata.Description(
            redact(description.name, self._forgotten), redact(description.summary, self._forgotten)
        )


def _stays_inside(entry: os.DirEntry[str], folder: str) -> bool:
    return not entry.is_symlink() or os.path.realpath(entry.path).startswith(
        os.path.realpath(folder) + os.sep
    )
