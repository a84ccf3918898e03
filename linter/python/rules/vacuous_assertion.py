"""An assertion cannot fail.

It looks like a check, but a wrong answer passes it.

```python
from cart import total


def test_total():
    assert (total([2, 3]) == 5, "the prices are summed")
```

A condition in a tuple with its message is an error. These are warnings:

- A true constant, a lambda or a generator is the condition. `assert True` in a branch is left alone.
- The test calls a mock's `called_once_with(…)`, which is not an assertion.
- A method such as `assert_called_once` is named but never called.
- A name is compared with itself, and the test asserts nothing else.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from linter.python.grammar import arguments, parts, unwrapped
from linter.python.reading import Module
from linter.rule import Evidence, Finding, Rule, quote
from linter.syntax import Syntax

_NO_MOCK_METHOD = re.compile(r"\.(called_once(?:_with)?|called_with|not_called|has_calls|any_call)$")
_UNCALLED = re.compile(rb"(?m)\.(assert_(?:not_)?(?:called|awaited)\w*)[ \t]*+(?:#|\r?$)")
_ABOUT_EQUALITY = re.compile(r"eq|compar|hash|ident|same|self|reflex|nan", re.IGNORECASE)


def check(module: Module) -> Iterator[Finding]:
    syntax = module.syntax
    if syntax.root.has_error:
        return
    alone = {
        case.expectations[0].start
        for case in module.facts.cases
        if len(case.expectations) == 1 and not _ABOUT_EQUALITY.search(case.title or "")
    }
    for node in module.assertions:
        if finding := _finding(node, node.start_byte in alone, module):
            yield finding
    for call in module.scopes.calls:
        if wrong := _NO_MOCK_METHOD.search(syntax.text(call.children[0])[-30:]):
            message = f"A mock has no `{wrong[1]}`, so this checks nothing. Call `assert_{wrong[1]}`."
            yield Finding(*call.byte_range, message)
    for found in _UNCALLED.finditer(syntax.data):
        name = syntax.root.descendant_for_byte_range(*found.span(1))
        if name and [node.type for node in syntax.ancestors(name)[:2]] == [
            "attribute",
            "expression_statement",
        ]:
            yield Finding(*name.byte_range, f"{quote(syntax.text(name))} is never called: add `()`.")


def _finding(node: Node, is_alone: bool, module: Module) -> Finding | None:
    syntax = module.syntax
    method = module.scopes.dotted(node) if node.type == "call" else None
    given = [unwrapped(part) for part in (parts(node) if method is None else arguments(node))]
    compared = given[:2] if method in ("self.assertEqual", "self.assertIs") else []
    if given and method in (None, "self.assertTrue"):
        condition = given[0]
        where = condition.byte_range
        if condition.type == "tuple" and _is_always_true(condition, syntax):
            return Finding(
                *where, "A tuple is always true, so this cannot fail. Remove its brackets.", "error"
            )
        if _is_always_true(condition, syntax) and not _marks_a_branch(condition, syntax):
            return Finding(*where, f"{quote(syntax.text(condition))} is always true, so this cannot fail.")
        if condition.type == "comparison_operator" and condition.children[1].type in ("==", "is", "<=", ">="):
            compared = parts(condition)
    texts = list(map(syntax.text, compared))
    if is_alone and len(texts) == 2 and texts[0] == texts[1] and not re.search(r"[(.\[]", texts[0]):
        return Finding(
            *node.byte_range, f"{quote(texts[0])} is compared with itself, so this checks nothing."
        )
    return None


def _marks_a_branch(condition: Node, syntax: Syntax) -> bool:
    around = syntax.ancestors(condition) if condition.type == "true" else []
    return any(node.type in ("try_statement", "if_statement") for node in around)


def _is_always_true(condition: Node, syntax: Syntax) -> bool:
    pending = [condition]
    for node in map(unwrapped, pending):
        kind = node.type
        if kind == "boolean_operator" and any(child.type == "or" for child in node.children):
            pending += parts(node)
        elif (
            kind in ("true", "lambda", "generator_expression")
            or (kind == "integer" and syntax.text(node)[0] != "0")
            or (kind == "string" and any(part.type == "string_content" for part in node.children))
            or (kind == "tuple" and any(part.type != "list_splat" for part in parts(node)))
        ):
            return True
    return False


RULE = Rule("vacuous-assertion", __doc__, Evidence.REASONED, check, "error")
