"""What a command is for, going by its program or the name of its script."""

import re
from typing import NamedTuple

from byheart.lessons.command_lines import Segment, is_a_path, program_of

TEST, LINT, TYPECHECK, FORMAT, CHECK, BUILD, RUN, RELEASE = PURPOSES = (
    "test", "lint", "typecheck", "format", "check", "build", "run", "release",
)  # fmt: skip


def _by_word(*lists: tuple[str, str]) -> dict[str, str]:
    return {word: purpose for purpose, words in lists for word in words.split()}


# The words in the names of scripts, targets and subcommands.
_NAMES = _by_word(
    (TEST, "test tests spec specs e2e unittest nextest coverage"),
    (LINT, "lint clippy vet analyze analyse credo"),
    (TYPECHECK, "typecheck types tsc dialyzer"),
    (FORMAT, "fmt format spotless"),
    (CHECK, "check checks verify validate ci precommit preflight qa"),
    (BUILD, "build compile bundle assemble dist"),
    (RUN, "dev start serve server runserver preview"),
    (RELEASE, "release deploy publish"),
)
_TOOLS = _by_word(
    (TEST, "pytest py.test unittest vitest jest mocha ava rspec phpunit pest tox nox ctest bats cypress busted invoke-pester"),
    (LINT, "eslint oxlint biome ruff flake8 pylint golangci-lint staticcheck rubocop standardrb shellcheck swiftlint ktlint"
           " stylelint phpcs phpstan luacheck hadolint tflint markdownlint actionlint clang-tidy"),
    (TYPECHECK, "tsc tsgo vue-tsc svelte-check mypy pyright basedpyright ty"),
    (FORMAT, "prettier oxfmt black isort gofmt gofumpt rustfmt swiftformat clang-format stylua dprint treefmt pint"),
    (CHECK, "pre-commit prek"),
    (BUILD, "xcodebuild webpack ninja"),
    (RUN, "uvicorn gunicorn streamlit"),
    (RELEASE, "goreleaser semantic-release twine"),
)  # fmt: skip
# These run the command that follows them, perhaps after a subcommand.
_LAUNCHERS = frozenset(
    """npx bunx pnpx uvx corepack uv poetry pipenv pdm hatch pixi rye conda bundle python python3 py php bash sh zsh
    fnm volta nvm asdf direnv devbox nix nix-shell doppler op dotenv xcrun rustup tsx ts-node ruby pwsh powershell""".split()
)
# These take the name of a script or a target, or have subcommands of their own for the purposes.
TASK_RUNNERS = frozenset(
    """npm pnpm yarn bun deno node make gmake just task mise rake rails mix composer turbo nx lerna moon poe invoke
    go cargo swift zig dotnet flutter dart gradle gradlew mvn mvnw sbt lein cabal stack bazel cmake meson artisan
    manage.py vite next astro nuxt ng expo playwright wrangler hugo mkdocs tauri docker terraform tofu""".split()
)
RUNNERS = TASK_RUNNERS | _LAUNCHERS
_INSTALLING = frozenset(
    "install i add remove sync update upgrade pip get mod view info config new init logs".split()
)
_TOOLS_VERBS = frozenset("run check lint format ci analyse release upload build test".split())
_FLAGS_WITH_VALUES = frozenset(
    "-C -F -w -pl -f -e --filter --cwd --prefix --dir --directory --workspace --project --config --extra --group --with -scheme".split()
)
# These choose some of the tests, or of the packages.
SELECTING_FLAGS = frozenset(
    "-run -k -t -g -p --grep --filter --test --tests --testNamePattern --test-name-pattern".split()
)
_BEFORE_A_TASK = frozenset("run exec x compose flake clean run-many affected".split())
_BUILDING_PACKAGES = ("uv", "poetry", "hatch", "pdm", "-m")
_ONLY_PRETENDING = frozenset("--dry-run --collect-only --co --list --listTests --no-run".split())
_LONGEST_CORE = 12  # words


class Use(NamedTuple):
    purpose: str
    length: int  # of the words that say what is run, which the arguments of this one use follow
    runner: str  # the task runner that was given ``name``; empty if it is a tool's or a file's
    name: str


