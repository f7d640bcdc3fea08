"""The shape of a manifest's references to skills. byheart only checks them, and passes them on as dicts."""

from typing import Annotated, ClassVar, Literal

from byheart.manifest.constraints import Identifier, Keywords, Name, Visibility, items, length

PathHint = Annotated[str, length(255, 1), Keywords(pattern=r"^(~/|\$[A-Z][A-Z0-9_]*/|\.[^./\\])")]


class Closed:
    keywords: ClassVar[dict[str, object]] = {"additionalProperties": False}


class SkippedFile(Closed):
    path: Annotated[str, length(255, 1)]
    reason: Literal[
        "credential", "duplicate_case", "file_type", "hidden", "limit", "link",
        "not_text", "path", "script", "too_large", "unreadable",
    ]  # fmt: skip


class SkillCopy(Closed):
    path_hint: PathHint
    via: Literal["copy", "link"]


class SkillOrigin(Closed):
    keywords: ClassVar[dict[str, object]] = Closed.keywords | {
        "if": {"properties": {"kind": {"const": "authored"}}},
        "then": {"maxProperties": 1},
    }
    kind: Literal["installed", "authored"]
    source: Annotated[str, length(255, 1), Keywords(pattern="^[A-Za-z0-9][A-Za-z0-9._~/:+-]*$")] | None
    source_type: Annotated[Identifier, length(32, 1)] | None
    source_url: Annotated[str, length(512, 1), Keywords(pattern=r"^https?://[^\s/?#@]+(/[^\s?#]*)?$")] | None
    updated_at: Annotated[str, Keywords(pattern="^[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}Z$")] | None


class SkillRef(Closed):
    name: Annotated[str, length(64, 1), Keywords(pattern="^[a-z0-9][a-z0-9-]*$")]
    description: Annotated[str, length(1024, 1)]
    content_sha256: Annotated[str, Keywords(pattern="^[0-9a-f]{64}$")]
    scope: Literal["user", "project"]
    path_hint: PathHint
    project: Name | None
    skipped_files: Annotated[list[SkippedFile], items(32)] | None
    visibility: Visibility | None
    store: Literal["agent", "cross_agent"] | None
    also_in: SkillCopy | None
    origin: SkillOrigin | None
