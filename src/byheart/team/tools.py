"""The library's MCP tools, answered from a team's database. Nothing here can reach an archive."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from byheart.api.answering import answer_prompt
from byheart.api.conversations import Found
from byheart.api.library import notes_page, sessions_page, summarise
from byheart.cards.card import ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.rendering import render
from byheart.errors import ByheartError
from byheart.index.library_rows import Row
from byheart.library import listings
from byheart.library.commit_request import Refused
from byheart.manifest.rows import NOTES, SESSIONS, WORKSTREAMS
from byheart.privacy import visibility
from byheart.search.dates import read_period
from byheart.search.excerpts import excerpt
from byheart.search.recall_policy import Question, Recalled
from byheart.search.searching import Passage
from byheart.server import library_tools as tools
from byheart.server.recall_tools import (
    SNIPPET_WIDTH,
    GetDeeperContext,
    SearchFederation,
    deeper_result,
    search_result,
)
from byheart.server.toolbox import CardsTool, ReadingTool, Result, Tool
from byheart.team import cards, member_writes, members
from byheart.team.errors import HttpRefusal
from byheart.team.library import TeamLibrary
from byheart.team.members import Member
from byheart.team.queries import TeamQueries
from byheart.team.search import query_terms, search
from byheart.text.budget import clip
from byheart.text.spelling import name_key

_SERVED: tuple[type[Tool], ...] = (*tools.TOOLS, GetDeeperContext, SearchFederation)
TOOLS = {tool.tool_name: tool for tool in _SERVED}

_MOST_DESCRIBED = 20  # entities that are weighed by their description
_MOST_WORKSTREAMS = 2000
_MOST_IN_A_DAY = 100_000  # rows
_MOST_RECALLED = 5
_LAST_DAY = "9999-12-31"
# The keys under which the tools list what they found.
_RESULT_LISTS = ("matches", "matched_entities", "entities", "workstreams", "results", "sessions", "notes")


def run(library: TeamLibrary, member: Member, tool: Tool) -> Result:
    """Answer a member's call, and log it. A refusal is a result. Raises ``Unavailable``."""
    if isinstance(tool, tools.CommitToFederation):
        return _commit(library, member, tool)
    level = _level(member, tool)
    with library.database.session() as db:
        result = _read(TeamQueries(library.database, db, level), tool)
        members.record_action(db, member.name, tool.tool_name, _what_was_read(result))
    if isinstance(tool, ReadingTool):
        return tool.echo(level) | result
    return result


def _commit(library: TeamLibrary, member: Member, tool: tools.CommitToFederation) -> Result:
    try:
        return member_writes.commit(library, member, tool.request())
    except (Refused, HttpRefusal) as refusal:
        subject = f"{member.name}/{tool.agent_id}"
        members.record_refusal(library.database, member.name, tool.tool_name, subject, refusal)
        details = refusal.details if isinstance(refusal, Refused) else {}
        return {"error": str(refusal), **details}


def _level(member: Member, tool: Tool) -> str:
    """The member's level, or a lower one that the call asks for."""
    asked = getattr(tool, "access_level", None)
    if asked is None:
        return member.level
    return visibility.lower(member.level, visibility.parse(asked) or visibility.PUBLIC)


def _what_was_read(result: Result) -> str:
    """For the audit log. A prompt or a query is the member's own business, so only what it led to is recorded."""
    names = []
    for key in _RESULT_LISTS:
        for item in result.get(key, ()):
            if isinstance(item, str):
                names.append(item)
            else:
                names.append(item.get("name") or item.get("agent") or item["source"])
    return ", ".join(dict.fromkeys(names))


def _read(queries: TeamQueries, tool: Tool) -> Result:
    match tool:
        case tools.FindEntity():
            return _look(queries, tool, queries.named({name_key(tool.name[:1000])}))
        case tools.PrepareRecognitionContext():
            return _look(queries, tool, cards.candidates(queries, tool.prompt))
        case tools.QueryAgentMemory():
            named = cards.candidates(queries, tool.topic)
            described = queries.with_terms(query_terms(tool.topic), _MOST_DESCRIBED)
            return _look(queries, tool, named + described)
        case tools.GetCrossAgentSummary():
            return _summary(queries, tool.project)
        case tools.ListRecentWork():
            return tool.result(sessions_page(partial(_listing, queries, SESSIONS, tool), tool.request()))
        case tools.ListNotes():
            return tool.result(notes_page(partial(_listing, queries, NOTES, tool), tool.request()))
        case tools.ListWorkstreams():
            return _workstreams(queries, tool)
        case SearchFederation():
            return _search(queries, tool)
        case GetDeeperContext():
            return _deeper(queries, tool.prompt)
    assert isinstance(tool, tools.ListAgents)
    return _agents(queries)


