"""The tools that read and write the library. Their names, arguments and result keys are Bourdon's."""

import time
from datetime import date, timedelta
from itertools import islice
from typing import Any, ClassVar, Literal

from byheart import log, periods
from byheart.api.answering import answer_prompt
from byheart.api.results import described, sentence
from byheart.errors import ByheartError
from byheart.index.reader import CardRow, View
from byheart.library import entity_lookup, known_agents, listings, paging
from byheart.library.commit import commit
from byheart.library.commit_request import Commit, Refused
from byheart.library.paging import Listing
from byheart.manifest.rows import ENTITIES, NOTES, SESSIONS, WORKSTREAMS
from byheart.privacy import forgotten
from byheart.server.toolbox import Caller, OfCards, Reading, Result, Tool
from byheart.text.spelling import name_key

_RECENT_DAYS = 14
_MOST_ROWS = 100
_MOST_MATCHES = 20


def find(view: View, name: str) -> list[CardRow]:
    return view.named(name_key(name[:1000]))[:_MOST_MATCHES]


class ListAgents(Tool):
    """The ids of the agents that share this memory, and each one's role."""

    tool_name = "list_agents"
    federation_hop: int = 0

    def run(self, caller: Caller) -> Result:
        members = known_agents.all_agents(caller.view())
        roles = {
            each.id: each.header["role_narrative"] for each in members if each.header.get("role_narrative")
        }
        return {"agents": [each.id for each in members], "roles": roles}


class FindEntity(OfCards):
    """A project, person or topic by its name or an alias: its card, and what each agent says of it."""

    tool_name = "find_entity"
    name: str
    federation_hop: int = 0

    def look(self, view: View) -> Result:
        return {
            "matches": [entity_lookup.as_match(card) | {"card": card.text} for card in find(view, self.name)]
        }


class QueryAgentMemory(OfCards):
    """The entities that one agent knows on a topic."""

    tool_name = "query_agent_memory"
    agent: str
    topic: str

    def look(self, view: View) -> Result:
        matches = map(entity_lookup.as_match, entity_lookup.on_topic(view, self.topic))
        return {
            "matches": [
                each
                for each in matches
                if any(self.agent.strip() in (one, one.partition("@")[0]) for one in each["agents"])
            ][:_MOST_MATCHES]
        }


class Paged(Reading, kw_only=True):
    since: str | None = None
    agent: str | None = None
    limit: int | None = None
    cursor: str | None = None

    def first_day(self) -> str:
        try:
            return periods.parse(self.since).first.isoformat() if self.since else ""
        except ValueError as error:
            raise ByheartError(f"since: {error}") from None

    def page(self, listing: Listing, since: str) -> paging.Page:
        size = 20 if self.limit is None else min(max(self.limit, 1), _MOST_ROWS)
        return paging.page(listing, since, size, self.cursor)


def _paging(page: paging.Page) -> Result:
    return {"next_cursor": page.next_cursor, "has_more": page.next_cursor is not None}


class ListRecentWork(Paged):
    """Conversations of all agents, newest first. since is an ISO date; without it, the last 14 days."""

    tool_name = "list_recent_work"
    summary: bool = False
    federation_hop: int = 0

    def read(self, caller: Caller, view: View) -> Result:
        with caller.reader.history(view) as history:
            return self.listed(lambda since: listings.sessions(history, since, self.agent or ""))

    def listed(self, sessions: Listing) -> Result:
        found = self.page(sessions, self.first_day() or (date.today() - timedelta(_RECENT_DAYS)).isoformat())
        if not (found.items or self.since):
            found = self.page(sessions, "")  # after a holiday, the latest work is still the answer
        left_out = ("key_actions", "files_touched") if self.summary else ()
        rows = [{key: value for key, value in row.items() if key not in left_out} for row in found.items]
        return {"sessions": rows} | _paging(found)


