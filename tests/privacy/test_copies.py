"""A restriction covers a repository's clones and worktrees, also when they have gone."""

import shutil

import pytest

from tests.privacy.test_verdicts import seen
from tests.support.library import in_process

REMOTE = "git@example.com:me/nightjar.git"
SETTINGS = ["private", "isolate", "exclude"]


@pytest.fixture
def nightjar(world):
    return world.project("personal/nightjar", readme="# nightjar\n\nPlans the move.", remote=REMOTE)


def worktree(world, original, path):
    world.git(original, "worktree", "add", world.home / path)
    return world.home / path


def local_clone(world, original, path):
    world.git(world.home, "clone", original, world.home / path)
    return world.home / path


def clone_of_a_clone(world, original, path):
    return local_clone(world, local_clone(world, original, f"{path}-between"), path)


def clone_of_its_remote(world, _original, path):
    return world.project(path, remote="https://example.com/Me/nightjar")


def clone_of_its_mirror(world, original, path):
    world.git(original, "remote", "add", "mirror", "git@mirror.example.com:copies/bird.git")
    return world.project(path, remote="https://mirror.example.com/copies/bird")


def clone_through_an_alias(world, _original, path):
    return world.project(path, remote="git@example-personal:me/nightjar.git")


def fork_with_upstream(world, _original, path):
    fork = world.project(path, remote="git@example.com:other/renamed.git")
    world.git(fork, "remote", "add", "upstream", REMOTE)
    return fork


def clone_without_its_remote(world, original, path):
    clone = local_clone(world, original, path)
    world.git(clone, "remote", "remove", "origin")
    return clone


def worktree_of_a_clone(world, original, path):
    return worktree(world, local_clone(world, original, f"{path}-between"), path)


def plain_copy(world, original, path):
    return shutil.copytree(original, world.home / path)


COPIES = [
    worktree,
    local_clone,
    clone_of_a_clone,
    clone_of_its_remote,
    clone_of_its_mirror,
    clone_without_its_remote,
    worktree_of_a_clone,
    plain_copy,
]


@pytest.mark.parametrize("setting", SETTINGS)
def test_every_kind_of_copy_is_covered_and_stays_so_when_all_are_deleted(world, nightjar, setting):
    world.config(f'{setting} = ["~/personal/*"]')
    app = world.project("code/app", git=True)
    harmless = world.claude(app).turn()
    kinds = {}
    for number, make in enumerate(COPIES):
        copy = make(world, nightjar, f"scratch/try{number}")
        kinds[world.claude(copy).turn("Pack the xylophone", "Packed.").id] = make.__name__
        reader = world.codex(app).user("Look").command(f"cat {copy}/README.md", "xylophone")
        kinds[reader.id] = f"reading {make.__name__}"
    for doomed in ("nothing", "scratch", "personal"):
        shutil.rmtree(world.home / doomed, ignore_errors=True)
        if nightjar.exists():
            world.git(nightjar, "worktree", "prune")
        world.config(f'{setting} = ["~/personal/*", "~/not-{doomed}"]')  # so that all is judged anew
        assert [kinds[session] for session in seen(world) - {harmless.id}] == []
        assert world.names() == ["app"]
        assert setting != "exclude" or b"xylophone" not in world.stored_bytes()


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    "path",
    [
        ".codex/worktrees/ab12/nightjar",
        ".cursor/worktrees/nightjar/abc",
        "conductor/workspaces/nightjar/oslo",
        "code/nightjar-fix",
        "tmp/wt-nightjar",
    ],
)
def test_a_worktree_that_was_gone_before_the_first_import_is_known_by_its_name(
    world, nightjar, setting, path
):
    world.config(f'{setting} = ["~/personal/*"]')
    world.claude(world.home / path).turn("Pack the xylophone", "Packed.")
    assert seen(world) == set()
    assert world.names() == []


@pytest.mark.parametrize("setting", SETTINGS)
def test_one_without_a_telling_name_is_known_by_git_its_remote_or_its_branch(world, nightjar, setting):
    world.config(f'{setting} = ["~/personal/*"]')
    unpruned = worktree(world, nightjar, "tmp/one")
    shutil.rmtree(unpruned)
    world.git(nightjar, "branch", "pack-boxes")
    world.claude(unpruned).turn()
    world.codex(world.home / "tmp/two", remote=REMOTE).turn()
    world.claude(world.home / "tmp/three", branch="pack-boxes").turn()
    stranger = world.claude(world.home / "tmp/four", branch="main").turn()
    assert seen(world) == {stranger.id}


def test_a_mere_guess_hides_the_work_but_does_not_lose_it(world, nightjar):
    world.config('exclude = ["~/personal/*"]')
    guessed = world.claude(world.home / "code/nightjar-fix").turn()
    assert seen(world) == set()
    assert seen(world, access="private") == {guessed.id}


def test_a_note_covers_the_copies_of_its_project(world, nightjar):
    world.claude(nightjar).turn()
    world.note("nightjar", "---\nvisibility: private\n---\n")
    clone = local_clone(world, nightjar, "scratch/try")
    world.claude(world.project("code/app")).user("Look").command(f"cat {clone}/README.md")
    assert seen(world) == set()


def test_a_restricted_part_of_a_repository_covers_only_that_part_of_its_copies(world):
    shop = world.project("code/shop", git=True)
    world.write(shop / "payroll/rates.csv", "")
    world.commit(shop, "Add the rates")
    world.config('private = ["~/code/shop/payroll"]')
    copy = worktree(world, shop, "tmp/fix")
    world.claude(copy).user("Look").command("cat payroll/rates.csv")
    harmless = world.claude(copy).user("Look").command("cat src/main.py")
    assert seen(world) == {harmless.id}


