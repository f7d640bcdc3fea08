"""How the folders and conversations fall into projects, as a whole refresh found it.

A turn seldom changes that. So the refresh after a turn checks the part that it has touched, and takes the rest as given.
"""

from typing import NamedTuple


class ReachesFurther(Exception):
    """A change may matter beyond the projects that it was made in, so the whole refresh has to run."""


class Arrangement(NamedTuple):
    root_of_folder: dict[str, str]  # of the folders that are in a project
    shapes: dict[str, str]  # by each project's root, a digest of all that tells it from the others
    in_use: list[str]  # the roots where somebody said a word
    visited: list[str]  # the folders that a conversation or a memory was in
    memory_folders: list[str]  # one for each memory
    misleading_starts: list[str]  # see ``placing``
    worked_in: list[tuple[int, str]]  # the conversations that worked elsewhere than they began, and where
