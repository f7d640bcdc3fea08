"""Making what the index holds ready for the start of a conversation in a project."""

import json
from typing import NamedTuple

from byheart.cards import composing
from byheart.cards.card import Card, Line
from byheart.cards.ready_lines import AGENTS, HEAD, OWNERS
from byheart.cards.thread_lines import BRANCH_TOKENS, Detail, thread_line
from byheart.model import OWNERS_NOTE, Entity, State, Thread
from byheart.text.topics import terms_of_branch, topic_terms

_OWNERS_TOKENS = 200  # of one fact or note
_AGENTS_TOKENS = 60
_OF_THE_ONLY_MEMORY = 120
_IN_FULL = Detail(branch=BRANCH_TOKENS, steps=2, left=4, result=48, request=30)


class StandingRow(NamedTuple):
    rank: int
    agent: str
    line: str


class StoredThread(NamedTuple):
    own_branch: str
    folder: str
    state: str
    time: int
    sessions: str
    lines: str
    record: str
    terms: str  # by which a prompt may mean it, between spaces


def standing_rows(entity: Entity, agent_names: dict[str, str]) -> list[StandingRow]:
    rows = [_row(HEAD, line) for line in composing.lines_for_the_start(entity, agent_names)]
    for fact in composing.current_facts(entity):
        rank, budget = (AGENTS, _AGENTS_TOKENS) if fact.by else (OWNERS, _OWNERS_TOKENS)
        rows.append(_row(rank, composing.fact_line(fact, budget)))
    budget = max(_OF_THE_ONLY_MEMORY // max(len(entity.memories), 1), _AGENTS_TOKENS)
    rows += [
        _row(AGENTS, composing.note_line(memory.quote, budget), memory.agent) for memory in entity.memories
    ]
    remembered = {memory.quote for memory in entity.memories}
    for quote in composing.notes_of(entity):
        if quote.source == OWNERS_NOTE:
            rows.append(_row(OWNERS, composing.note_line(quote, _OWNERS_TOKENS)))
        elif quote not in remembered:
            rows.append(_row(AGENTS, composing.note_line(quote, _AGENTS_TOKENS)))
    return rows


def _row(rank: int, line: Line, agent: str = "") -> StandingRow:
    return StandingRow(rank, agent, json.dumps(Card([line]).to_stored()))


def stored_thread(thread: Thread, agent_names: dict[str, str]) -> StoredThread:
    in_brief = thread_line(thread, Detail(branch=BRANCH_TOKENS * (thread.state == State.OPEN)), agent_names)
    in_full = thread_line(thread, _IN_FULL, agent_names)
    texts = [
        thread.title,
        thread.request,
        *(step.title for step in thread.steps),
        *(item.text for item in thread.left),
    ]
    own_branch = "" if thread.on_trunk else thread.branch
    terms = topic_terms(" ".join(texts).replace("-", " ")) | terms_of_branch(own_branch)
    return StoredThread(
        own_branch=own_branch,
        folder=thread.folder,
        state=thread.state,
        time=thread.time,
        sessions="\n".join(thread.sessions),
        lines=json.dumps(Card([in_brief, in_full]).to_stored()),
        record=json.dumps(thread),
        terms=f" {' '.join(sorted(terms))} ",
    )
