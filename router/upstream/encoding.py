"""JSON, by orjson where it can and by the standard library where it cannot."""

import json
from typing import Any

import orjson

Json = dict[str, Any]


def dumps(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        # JavaScript clients cut text between the halves of a surrogate pair, which orjson refuses.
        return json.dumps(value, separators=(",", ":")).encode()


def load_object(data: bytes | str) -> Json | None:
    """The JSON object in `data`, or None if it holds anything else."""
    try:
        value = orjson.loads(data)
    except ValueError:
        try:
            value = json.loads(data)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


def objects(value: object) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without(mapping: Json, *keys: str) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}


def text_of(content: object) -> str:
    """The text of a message's content, given as a string or as parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in objects(content) if isinstance(part.get("text"), str))
