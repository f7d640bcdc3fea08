"""The tools that read and write the library. Their names, arguments and result keys are Bourdon's."""

import time
from typing import Any, ClassVar, Literal

from byheart.api import agents, library
from byheart.api.answering import answer_prompt
from byheart.api.library import PageRequest
from byheart.api.results import described, sentence
from byheart.index.reader import View
from byheart.library.commit_request import Commit, Refused
from byheart.library.listings import Page
from byheart.manage.manifests import commit_rows
from byheart.manifest.rows import ENTITIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.server.toolbox import Caller, CardsTool, ReadingTool, Result, Tool, clamped

_DEFAULT_ROWS = 20
_MOST_ROWS = 100


class PrepareRecognitionContext(CardsTool):
    """The cards of whatever a prompt names. Call it first, unless they came with the prompt."""

    tool_name = "prepare_recognition_context"
    prompt: str
    federation_hop: int = 0

    def look(self, view: View) -> Result:
        started = time.perf_counter()
        answer = answer_prompt(view, self.prompt)
        entities = [_matched_entity(described(match)) for match in answer.matches]
        recognition = sentence(answer.matches)
        microseconds = (time.perf_counter() - started) * 1e6
        cards = "\n\n".join(match.card.text for match in answer.shown)
        return {
            "recognition": recognition,
            "confidence": entities[0]["confidence"] if entities else "none",
            "matched_entities": entities,
            "recognition_latency_us": round(microseconds, 1),
            "hydration_scheduled": bool(entities),
            "hydration_chars": len(cards),
            "hydration": cards,
            "prompt_context": answer.text,
        }


def _matched_entity(entity: Result) -> Result:
    """Put a matched entity's JSON in Bourdon's terms."""
    matched = {
        "name": entity["name"],
        "type": entity.get("type", "topic"),
        "source_agents": sorted(entity["agents"]),
        "confidence": _confidence_in_a_word(entity["confidence"]),
    }
    if "aliases" in entity:
        matched["also_known_as"] = entity["aliases"]
    if "formerly" in entity:
        matched["formerly"] = entity["formerly"]
    return matched


def _confidence_in_a_word(confidence: float) -> str:
    if confidence >= 0.8:
        return "high"
    if confidence > 0.5:
        return "medium"
    return "low"


class FindEntity(CardsTool):
    """A project, person or topic by its name or an alias: its card, and what each agent says of it."""

    tool_name = "find_entity"
    name: str
    federation_hop: int = 0

    def look(self, view: View) -> Result:
        return {"matches": library.entities_called(view, self.name, with_cards=True)}


class GetCrossAgentSummary(ReadingTool):
    """One project across all agents: who worked on it, and their latest conversations."""

    tool_name = "get_cross_agent_summary"
    project: str
    federation_hop: int = 0

    def read(self, caller: Caller, view: View) -> Result:
        return library.project_summary(caller.reader, view, self.project)._asdict()


class PagedTool(ReadingTool, kw_only=True):
    """A tool that lists dated rows a page at a time."""

    since: str | None = None
    agent: str | None = None
    limit: int | None = None
    cursor: str | None = None

    def request(self) -> PageRequest:
        size = _DEFAULT_ROWS if self.limit is None else clamped(self.limit, 1, _MOST_ROWS)
        return PageRequest(self.since or "", self.agent or "", size, self.cursor)


def _how_to_go_on(page: Page) -> Result:
    return {"next_cursor": page.next_cursor, "has_more": page.next_cursor is not None}


class ListRecentWork(PagedTool):
    """Conversations of all agents, newest first. since is an ISO date; without it, the last 14 days."""

    tool_name = "list_recent_work"
    summary: bool = False
    federation_hop: int = 0

    def read(self, caller: Caller, view: View) -> Result:
        return self.result(library.recent_sessions(caller.reader, view, self.request()))

    def result(self, page: Page) -> Result:
        left_out = ("key_actions", "files_touched") if self.summary else ()
        rows = [{key: value for key, value in row.items() if key not in left_out} for row in page.items]
        return {"sessions": rows} | _how_to_go_on(page)


class QueryAgentMemory(CardsTool):
    """The entities that one agent knows on a topic."""

    tool_name = "query_agent_memory"
    agent: str
    topic: str

    def look(self, view: View) -> Result:
        return {"matches": library.entities_on_topic(view, self.topic, self.agent)}


class ListAgents(Tool):
    """The ids of the agents that share this memory, and each one's role."""

    tool_name = "list_agents"
    federation_hop: int = 0

    def run(self, caller: Caller) -> Result:
        roles = agents.roles(caller.view())
        return {"agents": list(roles), "roles": {agent_id: role for agent_id, role in roles.items() if role}}


class ListNotes(PagedTool):
    """Dated notes that agents have shared, newest first."""

    tool_name = "list_notes"

    def read(self, caller: Caller, view: View) -> Result:
        return self.result(library.recent_notes(view, self.request()))

    def result(self, page: Page) -> Result:
        return {"notes": page.items} | _how_to_go_on(page)


class ListWorkstreams(ReadingTool):
    """Ongoing efforts that agents have shared. status is active, paused, done or archived."""

    tool_name = "list_workstreams"
    status: str | None = None
    agent: str | None = None

    def read(self, caller: Caller, view: View) -> Result:
        return {"workstreams": library.workstreams(view, self.status, self.agent)}


class CommitToFederation(Tool):
    """Share lasting facts with all agents, as L5 rows. entities: name, type, summary, aliases, tags, valid_from,
    valid_to, superseded_by. sessions: date, cwd, project_focus, key_actions. workstreams: name, status, summary.
    notes: date, text, related_entities. A new agent_id needs agent_type, such as code-assistant.
    """

    tool_name = "commit_to_federation"
    read_only: ClassVar[bool] = False
    agent_id: str
    agent_type: str | None = None
    instance: str | None = None
    role_narrative: str | None = None
    entities: list[dict[str, Any]] | None = None
    sessions: list[dict[str, Any]] | None = None
    workstreams: list[dict[str, Any]] | None = None
    notes: list[dict[str, Any]] | None = None
    mode: Literal["merge", "replace"] = "merge"
    session_id: str | None = None  # this and the next are for a write log, which byheart doesn't keep
    transcript_ref: str | None = None
    expected_digest: str | None = None
    on_clamp: Literal["spill", "evict", "reject"] = "spill"
    on_conflict: Literal["flag", "reject"] = "flag"

    def request(self) -> Commit:
        agent = {
            "id": self.agent_id,
            "type": self.agent_type,
            "instance": self.instance,
            "role_narrative": self.role_narrative,
        }
        rows_by_family = {
            ENTITIES: self.entities,
            SESSIONS: self.sessions,
            WORKSTREAMS: self.workstreams,
            NOTES: self.notes,
        }
        return Commit(
            agent,
            {family: rows for family, rows in rows_by_family.items() if rows},
            replace=self.mode == "replace",
            expected_digest=self.expected_digest,
            on_clamp=self.on_clamp,
            reject_conflicts=self.on_conflict == "reject",
        )

    def run(self, caller: Caller) -> Result:
        caller.refuse_if_off()
        try:
            return commit_rows(caller.reader, caller.cwd, self.request())
        except Refused as refusal:
            return {"error": str(refusal), **refusal.details}


TOOLS: tuple[type[Tool], ...] = (
    PrepareRecognitionContext,
    FindEntity,
    GetCrossAgentSummary,
    ListRecentWork,
    QueryAgentMemory,
    ListAgents,
    ListNotes,
    ListWorkstreams,
    CommitToFederation,
)
