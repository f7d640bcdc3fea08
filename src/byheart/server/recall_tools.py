"""The tools that go below the card. The first two have Bourdon's arguments and result keys."""

from functools import partial

from byheart.api.answering import Answer, answer_prompt, recall_thoroughly
from byheart.api.finding import filters, find
from byheart.index.reader import View
from byheart.locations import digest
from byheart.model import instant
from byheart.search import transcript
from byheart.search.excerpts import excerpt
from byheart.search.searching import Passage
from byheart.server.toolbox import Caller, Reading, Result, Tool

MOST_HITS = 50
SNIPPET_WIDTH = 600
_PAGE_CHARACTERS = 16_000


class GetDeeperContext(Reading):
    """When a card isn't enough: the episodes and passages that bear on a prompt, or where work stopped."""

    tool_name = "get_deeper_context"
    prompt: str

    def read(self, caller: Caller, view: View) -> Result:
        recall = partial(recall_thoroughly, caller.reader, view)
        return deeper_result(answer_prompt(view, self.prompt, recall, most_characters=None))


def deeper_result(answer: Answer) -> Result:
    context = answer.text
    return {
        "context": context,
        "context_chars": len(context),
        "source": "byheart" if context else "none",
        "entities": [match.card.name for match in answer.shown],
        "doors": [
            door for door, used in (("recognition", answer.matches), ("lexical", answer.searched)) if used
        ],
        "l1_documents": len(answer.shown),
        "truncated": len(answer.shown) < len(answer.matches),
        "reason": None if context else "nothing was recognised, and no passage is relevant",
        "hydration_hint": "search_federation finds more, and read_conversation gives the words.",
    }


class SearchFederation(Reading):
    """Search all earlier conversations, notes and manifests. The query may say when ("last week"). source is an
    agent id, or conversation, note, memory or manifest. period is like 2026-03, 7d or A..B.
    """

    tool_name = "search_federation"
    query: str
    top_k: int = 5
    min_score: float = 0.01
    source: str | None = None
    project: str | None = None
    period: str | None = None
    file: str | None = None

    def read(self, caller: Caller, view: View) -> Result:
        most, source = min(max(self.top_k, 0), MOST_HITS), (self.source or "").strip()
        is_kind = source in ("conversation", "note", "memory", "manifest")
        narrowed = filters(
            caller.reader,
            view,
            self.project,
            [source] if source and not is_kind else [],
            self.period,
            self.file,
        )
        query, found = find(
            caller.reader, view, self.query, narrowed._replace(origin=source if is_kind else ""), most
        )
        results = [
            as_result(each, excerpt(each.text, query.weights, SNIPPET_WIDTH).text)
            for each in found
            if each.score >= self.min_score
        ]
        return {"total_matches": len(results), "results": results}


def as_result(passage: Passage, snippet: str) -> Result:
    place = (
        {"session_id": passage.session_id, "message_id": passage.message}
        if passage.message
        else {"path": passage.source}
    )
    return {
        "doc_id": f"{passage.session_id}#{passage.message}"
        if passage.message
        else f"{passage.kind}:{digest(passage.text)}",
        "score": round(passage.score, 3),
        "source": passage.agent or passage.kind,
        "snippet": snippet,
        "metadata": {
            "agent": passage.agent,
            "kind": passage.kind,
            "project": passage.project,
            "time": instant(passage.time),
        }
        | place,
    }


class ReadConversation(Tool):
    """A conversation's own words. around is a message_id from search. To go on, pass next_offset as offset, and
    any next_start as start.
    """

    tool_name = "read_conversation"
    session_id: str
    around: int | None = None
    offset: int | None = None
    start: int = 0
    limit: int = 10

    def run(self, caller: Caller) -> Result:
        with caller.reader.history(caller.view()) as history:
            return transcript.read(
                history, self.session_id, around=self.around, offset=self.offset, limit=min(max(self.limit, 1), 100),
                start=max(self.start, 0), most_characters=_PAGE_CHARACTERS,
            ).as_json()  # fmt: skip


TOOLS: tuple[type[Tool], ...] = (GetDeeperContext, SearchFederation, ReadConversation)
