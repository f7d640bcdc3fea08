"""A conversation is as restricted as anything that it touched."""

import sqlite3
from contextlib import closing

import pytest

from tests.privacy import routes
from tests.privacy.routes import Target


@pytest.fixture
def app(world):
    return world.project("code/app", readme="# app\n\nSells tickets.")


@pytest.fixture
def diary(world):
    return world.project("personal/diary", readme="# diary\n\nWhat happened.")


def seen(world, **options):
    """The ids of the conversations that can be read."""
    world.ingest()
    view = world.view(**options)
    stored = world.query("SELECT id, session_id FROM conversation")
    return {session_id for number, session_id in stored if view.owner_of(number, session_id) is not None}


def by_every_route(world, agent, app, diary):
    target = Target.of(world, diary, app, "xylophone")
    names = {}
    for name, route in routes.BY_AGENT[agent].items():
        conversation = getattr(world, agent)(app).user("Look it up")
        route(conversation, target)
        names[conversation.assistant("It says xylophone.").id] = name
    return names


@pytest.mark.parametrize("agent", routes.BY_AGENT)
@pytest.mark.parametrize("setting", ["private", "isolate"])
def test_every_route_restricts(world, app, diary, agent, setting):
    world.config(f'{setting} = ["~/personal"]')
    names = by_every_route(world, agent, app, diary)
    assert [names[session] for session in seen(world) & names.keys()] == []
    assert names.keys() <= seen(world, access="private")
    assert (names.keys() <= seen(world, cwd=diary)) == (setting == "isolate")


@pytest.mark.parametrize("agent", routes.BY_AGENT)
def test_nothing_from_an_excluded_folder_is_stored_by_any_route(world, app, diary, agent):
    config = world.config('exclude = ["~/personal"]')
    names = by_every_route(world, agent, app, diary)
    assert [names[session] for session in seen(world) & names.keys()] == []
    assert [word for word in (b"xylophone", b"diary") if word in world.stored_bytes()] == []
    config.unlink()
    world.ingest()
    answers = world.query("SELECT count(*) FROM message WHERE text = 'It says xylophone.'")
    assert answers == [(len(names),)]


@pytest.mark.parametrize("how", ["private", "exclude", "note"])
def test_a_restriction_that_comes_later_covers_what_was_imported(world, app, diary, how):
    names = by_every_route(world, "claude", app, diary)
    assert names.keys() <= seen(world)
    if how == "note":
        world.note("diary", f"---\npath: {diary}\nvisibility: private\n---\n")
    else:
        world.config(f'{how} = ["~/personal"]')
    # The middle of a long output isn't kept, so nothing tells where it was from.
    assert [names[session] for session in seen(world) & names.keys()] == ["greps_far_into_a_long_output"]


@pytest.mark.parametrize("setting", ["private", "isolate", "exclude"])
def test_a_mention_restricts_nothing(world, app, diary, setting):
    world.config(f'{setting} = ["~/personal"]')
    paths = Target.of(world, diary, app, "")._asdict()
    lines = {}
    for line, output in routes.MENTIONS:
        conversation = world.claude(app).user(f"Not in {diary}, please")
        lines[conversation.command(line.format(**paths), output.format(**paths)).assistant("Done.").id] = line
    assert [lines[session] for session in lines.keys() - seen(world)] == []


@pytest.mark.parametrize("setting", ["private", "exclude"])
def test_a_search_from_above_that_hides_the_files_names_is_private(world, app, diary, setting):
    world.config(f'{setting} = ["~/personal"]')
    for line in ("grep -rh owed ~", r"find ../.. -name '*.md' -exec cat {} \;", "cat $(find ~ -name may.md)"):
        world.claude(app).user("Look").command(line, "owed 4711")
    harmless = world.claude(app).user("Look").command("grep -rh owed ~/code; find ~ -name may.md")
    assert seen(world) == {harmless.id}
    assert len(seen(world, access="private")) == 4


