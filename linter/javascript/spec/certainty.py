"""Decide whether a piece of code must run, without error, for the file to pass.

This is what turns a mistake into proof that no answer can pass, so every doubt counts as no.
"""

from itertools import pairwise

from tree_sitter import Node

from linter.javascript.spec.blocks import Block
from linter.javascript.spec.source import Source
from linter.javascript.spec.values import FUNCTIONS, WRAPPERS

# Each of these evaluates all of its parts and lets their errors through.
_STRAIGHT = frozenset(
    (
        *WRAPPERS,
        *("program", "statement_block", "expression_statement", "return_statement", "export_statement"),
        *("lexical_declaration", "variable_declaration", "variable_declarator", "assignment_expression"),
        *("call_expression", "new_expression", "arguments", "member_expression", "subscript_expression"),
        *("object", "pair", "array", "spread_element", "template_string", "template_substitution"),
        *(
            "jsx_element",
            "jsx_opening_element",
            "jsx_self_closing_element",
            "jsx_attribute",
            "jsx_expression",
        ),
    )
)
_EXITS = (b"return", b".skip(", b"skip()", b".todo(", b".fixme(", b"test.fail(")
_SKIPS = (b"skip", b".todo", b".fixme", b"test.fail", b"pending")
_MAX_HELPER_DEPTH = 3
_MAX_CALLERS = 5
_MAX_QUESTIONS = 500  # each one climbs the tree, and one proof is enough for a file


class MustRunAnalysis:
    def __init__(self, source: Source, blocks: list[Block]) -> None:
        self._source = source
        self._blocks = blocks
        self._running: set[int] | None = None
        self._questions = 0
        self._first_exits: dict[Node, int] = {}

    def must_run(self, node: Node, helpers: int = _MAX_HELPER_DEPTH) -> bool:
        self._questions += 1
        if self._questions > _MAX_QUESTIONS:
            return False
        chain = [node, *self._source.syntax.ancestors(node)]
        for index, (inner, outer) in enumerate(pairwise(chain), start=1):
            if outer.type not in FUNCTIONS:
                if not self._always_evaluates(outer, inner):
                    return False
            elif inner != outer.child_by_field_name("body"):
                return False
            elif chain[index + 1].type != "arguments":
                return helpers > 0 and self._helper_must_run(outer, chain[index + 1], helpers - 1)
            elif not self._callback_must_run(outer, chain[index + 2], chain[index + 3]):
                return False
        return True

    def _always_evaluates(self, outer: Node, inner: Node) -> bool:
        if outer.type == "statement_block":
            return inner.start_byte <= self._first_exit(outer)
        if outer.type in ("call_expression", "subscript_expression"):  # `a?.b(x)` may skip `x`
            head = self._source.syntax.data[max(outer.start_byte, inner.start_byte - 200) : inner.start_byte]
            return b"?." not in head
        return outer.type in _STRAIGHT

    def _first_exit(self, block: Node) -> int:
        """Where the first statement starts that might leave `block` early or skip the test."""
        if block not in self._first_exits:
            data = self._source.syntax.data
            self._first_exits[block] = block.end_byte
            for statement in block.named_children:
                is_simple = statement.type in _STRAIGHT or statement.type in (*FUNCTIONS, "comment")
                start, end = statement.byte_range
                if is_simple and statement.type not in ("return_statement", "statement_block"):
                    leaves = data[start : min(end, start + 40)].partition(b"(")[0].endswith(_SKIPS)
                else:
                    leaves = any(data.find(word, start, end) >= 0 for word in _EXITS)
                if leaves:
                    self._first_exits[block] = start
                    break
        return self._first_exits[block]

    def _callback_must_run(self, callback: Node, call_node: Node, around: Node) -> bool:
        call = self._source.calls.get(call_node.end_byte)
        if call is None or call.node != call_node:
            return False
        module = self._source.origin(call.binding)[0]
        if call.name in ("act", "waitFor") and (call.binding is None or module[:1] not in ("", ".")):
            is_immediate = call.name == "act" and callback.child(0).type != "async"
            return is_immediate or around.type in ("await_expression", "return_statement")
        return call.end in self._running_blocks()

    def _helper_must_run(self, function: Node, parent: Node, helpers: int) -> bool:
        """Whether something that must run calls the function by name, and waits for it."""
        name = (parent if parent.type == "variable_declarator" else function).child_by_field_name("name")
        scopes = self._source.scopes
        binding = None if name is None else scopes.declared_at.get(name.start_byte)
        if binding is None or binding.value != function or len(binding.declarations) > 1:
            return False
        for reference in scopes.references_to(binding)[:_MAX_CALLERS]:
            call, *around = self._source.syntax.ancestors(reference.node)
            if call.type == "call_expression":
                is_awaited = function.child(0).type != "async" or around[0].type == "await_expression"
                if is_awaited and self.must_run(call, helpers):
                    return True
        return False

    def _running_blocks(self) -> set[int]:
        """The tests that are sure to run, the suites, and the hooks of a file in which every test runs."""
        if self._running is None:
            has_focus = any(block.focused for block in self._blocks)
            tests = [block for block in self._blocks if block.kind == "test"]
            running = [t for t in tests if not (t.skipped or t.optional or (has_focus and not t.selected))]
            if self._may_skip_at_run_time(tests):
                running = []
            kinds = ("suite", "hook") if tests and len(running) == len(tests) else ("suite",)
            running += [b for b in self._blocks if b.kind in kinds and not (b.skipped or b.optional)]
            self._running = {block.call.end for block in running}
        return self._running

    def _may_skip_at_run_time(self, tests: list[Block]) -> bool:
        """`this.skip()` in a hook, or Playwright's `test.skip(condition)` in a suite."""
        declared = {block.call.end for block in self._blocks}
        skips = [
            c for c in self._source.calls.values() if c.name in ("skip", "fixme") and c.end not in declared
        ]
        return any(
            not any(t.call.start < c.start < t.call.end for t in tests) for c in skips[:_MAX_QUESTIONS]
        )
