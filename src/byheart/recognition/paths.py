"""Whether a name in a path or a URL stands where a project's name would."""

from byheart import folders

_BREAKS = frozenset(" \t\n\"'`()<>[]{},;=|")
_HOMES = ("~", "$HOME", "${HOME}", "%USERPROFILE%", "/root")
_FORGES = ("github.", "gitlab.", "bitbucket.", "codeberg.", "git.", "git@", "gitea.", "sr.ht")
# The folders that people keep their projects in.
_SHELVES = frozenset(
    """code src source sources projects project proj dev devel development work workspace workspaces repos repo
    git github gitlab sites documents desktop personal side oss clients go github.com ghq archive developer""".split()
)
_NO_SHELVES = frozenset(("downloads", "library", "appdata", "tmp", "temp", "bin", "venv", "node_modules"))


def around(text: str, start: int, end: int) -> tuple[str, str] | None:
    """What stands before and after ``text[start:end]`` in a path of which it is one whole part."""
    left, right = start, end
    while left and start - left < 500 and text[left - 1] not in _BREAKS:
        left -= 1
    while right < len(text) and right - end < 500 and text[right] not in _BREAKS:
        right += 1
    before, after = text[left:start].replace("\\", "/"), text[end:right].replace("\\", "/")
    after = after.removeprefix(".git").rstrip(".:?!")
    if (before.endswith("/") or after.startswith("/")) and before[-1:] in "/" and after[:1] in "/#?":
        return before, after
    return None


def folder_named(before: str, name: str, after: str, home: str, cwd: str) -> str:
    """The folder that the path means; empty if that can't be told."""
    path = before.lstrip("@").removeprefix("file://") + name + after
    for spelling in _HOMES[:-1]:
        if path.startswith(spelling + "/"):
            path = home + path.removeprefix(spelling)
    return folders.normal(f"{cwd}/{path}" if cwd and path.startswith("../") else path)


def is_project_place(before: str) -> bool:
    parts = before.lstrip("@").removeprefix("file://").replace(":", "/").split("/")[:-1]
    named = [part for part in parts if part and part not in ("http", "https", "ssh", "www")]
    if parts == [".."] or (len(named) == 2 and named[0].removeprefix("www.").startswith(_FORGES)):
        return True
    lowered = [part.lower() for part in named]
    if "://" in before and not before.startswith("file://"):
        return False
    if named and (named[0] in _HOMES or before.startswith("/root/")):
        below = lowered[1:]
    elif user := next((at + 2 for at, part in enumerate(lowered[:3]) if part in ("home", "users")), 0):
        if len(lowered) < user or not (before.startswith(("/", "file:")) or before[1:2] == ":"):
            return False
        below = lowered[user:]
    elif before[1:2] == ":" and lowered[1:]:  # another drive
        below = lowered[1:]
        return _SHELVES.issuperset(below)
    else:
        return False
    if "github.com" in below[-2:-1]:
        return True
    if any(part.startswith(".") or part in _NO_SHELVES for part in below):
        return False
    # One folder may be a client's or an employer's. Any deeper, and this is a part of some project.
    return _SHELVES.issuperset(below[:-1])


def is_shelf(name: str) -> bool:
    return name.lower() in _SHELVES
