"""The JSON Schema of the records. ``python -m byheart.manifest.schema`` prints ``l5.schema.json``."""

import dataclasses
import json
from functools import cache
from types import NoneType
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin, get_type_hints

from byheart.manifest.constraints import REQUIRED, Keywords
from byheart.manifest.records import Manifest


@cache
def json_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}
    root = _object(Manifest, definitions)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$id": "https://bourdon.ai/schema/L5_manifest_v0.1.json",
        "title": "L5 manifest",
        **root,
        "$defs": definitions,
    }


def _object(record: type, definitions: dict[str, Any]) -> dict[str, Any]:
    defaulted = {
        field.name
        for field in (dataclasses.fields(record) if dataclasses.is_dataclass(record) else ())
        if (field.default, field.default_factory) != (dataclasses.MISSING, dataclasses.MISSING)
    }
    properties, required = {}, []
    for name, hint in get_type_hints(record, include_extras=True).items():
        if name == "extra" or get_origin(hint) is ClassVar:
            continue
        optional = NoneType in get_args(hint)
        properties[name] = _schema(get_args(hint)[0] if optional else hint, definitions)
        if REQUIRED in get_args(hint) or not (optional or name in defaulted):
            required.append(name)
    return {
        "type": "object",
        **({"required": required} if required else {}),
        "properties": properties,
        **getattr(record, "keywords", {}),
    }


def _schema(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        shape = next((argument for argument in arguments[1:] if isinstance(argument, type)), arguments[0])
        limits = [argument.keywords for argument in arguments[1:] if isinstance(argument, Keywords)]
        return _schema(shape, definitions) | {
            key: value for argument in limits for key, value in argument.items()
        }
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0], definitions)}
    if hint is str:
        return {"type": "string"}
    definitions[hint.__name__] = _object(hint, definitions)
    return {"$ref": f"#/$defs/{hint.__name__}"}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
