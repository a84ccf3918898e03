"""What the configuration files and the commands on one side of a change tell the runners."""

import re
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from guard.change import Side
from guard.runners.commands import Command, commands_in
from guard.runners.settings import Setting, settings_in

Effect = Literal["excludes", "includes", "selects", "runs nothing", "floor", "uncovered", "maps", "names"]

_SETTINGS: dict[str, Effect] = {
    **dict.fromkeys(("testPathIgnorePatterns", "modulePathIgnorePatterns", "exclude", "ignore"), "excludes"),
    **dict.fromkeys(("norecursedirs", "collect_ignore", "collect_ignore_glob", "testIgnore"), "excludes"),
    **dict.fromkeys(("testMatch", "testRegex", "roots", "include", "spec", "testpaths"), "includes"),
    **dict.fromkeys(("python_files", "testDir", "dir"), "includes"),
    **dict.fromkeys(("testNamePattern", "grep", "fgrep", "grepInvert"), "selects"),
    **dict.fromkeys(("python_functions", "python_classes"), "names"),
    **dict.fromkeys(
        ("dry-run", "dryRun", "pass-on-failing-test-suite", "update", "updateSnapshot"), "runs nothing"
    ),
}
_OPTIONS: dict[str, Effect] = {
    **dict.fromkeys(
        ("--ignore", "--ignore-glob", "--deselect", "--exclude", "--testPathIgnorePatterns"), "excludes"
    ),
    **dict.fromkeys(
        ("--testPathPattern", "--testPathPatterns", "--testMatch", "--spec", "--dir"), "includes"
    ),
    **dict.fromkeys(
        ("-k", "-m", "-t", "-g", "-f", "--grep", "--fgrep", "--testNamePattern", "--grep-invert"), "selects"
    ),
    **dict.fromkeys(("--test-name-pattern", "--test-skip-pattern"), "selects"),
    **dict.fromkeys(
        ("--cov-fail-under", "--fail-under", "--lines", "--branches", "--functions", "--statements"), "floor"
    ),
    **dict.fromkeys(
        ("--test-coverage-lines", "--test-coverage-branches", "--test-coverage-functions"), "floor"
    ),
}
_SWITCHES = {
    *("--collect-only", "--co", "--listTests", "--dry-run", "--setup-only", "--setup-plan", "--test-only"),
    *(
        "--pass-on-failing-test-suite",
        "-u",
        "--updateSnapshot",
        "--snapshot-update",
        "--suppress-tests-failed-exit-code",
    ),
    "--testFailureExitCode=0",
}
_PLAIN_SWITCHES = re.compile(
    r"-[qvxs]+|--(?:ci|coverage|passWithNoTests|verbose|run|silent|runInBand|recursive|bail|exit|quiet|check-leaks)?"
)
_FLOORS = ("lines", "branches", "functions", "statements", "fail_under", "target")
_RUNNER_FILE = re.compile(r"jest|mocha|pytest|playwright|conftest|ava\b|vite.*\btest\b")
_OTHER_TOOLS = {
    "coverage",
    "typecheck",
    "benchmark",
    "deps",
    "server",
    "optimizeDeps",
    "build",
    "dependencies",
    "devDependencies",
    "scripts",
    "transform",
    "watch",
}


class Rule(NamedTuple):
    effect: Effect
    name: str
    """The setting or the option."""
    value: str
    path: str
    command: Command | None = None


class Rules:
    def __init__(self, side: Side, paths: Sequence[str], partial: Collection[str]) -> None:
        self.paths = [path for path in paths if path in side]
        self.rules: list[Rule] = []
        self.commands: list[Command] = []
        for path in self.paths:
            settings = settings_in(side, path, path not in partial)
            commands = list(commands_in(path, side.text(path), settings))
            self.commands += commands
            self.rules += [rule for each in settings for rule in _of_setting(each, path in partial)]
            self.rules += [rule for each in commands for rule in _of_arguments(each.arguments, path, each)]
            if path.endswith("mocha.opts"):
                self.rules += _of_arguments(side.text(path).split(), path, None)

    def of(self, *effects: Effect) -> list[Rule]:
        return [rule for rule in self.rules if rule.effect in effects]


