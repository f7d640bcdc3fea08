"""The real agents, each run offline in a network namespace of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from tests.support.installation import NEVER
from tests.support.world import CHECKOUT, OUTER_ENVIRONMENT

BIN = CHECKOUT / "tests/integration/agents/node_modules/.bin"
PORT = 8399
UNSHARE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "--net"]

CODEX_CONFIG = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
# By default it waits a second for a server, and the scripted model calls a tool at once.
mcp_optional_startup_grace_ms = {NEVER * 1000}

[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:{PORT}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
"""

URL = f"http://127.0.0.1:{PORT}"
# By agent: its environment, its settings, and its command line up to the prompt.
OTHERS = {
    "gemini-cli": (
        {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy-key", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        {".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }},
        "gemini -m gemini-2.5-pro --approval-mode yolo -p",
    ),
    "opencode": (
        {"npm_config_offline": "true"}
        | {f"OPENCODE_DISABLE_{each}": "1" for each in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")},
        {".config/opencode/opencode.json": {
            "model": "scripted/model", "autoupdate": False, "share": "disabled",
            "provider": {"scripted": {
                "npm": "@ai-sdk/openai-compatible", "models": {"model": {}},
                "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy-key"},
            }},
        }},
        "opencode run",
    ),
    "copilot-cli": (
        {
            "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "model",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1", "COPILOT_PROVIDER_API_KEY": "dummy-key",
        },
        {".copilot/mcp-config.json": {"mcpServers": {}}},
        "copilot --allow-all-tools -p",
    ),
}  # fmt: skip
FIVE = ("claude-code", "gemini-cli", "codex", "opencode", "copilot-cli")
_HOOK_FILES = (
    ".claude/settings.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".copilot/hooks/byheart.json",
    ".config/opencode/plugins/byheart.js",
)
# But for the 3 seconds at a session's end, which are the most that Codex allows. The stop has done its work by then.
_TIME_LIMIT = re.compile(r'timeout(Sec)?"?: ?(?!3\b)\d+')


def shell_step(agent, line):
    """The model's call of that agent's shell tool."""
    if agent == "codex":
        return {"tool": "exec", "input": f"text(await tools.exec_command({json.dumps({'cmd': line})}))"}
    tool = {"claude-code": "Bash", "gemini-cli": "run_shell_command"}.get(agent, "bash")
    return {"tool": tool, "input": {"command": line, "description": "Run it"}}


class RealAgents:
    def __init__(self, world):
        path = OUTER_ENVIRONMENT.get("PATH", "") + ":/usr/sbin:/sbin"
        tools = [shutil.which(name, path=path) for name in ("node", "ip", "unshare")]
        if not (all(tools) and (BIN / "claude").exists() and (BIN / "codex").exists()):
            pytest.skip("needs node, ip, unshare, and npm install in tests/integration/agents")
        if subprocess.run([*UNSHARE, "true"], check=False).returncode:
            pytest.skip("can't make a network namespace here")
        self.world = world
        (world.folder / "tmp").mkdir()
        self.env = world.env | {
            "PATH": ":".join([*(str(Path(tool).parent) for tool in tools), world.env["PATH"]]),
            "TMPDIR": str(world.folder / "tmp"),  # Codex objects to a home under its temp folder
            "DO_NOT_TRACK": "1",
            "SCRIPTED_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "MCP_TIMEOUT": str(NEVER * 1000),
        }
        world.project(".claude")
        world.write(".codex/config.toml", CODEX_CONFIG)

    def add_others(self):
        for _, files, _ in OTHERS.values():
            for path, settings in files.items():
                self.world.write(path, json.dumps(settings))

    def set_up(self):
        """Run setup, and then lengthen the time that each agent gives a hook or waits for the server."""
        self.world.run("setup", "--yes")
        for name in _HOOK_FILES:
            if (path := self.world.home / name).exists():
                path.write_text(_TIME_LIMIT.sub(r"\g<0>00", path.read_text()))
        codex = self.world.home / ".codex/config.toml"
        table = "[mcp_servers.byheart]\n"
        codex.write_text(codex.read_text().replace(table, f"{table}startup_timeout_sec = {NEVER}\n"))
        if (opencode := self.world.home / ".config/opencode/opencode.json").exists():
            settings = json.loads(opencode.read_text())
            settings["mcp"]["byheart"]["timeout"] = NEVER * 1000
            opencode.write_text(json.dumps(settings))

    def any(self, agent, prompt, cwd, steps=()):
        if agent not in OTHERS:
            return getattr(self, agent.removesuffix("-code"))(prompt, cwd, steps)
        env, _, line = OTHERS[agent]
        program, *flags = line.split()
        return self.offline([BIN / program, *flags, prompt], cwd, steps, env | {"PWD": str(cwd)})

    def offline(self, command, cwd, steps=(), env=None, rules=(), status=0):
        """Run ``command``, and return the body of each model request that it made."""
        script = self.world.folder / f"{uuid.uuid4()}.json"
        log = script.with_suffix(".requests")
        script.write_text(json.dumps({"steps": list(steps), "rules": list(rules)}))
        runner = [sys.executable, Path(__file__).with_name("offline.py"), script, log, str(PORT), str(NEVER)]
        self.result = subprocess.run(
            [*UNSHARE, *runner, *command], cwd=cwd, env=self.env | (env or {}),
            stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False,
        )  # fmt: skip
        assert status in (None, self.result.returncode), self.result.stdout + self.result.stderr
        self.world.settle()
        requests = [json.loads(line) for line in log.read_text().splitlines()]
        return [json.dumps(each["body"], ensure_ascii=False) for each in requests if each["reply"]]

    def claude(self, prompt, cwd, steps=(), flags=(), env=None):
        command = [
            BIN / "claude",
            "-p",
            prompt,
            "--permission-mode",
            "acceptEdits",
            *flags,
            "--allowedTools",
            "Bash",
            "mcp__byheart",
        ]
        return self.offline(command, cwd, steps, env)

    def codex(
        self, prompt, cwd, steps=(), flags=("--dangerously-bypass-hook-trust",), model="gpt-6-sol", env=None
    ):
        command = [
            BIN / "codex",
            "exec",
            "--model",
            model,
            "--skip-git-repo-check",
            "--sandbox",
            "workspace-write",
            *flags,
            prompt,
        ]
        return self.offline(command, cwd, steps, env)
