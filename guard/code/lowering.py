"""What the two languages' readers share."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from guard.code.terms import NOTHING, Term, number
from linter.syntax import Syntax

_ESCAPES = {"\\'": "'", '\\"': '"', "\\`": "`", "\\n": "\n", "\\t": "\t", "\\\\": "\\", "\\\n": ""}


class Lowering:
    """Turns tree-sitter's nodes into terms. A method `on_TYPE` reads the nodes of that type."""

    ignored: frozenset[str] = frozenset()

    def __init__(self, syntax: Syntax) -> None:
        self.text = syntax.text
        self._readers: dict[str, Callable[[Node], Term]] = {}

    def lower(self, node: Node | None) -> Term:
        if node is None:
            return NOTHING
        kind = node.type
        if (reader := self._readers.get(kind)) is None:
            reader = self._readers[kind] = getattr(self, f"on_{kind}", self.other)
        return reader(node)

    def field(self, node: Node, name: str) -> Term:
        return self.lower(node.child_by_field_name(name))

    def field_text(self, node: Node, name: str) -> str:
        found = node.child_by_field_name(name)
        return self.text(found) if found else ""

    def parts(self, node: Node | None) -> list[Term]:
        children = node.named_children if node else ()
        return [self.lower(child) for child in children if child.type not in self.ignored]

    def make(self, op: str, node: Node, text: str = "", kids: Sequence[Term] = ()) -> Term:
        return Term(op, text, kids, node.start_byte, node.end_byte)

    def other(self, node: Node) -> Term:
        kids = self.parts(node)
        return self.make(node.type, node, "" if kids else self.text(node), kids)

    def inner(self, node: Node) -> Term:
        return next(
            (self.lower(part) for part in node.named_children if part.type not in self.ignored), NOTHING
        )

    def name(self, node: Node) -> Term:
        return Term("name", self.text(node), (), node.start_byte, node.end_byte)

    def number(self, node: Node) -> Term:
        return self.make("num", node, number(self.text(node)))

    def constant(self, node: Node) -> Term:
        return self.make("const", node, "null" if node.type == "none" else node.type)

    def items(self, node: Node) -> Term:
        return self.make("list", node, "", self.parts(node))

    def spread(self, node: Node) -> Term:
        return self.make("spread", node, "", [self.inner(node)])

    def unary(self, node: Node, operator: str, operand: Term) -> Term:
        if operator == "-" and operand.op == "num":
            return self.make("num", node, f"-{operand.text}")
        return self.make("op", node, operator, [operand])

    def on_return_statement(self, node: Node) -> Term:
        return self.make("return", node, "", [self.inner(node)])

    def on_continue_statement(self, node: Node) -> Term:
        return self.make("continue", node)

    on_break_statement = on_continue_statement

    def on_while_statement(self, node: Node) -> Term:
        return self.make("while", node, "", [self.field(node, "condition"), self.field(node, "body")])

    def on_ERROR(self, node: Node) -> Term:
        return self.make("block", node, "", self.parts(node))


def unescaped(text: str) -> str:
    """The escapes that a formatter adds or removes when it changes the quotes."""
    if "\\" not in text:
        return text
    import re

    return re.sub(r"(?s)\\.", lambda escape: _ESCAPES.get(escape[0], escape[0]), text)


def joined(parts: Sequence[Term], start: int, end: int) -> Term:
    """A string with interpolations, or a plain one if they are all literals."""
    if all(part.op in ("str", "num") for part in parts):
        return Term("str", "".join(part.text for part in parts), (), start, end)
    return Term("template", "", parts, start, end)
