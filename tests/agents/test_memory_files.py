import re


def claude_memory(world, folder, name, text):
    return world.write(f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(folder))}/memory/{name}", text)


def test_a_project_is_known_from_memory_after_its_transcripts_were_deleted(world):
    folder = world.project("my code/tide_pool.v2")
    claude_memory(world, folder, "MEMORY.md", "# Memory\n\nA dashboard for Postgres connection pools.\n")
    card = world.card("tide_pool.v2")
    assert '"A dashboard for Postgres connection pools." (Claude Code\'s memory' in card
    assert f"Where: {folder}" in card


def test_a_deleted_memory_leaves_the_card_but_not_the_archive(world):
    folder = world.project("code/app", readme="# app\n\nDoes a useful thing.")
    world.claude(folder).turn()
    path = claude_memory(
        world, folder, "deploys.md", "---\nname: x\nmetadata:\n  type: project\n---\nDeploys need the VPN."
    )
    assert "Deploys need the VPN." in world.card("app")
    path.unlink()
    assert "VPN" not in world.card("app")
    assert world.query("SELECT text FROM agent_memory") == [("Deploys need the VPN.",)]


def test_codex_memory_goes_to_the_project_that_it_is_about(world):
    one, two = world.project("code/one"), world.project("code/two")
    sections = [
        f"# Task Group: {f.name}\nscope: {text}\napplies_to: cwd={f}; reuse_rule=x\n"
        for f, text in ((one, "Billing exports"), (two, "Star charts"))
    ]
    world.write(".codex/memories/MEMORY.md", "\n".join(sections))
    assert "Billing exports" in world.card("one")
    assert "Billing" not in world.card("two")


def test_excluded_memory_is_not_read(world):
    world.config('exclude = ["~/code/hush"]')
    folder = world.project("code/hush")
    claude_memory(world, folder, "MEMORY.md", "The unmentionable plan is here.")
    world.write(
        ".codex/memories/MEMORY.md", f"# Task Group: x\napplies_to: cwd={folder}\n\nThe unmentionable plan."
    )
    assert world.names() == []
    assert b"unmentionable" not in world.stored_bytes()
