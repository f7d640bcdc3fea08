"""The tools that go below the card. The first two have Bourdon's arguments and result keys."""

from functools import partial

from byheart.api.answering import Answer, answer_prompt, recall_thoroughly
from byheart.api.conversations import Found, filters, find_with_excerpts, read_page
from byheart.index.reader import View
from byheart.locations import digest
from byheart.model import instant
from byheart.server.toolbox import Caller, ReadingTool, Result, Tool, clamped

SNIPPET_WIDTH = 600
_MOST_HITS = 50
_ORIGINS = ("conversation", "note", "memory", "manifest")
_MOST_MESSAGES = 100
_PAGE_CHARACTERS = 16_000


class GetDeeperContext(ReadingTool):
    """When a card isn't enough: the episodes and passages that bear on a prompt, or where work stopped."""

    tool_name = "get_deeper_context"
    prompt: str

    def read(self, caller: Caller, view: View) -> Result:
        recall = partial(recall_thoroughly, caller.reader, view)
        return deeper_result(answer_prompt(view, self.prompt, recall, most_characters=None))


def deeper_result(answer: Answer) -> Result:
    context = answer.text
    doors = []
    if answer.matches:
        doors.append("recognition")
    if answer.searched:
        doors.append("lexical")
    return {
        "context": context,
        "context_chars": len(context),
        "source": "byheart" if context else "none",
        "entities": [match.card.name for match in answer.shown],
        "doors": doors,
        "l1_documents": len(answer.shown),
        "truncated": len(answer.shown) < len(answer.matches),
        "reason": None if context else "nothing was recognised, and no passage is relevant",
        "hydration_hint": "search_federation finds more, and read_conversation gives the words.",
    }


class SearchFederation(ReadingTool):
    """Search all earlier conversations, notes and manifests. The query may say when ("last week"). source is an
    agent id, or conversation, note, memory or manifest. period is like 2026-03, 7d or A..B. automated adds scripts' runs.
    """

    tool_name = "search_federation"
    query: str
    top_k: int = 5
    min_score: float = 0.01
    source: str | None = None
    project: str | None = None
    period: str | None = None
    file: str | None = None
    automated: bool = False

    def most_hits(self) -> int:
        return clamped(self.top_k, 0, _MOST_HITS)

    def read(self, caller: Caller, view: View) -> Result:
        narrowed = filters(caller.reader, view, self.project, None, self.period, self.file)
        narrowed = narrowed._replace(automated=self.automated)
        source = (self.source or "").strip()
        if source in _ORIGINS:
            narrowed = narrowed._replace(origin=source)
        elif source:
            narrowed = narrowed._replace(agents=[source])
        hits = find_with_excerpts(
            caller.reader, view, self.query, narrowed, limit=self.most_hits(), width=SNIPPET_WIDTH
        )
        return search_result([hit for hit in hits if hit.passage.score >= self.min_score])


def search_result(hits: list[Found]) -> Result:
    return {"total_matches": len(hits), "results": [_hit_result(hit) for hit in hits]}


def _hit_result(hit: Found) -> Result:
    passage = hit.passage
    metadata: Result = {
        "agent": passage.agent,
        "kind": passage.kind,
        "project": passage.project,
        "time": instant(passage.time),
    }
    if passage.undone:
        metadata["undone"] = True
    if passage.message:
        doc_id = f"{passage.session_id}#{passage.message}"
        metadata.update(session_id=passage.session_id, message_id=passage.message)
    else:
        doc_id = f"{passage.kind}:{digest(passage.text)}"
        metadata.update(path=passage.source)
    return {
        "doc_id": doc_id,
        "score": round(passage.score, 3),
        "source": passage.agent or passage.kind,
        "snippet": hit.excerpt.text,
        "metadata": metadata,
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
        page = read_page(
            caller.reader,
            caller.view(),
            self.session_id,
            around=self.around,
            offset=self.offset,
            limit=clamped(self.limit, 1, _MOST_MESSAGES),
            start=max(self.start, 0),
            most_characters=_PAGE_CHARACTERS,
        )
        return page.as_json()


TOOLS: tuple[type[Tool], ...] = (GetDeeperContext, SearchFederation, ReadConversation)
