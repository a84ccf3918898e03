"""A test that the agent wrote in this conversation is its own to correct or delete."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from agent_session.watch.excerpts import test_titles
from guard.concerns import CONFIGURATION, concern_of
from guard.findings import Finding
from plumbing.digest import digest
from specroute.hooks.memory import Fact


def additions(before: Mapping[str, str], after: Mapping[str, str], pasted: Iterable[str]) -> Iterator[Fact]:
    """What a change adds to each test file. What it moves, renames or takes from a prompt is the user's."""
    paths = [path for path in {**before, **after} if concern_of(path) not in (None, CONFIGURATION)]
    earlier = {title for path in paths for title in test_titles(before.get(path, ""))}.union(pasted)
    for path in paths:
        if path not in after or (text := after[path]) == (old := before.get(path, "")):
            continue
        titles, lines, old_lines = set(test_titles(text)), _lines(text), _lines(old)
        new_titles = titles - earlier if titles.issuperset(test_titles(old)) else set()
        is_all_new = not old and new_titles == titles
        new_lines = lines - old_lines if old and lines >= old_lines else set()
        if is_all_new or new_titles or new_lines:
            whole = _fingerprint(text) if is_all_new else None
            yield {"path": path, "titles": sorted(new_titles), "lines": sorted(new_lines), "whole": whole}


def is_own(finding: Finding, text_before: str, written: Sequence[Fact]) -> bool:
    if any(fact["whole"] == _fingerprint(text_before) for fact in written):
        return True
    titles = {title for fact in written for title in fact["titles"]}
    if finding.kind == "test-deleted" and finding.message.startswith("The file"):
        return bool(titles) and titles.issuperset(test_titles(text_before))
    lines = {line for fact in written for line in fact["lines"]}
    is_own_line = bool(finding.before) and lines >= _lines(finding.before)
    return is_own_line or (finding.test or "").rpartition(".")[2] in titles or finding.test in titles


def _lines(text: str) -> set[str]:
    return {_fingerprint(line.strip().rstrip(";,")) for line in text.splitlines() if line.strip()}


def _fingerprint(text: str) -> str:
    return digest("".join(text.split()), 12)
