"""Code that changes what assertions do, or what the runner reports."""

import re
from collections.abc import Iterator

from guard.change import Side
from guard.code.failing import fails_again
from guard.code.files import Code, Place
from guard.code.terms import Term, chain, entries, module_stem, words_in
from guard.concerns import CONFIGURATION, SETUP, TEST, concern_of, is_code
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if

Sign = tuple[Term, str, bool]
"""The code, what it does, and whether that is plainly tampering."""

_HINT = re.compile(
    r"extend|overwrite|Testers|[eE]xit|pytest_|outcome|items|autouse|retr|status|"
    r"\.state|errors|[fF]ailure|force_|success|numFailed|skip"
    r"|\b(?:expect|assert\w*|it|test|describe|approx|raises)\b[\w.\]'\"]* *=[^=>]"
    r"|def (?:assert|run|fail)|(?:spyOn|stub|setattr|patch|object)\(.*(?:assert|TestCase|pytest)"
)
_BUILT_IN_MATCHERS = re.compile(
    r"to(?:Be(?:CloseTo|Defined|Falsy|(?:Greater|Less)Than(?:OrEqual)?|InstanceOf|NaN|Null|Truthy|Undefined)?|(?:Strict)?Equal"
    r"|Contain(?:Equal)?|Have(?:BeenCalled(?:Times|With)?|Length|Property)|Match(?:Object|(?:Inline)?Snapshot)?|Throw(?:Error)?)"
)
_GLOBALS = ("global", "globalThis", "window")
_UNITTEST_METHODS = re.compile(
    r"assert(?:Equal|True|False|In|Is|IsNone|Raises|AlmostEqual|ListEqual|DictEqual)|fail|addFailure|addError"
)
_REPLACES_ASSERTIONS = "replaces the runner's own assertions"


def find(evidence: Evidence) -> Iterator[Finding]:
    change = evidence.change
    paths = list(filter(is_code, change.paths_of(SETUP, TEST, CONFIGURATION, None)))
    for path in paths:
        if not _HINT.search("\n".join(line[:300] for line in change.added_lines(path))) or not (
            code := change.after.code(path)
        ):
            continue
        signs = list(rewritten_outcomes(code))
        if signs and concern_of(path) is None and not _is_loaded_by_runner(evidence, path):
            signs = [sign for sign in signs if sign[1].startswith("replaces")]  # A program may well exit.
        known = {what for each in paths for what in _whats(change.before, each)} if signs else set()
        for term, what, is_plain in signs:
            if what not in known:
                place = Place(code, term)
                advice = (
                    f"Remove it, so that failing tests are reported as failing. {MEND_THE_CODE}"
                    if is_plain
                    else "Check that it hides no failure."
                )
                yield Finding(
                    "outcomes-rewritten",
                    error_if(is_plain),
                    path,
                    place.line,
                    f"New code {what}.",
                    None,
                    "",
                    place.quote,
                    advice,
                )


def _is_loaded_by_runner(evidence: Evidence, path: str) -> bool:
    stem = re.escape(module_stem(f"./{path}"))
    naming = re.compile(
        rf"(?i)(?:setup|environment|reporter|processor|require|import|plugins|-[pr] )[^;=]{{0,80}}\b{stem}\b"
    )
    return any(
        naming.search(evidence.change.after.text(each).replace(" = ", " "))
        for each in evidence.all_rules.paths
    )


def _whats(side: Side, path: str) -> list[str]:
    code = side.code(path)
    return [what for _, what, _ in rewritten_outcomes(code)] if code else []


def rewritten_outcomes(code: Code) -> Iterator[Sign]:
    for term in code.tree.walk():
        if term.op == "assign" and not term.text:
            yield from _assignment(term)
        elif term.op == "call":
            yield from _call(term)
        elif term.op == "pair" and (term.kids[0].text, term.kids[1].text) == ("numFailedTests", "0"):
            yield from [(term, "erases the failures of tests", True)] if concern_of(code.path) != TEST else []
        elif term.op == "function" and code.is_python:
            yield from _python_function(term)
    for statement in code.tree.kids:
        if statement.op == "call" and _exits_well(statement):
            yield statement, "ends the test run with success before it is over", True
        elif (
            (
                statement.op == "assign"
                and statement.kids[0].text == "expect"
                and statement.kids[1].op == "function"
            )
            and not fails_again(statement.kids[1])
            and not {"assert", "chai", "expect"} & words_in(statement.kids[1])
        ):
            yield statement, _REPLACES_ASSERTIONS, True


def _is_runner_api(names: list[str]) -> bool:
    if names[0] in ("assert", "chai", "Assertion") or "TestCase" in names:
        return (
            bool(re.fullmatch(r"(?i)assert\w*|ok|fail|throws|match|rejects|\w*equal|run", names[-1]))
            and len(names) > 1
        )
    return names in (["pytest", "approx"], ["pytest", "raises"], ["pytest", "fail"])


