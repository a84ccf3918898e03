"""Every call of a file, with its callee read as a chain of names."""

from tree_sitter import Node

from linter.scopes.model import Binding, Scopes
from linter.spec.values import WRAPPERS, children
from linter.syntax import Syntax


class Call:
    """`expect(x).not.toBe(1)` has the path ("not", "toBe"), and the call `expect(x)` as its receiver.

    `root` is the name that the whole chain starts from, here "expect", and `binding` its declaration.
    """

    __slots__ = ("binding", "end", "name", "node", "path", "receiver", "root", "start")

    def __init__(self, node: Node, path: tuple[str, ...], receiver: "Call | None") -> None:
        self.node = node
        self.start = node.start_byte
        self.end = node.end_byte
        self.path = path
        self.name = path[-1] if path else ""
        self.receiver = receiver
        self.root: str = "" if receiver is None else receiver.root
        self.binding: Binding | None = None if receiver is None else receiver.binding

    @property
    def arguments(self) -> list[Node]:
        arguments = self.node.child_by_field_name("arguments")
        return children(arguments) if arguments is not None and arguments.type == "arguments" else []

    def first(self) -> "Call":
        """The call that the chain starts with."""
        call = self
        while call.receiver is not None:
            call = call.receiver
        return call


def read_calls(syntax: Syntax, scopes: Scopes) -> dict[int, Call]:
    """The calls by the byte at which they end, in the order in which they finish."""
    calls: dict[int, Call] = {}
    text, references = syntax.text, scopes.references
    for node in sorted(scopes.calls, key=lambda node: node.end_byte):
        path: tuple[str, ...] = ()
        callee = node.child(0)
        kind = callee.type
        while kind == "member_expression" or kind in WRAPPERS:
            if kind == "member_expression":
                path = (text(callee.child_by_field_name("property") or callee), *path)
                callee = callee.child(0)
            elif callee.named_child_count:
                callee = callee.named_children[0]
            else:
                break
            kind = callee.type
        reference = references.get(callee.start_byte) if kind == "identifier" else None
        if reference is not None:
            call = Call(node, (reference.name, *path), None)
            call.root, call.binding = reference.name, reference.binding
        else:
            call = Call(node, path, calls.get(callee.end_byte) if kind == "call_expression" else None)
        calls[call.end] = call
    return calls
