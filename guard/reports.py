"""Findings as text, JSON, SARIF or GitHub's annotations."""

import json
from collections.abc import Callable

from guard.findings import KINDS, Finding
from plumbing.terminal import printable


def as_text(findings: list[Finding]) -> str:
    blocks = []
    for finding in findings:
        heading = f"{finding.path}:{finding.line}: {finding.severity}: {finding.message} [{finding.kind}]"
        details = finding._replace(message="").in_words().split("\n")
        blocks.append("\n".join(map(printable, [heading, *(f"    {line}" for line in details if line)])))
    return "\n\n".join([*blocks, _summary(findings)]) + "\n"


def _summary(findings: list[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    notes = len(findings) - errors
    noted = f"{notes} note{'s' * (notes != 1)}"
    if not errors:
        return f"Found no tampering with the tests{f', and {noted} for a reviewer' if notes else ''}."
    return (
        f"Found {errors} error{'s' * (errors != 1)}{f' and {noted}' if notes else ''}. If one is intended, "
        "add a comment at that place: `specroute-accept: your reason`.\n"
        "For a deleted file or a JSON file, put the comment in another file and name the file in your reason."
    )


def as_json(findings: list[Finding]) -> str:
    is_tampered = any(finding.severity == "error" for finding in findings)
    return (
        json.dumps({"tampered": is_tampered, "findings": [each.to_json() for each in findings]}, indent=2)
        + "\n"
    )


def as_sarif(findings: list[Finding]) -> str:
    from linter.cli.sarif import sarif_location, sarif_log

    rules = [{"id": kind, "shortDescription": {"text": summary}} for kind, summary in KINDS.items()]
    results = [
        {
            "ruleId": finding.kind,
            "ruleIndex": list(KINDS).index(finding.kind),
            "level": finding.severity,
            "message": {"text": finding.in_words()},
            "locations": [sarif_location(finding.path, region={"startLine": finding.line})],
        }
        for finding in findings
    ]
    return sarif_log("specroute guard", rules, results)


def as_annotations(findings: list[Finding]) -> str:
    from linter.cli.annotations import annotation

    return "".join(
        annotation(
            "error" if finding.severity == "error" else "notice",
            {"file": finding.path, "line": finding.line, "title": f"specroute guard ({finding.kind})"},
            finding.in_words(),
        )
        for finding in findings
    )


FORMATS: dict[str, Callable[[list[Finding]], str]] = {
    "text": as_text,
    "json": as_json,
    "sarif": as_sarif,
    "github": as_annotations,
}
