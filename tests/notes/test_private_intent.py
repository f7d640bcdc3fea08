import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.notes import note_files, private_intent
from byheart.privacy.forgotten import NOTHING_FORGOTTEN


def header(*lines):
    return "---\nname: Heron\n" + "\n".join(lines) + "\n---\nCounts fish.\n"


FAILED = [
    *(
        header(f"{key}: private")
        for key in "visiblity visibilty Visability vis privacy access scope status".split()
    ),
    *(header(f"visibility: {value}") for value in ("privte", "privat", "secret", "[private]", "only me")),
    *(header(f"private:{value}") for value in (" true", " True # sure", " y", " 1", " ture", "")),
    *(header(line) for line in ("is_private: yes", "isPrivate: true", "confidential: true", "hidden: true")),
    *(
        header(line)
        for line in ("public: false", "privte: true", "visiblity: prviate", "sichtbarkeit: privat")
    ),
    *(header(f"tags: {tags}") for tags in ("work private", "work nda", "[work private]", "[work/private]")),
    *(header(f"tags: {tags}") for tags in ("work，private", "[privte]", '"work private"', "\n  - prviate")),
    *(header(line) for line in ("tag: private", "tgas: [nda]", "labels:\n  - work\n  - private", "private")),
    *(header(line) for line in ("visibility：private", "visibility = private", "visibility private")),
    header("visibility: private", "visibility: team"),
    header("Visibility: private", "visibility: public"),
    header("tags: [private]", "tags: [work]"),
    header("visibility: team", "private: true"),
    *(header("visibility: team", f"{key}: private") for key in ("access", "privacy", "vis", "visiblity")),
    *(header(f"{key}: true") for key in ("privacy", "restricted", "nda", "do_not_share")),
    *(header(line) for line in ("visable: no", "shared: never", "flags: [work, private]")),
    *(f"---\nname: Heron\n---\n# {title}\n" for title in ("PRIVATE: a", "[private] a", "A - private")),
    header("byheart:", "  visibility: private"),
    header("visi\u200bbility: private"),
    header("type: person visibility: private"),
    header("aliases: [open", "visibility: private"),
    "# A bird\n---\nname: Heron\nvisibility: private\n---\nCounts fish.",
    "Some words about the bird.\n\n---\nname: Heron\nprivate: true\n---\n",
    '+++\nname = "Heron"\nvisibility = "private"\n+++\nCounts fish.',
    '+++\ntitle = "Heron"\ntags = [\n  "work",\n  "private",\n]\n+++\nCounts fish.',
    '{"name": "Heron", "visibility": "private"}\n\nCounts fish.',
    ';;;\n{\n  "name": "Heron",\n  "private": true\n}\n;;;\nCounts fish.',
    '---json\n{"name": "Heron", "tags": ["work", "private"]}\n---\nCounts fish.',
    "```yaml\nname: Heron\nprivate: true\n```\nCounts fish.",
    "```\n---\nname: Heron\nvisibility: private\n---\n```\nCounts fish.",
    "--\nname: Heron\nvisibility: private\n--\nCounts fish.",
    "name: Heron\nvisibility: private\n---\nCounts fish.",
    "name: Heron\nvisibility: private\n\nCounts fish.",
    "---\nname: Heron\n\nvisibility: private\n\nCounts fish.",
    "--- name: Heron visibility: private ---\nCounts fish.",
    "---\nname: Heron\n---\n---\nvisibility: private\n---\nCounts fish.",
    *(
        f"# Heron\n\nIt counts the fish.\n\n{line}\n"
        for line in (
            "**Visibility:** private",
            "- **Visibility**: Private (until May)",
            "visibility:: private",
            "<!-- visibility: private -->",
            "| Visibility | private |",
            "Status: active | Visibility: private",
            "Private: yes",
            "#work #private",
            "**CONFIDENTIAL**",
            "This note is private.",
            "PRIVATE - do not share",
            "Confidential: don't share!",
            "## Visibility\n\nPrivate",
            "```yaml\nvisibility: private\n```",
        )
    ),
    "# Heron\n\n#private\n\nCounts fish.",
]
PROPER = [
    header("visibility: private"),
    header("visibility:private"),
    header('"Visibility" : "Private"  # for now'),
    header("tags: work, private"),
    header("tags:", "  - nda"),
    header("visibility: private") + "\nVisibility: private\n",
    "\n\n" + header("visibility: private"),
    "---\nname: Heron\nvisibility: private\n\nCounts fish.",
]
NOT_PRIVATE = [
    header("summary: private"),
    header("summary: Runs in a private network"),
    header("summary: >", "  Its network is", "  private"),
    header("aliases: [private beta]"),
    header("private: false"),
    header("# visibility: private"),
    header("visiblity: team"),
    header("visibility: team", "repository: private"),
    header("visibility: team  # not private"),
    header("publish: false"),
    header("# Heron (private)"),
    *(
        header(f"tags: {tags}")
        for tags in ("[private-equity]", "[private equity, banks]", "[primate, pirate]")
    ),
    *(header(f"tags: {tags}") for tags in ("[health check]", "health check, ops", "[privateer, privacy]")),
    *(
        f"# Heron\n\nIt counts the fish.\n\n{text}\n"
        for text in (
            "The repository is private.",
            "This is private to the class.",
            "```sh\n# private: the keys\n```",
            "Its network is\nprivate",
            "Private keys stay in the vault.",
            "Private: the keys, and nothing else.",
            "Set visibility: private on the bucket.",
            "Visibility: private repositories are skipped.",
            "Repo visibility: private",
            "Subnet: private",
            "Subnets:\n\n- public\n- private",
            "## Private\n\nThese methods may change.",
            "It posts to #private",
            "It has #private fields.",
            '```json\n{\n  "private": true\n}\n```',
            "```css\nvisibility: hidden;\n```",
            "```cpp\nclass A {\nprivate:\n  int a;\n};\n```",
        )
    ),
    "# Private beta plan\n\nInvite ten people.",
    "# Heron\n\nPrivate beta.\n\n---\n\nMore soon.",
]


