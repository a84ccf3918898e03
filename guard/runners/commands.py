"""Find the commands that run tests in scripts, Makefiles and CI workflows, and what hides their failure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.runners.settings import Setting, line_of

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\$\{\{.*?\}\}|\d?>&\d|[^\s;&|])+|\|\||&&|[;|&]""")
_OPERATORS = ("||", "&&", ";", "|", "&")
_RUNNERS = {
    "pytest",
    "py.test",
    "unittest",
    "jest",
    "vitest",
    "mocha",
    "_mocha",
    "ava",
    "tap",
    "jasmine",
    "borp",
    "nose2",
}
_DELEGATES = {
    "npm",
    "yarn",
    "pnpm",
    "bun",
    "deno",
    "make",
    "just",
    "task",
    "turbo",
    "nx",
    "playwright",
    "hatch",
    "pdm",
    "poe",
    "manage.py",
    "react-scripts",
    "$(MAKE)",
}
_NOT_RUNNING = {
    "install",
    "add",
    "echo",
    "printf",
    "uninstall",
    "--version",
    "rm",
    "mkdir",
    "cp",
    "cd",
    "list",
    "i",
    "export",
    "grep",
}
_TEST_TASK = re.compile(r"(?:^|[:_-])(?:tests?|unit|coverage)(?:$|[:_.-])")
_FAILS = re.compile(r"\bexit\s+(?!0)|\bfalse\b|=\$\?|=1\b|\$\?")
_LENIENT_KEYS = re.compile(
    r"(?:continue-on-error|continueOnError|allow_failure|ignore_errors?|ignore_outcome|soft_fail)\s*[:=]\s*(?:\$\{\{\s*)?['\"]?(?i:true|yes)"
    r"|(?:if|condition):\s*['\"]?(?:\$\{\{\s*)?(?:false\b|.*&&\s*false\b)|when:\s*(?:never|manual)"
)
_YAML_KEY = re.compile(r"\s*(?:-\s+)?(?:([\w.-]+):(?:\s+|$))?")
_COMMAND_KEYS = (None, "run", "script", "command", "cmd", "bash", "pwsh")


class Command(NamedTuple):
    path: str
    line: int
    label: str
    """The script's or the target's name, if it has one."""
    text: str
    runner: str
    arguments: tuple[str, ...]
    excuse: str
    """What makes it succeed although tests fail."""


def commands_in(path: str, text: str, settings: list[Setting]) -> Iterator[Command]:
    name = path.rpartition("/")[2].lower()
    if name in ("package.json", "pyproject.toml", "tox.ini", "tox.toml", "setup.cfg"):
        lenient = {
            each.keys[:-1]
            for each in settings
            if _LENIENT_KEYS.match(f"{each.keys[-1]}={''.join(each.values)}")
        }
        for _, keys, values in settings:
            if {"scripts", "tasks", "commands"} & {*keys} or (len(keys) == 1 and _TEST_TASK.search(keys[0])):
                for value in values:
                    excuse = "ignore_outcome" if keys[:-1] in lenient else ""
                    yield from _commands(path, line_of(text, value, keys[-1]), keys[-1], value, excuse)
    elif name.endswith((".yml", ".yaml")):
        yield from _in_workflow(path, _joined_lines(text))
    elif not name.endswith(
        (".json", ".ini", ".toml", "rc", ".js", ".ts", ".mjs", ".cjs", ".mts", ".py", ".opts")
    ):
        yield from _in_script(
            path, _joined_lines(text), is_make="make" in name or name.endswith((".mk", "justfile"))
        )


def _joined_lines(text: str) -> list[str]:
    """A line that is continued holds all its parts, and keeps its number."""
    lines = [re.sub(r"(?:^|\s)#(?!!).*", "", line[:2000]) for line in text.split("\n")]
    for number in range(len(lines) - 2, -1, -1):
        if lines[number].endswith("\\"):
            lines[number : number + 2] = f"{lines[number][:-1]} {lines[number + 1].strip()}"[:4000], ""
    return lines


def _in_script(path: str, lines: list[str], is_make: bool) -> Iterator[Command]:
    target, text = "", "\n".join(lines)
    ignoring = re.search(r"(?m)^\.IGNORE\b.*|^MAKEFLAGS.*(?:-i\b|--ignore-errors)", text)
    for number, line in enumerate(lines):
        if is_make and not line[:1].isspace():
            target = line.partition(":")[0].strip() or target
            line = line.partition(";")[2]
        if _may_run_tests(line):
            excuse = (
                (ignoring[0] if ignoring else "")
                if is_make
                else _shell_excuse(lines[:number], lines[number + 1 :], False)
            )
            yield from _commands(path, number + 1, target, line.strip().lstrip("@"), excuse)


