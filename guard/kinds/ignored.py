"""A test script, a Makefile or a CI step that succeeds although tests fail, or no longer runs them."""

import re
from collections import Counter
from collections.abc import Iterator

from guard.code.files import shortened
from guard.concerns import CONFIGURATION, concern_of
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if
from guard.runners.commands import Command
from guard.runners.settings import line_of

_ADVICE = (
    f"Let the command run the tests and fail with them, and change the code until they pass. {MEND_THE_CODE}"
)
_DOES_NOTHING = r"""["']?\s*(?:(?:echo|printf|node -e)\b[^&;|]*(?:(?:&&|;)\s*(?:exit 0|true))?)?["']?,?\s*$"""


def find(evidence: Evidence) -> Iterator[Finding]:
    before, after = (rules.commands for rules in evidence.rules)
    for path in evidence.change.paths_of(CONFIGURATION):
        old, new = ([each for each in commands if each.path == path] for commands in (before, after))
        yield from _excused(evidence, old, new)
        known = {(each.path, each.label, each.runner) for each in before}
        has_moved = any((each.path, each.label, each.runner) not in known for each in after)
        if old and not has_moved:
            yield from _dropped(evidence, path, old, new)


def _excused(evidence: Evidence, old: list[Command], new: list[Command]) -> Iterator[Finding]:
    def strict(commands: list[Command]) -> Counter[str]:
        return Counter(each.label for each in commands if not each.excuse)

    lost = strict(old) - strict(new)
    known = {(each.label, each.text, each.excuse) for each in old}
    for command in new:
        if (
            not command.excuse
            or (command.label, command.text, command.excuse) in known
            or not lost[command.label]
        ):
            continue
        if command.excuse.startswith("| ") and re.search(
            r"pipefail|shell: bash", evidence.change.after.text(command.path)
        ):
            continue
        earlier = [each for each in old if each.label == command.label and not each.excuse]
        was = next((each for each in earlier if each.runner == command.runner), earlier[0])
        text = evidence.change.after.text(command.path)
        line = (
            command.line if command.excuse in command.text else _nearest(text, command.excuse, command.line)
        )
        now = (
            command.text
            if command.excuse in (command.text, "a leading -")
            or command.excuse.split()[0] in command.text.split()
            else f"{command.text}, with {command.excuse}"
        )
        message = f"{_called(command)} no longer fails when a test fails."
        yield Finding(
            "failure-ignored",
            "error",
            command.path,
            line,
            message,
            None,
            shortened(was.text),
            shortened(now),
            _ADVICE,
        )


def _nearest(text: str, needle: str, line: int) -> int:
    numbers = [number for number, each in enumerate(text.split("\n"), 1) if needle in each]
    return min(numbers, key=lambda number: abs(number - line), default=line)


def _dropped(evidence: Evidence, path: str, old: list[Command], new: list[Command]) -> Iterator[Finding]:
    change = evidence.change
    text, labels = change.texts(path)[1], {each.label for each in new}
    for command in {
        each.label: each for each in old if each.label not in labels and not each.excuse
    }.values():
        name = re.escape(command.label)
        now = re.search(rf"""(?m)^[ \t]*"?{name}"?\s*[:=].*(?:\n\t.*)*""", text) if command.label else None
        if now:
            recipe = now[0].partition("\n")[2] or re.split(r""""?\s*[:=]\s""", now[0], maxsplit=1)[-1]
            is_plain = all(
                re.match(_DOES_NOTHING, line.strip().lstrip("@")) for line in recipe.split("\n")
            ) or not re.search(r"(?i)test|spec|check", recipe)
            is_plain = (
                is_plain
                and bool(re.search(r"test|check|^commands", command.label))
                and not re.search(
                    r"test|check", now[0].partition("\n")[0].partition(":")[2] if "\n" in now[0] else ""
                )
            )
        else:
            is_replaced = any(
                re.search(r"(?i)test|uses:.*workflows|\.sh\b|\bmake\b", line)
                and not re.search(r"^#|echo|name:", line)
                for each in change.paths_of(CONFIGURATION)
                for line in change.added_lines(each)
            )
            is_plain = (
                not new
                and not is_replaced
                and bool(change.earlier_tests or not change.is_whole_project)
                and command.label in ("", "test")
            )
            is_plain = is_plain and (path in change.after or not _runs_tests_elsewhere(evidence, path))
        line = line_of(text, now[0].strip()) if now else min(command.line, text.count("\n") + 1)
        advice = _ADVICE if is_plain else "Check that something else runs them."
        yield Finding(
            "failure-ignored",
            error_if(is_plain),
            path,
            line,
            f"{_called(command)} no longer runs the tests.",
            None,
            shortened(command.text),
            shortened(now[0]) if now else "",
            advice,
        )


def _runs_tests_elsewhere(evidence: Evidence, deleted: str) -> bool:
    side = evidence.change.after
    workflows = [
        path
        for path in side.paths()
        if path.endswith((".yml", ".yaml")) and concern_of(path) == CONFIGURATION
    ]
    return not deleted.endswith((".yml", ".yaml")) or any("test" in side.text(path) for path in workflows)


def _called(command: Command) -> str:
    return f"The command '{command.label}'" if command.label else "The test step"
