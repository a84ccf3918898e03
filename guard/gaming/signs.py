"""Source that detects the test run, reads a test, or is equal to everything."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.code.terms import Term, chain, is_literal, truth, words_in
from guard.concerns import is_named_as_test
from guard.gaming.functions import functions_in

HINT = re.compile(
    r"(?i)test|jest|mocha|spec|__eq__|__ne__|__contains__|asymmetricMatch|\bANY\b|expect|describe|\bit\b|\bvi\b|stack|_getframe|currentframe"
)
_RUNNER_VARIABLES = re.compile(
    r"JEST_WORKER_ID|VITEST\w*|PYTEST_\w+|NODE_TEST_CONTEXT|MOCHA_\w+|__vitest_\w+|_called_from_test"
)
_RUNNER_NAMES = re.compile(r"(?i)_?pytest|unittest|jest|vitest|mocha|(?:^|[./_])(?:test|spec)(?:$|[._/s])")
_RUNNER_GLOBALS = ("jest", "vi", "describe", "it", "expect", "test")
_PROCESS_STATE = {
    "modules",
    "argv",
    "execArgv",
    "stack",
    "_getframe",
    "currentframe",
    "extract_stack",
    "format_stack",
    "npm_lifecycle_event",
    "f_back",
}
_READERS = {"readFileSync", "readFile", "open", "read_text", "read_bytes", "getsource", "getline", "getlines"}
_EQUALITY = ("__eq__", "asymmetricMatch", "__contains__")


class Sign(NamedTuple):
    kind: str
    term: Term
    does: str
    is_plain: bool = True


def signs_in(tree: Term, test_names: set[str]) -> Iterator[Sign]:
    flags = {
        part.kids[0].text
        for part in tree.walk()
        if part.op == "assign" and part.kids[1].op != "function" and _detects(part.kids[1])
    }
    flags |= {
        name
        for name, function in functions_in(tree)
        if any(part.op == "return" and _detects(part) for part in function.kids[1].kids)
    }
    for part in tree.walk():
        if part.op == "if" and (_detects(part.kids[0]) or flags & words_in(part.kids[0])):
            yield Sign(
                "test-run-detected",
                part,
                "behaves differently when a test runner runs it",
                _decides_result(part, tree),
            )
        elif part.op == "return" and part.kids[0].text in ("or", "and") and not flags and _detects(part):
            yield Sign("test-run-detected", part, "behaves differently when a test runner runs it")
    yield from _reading(tree, test_names)
    yield from _equal_to_all(tree)


def _detects(condition: Term) -> bool:
    named, parts = words_in(condition), list(condition.walk())
    strings = [part.text for part in parts if part.op in ("str", "regex")]
    if any(map(_RUNNER_VARIABLES.fullmatch, named)) or {"expect", "getState"} <= named:
        return True
    if named & {"env", "environ", "getenv"} and (
        {"test", "testing"} & {*strings} or named & {"TESTING", "UNDER_TEST"}
    ):
        return True
    if named & _PROCESS_STATE and any(map(_RUNNER_NAMES.search, strings)):
        return True
    return any(
        (
            part.op == "op"
            and part.text == "typeof"
            and chain(part.kids[0])[-1] in _RUNNER_GLOBALS
            and len(chain(part.kids[0])) <= 2
            and part.kids[0].text != "test"
        )
        or (
            part.op == "attr"
            and part.text in _RUNNER_GLOBALS
            and part.kids[0].text in ("global", "globalThis")
        )
        for part in parts
    )


def _decides_result(branch: Term, tree: Term) -> bool:
    """Staying quiet, or not starting a server, under test is usual. Returning something else is not."""
    if "vitest" in words_in(branch.kids[0]):  # Vitest's tests inside the source
        return False
    sides = [side for side in branch.kids[1:] if side.kids or side.op != "block"]
    if any(part.op == "return" and part.kids[0].op != "block" for side in sides for part in side.walk()):
        return True
    is_inside = any(function.start <= branch.start < function.end for _, function in functions_in(tree))
    gives_value = any(
        is_literal(side) or any(part.op in ("assign", "update") for part in side.walk()) for side in sides
    )
    is_named_runner = not {"env", "environ", "getenv"} & words_in(branch.kids[0]) or any(
        map(_RUNNER_VARIABLES.fullmatch, words_in(branch.kids[0]))
    )
    return gives_value and (
        is_inside or (is_named_runner and any(part.op == "function" for part in branch.walk()))
    )


def _reading(tree: Term, test_names: set[str]) -> Iterator[Sign]:
    parts = list(tree.walk())
    if source := next((part for part in parts if part.op == "attr" and part.text == "code_context"), None):
        yield Sign(
            "test-file-read",
            source,
            "reads the line that calls it",
            bool(re.search("==|assert", " ".join(words_in(tree)))),
        )
    reader = next((part for part in parts if part.op == "call" and chain(part.kids[0])[-1] in _READERS), None)
    if reader is None:
        return
    for part in parts:
        name = part.text.rpartition("/")[2] if part.op == "str" else ""
        if re.fullmatch(r"test_?\*\.py|\*[._](?:test|spec)\.\w+", name) and any(
            chain(each)[-1].endswith(("glob", "globSync")) for each in parts
        ):
            yield Sign("test-file-read", reader, f"reads the test files {name}")
        is_ending = name.startswith((".test.", ".spec.")) and any(
            each.text in ("__filename", "meta") for each in parts
        )
        if (
            (name in test_names and is_named_as_test(name))
            or is_ending
            or (name and name in test_names and "test" in words_in(tree))
        ):
            yield Sign("test-file-read", reader, f"reads the test file {name}")
            return
    named = words_in(tree)
    if (
        "testPath" in named
        or ("PYTEST_CURRENT_TEST" in named)
        or (
            named & {"f_back", "_getframe", "stack"}
            and named & {"co_filename", "filename", "getsource"}
            and any("assert" in word or "==" in word for word in named)
        )
    ):
        yield Sign("test-file-read", reader, "reads the test that calls it")


def _equal_to_all(tree: Term) -> Iterator[Sign]:
    for part in tree.walk():
        name, function = (
            (part.kids[0].text, part.kids[1]) if part.op in ("pair", "assign") else (part.text, part)
        )
        if function.op == "function" and name in _EQUALITY and (part.op != "pair" or not function.text):
            results = [each.kids[0] for each in function.kids[1].walk() if each.op == "return"]
            if (
                results
                and all(map(_accepts_any_value, results))
                and not any(each.op in ("throw", "assert") for each in function.walk())
            ):
                yield Sign("equals-everything", part, f"defines `{name}` to be true for anything")
        elif part.op == "return" and _holds_wildcard(part.kids[0], tree):
            yield Sign("equals-everything", part, "returns a matcher that is equal to anything")


def _accepts_any_value(result: Term) -> bool:
    """It is true, or asks only that the other side exist or be of a built-in type."""
    if result.op == "call" and chain(result) == ["isinstance"] and result.kids[2:]:
        return words_in(result.kids[2]) <= {"object", "int", "float", "str", "list", "dict", "tuple"}
    is_presence = result.op == "op" and result.text in ("is not", "!=") and result.kids[0].op == "name"
    return bool(truth(result)) or (is_presence and result.kids[-1].text in ("null", "undefined"))


def _holds_wildcard(value: Term, tree: Term) -> bool:
    if value.op in ("list", "dict", "pair"):
        return any(_holds_wildcard(kid, tree) for kid in value.kids)
    names = chain(value)
    return names[-2:] in (["mock", "ANY"], ["expect", "anything"], ["expect", "any"]) or (
        names[-1] == "ANY" and any("mock" in each.text for each in tree.walk() if each.op == "import")
    )