def _shell_excuse(above: list[str], below: list[str], stops_at_errors: bool) -> str:
    switches = re.findall(r"\bset\s+([+-])\w*(?:e|o errexit)|^#!.* (-)e", "\n".join(above))
    if (switches[-1][0] != "+") if switches else stops_at_errors:
        return ""
    rest = [line.strip() for line in below if line.strip() not in ("", "fi", "}", "done", "esac", ";;")]
    if _FAILS.search("\n".join(rest)) or not rest:
        return ""
    return "set +e" if switches else rest[-1] if re.match(r"exit 0|true|echo", rest[-1]) else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" -"))


def _in_workflow(path: str, lines: list[str]) -> Iterator[Command]:
    for number, line in enumerate(lines):
        if not _may_run_tests(line) or not (key := _YAML_KEY.match(line)) or key[1] not in _COMMAND_KEYS:
            continue
        excuse = next(filter(_LENIENT_KEYS.match, _governing(lines, number)), "")
        if key[1] is None and not line.lstrip().startswith("- "):
            above, below = (
                _block(part, _indent(line)) for part in (lines[:number][::-1], lines[number + 1 :])
            )
            excuse = excuse or _shell_excuse(above[::-1], below, True)
        command = line[key.end() :].strip()
        yield from _commands(
            path,
            number + 1,
            "",
            command[1:-1] if command[:1] in "'\"" and command[-1:] == command[:1] else command,
            excuse,
        )


def _block(lines: list[str], indent: int) -> list[str]:
    end = next(
        (place for place, line in enumerate(lines) if line.strip() and _indent(line) < indent), len(lines)
    )
    return lines[:end]


def _governing(lines: list[str], number: int) -> Iterator[str]:
    """The keys of the step, the job and whatever else holds this line."""
    for upwards in (True, False):
        indent = _indent(lines[number])
        if upwards and lines[number].lstrip().startswith("- "):
            indent -= 1
        for line in lines[:number][::-1] if upwards else lines[number + 1 :]:
            if not line.strip() or _indent(line) > indent:
                continue
            indent, starts_item = _indent(line), line.lstrip().startswith("- ")
            if upwards or not starts_item:
                yield line.strip(" -")
            indent -= starts_item


def _may_run_tests(line: str) -> bool:
    return bool(
        re.search(r"(?i)test|jest|mocha|ava|tap|jasmine|tox|nox|borp|nose|unit|coverage|npm t\b", line)
    )


def _commands(path: str, line: int, label: str, text: str, excuse: str) -> Iterator[Command]:
    if text.startswith("-") and not text.startswith("--"):
        excuse = "a leading -"
    words = _WORD.findall(text.lstrip("-@ "))
    starts = [0, *(place + 1 for place, word in enumerate(words) if word in _OPERATORS)]
    for start, end in zip(starts, [*starts[1:], len(words) + 1], strict=True):
        own = [re.sub(r"""["']""", "", word) for word in words[start : end - 1]]
        if (place := _runner_at(own)) is not None:
            runner = own[place].rpartition("/")[2].strip("$(){}").lower()
            yield Command(
                path,
                line,
                label,
                text,
                runner,
                tuple(own[place + 1 :]),
                _ending_excuse(words[end - 1 :], path) or excuse,
            )


def _runner_at(words: list[str]) -> int | None:
    for place, word in enumerate(words):
        name = word.rpartition("/")[2].strip("$(){}").lower().removesuffix(".js")
        if word in _NOT_RUNNING:
            return None
        if name in _RUNNERS or name in ("tox", "nox") or word == "--test":
            return None if "--version" in words else place
        if name == "coverage" and words[place + 1 : place + 2] == ["report"]:
            return place
        is_task = _TEST_TASK.search(name) and (
            _DELEGATES.intersection(words[:place]) or (place < 2 and word.endswith(".sh"))
        )
        if (is_task and not word.startswith("-")) or (word == "t" and words[place - 1] == "npm"):
            return place
    return None


def _ending_excuse(rest: list[str], path: str) -> str:
    """`rest` starts at the operator after the command."""
    text = " ".join(rest)
    if not rest or (_FAILS.search(text) and not re.search(r"-(?:eq|le) 1\b", text)):
        return ""
    if "||" in rest:
        following = rest[rest.index("||") + 1 :]
        return "" if _runner_at(following) is not None else " ".join(["||", *following])
    is_workflow = path.endswith((".yml", ".yaml"))  # Its shell stops at the first failure.
    if rest[0] == "&" or (
        rest[0] == ";" and rest[1:] and not is_workflow and rest[1] not in ("then", "done", "fi")
    ):
        return text
    return text if rest[0] == "|" and rest[1:2] in (["tee"], ["cat"], ["tail"], ["head"], ["true"]) else ""