def test_a_path_with_spaces_is_found_however_it_is_quoted(world, app):
    world.config('private = ["~/My Tax Papers"]')
    file = world.write("My Tax Papers/2024 return.txt", "")
    for line in (f"cat '{file}'", "cat ~/My\\ Tax\\ Papers/*", 'cd ~/"My Tax Papers"'):
        world.claude(app).user("Look").command(line)
    world.claude(app).user("Look").call("Read", file_path=str(file))
    world.claude(app).user('Look at @"../../My Tax Papers/2024 return.txt"')
    assert seen(world) == set()


@pytest.mark.parametrize("setting", ["private", "exclude"])
def test_a_shell_that_stays_in_another_folder_is_followed_from_import_to_import(world, app, diary, setting):
    world.config(f'{setting} = ["~/personal"]')
    conversation = world.claude(app).user("Go home").command("cd ~").turn()
    assert seen(world) == {conversation.id}
    conversation.user("Look").command("cat personal/diary/README.md", "xylophone")
    assert seen(world) == set()
    assert setting == "private" or b"xylophone" not in world.stored_bytes()


@pytest.mark.parametrize("setting", ["private", "exclude"])
def test_a_restricted_folder_with_a_common_name_inside_a_project(world, app, setting):
    world.config(f'{setting} = ["~/code/app/secrets", "~/code/app/salaries.csv", "**/personal"]')
    world.write(app / "secrets/keys.md", "")
    harmless, touching = {}, {}
    for calls, names in ((routes.NEAR_SECRETS, harmless), (routes.IN_SECRETS, touching)):
        for tool, text, output in calls:
            conversation = world.claude(app).user("Look")
            arguments = {"command": text} if tool == "Bash" else dict(enumerate(text))
            conversation.call(tool, **{str(key): value for key, value in arguments.items()}).result(output)
            names[conversation.id] = text
    visible = seen(world)
    assert [harmless[session] for session in harmless.keys() - visible] == []
    assert [touching[session] for session in touching.keys() & visible] == []


def test_a_verdict_holds_when_the_private_note_is_renamed(world, app):
    note = world.note("dana", "---\nvisibility: private\n---\nShe is leaving.")
    world.claude(app).user("Who?").command(f"cat {note}")
    assert seen(world) == set()
    note.rename(note.with_name("dana-quill.md"))
    assert seen(world) == set()


def test_what_came_before_an_exclusion_is_free_once_that_is_lifted(world, app, diary):
    config = world.config('exclude = ["~/personal"]')
    conversation = world.claude(app).turn().command("cat ~/personal/diary/README.md")
    assert seen(world) == set()
    conversation.path.unlink()
    world.config('private = ["~/personal"]')
    assert seen(world) == set()
    config.unlink()
    assert seen(world) == {conversation.id}


def test_a_title_that_may_tell_of_an_excluded_folder_is_not_stored(world, app, diary):
    world.config('exclude = ["~/personal"]')
    conversation = world.claude(app).user("Look")
    routes.has_a_subagent_read_it(conversation, Target.of(world, diary, app, ""))
    conversation.title("The xylophone")
    world.ingest()
    assert b"xylophone" not in world.stored_bytes()


def test_doctor_warns_of_a_restriction_that_matches_nothing(world, diary):
    world.config('private = ["~/persnal", "~/personal/*", "~/pers*/diary", "anywhere"]')
    world.ingest()
    warnings = [
        check["finding"] for check in world.json("doctor", status=None) if check["subject"] == "Privacy"
    ]
    assert warnings == [f"config.toml restricts {world.home}/persnal, but nothing is there"]


def test_a_verdict_holds_when_the_link_that_led_there_has_gone(world, app, diary):
    world.config('private = ["~/personal"]')
    (app / "shortcut").symlink_to(diary)
    world.claude(app).user("Look").command("cat shortcut/README.md")
    assert seen(world) == set()
    (app / "shortcut").unlink()
    world.config('private = ["~/personal", "~/other"]')
    assert seen(world) == set()