def _look(queries: TeamQueries, tool: CardsTool, rows: list[Row]) -> Result:
    """Run a tool that needs only cards, on those of these rows."""
    with cards.view_of(queries, rows) as view:
        return tool.look(view)


def _agents(queries: TeamQueries) -> Result:
    manifests = queries.manifests()
    roles = {}
    if queries.level != visibility.PUBLIC:  # a role may name what only the team knows
        roles = {manifest.writer: manifest.role for manifest in manifests if manifest.role}
    return {"agents": sorted({manifest.writer for manifest in manifests}), "roles": roles}


def _summary(queries: TeamQueries, project: str) -> Result:
    key = name_key(project[:1000])
    named = queries.named({key})
    with cards.view_of(queries, named) as view:
        entities = view.named(key)
    about = queries.about({key} | {row.key for row in named})
    sessions = listings.as_items(row for row in about if row.family == SESSIONS)
    return summarise(entities, sessions)._asdict()


def _listing(queries: TeamQueries, family: str, tool: tools.PagedTool, since: str) -> Iterator[listings.Item]:
    """A family's rows, fetched a day at a time, backwards from the cursor's day."""
    agent = tool.agent or ""
    since = since or "0"  # which leaves out the rows without a date
    until = listings.day_of(tool.cursor) or _LAST_DAY
    while True:
        newest = queries.dated(family, since, until, agent, 1)
        if not newest:
            return
        day = newest[0].fields["date"]
        yield from listings.as_items(queries.dated(family, day, day, agent, _MOST_IN_A_DAY))
        if day <= "0002":  # the calendar may have no earlier day
            return
        until = (date.fromisoformat(day) - timedelta(days=1)).isoformat()


def _workstreams(queries: TeamQueries, tool: tools.ListWorkstreams) -> Result:
    rows = queries.dated(WORKSTREAMS, "", _LAST_DAY, "", _MOST_WORKSTREAMS)
    status = (tool.status or "").strip().lower()
    return {"workstreams": listings.merged_workstreams(rows, status, tool.agent or "")}


def _search(queries: TeamQueries, tool: SearchFederation) -> Result:
    try:
        first, last = read_period(tool.period).milliseconds() if tool.period else (0, 1 << 62)
    except ValueError as error:
        raise ByheartError(f"period: {error}") from None
    wanted = query_terms(f"{tool.query} {tool.project or ''}")
    passages = [hit.passage for hit in search(queries, wanted)]
    kept = [passage for passage in passages if first <= passage.time < last and _is_wanted(passage, tool)]
    best = kept[: tool.most_hits()]
    return search_result([Found(passage, excerpt(passage.text, wanted, SNIPPET_WIDTH)) for passage in best])


def _is_wanted(passage: Passage, tool: SearchFederation) -> bool:
    """Whether a passage gets through the search's filters, other than its period."""
    agent_without_machine = passage.agent.partition("@")[0]
    if tool.source and tool.source not in ("manifest", passage.agent, agent_without_machine):
        return False
    if tool.project and name_key(tool.project) != name_key(passage.project):
        return False
    if tool.file and tool.file.lower() not in passage.text.lower():
        return False
    return passage.score >= tool.min_score


def _deeper(queries: TeamQueries, prompt: str) -> Result:
    with cards.view_of(queries, cards.candidates(queries, prompt)) as view:
        return deeper_result(answer_prompt(view, prompt, partial(_recall, queries), most_characters=None))


def _recall(queries: TeamQueries, question: Question) -> Recalled | None:
    """The rows that best fit the prompt. An entity's own row is left out if cards are sent."""
    hits = search(queries, query_terms(question.prompt))
    found = [hit.passage for hit in hits if not (hit.row.key and question.subjects)][:_MOST_RECALLED]
    items = [
        Line(ITEM, passage.agent, [Part(quotes=[clip(passage.text, 200)])], Source(passage.source))
        for passage in found
        if passage.score > found[0].score / 2
    ]
    if not items:
        return None
    title = Line(PLAIN, "From the team's manifests, best first:", (), Source("the team's library"))
    return Recalled(render(Card([title, *items])), "passages", searched=True)
