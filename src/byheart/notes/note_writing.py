"""Writing notes for the owner. All but the fields that change stays as they wrote it."""

import json
import os
import re
from collections.abc import Mapping

from byheart.files import read_text, write_atomic
from byheart.text.markdown import split_front_matter

Field = str | bool | list[str] | None  # None removes it


def stated_in(path: str) -> set[str]:
    return {key.lower() for key in re.findall(r"(?m)^(\w+) *:", split_front_matter(read_text(path))[0])}


def write(path: str, fields: Mapping[str, Field], body: str = "") -> None:
    header, body = split_front_matter(read_text(path)) if os.path.exists(path) else ("", body)
    for key, value in fields.items():
        line = "" if value is None else f"{key}: {_spelled(value)}\n"
        found = re.search(rf"(?im)^{key} *:.*\n(?:\n*[ \t-].*\n)*", header)
        header = header[: found.start()] + line + header[found.end() :] if found else header + line
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    write_atomic(path, f"---\n{header}---\n{body}")


def _spelled(value: Field) -> str:
    is_plain = (
        isinstance(value, str)
        and re.fullmatch(r"[\w/][\w./-]*(?: [\w./-]+)*", value)
        and value.lower() != "null"
    )
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def new_path(folder: str, name: str) -> str:
    slug = re.sub(r"\W+", "-", name.lower()).strip("-")[:60] or "note"
    candidates = (
        os.path.join(folder, f"{slug}{f'-{number}' if number > 1 else ''}.md") for number in range(1, 10**6)
    )
    return next(path for path in candidates if not os.path.lexists(path))
