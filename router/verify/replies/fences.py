"""The fenced blocks of a reply.

markdown-it reads the lists and quotes. Its rule for fences is replaced, because models go beyond CommonMark:
they open and close fences in the middle of a line, use tags for fences, and put a fence into a comment.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from router.verify.replies.code_signs import CodeSigns

_TAGS = "source|sourcecode|code|codeblock|pre|file|answer|solution"
_OPENING = re.compile(
    rf"""(?P<lead>(?!>).*?(?:[.:>\]▷]|\*\*)[ ]?(?=```))??(?P<fence>`{{3,}}+|~{{3,}}+)(?P<info>[^`]*+)
       | (?:<pre>)?<(?P<tag>{_TAGS})(?P<attributes>[ ][^<>]*+)?>""",
    re.VERBOSE,
)
_CLOSING = re.compile(r"(?P<code>.*[;})])?(?P<fence>`{3,}+|~{3,}+)(?: *<[^<>]*+>| +\S+ .*)?")
_NESTS_FENCES = re.compile(r"\s*+(markdown|mdx?|\S*\.md)\b", re.IGNORECASE)
# Each look past a closing fence reads on, so a cap for the whole reply keeps the time linear.
_MOST_LOOKS_AHEAD = 64


class Block(NamedTuple):
    start: int
    end: int
    """Lines of the reply, with the fences."""
    lead: str
    """What the opening line says before the fence."""
    info: str
    code: str
    is_tagged: bool


class _Closing(NamedTuple):
    line: int
    code: str = ""
    """What stands on that line before the fence."""


@dataclass
class _Reading:
    signs: CodeSigns
    looks_left: int = _MOST_LOOKS_AHEAD


def fenced_blocks(text: str, signs: CodeSigns) -> list[Block]:
    tokens = _parser().parse(text, {"reading": _Reading(signs)})
    return [token.meta["block"] for token in tokens if token.type == "fence"]


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero").enable(["blockquote", "list", "fence"]).disable(["inline", "text_join"])
    parser.block.ruler.at("fence", _fence_rule, {"alt": ["paragraph", "blockquote", "list"]})
    parser.parse("warm")  # it compiles its rules on first use, without a lock
    return parser


def _fence_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    opening = _OPENING.fullmatch(_line(state, start))
    if opening is None or (opening["tag"] and _wraps_a_fence(state, start, end)):
        return False
    if not silent:
        closing = _closing(state, opening, start, end)
        state.line = min(closing.line + 1, end)
        info = (opening["info"] or opening["attributes"] or "").strip()
        code = _code(state, start, closing)
        block = Block(start, state.line, opening["lead"] or "", info, code, bool(opening["tag"]))
        state.push("fence", "code", 0).meta["block"] = block
    return True


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _code(state: StateBlock, start: int, closing: _Closing) -> str:
    lines = state.getLines(start + 1, closing.line, state.sCount[start], True)
    return f"{lines}{closing.code}\n" if closing.code else lines


def _wraps_a_fence(state: StateBlock, start: int, end: int) -> bool:
    """Such a tag is no fence itself. An answer's tag may also hold prose before its fence."""
    is_answer = _line(state, start).startswith(("<answer", "<solution"))
    lines = filter(None, (_line(state, number) for number in range(start + 1, min(end, start + 20))))
    return any(map(_OPENING.fullmatch, lines if is_answer else [next(lines, "")]))


def _closing(state: StateBlock, opening: re.Match[str], start: int, end: int) -> _Closing:
    """The first closing fence, unless it is in a comment or a string of code that a later one completes."""
    reading: _Reading = state.env["reading"]
    closings = _closings(state, opening, start, end)
    first = next(closings)
    if not reading.looks_left or not reading.signs.is_open(shortest := _code(state, start, first)):
        return first
    for later in closings:
        reading.looks_left -= 1
        if not reading.signs.is_open(code := _code(state, start, later)):
            return later if reading.signs.is_code(code) and not reading.signs.is_code(shortest) else first
        if not reading.looks_left:
            break
    return first


def _closings(state: StateBlock, opening: re.Match[str], start: int, end: int) -> Iterator[_Closing]:
    nests, is_nested = _NESTS_FENCES.match(opening["info"] or ""), False
    shorter: list[_Closing] = []
    for number in range(start + 1, end):
        line = _line(state, number)
        if opening["tag"]:  # markup in the code is indented further
            is_closing = line in (f"</{opening['tag']}>", f"</{opening['tag']}></pre>")
            if is_closing and state.sCount[number] <= state.sCount[start]:
                yield _Closing(number)
        elif (found := _CLOSING.fullmatch(line)) and found["fence"].startswith(opening["fence"]):
            if not is_nested:
                yield _Closing(number, found["code"] or "")
            is_nested = False
        elif nests and line.startswith(opening["fence"]):
            is_nested = True
        elif found and not nests and found["fence"][0] == opening["fence"][0]:
            shorter.append(_Closing(number, found["code"] or ""))
        elif shorter and line.startswith(opening["fence"]):  # the next block opens
            break
    yield from shorter  # models also close a long fence with a short one
    yield _Closing(end)  # the reply was cut short