def test_lifting_a_restriction_gives_the_work_back(world, app, diary):
    config = world.config('private = ["~/personal"]')
    conversation = world.claude(app).user("Look").command("cat ~/personal/diary/README.md")
    assert seen(world) == set()
    config.unlink()
    assert seen(world) == {conversation.id}


def test_a_fork_is_as_restricted_as_its_origin_but_not_the_other_way_round(world, app, diary):
    world.config('private = ["~/personal"]')
    origin = world.codex(app).turn().command("cat ~/personal/diary/README.md")
    world.codex(app, forked_from_id=origin.id).turn("Go on", "As it said.")
    clean = world.codex(app).turn()
    world.codex(app, forked_from_id=clean.id).user("Look").command("cat ~/personal/diary/README.md")
    assert seen(world) == {clean.id}


@pytest.mark.parametrize("setting", ["private", "exclude"])
def test_a_plan_that_is_handed_on_takes_its_restriction_along(world, app, diary, setting):
    config = world.config(f'{setting} = ["~/personal"]')
    chain = [world.claude(app, days_ago=3).user("Plan it").command("cat ~/personal/diary/README.md")]
    for days_ago in (2, 1):
        plan = f"Implement this plan: sell the xylophone. For details, read {chain[-1].path}"
        chain.append(world.claude(app, days_ago=days_ago).turn(plan, "The xylophone is sold."))
    clean = world.claude(app).turn()
    its_successor = world.claude(app).turn(f"Go on from {clean.path}")
    assert seen(world) == {clean.id, its_successor.id}
    chain[-1].turn("And the xylophone's case?")
    assert seen(world) == {clean.id, its_successor.id}
    if setting == "private":
        assert (
            "it goes on from another conversation, where a command" in world.run("doctor", status=None).stdout
        )
    else:
        assert b"xylophone" not in world.stored_bytes()
    config.unlink()
    assert len(seen(world)) == 5
    assert "xylophone's case" in world.run("read", chain[-1].id).stdout


@pytest.mark.parametrize("setting", ["private", "exclude"])
def test_only_a_summary_of_work_that_we_have_not_seen_counts(world, app, diary, setting):
    world.config(f'{setting} = ["~/personal"]')
    summary = f"Summary of the work so far. Files read:\n- `{diary}/README.md`: it says to sell."
    world.claude(app).user(summary, isCompactSummary=True).turn()
    compacted = world.claude(app).turn(f"Leave {diary} alone").user(summary, isCompactSummary=True).turn()
    assert seen(world) == {compacted.id}


def test_a_conversation_that_asked_for_private_memory_is_private(world, app):
    world.note("Dana", "---\nvisibility: private\n---\nShe is leaving.")
    world.note("Kim", "Our contact.")
    world.claude(app).user("Who?").command("byheart show Dana --access private")
    world.claude(app).user("Who?").command("cat ~/.byheart/notes/*.md")
    world.claude(app).user("Who?").command("sqlite3 ~/.byheart/archive.db .dump")
    harmless = world.claude(app).user("Who?").command("byheart show Kim; cat ~/.byheart/notes/Kim.md")
    assert seen(world) == {harmless.id}


@pytest.mark.parametrize("setting", ["private", "exclude"])
@pytest.mark.parametrize("tie", ["edit", "session id", "tee -a", "sed -i s/a/b/", "cp draft.md"])
def test_an_agents_memory_is_as_restricted_as_the_conversation_that_wrote_it(world, app, diary, setting, tie):
    config = world.config(f'{setting} = ["~/personal"]')
    world.claude(app, days_ago=1).turn()
    writer = world.claude(app).user("Note it").command("cat ~/personal/diary/README.md")
    memory = writer.path.parent / "memory"
    world.write(memory / "style.md", "Tabs are for makefiles.")
    origin = f"---\noriginSessionId: {writer.id}\n---\n" if tie == "session id" else ""
    world.write(memory / "plan.md", f"{origin}The xylophone is sold.")
    if tie == "edit":
        writer.edit(memory / "plan.md")
    elif tie != "session id":
        writer.command(f"{tie} {memory}/plan.md")
    card = world.card("app")
    assert "makefiles" in card
    assert "xylophone" not in card + world.run("search", "sold").stdout
    assert setting == "private" or b"xylophone" not in world.stored_bytes()
    config.unlink()
    assert "xylophone" in world.card("app")


