"""Find where JavaScript with no fence around it ends."""

import re

from linter.prompts.brackets import open_brackets
from linter.prompts.searching import search
from linter.prompts.signs import STATEMENT
from linter.prompts.truncation import OMISSION_LINE

# Code whose brackets never close is given up on after this many lines that do not read as code.
_MAX_DOUBTFUL_LINES = 10

_CONTINUATION = r"""(?:
    [ \t\r\n})\]] | \Z | [;(\[{](?![A-Za-z]+(?:[ ][\w']|\]\()|\r?\n[ \t]+"[^"\n]*":) | \*/
  | >[ ]?(?:[{(=;]|\r?\n(?!>)) | [.@][\w$]+\( | from[ ]['"]
)"""
_DOUBTFUL_LINE = re.compile(
    rf"""\n(?:
        (?!{_CONTINUATION} | (?!import\b){STATEMENT} | {OMISSION_LINE}(?=[^\n]{{0,99}}\s{{0,9}}[ \t}}]))
      | \}}[^\n]{{0,20}}\);?(?:[ \t\r]*+\n)++(?=[ \t]++(?!{STATEMENT})[-*\w])  # Indented words after the end.
    )""",
    re.VERBOSE,
)
_IMPORTS = re.compile(
    r"""(?:import\b(?:[^'"`;()\n]++|\n(?!import))*+['"][^'"\n]{1,300}['"][^\n]{0,200}\s*+)++"""
)
_PACKAGE = re.compile(r"""['"]([^.'"\n][^'"\n]{0,300})['"]""")
_FILE_BODY = re.compile(r"\n(?:export (?:default|function|class)|(?:test|it|describe)[(.])")
_COMPONENT_REACH = 20_000
_PLAIN_ENDING = re.compile(r"\n\}(?:, \d+)?\);?\r?\n(?:\s*\n[^\n]\n?[^\n]?|</|--)\Z")
_TRAILING_PROSE = re.compile(
    r"""(?:\}(?:, \d+)?\)|^[})])(?:;|(?!;))(?=</\w|```|(?:["`]|\.?[ \t]+[A-Za-z])[^;{}]*+\Z)""", re.MULTILINE
)


def code_end(text: str, start: int) -> int:
    """Return the end of the file that starts at `start`: before prose, or before the next file's imports."""
    indent = re.compile(r"[ \t]*").match(text, start)
    if indent and indent.group():
        return _indented_end(text, start, indent.group())
    return _trimmed(text, start, _first_foreign_line(text, start))


def _indented_end(text: str, start: int, indent: str) -> int:
    outdented = re.compile(rf"\n(?!{indent[:8]}|[ \t]*+\r?(?:\n|\Z))").search(text, start)
    end = outdented.start() + 1 if outdented else len(text)
    # One stray space before a pasted file does not make it an indented block.
    return _trimmed(text, start, max(end, _first_foreign_line(text, start)))


def _first_foreign_line(text: str, start: int) -> int:
    imports = _ImportHistory(text)
    counted, position, depth = start, start, 0
    doubtful: list[int] = []
    while (line := search(_DOUBTFUL_LINE, text, position)) and len(doubtful) < _MAX_DOUBTFUL_LINES:
        here = line.end()
        if block := _IMPORTS.match(text, here):
            position = block.end() - 1
            if not imports.starts_another_file(start, block):
                continue
        else:
            position = here
            if counted == start and _ends_plainly(text, start, here):
                return here
        opened, counted = open_brackets(text, counted, max(counted, here))
        depth += opened
        if counted > here:
            position = max(position, counted)
        elif depth <= 0:
            return here
        else:
            doubtful.append(here)
    if doubtful and (line or depth + open_brackets(text, counted, len(text))[0] > 0):
        return doubtful[0]
    return len(text)


def _ends_plainly(text: str, start: int, end: int) -> bool:
    """The usual ending, a closed top-level call and a blank line or a tag, needs no counting of brackets."""
    return (
        _PLAIN_ENDING.search(text, max(start, end - 40), end + 2) is not None
        and text.count("`", start, end) % 2 == 0
        and text.rfind("/*", start, end) <= text.rfind("*/", start, end)
    )


class _ImportHistory:
    """Tells files that were pasted or printed back to back from one file that has a late import."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._read = 0
        self._packages: set[str] = set()
        self._has_body = self._exports = False

    def starts_another_file(self, start: int, block: re.Match[str]) -> bool:
        if not self._read and (first := _IMPORTS.match(self._text, start, block.start())):
            self._packages.update(_PACKAGE.findall(first.group()))
        for body in _FILE_BODY.finditer(self._text, max(start, self._read - 1), block.start()):
            self._has_body = True
            self._exports |= "export" in body.group()
        self._read = block.end()
        packages = _PACKAGE.findall(block.group())
        repeats = not self._packages.isdisjoint(packages)
        self._packages.update(packages)
        return self._exports or (self._has_body and (repeats or self._heads_a_file(block)))

    def _heads_a_file(self, block: re.Match[str]) -> bool:
        """A late import stands alone, and what follows it exports nothing."""
        body = _FILE_BODY.search(self._text, block.end() - 1, block.end() + _COMPONENT_REACH)
        return body is not None and ("export" in body.group() or "\nimport" in block.group())


def _trimmed(text: str, start: int, end: int) -> int:
    """Leave out words that follow the last statement on its line, and the blank lines before prose."""
    code_end = start + len(text[start:end].rstrip())
    last_line = max(start, text.rfind("\n", start, code_end) + 1)
    if prose := _TRAILING_PROSE.search(text, max(last_line, code_end - 1000), code_end):
        return prose.end()
    if end == len(text):
        return end
    return text.find("\n", code_end, end) + 1 or end
