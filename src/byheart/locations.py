"""Where byheart keeps its files. On the hook's path, so paths are plain strings."""

import os

try:
    from _blake2 import blake2b  # hashlib would load OpenSSL
except ImportError:
    from hashlib import blake2b


class Locations:
    """The folders of one user's memory, and the environment that named them."""

    def __init__(self, home: str | None = None, environ: dict[str, str] | None = None) -> None:
        self.environ = dict(os.environ) if environ is None else environ
        user_home = self.environ.get("USERPROFILE" if os.name == "nt" else "HOME")
        self.user_home = os.path.abspath(user_home or os.path.expanduser("~"))
        self.home = self.expand(home) if home else self.folder("BYHEART_HOME", ".byheart")
        self.config = os.path.join(self.home, "config.toml")
        self.notes = os.path.join(self.home, "notes")
        self.ties = os.path.join(self.home, "ties.json")
        self.rules = os.path.join(self.home, "rules")
        self.domains = os.path.join(self.home, "domains.toml")
        self.repositories = os.path.join(self.home, "repositories")
        self.rules_lock = os.path.join(self.home, "rules.lock")
        self.archive = os.path.join(self.home, "archive.db")
        self.log = os.path.join(self.home, "log")
        # Not in the cache: if these marks were lost, the conversations would be recorded after all.
        self.off = os.path.join(self.home, "off")
        self.write_lock = os.path.join(self.home, "write.lock")
        self.refresh_lock = os.path.join(self.home, "refresh.lock")
        self.refresh_request = os.path.join(self.home, "refresh.wanted")
        self.model = os.path.join(self.home, "model")
        self.vectors_lock = os.path.join(self.home, "vectors.lock")
        self.forgotten = os.path.join(self.home, "forgotten.json")
        self.set_aside = f"{self.home}-set-aside"  # what restore and repair have replaced
        self.remotes = os.path.join(self.home, "remotes.json")
        self.received = os.path.join(self.home, "received")
        self.machine = os.path.join(self.home, "machine")
        self.sync_lock = os.path.join(self.home, "sync.lock")
        self.gathering_lock = os.path.join(self.home, "gathering.lock")
        self.withheld = os.path.join(self.home, "withheld")
        self.versions = os.path.join(self.home, "versions")
        self.cache = os.path.join(self.home, "cache")
        self.index = os.path.join(self.cache, "index.db")
        self.spare_index = os.path.join(self.cache, "index.spare")
        self.compiled_rules = os.path.join(self.cache, "rules")
        self.passages = os.path.join(self.cache, "passages.db")
        self.word_index = os.path.join(self.cache, "words.db")
        self.observed = os.path.join(self.cache, "observed.db")
        self.carryover = os.path.join(self.cache, "carryover.db")
        self.turn_seal = os.path.join(self.cache, "turn.seal")
        self.last_sync = os.path.join(self.cache, "last-sync")
        self.vectors = os.path.join(self.cache, "vectors.db")
        self.notices = os.path.join(self.cache, "notices.json")
        self.index_seal = os.path.join(self.cache, "index.seal")
        self.conversations = os.path.join(self.cache, "conversations")

    def folder(self, variable: str, default: str) -> str:
        """The folder that ``variable`` names, else ``default`` in the user's home."""
        return self.expand(self.environ.get(variable) or os.path.join(self.user_home, default))

    def library(self, configured: str) -> str:
        """The library's folder, given what ``config.toml`` says."""
        return self.folder("BYHEART_LIBRARY", configured or "agent-library")

    def switched_off(self) -> bool:
        return self.environ.get("BYHEART_OFF", "").strip().lower() not in ("", "0", "false", "no")

    def may_have_rules_in_force(self) -> bool:
        """A rule holds only if it is personal, or the owner has trusted it. Either leaves a folder here."""
        return os.path.isdir(self.rules) or os.path.isdir(self.repositories)

    def expand(self, path: str) -> str:
        if path == "~" or path.startswith(("~/", "~\\")):
            path = self.user_home + path[1:]
        return os.path.abspath(path)

    def create(self, *folders: str) -> None:
        """Make the home, and ``folders`` in it, readable by the user alone."""
        for folder in (self.home, *folders):
            if not os.path.isdir(folder):  # one call where makedirs makes three, in every hook
                os.makedirs(folder, mode=0o700, exist_ok=True)

    def off_mark(self, agent: str, session_id: str) -> str:
        """The file whose presence says that a conversation is never to be recorded."""
        return os.path.join(self.off, conversation_key(agent, session_id))


def conversation_key(agent: str, session_id: str) -> str:
    """What stands for a conversation in file names and versions."""
    return digest(f"{agent}\0{session_id}")


def digest(text: str) -> str:
    """A short fingerprint, safe as a file name whatever the text."""
    return hashed(text, 12).hex()


def hashed(text: str, size: int) -> bytes:
    """A hash of ``size`` bytes. These are stored, so it must never change."""
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size).digest()


def stamp(path: str) -> str:
    """A value that changes whenever the file does; empty if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns}:{status.st_size}:{status.st_ino}"


def read_only_uri(path: str) -> str:
    """The URI with which SQLite opens a database for reading only."""
    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    if os.name == "nt":
        escaped = "/" + escaped.replace("\\", "/")
    return f"file://{escaped}?mode=ro"
