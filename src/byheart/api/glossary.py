"""Recognition for a program that brings its own manifest."""

import logging
import marshal
import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from byheart.api.hydration import Hydration, read_documents
from byheart.api.results import RecognitionResult, described, sentence
from byheart.index import tables, writer
from byheart.index.details import EntityDetails
from byheart.library.merging import from_row
from byheart.locations import digest
from byheart.manifest.rows import readable_rows
from byheart.model import Entity, day
from byheart.privacy import visibility
from byheart.privacy.masking import Masker, hidden_names_of
from byheart.privacy.redaction import redact_secrets
from byheart.privacy.visibility import HIDDEN
from byheart.recognition.matcher import match

_KEPT_GLOSSARIES = 4


class Glossary:
    """The entities of one manifest that one level may see, ready for matching."""

    def __init__(self, manifest: Mapping[str, Any], level: str, *, with_cards: bool = False) -> None:
        agent = manifest.get("agent")
        agent_id = agent.get("id") if isinstance(agent, Mapping) else None
        agents = (agent_id,) if isinstance(agent_id, str) else ()
        source = "".join(agents) or "the manifest"
        audience = visibility.Audience(level)
        everyone, visible = [], []
        for position, row in readable_rows(manifest, "known_entities"):
            entity = from_row(str(position), row, source)._replace(agents=agents)
            everyone.append(entity)
            if audience.sees(entity.visibility) and HIDDEN not in row:
                visible.append(entity)
        self.masker = Masker(hidden_names_of(everyone, level), level)
        entries = [_entry(self.masker.entity(entity), with_card=with_cards) for entity in visible]
        self.view = writer.in_memory(entries).view(access=level)


def _entry(entity: Entity, *, with_card: bool) -> tables.Entry:
    if with_card:
        return writer.entry_of(entity, {})
    return tables.Entry(entity, uid=entity.id, details=EntityDetails.of(entity).to_stored())


_glossaries: dict[object, Glossary] = {}
_lock = threading.Lock()


def recognition_first(
    user_msg: str,
    manifest: object,
    l1_dir: str | os.PathLike[str] | None = None,
    access_level: str = "team",
    hydration_timeout: float = 3.0,
    *,
    phrase: Callable[[list[dict[str, Any]]], str] | None = None,
) -> RecognitionResult:
    """Recognise the entities of ``manifest`` in ``user_msg``, and start to fetch their details from ``l1_dir``.

    ``manifest`` is a dict, however malformed, or has ``to_dict()``. ``phrase`` makes the sentence from
    the matched entities, in place of ours. Raises ``ValueError`` for an unknown ``access_level``.
    """
    level = visibility.parse(access_level)
    if level is None:
        raise ValueError(f"access_level must be one of {', '.join(visibility.LEVELS)}, not {access_level!r}")
    data = manifest.to_dict() if callable(getattr(manifest, "to_dict", None)) else manifest  # type: ignore[attr-defined]
    if not isinstance(data, Mapping) or not isinstance(user_msg, str):
        return RecognitionResult("", [], None)
    with _lock:
        glossary = _glossary(data, level)
        matches = match(glossary.view, user_msg).matches
    entities = [described(found) for found in matches]
    if not entities:
        return RecognitionResult("", [], None)
    for entity in entities:
        if "summary" in entity:
            entity["summary"] = redact_secrets(entity["summary"])
    names = [entity["name"] for entity in entities]

    def fetch() -> str:
        text = read_documents(os.path.expanduser(l1_dir), names, hydration_timeout) if l1_dir else ""
        return glossary.masker.text(text, level)

    # First, so that it runs while a slow phrase is being made.
    hydration = Hydration(fetch, hydration_timeout)
    return RecognitionResult(_phrased(phrase, entities, sentence(matches)), entities, hydration)


def _phrased(
    phrase: Callable[[list[dict[str, Any]]], str] | None, entities: list[dict[str, Any]], usual: str
) -> str:
    """The caller's own sentence; ``usual`` if there is no ``phrase``, or it fails."""
    if phrase:
        try:
            text: object = phrase(entities)
            if isinstance(text, str):
                return text
            raise TypeError(f"it returned {type(text).__name__}, not str")
        except Exception:
            logging.getLogger("byheart").exception("phrase failed, so the usual sentence is used")
    return usual


def _glossary(manifest: Mapping[str, Any], level: str) -> Glossary:
    """The manifest's glossary. It is cached by content, since a caller may change its manifest in place between calls."""
    read = [manifest.get(key) for key in ("agent", "known_entities", "visibility_policy")]
    try:
        content: object = marshal.dumps(read, 2)  # the last version that gives equal values equal bytes
    except ValueError:  # it holds dates or other objects
        try:
            content = digest(repr(read))
        except (RecursionError, ValueError):
            return Glossary(manifest, level)
    key = (content, level, day(int(time.time() * 1000)))
    if key not in _glossaries:
        if len(_glossaries) >= _KEPT_GLOSSARIES:
            del _glossaries[next(iter(_glossaries))]
        _glossaries[key] = Glossary(manifest, level)
    return _glossaries[key]
