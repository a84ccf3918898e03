"""JSON on the wire, and the small steps of reading one whose shape is not yet known."""

import json
from typing import Any

import msgspec

Json = dict[str, Any]


def loads(data: bytes | str) -> Any:
    try:
        return msgspec.json.decode(data)
    except ValueError:
        # The fast parser refuses the half emoji that JavaScript leaves when it cuts a text.
        return json.loads(data)


def dumps(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (UnicodeEncodeError, TypeError):
        return json.dumps(value, separators=(",", ":")).encode()


def load_object(data: bytes | str) -> Json | None:
    """The JSON object in `data`, or None if it holds anything else."""
    try:
        value = loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def objects(value: object) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(mapping: Json, *keys: str) -> Json:
    rest = dict(mapping)
    for key in keys:
        rest.pop(key, None)
    return rest


def present(mapping: Json) -> Json:
    return {key: value for key, value in mapping.items() if value is not None}


def field_of(holder: object, key: str) -> Any:
    """A field of what should be an object."""
    return holder.get(key) if isinstance(holder, dict) else None


def as_parts(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content or []


def text_of(content: object) -> str:
    """The text of a message's content, given as a string or as parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in objects(content) if isinstance(part.get("text"), str))