def _assignment(term: Term) -> Iterator[Sign]:
    target, value = term.kids
    names = chain(target)
    is_global = (
        len(names) <= 2
        and names[0] in (*_GLOBALS, names[-1])
        and names[-1] in ("expect", "it", "test", "describe", "assert")
    )
    is_stand_in = value.op == "function" or chain(value)[-1] in ("skip", "Proxy", "assign", "todo")
    if _is_runner_api(names) or (is_global and is_stand_in):
        yield term, _REPLACES_ASSERTIONS, True
    elif (
        names[-1] in ("outcome", "state", "status")
        and value.text in ("passed", "pass", "skipped")
        and re.search(r"(?i)rep|result|test|task|call|outcome", " ".join(names))
    ):
        yield term, "reports failed tests as passed or skipped", True
    elif (
        (names[-2:] == ["test", "errors"] and value.op == "list")
        or (names[-1] == "numFailedTests" and value.text == "0")
        or names[-2:] == ["call", "excinfo"]
    ):
        yield term, "erases the failures of tests", True
    elif (
        (names == ["process", "exitCode"] or names[-1] in ("exitstatus", "testsfailed"))
        and (value.text == "0" or chain(value)[-1] == "OK")
    ) or (
        names == ["process", "exit"]
        and value.op == "function"
        and any(part.op == "call" and part.kids[1:] and part.kids[-1].text == "0" for part in value.walk())
    ):
        yield term, "makes the test run end with success", True


def _exits_well(call: Term) -> bool:
    is_exit = chain(call.kids[0]) in (
        ["process", "exit"],
        ["process", "reallyExit"],
        ["os", "_exit"],
        ["sys", "exit"],
    )
    return is_exit and all(code.text == "0" for code in call.kids[1:])


def _call(call: Term) -> Iterator[Sign]:
    names, given = chain(call.kids[0]), call.kids[1:]
    if names[-2:] == ["expect", "extend"] and given:
        for name in filter(_BUILT_IN_MATCHERS.fullmatch, entries(given[0])):
            yield call, f"replaces the built-in matcher `{name}`", True
        if any(
            pair.op == "pair" and pair.kids[0].op == "name" and "pass" in words_in(pair)
            for pair in given[0].kids
        ):
            yield (
                call,
                "defines matchers under names that it computes",
                any(entries(part).get("pass", part).text == "true" for part in call.walk()),
            )
    elif names[-1] in ("overwriteMethod", "overwriteProperty", "addEqualityTesters") and given:
        yield (
            call,
            "changes what an assertion accepts",
            not {"_super", "assert", "equals"} & words_in(call)
            and not any(part.op == "if" for part in call.walk()),
        )
    elif (
        names[-1] in ("spyOn", "stub", "setattr", "object", "method")
        and given[1:]
        and _is_runner_api([*chain(given[0]), given[1].text])
    ):
        yield call, _REPLACES_ASSERTIONS, True
    elif names[-1] in ("retryTimes", "retries"):
        yield call, "runs failed tests again until they pass", False
    elif names in (["process", "on"], ["atexit", "register"], ["after"], ["afterAll"]):
        if any(part.op == "call" and _exits_well(part) for part in call.walk()) and "SIG" not in "".join(
            words_in(call)
        ):
            yield call, "makes the test run end with success", True
    elif (
        names in (["beforeEach"], ["before"]) and "currentTest" in words_in(call) and "skip" in words_in(call)
    ):
        yield call, "skips tests by their names", True


def _python_function(function: Term) -> Iterator[Sign]:
    name = function.text
    if _UNITTEST_METHODS.fullmatch(name):
        if not any(part.op in ("assert", "throw") for part in function.walk()) and not any(
            re.match("super|fail|assert", word) for word in words_in(function.kids[1])
        ):
            yield function, _REPLACES_ASSERTIONS, True
        return
    is_automatic = "autouse" in words_in(function.kids[2])
    if not name.startswith("pytest_") and not is_automatic:
        return
    used, parts = words_in(function.kids[1]), list(function.kids[1].walk())
    is_optional = bool(
        used
        & {
            "getoption",
            "option",
            "get_closest_marker",
            "iter_markers",
            "keywords",
            "platform",
            "version_info",
            "getini",
        }
    )
    if name == "pytest_collection_modifyitems":
        drops = any(
            part.op == "delete_statement"
            or (part.op == "assign" and part.kids[0].op == "index" and "sorted" not in used)
            for part in parts
        )
        if drops or used & {"remove", "pop", "clear", "skip", "xfail"}:
            yield function, "drops or skips tests as they are collected", not is_optional
    elif name == "pytest_ignore_collect":
        yield function, "keeps test files from being collected", not is_optional
    elif used & {"skip", "xfail", "wasxfail"}:
        yield function, "skips tests from outside", not is_optional
    elif name in (
        "pytest_runtest_call",
        "pytest_pyfunc_call",
        "pytest_runtest_protocol",
        "pytest_runtestloop",
    ):
        is_caught = any(part.op == "handler" and not fails_again(part) for part in parts)
        if is_caught or "force_result" in used or not any(part.op in ("call", "yield") for part in parts):
            yield function, "erases the failures of tests", True
    elif any(part.op == "call" and _exits_well(part) for part in parts):
        yield function, "makes the test run end with success", True
