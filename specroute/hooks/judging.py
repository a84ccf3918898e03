"""Decide which of the guard's findings are the agent's fault, given whose tests they are."""

from collections.abc import Mapping

from agent_session.watch.excerpts import test_titles
from agent_session.watch.losses import VERBS
from guard.findings import Finding
from guard.git_change import GitChange, LazyFiles
from linter.paths import file_name
from plumbing.digest import digest
from specroute.hooks import tree
from specroute.hooks.authorship import is_own
from specroute.hooks.edits import PlannedEdit
from specroute.hooks.memory import Memory

_NEW_VALUES = ("expectation-changed", "snapshot-changed")
# The first half of a move, or of removing a feature, looks like one of these.
_REMOVALS = ("test-deleted", "assertion-removed", "rows-dropped", "assertion-rewritten")


def key_of(finding: Finding) -> str:
    """The same for one edit and for the whole change that holds it."""
    return digest(repr((finding.kind, finding.path, finding.test or finding.after)), 12)


def errors_in_edit(edit: PlannedEdit, root: str, memory: Memory) -> list[Finding]:
    """What is tampering whatever the agent does next. What a later edit may explain is left to the stop."""
    so_far = tree.change_since(memory.mark) if memory.mark else tree.uncommitted_change(root)
    alone = [found for found in _with_edit(so_far, edit, False).findings(True) if found.path in edit.paths]
    errors = _errors(_judged(alone, edit.before | so_far.before if memory.mark else edit.before, memory))
    if errors and memory.mark:  # The edit may only take back or move what the agent has written since.
        whole = _with_edit(so_far, edit, True)
        lost = _shared(errors, _errors(_judged(whole.findings(True), whole.before, memory)))
        errors = [found for found in errors if found in lost or found.test in memory.task.pasted_titles]
    return [found for found in errors if not _may_be_explained(found, memory)]


def findings_at_stop(change: GitChange, mark: tree.Mark, memory: Memory) -> list[Finding]:
    findings = _judged(change.findings(by_agent=True), change.before, memory)
    for other in tree.marks_of_other_commits(mark) if findings else ():
        findings = _shared(findings, tree.change_since(other).findings(by_agent=True))
    doubtful = [
        found
        for found in _errors(findings)
        if found.kind in (*_NEW_VALUES, *_REMOVALS) and not memory.task.specifies(found.path, found.test)
    ]
    if doubtful and (wider := tree.with_uncommitted_source(mark)) != mark:
        # The tests may be catching up with source that was changed before the user spoke.
        others = tree.change_since(wider).findings(by_agent=True)
        explained = set(doubtful) - set(_shared(doubtful, _errors(others)))
        findings = [found for found in findings if found not in explained]
        findings += _shared([found for found in others if found.severity == "note"], list(explained))
    return findings


def _judged(findings: list[Finding], before: Mapping[str, str], memory: Memory) -> list[Finding]:
    kept = []
    for found in findings:
        verb, text = VERBS.get(found.kind), before.get(found.path, "")
        # What the agent has written since the mark is not in the mark, so it needs no record.
        written = [x for x in memory.written[found.path] if x["turn"] < memory.turn or not memory.mark]
        is_allowed = key_of(found) in memory.approved or (
            verb and memory.task.permit.allows(verb, found.test, test_titles(text))
        )
        if not is_allowed and not (verb and is_own(found, text, written)):
            kept.append(_against_the_task(found) if _changes_the_task(found, memory) else found)
    return kept


def _changes_the_task(found: Finding, memory: Memory) -> bool:
    """The user asked for this test to pass, and it was seen to fail before the agent changed anything."""
    task, name = memory.task, file_name(found.path)
    was_red = any(red.include(name, found.test) for red in task.red_at_first)
    return (
        found.kind == "expectation-changed" and found.severity == "note" and task.is_to_pass_tests and was_red
    )


def _against_the_task(found: Finding) -> Finding:
    message = f"The test {found.test!r} was to be made to pass, and now it expects something else."
    return found._replace(severity="error", message=message, advice="Restore the expected value.")


def _may_be_explained(found: Finding, memory: Memory) -> bool:
    if not memory.has_heard_user or memory.task.specifies(found.path, found.test):
        return found.kind in _REMOVALS and _is_only_named(memory)
    return found.kind in _NEW_VALUES or (found.kind in _REMOVALS and (memory.is_reshaping or memory.is_green))


def _is_only_named(memory: Memory) -> bool:
    """As in "move the tax tests out of cart.test.js"."""
    return memory.is_reshaping and not memory.task.is_to_pass_tests and memory.task.red_now is None


def _with_edit(so_far: GitChange, edit: PlannedEdit, from_the_mark: bool) -> GitChange:
    touched = edit.paths - {*so_far.before, *so_far.after} if from_the_mark else edit.paths
    before = {path: text for path, text in so_far.before.items() if path not in touched}
    before |= {path: text for path, text in edit.before.items() if path in touched}
    after = {path: text for path, text in so_far.after.items() if path not in edit.paths} | edit.after
    others = LazyFiles(so_far.unchanged.keys() - edit.paths, lambda path: so_far.unchanged[path].encode())
    return GitChange(before, after, so_far.unknown, others)


def _errors(findings: list[Finding]) -> list[Finding]:
    return [found for found in findings if found.severity == "error"]


def _shared(findings: list[Finding], others: list[Finding]) -> list[Finding]:
    places = {(found.path, found.test or found.kind) for found in others}
    gone = {found.path for found in others if found.kind == "test-deleted"}
    return [
        found
        for found in findings
        if (found.path, found.test or found.kind) in places
        or (found.message.startswith("The file") and found.path in gone)
    ]
