"""How a project is really tested and built."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byheart.lessons import harm, purposes
from byheart.lessons.command_lines import segments
from byheart.text.how_to_run import purposes_asked


def scripts(school, *names):
    school.world.write(school.folder / "package.json", json.dumps({"scripts": dict.fromkeys(names, "true")}))


def commands(school):
    return [(lesson["purpose"], lesson["text"]) for lesson in school.lessons("command")]


def test_the_usual_command_without_what_was_around_it(school):
    school.ran(f"cd {school.folder} && uv run pytest -q tests/test_vat.py::test_rounding 2>&1 | tail -20")
    school.ran("uv run pytest -q -k refunds; echo done", "git status")
    school.ran("uv run pytest -q > /tmp/log", "uv run ruff check .", agent="codex")
    school.conversation().command("tox", "ERROR: no tox.ini", 1).command(
        "make lint | tail", "make: *** [lint] Error 2"
    )
    assert commands(school) == [("test", "uv run pytest -q"), ("lint", "uv run ruff check .")]
    (test, _) = school.lessons("command")
    assert (test["times"], test["conversations"]) == (3, 3)
    assert [one["agent"] for one in test["evidence"]] == ["codex", "claude-code", "claude-code"]

    assert "test `uv run pytest -q`" in school.world.card("ledger-sync")
    assert "ruff" not in school.start()  # once is no habit
    assert "`uv run ruff check .`" in school.asked("how do I run the linter?")
    assert "`uv run pytest -q` (3 conversations" in school.asked(
        "How do I test ledger-sync?", cwd=school.world.home
    )


def test_newer_use_outweighs_older(school):
    scripts(school, "test")
    school._days_ago = 200
    school.ran("npm test", times=5)
    school.ran("pnpm test", days_later=150)
    school.ran("pnpm test")
    assert commands(school)[0] == ("test", "pnpm test")
    assert "`pnpm test`" in school.start() and "`npm test`" not in school.start()


@pytest.mark.parametrize(
    ("line", "file", "before", "after"),
    [
        (
            "npm run lint",
            "package.json",
            '{"scripts": {"lint": "x"}}',
            '\ufeff{"scripts": {"lint:all": "x"}}',
        ),
        ("make lint", "Makefile", "all lint: deps\r\n\tx\r\n", ".PHONY: lint\nall:\n\tx lint: y\n"),
        ("just lint", "justfile", "lint target='.':\n  x\n", "lint-all:\n  x\n"),
        ("task lint", "Taskfile.yml", "tasks:\n  lint:\n    cmds: []\n", "tasks:\n  vet:\n    cmds: []\n"),
        ("mise run lint", "mise.toml", "[tasks.lint]\nrun = 'x'\n", "[tasks.vet]\nrun = 'x'\n"),
        ("./scripts/lint.sh", "scripts/lint.sh", "x", None),
        ("make lint", "Makefile", "include more.mk\nall:\n", None),
    ],
)
def test_a_script_that_has_left_the_repository(school, line, file, before, after):
    path = school.world.write(school.folder / file, before)
    school.ran(line, times=2)
    assert commands(school) == [("lint", line)]
    path.unlink() if after is None else path.write_text(after)
    assert commands(school) == []


def test_a_subfolder_is_named_and_a_worktree_is_not(school):
    school.world.write(school.folder / "web/package.json", '{"scripts": {"build": "x"}}')
    school.ran("cd web && npm run build", "cd .worktrees/gone && cargo test", "cd /srv/other && go vet ./...")
    school.ran("npm run build", folder=school.folder / "web")
    school.ran("cargo test")
    assert "test `cargo test`; build `npm run build` in `web`\n" in school.start()
    assert "go vet" not in str(commands(school))


def test_each_agent_is_spared_what_its_own_file_says(school):
    school.ran("cargo test", "cargo clippy", times=2)
    school.world.write(school.folder / "CLAUDE.md", "See @docs/working.md")
    school.world.write(school.folder / "docs/working.md", "Run `cargo test`, and `cargo clippy-all`.")
    assert "cargo test" not in school.start() and "`cargo clippy`" in school.start()
    assert "`cargo test`" in school.start("codex")
    assert "`cargo test`" in school.asked("what's the test command?")


def test_what_a_rule_denies_or_what_skips_a_check_is_never_offered(school):
    school.ran("cargo test", "cargo publish --no-verify", "cargo clippy", times=2)
    school.world.ingest()
    school.add("Use nextest.", "--deny-command", "cargo test")
    (card,) = school.world.view().named("ledgersync")
    for said in (card.text, school.start(), school.asked("how do I run the tests and the linter?")):
        assert "`cargo clippy`" in said and "`cargo test`" not in said and "publish" not in said


@pytest.mark.parametrize(
    ("line", "purpose"),
    [
        ("python3 -m pytest -x", "test"),
        ("CI=1 timeout 60 pnpm --filter api run test:unit", "test"),
        ("bundle exec rspec", "test"),
        ("./gradlew assembleDebug", "build"),
        ("php artisan test", "test"),
        ("python manage.py runserver", "run"),
        ("docker compose up -d", "run"),
        ("yarn type-check", "typecheck"),
        ("npx tsc --noEmit", "typecheck"),
        ("uv run ruff format", "format"),
        ("npm run format:check", "format"),
        ("cmake --build out", "build"),
        ("xcodebuild -scheme App test", "test"),
        ("bash scripts/release.sh", "release"),
        ("make ci", "check"),
        ("./mvnw -q -pl core -am test", "test"),
        ("mvn -B clean package", "build"),
        ("./gradlew bootRun", "run"),
        (".\\gradlew.bat test", "test"),
        ("docker compose exec -T web ruff check .", "lint"),
        ("docker compose run --rm web pytest", "test"),
        ("terraform validate", "check"),
        ("pwsh -File ./build.ps1", "build"),
        ("cargo +nightly fmt --all", "format"),
        ("python -m build", "build"),
        ("npx nx run-many -t lint", "lint"),
        ("tox -e lint", "lint"),
        ("bin/rails db:test:prepare", None),
        ("pytest --collect-only", None),
        ("npm ci", None),
        ("npm install jest", None),
        ("uv pip install pytest", None),
        ("pytest --help", None),
        ("grep -r test src", None),
        ("git checkout test", None),
        ("python scripts/test_one_idea.py", None),
        ("mkdir build", None),
        ("pre-commit install", None),
    ],
)
def test_purposes(line, purpose):
    (segment,) = segments(line, "/srv/app")
    use = purposes.use_of(segment)
    assert (use.purpose if use else None) == purpose


@pytest.mark.parametrize(
    ("prompt", "asked"),
    [
        ("how do I run the lint or format here?", ["lint", "format"]),
        ("how do I run the type check here?", ["typecheck"]),
        ("How do we release?", ["release"]),
        ("how do I start the dev server", ["run"]),
        ("¿Cómo ejecuto las pruebas?", ["test"]),
        ("テストはどうやって実行する？", ["test"]),
        ("how do I write a test for this?", []),
        ("how does the build cache work?", []),
        ("add a comment to the test", []),
        ("update the comment in the build script", []),
        ("run the tests", []),
        ("wie starte ich die Tests?", ["test"]),
        ("how is this correct?", []),
        ("come on, run this command", []),
        ("remove that comment and run the tests — now", []),
        ("what is the test for?", []),
    ],
)
def test_asking_how(prompt, asked):
    assert purposes_asked(prompt) == asked


@given(
    st.lists(
        st.sampled_from(
            [
                *"cd npm run test -k | && ; \n ( ) \" ' ` $( << EOF /srv/app/ . -C git = \\ é >".split(" "),
                " ",
                " ",
            ]
        )
    )
)
def test_any_line_can_be_read(parts):
    for segment in segments("".join(parts), "/srv/app"):
        use = purposes.use_of(segment)
        assert segment.words and segment.shape()
        assert not use or use.length <= len(segment.words)
        assert harm.is_harmful(f"rm -rf {segment.text}")


@pytest.mark.parametrize(
    "line",
    [
        "xcodebuild test -scheme Shop -destination 'platform=iOS Simulator,name=iPhone 16 Pro'",
        "xcodebuild -scheme Shop -destination 'platform=iOS Simulator,name=iPhone 16 Pro' test",
        "cargo run -p server",
        "source .venv/bin/activate && pytest -q",
    ],
)
def test_what_a_command_needs_stays_in_it(school, line):
    school.ran(line, times=2)
    assert [text for _, text in commands(school)] == [line]


def test_a_pinned_one_stays_and_a_dismissed_one_makes_room(school):
    school.ran("tox")
    school.run("ingest")
    school.run("lessons", "--pin", school.lessons("command")[0]["id"])
    school.ran("pytest", times=25)
    school.ran("nox", times=3)
    assert "test `pytest`, `tox`" in school.start()
    school.run("lessons", "--dismiss", school.lessons("command")[0]["id"])
    assert "test `nox`, `tox`" in school.start()
