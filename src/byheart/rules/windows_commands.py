"""What the commands of PowerShell and cmd do to files, said as the Unix commands that do the same."""

from byheart import folders

_UNIX_PROGRAMS = {
    name: program
    for program, names in (
        ("rm", "remove-item ri del erase rd rm rmdir"),
        ("mv", "move-item mi move mv"),
        ("cp", "copy-item cpi copy xcopy cp"),
        ("rename", "rename-item rni ren"),
        ("tee", "set-content add-content ac clear-content clc out-file tee-object export-csv tee"),
        ("touch", "new-item ni md mkdir"),
        ("download", "invoke-webrequest iwr invoke-restmethod irm"),
        ("robocopy", "robocopy"),
        ("cd", "set-location sl chdir push-location cd"),
        ("popd", "pop-location"),
        ("eval", "invoke-expression iex"),
    )
    for name in names.split()
}
# cmd's "call" and "if not exist FILE", each with the number of its arguments.
_WORDS_BEFORE_A_COMMAND = {"call": 0, "not": 0, "exist": 1}
_ALSO_IN_UNIX = ("rm", "rmdir", "mv", "cp", "tee", "mkdir", "cd")
# A parameter may be cut short, and is then the first of these that begins so.
_PATHS = ("path", "literalpath", "lp", "filepath")
_SWITCHES = (
    "recurse", "force", "whatif", "confirm", "passthru", "nonewline", "append", "noclobber", "verbose", "container",
    "notypeinformation", "asbytestream",
)  # fmt: skip
_VALUED = (
    "destination", "name", "newname", "value", "itemtype", "type", "encoding", "erroraction", "ea", "exclude", "include",
    "filter", "inputobject", "width", "variable", "target", "command", "delimiter", "outfile",
)  # fmt: skip
_CMD_SWITCHES = {"s": "recurse", "f": "force", "q": "force"}


class _Call:
    """A command's arguments, sorted by what they are."""

    def __init__(self, arguments: list[str]) -> None:
        self.switches: set[str] = set()
        self.values: dict[str, str] = {}
        self.paths: list[str] = []  # that a parameter names as such
        self.unnamed: list[str] = []
        words = iter(arguments)
        for word in words:
            if word.startswith("-"):
                name, _, value = word[1:].partition(":")
                parameter = _parameter(name)
                if parameter in _PATHS:
                    self.paths += (value or next(words, "")).split(",")
                elif parameter in _VALUED:
                    self.values[parameter] = value or next(words, "")
                elif value.lower() != "$false":
                    self.switches.add(parameter)
            elif _are_cmd_switches(word):
                self.switches.update(_CMD_SWITCHES.get(letter, "") for letter in word.lower())
            else:
                self.unnamed.append(word)

    def files(self) -> list[str]:
        """Every path, for a command that takes nothing else without a name."""
        paths = self.paths + [path for word in self.unnamed for path in word.split(",")]
        wanted = self.values.get("include") or self.values.get("filter")
        if not wanted:
            return paths
        return [
            f"{path.removesuffix('*').rstrip('/') or '.'}/{name}"
            for path in paths
            for name in wanted.split(",")
        ]

    def targets(self) -> list[str]:
        """The paths, for a command that takes something else after them."""
        return self.paths or (self.unnamed[0].split(",") if self.unnamed else [])


def as_unix(program: str, arguments: list[str]) -> list[str]:
    """The words of the Unix command. Empty if it changes nothing, or is a Unix command already."""
    if program in _WORDS_BEFORE_A_COMMAND:
        return arguments[_WORDS_BEFORE_A_COMMAND[program] :]
    unix_program = _UNIX_PROGRAMS.get(program)
    if not unix_program or (program in _ALSO_IN_UNIX and not any(map(_is_of_windows, arguments))):
        return []
    call = _Call(arguments)
    if "whatif" in call.switches:
        return ["true"]
    paths = call.files()
    if unix_program == "download":
        return ["touch", call.values["outfile"]] if "outfile" in call.values else []
    if unix_program == "robocopy":
        return ["touch", *call.unnamed[1:2]]
    if unix_program == "eval":
        return ["eval", call.values.get("command", ""), *call.unnamed]
    if unix_program == "rm":
        flags = [f"-{switch[0]}" for switch in ("recurse", "force") if switch in call.switches]
        return ["rm", *flags, *paths]
    if unix_program in ("mv", "cp"):
        return [unix_program, *paths, *filter(None, [call.values.get("destination")])]
    if unix_program == "rename" and paths:
        new_name = call.values.get("newname") or paths[-1]
        return ["mv", paths[0], f"{folders.parent(paths[0]) or '.'}/{folders.name(new_name)}"]
    if unix_program == "touch" and "name" in call.values:
        return ["touch", f"{paths[0] if paths else '.'}/{call.values['name']}"]
    return [unix_program, *call.targets()]


def _parameter(name: str) -> str:
    lowered = name.lower()
    fitting = (known for known in (*_PATHS, *_SWITCHES, *_VALUED) if lowered and known.startswith(lowered))
    return next(fitting, "")


def _is_of_windows(argument: str) -> bool:
    """Whether no Unix command has this flag, or a list like this."""
    name = argument.lower().removeprefix("-").partition(":")[0]
    is_a_parameter = argument.startswith("-") and len(name) > 3 and bool(_parameter(name))
    is_a_switch = argument.lower().startswith(("/s", "/q", "/d")) and _are_cmd_switches(argument)
    return is_a_parameter or is_a_switch or "," in argument


def _are_cmd_switches(word: str) -> bool:
    """As "/s" or "/s/q"."""
    return word.startswith("/") and all(len(letter) == 1 for letter in word[1:].split("/"))