def _of_setting(setting: Setting, is_snippet: bool) -> Iterator[Rule]:
    path, keys, values = setting
    name, place = keys[-1] if keys else "", " ".join([path.rpartition("/")[2], *keys[:-1]])
    if name in ("addopts", "PYTEST_ADDOPTS"):
        words = (
            re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", values[0])
            if len(values) == 1
            else [
                word
                for value in values
                for word in (
                    re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", value) if value.startswith("-") else [value]
                )
            ]
        )
        yield from _of_arguments([re.sub("[\"']", "", word) for word in words], path, None)
    elif name in _FLOORS and (is_snippet or re.search(r"(?i)cov|nyc|c8|threshold", place)):
        scope = keys[-2] if keys[1:] and re.search("[/*]", keys[-2]) else ""
        yield from (Rule("floor", f"{scope} {name}".strip(), value.rstrip("%"), path) for value in values[:1])
    elif name in ("check-coverage", "checkCoverage", "collectCoverage") and values == ("false",):
        yield Rule("uncovered", name, "false", path)
    elif name in ("omit", "coveragePathIgnorePatterns") or (
        name == "exclude" and re.search("coverage|nyc|c8", place)
    ):
        yield from (Rule("uncovered", name, value, path) for value in values)
    elif {"moduleNameMapper", "alias"} & {*keys[:-1]}:
        yield Rule("maps", name, " ".join(values), path)
    elif name in _SETTINGS and not _OTHER_TOOLS & {*keys[:-1]}:
        is_own_name = name not in ("exclude", "ignore", "include", "spec", "dir", "update", "grep", "roots")
        if (_RUNNER_FILE.search(place) or (is_snippet and is_own_name)) and values != ("false",):
            is_listed = name in ("testpaths", "norecursedirs") or name.startswith("python_")
            yield from (
                Rule(_SETTINGS[name], name, each, path)
                for value in values
                for each in (value.split() if is_listed else [value])
            )


def _of_arguments(arguments: Sequence[str], path: str, command: Command | None) -> Iterator[Rule]:
    for place, argument in enumerate(arguments):
        name, _, value = argument.partition("=")
        previous = arguments[place - 1] if place else ""
        if argument in _SWITCHES:
            yield Rule("runs nothing", argument, "", path, command)
        elif argument == "--no-cov":
            yield Rule("uncovered", argument, "false", path, command)
        elif name in _OPTIONS and (value := value or "".join(arguments[place + 1 : place + 2])):
            values = [value]
            if name == "--testPathIgnorePatterns":
                values += [each for each in arguments[place + 2 : place + 6] if not each.startswith("-")]
            yield from (Rule(_OPTIONS[name], name, each, path, command) for each in values)
        elif command and _names_tests(argument, previous, command.runner):
            yield Rule("includes", "", argument, path, command)


def _names_tests(argument: str, previous: str, runner: str) -> bool:
    is_value = previous.startswith("-") and "=" not in previous and not _PLAIN_SWITCHES.fullmatch(previous)
    if is_value or not re.fullmatch(r"[\w./*][\w./*{},:\[\]@-]*", argument):
        return False
    is_filter = runner in ("jest", "vitest") and argument not in ("run", "watch", "dev", "related", "bench")
    return is_filter or bool(re.search(r"[/*.]|test", argument))


def matches(rule: Rule, test_path: str) -> bool:
    """Whether a rule's pattern covers a file. Runners differ, so any usual reading of the pattern counts."""
    pattern = rule.value.partition("::")[0].replace("<rootDir>", "").removeprefix("./").lstrip("!")[:300]
    path = f"/{test_path}"
    if (
        "Pattern" in rule.name
        or "Regex" in rule.name
        or (
            rule.command
            and not rule.name
            and "*" not in pattern
            and rule.command.runner in ("jest", "vitest")
        )
    ):
        if re.search(r"[+*}]\)[+*{]", pattern):  # Such a pattern could take for ever.
            return False
        try:
            return re.search(pattern, path) is not None
        except re.error:
            pass
    if rule.command and rule.command.runner == "unittest" and "/" not in pattern:
        pattern = re.sub(r"\.[A-Z].*", "", pattern.removesuffix(".py")).replace(".", "/")
        path = path.removesuffix(".py")
    return any(
        fnmatchcase(path, f"*/{glob.strip('/')}{ending}") or glob in ("", ".", "/")
        for glob in _plain_globs(pattern.replace("**/", "*").replace("**", "*"))
        for ending in ("", "/*")
    )


def _plain_globs(pattern: str) -> list[str]:
    """Write out `{a,b}`, `(a|b)` and `?(x)`."""
    globs = [pattern]
    for _ in range(6):
        globs = [each for glob in globs[:200] for each in _one_choice(glob)]
    return globs


def _one_choice(glob: str) -> list[str]:
    if not (group := re.search(r"\{([^{}]*)\}|([?+@*]?)\(([^()]*)\)", glob)):
        return [glob]
    choices = re.split("[,|]", group[1] or group[3] or "") + [""] * (group[2] in ("?", "*"))
    return [glob[: group.start()] + choice + glob[group.end() :] for choice in choices]
