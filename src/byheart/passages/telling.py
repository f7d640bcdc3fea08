"""Putting passages into lines: dated, sourced quotations."""

import os
import time

from byheart.cards.card import ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.rendering import render
from byheart.passages import kinds
from byheart.passages.reading import Passage, Passages
from byheart.text.budget import clip

_TITLE = "Evidence from earlier work, newest first. The later overrules the earlier; check what matters in the code:"
_READ_ON = "The byheart tool read_conversation reads on, and search_federation finds more."
_ARCHIVE = Source("the archive")
_SPEAKERS = {
    kinds.SAID: "User",
    kinds.ASKED: "User",
    kinds.OBJECTION: "User",
    kinds.PLAN: "Plan",
    kinds.COMMIT: "Commit or pull request",
    kinds.SUMMARY: "Summary",
    kinds.REPORT: "Sub-agent",
    kinds.REMEDY: "Worked after a failure",
    kinds.NOTE: "The user's note",
    kinds.MEMORY: "The agent's memory",
}
_QUESTION_TOKENS = 30
_MOST_GONE = 2
_UUID_LENGTH = 36


def day_of(milliseconds: int) -> str:
    if not 0 < milliseconds < time.time() * 1000 + 86_400_000:
        return "undated"
    return time.strftime("%Y-%m-%d", time.localtime(milliseconds // 1000))


def plain(text: str) -> str:
    """On one line, without the marks of Markdown that only cost tokens."""
    lines = text.replace("**", "").split("\n")
    kept = [line for line in lines if not line.lstrip().startswith(("```", "|--", "| --"))]
    return " ".join(
        " ".join([line.lstrip("#") if line.startswith(("##", "# ")) else line for line in kept]).split()
    )


def short_id(session_id: str) -> str:
    """Enough of an id to read its conversation by. One of version 7 begins with the time."""
    if len(session_id) != _UUID_LENGTH:
        return session_id[:80]
    return session_id[:18] if session_id[14] == "7" else session_id[:8]


def text_of(passages: Passages, chosen: list[Passage]) -> str:
    """What the model is told of the chosen passages."""
    lines = _lines_of(passages, chosen)
    return render(Card([Line(PLAIN, _TITLE, (), _ARCHIVE), *lines, Line(PLAIN, _READ_ON, (), _ARCHIVE)]))


def _lines_of(passages: Passages, chosen: list[Passage]) -> list[Line]:
    """The passages in their order, each run from one source and day under a heading."""
    lines = []
    last_heading = ""
    projects = passages.view.with_uids({passage.source.uid for passage in chosen if passage.source.uid})
    for passage in chosen:
        source, view = passage.source, passages.view
        project = projects.get(source.uid)
        heading = [day_of(passage.fit.time)]
        if project and not view.is_here(project):
            heading.append(f"in {project.name}")
        if source.agent:
            heading.append(view.agents.names.get(source.agent, source.agent))
        if source.session_ids:
            heading.append(f"session {short_id(source.session_ids[0])}")
        origin = Source(source.file or "a conversation", "".join(source.session_ids[:1]))
        if ", ".join(heading) != last_heading:
            last_heading = ", ".join(heading)
            lines.append(Line(PLAIN, f"{last_heading}:", (), origin))
        speaker = _SPEAKERS.get(passage.fit.kind, "Agent")
        label = f"{speaker}, message {passage.fit.message}" if passage.fit.message else speaker
        lines.append(Line(ITEM, label, _parts(passages, passage, project.id if project else 0), origin))
    return lines


def _parts(passages: Passages, passage: Passage, project_id: int) -> list[Part]:
    fit = passage.fit
    parts = []
    question = passages.question_before(fit) if fit.kind == kinds.OBJECTION else ""
    if question:
        parts.append(Part("asked", [clip(question, _QUESTION_TOKENS)]))
    parts.append(Part("answered" if question else "", [plain(passage.text)]))
    gone = _files_gone(passages, passage, project_id) if project_id and fit.conversation else []
    if gone:
        parts.append(Part("since deleted or moved:", gone))
    return parts


def _files_gone(passages: Passages, passage: Passage, project_id: int) -> list[str]:
    """The files that the passage names, that its conversation changed, and that no checkout has any more."""
    names = {
        word.strip("`'\"()[]*,:;.").rpartition("/")[2] for word in passage.text.split() if "." in word[:-1]
    }
    if not names:
        return []
    tops = sorted(passages.view.folders_of(project_id), key=len, reverse=True)
    query = "SELECT DISTINCT text FROM message WHERE conversation_id = ? AND kind = 'edit' AND ok IS NOT 0"
    is_there: dict[str, bool] = {}  # by name, as a file may have been moved within the conversation
    for (changed,) in passages.archive.execute(query, (passage.fit.conversation,)).fetchall():
        for path in changed.split("\n"):
            name = path.rpartition("/")[2]
            top = next((top for top in tops if path.startswith(f"{top}/")), "") if name in names else ""
            if top and not is_there.get(name):
                is_there[name] = _may_exist(path.removeprefix(top), tops)
    return [name for name, exists in is_there.items() if not exists][:_MOST_GONE]


def _may_exist(path_in_project: str, tops: list[str]) -> bool:
    existing = [top for top in tops if os.path.isdir(top)]
    return not existing or any(os.path.lexists(top + path_in_project) for top in existing)