def test_a_shared_conversation_leaves_the_manifest_when_it_reads_something_private(world, app, diary):
    world.config('private = ["~/personal"]')
    conversation = world.claude(app).user("Price the xylophone").edit(app / "a.py").assistant("Priced.")
    world.run("export")
    manifest = world.home / "agent-library/agents/claude-code.l5.yaml"
    assert "xylophone" in manifest.read_text()
    conversation.command("cat ~/personal/diary/README.md")
    world.ingest()
    assert "xylophone" not in manifest.read_text()


def test_doctor_says_what_restricted_a_conversation(world, app, diary):
    world.config('private = ["~/personal"]\nisolate = { acme = "~/acme" }\nexclude = ["~/secret"]')
    world.claude(diary).turn()
    edited = world.claude(app).user("Sell the xylophone").edit(diary / "may.md")
    isolated = world.codex(app).user("Look").command("cat ~/acme/a.py")
    stopped = world.codex(app).user("Look").command("cat ~/secret/a.py")
    world.ingest()
    checks = world.json("doctor", status=None)
    findings = [
        check["finding"] for check in checks if (check["subject"], check["level"]) == ("Privacy", "ok")
    ]
    assert len(findings) == 3 and "xylophone" not in str(findings)
    for conversation, reason in (
        (edited, f"is private, because it changed {diary}/may.md"),
        (isolated, f"only in the isolated group acme, because a command named {world.home}/acme/a.py"),
        (stopped, f"is private, because it touched what is excluded as {world.home}/secret"),
    ):
        assert [finding for finding in findings if conversation.id in finding and reason in finding]


@pytest.mark.parametrize(
    ("glob", "cwd", "path"),
    [
        ("/mnt/c/Users/Me/Diary", "/srv/app", "/mnt/c/users/me/diary/may.md"),
        ("/mnt/c/Users/Me/Diary", "/srv/app", "C:\\Users\\me\\DIARY\\may.md"),
        ("/mnt/c/Users/Me/Diary", "/mnt/c/users/me/app", "../diary/may.md"),
        ("C:/Users/Me/Diary", "C:\\Users\\Me\\app", "..\\diary\\may.md"),
        ("C:/Users/Me/Diary", "C:\\Users\\Me\\app", "/c/users/me/diary/may.md"),
    ],
)
def test_a_windows_drive_ignores_case_under_each_of_its_names(world, glob, cwd, path):
    world.config(f'private = ["{glob}"]')
    world.claude(cwd).user("Look").command(f"cat {path}")
    world.claude(cwd).user("Look").call("Read", file_path=path)
    assert seen(world) == set()


def test_a_file_system_that_tells_case_apart_has_two_folders(world, diary):
    if (world.home / "PERSONAL").exists():
        assert diary.samefile(world.home / "PERSONAL/diary")
        expected = 0
    else:
        expected = 1
    world.config('private = ["~/personal"]')
    world.claude(world.project("Personal/diary")).turn()
    assert len(seen(world)) == expected


def test_an_archive_of_format_1_learns_of_forks_and_attachments(world, app, diary):
    origin = world.codex(app).turn()
    origin.item(type="UserMessage", content=[{"type": "local_image", "path": str(diary / "scan.png")}])
    world.codex(app, forked_from_id=origin.id).turn("Go on", "As the scan said.")
    messages = world.messages()
    world.archive_in_format(1)
    with closing(sqlite3.connect(world.store / "archive.db")) as db, db:
        db.execute("UPDATE conversation SET forked_from = ''")
    world.config('private = ["~/personal"]')
    assert seen(world) == set()
    assert world.messages() == messages
