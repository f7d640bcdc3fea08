"""Conversations become threads of work, each with a title, a state and what is left."""

import os
import random

import pytest

PLAN = "Implement the following plan:\n\n# Plan: Parquet store for gauge readings\n\n## Context\nLoading is slow."
PULL_REQUEST = "https://github.com/harbour/tidewright/pull/12"


@pytest.fixture
def repo(world):
    return world.project("code/tidewright", git=True, remote="https://github.com/harbour/tidewright")


def threads(world, *options):
    world.ingest()
    return world.json("recent", "--threads", *options)


def titles(world):
    return [thread["title"] for thread in threads(world)]


def left(world):
    return [item["text"] for thread in threads(world) for item in thread["left"]]


def commit(conversation, subject, branch="main"):
    return conversation.command(f'git commit -am "{subject}"', f"[{branch} 1a2b3c4] {subject}")


def vat_work(world, repo, answer="VAT is added to each invoice.", **options):
    conversation = world.claude(repo, **{"days_ago": 2} | options).user("Add VAT to the invoices")
    return conversation.edit(repo / "vat.py").assistant(answer)


def land(world, repo, subject, *files):
    for file in files:
        world.write(repo / file, subject)
    world.commit(repo, subject)


# Grouping.


def test_a_branch_is_one_thread_across_agents(world, repo):
    first = vat_work(world, repo, branch="feat/vat")
    second = world.codex(repo, days_ago=1, branch="feat/vat").user("Round the totals").edit(repo / "sum.py")
    second.assistant("Totals are rounded per line.")
    world.claude(repo, branch="feat/dark").user("Add a dark mode").edit(repo / "vat.py").assistant(
        "It is dark."
    )
    dark, vat = threads(world)
    assert (dark["title"], dark["branch"]) == ("Add a dark mode", "feat/dark")
    assert vat["title"] == "Add VAT to the invoices"
    assert (vat["agents"], vat["sessions"]) == (["codex", "claude-code"], [second.id, first.id])
    assert vat["result"] == "Totals are rounded per line."
    assert vat["started"] < vat["time"]


def test_one_conversation_on_main_may_hold_several(world, repo):
    conversation = commit(vat_work(world, repo).user("commit"), "Charge VAT on invoices")
    commit(conversation.user("Now a dark mode").edit(repo / "theme.css"), "Offer a dark theme")
    assert titles(world) == ["Offer a dark theme", "Charge VAT on invoices"]


def test_a_plan_is_one_thread_with_the_conversation_that_carries_it_out(world, repo):
    planning = world.claude(repo, days_ago=1, branch="main").user("Why is loading so slow?")
    planning.call("ExitPlanMode", plan=PLAN.partition("\n\n")[2])
    (only_planned,) = threads(world)
    assert (only_planned["state"], only_planned["basis"]) == ("open", "only planned")
    world.claude(repo, branch="parquet").user(PLAN).edit(repo / "store.py").assistant("All steps are done.")
    (thread,) = threads(world)
    assert (thread["title"], thread["left"]) == ("Parquet store for gauge readings", [])
    assert len(thread["sessions"]) == 2


def test_a_pull_request_joins_work_from_another_branch(world, repo):
    vat_work(world, repo, branch="feat/vat").user("open a PR").command("gh pr create --fill", PULL_REQUEST)
    world.codex(repo, branch="main").user("Merge it").command("gh pr merge 12 --squash").assistant("Merged.")
    (thread,) = threads(world)
    assert (thread["state"], thread["pull_request"]) == ("landed", 12)


def test_on_main_shared_files_join_only_work_that_is_not_committed(world, repo):
    conversation = vat_work(world, repo)
    world.codex(repo, days_ago=1).user("The VAT is wrong for books").edit(repo / "vat.py").assistant(
        "Books are exempt."
    )
    assert len(threads(world)) == 1
    commit(conversation, "Charge VAT")
    commit(
        world.codex(repo).user("Translate the comments").edit(repo / "tax.py"), "Translate comments to Dutch"
    )
    assert titles(world)[0] == "Translate comments to Dutch"


