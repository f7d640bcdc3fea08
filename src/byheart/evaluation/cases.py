"""Prompts with the answers that are expected of them."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, read_text

SAMPLE_CASES = os.path.join(os.path.dirname(__file__), "sample", "cases.jsonl")
SAMPLE_MANIFEST = os.path.join(os.path.dirname(__file__), "sample", "manifest.json")

_MAX_BYTES = 32 * 1024 * 1024
_QUESTIONS = ("What is {}?", "What do you know about {}?", "Remind me what {} is")


class Case(NamedTuple):
    kind: str
    prompt: str
    expect: tuple[str, ...]  # in any order
    cwd: str = ""


def questions_about(names: Iterable[tuple[str, str]]) -> list[Case]:
    """The three plain questions for each name, with the name that should answer them."""
    return [
        Case(form.format("X"), form.format(name), (answer,)) for name, answer in names for form in _QUESTIONS
    ]


def read_cases(path: str) -> list[Case]:
    """JSON objects one after another, or an array of them. Raises ``ByheartError`` with the line."""
    try:
        text = read_text(path, _MAX_BYTES)
    except UnreadableFile as error:
        raise ByheartError(f"Can't read the cases in {path}: {error}.") from error
    cases: list[Case] = []
    at, decoder = 0, json.JSONDecoder(strict=False)
    while at < len(text):
        if text[at].isspace() or text[at] in "[],":
            at += 1
            continue
        try:
            row, end = decoder.raw_decode(text, at)
            cases.append(_case(row))
        except (ValueError, RecursionError) as error:
            reason = f"it is not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
            raise ByheartError(f"Fix line {text.count(chr(10), 0, at) + 1} of {path}: {reason}.") from error
        at = end
    if not cases:
        raise ByheartError(f'{path} has no cases. Write one a line: {{"prompt": "...", "expect": ["Name"]}}')
    return cases


def _case(row: object) -> Case:
    if not isinstance(row, dict) or not isinstance(row.get("prompt"), str):
        raise ValueError('a case needs a "prompt"')
    expect = [row["expect"]] if isinstance(row.get("expect"), str) else row.get("expect")
    if not isinstance(expect, list) or not all(isinstance(name, str) for name in expect):
        raise ValueError('"expect" must be a list of names, which is empty for silence')
    return Case(
        str(row.get("kind") or "other").strip(),
        row["prompt"],
        tuple(name.strip() for name in expect),
        str(row.get("cwd") or ""),
    )
