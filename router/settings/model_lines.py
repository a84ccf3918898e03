"""Read a model's line and version from any of the names that it goes by."""

import re

_MAKER = re.compile(r"^(.*/)?([a-z]+\.)*")
_SUFFIXES = re.compile(r"[-@]\d{4}-?\d\d-?\d\d.*|-v\d+(:\d+)?$|[:\[].*|-(latest|preview)\b")
_LONGEST_NAME = 200


def line_and_version(model: str) -> tuple[str, tuple[int, ...]]:
    """`openrouter/anthropic/claude-opus-5.5` is version (5, 5) of the line `claude-opus`."""
    bare = _SUFFIXES.sub("", _MAKER.sub("", model[-_LONGEST_NAME:].casefold()))
    return "-".join(re.findall(r"[a-z]+", bare)), tuple(map(int, re.findall(r"[0-9]+", bare)))