class ListNotes(Paged):
    """Dated notes that agents have shared, newest first."""

    tool_name = "list_notes"

    def read(self, caller: Caller, view: View) -> Result:
        return self.listed(lambda since: listings.notes(view, since, self.agent or ""))

    def listed(self, notes: Listing) -> Result:
        found = self.page(notes, self.first_day())
        return {"notes": found.items} | _paging(found)


class ListWorkstreams(Reading):
    """Ongoing efforts that agents have shared. status is active, paused, done or archived."""

    tool_name = "list_workstreams"
    status: str | None = None
    agent: str | None = None

    def read(self, caller: Caller, view: View) -> Result:
        return {
            "workstreams": listings.workstreams(view, (self.status or "").strip().lower(), self.agent or "")
        }


class GetCrossAgentSummary(Reading):
    """One project across all agents: who worked on it, and their latest conversations."""

    tool_name = "get_cross_agent_summary"
    project: str
    federation_hop: int = 0

    def read(self, caller: Caller, view: View) -> Result:
        cards = find(view, self.project)
        with caller.reader.history(view) as history:
            items = listings.project_sessions(history, self.project, cards)
            sessions = [item.load() for item in islice(items, _MOST_MATCHES)]
        entities = list(map(entity_lookup.as_match, cards))
        agents = {agent for each in entities for agent in each["agents"]} | {
            each["agent"] for each in sessions
        }
        return {"agents": sorted(agents), "recent_sessions": sessions, "entities": entities}


class PrepareRecognitionContext(OfCards):
    """The cards of whatever a prompt names. Call it first, unless they came with the prompt."""

    tool_name = "prepare_recognition_context"
    prompt: str
    federation_hop: int = 0

    def look(self, view: View) -> Result:
        started = time.perf_counter()
        answer = answer_prompt(view, self.prompt)
        matches = answer.matches
        entities = [described(each) for each in matches]
        recognition = sentence(matches)
        latency = round((time.perf_counter() - started) * 1e6, 1)
        cards = "\n\n".join(each.card.text for each in answer.shown)
        return {
            "recognition": recognition,
            "confidence": _bucket(matches[0].confidence) if matches else "none",
            "matched_entities": [
                {
                    "name": each["name"],
                    "type": each.get("type", "topic"),
                    "source_agents": sorted(each["agents"]),
                }
                | {"confidence": _bucket(each["confidence"])}
                | ({"also_known_as": each["aliases"]} if "aliases" in each else {})
                | ({"formerly": each["formerly"]} if "formerly" in each else {})
                for each in entities
            ],
            "recognition_latency_us": latency,
            "hydration_scheduled": bool(matches),
            "hydration_chars": len(cards),
            "hydration": cards,
            "prompt_context": answer.text,
        }


def _bucket(confidence: float) -> str:
    return "high" if confidence >= 0.8 else "medium" if confidence > 0.5 else "low"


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
        agent = {"id": self.agent_id, "type": self.agent_type, "instance": self.instance}
        rows = {
            ENTITIES: self.entities,
            SESSIONS: self.sessions,
            WORKSTREAMS: self.workstreams,
            NOTES: self.notes,
        }
        return Commit(
            agent | {"role_narrative": self.role_narrative},
            {family: listed for family, listed in rows.items() if listed},
            replace=self.mode == "replace",
            expected_digest=self.expected_digest,
            on_clamp=self.on_clamp,
            reject_conflicts=self.on_conflict == "reject",
        )

    def run(self, caller: Caller) -> Result:
        try:
            locations = caller.reader.locations
            result = commit(
                self.request(), caller.view(), locations.versions, forgotten.load(locations.forgotten)
            )
        except Refused as refusal:
            return {"error": str(refusal), **refusal.details}
        try:
            caller.view()  # takes the commit into the index, for the next prompt's hook
        except (ByheartError, OSError) as error:  # it has landed all the same
            log.failure(caller.reader.locations, "refresh", error)
        return result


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
