"""Write the reports. Stdout carries one thing: the findings, the diff or the fixed input."""

import re
import sys

from linter.cli.annotations import annotation
from linter.cli.options import Options
from linter.cli.report import FileReport
from linter.cli.text import summary, text_report, wants_colour
from linter.diagnostics import Diagnostic
from plumbing.terminal import printable


def write_reports(reports: list[FileReport], output_format: str, options: Options) -> None:
    stream = sys.stdout
    if reports and reports[0].fixed_stdin is not None:
        sys.stdout.buffer.write(reports[0].fixed_stdin)
        stream = sys.stderr
    if output_format == "json":
        stream.write(_json_report(reports))
    elif output_format == "sarif":
        from linter.cli.sarif import sarif_report

        stream.write(sarif_report(reports))
    elif output_format == "github":
        stream.writelines(
            _annotation(report.path, found) for report in reports for found in report.diagnostics
        )
    elif options.diff:
        _write_diffs(reports)
        print(summary(reports), file=sys.stderr)
    else:
        colour = wants_colour(stream)
        stream.writelines(text_report(report, colour) for report in reports if report.diagnostics)
        print(summary(reports), file=stream)
    stream.flush()
    for report in reports:
        if report.error or report.has_no_test_file:
            remark = report.error or "no test file found in it"
            print(printable(f"lint-prompt: {report.path}: {remark}"), file=sys.stderr)


def _write_diffs(reports: list[FileReport]) -> None:
    patch = b"".join(report.diff for report in reports)
    if sys.stdout.isatty():
        lines = re.split(r"\r?\n", patch.decode(errors="replace"))
        sys.stdout.write("\n".join(map(printable, lines)))
    else:
        sys.stdout.buffer.write(patch)


def _json_report(reports: list[FileReport]) -> str:
    import json

    def entry(report: FileReport) -> dict[str, object]:
        extras = {"fixed": report.fixed, "diff": report.diff.decode(errors="replace"), "error": report.error}
        diagnostics = [diagnostic.to_json() for diagnostic in report.diagnostics]
        return {"path": report.path, "diagnostics": diagnostics, **{k: v for k, v in extras.items() if v}}

    return "[" + ",".join(f"\n{json.dumps(entry(report))}" for report in reports) + "\n]\n"


def _annotation(path: str, found: Diagnostic) -> str:
    """A workflow command of GitHub Actions, which takes columns only within one line."""
    properties = {"file": path, "line": found.line, "endLine": found.end_line}
    if found.line == found.end_line:
        properties |= {"col": found.column, "endColumn": found.end_column}
    properties["title"] = f"lint-prompt ({found.rule})"
    return annotation(found.severity, properties, found.message)
