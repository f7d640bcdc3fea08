"""The walk-through is run as it is written, and the manual's links lead somewhere."""

import re
import shlex

from byheart.install.demo import write_history
from tests.support.installation import CHECKOUT

_VARYING = r"\d{4}-\d\d-\d\d|[0-9a-f]{8}[0-9a-f-]{3,}"  # dates and ids


def test_the_walk_through_prints_what_it_shows(world):
    write_history(str(world.home))
    world.run("setup", "--yes")  # which the installer starts
    blocks = re.findall(r"(?s)```text\n(.*?)```", (CHECKOUT / "docs/getting-started.md").read_text())
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks))
    folder = world.home
    for line, shown in steps:
        program, *arguments = shlex.split(line)
        if program == "cd":
            folder = arguments[0].replace("~", str(world.home))
            continue
        printed = world.spawn(*arguments, cwd=folder).stdout.replace(str(world.home), "/home/dev")
        assert re.sub(_VARYING, "", printed) == re.sub(_VARYING, "", shown), line
    answer = world.ask("What do you know about ledger-sync?")
    assert "Keeps the books in step with Stripe." in answer and "away in August" in answer


def anchors_of(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)
    }


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
