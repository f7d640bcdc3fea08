"""What the hooks say on real histories: the shared scorer's rows, and each history replayed in time order."""

import json
import shutil
import sqlite3
import statistics
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, shared_data
from byheart.text.budget import tokens

TARGETS = {
    "what it is": 100,
    "recent work": 70,
    "answers": 60,
    "silence": 85,
    "silence at strangers' prompts": 95,
    "not misled": 90,
    "commands": 90,
    "traps": 70,
    "silence at strangers' failures": 95,
    "standing instructions": 45,
}
INJECTIONS = "injections.jsonl"  # is left in the working folder, to be read

_PROMPTS = """SELECT c.id, c.session_id, c.started, iif(kind = 'user', text, 'Implement the following plan:' || char(10) || text)
              FROM message m JOIN conversation c ON c.id = conversation_id
              WHERE kind = 'user' AND label NOT IN ('answer', 'refusal') OR label = 'approved plan'
              ORDER BY c.started, c.id, m.id"""


class Transcript(NamedTuple):
    ended: int
    path: Path
    held_back: Path


def tools():
    """The scorer and its histories stay with the shared data, which isn't ours to ship."""
    sys.path.insert(0, str(shared_data().parent / "tools/history"))
    import histories
    import score

    return histories, score


def run(bench: Bench) -> None:
    histories, score = tools()
    labels = {
        name: json.loads((histories.DATA / f"{name}.labels.json").read_text()) for name in histories.names()
    }
    marks = score.score_all(Path(bench.byheart).parent, labels, histories.lay_out)
    for row, marked in sorted(marks.items()):
        share = 100 * statistics.mean(marked)
        bench.report(f"{row}, %", share, at_least=TARGETS.get(row), detail=f"{sum(marked)} of {len(marked)}")


def replay(bench: Bench) -> None:
    histories, score = tools()
    costs = []
    with open(INJECTIONS, "w") as injections:
        for name in histories.names():
            home = bench.home(name)
            histories.lay_out(name, home)
            said = list(_replayed(score.Agent(home, Path(bench.byheart).parent), name))
            injections.writelines(json.dumps([name, *each]) + "\n" for each in said if each[1])
            own_costs = [tokens(text) for _, text in said]
            costs += own_costs
            detail = f"{sum(map(bool, own_costs))} of {len(said)} get something"
            bench.report(f"Tokens a prompt, {name}", statistics.mean(own_costs), detail=detail)
    bench.report("Tokens a prompt", statistics.mean(costs), at_most=120)


def _replayed(agent, name: str):
    """Each prompt with what it is told, when only the conversations that ended before its own began are known."""
    agent.run("byheart setup --yes")
    conversations, waiting = _take_history_away(agent.home)
    for (_, started), prompts in conversations.items():
        while waiting and waiting[0].ended < started:
            transcript = waiting.pop(0)
            transcript.held_back.rename(transcript.path)
        agent.run("byheart ingest")
        fire = agent.conversation(agent.home / "code" / name)
        fire("SessionStart", source="startup")
        for prompt in prompts:
            said = fire("UserPromptSubmit", prompt=prompt)
            if "\n## " in said:
                time.sleep(0.5)  # a person is slower than the episodes that are prepared for the next prompt
            yield prompt, said


def _take_history_away(home: Path) -> tuple[dict, list[Transcript]]:
    conversations = defaultdict(list)
    with closing(sqlite3.connect(home / ".byheart/archive.db")) as db:
        for _, session_id, started, prompt in db.execute(_PROMPTS):
            conversations[session_id, started].append(prompt)
        ends = dict(db.execute("SELECT session_id, ended FROM conversation"))
        paths = [Path(path) for (path,) in db.execute("SELECT path FROM source")]
    transcripts = []
    for path in paths:
        ended = max((end for session_id, end in ends.items() if _is_of(path, session_id)), default=0)
        transcripts.append(Transcript(ended, path, path.rename(path.with_suffix(".later"))))
    shutil.rmtree(home / ".byheart")
    return conversations, sorted(transcripts)


def _is_of(path: Path, session_id: str) -> bool:
    """Gemini CLI has only the start of the id in a file's name."""
    return path.stem.endswith((session_id, f"-{session_id[:8]}"))
