"""Take the module out of a model's reply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from router.verify.demands import is_asset
from router.verify.placement import module_name

_OPENING = re.compile(
    r"(?P<indent>[ \t]*+)(?:.*[.:] ?(?=`))?(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<language>[^\s`]*+)[^`]*+"
)
_CLOSING = re.compile(r"(?:[ \t]*|(?P<code>.*[;})]))(?P<fence>`{3,}+|~{3,}+)\s*")
# Some servers put the opening tag in the prompt, so that only the closing one is in the reply.
_END_OF_REASONING = re.compile(r"</think(ing)?>")
_SCRIPT_LANGUAGE = re.compile(
    r"|javascript|typescript|react|node|(.*\.)?[cm]?[jt]sx?([:{].*)?", re.IGNORECASE
)
_EXPORTS = re.compile(r"^[ \t]*(export\s|module\.exports\b|exports\.\w)", re.MULTILINE)
_DEFAULT_EXPORT = re.compile(r"^[ \t]*export default (?:async )?(?:function |class )?(\w+)", re.MULTILINE)
_OWN_IMPORT = re.compile(r"""\b(?:from |require\()['"](\.[^'"\n]*)""")
_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]+\.[cm]?[jt]sx?\b")
_DECLARES_TESTS = re.compile(r"""^[ \t]*(test|it|describe)\(\s*['"`]""", re.MULTILINE)
_STARTS_AS_CODE = re.compile(
    r"(?:\s|//.*|/\*[\s\S]*?\*/)*+"
    r"""(import[ {*'"]|export |(const|let|var|function|class) \w+ ?[=({]|['"]use )"""
)
# A search-and-replace block with nothing to search for creates a file.
_CREATES_FILE = re.compile(r"^<<<<<<< SEARCH\r?\n=======\r?\n", re.MULTILINE)
_EDITS_FILE = re.compile(r"^(<<<<<<< SEARCH\r?\n(?!=======)|@@ .*@@|\*\*\* Update File: )", re.MULTILINE)
# A later block that is shorter than this share of an earlier one is an excerpt, not a new version.
_LEAST_SHARE_OF_A_REVISION = 0.6


class _Block(NamedTuple):
    heading: str
    """The last line of text up to and including the opening fence."""
    language: str
    code: str


def extract_code(reply: str, wanted: str | None = None) -> str:
    """The fenced block that is most likely the module, or the whole reply if it has no fence.

    `wanted` is the file name of the module or of its test, for replies that hold several files.
    """
    text = reply.removeprefix("\ufeff")
    if not _STARTS_AS_CODE.match(text) and (reasoning := _END_OF_REASONING.search(text)):
        text = _after_reasoning(text, reasoning)
    blocks = list(_fenced_blocks(text))
    if not blocks or _is_bare_module(text):
        return text
    code = _choose(blocks, module_name(wanted) if wanted else None).code
    created = _CREATES_FILE.search(code)
    return code[created.end() :].partition(">>>>>>> REPLACE")[0] if created else code


def is_edit(reply: str) -> bool:
    """Whether the reply changes part of a file, which only the client has."""
    return bool(_EDITS_FILE.search(reply))


def _after_reasoning(text: str, end: re.Match[str]) -> str:
    is_inside_code = text.count("```", 0, end.start()) % 2 and not text.lstrip().startswith("<think")
    return text if is_inside_code else text[end.end() :].lstrip()


def _is_bare_module(text: str) -> bool:
    """A module may hold a fence of its own, in a comment or a string."""
    return bool(_STARTS_AS_CODE.match(text)) and not text.rstrip().endswith("```")


def _choose(blocks: list[_Block], module: str | None) -> _Block:
    """The longest of the likeliest blocks, or its last version if the model went on to correct it."""
    merits = [_merit(block, module) for block in blocks]
    best = max(merits)
    likeliest = [block for block, merit in zip(blocks, merits, strict=True) if merit == best][::-1]
    longest = max(likeliest, key=lambda block: len(block.code))
    exported = _DEFAULT_EXPORT.findall(longest.code)
    revisions = (
        block
        for block in likeliest
        if len(block.code) >= _LEAST_SHARE_OF_A_REVISION * len(longest.code)
        and _DEFAULT_EXPORT.findall(block.code) == exported
    )
    return next(revisions) if exported else longest


def _merit(block: _Block, module: str | None) -> tuple[bool, ...]:
    """Replies also hold shell commands, styles, usage examples, other files and copies of the test."""
    first_line = block.code.lstrip().partition("\n")[0]
    label = f"{block.heading} {first_line if first_line.startswith(('//', '/*')) else ''}"
    named = set(map(module_name, _FILE_NAME.findall(label)))
    return (
        bool(_SCRIPT_LANGUAGE.fullmatch(block.language)),
        not _DECLARES_TESTS.search(block.code),
        bool(_EXPORTS.search(block.code)),
        all(module_name(imported) != module for imported in _own_scripts(block.code)),
        module is None or not named or module in named,
    )


def _own_scripts(code: str) -> Iterator[str]:
    return (module for module in _OWN_IMPORT.findall(code) if not is_asset(module))


def _fenced_blocks(text: str) -> Iterator[_Block]:
    opening: re.Match[str] | None = None
    heading = ""
    lines: list[str] = []
    for line in text.split("\n"):
        if opening is None:
            opening, lines = _OPENING.fullmatch(line), []
            heading = f"{heading} {line}" if opening else line.strip() or heading
        elif (closing := _CLOSING.fullmatch(line)) and closing["fence"].startswith(opening["fence"]):
            if closing["code"]:
                lines.append(closing["code"].removeprefix(opening["indent"]))
            yield _Block(heading, opening["language"], "\n".join(lines) + "\n")
            opening, heading = None, ""
        else:
            lines.append(line.removeprefix(opening["indent"]))
    if opening is not None:
        if any(map(str.strip, lines)):  # the reply was cut short
            yield _Block(heading, opening["language"], "\n".join(lines))
        else:  # the prompt opened the fence and the reply closed it
            yield _Block("", "", text.rstrip().removesuffix(opening["fence"]))
