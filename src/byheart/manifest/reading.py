"""Reading a manifest's file, however it was saved."""

import json
import os
import re
from typing import Any

from byheart.files import UnreadableFile, as_text, read_text

MAX_BYTES = 32 * 1024 * 1024


def read_l5_dict(path: str | os.PathLike[str]) -> dict[str, Any] | None:
    """What a YAML or JSON file holds, unchecked; None if it is missing, unreadable or not a mapping."""
    try:
        data = load(os.path.expanduser(path), typed=True)
    except (UnreadableFile, ValueError):
        return None
    if isinstance(data.get("spec_version"), float):  # written without quotes
        data["spec_version"] = str(data["spec_version"])
    return data


def load(path: str, *, typed: bool = False) -> dict[str, Any]:
    """Raises ``UnreadableFile`` with the reason. For ``typed``, see ``yamltext.load``."""
    return parse(read_text(path, MAX_BYTES), typed=typed)


def from_bytes(data: bytes, *, typed: bool = False) -> dict[str, Any]:
    return parse(as_text(data), typed=typed)


def parse(text: str, *, typed: bool = False) -> dict[str, Any]:
    data = _parse(_unfenced(text), typed)
    if not isinstance(data, dict):
        raise UnreadableFile("it is empty" if data is None else "it is not a mapping of fields")
    return data


def _unfenced(text: str) -> str:
    """Copied from a chat, with the fence still around it."""
    stripped = text.strip()
    if stripped.startswith("```") and stripped.endswith("\n```"):
        return "\n" + stripped.partition("\n")[2].removesuffix("```")
    return text


def _parse(text: str, typed: bool) -> Any:
    if re.match(r"\s*(?://.*\n\s*)*\{", text):
        text = re.sub(r"(?m)^[ \t]*//.*", "", text) if "//" in text else text
        try:
            number = None if typed else str
            return json.loads(text, strict=False, parse_float=number, parse_int=number)
        except RecursionError as error:
            raise UnreadableFile("it is nested too deeply") from error
        except ValueError:
            pass  # YAML allows more: comments, trailing commas, single quotes
    from byheart import yamltext

    if "\xa0" in text:  # from a web page; in the layout, YAML would take it for part of a key
        text = re.sub(
            r"(?m)^[ \xa0]*(?:-[ \xa0]+)?(?:[\w\"]+:[ \xa0]+)?",
            lambda found: found[0].replace("\xa0", " "),
            text,
        )
    try:
        return yamltext.load(text, typed=typed)
    except ValueError as error:
        if "\n\t" in text:  # YAML forbids what many editors indent with
            return _parse(re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text), typed)
        raise UnreadableFile(str(error)) from error
