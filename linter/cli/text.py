"""Findings for people: a heading, a code frame, and a closing summary."""

import os
from typing import TextIO

from linter.cli.lines import LineIndex
from linter.cli.report import FileReport
from linter.diagnostics import Diagnostic
from plumbing.terminal import printable

_FRAME_WIDTH = 120
_STYLES = {"error": "1;31", "warning": "1;33", "place": "1", "margin": "2"}


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    return forced or (stream.isatty() and os.environ.get("TERM") != "dumb")


def text_report(report: FileReport, colour: bool) -> str:
    def paint(text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text

    lines = LineIndex(report.text)
    output = []
    for found in report.diagnostics:
        place = paint(printable(f"{report.path}:{found.line}:{found.column}:"), "place")
        output.append(
            f"{place} {paint(f'{found.severity} {found.rule}:', found.severity)} {printable(found.message)}"
        )
        before, marked, after = _frame(lines, found)
        blank = " " * len(str(found.line))
        carets = paint("^" * max(1, _width(marked)), found.severity)
        output.append(f"{paint(f' {found.line} |', 'margin')} {before}{marked}{after}")
        output.append(f"{paint(f' {blank} |', 'margin')} {' ' * _width(before)}{carets}")
        output += [f"{paint(f' {blank} =', 'margin')} {remark}" for remark in _remarks(found)]
        output.append("")
    return "\n".join(output) + "\n"


def _frame(lines: LineIndex, found: Diagnostic) -> tuple[str, str, str]:
    """The line around the finding, cut to a width, as what stands before it, the finding and the rest."""
    first = 1 if found.column <= _FRAME_WIDTH - 30 else found.column - _FRAME_WIDTH // 2
    line = lines.excerpt(found.line, first, _FRAME_WIDTH + 1)
    ending = "..." if len(line) > _FRAME_WIDTH else ""
    line = line[:_FRAME_WIDTH]
    start = found.column - first
    end = found.end_column - first if found.end_line == found.line else len(line)
    before, marked, after = (
        printable(part).replace("\t", "    ") for part in (line[:start], line[start:end], line[end:])
    )
    return ("..." if first > 1 else "") + before, marked, after + ending


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import category, east_asian_width

    return sum(
        0 if category(char) in ("Mn", "Cf") else 2 if east_asian_width(char) in "WF" else 1 for char in text
    )


def _remarks(found: Diagnostic) -> list[str]:
    remarks = ["unpassable: no answer can pass this file"] if found.unpassable else []
    if found.fix:
        remarks.append("fixable with --fix" + ("" if found.fix.safe else " --unsafe-fixes"))
    return remarks


def summary(reports: list[FileReport]) -> str:
    linted = [report for report in reports if not report.error and not report.has_no_test_file]
    findings = [found for report in linted for found in report.diagnostics]
    errors = sum(found.severity == "error" for found in findings)
    counts = (
        f"{_count(errors, 'error')}, {_count(len(findings) - errors, 'warning')}"
        if findings
        else "no findings"
    )
    sentences = [
        f"Checked {_count(len(linted), 'file')}: {counts}." if linted else "No test file was linted."
    ]
    if unpassable := sum(any(found.unpassable for found in report.diagnostics) for report in linted):
        sentences.append(f"No answer can pass {_count(unpassable, 'file')}.")
    if fixed := sum(report.fixed for report in linted):
        sentences.append(f"Fixed {_count(fixed, 'file')}.")
    if safe := sum(bool(found.fix and found.fix.safe) for found in findings):
        sentences.append(f"{safe} fixable with --fix.")
    if unsafe := sum(bool(found.fix and not found.fix.safe) for found in findings):
        sentences.append(f"{unsafe} fixable with --fix --unsafe-fixes.")
    if failed := sum(bool(report.error) for report in reports):
        sentences.append(f"Could not check {_count(failed, 'file')}.")
    return " ".join(sentences)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
