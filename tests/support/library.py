"""Other programs' manifests, and an MCP client of ours."""

import json
from contextlib import ExitStack, contextmanager

import yaml
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters


def manifest(agent="clyde", entities=(), **fields):
    header = {"spec_version": "0.1", "agent": {"id": agent, "type": "note-capture"}}
    return header | {"last_updated": "2026-06-29T12:00:00Z", "known_entities": list(entities)} | fields


def shelve(world, agent="clyde", entities=(), /, **fields):
    text = yaml.safe_dump(manifest(agent, entities) | fields, sort_keys=False)
    return world.write(f"agent-library/agents/{agent}.l5.yaml", text)


def on_shelf(world, agent):
    return yaml.safe_load((world.home / f"agent-library/agents/{agent}.l5.yaml").read_text())


class Session:
    """The SDK's client, called from plain code."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def raw(self, tool, /, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.raw(tool, **arguments)
        assert result.structured_content is not None, result.content[0].text
        assert result.is_error == ("error" in result.structured_content)
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def commit(self, agent="clyde", **arguments):
        return self.call("commit_to_federation", **{"agent_id": agent, "agent_type": "other"} | arguments)

    def found(self, name, **arguments):
        return self.call("find_entity", name=name, **arguments)["matches"]

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def resource(self, path):
        return json.loads(
            self.portal.call(self.client.read_resource, f"agent-library://{path}").contents[0].text
        )


@contextmanager
def connected(server):
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        yield Session(portal, stack.enter_context(portal.wrap_async_context_manager(Client(server))))


def over_stdio(world, cwd=None, env=None):
    return connected(
        StdioServerParameters(
            command=world.byheart, args=["serve"], env=world.env | (env or {}), cwd=cwd or world.home
        )
    )


def in_process(world, cwd=None):
    """The same server without its start-up time."""
    from byheart.api.reader import Reader
    from byheart.server.app import build
    from byheart.server.toolbox import Caller

    return connected(build(Caller(Reader(world.locations), str(cwd or world.home))))
