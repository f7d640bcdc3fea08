"""What people really typed, from the third-party data."""

import json
from contextlib import suppress

from byheart.agents.reading import BadLine
from byheart.agents.registry import load_agent
from byheart.model import Kind, Message


def coding_prompts(data):
    """Every prompt in the transcripts, repeats included."""
    prompts = []
    for agent_id, folder in (("claude-code", ".claude"), ("codex", ".codex")):
        agent = load_agent(agent_id)
        for path in agent.transcripts(str(data / "transcripts/home" / folder)):
            reader = agent.reader(path, "")
            with open(path, "rb") as file:
                for line in file:
                    with suppress(BadLine):
                        events = reader.read(line)
                        prompts += [e.text for e in events if isinstance(e, Message) and e.kind == Kind.USER]
    for record in _records(data / "transcripts/gemini-cli"):
        if record.get("type") == "user" and isinstance(record["content"], list):
            prompts += [part["text"] for part in record["content"] if "text" in part]
    prompts += [
        each["data"]["content"]
        for each in _records(data / "transcripts/copilot")
        if each.get("type") == "user.message"
    ]
    for path in sorted((data / "transcripts/aider").rglob("*.md")):
        prompts += [line[5:] for line in path.read_text("utf-8").splitlines() if line.startswith("#### ")]
    return prompts


def _records(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        yield from map(json.loads, filter(None, path.read_bytes().splitlines()))


def locomo_messages(data):
    samples = json.loads((data / "locomo/first-five.json").read_text("utf-8"))
    sessions = [
        each for sample in samples for each in sample["conversation"].values() if isinstance(each, list)
    ]
    return [turn["text"] for session in sessions for turn in session]
