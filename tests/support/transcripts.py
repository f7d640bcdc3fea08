"""Writing transcripts as Claude Code and Codex do."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta


class Transcript:
    def __init__(self, days_ago):
        self.id = str(uuid.uuid4())
        self.time = datetime.now(UTC) - timedelta(days=days_ago, hours=0.1)

    def append(self, record):
        self.time += timedelta(seconds=1)
        return self.raw(json.dumps({"timestamp": self.time.isoformat(), **record}) + "\n")

    def raw(self, data):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data.encode() if isinstance(data, str) else data)
        return self

    def turn(self, request="Add retries to the importer", answer="Retries are in."):
        return self.user(request).assistant(answer)


class ClaudeTranscript(Transcript):
    def __init__(self, agent_home, cwd, days_ago=0, branch="HEAD"):
        super().__init__(days_ago)
        self.cwd, self.branch = str(cwd), branch
        self.path = agent_home / "projects" / re.sub("[^A-Za-z0-9]", "-", self.cwd) / f"{self.id}.jsonl"

    def record(self, role, content, **extra):
        common = {"sessionId": self.id, "cwd": self.cwd, "gitBranch": self.branch, "uuid": str(uuid.uuid4())}
        return self.append({"type": role, "message": {"role": role, "content": content}, **common, **extra})

    def user(self, text, **extra):
        return self.record("user", text, **extra)

    def assistant(self, text, **extra):
        return self.record("assistant", [{"type": "text", "text": text}], **extra)

    def call(self, name, **arguments):
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        return self.record(
            "assistant", [{"type": "tool_use", "id": self.call_id, "name": name, "input": arguments}]
        )

    def result(self, output="", error=False):
        return self.user(
            [{"type": "tool_result", "tool_use_id": self.call_id, "content": output, "is_error": error}]
        )

    def command(self, line, output="", exit_code=0):
        output = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.call("Bash", command=line).result(output, bool(exit_code))

    def edit(self, path):
        return self.call("Edit", file_path=str(path)).result("updated")

    def todos(self, **statuses):
        items = [{"content": text, "status": status} for text, status in statuses.items()]
        return self.call("TodoWrite", todos=items).result()

    def title(self, text):
        return self.append({"type": "ai-title", "aiTitle": text, "sessionId": self.id})


class CodexTranscript(Transcript):
    def __init__(self, agent_home, cwd, days_ago=0, branch=None, remote=None, paginated=True, **meta):
        super().__init__(days_ago)
        self.paginated = paginated
        self.path = (
            agent_home
            / f"sessions/{self.time:%Y/%m/%d}/rollout-{self.time:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        )
        meta |= {"history_mode": "paginated"} if paginated else {}
        git = {"branch": branch, "repository_url": remote}
        self.line("session_meta", id=self.id, cwd=str(cwd), git=git, **meta)

    def line(self, kind, **payload):
        return self.append({"type": kind, "payload": payload})

    def item(self, **item):
        return self.line("event_msg", type="item_completed", item={"id": uuid.uuid4().hex, **item})

    def sent(self, role, text):
        return self.line(
            "response_item", type="message", role=role, content=[{"type": "input_text", "text": text}]
        )

    def user(self, text):
        self.sent("user", text)
        if self.paginated:
            return self.item(type="UserMessage", content=[{"type": "text", "text": text}])
        return self.line("event_msg", type="user_message", message=text)

    def assistant(self, text):
        if self.paginated:
            self.item(type="AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.line("event_msg", type="agent_message", message=text)
        return self.sent("assistant", text)

    def call(self, name, output, **arguments):
        call_id = uuid.uuid4().hex
        self.line(
            "response_item", type="function_call", name=name, call_id=call_id, arguments=json.dumps(arguments)
        )
        return self.line("response_item", type="function_call_output", call_id=call_id, output=output)

    def command(self, line, output="", exit_code=0):
        self.call("exec_command", f"Process exited with code {exit_code}\nOutput:\n{output}", cmd=line)
        if self.paginated:
            self.item(
                type="CommandExecution",
                command=["bash", "-lc", line],
                exit_code=exit_code,
                aggregated_output=output,
            )
        return self

    def edit(self, path):
        if self.paginated:
            return self.item(type="FileChange", changes={str(path): {"type": "update"}}, status="completed")
        return self.call("apply_patch", "Exit code: 0\nOutput:\nSuccess.", input=f"*** Update File: {path}\n")

    def todos(self, **statuses):
        return self.call(
            "update_plan", "", plan=[{"step": text, "status": each} for text, each in statuses.items()]
        )

    def title(self, text):
        return self.line("event_msg", type="thread_name_updated", thread_name=text)
