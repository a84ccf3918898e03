"""JSON on the wire, and the small steps of reading one whose shape is not yet known."""

import re
from typing import Any

import msgspec

Json = dict[str, Any]


# An escaped backslash, or a whole pair, is matched only so that the search steps over it.
_HALF_CHARACTER = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE)
_NO_NUMBER = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
_SURROGATE = re.compile("[\ud800-\udfff]")


def loads(data: bytes | str, nan_as_null: bool = False) -> Any:
    """JavaScript leaves half an emoji where it cuts a text. A provider would refuse that on every turn."""
    try:
        return msgspec.json.decode(data)
    except ValueError:
        text = data.encode(errors="replace") if isinstance(data, str) else data
        if nan_as_null:
            text = _NO_NUMBER.sub(lambda found: found[1] or b"null", text)
        return msgspec.json.decode(_HALF_CHARACTER.sub(lambda found: found[1] or rb"\ufffd", text))


def dumps(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # the same half, in a text that did not come through `loads`
        return msgspec.json.encode(_with_whole_characters(value))


def _with_whole_characters(value: object) -> object:
    if isinstance(value, dict):
        return {_with_whole_characters(key): _with_whole_characters(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_with_whole_characters, value))
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value


def load_object(data: bytes | str) -> Json | None:
    """The JSON object in `data`, or None if it holds anything else."""
    try:
        value = loads(data, nan_as_null=True)  # a server in Python may write one into a sound answer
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
