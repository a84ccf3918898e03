"""Parse with tree-sitter, within stated limits."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

from plumbing.errors import SpecrouteError

MAX_SOURCE_BYTES = 1024 * 1024
MAX_DEPTH = 2000

_BOM = b"\xef\xbb\xbf"
_CHUNK_BYTES = 4096
_ALWAYS_QUICK_BYTES = 8192


class SourceLimitError(SpecrouteError):
    """The source is too large, too deeply nested or too garbled to lint."""


class Syntax:
    """A source's UTF-8 bytes and the root of their syntax tree."""

    __slots__ = ("_ascii", "data", "root")

    def __init__(self, data: bytes, root: Node) -> None:
        self.data = data
        self.root = root
        self._ascii = data.decode() if data.isascii() else None  # can be sliced by byte offsets

    def text(self, node: Node) -> str:
        if self._ascii is not None:
            return self._ascii[node.start_byte : node.end_byte]
        return self.data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def ancestors(self, node: Node) -> list[Node]:
        """The nodes around `node`, innermost first. Each `Node.parent` would search from the root."""
        path = []
        current: Node | None = self.root
        while current is not None and current != node:
            path.append(current)
            current = current.child_with_descendant(node)
        return path[::-1]

    def errors(self) -> Iterator[Node]:
        """The outermost places that did not parse, in source order."""
        pending = [self.root] if self.root.has_error else []
        while pending:
            node = pending.pop()
            broken = [] if node.is_error else [child for child in node.children if child.has_error]
            if node.has_error and not broken:
                yield node
            pending += reversed(broken)

    def unread_words(self) -> set[str]:
        """The words in the places that did not parse. Scope analysis may be wrong about these names."""
        return {word for error in self.errors() for word in re.findall(r"[\w$]+", self.text(error))}

    def positions(self, offsets: Iterable[int]) -> dict[int, tuple[int, int]]:
        """Map byte offsets to 1-based lines and character columns, in one pass."""
        found = {}
        line = column = 1
        done = len(_BOM) if self.data.startswith(_BOM) else 0
        for offset in sorted(set(offsets)):
            passed = self.data[done:offset].replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if done and self.data[done - 1 : done + 1] == b"\r\n":
                passed = passed[1:]
            if breaks := passed.count(b"\n"):
                line, column = line + breaks, 1
            column += len(decode(passed[passed.rfind(b"\n") + 1 :]))
            found[offset] = line, column
            done = max(done, offset)
        return found


def encode(source: str) -> bytes:
    """The bytes that offsets refer to. A lone surrogate, which JSON can carry, survives."""
    return source.encode("utf-8", "surrogatepass")


def decode(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:  # the parser may cut a lone surrogate in two
        return data.decode("utf-8", "replace")


@cache
def load_grammar(package: str, function: str = "language") -> Language:
    """Load the compiled module alone: its package imports `importlib.resources`, a fifth of a short run."""
    found = PathFinder.find_spec(package)
    spec = found and PathFinder.find_spec(f"{package}._binding", found.submodule_search_locations)
    module = spec.loader.create_module(spec) if spec and spec.loader else import_module(package)
    return Language(getattr(module, function)())


def parse_with(
    grammars: Iterable[Language], source: str, respell: Callable[[bytes], bytes] = bytes
) -> Syntax:
    """Parse with the first grammar that fits, or else the one that leaves the least unread.

    For a second try, `respell` rewrites what the grammars lack as something of the same length.
    """
    data = encode(source)
    if len(data) > MAX_SOURCE_BYTES:
        raise SourceLimitError(
            f"too large to lint: {len(data):,} bytes, and the limit is {MAX_SOURCE_BYTES:,}"
        )
    # The grammars end a statement only at a line feed.
    readable = re.sub(rb"\r(?!\n)", b"\n", data) if b"\r" in data else data
    deadline = None
    if len(data) > _ALWAYS_QUICK_BYTES:
        # Valid code takes about a tenth of this, but recovering from errors can take quadratic time.
        deadline = time.thread_time() + 1 + 3 * len(data) / MAX_SOURCE_BYTES
    attempts = []
    for grammar in grammars:
        parser = Parser(grammar)
        for spelling in _spellings(readable, respell):
            root = (
                parser.parse(spelling).root_node
                if deadline is None
                else _parse_by(deadline, parser, spelling)
            )
            _check_depth(root)
            if not root.has_error:
                return Syntax(data, root)
        attempts.append(Syntax(data, root))
    return min(attempts, key=lambda tried: sum(1 + e.end_byte - e.start_byte for e in tried.errors()))


def _spellings(data: bytes, respell: Callable[[bytes], bytes]) -> Iterator[bytes]:
    yield data
    if (respelled := respell(data)) != data:
        yield respelled


def _parse_by(deadline: float, parser: Parser, data: bytes) -> Node:
    def read(offset: int, _: object) -> bytes:
        return data[offset : offset + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    root = parser.parse(read).root_node
    if time.thread_time() >= deadline:
        raise SourceLimitError(
            "too garbled to lint: the parser ran out of time, so this is probably not code"
        )
    deadline = float("inf")  # `Node.text` reads through the callback too
    return root


def _check_depth(root: Node) -> None:
    pending = [(root, MAX_DEPTH)]
    while pending:
        node, room = pending.pop()
        if node.descendant_count <= room:
            continue
        if room == 0:
            raise SourceLimitError(f"nested too deeply to lint: the limit is {MAX_DEPTH:,} levels of syntax")
        pending += [(child, room - 1) for child in node.children]
