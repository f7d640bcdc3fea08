"""Names in paths and URLs: which project a path is in, and whether a name stands where a project's would."""

from byheart import folders
from byheart.index.reader import CardRow, View
from byheart.recognition.mentions import Mention

_OUTSIDE_A_PATH = frozenset(" \t\n\"'`()<>[]{},;=|")
_REACH = 500  # characters on each side of the name
_OWN_HOME = ("~", "$HOME", "${HOME}", "%USERPROFILE%")
_FORGES = ("github.", "gitlab.", "bitbucket.", "codeberg.", "git.", "git@", "gitea.", "sr.ht")
# The folders that people keep their projects in, and some that they don't.
_PROJECT_PARENTS = frozenset(
    """code src source sources projects project proj dev devel development work workspace workspaces repos repo
    git github gitlab sites documents desktop personal side oss clients go github.com ghq archive developer""".split()
)
_NEVER_PROJECT_PARENTS = frozenset("downloads library appdata tmp temp bin venv node_modules".split())


def path_before(mention: Mention) -> str | None:
    """What stands before the mention, in a path of which it is one whole part; None if it is in no path."""
    text = mention.prompt.text
    left = mention.start
    while left > 0 and mention.start - left < _REACH and text[left - 1] not in _OUTSIDE_A_PATH:
        left -= 1
    right = mention.end
    while right < len(text) and right - mention.end < _REACH and text[right] not in _OUTSIDE_A_PATH:
        right += 1
    before = text[left : mention.start].replace("\\", "/")
    after = text[mention.end : right].replace("\\", "/").removeprefix(".git").rstrip(".:?!")
    if not before:
        return before if after.startswith("/") else None
    if before.endswith("/") and (not after or after.startswith(("/", "#", "?"))):
        return before
    return None


def project_around(view: View, mention: Mention) -> CardRow | None:
    """The known project that holds the path in which the mention stands."""
    before = path_before(mention)
    if before is None:
        return None
    path = _without_marks(before) + mention.typed
    for spelling in _OWN_HOME:
        if path.startswith(spelling + "/"):
            path = view.settings.user_home + path.removeprefix(spelling)
    if view.cwd and path.startswith("../"):
        path = f"{view.cwd}/{path}"
    folder = folders.normal(path)
    return view.project_at(folder) if folder else None


def is_project_parent(folder_name: str) -> bool:
    """Whether people keep their projects in folders of this name."""
    return folder_name.lower() in _PROJECT_PARENTS


def leads_to_a_project(before: str) -> bool:
    """Whether the next part of a path that begins so is likely to be a project's folder or repository."""
    parts = _without_marks(before).replace(":", "/").split("/")[:-1]
    if parts == [".."]:
        return True
    names = [part for part in parts if part not in ("", "http", "https", "ssh", "www")]
    if len(names) == 2 and names[0].removeprefix("www.").startswith(_FORGES):
        return True  # a forge, and an owner there
    if "://" in before and not before.startswith("file://"):
        return False
    if not names:
        return False
    lowered = [name.lower() for name in names]
    if names[0] in _OWN_HOME or before.startswith("/root/"):
        return _holds_projects(lowered[1:])
    has_drive = before[1:2] == ":"
    for at, name in enumerate(lowered[:3]):
        if name in ("home", "users"):
            is_absolute = has_drive or before.startswith(("/", "file:"))
            has_user = at + 1 < len(lowered)
            return is_absolute and has_user and _holds_projects(lowered[at + 2 :])
    # Another drive has no home on it.
    return has_drive and len(lowered) > 1 and _PROJECT_PARENTS.issuperset(lowered[1:])


def _holds_projects(below_home: list[str]) -> bool:
    """Whether the folder that these names lead to from a user's home is one for projects."""
    if len(below_home) >= 2 and below_home[-2] == "github.com":
        return True
    if any(name.startswith(".") or name in _NEVER_PROJECT_PARENTS for name in below_home):
        return False
    # One folder may be a client's or an employer's. Any deeper, and this is a part of some project.
    return _PROJECT_PARENTS.issuperset(below_home[:-1])


def _without_marks(path: str) -> str:
    """The path without what agents and editors put before one."""
    return path.lstrip("@").removeprefix("file://")
