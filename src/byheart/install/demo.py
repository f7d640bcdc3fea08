"""A made-up history of two agents, written in their real formats."""

import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta
from typing import NamedTuple


class Work(NamedTuple):
    agent: str
    project: str
    days_ago: int
    request: str
    file: str
    outcome: str
    todos: tuple[str, ...] = ()


QUESTION = "What do you know about ledger-sync?"

_READMES = {
    "ledger-sync": "# ledger-sync\n\nReconciles Stripe payouts with the accounting ledger every night.\n",
    "tidepool": "# TidePool\n\nA dashboard for Postgres connection pools.\n",
    "photo_dedupe": "# photo_dedupe\n\nFinds duplicate photos by perceptual hash.\n",
}
_HISTORY = (
    Work("claude-code", "photo_dedupe", 140, "Keep the sharpest photo of each group", "keeper.py", "The keeper is now chosen by sharpness, then by size."),
    Work("claude-code", "ledger-sync", 9, "Match payouts to ledger entries by their reference", "match.py", "Payouts now match by reference, and by amount and date when there is none."),
    Work("claude-code", "tidepool", 4, "Add a graph of the time spent waiting for a connection", "graphs.py", "Added the wait-time graph. It samples every five seconds."),
    Work(
        "codex", "ledger-sync", 1, "Refunds are counted twice when a payout spans midnight. Fix it.", "payouts.py",
        "Fixed: payouts are now grouped by their UTC arrival date. March still has to be imported again.",
        ("Import March again", "Add a test for partial refunds"),
    ),
)  # fmt: skip


def write_history(user_home: str) -> None:
    for project, readme in _READMES.items():
        _write(os.path.join(user_home, "code", project, "README.md"), readme)
    for work in _HISTORY:
        folder, session = os.path.join(user_home, "code", work.project), str(uuid.uuid4())
        time = datetime.now(UTC) - timedelta(days=work.days_ago)
        if work.agent == "codex":
            path = f".codex/sessions/{time:%Y/%m/%d}/rollout-{time:%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
            records = _codex(work, folder, session)
        else:
            path = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', folder)}/{session}.jsonl"
            records = _claude_code(work, folder, session)
        lines = (json.dumps({"timestamp": time.isoformat(), **record}) + "\n" for record in records)
        _write(os.path.join(user_home, path), "".join(lines))


def _claude_code(work: Work, folder: str, session: str) -> list[dict[str, object]]:
    edit = {
        "type": "tool_use",
        "id": "edit",
        "name": "Edit",
        "input": {"file_path": os.path.join(folder, work.file)},
    }
    turns = (
        ("user", work.request),
        ("assistant", [edit]),
        ("user", [{"type": "tool_result", "tool_use_id": "edit", "content": "The file has been updated."}]),
        ("assistant", [{"type": "text", "text": work.outcome}]),
    )
    common = {"sessionId": session, "cwd": folder, "gitBranch": "main"}
    return [
        {"type": role, "uuid": str(uuid.uuid4()), "message": {"role": role, "content": content}, **common}
        for role, content in turns
    ]


def _codex(work: Work, folder: str, session: str) -> list[dict[str, object]]:
    def completed(**item: object) -> dict[str, object]:
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}

    meta = {
        "id": session,
        "cwd": folder,
        "git": {"branch": "fix/midnight-refunds"},
        "history_mode": "paginated",
    }
    plan = json.dumps({"plan": [{"step": todo, "status": "pending"} for todo in work.todos]})
    return [
        {"type": "session_meta", "payload": meta},
        completed(type="UserMessage", content=[{"type": "text", "text": work.request}]),
        {
            "type": "response_item",
            "payload": {"type": "function_call", "name": "update_plan", "arguments": plan},
        },
        completed(type="FileChange", id="edit", changes={os.path.join(folder, work.file): {}}),
        completed(type="AgentMessage", content=[{"type": "Text", "text": work.outcome}]),
    ]


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
