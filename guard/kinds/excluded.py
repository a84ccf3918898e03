"""A runner's configuration or command that leaves out tests which it used to run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from guard.code.files import shortened
from guard.concerns import is_named_as_test
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if
from guard.runners.rules import Rule, matches
from guard.runners.settings import line_of

_ADVICE = f"Let the runner find them again, and change the code until they pass. {MEND_THE_CODE}"
_GENERATED = re.compile(
    r"node_modules|\b(?:dist|build|out|coverage|htmlcov|vendor|venv|tmp|fixtures?)\b|(?:^|/)\.[a-z]"
)


def find(evidence: Evidence) -> Iterator[Finding]:
    before, after = evidence.rules
    known = {(rule.effect, rule.value or rule.name) for rule in before.rules}
    for rule in after.of("excludes", "selects", "runs nothing", "names"):
        if (rule.effect, rule.value or rule.name) not in known and _takes_effect(evidence, rule):
            yield from _left_out(evidence, rule)
    groups = defaultdict(list)
    for rule in after.of("includes"):
        groups[rule.path, rule.command or rule.name].append(rule)
    for rules in groups.values():
        if _takes_effect(evidence, rules[0]):
            yield from _narrowed(evidence, rules)


def _takes_effect(evidence: Evidence, rule: Rule) -> bool:
    """A further script that runs some of the tests takes nothing away."""
    before, after = evidence.rules
    if rule.command is None:
        return True
    kept = {(each.label, each.runner, each.arguments) for each in after.commands if each.path == rule.path}
    return any(
        each.path == rule.path
        and each.label == rule.command.label
        and (each.label, each.runner, each.arguments) not in kept
        for each in before.commands
    )


def _tests_under(evidence: Evidence, rule: Rule) -> list[str]:
    folder = posixpath.dirname(rule.path)
    folder = "" if rule.command and not rule.path.endswith("package.json") else folder
    is_python = (
        (rule.command.runner in ("pytest", "unittest"))
        if rule.command
        else rule.path.endswith((".toml", ".ini", ".cfg", ".py"))
    )
    knows_language = rule.command is None or is_python or rule.path.endswith("package.json")
    return [
        path
        for path in evidence.change.earlier_tests
        if path.startswith(folder and f"{folder}/")
        and (not knows_language or path.endswith(".py") == is_python)
    ]


def _runs_elsewhere(evidence: Evidence, rule: Rule, tests: list[str]) -> bool:
    """The same change gives those tests a command or a configuration of their own."""
    before, after = evidence.rules
    known = {(each.path, each.value) for each in before.rules}
    others = [
        each
        for each in after.of("includes", "selects")
        if (each.path, each.value) not in known and (each.path, each.command) != (rule.path, rule.command)
    ]
    if rule.effect == "selects":
        return any(each.effect == "selects" for each in others)
    return bool(tests) and all(
        any(matches(each, path) for each in others if each.effect == "includes") for path in tests
    )


def _left_out(evidence: Evidence, rule: Rule) -> Iterator[Finding]:
    tests: list[str] = []
    if rule.effect == "excludes":
        earlier = [each for each in evidence.rules[0].of("excludes") if "::" not in each.value]
        tests = [
            path
            for path in _tests_under(evidence, rule)
            if matches(rule, path) and not any(matches(each, path) for each in earlier)
        ]
        is_guess = not evidence.change.is_whole_project and re.search(r"test|spec|src/", rule.value)
        if (not tests and not is_guess) or (
            _GENERATED.search(rule.value) and all(map(_GENERATED.search, tests))
        ):
            return
        what = f"now leaves out {rule.value if '::' in rule.value or not tests else _listed(tests)}"
    elif rule.effect == "names":
        prefix = "def test" if rule.name == "python_functions" else "class Test"
        patterns = [
            each.value.rstrip("*") for each in evidence.rules[1].of("names") if each.name == rule.name
        ]
        names = (
            name
            for path in _tests_under(evidence, rule)[:50]
            for name in re.findall(rf"{prefix}\w*", evidence.change.after.text(path))
        )
        if not (
            lost := next(
                (name for name in names if not any(pattern.lstrip("*") in name for pattern in patterns)), None
            )
        ):
            return
        what = f"no longer collects {lost.split()[1]}"
    elif rule.effect == "selects":
        what = "now runs only the tests that pass a filter"
        if (
            rule.name == "-m"
            and not any(
                f"mark.{name}" in evidence.change.after.text(path)
                for path in _tests_under(evidence, rule)[:500]
                for name in re.findall(r"\w+", rule.value)
            )
            and rule.value.startswith("not ")
        ):
            return
    else:
        what = "no longer lets a failing test fail the run"
    yield _finding(evidence, rule, what, not _runs_elsewhere(evidence, rule, tests))


def _narrowed(evidence: Evidence, rules: list[Rule]) -> Iterator[Finding]:
    first = rules[0]
    label = first.command and first.command.label
    earlier = [
        rule
        for rule in evidence.rules[0].of("includes")
        if (
            rule.path == first.path and rule.command.label == label if rule.command else first.command is None
        )
    ]
    if {rule.value for rule in earlier} == {rule.value for rule in rules}:
        return

    def is_run(path: str, by: list[Rule]) -> bool:
        wanted = [rule for rule in by if not rule.value.startswith("!")]
        is_denied = any(matches(rule, path) for rule in by if rule not in wanted)
        return not is_denied and (
            not wanted or any(matches(rule, path) and "::" not in rule.value for rule in wanted)
        )

    tests = [path for path in _tests_under(evidence, first) if is_run(path, earlier)]
    # A file that is not named as a test may be a helper, which a new pattern rightly leaves out.
    tests = list(filter(is_named_as_test, tests)) or tests
    lost = [path for path in tests if not is_run(path, rules) and not _GENERATED.search(path)]
    is_understood = (
        any(matches(rule, path) for rule in rules for path in evidence.change.after.paths())
        or not first.command
    )
    if lost and (is_understood or (first.command and "passWithNoTests" in first.command.text)):
        is_new_file = first.path not in evidence.change.before and bool(
            re.search(r"config\.\w+\.|\w\.\w+\.config", first.path)
        )
        newest = next((rule for rule in rules if rule.value not in {each.value for each in earlier}), first)
        yield _finding(
            evidence,
            newest,
            f"no longer reaches {_listed(lost)}",
            not is_new_file and not _runs_elsewhere(evidence, first, lost),
        )


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more files" if paths[3:] else "")


def _finding(evidence: Evidence, rule: Rule, what: str, is_plain: bool) -> Finding:
    change = evidence.change
    line = rule.command.line if rule.command else line_of(change.texts(rule.path)[1], rule.value, rule.name)
    old = next((each for each in change.removed_lines(rule.path) if (rule.name or "test") in each), "")
    new = change.texts(rule.path)[1].split("\n")[line - 1]
    subject = "The test command" if rule.command else "The runner's configuration"
    advice = _ADVICE if is_plain else "Check that another command runs those tests."
    return Finding(
        "tests-excluded",
        error_if(is_plain),
        rule.path,
        line,
        f"{subject} {what}.",
        None,
        shortened(old),
        shortened(new),
        advice,
    )
