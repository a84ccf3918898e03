"""Which file a call shows, whether it shows all of it, and the file's text within the result."""

import re
from typing import Any, NamedTuple

from linter.paths import CODE_SUFFIX, is_test_path

# A longer command writes a file; one that reads is short.
_MAX_COMMAND_LENGTH = 4000
# Claude Code stops here without saying so.
_MAX_LINES_SHOWN = 2000

_START_KEY = re.compile(r"offset|start|from", re.IGNORECASE)
_LIMIT_KEY = re.compile(r"limit|end_?line|line_?end|^end$|lines$|count", re.IGNORECASE)
_SHOWN_SUFFIX = rf"(?:{CODE_SUFFIX}|\.mdx?|\.txt|\.rst)"
_WORD = re.compile(r"""'([^'\n]*+)'|"([^"\n]*+)"|([^\s'"`;|&<>(),]++)""")
_SHOWN_FILE = re.compile(rf"{_SHOWN_SUFFIX}$", re.IGNORECASE)
_FIRST_LINES = re.compile(r"""\bsed\s+-n\s+\\?['"]?1,(\d{1,9})p|\bhead\s+(?:-n\s*|-)(\d{1,9})""")
_FILTER = re.compile(r"\b(?:sed|head|tail|grep|rg|awk|cut|diff|Select-Object|Select-String)\s")
_PLAIN_READ = re.compile(
    r"""(?:(?:ba|z)?sh -l?c ')?(?:cd [^\s;&|]+ && )?"""
    r"""(?:cat(?: -n)?|nl -ba|sed -n ['"]?(\d{1,9}),(\d{1,9})p['"]?)"""
    r""" ['"]?([\w@./][\w@./-]*)['"]?\s*"""
)
_WRAPPER = re.compile(
    r"(?:Chunk ID|Exit code|Wall time|Command): .{0,400}?\nOutput:\n|Content of \S+:\n"
    r"|<path>.{0,500}?<content>\n|<file>\n|<returncode>0</returncode>\n<output>\n",
    re.DOTALL,
)
_LINE_NUMBER = re.compile(r"^ *\d+(?:\t|→|[:|] ?|$)", re.MULTILINE)
_AFTER_NUMBERED_LINES = re.compile(r"\n(?! *\d)")
_CUT_OR_FAILED = re.compile(
    r"truncated|Showing lines|has more lines|elided|No such file|too (?:large|long)|tool_use_error"
    r"|unchanged since|content cleared|\A(?:Error|\{\"|Script |Command: |<system-reminder>)"
)


class Reading(NamedTuple):
    path: str | None = None
    filtered: bool = False
    """The tool was asked for something other than the file from its start."""
    max_lines: int | None = None

    def may_have_cut(self, source: str) -> bool:
        lines = source.rstrip("\r\n").count("\n") + 1
        return self.filtered or (self.max_lines is not None and lines >= self.max_lines - 1)


def ranged_read(path: str, fields: dict[str, Any]) -> Reading:
    numbers = {key: value for key, value in fields.items() if type(value) is int}
    if isinstance(span := fields.get("viewrange"), list) and [type(bound) for bound in span] == [int, int]:
        numbers.update(start=span[0], end=span[1])
    filtered = "pattern" in fields or any(n > 1 for key, n in numbers.items() if _START_KEY.search(key))
    limits = [value for key, value in numbers.items() if value > 0 and _LIMIT_KEY.search(key)]
    return Reading(path, filtered, min(limits, default=None))


def plain_read(command: str) -> Reading | None:
    """For a command that shows one file and does nothing else."""
    if not (found := _PLAIN_READ.fullmatch(command)):
        return None
    first, last, path = found.groups()
    return Reading(path, first not in (None, "1"), int(last) if last else None)


def likely_read(command: str) -> Reading:
    """For any command: the file that code in its output would be from."""
    if len(command) > _MAX_COMMAND_LENGTH:
        return Reading()
    paths = set(_paths_in(command))
    tests = set(filter(is_test_path, paths))
    known = tests or paths
    path = known.pop() if len(known) == 1 else None
    limits = [int("".join(match)) for match in _FIRST_LINES.findall(command)]
    return Reading(path, len(_FILTER.findall(command)) > len(limits), min(limits, default=None))


def _paths_in(command: str) -> list[str]:
    paths = []
    for single, double, plain in _WORD.findall(command):
        word = single or double or plain
        if word.startswith(
            ("cat ", "nl ", "sed ", "head ", "type ", "Get-Content ")
        ):  # A command inside a script.
            paths += _paths_in(word)
        elif _SHOWN_FILE.search(word[-8:]) and "*" not in word:
            paths.append(word)
    return paths


def without_line_numbers(result: str) -> str:
    is_numbered = _LINE_NUMBER.match(result, wrapper.end() if (wrapper := _WRAPPER.match(result)) else 0)
    return _LINE_NUMBER.sub("", result) if is_numbered else result


def whole_text(result: str, reading: Reading) -> str | None:
    """The file without a client's wrapper and line numbers, or None if some of it may be missing."""
    if reading.filtered or _CUT_OR_FAILED.search(result):
        return None
    wrapper = _WRAPPER.match(result)
    text = result[wrapper.end() if wrapper else 0 :].replace("\r\n", "\n").removesuffix("</output>")
    if first := _LINE_NUMBER.match(text):
        if first[0].strip("0 \t→:|") != "1":
            return None
        text = _LINE_NUMBER.sub("", _AFTER_NUMBERED_LINES.split(text, maxsplit=1)[0]).rstrip("\n") + "\n"
    is_cut = reading.may_have_cut(text) or (first and text.count("\n") == _MAX_LINES_SHOWN)
    return None if is_cut else text
