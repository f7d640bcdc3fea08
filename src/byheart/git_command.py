"""Running git. Every call goes through here.

byheart asks git about folders that the user has merely visited, and may itself be run from a git hook. So
neither a repository's config nor inherited variables may make a query start a program, fetch, write, or
answer about another repository.
"""

import os
import subprocess
from collections.abc import Mapping

from byheart import deadlines, git_files
from byheart.errors import ByheartError

# The inherited GIT_* variables that are kept. These hold the user's own config, such as safe.directory.
_CONFIG_VARIABLES = ("GIT_CONFIG_",)
# These say how to reach a remote.
_NETWORK_VARIABLES = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_PROXY")

_NO_NETWORK = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
_NO_PROGRAMS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "log.showSignature=false")

_USERS_SCOPES = ("system", "global")
_SUBMODULE_MODE = "160000 "


class GitError(ByheartError):
    """Git couldn't be run, took too long, or reported a failure."""


class Git:
    """Runs git in ``folder``. For a command that reads the checked-out files, use ``in_work_tree``.

    ``timeout`` is in seconds, for each command.
    ``git_dir`` names the repository. Git then skips its check of the owner (safe.directory).
    ``environ`` is the environment to start from, and ``variables`` are added to what is kept of it.
    ``network`` lets git reach remotes, with the user's ssh, proxy and credential settings.
    ``may_prompt`` lets it ask for a password.
    """

    def __init__(
        self,
        folder: str,
        *,
        timeout: float,
        git_dir: str = "",
        environ: Mapping[str, str] = os.environ,
        variables: Mapping[str, str] | None = None,
        network: bool = False,
        may_prompt: bool = False,
    ) -> None:
        self._folder = folder
        self._timeout = timeout
        self._network = network
        self._environ = _environment(environ, network=network, may_prompt=may_prompt)
        self._environ.update(variables or {})
        self._options = ["--no-pager", "--no-optional-locks"]
        if git_dir:
            self._options.append(f"--git-dir={git_dir}")
        for setting in _NO_PROGRAMS:
            self._options += ["-c", setting]
        # On Windows, a background process would flash up a console. A prompt needs one, though.
        self._creation_flags = 0 if may_prompt else getattr(subprocess, "CREATE_NO_WINDOW", 0)

    @classmethod
    def in_work_tree(cls, root: str, *, timeout: float, repository_filters: bool = False) -> "Git":
        """Git for the checkout whose top is ``root``, and for no other.

        To compare a file with what is committed, git runs its clean filter. Those of the user's own config
        always run; with ``repository_filters``, so do those that the repository's config defines.
        """
        # Without the ceiling, git would pass over a broken .git, and take a repository further up.
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(root)}
        git = cls(root, timeout=timeout, variables=ceiling)
        settings = git._repository_settings()
        if "core.worktree" in settings:
            git._options.append(f"--work-tree={root}")
        if not repository_filters:
            for name in sorted(_filter_names(settings) | git._filters_of_submodules(root, set())):
                git._switch_off_filter(name)
        return git

    def run(self, *arguments: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        """Return a command's output. Raises ``GitError``; with ``may_fail``, not for its exit status."""
        failed = f"git {arguments[0]} failed"
        if not self._network:  # otherwise it is about a remote, which the caller names
            failed += f" in {self._folder}"
        try:
            result = subprocess.run(
                ["git", *self._options, *arguments],
                cwd=self._folder,
                env=self._environ,
                input=stdin,
                capture_output=True,
                timeout=self._timeout,
                check=False,
                creationflags=self._creation_flags,
            )
        except OSError as error:
            raise GitError(f"{failed}: {error.strerror}. Check that git is installed.") from error
        except subprocess.TimeoutExpired as error:
            raise GitError(f"{failed}: no answer in {self._timeout:g} seconds") from error
        if result.returncode and not may_fail:
            raise GitError(f"{failed}: {_complaint(result.stderr)}")
        return result.stdout

    def fields(self, *arguments: str, may_fail: bool = False) -> list[str]:
        """Like ``run``, for output whose fields NUL separates. Blank fields are left out."""
        output = self.run(*arguments, may_fail=may_fail)
        return [os.fsdecode(field) for field in output.split(b"\0") if field.strip()]

    def _repository_settings(self) -> dict[str, str]:
        """What is set anywhere but in the user's and the system's config."""
        fields = self.fields("config", "--list", "--show-scope", "-z", may_fail=True)
        settings = {}
        for scope, setting in zip(fields[::2], fields[1::2], strict=False):
            if scope not in _USERS_SCOPES:
                key, _, value = setting.partition("\n")
                settings[key] = value
        return settings

    def _filters_of_submodules(self, top: str, seen: set[str]) -> set[str]:
        """``git status`` goes into each submodule, and follows its config there."""
        names: set[str] = set()
        for entry in self.fields("ls-files", "--stage", "-z", may_fail=True):
            if not entry.startswith(_SUBMODULE_MODE):
                continue
            folder = os.path.realpath(os.path.join(top, entry.partition("\t")[2]))
            checkout = git_files.checkout_at(folder)
            if not checkout or folder in seen:
                continue
            seen.add(folder)
            submodule = Git(folder, timeout=self._timeout, git_dir=checkout.git_dir)
            settings = submodule._repository_settings()
            work_tree = os.path.join(checkout.git_dir, settings.get("core.worktree", folder))
            names |= _filter_names(settings) | submodule._filters_of_submodules(work_tree, seen)
        return names

    def _switch_off_filter(self, name: str) -> None:
        if "=" in name:  # "-c" would take it for the end of the key
            raise GitError(f"The git filter {name!r} of {self._folder} can't be switched off. Rename it.")
        for setting in ("clean=", "process=", "required=false"):
            self._options += ["-c", f"filter.{name}.{setting}"]


def reftable_branch(checkout: git_files.Checkout) -> str:
    """The branch that is checked out where only git can read it; empty if there is none, or git can't say."""
    git = Git(checkout.folder, timeout=deadlines.BRANCH_GIT)
    try:
        reference = git.run("symbolic-ref", "--quiet", "HEAD")
    except GitError:
        return ""
    return git_files.branch_name(reference.decode("utf-8", "replace").strip())


def _environment(inherited: Mapping[str, str], *, network: bool, may_prompt: bool) -> dict[str, str]:
    kept = _CONFIG_VARIABLES + _NETWORK_VARIABLES if network else _CONFIG_VARIABLES
    environ = {}
    for name, value in inherited.items():
        if not name.startswith("GIT_") or name.startswith(kept):
            environ[name] = value
    if not network:
        environ.update(_NO_NETWORK)
    if not may_prompt:
        environ.update(_NO_PROMPTS)
    return environ


def _filter_names(settings: dict[str, str]) -> set[str]:
    """The names in keys like ``filter.NAME.clean``."""
    return {key.removeprefix("filter.").rpartition(".")[0] for key in settings if key.startswith("filter.")}


def _complaint(stderr: bytes) -> str:
    """The start of what git said, in one line and without its hints."""
    lines = stderr.decode("utf-8", "replace").split("\n")
    said = [line for line in lines if line.strip() and not line.startswith("hint:")]
    words = " ".join(said[:4]).split()
    return " ".join(words)[:600]
