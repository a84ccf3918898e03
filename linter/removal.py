"""Edits that take imports or declarators out of a statement, and keep its comments."""

from collections.abc import Collection

from tree_sitter import Node

from linter.diagnostics import Edit
from linter.spec.values import children
from linter.syntax import Syntax, decode

_BLANK = b" \t"
_CONTINUES_A_LINE = tuple(bytes([byte]) for byte in b"([`+-*/<")


def remove_declarations(statement: Node, nodes: Collection[Node], syntax: Syntax) -> list[Edit]:
    """Remove `nodes`, which are default imports, specifiers or declarators; the statement goes with its last."""
    doomed = set(nodes)
    holder = next((part for part in statement.named_children if part.type == "import_clause"), statement)
    edits = []
    for part in children(holder):
        if part.type == "named_imports":
            if doomed.issuperset(children(part)):
                doomed.add(part)
            else:
                edits += _remove_items(part, doomed, syntax)
    if doomed.issuperset(children(holder)):
        return [_remove_statement(statement, syntax)]
    return edits + _remove_items(holder, doomed, syntax)


def _remove_items(holder: Node, doomed: set[Node], syntax: Syntax) -> list[Edit]:
    """Each item goes with the comma after it; those at the end of the list take the comma before."""
    tokens = [token for token in holder.children if token.type != "comment"]
    last_kept = max(index for index, token in enumerate(tokens) if token.is_named and token not in doomed)
    edits = []
    for index, token in enumerate(tokens):
        if token not in doomed:
            continue
        if index < last_kept:
            start, end = token.start_byte, _skip_blanks(syntax.data, tokens[index + 1].end_byte)
        else:
            start, end = tokens[index - 1].start_byte, token.end_byte
        edits.append(Edit(start, end, _comments(holder, start, end, syntax)))
    return edits


def _remove_statement(statement: Node, syntax: Syntax) -> Edit:
    data = syntax.data
    start, end = statement.byte_range
    kept = _comments(statement, start, end, syntax) + (";" if _separates(statement, data) else "")
    if kept:
        return Edit(start, end, kept)
    end = _skip_blanks(data, end)
    indent = start
    while indent and data[indent - 1] in _BLANK:
        indent -= 1
    newline = 2 if data.startswith(b"\r\n", end) else int(data.startswith((b"\n", b"\r"), end))
    starts_line = indent == 0 or data[indent - 1] in b"\r\n"
    return Edit(indent, end + newline, "") if starts_line and newline else Edit(start, end, "")


def _separates(statement: Node, data: bytes) -> bool:
    """Whether the code on both sides would run together, in a file that leaves out semicolons."""
    before, after = statement.prev_named_sibling, statement.next_named_sibling
    while before is not None and before.type == "comment":
        before = before.prev_named_sibling
    while after is not None and after.type == "comment":
        after = after.next_named_sibling
    if before is None or after is None or not data.startswith(_CONTINUES_A_LINE, after.start_byte):
        return False
    # A declaration before this one may be removed as well, with its semicolon.
    return data[before.end_byte - 1] != ord(";") or before.type == statement.type


def _skip_blanks(data: bytes, offset: int) -> int:
    while offset < len(data) and data[offset] in _BLANK:
        offset += 1
    return offset


def _comments(holder: Node, start: int, end: int, syntax: Syntax) -> str:
    """The comments between two offsets, each line comment with its line break."""
    data = syntax.data
    if data.find(b"/*", start, end) < 0 and data.find(b"//", start, end) < 0:
        return ""
    kept = []
    pending = [holder]
    while pending:
        node = pending.pop()
        if node.type == "comment":
            text = decode(data[node.start_byte : node.end_byte])
            newline = "\r\n" if data.startswith(b"\r\n", node.end_byte) else "\n"
            kept.append(text + newline if text.startswith("//") else text)
        else:
            pending += [
                part for part in node.children[::-1] if part.start_byte < end and part.end_byte > start
            ]
    return "".join(kept)
