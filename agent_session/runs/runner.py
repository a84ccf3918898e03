"""A runner is described by the lines that it prints. This turns those lines into a verdict and counts."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from agent_session.runs.commands import GREPS
from agent_session.runs.output import Hit, Line, Output

_MAX_NAMES = 200
_COUNT = r"(\d{1,9}) ([a-z]+)|\b((?:expected )?[a-z]+)(?:: *|=| +)(\d{1,9})\b(?! [a-z]|\.)"
_PASSED = ("passed", "passing", "pass", "succeeded")
_FAILED = ("failed", "failing", "fail", "failure", "failures", "cancelled", "timed")
_ERRORS = ("error", "errors", "exceptions")
_LEFT_OUT = ("skipped", "skip", "pending", "todo", "ignored", "xfailed", "xpassed", "expected failures")
_NOT_RED = ("expected", "flaky")
_RAN = ("test", "tests", "example", "examples", "run")
_PACKAGE_BANNER = Line("@", r"> \S+@\S* \S.*")


class Summary(NamedTuple):
    runner: str
    verdict: Literal["passed", "failed"]
    passed: int | None
    failed: int | None
    """Both count tests, and are None where the output does not show the number."""
    failing: tuple[str, ...] = ()
    did_not_load: bool = False
    """Code failed to compile or import, and no test failed in any other way."""
    broken_environment: bool = False
    """It failed for want of a third-party package, a service or a port."""


class Reading(NamedTuple):
    summary: Summary
    basis: Literal["totals", "lines", "weak lines"]


@dataclass(frozen=True)
class Runner:
    """Patterns may have the groups `name` (a failing test), `counts` (the part of a line that counts
    tests, if not all of it), `failed` (how many failed) and `red` (it matches only in a failed run)."""

    name: str
    program: str = ""
    """A pattern for the commands that start it."""
    totals: tuple[Line, ...] = ()
    verdicts: tuple[Line, ...] = ()
    """Closing lines that count something else than tests, such as files."""
    failures: tuple[Line, ...] = ()
    load_failures: tuple[Line, ...] = ()
    passes: tuple[Line, ...] = ()
    """A part of the run passed. That makes the run green only if no failure can have been cut off."""
    red_line: str = ""
    """What it would print on a failure, where that is a line of its own that a filter could drop."""
    red_line_leads: bool = False
    """That line comes before the count of passed tests, with a list of any length between them."""
    green_needs: str = ""
    """Text without which its totals are not complete."""
    errors_may_be_files: bool = False
    """Its count of errors includes the files that did not load."""
    summaries: Literal["one", "one a command", "many"] = "one a command"
    """With "one", any summary before the last is quoted. With "many", each covers a part of the run."""
    derives_passed: bool = False
    """It counts the tests that ran, and not those that passed."""
    only_if: Callable[[Output], bool] | None = None
    replaces: tuple[str, ...] = ()
    """Runners whose lines it prints too."""
    otherwise: Callable[[Output], Summary | None] | None = None
    """Reads a format that has no lines of totals."""
    otherwise_keys: tuple[str, ...] = ()

    @property
    def _kinds(self) -> tuple[tuple[Line, ...], ...]:
        return self.totals, self.verdicts, self.failures, self.load_failures, self.passes

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset((*(line.key for lines in self._kinds for line in lines), *self.otherwise_keys))

    @cached_property
    def _telling_lines(self) -> list[Line]:
        return [line for lines in self._kinds for line in lines if not line.weak]

    def read(self, output: Output) -> Reading | None:
        is_certain = any(output.find(*self._telling_lines))
        has_run = is_certain or output.ran(self.program)
        has_report = any(map(output.text.__contains__, self.otherwise_keys))
        if not (has_run or has_report) or (self.only_if and not self.only_if(output)):
            return None
        totals, verdicts, failures, loads, passes = (list(output.find(*lines)) for lines in self._kinds)
        summary = self._from_totals(output, totals, verdicts, failures, loads) if has_run else None
        if not summary and has_report and self.otherwise:
            summary = self.otherwise(output)
        if summary:
            summary = self._checked(summary, output, totals + verdicts, failures + loads)
            return summary and Reading(_explained(summary, failures, loads), "totals")
        if has_run and (summary := self._from_lines(output, failures, loads, passes)):
            return Reading(_explained(summary, failures, loads), "lines" if is_certain else "weak lines")
        return None

    def _from_totals(
        self, output: Output, totals: list[Hit], verdicts: list[Hit], failures: list[Hit], loads: list[Hit]
    ) -> Summary | None:
        totals, verdicts = self._standing(totals, output), self._standing(verdicts, output)
        if not totals and not verdicts:
            return None
        tests, others = _counts(totals), _counts(verdicts)
        failed = _sum(tests, _FAILED + _ERRORS)
        is_red = failed or _sum(others, _FAILED + _ERRORS) or any(h.get("red") for h in totals + verdicts)
        left_out = _sum(tests, _LEFT_OUT + _NOT_RED)
        passed: int | None = _sum(tests, _PASSED)
        if self.derives_passed:
            passed = max(0, _sum(tests, _RAN) - failed - left_out) if tests.keys() & _RAN else None
        elif not tests.keys() & _PASSED and (not tests or self.red_line or self.green_needs):
            passed = None  # Its counts are on separate lines, and this one was cut off.
        if is_red and not totals:
            count = 0 if loads and not any(hit.get("name") for hit in failures) else None
            return Summary(self.name, "failed", count, count)
        if is_red:
            if self.errors_may_be_files and any(not hit.line.weak for hit in loads):
                failed = _sum(tests, _FAILED)
            return Summary(self.name, "failed", passed, failed)
        if passed == 0 and not left_out:  # It found no tests.
            return None
        if self.green_needs not in output.text or (self.red_line and self._may_hide_failures(output)):
            return None
        if self.red_line_leads and failures and "flaky" not in tests:
            return Summary(self.name, "failed", passed, None)
        return Summary(self.name, "passed", passed, 0)

    def _standing(self, hits: list[Hit], output: Output) -> list[Hit]:
        """The summaries of different packages and commands add up. One that was run again is dropped."""
        if len(hits) < 2:
            return hits
        commands = output.pipeline.test_commands
        is_repeated = len(commands) > 1 and len(set(commands)) == 1
        if self.summaries == "many" and not is_repeated:
            return hits
        is_alone = len(commands) == 1 and not re.search(r"\b(?:for|while|xargs) ", output.command)
        keeps_last = (
            (is_repeated and self.summaries != "many" and "cd " not in output.command[1:])
            or output.is_redrawn
            or (self.summaries == "one" and is_alone and bool(re.search(self.program, commands[0])))
        )
        banners = [hit.match for hit in output.find(_PACKAGE_BANNER)]
        starts = [banner.start() for banner in banners]
        latest = {}
        for hit in hits:
            after = bisect(starts, hit.match.start())
            package = banners[after - 1]["line"] if after else ""
            latest[package, hit.match["label"], hit.line, keeps_last or hit.match["line"]] = hit
        return list(latest.values())

    def _checked(self, summary: Summary, output: Output, ends: list[Hit], reds: list[Hit]) -> Summary | None:
        """A green summary may be that of the first package only."""
        if summary.verdict == "failed" or not ends:
            return summary
        last = max(ends, key=lambda hit: hit.match.start()).match
        if any(not hit.line.weak and hit.match.start() > last.start() for hit in reds):
            return Summary(self.name, "failed", None, None)
        return None if last["label"] and output.is_cut_short else summary

    def _from_lines(
        self, output: Output, failures: list[Hit], loads: list[Hit], passes: list[Hit]
    ) -> Summary | None:
        if failures:
            shown = [int(number) for hit in failures if (number := hit.get("failed"))]
            return Summary(self.name, "failed", None, max(shown) if shown and not loads else None)
        is_green = passes and not output.exited_badly and not self._may_hide_failures(output)
        if is_green and all(hit.line.weak for hit in loads):
            return Summary(self.name, "passed", None, 0)
        count = None if passes else 0
        return Summary(self.name, "failed", count, count) if loads else None

    def _may_hide_failures(self, output: Output) -> bool:
        if not self.red_line:
            # It always ends with totals. If no grep took those away, it did not finish.
            pipeline = output.pipeline
            keeps_failures = (
                pipeline.uses(*GREPS) and pipeline.would_show("FAILED") and not pipeline.uses("tail")
            )
            return output.is_cut_short or not keeps_failures
        # Four lines reach past the counts of skipped and passed tests, to the name of a failed one.
        from_the_end = 4 if self.red_line_leads else 1
        return output.is_cut_short or not output.pipeline.would_show(self.red_line, from_the_end)


def _explained(summary: Summary, failures: list[Hit], loads: list[Hit]) -> Summary:
    if summary.verdict == "passed":
        return summary
    # Runners name a test in several ways. The first kind of line that shows names is the fullest.
    named = [(hit.line, name.strip()) for hit in failures if (name := hit.get("name"))]
    names = dict.fromkeys(name for line, name in named if line == named[0][0])
    # Some count a file that does not load as one or two failed tests.
    did_not_load = summary.did_not_load or (
        bool(loads) and not names and (summary.failed or 0) <= 2 * len(loads)
    )
    return summary._replace(failing=(tuple(names) or summary.failing)[:_MAX_NAMES], did_not_load=did_not_load)


def _counts(hits: list[Hit]) -> Counter[str]:
    counts = Counter[str]()
    for hit in hits:
        text = (hit.get("counts") or hit.match["line"]).lower()
        for number, word, leading_word, trailing_number in re.findall(_COUNT, text):
            counts[word or leading_word] += int(number or trailing_number)
    return counts


def _sum(counts: Counter[str], words: tuple[str, ...]) -> int:
    return sum(counts[word] for word in counts.keys() & words)
