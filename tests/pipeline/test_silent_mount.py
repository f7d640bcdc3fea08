"""A folder on a mount that doesn't answer stops nothing. ``tests/integration/test_faults.py`` has a real mount."""

import shutil

import pytest

pytestmark = pytest.mark.integration

# Every call of the file system that reaches the mount hangs for good, whichever link leads there.
HANGING = """
import builtins, os, time

def reaches(path, follows, readlink=os.readlink):
    path = os.path.abspath(os.fsdecode(path))
    parts = path.split("/")
    for length in range(2, len(parts) + 1):
        step = "/".join(parts[:length])
        if step == MOUNT:
            return True
        if length < len(parts) or follows:
            try:
                target = os.path.join(os.path.dirname(step), readlink(step))
            except OSError:
                continue
            return reaches(os.path.join(target, *parts[length:]), follows)
    return False

def hanging(function, follows=True):
    def call(path, *arguments, **options):
        while not isinstance(path, int) and reaches(path, follows):
            time.sleep(60)
        return function(path, *arguments, **options)
    return call

for name in ("stat", "statvfs", "scandir", "listdir", "open", "access"):
    setattr(os, name, hanging(getattr(os, name)))
os.lstat = hanging(os.lstat, follows=False)
builtins.open = hanging(builtins.open)
for name in ("exists", "isdir", "isfile"):  # from Python 3.12, these may be written in C
    setattr(os.path, name, hanging(getattr(os.path, name)))
"""


def take_away(world):
    world.at_startup(f"MOUNT = {str(world.home / 'nas')!r}\n{HANGING}")
    world.lower_deadlines(FOLDER=0.2)


def bring_back(world):
    (world.folder / "startup.py").unlink()


@pytest.fixture
def site(world):
    """A project on the mount, with a package, a worktree elsewhere, a memory and a lesson."""
    site = world.project("nas/old-site", "# old-site\n\nThe shop's former website.", git=True)
    world.write(site / "packages/theme/package.json", "{}")
    world.write(site / "Makefile", "test:\n\ttrue\n")
    world.git(site, "worktree", "add", "--detach", world.home / "code/old-site-fix")
    for folder in (site, site, world.home / "code/old-site-fix"):
        conversation = world.claude(folder, days_ago=9).user("Darken the theme").command("make test", "ok")
        conversation.edit(site / "packages/theme/dark.css").assistant("The theme is dark now.")
    world.write(world.claude(site).path.parent / "memory/MEMORY.md", "The shop has moved.")
    return site


@pytest.mark.parametrize(
    "config", ["", 'private = ["~/personal", "~/nas/*/drafts", "~/*/drafts"]\nexclude = ["~/nas/secret"]']
)
def test_other_work_goes_on_and_doctor_tells(world, site, config):
    world.config(config)
    work = world.claude(world.project("code/ledger-sync", git=True)).turn()
    (world.home / "code/ledger-sync/CLAUDE.md").symlink_to(site / "README.md")
    world.run("setup", "--yes")
    (world.store / "notes/attachments").symlink_to(site)
    take_away(world)

    work.user("Round per line").command(f"cat {site}/README.md {site}/*.css", "Text").assistant(
        "It rounds per line now."
    )
    world.hook("Stop", settle=False)
    world.settle()
    assert "rounds per line" in world.spawn("show", "ledger-sync").stdout
    card = world.spawn("show", "old-site").stdout
    assert "former website" in card and "gone" not in card
    assert f"{world.home}/nas: it doesn't answer" in world.spawn("doctor", status=None).stdout
    world.spawn("edit", "old-site", "--visibility", "private")
    (world.store / "notes/attachments").unlink()  # a backup has to have all notes
    world.spawn("backup", "memory.zip")
    assert not world.errors()

    bring_back(world)
    assert "doesn't answer" not in world.run("doctor", status=None).stdout


def test_a_folder_that_is_restricted_through_a_link_stays_so(world, site):
    (world.home / "client").symlink_to("nas")
    world.config('private = ["~/client/old-site"]')
    world.ingest()
    take_away(world)
    world.spawn("ingest")
    assert "old-site" not in world.spawn("list", "--access", "team").stdout


def test_work_in_a_folder_that_was_never_seen_is_private_until_it_answers(world):
    diary = world.project("personal/diary", git=True)
    world.config('private = ["~/personal"]')
    world.claude(world.project("nas")).turn("Tidy the share", "It is tidy.")
    world.ingest()
    world.git(world.home, "clone", diary, "nas/notebook")
    reading = world.claude(world.project("code/ledger-sync")).user("What did I note on zebras?")
    reading.command(f"cat {world.home}/nas/notebook/may.md", "Dear diary").assistant("That zebras are shy.")
    world.claude(world.home / "nas/notebook").turn("Add the entry on zebras", "The entry on zebras is in.")
    world.claude(world.project("nas/old-site")).turn(
        "Add the page on giraffes", "The page on giraffes is in."
    )
    take_away(world)
    world.spawn("ingest")
    assert world.spawn_json("search", "zebras giraffes", "--access", "team") == []
    bring_back(world)
    world.ingest()
    assert world.json("search", "giraffes", "--access", "team")
    assert not world.json("search", "zebras", "--access", "team")


def test_a_brain_folder_that_is_away_still_keeps_its_projects_private(world):
    world.claude(world.project("code/moonshot")).turn()
    world.write("nas/brain/PROJECTS/moonshot/OVERVIEW.md", "---\nvisibility: private\n---\nNobody may know.")
    world.run("ingest", "--overlay", world.home / "nas/brain")
    take_away(world)
    for _ in range(2):
        world.spawn("ingest")
        assert "moonshot" not in world.spawn("list", "--access", "team").stdout
    shutil.rmtree(world.store / "cache")
    assert "what it keeps private isn't known" in world.spawn("ingest", status=1).stderr


def test_a_repository_that_is_private_through_a_link_on_the_mount_stays_so(world):
    moonshot = world.project("code/moonshot", git=True)
    (world.project("nas/client") / "moonshot").symlink_to(moonshot)
    world.config('private = ["~/nas/client"]')
    world.claude(moonshot).turn()
    world.ingest()
    take_away(world)
    world.spawn("ingest")
    assert "moonshot" not in world.spawn("list", "--access", "team").stdout
