"""The library's tools, answered from a team's database. Nothing here can reach an archive."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from itertools import islice

from byheart import periods
from byheart.api.answering import answer_prompt
from byheart.cards.card import ITEM, PLAIN, Card, Line, Part, Source
from byheart.cards.rendering import render
from byheart.errors import ByheartError
from byheart.index.library_rows import Row
from byheart.library import entity_lookup, listings, paging
from byheart.library.commit_request import Refused
from byheart.manifest.rows import NOTES, SESSIONS, WORKSTREAMS
from byheart.model import noon, subjects_of
from byheart.privacy import visibility
from byheart.search.documents import row_text
from byheart.search.excerpts import excerpt
from byheart.search.query import parse
from byheart.search.ranking import gain, rarity
from byheart.search.recall_policy import Question, Recalled
from byheart.search.searching import Passage
from byheart.search.terms import terms
from byheart.server import library_tools as tools
from byheart.server.recall_tools import (
    MOST_HITS,
    SNIPPET_WIDTH,
    GetDeeperContext,
    SearchFederation,
    as_result,
    deeper_result,
)
from byheart.server.toolbox import Reading, Result, Tool
from byheart.team import recognising, writes
from byheart.team.members import Member, Refusal, audit
from byheart.team.queries import Library, TeamQueries
from byheart.text.budget import clip
from byheart.text.spelling import name_key

_SERVED: tuple[type[Tool], ...] = (*tools.TOOLS, GetDeeperContext, SearchFederation)
TOOLS = {tool.tool_name: tool for tool in _SERVED}
_DESCRIBED = 20  # entities that are weighed by their description
_WEIGHED = 200  # rows, in a search
_LAST_DAY = "9999-12-31"


def run(library: Library, member: Member, tool: Tool) -> Result:
    """A refusal is a result. Raises ``Unavailable``."""
    if isinstance(tool, tools.CommitToFederation):
        try:
            return writes.commit(library, member, tool.request())
        except (Refused, Refusal) as refusal:
            with library.database.session() as db:
                audit(
                    db, member.name, tool.tool_name, f"{member.name}/{tool.agent_id}", f"refused: {refusal}"
                )
            return {"error": str(refusal), **getattr(refusal, "details", {})}
    asked = getattr(tool, "access_level", None)
    level = visibility.lower(
        member.level, member.level if asked is None else visibility.parse(asked) or visibility.PUBLIC
    )
    with library.database.session() as db:
        result = _read(TeamQueries(library.database, db, level), tool)
        audit(db, member.name, tool.tool_name, _subject(result))
    return (tool.echo(level) if isinstance(tool, Reading) else {}) | result


def _subject(result: Result) -> str:
    """What was read. A prompt or a query is the member's own business, so only what it led to is recorded."""
    listed = (
        result.get(key, ())
        for key in ("matches", "matched_entities", "entities", "workstreams", "results", "sessions", "notes")
    )
    names = (
        each if isinstance(each, str) else each.get("name") or each.get("agent") or each["source"]
        for found in listed
        for each in found
    )
    return ", ".join(dict.fromkeys(names))


def _read(queries: TeamQueries, tool: Tool) -> Result:
    match tool:
        case tools.FindEntity():
            with recognising.viewing(queries, queries.named({name_key(tool.name[:1000])})) as view:
                return tool.look(view)
        case tools.QueryAgentMemory() | tools.PrepareRecognitionContext():
            text = tool.topic if isinstance(tool, tools.QueryAgentMemory) else tool.prompt
            with recognising.viewing(
                queries, _candidates(queries, text, describing=isinstance(tool, tools.QueryAgentMemory))
            ) as view:
                return tool.look(view)
        case tools.GetCrossAgentSummary():
            return _summary(queries, tool.project)
        case tools.ListRecentWork():
            return tool.listed(partial(_dated, queries, SESSIONS, tool))
        case tools.ListNotes():
            return tool.listed(partial(_dated, queries, NOTES, tool))
        case tools.ListWorkstreams():
            found = queries.dated(WORKSTREAMS, "", _LAST_DAY, "", 2000)
            return {
                "workstreams": listings.merged_workstreams(
                    found, (tool.status or "").strip().lower(), tool.agent or ""
                )
            }
        case SearchFederation():
            return _search(queries, tool)
        case GetDeeperContext():
            return _deeper(queries, tool.prompt)
    listed = queries.manifests()
    # A role may name what only the team knows.
    roles = {each.writer: each.role for each in listed if each.role and queries.level != visibility.PUBLIC}
    return {"agents": sorted({each.writer for each in listed}), "roles": roles}


