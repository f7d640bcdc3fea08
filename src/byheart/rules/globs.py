"""Globs over a repository's files, as in .gitignore: one without a slash matches at any depth, and a folder's
glob covers what is below it.
"""

from byheart import folders

_WILD = str.maketrans(dict.fromkeys("*?/", " "))


def matches(glob: str, path: str) -> bool:
    """``path`` is relative to the repository's top."""
    if "{" in glob and "}" in (rest := glob.partition("{")[2]):
        choices, _, tail = rest.partition("}")
        return any(matches(glob.partition("{")[0] + each + tail, path) for each in choices.split(",")[:20])
    # Most globs fail here, far sooner than below.
    lowered = path.lower()
    if not all(
        map(lowered.__contains__, glob.partition("[")[0].removeprefix("./").lower().translate(_WILD).split())
    ):
        return False
    return folders.begins_with(path.split("/"), _pieces(glob))


def lies_below(glob: str, folder: str) -> bool:
    """Whether what the glob names is inside ``folder``, which may be "" for the top."""
    return not folder or "/".join(_pieces(glob)).startswith(f"{folder}/")


def _pieces(glob: str) -> list[str]:
    anchored = "/" in glob.rstrip("/")
    pieces = [piece for piece in glob.split("/") if piece not in ("", ".")]
    return pieces if anchored else ["**", *pieces]
