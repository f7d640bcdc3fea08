"""Listing lessons with their evidence."""

import json
from typing import Any, NamedTuple

from byheart.api.reader import Reader
from byheart.index import lessons as stored
from byheart.index.reader import CardRow, View
from byheart.model import Choice, Fix, Lesson, LessonKind, day
from byheart.text.plurals import count
from byheart.text.quoting import one_line

CHOSEN = {Choice.PINNED: "pinned", Choice.DISMISSED: "dismissed", Choice.RULE: "made a rule"}


class Taught(NamedTuple):
    project: CardRow
    lesson: Lesson

    def holds(self) -> bool:
        """Whether it is still given to agents as a lesson."""
        return self.lesson.is_told_at_the_start() or not (
            self.lesson.retired or self.lesson.choice == Choice.DISMISSED
        )


def projects_meant(reader: Reader, view: View, name: str) -> list[CardRow]:
    """The one that is named, or else this folder's, or else all. Raises ``ByheartError`` for an unknown name."""
    if name:
        return [view.project_of(reader.find_one(view, name))]
    return [view.here] if view.here else list(view.local_cards())


def of_projects(view: View, projects: list[CardRow], kind: str = "") -> list[Taught]:
    """All their lessons, whether or not they still hold."""
    return [
        Taught(project, _lesson_of(ready.record))
        for project in projects
        for ready in stored.of_project(view, project, kind)
    ]


def _lesson_of(record: str) -> Lesson:
    fields = json.loads(record)
    return Lesson.from_stored([fields[name] for name in Lesson._fields])


def as_json(taught: Taught) -> dict[str, Any]:
    lesson = taught.lesson
    fields: dict[str, Any] = {
        "id": lesson.id,
        "project": taught.project.name,
        "kind": lesson.kind,
        "text": lesson.text,
        "times": lesson.times,
        "conversations": lesson.conversations,
        "last_seen": day(lesson.time),
        "at_start": lesson.is_told_at_the_start(),
        "choice": lesson.choice or None,
        "retired": lesson.retired or None,
        "evidence": [
            {"text": one.text, "date": day(one.time), "agent": one.agent, "session_id": one.session_id}
            for one in lesson.sightings
        ],
    }
    if lesson.kind == LessonKind.COMMAND:
        fields |= {"purpose": lesson.purpose, "folder": lesson.folder}
    elif lesson.kind == LessonKind.TRAP:
        fields |= {
            "error": lesson.error,
            "fixes": list(map(_fix_json, lesson.fixes)),
            "in_tool": lesson.in_tool,
        }
    return fields


def _fix_json(fix: Fix) -> dict[str, Any]:
    return {
        "failed": fix.failed,
        "commands": fix.commands(),
        "outside_sandbox": fix.unsandboxed,
    }


def evidence(lesson: Lesson) -> str:
    """Say what a lesson rests on, and what becomes of it."""
    latest = max(lesson.sightings, key=lambda sighting: sighting.time)
    last = ", ".join(filter(None, [day(lesson.time), latest.agent, one_line(latest.session_id)[:8]]))
    if lesson.conversations:
        facts = [
            f"{count(lesson.times, 'time')} in {count(lesson.conversations, 'conversation')}, last {last}"
        ]
    else:
        facts = [f"in an agent's own memory, {last}"]
    if lesson.choice:
        facts.append(CHOSEN[Choice(lesson.choice)])
    if lesson.retired:
        facts.append(f"retired, as {lesson.retired}")
    elif lesson.is_told_at_the_start():
        facts.append("for the start")
    elif lesson.kind == LessonKind.INSTRUCTION and not lesson.choice and lesson.conversations:
        facts.append("a guess, which no agent is told")
    if lesson.in_tool:
        facts.append("holds in other projects")
    return "; ".join(facts)