def use_of(segment: Segment) -> Use | None:
    """What a command is for. None if it is for nothing that a project does again and again."""
    if segment.is_piped or segment.only_looks() or not _ONLY_PRETENDING.isdisjoint(segment.arguments):
        return None
    words = segment.words
    names = [program_of(word) for word in words]
    start = names.index(segment.program) if segment.program in names else len(names)
    runner = ""
    for position in range(start, min(len(words), _LONGEST_CORE)):
        word, name = words[position], names[position]
        if position > start and words[position - 1] in _FLAGS_WITH_VALUES:
            continue
        is_a_build = word == "build" and names[position - 1] in _BUILDING_PACKAGES
        if is_a_build or (runner in ("mvn", "mvnw") and word in ("package", "install")):
            return Use(BUILD, position + 1, "", word)
        if word in _INSTALLING or word.startswith(("'", '"', "/tmp", "<<", "db:")):
            return None
        use = _use_at(words, position, name, runner)
        if use:
            return use
        if runner == "docker" and word in ("exec", "run"):
            runner = ""  # a service's name and any command follow
        elif name in TASK_RUNNERS:
            runner = name
        elif (position == start or runner) and not (_launches(name) or (runner and _is_on_the_way(word))):
            return None
    return None


def _is_on_the_way(word: str) -> bool:
    """Whether it may stand between a task runner and the task."""
    return word.startswith(("-", "+")) or word in _BEFORE_A_TASK


def _launches(name: str) -> bool:
    return name in _LAUNCHERS or name.startswith("python")


def _use_at(words: tuple[str, ...], position: int, name: str, runner: str) -> Use | None:
    word = words[position]
    following = words[position + 1] if position + 1 < len(words) else ""
    if name in _TOOLS and not (runner in ("make", "just", "task") or word.startswith("-")):
        return None if following in _INSTALLING else _use_of_tool(name, position, following, words)
    if word in ("--build", "--test"):
        return Use(_NAMES[word[2:]], position + 1, "", word)
    if word.startswith("-") or name in TASK_RUNNERS or _launches(name):
        return None
    if is_a_path(word):
        is_a_script = not runner or words[position - 1] in ("run", "node")
        purpose = _purpose_in(name.rpartition(".")[0] or name, only_first=True) if is_a_script else ""
        if not purpose and runner == "go" and words[position - 1] == "run":
            purpose = RUN
        return Use(purpose, position + 1, "", word) if purpose else None
    if runner in ("cargo", "swift", "dotnet", "flutter") and word == "run":
        return Use(RUN, position + 1, runner, word)
    if (runner, word) == ("docker", "up") or word.endswith(("bootRun", "boot:run")):
        return Use(RUN, position + 1, runner, word)
    if (runner, word) == ("npm", "ci") and words[position - 1] == "npm":
        return None  # it installs
    purpose = _purpose_in(word) if runner else ""
    return Use(purpose, position + 1, runner, word) if purpose else None


def _use_of_tool(name: str, position: int, following: str, words: tuple[str, ...]) -> Use:
    purpose = _TOOLS[name]
    if name == "xcodebuild" and "test" in words:
        purpose = TEST
    if (
        name in ("tox", "nox")
        and following in ("-e", "-s")
        and _purpose_in("".join(words[position + 2 :][:1]))
    ):
        return Use(_purpose_in(words[position + 2]), position + 3, "", words[position + 2])
    if following not in _TOOLS_VERBS:
        return Use(purpose, position + 1, "", name)
    return Use(FORMAT if following == "format" else purpose, position + 2, "", name)


def _purpose_in(name: str, *, only_first: bool = False) -> str:
    """By a name such as "test:unit", "type-check", "run_tests" or "assembleDebug"."""
    joined = re.sub(r"(?i)type[-_:]?check|check[-_:]types?", "typecheck", name)
    parts = [part.lower() for part in re.findall(r"[A-Z]?[a-z0-9]+", joined) if part != "run"]
    if only_first and len(parts) > 1 and parts[0] == "test":
        return ""  # a script that tried one thing out
    purposes = [_NAMES[part] for part in parts if part in _NAMES]
    specific = [purpose for purpose in purposes if purpose != CHECK]
    return (specific or purposes or [""])[0]