def read(world, text):
    problems = []
    path = world.note("bird", text)
    note = note_files.read(str(path), "bird", world.locations, NOTHING_FORGOTTEN, problems)
    return note, problems


def test_a_failed_attempt_is_private_with_what_it_names_and_is_reported_with_a_remedy(world):
    wrong = []
    for text in FAILED:
        note, problems = read(world, text)
        if (
            note.visibility != "private"
            or note.names[0] != "Heron"
            or not any(one.remedy for one in problems)
        ):
            wrong.append((text, note.visibility, note.names, problems))
    assert wrong == []


@pytest.mark.parametrize(("texts", "is_private"), [(PROPER, True), (NOT_PRIVATE, False)])
def test_a_note_that_is_understood_is_not_reported(world, texts, is_private):
    results = {text: read(world, text) for text in texts}
    assert [
        text
        for text, (note, problems) in results.items()
        if problems or (note.visibility == "private") != is_private
    ] == []


PIECES = [
    "---",
    "+++",
    "```",
    "\n",
    "\n",
    " ",
    ":",
    "=",
    "#",
    "- ",
    "[",
    "{",
    '"',
    ",",
    "tags",
    "name",
    "é",
    "：",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.text(max_size=20))
def test_the_statement_is_found_after_any_text(before, after):
    assert private_intent.find(f"{before}\n\nvisibility: private\n{after}")


def test_every_such_note_is_named_by_ingest_and_doctor_and_hides_its_project(world):
    world.claude(world.project("code/ledger-sync")).turn("Plan the takeover")
    paths = [
        world.note(f"n{number}", f"---\nname: Client{number}\ntag: private\n---\n") for number in range(22)
    ]
    paths.append(
        world.note("x", '+++\npath = "~/code/ledger-sync"\nvisibility = "private"\n+++\nA xylophone.')
    )
    imported = world.run("ingest").stderr
    examined = world.run("doctor", status=None).stdout
    for said in (imported, " ".join(examined.split())):
        assert all(f"{path.name}: line 3 says private" in said for path in paths)
        assert "Write visibility: private" in said
    assert (world.names(), world.json("search", "takeover"), world.json("search", "xylophone")) == (
        [],
        [],
        [],
    )
    assert "line 3 says private" in world.run("edit", "Client0", "--visibility", "team").stderr


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (
            "x.md",
            "---\nname: ledger-sync\npath: ~/code/leger\nvisibility: private\n---\n",
            "path is no folder",
        ),
        ("ledger-sync.md.txt", "---\nvisibility: private\n---\n", "only .md files"),
    ],
)
def test_a_private_note_that_misses_its_project_still_hides_it(world, file, text, cause):
    world.claude(world.project("code/ledger-sync")).turn()
    world.write(f".byheart/notes/{file}", text)
    world.write(".byheart/notes/shopping.txt", "Milk")
    (problem,) = world.ingest().problems
    assert cause in problem.reason and world.names() == []


def test_a_brain_folders_overviews_and_logs_may_be_private(world):
    world.config('overlays = ["~/brain"]')
    overview = world.write(
        "brain/PROJECTS/egret/OVERVIEW.md", "# Egret\n---\nvisibility: private\n---\nHides."
    )
    world.write("brain/PROJECTS/heron/OVERVIEW.md", "Counts fish.")
    world.write("brain/PROJECTS/heron/LOG/2026-04-01.md", "- Bought sonar")
    world.write("brain/PROJECTS/heron/LOG/2026-04-02.md", "---\nvisibility: private\n---\n- A xylophone")
    log = world.write("brain/LOG/2026-04-03.md", "---\nvisiblity: private\n---\n- heron got a xylophone")
    assert [problem.path for problem in world.ingest().problems] == [str(overview), str(log)]
    assert world.names() == ["heron"] and "sonar" in world.card("heron")
    assert b"xylophone" not in world.stored_bytes()


def test_a_private_fact_does_not_give_away_a_new_name(world):
    world.note("facts/2026-01-01-a", "---\nabout: Dana Okafor\nvisiblity: private\n---\nIs leaving.")
    assert (world.names(), world.json("search", "leaving")) == ([], [])


def test_forgetting_a_word_of_the_attempt_leaves_the_note_private(world):
    world.note("heron", "# Heron\n\nCONFIDENTIAL\n\nCounts fish.")
    world.run("forget", "--text", "confidential", "--yes")
    assert (world.names(), world.names(access="private")) == ([], ["Heron"])
