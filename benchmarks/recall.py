"""Search quality, through the real import and ``Memory.search``."""

import hashlib
import json
import re
import shutil
import statistics
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, shared_data

_SEARCH = """
import json, sys, byheart
memory = byheart.Memory()
print(json.dumps([[(hit.session_id, hit.text) for hit in memory.search(question, 100)] for question in json.load(sys.stdin)]))
"""


class Question(NamedTuple):
    text: str
    evidence: list[tuple[str, str]]  # each message's session id and fingerprint


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:16]


def write_transcript(home: Path, project: str, started: datetime, turns: list[tuple[str, str]]) -> str:
    """As Claude Code would. ``turns`` are roles and texts; returns the session's id."""
    session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{project} {started}"))
    path = home / ".claude/projects" / project / f"{session_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    common = {"sessionId": session_id, "cwd": str(home / "code" / project)}
    with path.open("w") as file:
        for at, (role, text) in enumerate(turns):
            record = {
                "type": role,
                "uuid": str(at),
                "timestamp": (started + timedelta(seconds=at)).isoformat(),
            }
            print(
                json.dumps(
                    common | record | {"message": {"role": role, "content": [{"type": "text", "text": text}]}}
                ),
                file=file,
            )
    return session_id


def write_locomo(home: Path, sample: dict) -> list[Question]:
    """One speaker is the user and the other the agent. Returns the questions of categories 1 to 4."""
    talk, said = sample["conversation"], {}
    for name, turns in talk.items():
        if isinstance(turns, list):
            started = datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(
                tzinfo=UTC
            )
            texts = [
                f"{each['speaker']}: {each['text']}"
                + (f" [image: {each['blip_caption']}]" if "blip_caption" in each else "")
                for each in turns
            ]
            roles = ["user" if each["speaker"] == talk["speaker_a"] else "assistant" for each in turns]
            session_id = write_transcript(
                home, sample["sample_id"], started, list(zip(roles, texts, strict=True))
            )
            said |= {
                each["dia_id"]: (session_id, fingerprint(text))
                for each, text in zip(turns, texts, strict=True)
            }
    questions = [
        Question(
            each["question"],
            [
                said[label]
                for label in dict.fromkeys(re.findall(r"D\d+:\d+", " ".join(each["evidence"])))
                if label in said
            ],
        )
        for each in sample["qa"]
        if each["category"] <= 4
    ]
    return [each for each in questions if each.evidence]


def samples() -> list[dict]:
    return json.loads((shared_data() / "locomo/first-five.json").read_text())


def coding_questions() -> list[Question]:
    """Model-labelled, on the public transcripts. A fingerprint stands for a message, whose text isn't ours."""
    lines = map(json.loads, Path(__file__).with_name("questions.jsonl").read_text().splitlines())
    return [
        Question(each["question"], [(one["session_id"], one["sha256"]) for one in each["evidence"]])
        for each in lines
    ]


def score(question: Question, hits: list) -> tuple[float, bool]:
    """The share of the evidence in the first ten hits, and whether one of the first five sessions has any."""
    first_ten = {fingerprint(text) for _, text in hits[:10]}
    sessions = list(dict.fromkeys(session_id for session_id, _ in hits if session_id))[:5]
    return (
        statistics.mean(message in first_ten for _, message in question.evidence),
        any(session_id in sessions for session_id, _ in question.evidence),
    )


def measure(bench: Bench, python: str, asked: dict[Path, list[Question]]) -> list[float]:
    scores = []
    for home, questions in asked.items():
        found = json.loads(
            bench.run(home, python, "-c", _SEARCH, stdin=json.dumps([each.text for each in questions])).output
        )
        scores += map(score, questions, found)
    return [100 * statistics.mean(column) for column in zip(*scores, strict=True)]


def run(bench: Bench) -> None:
    locomo = {(home := bench.home(sample["sample_id"])): write_locomo(home, sample) for sample in samples()}
    coding = {bench.home("transcripts"): coding_questions()}
    shutil.copytree(
        shared_data() / "transcripts/home",
        bench.home("transcripts"),
        dirs_exist_ok=True,
        copy_function=shutil.copyfile,
    )
    for home in (*locomo, *coding):
        home.chmod(0o700)
        bench.run(home, bench.byheart, "ingest")

    def report(how: str, python: str, targets: tuple[int, int]) -> None:
        for name, asked, least in (("LoCoMo", locomo, targets), ("Coding transcripts", coding, (None, None))):
            turns, sessions = measure(bench, python, asked)
            count = f"{sum(map(len, asked.values()))} questions"
            bench.report(f"{name}, {how}: turn recall @10", turns, at_least=least[0], detail=count)
            bench.report("  session hit @5", sessions, at_least=least[1])

    report("by words", bench.python, (75, 93))
    python, model = bench.with_a_model()
    for home in (*locomo, *coding):
        bench.run(home, python, "-m", "byheart", "semantic", "install", "--model", model, "--wait")
    report("with meaning", python, (80, 94))
