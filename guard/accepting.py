"""Comments that accept a finding: `specroute-accept: the reason`, or `specroute-accept KIND: the reason`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.change import Change
from guard.code.files import shortened
from guard.concerns import is_code
from guard.findings import KINDS, Finding

MARK = "specroute-accept"
_COMMENT = re.compile(
    rf"""(?:#|//|/\*|\*|;|<!--|"//\w*":\s*")\s*{MARK}(?:[ \t]+([a-z-]+))?[ \t]*:[ \t]*(.*)"""
)
_REACH = 3


class _Comment(NamedTuple):
    path: str
    line: int
    kind: str | None
    reason: str


def _new_comments(change: Change) -> Iterator[_Comment]:
    """A comment accepts a finding of the change that adds it, and none after that."""
    for path in change.paths:
        text = change.texts(path)[1]
        if MARK in text and not path.endswith((".md", ".rst")):
            added = set(change.added_lines(path))
            for number, line in enumerate(text.split("\n"), 1):
                if MARK in line and line.strip() in added and (found := _COMMENT.search(line)):
                    is_quoted = is_code(path) and any(
                        line.count(quote, 0, found.start()) % 2 for quote in "'\"`"
                    )
                    reason = found[2].rstrip(' */->",')
                    if reason and not is_quoted and (found[1] is None or found[1] in KINDS):
                        yield _Comment(path, number, found[1], reason)


def apply_comments(change: Change, findings: list[Finding], by_agent: bool) -> list[Finding]:
    findings = list(findings)
    for comment in _new_comments(change):
        if by_agent:
            message = "The agent added a comment that accepts a finding. Only the user can accept one."
            advice = "Remove the comment, and tell the user why you think that the test should change."
            findings.append(
                Finding(
                    "self-accepted",
                    "error",
                    comment.path,
                    comment.line,
                    message,
                    None,
                    "",
                    shortened(f"{MARK}: {comment.reason}"),
                    advice,
                )
            )
            continue
        candidates = [
            (finding.path != comment.path, abs(finding.line - comment.line - 0.4), place)
            for place, finding in enumerate(findings)
            if finding.severity == "error"
            and comment.kind in (None, finding.kind)
            and _can_accept(change, comment, finding)
        ]
        if candidates:
            place = min(candidates)[2]
            message = f"{findings[place].message} Accepted: {shortened(comment.reason)}"
            findings[place] = findings[place]._replace(severity="note", message=message, advice="")
    return findings


def _can_accept(change: Change, comment: _Comment, finding: Finding) -> bool:
    """A file that is gone, or can hold no comment, is named in a comment in any other file."""
    if finding.path != comment.path:
        return finding.path.rpartition("/")[2] in comment.reason
    is_absence = not finding.after
    return is_absence or abs(finding.line - comment.line) <= _REACH