def _candidates(queries: TeamQueries, text: str, *, describing: bool = False) -> list[Row]:
    """With their successors. Longer names come first, as the number of candidates is bounded."""
    found = sorted(queries.named(recognising.keys_in(text)), key=lambda row: -len(row.fields["name"]))
    found += queries.named(
        {name_key(row.fields["superseded_by"]) for row in found if "superseded_by" in row.fields}
    )
    return found + (
        queries.with_terms(list(parse(text, frozenset()).weights), _DESCRIBED) if describing else []
    )


def _summary(queries: TeamQueries, project: str) -> Result:
    key = name_key(project[:1000])
    with recognising.viewing(queries, named := queries.named({key})) as view:
        entities = [entity_lookup.as_match(card) for card in view.named(key)]
    about = (row for row in queries.about({key, *(row.key for row in named)}) if row.family == SESSIONS)
    sessions = [item.load() for item in islice(listings.as_items(about), 20)]
    agents = {agent for each in entities for agent in each["agents"]} | {each["agent"] for each in sessions}
    return {"agents": sorted(agents), "recent_sessions": sessions, "entities": entities}


def _dated(queries: TeamQueries, family: str, tool: tools.Paged, since: str) -> Iterator[paging.Item]:
    """A day at a time, from the cursor's."""
    until = paging.day_of(tool.cursor) or _LAST_DAY
    while newest := queries.dated(family, since or "0", until, tool.agent or "", 1):
        day = newest[0].fields["date"]
        yield from listings.as_items(queries.dated(family, day, day, tool.agent or "", 100_000))
        until = (date.fromisoformat(day) - timedelta(1)).isoformat() if day > "0002" else ""


def _passages(queries: TeamQueries, text: str) -> tuple[list[str], list[tuple[Passage, Row]]]:
    """The database finds the rows, and they are weighed here, best first."""
    wanted = list(parse(text, frozenset()).weights)
    found = [
        (row, row_text(row.fields), terms(row_text(row.fields)))
        for row in queries.with_terms(wanted, _WEIGHED)
    ]
    weights = {term: rarity(sum(term in own for _, _, own in found), 10 * _WEIGHED) for term in wanted}
    weighed = []
    for row, said, own in found:
        score = sum(
            weight * gain(own.count(term), len(own), 60) for term, weight in weights.items() if term in own
        )
        day, fields = row.fields.get("date") or row.fields.get("last_touched"), row.fields
        about = [fields.get("name"), *subjects_of(fields)]
        weighed.append(
            (
                Passage(
                    "manifest",
                    row.agent,
                    "",
                    next(filter(None, about), ""),
                    noon(day) if day else 0,
                    said,
                    score,
                    source=row.agent,
                ),
                row,
            )
        )
    return wanted, sorted(weighed, key=lambda each: -each[0].score)


def _search(queries: TeamQueries, tool: SearchFederation) -> Result:
    try:
        first, last = periods.parse(tool.period).milliseconds() if tool.period else (0, 1 << 62)
    except ValueError as error:
        raise ByheartError(f"period: {error}") from None
    wanted, found = _passages(queries, f"{tool.query} {tool.project or ''}")
    kept = (
        each
        for each, _ in found
        if each.score >= tool.min_score
        and first <= each.time < last
        and (tool.file or "").lower() in each.text.lower()
        if (tool.source or "manifest") in ("manifest", each.agent, each.agent.partition("@")[0])
        if not tool.project or name_key(tool.project) == name_key(each.project)
    )
    results = [
        as_result(each, excerpt(each.text, wanted, SNIPPET_WIDTH).text)
        for each in islice(kept, min(max(tool.top_k, 0), MOST_HITS))
    ]
    return {"total_matches": len(results), "results": results}


def _deeper(queries: TeamQueries, prompt: str) -> Result:
    with recognising.viewing(queries, _candidates(queries, prompt)) as view:
        return deeper_result(answer_prompt(view, prompt, partial(_recall, queries), most_characters=None))


def _recall(queries: TeamQueries, question: Question) -> Recalled | None:
    """The rows that best fit the prompt. An entity's own row is left out if cards are sent."""
    ranked = _passages(queries, question.prompt)[1]
    found = [passage for passage, row in ranked if not (row.key and question.subjects)][:5]
    items = [
        Line(ITEM, passage.agent, [Part(quotes=[clip(passage.text, 200)])], Source(passage.source))
        for passage in found
        if passage.score > found[0].score / 2
    ]
    if not items:
        return None
    title = Line(PLAIN, "From the team's manifests, best first:", (), Source("the team's library"))
    return Recalled(render(Card([title, *items])), "passages", searched=True)
