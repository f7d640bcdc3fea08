"""Globs over a repository's files, as in .gitignore: one without a slash matches at any depth, and a folder's
glob covers what is below it.
"""

from byheart import folders

_MOST = 64  # alternatives of one glob; a few dozen braces would make millions
_WILD = str.maketrans(dict.fromkeys("*?/", " "))


def matches(glob: str, path: str) -> bool:
    """``path`` is relative to the repository's top."""
    if "{" in glob:
        return any(_matches(each, path) for each in _alternatives(glob))
    return _matches(glob, path)


def _alternatives(glob: str) -> list[str]:
    found = [""]
    while "}" in (rest := glob.partition("{")[2]):
        head, (choices, _, glob) = glob.partition("{")[0], rest.partition("}")
        found = [each + head + one for each in found for one in choices.split(",")[:_MOST]][:_MOST]
    return [each + glob for each in found]


def _matches(glob: str, path: str) -> bool:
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
