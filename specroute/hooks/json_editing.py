"""Give a JSON text a new value, and leave the layout of all that has not changed as its owner wrote it."""

import json
import re
from typing import Any, NamedTuple

_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_INDENT = re.compile(r"\n([ \t]+)\S")


class _Member(NamedTuple):
    lead: str
    """The white space before it."""
    key: str | None
    label: str
    """An object's key and colon, as they are written."""
    value: Any
    text: str


def with_value(text: str, value: Any) -> str:
    """`text` must be valid JSON."""
    indent = found[1] if (found := _INDENT.search(text)) else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    return text.replace(text.strip(), _rewritten(text.strip(), value, newline, indent), 1)


def _rewritten(text: str, new: Any, margin: str, indent: str) -> str:
    """`margin` is a line break and the indentation of the line on which `text` begins."""
    old = json.loads(text)
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
        return _fresh(new, margin, indent)
    members, parts = _members(text), []
    lead = members[-1].lead
    for key, value in new.items() if isinstance(new, dict) else ((None, value) for value in new):
        same = [each for each in members if each.key == key and (key is not None or each.value == value)]
        if same:
            kept = same[-1]
            parts.append(kept.lead + kept.label + _rewritten(kept.text, value, kept.lead, indent))
        else:
            label = "" if key is None else f"{json.dumps(key)}: "
            parts.append(lead + label + _fresh(value, lead, indent))
    return text[0] + ",".join(parts) + text[len(text[:-1].rstrip()) :]


def _fresh(value: Any, margin: str, indent: str) -> str:
    if "\n" not in margin:
        return json.dumps(value, ensure_ascii=False)
    line_start = ("\r\n" if "\r\n" in margin else "\n") + margin.rpartition("\n")[2]
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", line_start)


def _members(text: str) -> list[_Member]:
    decode, members, place = json.JSONDecoder().raw_decode, [], 1
    while place < len(text):
        start = value_start = _end_of(_SPACE, text, place)
        key = None
        if text[0] == "{":
            key, key_end = decode(text, start)
            value_start = _end_of(_COLON, text, key_end)
        value, end = decode(text, value_start)
        members.append(_Member(text[place:start], key, text[start:value_start], value, text[value_start:end]))
        place = _end_of(_SPACE, text, end) + 1
    return members


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start