def test_what_a_sub_agent_changed_counts_for_its_parent(world, repo):
    parent = world.codex(repo, days_ago=1).user("Port the gauge parser to Rust")
    child = world.codex(
        repo, days_ago=0.99, source={"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    )
    child.user("Port it").edit(repo / "parser.rs").assistant("Ported.")
    parent.assistant("The parser is in Rust now.")
    (thread,) = threads(world)
    assert thread["files"] == ["parser.rs"]


# Titles and results.


def test_the_best_text_gives_the_title(world, repo):
    conversation = world.claude(repo, branch="work").user("Hey, could you speed up the loading of readings?")
    conversation.edit(repo / "store.py").assistant("Readings now load from Parquet.")
    assert titles(world) == ["speed up the loading of readings"]
    commit(conversation.user("commit and push"), "Cache gauge readings", "work")
    assert titles(world) == ["Cache gauge readings"]
    conversation.title("Faster gauge loading")
    assert titles(world) == ["Faster gauge loading"]
    conversation.user("PR please").command(
        'gh pr create --title "Keep readings in Parquet" --body x', PULL_REQUEST
    )
    conversation.assistant(f"PR created: {PULL_REQUEST}").turn("thanks!", "You're welcome, any time.")
    (thread,) = threads(world)
    assert (thread["title"], thread["result"]) == (
        "Keep readings in Parquet",
        "Readings now load from Parquet.",
    )


@pytest.mark.parametrize(
    "chore", ["commit and push", "Create a PR", "fix the failing CI", "コミットして", "커밋해줘", "/review"]
)
def test_a_chore_is_never_a_title(world, repo, chore):
    vat_work(world, repo, days_ago=0.01)
    world.claude(repo).user(chore).command("git push").assistant("Done.")
    assert titles(world) == ["Add VAT to the invoices"]


def test_a_result_is_never_told_without_a_later_change_to_it(world, repo):
    conversation = world.claude(repo).user("Write the release notes")
    for number in range(8):
        conversation.edit(repo / f"notes{number}.md")
    conversation.assistant("The notes announce a minor version.").user("We only do patch versions")
    conversation.edit(repo / "notes0.md").assistant("They announce a patch version now.").turn(
        "Who reads them?", "Packagers do."
    )
    card = world.card("tidewright")
    for text in (card, world.hook("SessionStart", cwd=repo), world.run("recent", "--threads").stdout):
        assert "a patch version now" in text.partition("a minor version")[2]


def test_narration_is_no_result(world, repo):
    conversation = (
        world.claude(repo).user("Add VAT to the invoices").assistant("The invoices have no tax column.")
    )
    conversation.command("grep -r tax .").assistant("Now let me add the column:").edit(repo / "vat.py")
    (thread,) = threads(world)
    assert (thread["result"], thread["left"][0]["kind"]) == ("", "unanswered")


# States.


@pytest.mark.parametrize(
    ("subject", "files", "state"),
    [
        ("Whatever it was called (#12)", [], "landed"),
        ("Merge pull request #12 from harbour/other-name", [], "landed"),
        ("Merge branch 'feat/vat'", [], "landed"),
        ("Charge VAT", [], "landed"),
        ("Reworded by hand", ["vat.py"], "landed"),
        ("Another branch's work (#13)", ["vat.py"], "open"),
        ("Merge branch 'feat/vat-2'", [], "open"),
        ("Reformat everything", ["vat.py", "a.py", "b.py", "c.py"], "open"),
        ('Revert "Charge VAT"', ["vat.py"], "abandoned"),
    ],
)
def test_git_tells_what_has_landed(world, repo, subject, files, state):
    conversation = commit(vat_work(world, repo, branch="feat/vat"), "Charge VAT", "feat/vat")
    conversation.command("gh pr create --fill", PULL_REQUEST)
    assert threads(world)[0]["state"] == "open"
    land(world, repo, subject, *files)
    assert threads(world)[0]["state"] == state
    assert {"open": "Open work", "landed": "Landed", "abandoned": "Abandoned"}[state] in world.card(
        "tidewright"
    )


def test_a_branch_that_git_still_has_unmerged_is_open(world, repo):
    vat_work(world, repo, branch="feat/vat")
    world.git(repo, "switch", "-c", "feat/vat")
    land(world, repo, "By hand", "vat.py")
    world.git(repo, "switch", "main")
    land(world, repo, "Something else", "vat.py")
    assert threads(world)[0]["basis"] == "not merged"
    world.git(repo, "merge", "-X", "ours", "feat/vat")
    assert threads(world)[0]["state"] == "landed"


def test_a_commit_by_hand_lands_work_on_main_and_names_it(world, repo):
    vat_work(world, repo, branch="main")
    assert threads(world)[0]["basis"] == "no commit is known"
    land(world, repo, "Charge tax on every invoice", "vat.py")
    (thread,) = threads(world)
    assert (thread["state"], thread["title"]) == ("landed", "Charge tax on every invoice")


@pytest.mark.parametrize(
    ("branch", "command"),
    [
        ("feat/vat", "gh pr close 12"),
        ("feat/vat", "git switch main && git branch -D feat/vat"),
        ("main", "git reset --hard"),
    ],
)
def test_the_transcript_tells_what_was_abandoned(world, repo, branch, command):
    conversation = vat_work(world, repo, "Half of it is in. Next step: the EU rates.", branch=branch)
    conversation.user("drop it").command(command, exit_code=1)
    assert threads(world)[0]["state"] == "open"
    conversation.command(command)
    (thread,) = threads(world)
    assert (thread["state"], thread["left"]) == ("abandoned", [])


def test_only_later_work_makes_a_thread_old(world, repo):
    vat_work(world, repo, branch="feat/vat", days_ago=400)
    assert threads(world)[0]["state"] == "open"
    world.claude(repo, days_ago=300).turn()
    assert threads(world)[1]["state"] == "abandoned"


def test_a_commit_without_a_branch_has_not_landed(world, repo):
    commit(vat_work(world, repo), "Charge VAT", "detached HEAD")
    assert [(one["state"], one["branch"]) for one in threads(world)] == [("open", "")]
    land(world, repo, "Charge VAT", "vat.py")
    assert threads(world)[0]["state"] == "landed"


def test_what_only_looks_like_landing(world, repo):
    conversation = commit(vat_work(world, repo, branch="feat/vat"), "Fix lint errors", "feat/vat")
    conversation.command("gh pr merge 7 2>&1 | tail -5", "X Pull request #7 is not mergeable")
    land(world, repo, "Fix lint errors", "other.py")
    world.codex(repo, days_ago=1, branch="main").user("Add moon phases").edit(repo / "moon.py").assistant(
        "They are in."
    )
    commit(
        world.codex(repo, branch="main").user("Centre the footer").edit(repo / "footer.html"),
        "Centre the footer",
    )
    land(world, repo, "Centre the footer", "footer.html")
    world.claude(repo, days_ago=3).turn("Migrate to Postgres", "I couldn't migrate, as the server is down.")
    assert [thread["state"] for thread in threads(world)] == ["landed", "open", "open", "open"]


def test_a_restored_file_is_abandoned_whatever_is_committed_to_it_later(world, repo):
    vat_work(world, repo, branch="main").user("undo that").command("git restore vat.py").assistant("Undone.")
    land(world, repo, "Mend a typo in the docstring", "vat.py")
    assert [(one["title"], one["state"]) for one in threads(world)] == [
        ("Add VAT to the invoices", "abandoned")
    ]


def test_a_trunk_may_have_any_name(world, repo):
    world.git(repo, "branch", "-m", "production")
    world.git(repo, "switch", "-c", "feat/vat")
    commit(vat_work(world, repo, branch="feat/vat"), "Charge VAT", "feat/vat")
    land(world, repo, "Charge VAT", "vat.py")
    assert threads(world)[0]["basis"] == "not merged"


def test_a_switch_of_branch_and_a_reused_name_begin_new_threads(world, repo):
    conversation = vat_work(world, repo, "It is begun. Next: the EU rates.", branch="fix", days_ago=9)
    conversation.user("Mend the Lisbon zone").command("git switch -c fix").edit(repo / "zones.py")
    conversation.command("gh pr merge 3").assistant("It is mended.")
    world.codex(repo, branch="fix").user("Quote the CSV header").edit(repo / "csv.py").assistant(
        "It is quoted."
    )
    assert [(one["title"], one["state"]) for one in threads(world)] == [
        ("Quote the CSV header", "open"),
        ("Mend the Lisbon zone", "landed"),
        ("Add VAT to the invoices", "open"),
    ]
    assert left(world) == ["Next: the EU rates."]


def test_a_thread_without_times_has_no_date(world, repo):
    world.claude(repo).turn()
    vat_work(world, repo, branch="feat/vat", days_ago=-3)
    assert "1970" not in world.card("tidewright") + world.run("recent", "--threads").stdout
    assert "abandoned" not in str(threads(world))


@pytest.mark.parametrize("setting", ["private", "exclude"])
def test_the_commits_of_hidden_conversations_and_folders_are_not_quoted(world, repo, setting):
    world.config(
        f'{setting} = ["~/code/tidewright/hr"]' + ('\nprivate = ["~/diary"]' if setting == "exclude" else "")
    )
    vat_work(world, repo, branch="main")
    land(world, repo, "Invoices for the Zanzibar layoffs", "vat.py", "hr/list.csv")
    assert "Zanzibar" not in str(threads(world)) + world.card("tidewright")
    assert b"Zanzibar" not in world.stored_bytes()
    secret = world.claude(repo, days_ago=-0.004).user("Look").edit(repo / "vat.py")
    secret.command("cat hr/list.csv" if setting == "private" else "cat ~/diary/a.md", "text")
    land(world, repo, "Invoices for the Tasmania clinic", "vat.py")
    assert "Tasmania" not in str(threads(world)) + world.card("tidewright")


# What is left.


def test_the_user_may_say_that_it_is_done(world, repo):
    conversation = vat_work(world, repo, "It is in. You'll need to set the STRIPE_KEY secret.")
    assert left(world)
    conversation.turn("I have set the STRIPE_KEY secret", "Good.")
    assert left(world) == []


def test_a_chat_does_not_close_what_is_left_but_work_does(world, repo):
    conversation = vat_work(world, repo, "VAT is added. Still to do: reverse charge for EU customers.")
    commit(conversation, "Charge VAT")
    world.claude(repo, days_ago=1.5).turn(
        "What is a reverse charge for EU customers?", "The buyer pays the tax."
    )
    commit(world.codex(repo, days_ago=1).user("Fix the logo").edit(repo / "logo.svg"), "Centre the logo")
    assert left(world) == ["Still to do: reverse charge for EU customers."]
    assert "reverse charge for EU" in world.card("tidewright").partition("Landed")[0]
    world.codex(repo).user("Do the EU reverse charge").edit(repo / "eu.py").assistant("It is in.")
    assert left(world) == []


def test_yes_to_the_next_step_closes_it(world, repo):
    conversation = vat_work(world, repo, "VAT is added. The next step is the quarterly report.")
    assert left(world)
    conversation.user("yes, go ahead").edit(repo / "q.py").assistant("Written.")
    assert left(world) == []


def test_a_check_is_failing_until_one_of_its_kind_passes(world, repo):
    conversation = (
        vat_work(world, repo).user("check it").command("pytest -q 2>&1 | tail", "2 failed, 3 passed")
    )
    conversation.command("ruff check .").assistant("Hm.")
    assert left(world) == ["pytest -q"]
    world.codex(repo, days_ago=1.9).user("run the tests").command("python -m pytest tests/").assistant(
        "Fine."
    )
    assert left(world) == []


def test_a_to_do_list_counts_as_it_last_stood(world, repo):
    conversation = vat_work(world, repo).todos(Rates="pending", Report="pending").assistant("Listed.")
    conversation.user("Add the rates table").edit(repo / "a.py").todos(
        Rates="completed", Report="pending"
    ).assistant("In.")
    assert left(world) == ["Report"]


# The command.


def test_the_list_for_people_and_its_filters(world, repo):
    vat_work(world, repo, "VAT is added. Next: the EU rates.", branch="feat/vat", days_ago=20)
    world.codex(world.project("code/buoywatch")).turn("Plot the wave heights", "They are plotted hourly.")
    world.ingest()
    printed = world.run("recent", "--threads").stdout
    assert printed.startswith('buoywatch: "Plot the wave heights" (landed: no files changed; ')
    assert 'tidewright: "Add VAT to the invoices" (open: no merge is known; ' in printed
    assert '- Left: "Next: the EU rates."' in printed
    for options in (["--project", "buoywatch"], ["--agent", "codex"], ["--period", "7d"], ["--limit", "1"]):
        assert [thread["project"] for thread in threads(world, *options)] == ["buoywatch"]


def test_a_private_conversation_is_in_no_thread_but_the_owners(world, repo):
    world.config('private = ["~/diary"]')
    vat_work(world, repo, branch="feat/vat")
    secret = (
        world.claude(repo, branch="feat/vat")
        .user("Use the Zanzibar rates")
        .edit(world.write("diary/a.md", ""))
    )
    secret.edit(repo / "vat.py").assistant("Zanzibar is in. Next step: Zanzibar's neighbours.")
    assert "Zanzibar" not in str(threads(world)) + world.card("tidewright") + world.hook(
        "SessionStart", cwd=repo
    )
    assert "Zanzibar" in str(threads(world, "--access", "private"))


@pytest.mark.parametrize("seed", range(3))
def test_growing_gives_the_threads_and_the_card_that_a_rebuild_does(world, repo, seed):
    chance = random.Random(seed)
    talks = [world.claude(repo, days_ago=1, branch=branch) for branch in ("main", "feat/vat")]
    for _ in range(30):
        talk, word = chance.choice(talks), chance.choice(["rates", "invoices", "gauges", "buoys"])
        for step in chance.choices(range(7), k=2):
            [
                lambda talk, word: talk.user(f"Rework the {word} table"),
                lambda talk, word: talk.user("yes"),
                lambda talk, word: talk.edit(repo / f"{word}.py"),
                lambda talk, word: talk.assistant(f"The {word} table is new. Next step: document {word}."),
                lambda talk, word: commit(talk, f"Rework {word}", talk.branch),
                lambda talk, word: talk.command("pytest", exit_code=len(word) % 2),
                lambda talk, word: talk.todos(**{word: "pending"}),
            ][step](talk, word)
        world.ingest()
    grown = threads(world), world.card("tidewright")
    os.unlink(world.locations.archive)
    assert grown[0]
    assert grown == (threads(world), world.card("tidewright"))
