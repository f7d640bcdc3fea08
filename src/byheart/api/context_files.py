"""L0 and the cards as files, for programs that have no hooks."""

import os
import re
from contextlib import suppress

from byheart.files import UnreadableFile, read_text, write_atomic
from byheart.index.reader import View

_WRITTEN = ".byheart-cards"


def file_stem(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*]', "-", name).strip(". ").encode()[:200].decode("utf-8", "ignore") or "-"


def write_context_files(view: View, hot_cache: str, folder: str) -> list[str]:
    """Write ``l0.md`` and ``l1/<name>.md``, and return their paths. Namesakes share a file."""
    cards_folder = os.path.join(folder, "l1")
    os.makedirs(cards_folder, exist_ok=True)
    files: dict[str, tuple[str, list[str]]] = {}
    for card in view.all_cards():
        name = file_stem(card.name)
        files.setdefault(name.casefold(), (f"{name}.md", []))[1].append(card.text)
    names = [name for name, _ in files.values()]
    # A card of ours that is no longer wanted may be of a project that has become private.
    with suppress(UnreadableFile):
        for name in set(read_text(os.path.join(cards_folder, _WRITTEN), 1 << 26).splitlines()) - set(names):
            with suppress(FileNotFoundError):
                if name.endswith(".md"):
                    os.unlink(os.path.join(cards_folder, os.path.basename(name)))
    write_atomic(os.path.join(cards_folder, _WRITTEN), "".join(f"{name}\n" for name in names))
    contents = {os.path.join(folder, "l0.md"): hot_cache}
    contents |= {os.path.join(cards_folder, name): "\n\n".join(texts) for name, texts in files.values()}
    for path, text in contents.items():
        write_atomic(path, text + "\n" if text else "")
    return list(contents)
