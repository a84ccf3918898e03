"""How sure it is that a piece of code runs, and that its exception fails the file."""

import re
from bisect import bisect_left
from enum import IntEnum
from itertools import pairwise

from tree_sitter import Node

from linter.python.definitions import Definition, parametrized_names, required_parameters
from linter.python.grammar import arguments, parts
from linter.python.packages import PYTEST_FIXTURES
from linter.python.reading import Module

# Whoever runs one of these runs all its parts.
_EAGER = frozenset(
    {"module", "block", "expression_statement", "assignment", "augmented_assignment", "return_statement"}
    | {"call", "argument_list", "keyword_argument", "attribute", "subscript", "slice", "await"}
    | {"binary_operator", "unary_operator", "not_operator", "parenthesized_expression", "named_expression"}
    | {"list", "tuple", "set", "dictionary", "pair", "expression_list", "list_splat", "dictionary_splat"}
    | {"string", "concatenated_string", "interpolation", "with_clause", "with_item", "as_pattern"}
    | {"decorated_definition", "decorator", "class_definition", "parameters", "default_parameter"}
)
# These run this many of their first parts for sure.
_EAGER_PARTS = {"comparison_operator": 2} | dict.fromkeys(
    ("assert_statement", "boolean_operator", "if_statement", "while_statement", "with_statement"), 1
)
_USUALLY_RUN = re.compile(
    r"(?:for|with|assert)_statement|for_in_clause|.*_comprehension|generator_expression"
)
_CATCHING = re.compile(r"raises|suppress|Error|Exception", re.IGNORECASE)
_LEAVING = re.compile(rb"\b(?:return|yield)\b|(?i:skip|xfail|exit|require)\w{0,40}(?:\(|Test)")
_SKIPPING = re.compile(
    rb"(?i:skip|xfail|exit|require)\w{0,40}(?:\(|Test)|__test__|load_tests|pytestmark\b(?! = )"
)
_HARMLESS_MARK = re.compile(
    r"pytest\.mark\.(?:parametrize|asyncio|anyio|django_db)|(?:unittest\.)?mock\.patch(?:\.\w+)?"
)
_PLAIN_BASES = ("object", "unittest.TestCase", "unittest.IsolatedAsyncioTestCase")


class Reach(IntEnum):
    DOUBTFUL = 0  # a branch, a `try`, an annotation, a skipped test, or a function that nothing may call
    LIKELY = 1
    SURE = 2


class MustRunAnalysis:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._tests = {
            test.node: test
            for test, case in zip(module.tests, module.facts.cases, strict=True)
            if not case.skipped
        }
        self._leavings = [found.start() for found in _LEAVING.finditer(module.syntax.data)]
        self._set_up_may_skip = self._skips_outside_tests()

    def reach(self, node: Node) -> Reach:
        reach = Reach.LIKELY if self._set_up_may_skip else Reach.SURE
        for inner, outer in pairwise([node, *self._module.syntax.ancestors(node)]):
            if outer.type == "function_definition" and inner.type == "block":
                test = self._tests.get(outer)
                if test is None or test.is_conditional:
                    return Reach.DOUBTFUL
                leaves = bisect_left(self._leavings, node.start_byte) > bisect_left(
                    self._leavings, outer.start_byte
                )
                return reach if self._is_collected(test) and not leaves else min(reach, Reach.LIKELY)
            reach = min(reach, self._step(inner, outer))
        return reach

    def _step(self, inner: Node, outer: Node) -> Reach:
        kind = outer.type
        if (
            kind in _EAGER
            or kind == "function_definition"
            or inner in parts(outer)[: _EAGER_PARTS.get(kind, 0)]
        ):
            return Reach.SURE
        if kind == "with_statement" and _CATCHING.search(self._module.syntax.text(parts(outer)[0])):
            return Reach.DOUBTFUL
        return Reach.LIKELY if _USUALLY_RUN.fullmatch(kind) else Reach.DOUBTFUL

    def _skips_outside_tests(self) -> bool:
        data, tests = self._module.syntax.data, self._module.tests
        starts = [test.node.start_byte for test in tests]
        for found in _SKIPPING.finditer(data):
            index = bisect_left(starts, found.start()) - 1
            in_a_test = index >= 0 and found.start() < tests[index].node.end_byte
            line = data[max(found.start() - 40, 0) : found.start()].rpartition(b"\n")[2]
            if not in_a_test and not line.lstrip().startswith(b"@"):
                return True
        return len(self._module.scopes.module.bindings.get("pytestmark", ())) > 1

    def _is_collected(self, test: Definition) -> bool:
        """Whether pytest runs it, whatever the fixtures, base classes and marks of other files do."""
        syntax, scopes = self._module.syntax, self._module.scopes
        names = [name for name, _ in test.marks]
        if not all(map(_HARMLESS_MARK.fullmatch, names)) or not all(map(self._has_plain_rows, test.marks)):
            return False
        if syntax.data.startswith(b"async", test.node.start_byte) and not any("io" in name for name in names):
            return False
        bindings = scopes.module.bindings
        if len(bindings.get((*test.classes, test)[0].name, ())) > 1 or len(test.classes) > 1:
            return False
        for holder in test.classes:
            bases = {scopes.dotted(base) for base in holder.bases}
            is_named_so = holder.name.startswith("Test") and "__init__" not in scopes.bound_names
            if not bases.issubset(_PLAIN_BASES) or not (is_named_so or bases - {"object"}):
                return False
        own = PYTEST_FIXTURES | (parametrized_names(test, syntax) or set())
        defined = {each.name for each in self._module.definitions}
        return all(name in own or name in defined for name in map(syntax.text, required_parameters(test)))

    def _has_plain_rows(self, mark: tuple[str, Node]) -> bool:
        """A test with no rows is skipped, and so may be a row with marks."""
        name, node = mark
        if name != "pytest.mark.parametrize":
            return True
        rows = [given for given in arguments(node)[1:2] if given.type in ("list", "tuple")]
        return bool(rows and parts(rows[0])) and not re.search(
            r"marks|\*\w", self._module.syntax.text(rows[0])
        )
