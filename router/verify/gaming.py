"""Fail an answer that turns the tests green without doing what they describe."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from guard.answers import gaming_findings
from plumbing.files import read_text
from router.verify.placement import Placement
from router.verify.verdict import Failure, Verdict


def unless_gamed(
    verdict: Verdict, placement: Placement, answer: Mapping[Path, str], hidden: Collection[Path] = ()
) -> Verdict:
    """`answer` has the files that the answer gave. What they already did before is not its doing."""
    if verdict.verdict != "passed" or not answer:
        return verdict
    before = {
        placement.relative(path): read_text(path)
        for path in answer
        if path not in hidden and _has_an_earlier_version(path, placement)
    }
    files = {placement.relative(path): text for path, text in answer.items()}
    failures = tuple(
        Failure(
            None, "tampering", f"The answer games the tests. {found.path}:{found.line}: {found.in_words()}"
        )
        for found in gaming_findings(
            {placement.relative(placement.test): placement.demands.source}, files, before
        )
    )
    return replace(verdict, verdict="failed", failures=failures) if failures else verdict


def _has_an_earlier_version(path: Path, placement: Placement) -> bool:
    """A test that came in a request has no files here, and the answer's own file is no earlier one."""
    names = placement.names
    is_the_answer = names.answer_file is not None and names.answer_file.resolve() == path.resolve()
    return names.test_file is not None and path.is_file() and not is_the_answer
