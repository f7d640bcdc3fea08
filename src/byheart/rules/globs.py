"""Globs over a repository's files, as in .gitignore: one without a slash matches at any depth, and a folder's
glob covers what is below it.
"""

from byheart import folders

_MOST = 64  # alternatives of one glob; a few dozen braces would make millions
_WILD = str.maketrans(dict.fromkeys("*?/", " "))


def matches(glob: str, path: str) -> bool:
    """Whether the glob covers ``path``, which is relative to the repository's top."""
    if "{" in glob:
        return any(_matches(alternative, path) for alternative in alternatives(glob))
    return _matches(glob, path)


def alternatives(glob: str) -> list[str]:
    """The globs that one with "{a,b}" in it stands for."""
    starts = [""]
    while True:
        head, _, rest = glob.partition("{")
        if "}" not in rest:
            return [start + glob for start in starts]
        braced, _, glob = rest.partition("}")
        choices = braced.split(",")[:_MOST]
        starts = [start + head + choice for start in starts for choice in choices][:_MOST]


def _matches(glob: str, path: str) -> bool:
    # Most globs fail here, far sooner than below.
    literal_parts = glob.partition("[")[0].removeprefix("./").lower().translate(_WILD).split()
    if not all(map(path.lower().__contains__, literal_parts)):
        return False
    return folders.begins_with(path.split("/"), _pieces(glob))


def lies_below(glob: str, folder: str) -> bool:
    """Whether what the glob names is inside ``folder``, which may be "" for the top."""
    return not folder or "/".join(_pieces(glob)).startswith(f"{folder}/")


def _pieces(glob: str) -> list[str]:
    anchored = "/" in glob.rstrip("/")
    pieces = [piece for piece in glob.split("/") if piece not in ("", ".")]
    return pieces if anchored else ["**", *pieces]
