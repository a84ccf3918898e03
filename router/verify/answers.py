"""Take the module out of a model's reply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCE = re.compile(r"( *)(`{3,}|~{3,})[ \t]*([^\s`]*)[^`]*")
_SCRIPT_LANGUAGE = re.compile(
    r"|javascript|typescript|react|node|(.*\.)?[cm]?[jt]sx?([:{].*)?", re.IGNORECASE
)
_EXPORTS = re.compile(r"^[ \t]*(export\s|module\.exports\b|exports\.\w)", re.MULTILINE)
_DECLARES_TESTS = re.compile(r"""^[ \t]*(test|it|describe)\(\s*['"`]""", re.MULTILINE)
_STARTS_AS_CODE = re.compile(
    r"""\s*(import[ {*'"]|export |(const|let|var|function|class) \w+ ?[=({]|['"]use )"""
)
# A search-and-replace block with nothing to search for creates a file.
_CREATES_FILE = re.compile(r"^<<<<<<< SEARCH\r?\n=======\r?\n", re.MULTILINE)
_EDITS_FILE = re.compile(r"^(<<<<<<< SEARCH\r?\n(?!=======)|@@ .*@@|\*\*\* Update File: )", re.MULTILINE)


class _Block(NamedTuple):
    language: str
    code: str


def extract_code(reply: str) -> str:
    """The fenced block that is most likely the module, or the whole reply if it has no fence."""
    text = reply.removeprefix("\ufeff")
    if text.lstrip().startswith("<think>"):
        text = text.partition("</think>")[2].lstrip()
    blocks = list(_fenced_blocks(text))
    if not blocks or _is_bare_module(text):
        return text
    code = max(reversed(blocks), key=_merit).code
    created = _CREATES_FILE.search(code)
    return code[created.end() :].partition(">>>>>>> REPLACE")[0] if created else code


def is_edit(reply: str) -> bool:
    """Whether the reply changes part of a file, which only the client has."""
    return bool(_EDITS_FILE.search(reply))


def _is_bare_module(text: str) -> bool:
    """A module may hold a fence of its own, in a comment or a string."""
    return bool(_STARTS_AS_CODE.match(text)) and not text.rstrip().endswith("```")


def _merit(block: _Block) -> tuple[bool, bool, bool, int]:
    """Replies also hold shell commands, styles, usage examples and copies of the test."""
    return (
        bool(_SCRIPT_LANGUAGE.fullmatch(block.language)),
        not _DECLARES_TESTS.search(block.code),
        bool(_EXPORTS.search(block.code)),
        len(block.code),
    )


def _fenced_blocks(text: str) -> Iterator[_Block]:
    opening: re.Match[str] | None = None
    lines: list[str] = []
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line)
        if opening is None:
            opening, lines = fence, []
        elif fence and fence[2].startswith(opening[2]) and not fence[3]:
            yield _Block(opening[3], "\n".join(lines) + "\n")
            opening = None
        else:
            lines.append(line.removeprefix(opening[1]))
    if opening is not None:
        if any(map(str.strip, lines)):  # the reply was cut short
            yield _Block(opening[3], "\n".join(lines))
        else:  # the prompt opened the fence and the reply closed it
            yield _Block("", text.rstrip().removesuffix(opening[2]))
