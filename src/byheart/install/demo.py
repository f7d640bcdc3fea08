"""The demo's made-up history of two agents, written in their real formats."""

import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

QUESTION = "What do you know about ledger-sync?"

Record = dict[str, object]  # one line of a transcript


class _Conversation(NamedTuple):
    """One turn, in which the agent edits one file."""

    agent: str
    project: str
    days_ago: int
    request: str
    file: str
    outcome: str
    todos: tuple[str, ...] = ()


_READMES = {
    "ledger-sync": "# ledger-sync\n\nReconciles Stripe payouts with the accounting ledger every night.\n",
    "tidepool": "# TidePool\n\nA dashboard for Postgres connection pools.\n",
    "photo_dedupe": "# photo_dedupe\n\nFinds duplicate photos by perceptual hash.\n",
}
_HISTORY = (
    _Conversation(
        agent="claude-code",
        project="photo_dedupe",
        days_ago=140,
        request="Keep the sharpest photo of each group",
        file="keeper.py",
        outcome="The keeper is now chosen by sharpness, then by size.",
    ),
    _Conversation(
        agent="claude-code",
        project="ledger-sync",
        days_ago=9,
        request="Match payouts to ledger entries by their reference",
        file="match.py",
        outcome="Payouts now match by reference, and by amount and date when there is none.",
    ),
    _Conversation(
        agent="claude-code",
        project="ledger-sync",
        days_ago=6,
        request="Can you mail the unmatched payouts to the accountant each morning?",
        file="report.py",
        outcome="Done! The report goes out at seven, as CSV, because the accountant's software can't read PDF.",
    ),
    _Conversation(
        agent="claude-code",
        project="tidepool",
        days_ago=4,
        request="Add a graph of the time spent waiting for a connection",
        file="graphs.py",
        outcome="Added the wait-time graph. It samples every five seconds.",
    ),
    _Conversation(
        agent="codex",
        project="ledger-sync",
        days_ago=1,
        request="Refunds are counted twice when a payout spans midnight. Fix it.",
        file="payouts.py",
        outcome="Fixed: payouts are now grouped by their UTC arrival date. March still has to be imported again.",
        todos=("Import March again", "Add a test for partial refunds"),
    ),
)


def write_history(user_home: str) -> None:
    """Fill an empty home with a few projects and the agents' transcripts of work on them."""
    for project, readme in _READMES.items():
        _write(os.path.join(user_home, "code", project, "README.md"), readme)
    for conversation in _HISTORY:
        _write_transcript(conversation, user_home)


def _write_transcript(conversation: _Conversation, user_home: str) -> None:
    folder = os.path.join(user_home, "code", conversation.project)
    session_id = str(uuid.uuid4())
    time = datetime.now(UTC) - timedelta(days=conversation.days_ago)
    if conversation.agent == "codex":
        path = f".codex/sessions/{time:%Y/%m/%d}/rollout-{time:%Y-%m-%dT%H-%M-%S}-{session_id}.jsonl"
        records = _codex_records(conversation, folder, session_id)
    else:
        slug = re.sub("[^A-Za-z0-9]", "-", folder)
        path = f".claude/projects/{slug}/{session_id}.jsonl"
        records = _claude_code_records(conversation, folder, session_id)
    lines = [json.dumps({"timestamp": time.isoformat()} | record) + "\n" for record in records]
    _write(os.path.join(user_home, path), "".join(lines))


def _claude_code_records(conversation: _Conversation, folder: str, session_id: str) -> list[Record]:
    def message(role: str, content: object) -> Record:
        return {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "message": {"role": role, "content": content},
            "sessionId": session_id,
            "cwd": folder,
            "gitBranch": "main",
        }

    path = os.path.join(folder, conversation.file)
    edit = {"type": "tool_use", "id": "edit", "name": "Edit", "input": {"file_path": path}}
    result = {"type": "tool_result", "tool_use_id": "edit", "content": "The file has been updated."}
    return [
        message("user", conversation.request),
        message("assistant", [edit]),
        message("user", [result]),
        message("assistant", [{"type": "text", "text": conversation.outcome}]),
    ]


def _codex_records(conversation: _Conversation, folder: str, session_id: str) -> list[Record]:
    def completed(**item: object) -> Record:
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}

    meta = {
        "id": session_id,
        "cwd": folder,
        "git": {"branch": "fix/midnight-refunds"},
        "history_mode": "paginated",
    }
    plan = {"plan": [{"step": todo, "status": "pending"} for todo in conversation.todos]}
    update_plan = {"type": "function_call", "name": "update_plan", "arguments": json.dumps(plan)}
    return [
        {"type": "session_meta", "payload": meta},
        completed(type="UserMessage", content=[{"type": "text", "text": conversation.request}]),
        {"type": "response_item", "payload": update_plan},
        completed(type="FileChange", id="edit", changes={os.path.join(folder, conversation.file): {}}),
        completed(type="AgentMessage", content=[{"type": "Text", "text": conversation.outcome}]),
    ]


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