def test_a_namesake_that_exists_is_no_copy(world, nightjar):
    world.config('private = ["~/personal/*"]')
    namesake = world.project("code/nightjar", remote="git@example.com:birds/nightjar.git")
    conversation = world.claude(namesake).turn()
    assert seen(world) == {conversation.id}


def test_another_repository_in_a_deleted_worktrees_folder_is_free(world, nightjar):
    world.config('private = ["~/personal/*"]')
    folder = worktree(world, nightjar, "tmp/work")
    world.claude(folder, days_ago=1).turn()
    world.ingest()
    world.git(nightjar, "worktree", "remove", folder)
    world.project("tmp/work", git=True)
    later = world.claude(folder, days_ago=-1).turn()
    assert seen(world) == {later.id}


@pytest.mark.parametrize("setting", SETTINGS)
def test_an_agent_shares_nothing_from_a_clone_that_no_refresh_has_seen(world, nightjar, setting):
    world.config(f'{setting} = ["~/personal/*"]')
    world.claude(world.project("code/app")).turn()
    world.ingest()
    clone = local_clone(world, nightjar, "scratch/try")
    with in_process(world, clone) as server:
        assert "nothing is shared" in server.commit(entities=[{"name": "quillon"}])["error"]
        assert (
            "Nothing is remembered" in server.call("remember", text="It moves in May.", about="app")["error"]
        )


def test_doctor_says_when_this_folder_is_restricted_as_a_copy(world, nightjar):
    world.config('exclude = ["~/personal/*"]')
    world.ingest()
    said = f"this folder is excluded, because it is taken for a clone or a worktree of {nightjar}"
    assert (
        said in world.run("doctor", cwd=clone_of_its_remote(world, nightjar, "code/try"), status=None).stdout
    )
    assert "this folder" not in world.run("doctor", cwd=world.project("code/app"), status=None).stdout


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("make", [fork_with_upstream, clone_through_an_alias])
def test_a_likely_copy_is_hidden_for_good_and_not_lost(world, nightjar, setting, make):
    world.config(f'{setting} = ["~/personal/*"]')
    copy = make(world, nightjar, "scratch/try")
    conversation = world.claude(copy).turn()
    assert seen(world) == set()
    assert f"the project in {copy} is" in world.run("doctor", status=None).stdout
    shutil.rmtree(copy)
    assert seen(world) == set()
    assert seen(world, access="private") == {conversation.id}


def test_what_a_restricted_repository_was_forked_from_is_free(world, nightjar):
    world.git(nightjar, "remote", "add", "upstream", "git@example.com:public/starter.git")
    world.config('exclude = ["~/personal/*"]')
    conversation = world.claude(
        world.project("code/starter", remote="git@example.com:public/starter.git")
    ).turn()
    assert seen(world) == {conversation.id}


@pytest.mark.parametrize("line", [f"git clone --depth 1 {REMOTE} /srv/x", "gh repo clone me/nightjar /srv/x"])
def test_a_clone_that_a_command_makes_counts(world, nightjar, line):
    world.config('private = ["~/personal/*"]')
    app = world.project("code/app")
    world.claude(app).user("Look").command(f"{line} && cat /srv/x/README.md; rm -rf /srv/x")
    harmless = world.claude(app).user("Look").command(line.replace("nightjar", "owl"))
    assert seen(world) == {harmless.id}


def test_a_plain_folder_where_an_excluded_clone_was_loses_nothing(world, nightjar):
    world.config('exclude = ["~/personal/*"]')
    clone = local_clone(world, nightjar, "tmp/work")
    world.claude(clone).turn()
    world.ingest()
    shutil.rmtree(clone)
    later = world.claude(world.project("tmp/work")).turn()
    assert seen(world, access="private") == {later.id}


def test_doctor_says_when_a_private_clone_takes_its_project_along(world):
    world.config('private = ["~/personal"]')
    app = world.project("code/app", git=True)
    world.claude(app).turn().turn()
    copy = worktree(world, app, "personal/try")
    world.claude(copy).turn()
    assert world.names() == []
    assert (
        f"{app} is private, because it is one project with {copy}" in world.run("doctor", status=None).stdout
    )


@pytest.mark.parametrize("setting", SETTINGS)
def test_reading_an_agents_memory_of_a_restricted_project_counts(world, nightjar, setting):
    world.config(f'{setting} = ["~/personal/*"]')
    inside = world.claude(nightjar).turn()
    world.claude(world.project("code/app")).user("Look").command(f"cat {inside.path.parent}/memory/MEMORY.md")
    neighbour = world.claude(world.project("personal-site"))
    neighbour.user("Look").command(f"cat {neighbour.path.parent}/memory/MEMORY.md")
    assert seen(world) == {neighbour.id}


def test_a_repository_that_is_linked_into_a_restricted_folder_is_covered_at_its_real_path(world):
    world.config('private = ["~/personal/*"]')
    real = world.project("disk/nightjar", git=True)
    (world.project("personal") / "nightjar").symlink_to(real)
    world.claude(real).turn()
    assert seen(world) == set()


def test_a_home_that_is_a_link(world, nightjar):
    (world.folder / "link").symlink_to(world.home)
    world.config(f'private = ["{world.folder}/link/personal/*"]')
    world.claude(nightjar).turn()
    world.claude(local_clone(world, nightjar, "scratch/try")).turn()
    assert seen(world) == set()
