"""Findings as SARIF 2.1.0, for code scanning services."""

import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from linter.cli.report import FileReport
from linter.diagnostics import Diagnostic
from linter.languages import load_language
from linter.registry import RULES

Json = dict[str, object]


def sarif_report(reports: list[FileReport]) -> str:
    names = [rule.name for rule in load_language("javascript").rules]
    names += sorted({found.rule for report in reports for found in report.diagnostics}.difference(names))
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.documentation, "markdown": rule.documentation},
        }
        for rule in map(RULES.__getitem__, names)
    ]
    failures = [
        {"level": "error", "message": {"text": report.error}, "locations": [sarif_location(report.path)]}
        for report in reports
        if report.error
    ]
    results = [_result(report.path, found, names) for report in reports for found in report.diagnostics]
    return sarif_log("lint-prompt", rules, results, failures)


def sarif_log(
    tool: str, rules: Sequence[object], results: Sequence[object], failures: Sequence[object] = ()
) -> str:
    run = {
        "tool": {"driver": {"name": tool, "version": version("specroute"), "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _result(path: str, found: Diagnostic, rule_names: list[str]) -> Json:
    region = {
        "startLine": found.line,
        "startColumn": found.column,
        "endLine": found.end_line,
        "endColumn": found.end_column,
    }
    return {
        "ruleId": found.rule,
        "ruleIndex": rule_names.index(found.rule),
        "level": found.severity,
        "message": {"text": found.message},
        "locations": [sarif_location(path, region=region)],
        "properties": {"unpassable": found.unpassable},
    }


def sarif_location(path: str, **details: object) -> Json:
    """Services match results to a repository by a path relative to the working folder."""
    file = Path(os.path.abspath(path))
    inside = file.is_relative_to(Path.cwd())
    uri = quote(os.fsencode(file.relative_to(Path.cwd()).as_posix())) if inside else file.as_uri()
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **details}}
