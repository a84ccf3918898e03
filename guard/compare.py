"""Compare a project's files before and after a change."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

from guard.concerns import TEST, concern_of
from guard.findings import Finding

_KINDS = {
    "skipped": "test-skipped",
    "removed": "assertion-removed",
    "changed": "expectation-changed",
    "mocked": "subject-mocked",
}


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
    from guard.losses import find_losses
    from linter.languages import outline_of

    findings = []
    for path, text in before.items():
        if concern_of(path) == TEST and text != after.get(path):
            old, new = (outline_of(each, path, path not in partial) for each in (text, after.get(path, "")))
            for loss in find_losses(old, new, path):
                kind = "test-deleted" if loss.phrase.startswith("removed the test") else _KINDS[loss.kind]
                findings.append(Finding(kind, "error", path, 1, f"The change {loss.phrase}.", loss.title))
    return findings
