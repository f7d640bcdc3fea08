"""What the hook would say, for another caller; and L0 and the cards as files, for programs that have no hooks."""

import os
import re
from contextlib import suppress

from byheart.api import teaching
from byheart.api.answering import Answer, answer_like_the_hook
from byheart.cards.start import room_for_rules, start_text
from byheart.files import UnreadableFile, read_utf8, write_atomic
from byheart.index.reader import View
from byheart.locations import Locations
from byheart.rules import attaching, inforce
from byheart.rules.offering import Offers
from byheart.rules.places import repository_at
from byheart.text.wrappers import asking_part

_WRITTEN = ".byheart-cards"  # lists the files that we wrote, so that we remove no others


def start_context(locations: Locations, view: View) -> str:
    """Make L0 for the view's folder, with the rules that apply before any prompt. Nothing is recorded."""
    in_force = inforce.load(locations, repository_at(view.cwd, locations))
    applying = [rule for rule, _ in attaching.ranked(in_force, attaching.Signs(), {})]
    rules_section, _ = attaching.section(applying, 0, room_for_rules(view))
    lessons = teaching.for_the_start(view, "", Offers(locations, view.cwd).allows)
    return start_text(view, rules_section, lessons)


def prompt_context(locations: Locations, view: View, prompt: str) -> Answer:
    """What the hook says to a conversation's first prompt, with the rules that its start hasn't told."""
    in_force = inforce.load(locations, repository_at(view.cwd, locations))
    at_the_start = [rule for rule, _ in attaching.ranked(in_force, attaching.Signs(), {})]
    attached, left_out = attaching.without_a_task(in_force, attaching.Signs(asking_part(prompt)))
    untold = [rule for rule in attached if rule not in at_the_start]
    rules_section, _ = attaching.section(untold, left_out, inforce.PROMPT_TOKENS)
    return answer_like_the_hook(locations, view, prompt, rules_section)


def file_stem(name: str) -> str:
    """A name as every file system allows it."""
    allowed = re.sub(r'[<>:"/\\|?*]', "-", name).strip(". ")
    return allowed.encode()[:200].decode("utf-8", "ignore") or "-"


def write_context_files(view: View, start_text: str, folder: str) -> list[str]:
    """Write ``l0.md`` and ``l1/<name>.md``, and return their paths. Namesakes share a file."""
    cards_folder = os.path.join(folder, "l1")
    os.makedirs(cards_folder, exist_ok=True)
    cards = _cards_by_file_name(view)
    _remove_other_cards(cards_folder, kept=set(cards))
    write_atomic(os.path.join(cards_folder, _WRITTEN), "".join(f"{name}\n" for name in cards))
    contents = {os.path.join(folder, "l0.md"): start_text}
    for name, texts in cards.items():
        contents[os.path.join(cards_folder, name)] = "\n\n".join(texts)
    for path, text in contents.items():
        write_atomic(path, f"{text}\n" if text else "")
    return list(contents)


def _cards_by_file_name(view: View) -> dict[str, list[str]]:
    file_names: dict[str, str] = {}  # by their folded form, as some file systems ignore case
    cards: dict[str, list[str]] = {}
    for card in view.all_cards():
        stem = file_stem(card.name)
        file_name = file_names.setdefault(stem.casefold(), f"{stem}.md")
        cards.setdefault(file_name, []).append(card.text)
    return cards


def _remove_other_cards(cards_folder: str, kept: set[str]) -> None:
    """A card of ours that is no longer wanted may be of a project that has become private."""
    try:
        written = read_utf8(os.path.join(cards_folder, _WRITTEN), 1 << 26).splitlines()
    except UnreadableFile:
        return
    for name in written:
        if name.endswith(".md") and name not in kept:
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(cards_folder, os.path.basename(name)))
