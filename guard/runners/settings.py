"""Read a configuration file, in any format, as a flat list of settings."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.change import Side
from guard.code.terms import SCALARS, Term, chain
from guard.concerns import is_code

_SECTION = re.compile(r"\[+([\w.:{},\- ]+)\]+\s*$")
_KEY = re.compile(r"""(\s*(?:-\s+)?)["']?([A-Za-z_][\w.\-]*)["']?\s*(?:\+?=|:(?!\S)|:(?=["'\[{\d]))\s*(.*)""")
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'([^']*)'""")


class Setting(NamedTuple):
    path: str
    keys: tuple[str, ...]
    """From the outermost table inwards."""
    values: tuple[str, ...]


def settings_in(side: Side, path: str, whole: bool) -> list[Setting]:
    return [Setting(path, keys, tuple(values)) for keys, values in _read(side, path, whole)]


def _read(side: Side, path: str, whole: bool) -> list[tuple[tuple[str, ...], list[str]]]:
    text = side.text(path)
    if whole and is_code(path):
        code = side.code(path)
        return list(_from_code(code.tree, ())) if code else []
    try:
        if whole and path.endswith(".toml"):
            import tomllib

            return list(_from_data(tomllib.loads(text), ()))
        if whole and text.lstrip().startswith("{"):
            return list(_from_data(json.loads(text), ()))
    except ValueError:
        pass  # A file with comments or in mid-edit is read line by line, like INI and YAML.
    return list(_from_lines(text))


def _from_data(data: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _from_data(value, (*keys, key))
        return
    items = data if isinstance(data, list) else [data]
    yield (
        keys,
        [
            item if isinstance(item, str) else json.dumps(item, default=str)
            for item in items
            if not isinstance(item, dict)
        ],
    )
    for item in items:
        if isinstance(item, dict):
            yield from _from_data(item, keys)


def _from_code(term: Term, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    if term.op == "call" and chain(term.kids[0])[-1] in ("append", "extend", "push") and term.kids[0].kids:
        term = Term("assign", "", [term.kids[0].kids[0], Term("list", "", term.kids[1:])])
    if term.op in ("pair", "assign", "update"):
        key, value = term.kids
        keys = (*keys, key.text)
        if not any(part.op == "dict" for part in value.walk()):
            yield keys, [part.text for part in value.walk() if part.op in SCALARS]
    for kid in term.kids:
        yield from _from_code(kid, keys)


def _from_lines(text: str) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    section: tuple[str, ...] = ()
    open_keys: list[tuple[int, str]] = []
    found: list[tuple[tuple[str, ...], list[str]]] = []
    for line in text.split("\n"):
        line = re.sub(r"(?:^|\s)(?:#|//|;\s).*", "", line[:2000])
        if header := _SECTION.match(line):
            section, open_keys = tuple(re.split("[.:]", header[1])), []
        elif key := _KEY.match(line):
            open_keys = [*(each for each in open_keys if each[0] < len(key[1])), (len(key[1]), key[2])]
            found.append(((*section, *(name for _, name in open_keys)), _values(key[3])))
        elif found and line.strip():
            found[-1][1].extend(_values(line.strip().removeprefix("- ")))
    yield from found


def _values(text: str) -> list[str]:
    if text[:1] in "[\"'" and (quoted := _QUOTED.findall(text)):
        return [double.replace("\\\\", "\\") or single for double, single in quoted]
    return list(filter(None, [text.strip("[]{}, ")]))


def line_of(text: str, *needles: str) -> int:
    """The first line that holds the first of the needles that occurs."""
    offsets = (text.find(needle) for needle in needles if needle)
    return text.count("\n", 0, next((offset for offset in offsets if offset >= 0), 0)) + 1
