"""The sentence that says at once what was recognised."""

from typing import Any

from byheart.text.quoting import one_line


def sentence(entities: list[dict[str, Any]]) -> str:
    names = list(dict.fromkeys(_told_apart(entity, entities) for entity in entities))
    if not names:
        return ""
    if len(names) == 2:
        return f"You're asking about {names[0]} and {names[1]} -- I have both."
    if len(names) > 2:
        return f"You're asking about {', '.join(names[:-1])}, and {names[-1]} -- I have all of those."
    entity = entities[0]
    kind = f", the {one_line(entity['type'])}" if entity.get("type") else ""
    ended = (
        f" ({' '.join(filter(None, ('archived', entity.get('valid_to'))))})"
        if entity["status"] == "archived"
        else ""
    )
    return f"{'You may mean' if entity['guess'] else 'Oh --'} {names[0]}{kind}{ended}."


def _told_apart(entity: dict[str, Any], entities: list[dict[str, Any]]) -> str:
    namesakes = [each for each in entities if each["name"].casefold() == entity["name"].casefold()]
    for field in ("type", "path"):
        if entity.get(field) and len({each.get(field) for each in namesakes}) == len(namesakes) > 1:
            return one_line(f"{entity['name']} ({entity[field]})")
    return one_line(namesakes[0]["name"])
