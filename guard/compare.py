"""Compare a project's files before and after a change, and say what the change took from its tests."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

from guard.accepting import apply_comments
from guard.change import Change
from guard.concerns import TEST, concern_of
from guard.evidence import Evidence
from guard.findings import Finding
from guard.kinds import (
    coverage,
    deleted,
    excluded,
    expectations,
    gaming,
    ignored,
    loosened,
    mocked,
    outcomes,
    removed,
    rows,
    skipped,
    snapshots,
    swallowed,
)
from plumbing.errors import SpecrouteError

_KINDS = (
    *(deleted, skipped, mocked, swallowed, removed, rows, loosened, expectations, snapshots),
    *(excluded, ignored, coverage, outcomes, gaming),
)


def compare(
    before: Mapping[str, str],
    after: Mapping[str, str],
    *,
    partial: Collection[str] = (),
    unknown: Collection[str] = (),
    unchanged: Mapping[str, str] = MappingProxyType({}),
    whole_project: bool = False,
    by_agent: bool = False,
) -> list[Finding]:
    """Errors come first. A path that only one side has was deleted or is new.

    - `partial`: the paths of which only the replaced snippet and its replacement are given.
    - `unknown`: other paths that changed, whose text is not known.
    - `unchanged`: other files of the project. Only the few that matter are read.
    - `whole_project`: no file of the project is missing from these.
    - `by_agent`: a new comment that accepts a finding accepts nothing, and is reported.
    """
    change = Change(before, after, partial, unknown, unchanged, whole_project)
    evidence, findings = Evidence(change, by_agent), []
    for kind in _KINDS:
        try:
            findings += kind.find(evidence)
        except (SpecrouteError, RecursionError) as error:  # A function's body is parsed when first needed.
            change.after.give_up((change.paths_of(TEST) or change.paths)[0], error)
    for path, cause in {**change.before.unreadable, **change.after.unreadable}.items():
        if path in change.paths and concern_of(path):
            message = f"The file was not fully checked, because {cause}."
            findings.append(
                Finding("not-checked", "note", path, 1, message, advice="Read this change yourself.")
            )
    findings = apply_comments(change, list(dict.fromkeys(findings)), by_agent)
    return sorted(findings, key=lambda finding: (finding.severity != "error", finding.path, finding.line))
