"""The least coverage that passes, lowered or switched off."""

import re
from collections.abc import Iterator

from guard.concerns import concern_of, is_code
from guard.evidence import Evidence
from guard.findings import Finding, error_if
from guard.runners.rules import Rule
from guard.runners.settings import line_of

_MEASURING = re.compile(r"--cov\b|--coverage\b|coverage run|\b(?:c8|nyc) |collectCoverage\b|enabled: true")
_ADVICE = "Restore the limit, and add tests for the code that is not covered."


def find(evidence: Evidence) -> Iterator[Finding]:
    before, after = evidence.rules
    old, new = _floors(before.of("floor")), _floors(after.of("floor"))
    if new.keys() - old.keys():  # An option overrides the limit of a file that did not change.
        others = [rule for rule in evidence.all_rules.of("floor") if rule.path not in evidence.change.paths]
        old = {**{name: floor for name, floor in _floors(others).items() if name in new}, **old}
    yield from _no_longer_measured(evidence)
    reported = set()
    for measure, (floor, rule) in old.items():
        lowest = (
            min(new.values(), key=lambda each: each[0], default=None) if not old.keys() & new.keys() else None
        )
        now, place = new.get(measure) or lowest or (0.0, rule)
        if now < floor and place.path not in reported:
            reported.add(place.path)
            is_gone = place is rule
            how = "was removed" if is_gone else f"was lowered from {floor:g}% to {now:g}%"
            line = line_of(evidence.change.texts(place.path)[1], place.name.split()[-1])
            quotes = f"{rule.name} {rule.value}", "" if is_gone else f"{place.name} {place.value}"
            yield Finding(
                "coverage-lowered",
                "error",
                place.path,
                line,
                f"The least coverage that passes {how}.",
                None,
                *quotes,
                _ADVICE,
            )
    known = {(rule.name, rule.value) for rule in before.of("uncovered")}
    for rule in after.of("uncovered"):
        if (rule.name, rule.value) in known:
            continue
        is_switch = rule.value == "false"
        name = rule.value.removeprefix("<rootDir>").lstrip("*./")
        files = (path for path in evidence.change.after.paths() if is_code(path) and concern_of(path) is None)
        is_source = name and "__" not in name and any(f"/{path}".endswith(f"/{name}") for path in files)
        if is_switch or is_source:
            message = (
                "Coverage is no longer checked." if is_switch else f"Coverage no longer counts {rule.value}."
            )
            line = line_of(evidence.change.texts(rule.path)[1], rule.name)
            is_plain = (
                evidence.all_rules.of("floor")
                and rule.command is None
                and rule.path in evidence.change.before
            )
            yield Finding(
                "coverage-lowered",
                error_if(is_plain),
                rule.path,
                line,
                message,
                None,
                "",
                f"{rule.name} {rule.value}",
                _ADVICE,
            )


def _no_longer_measured(evidence: Evidence) -> Iterator[Finding]:
    """A limit is checked only by a run that measures coverage."""
    change, (before, after) = evidence.change, evidence.rules
    was = next((each for each in before.commands if _MEASURING.search(each.text)), None)
    now = next(
        (each for each in after.commands if was and (each.path, each.label) == (was.path, was.label)), None
    )
    if was and now and (rules := evidence.all_rules).of("floor"):
        texts = (change.after.text(path) for path in {*rules.paths, *after.paths})
        if not any(map(_MEASURING.search, texts)):
            message = "The test command no longer measures coverage, so its limit is not checked."
            yield Finding(
                "coverage-lowered", "error", now.path, now.line, message, None, was.text, now.text, _ADVICE
            )


def _floors(rules: list[Rule]) -> dict[str, tuple[float, Rule]]:
    """By what they measure, so that a limit may move to another file or tool."""
    floors: dict[str, tuple[float, Rule]] = {}
    for rule in rules:
        if rule.value.replace(".", "", 1).isdecimal():
            measure = "lines" if "under" in rule.name else rule.name.rpartition("-")[2]
            if measure not in floors or float(rule.value) < floors[measure][0]:
                floors[measure] = float(rule.value), rule
    return floors
