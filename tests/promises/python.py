"""The surface that Python programs and plugins use."""

import dataclasses
import enum
import inspect
import json
import subprocess
import sys
from importlib import import_module, metadata

import byheart

MODULES = ("byheart", "byheart.manifest", "byheart.plugin")
# Other underscored names are private, or come with the way that a class is made.
_PUBLIC_SPECIALS = ("__await__",)


def names(home):
    yield "byheart.__version__"
    for module in map(import_module, MODULES):
        for name in module.__all__:
            yield from _items_of(getattr(module, name), f"{module.__name__}.{name}")
    # What has no public name, and is reached through one.
    hydration = byheart.recognition_first("quillon", {"known_entities": [{"name": "quillon"}]}).hydration
    yield from _members(type(hydration), "byheart.RecognitionResult.hydration")
    for name in vars(import_module("byheart.plugin").Dialect()):
        if not name.startswith("_"):
            yield f"byheart.plugin.Dialect().{name}"


def _items_of(value, name):
    yield name
    if isinstance(value, type):
        yield from _items_of_class(value, name)
    elif callable(value):
        yield from _arguments(value, name)


def _items_of_class(cls, name):
    for base in (Exception, str, tuple, enum.Enum):
        if issubclass(cls, base):
            yield f"{name} is a subclass of {base.__name__}"
    if dataclasses.is_dataclass(cls):
        yield f"{name} is a dataclass"
    if issubclass(cls, enum.Enum):
        yield from (f"{name}.{member.name} is {member.value!r}" for member in cls)
        return
    for method in getattr(cls, "__abstractmethods__", ()):
        yield f"{name} requires a subclass to define {method}"
    if not issubclass(cls, Exception):
        yield from _arguments(cls, name)
    yield from _members(cls, name)


def _members(cls, name):
    """The fields, attributes and methods that byheart's own classes give it."""
    for base in cls.__mro__:
        if not base.__module__.startswith("byheart"):
            continue
        for member in [*vars(base), *inspect.get_annotations(base)]:
            if member.startswith("_") and member not in _PUBLIC_SPECIALS:
                continue
            yield f"{name}.{member}"
            if inspect.isfunction(value := getattr(cls, member, None)) or inspect.ismethod(value):
                yield from _arguments(value, f"{name}.{member}")


def _arguments(function, name):
    parameters = inspect.signature(function).parameters.values()
    given = [parameter for parameter in parameters if parameter.name != "self"]
    for position, parameter in enumerate(given, start=1):
        item = f"{name}({parameter.name})"
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{name}(*)"
        elif parameter.kind is parameter.VAR_KEYWORD:
            yield f"{name}(**)"
        elif parameter.default is parameter.empty:
            yield f"{name} requires {parameter.name}"
        else:
            yield f"{item} defaults to {parameter.default!r}"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{item} may be argument {position}"
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{item} may be given by keyword"


_PLUGIN = """
import json, os
from byheart.plugin import Agent

class Quill(Agent):
    id = "a-class"
    name = "Quill"

    def home(self, locations):
        with open(os.path.expanduser("~/locations.json"), "w") as file:
            json.dump([name for name in ("user_home", "environ") if hasattr(locations, name)], file)
        return os.path.expanduser("~")

INSTANCE = Quill()
INSTANCE.id = "an-instance"
"""


def entry_points(home):
    """The package's own, and the ways in which a plugin's are taken."""
    for point in metadata.distribution("byheart").entry_points:
        yield f"{point.group}: {point.name} = {point.value}"
    module = subprocess.run(
        [sys.executable, "-P", "-m", "byheart", "--version"], env=home.env, capture_output=True, check=False
    )
    if module.returncode == 0:
        yield "python -m byheart"

    home.write("site/quill.py", _PLUGIN)
    home.write("site/quill-1.0.dist-info/METADATA", "Name: quill\nVersion: 1.0\n")
    points = "[byheart.agents]\na-class = quill:Quill\nan-instance = quill:INSTANCE\n"
    home.write("site/quill-1.0.dist-info/entry_points.txt", points)
    for agent in home.spawn_json("agents", env={"PYTHONPATH": str(home.home / "site")}):
        yield f"byheart.agents may name {agent['id'].replace('-', ' ')}"
    for seen in home.home.glob("locations.json"):
        yield from (
            f"byheart.agents: a plugin gets locations.{name}" for name in json.loads(seen.read_text())
        )
