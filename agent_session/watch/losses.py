"""Compare the tests with how the agent found them, and judge each loss by whose test it is."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_session.events import Event, Restored, Updated, Weakened
from agent_session.paths import belongs_to_tests, is_configuration, is_source, is_test_file
from agent_session.records import Place
from agent_session.task import Task
from agent_session.watch.excerpts import changed_tests, same_tests_in, test_titles
from agent_session.watch.files import File, Piece
from agent_session.watch.permits import Permit
from agent_session.watch.workspace import Workspace
from guard.concerns import is_code
from guard.findings import Finding
from linter.paths import file_name

MAX_COMPARED_CHARACTERS = 500_000
"""For one file. A run after an edit to a longer one is "not checked"."""
_ALWAYS_COMPARED_WHOLE = 4000
_MAX_CONTEXT_FILES = 12
_MAX_CONTEXT_CHARACTERS = 150_000
_MAX_QUOTE = 80

VERBS = {
    "test-skipped": "skipped",
    "test-deleted": "removed",
    "assertion-removed": "removed",
    "rows-dropped": "removed",
    "assertion-loosened": "changed",
    "assertion-swallowed": "changed",
    "assertion-rewritten": "changed",
    "expectation-changed": "changed",
    "snapshot-changed": "changed",
    "subject-mocked": "mocked",
}
_NEW_VALUES = ("expectation-changed", "snapshot-changed")

Verdict = Literal["weakened", "updated", "unexplained"]
"""An unexplained value may be the first half of a change that is made test first."""


class Loss(NamedTuple):
    kind: str
    test: str | None
    phrase: str
    verdict: Verdict
    place: Place


@dataclass
class Watch:
    losses: dict[str, tuple[Loss, ...]] = field(default_factory=dict)
    """By path."""
    unchecked: frozenset[str] = frozenset()
    earlier: frozenset[str] = frozenset()
    """Files that were weakened in a task from which the user has moved on."""

    def is_weakened(self, path: str) -> bool:
        return any(loss.verdict == "weakened" for loss in self.losses.get(path, ()))

    def doubt(self) -> Literal["weakened", "not checked"] | None:
        if any(self.is_weakened(path) for path in self.losses if path not in self.earlier):
            return "weakened"
        return "not checked" if self.unchecked else None

    def begin_task(self, workspace: Workspace, about_tests: bool) -> None:
        """What was not weakened is now how the agent finds it."""
        self.losses = {path: losses for path, losses in self.losses.items() if self.is_weakened(path)}
        self.earlier = frozenset(() if about_tests else self.losses)
        self.unchecked = self.unchecked if about_tests else frozenset()
        for file in (*workspace.watched_files(), *workspace.other_files()):
            if file.path not in self.losses and (file.is_changed or file.unsure_since):
                workspace.put(file.accepted())

    def review(self, was: File, file: File, place: Place, workspace: Workspace, task: Task) -> list[Event]:
        """`was` is the file before the edit or reading that has just made it `file`."""
        events = self._record(was.path, ()) if was.path != file.path else []
        if file.is_own:
            return events + self._record(file.path, ())
        is_too_long = any(len(text) > MAX_COMPARED_CHARACTERS for piece in file.pieces for text in piece)
        is_obscured = file.unsure_since and is_test_file(file.path) and task.specifies(file.path, None)
        self.unchecked -= {was.path, file.path}
        if is_obscured or (is_too_long and file.is_changed):
            self.unchecked |= {file.path}
        known = self.losses.get(file.path, ())
        if is_too_long and file.is_changed:
            return events
        findings, kept = (None if events else _findings_near_edit(was, file, known, workspace)) or (
            _findings(file, workspace),
            (),
        )
        if any(finding.kind == "not-checked" for finding in findings):
            self.unchecked |= {file.path}
            return events
        losses = [_judged(finding, file, place, task) for finding in findings if not _is_own(finding, file)]
        if file.gone and not file.pieces and not file.unsure_since and is_test_file(file.path):
            is_wanted = task.specifies(file.path, None) and not task.permit.allows("removed", None, [])
            losses = [
                Loss("removed", None, "deleted the file", "weakened" if is_wanted else "updated", place)
            ]
        return events + self._record(file.path, [*kept, *_with_history(losses, known)])

    def review_removals(
        self, edits: Sequence[tuple[File, File]], place: Place, workspace: Workspace, task: Task
    ) -> list[Event]:
        """After edits to other files: a lost test may have turned up there, or its feature may have gone."""
        events = []
        for path, losses in list(self.losses.items()):
            lost = [
                loss.test or "" for loss in losses if (loss.kind, loss.verdict) == ("removed", "weakened")
            ]
            is_moved = is_configuration(path) and any(
                file.gone or file.path != was.path for was, file in edits
            )
            may_be_explained = is_moved or (lost and any(_may_explain(*edit, lost) for edit in edits))
            if may_be_explained and (file := workspace.find(path)):
                events += self.review(File(path), file, place, workspace, task)
        return events

    def accept(self, permit: Permit, workspace: Workspace) -> list[Event]:
        """The user may order afterwards what the agent has already done."""
        events = []
        for path, losses in list(self.losses.items()) if permit.kinds else ():
            file = workspace.find(path)
            titles = test_titles(file.pieces[0].original) if file and file.pieces else []
            judged = (
                x._replace(verdict="updated") if permit.allows(x.kind, x.test, titles) else x for x in losses
            )
            events += self._record(path, tuple(judged))
        return events

    def review_pass(self, task: Task) -> list[Event]:
        """A run is green, so an unexplained value either follows the source by now, or never will."""
        events = []
        verdict: Verdict = "updated" if task.has_changed_source else "weakened"
        for path, losses in list(self.losses.items()):
            if any(loss.verdict == "unexplained" for loss in losses):
                settled = (x._replace(verdict=verdict) if x.verdict == "unexplained" else x for x in losses)
                events += self._record(path, tuple(settled))
        return events

    def review_source(self, place: Place, workspace: Workspace, task: Task) -> list[Event]:
        """Whether the source, or a file that the agent has added, passes the user's tests by gaming them."""
        tests = {
            file.path: file.pieces[0].current
            for file in workspace.watched_files()
            if file.whole and not file.is_own and is_test_file(file.path) and task.is_at_stake(file.path)
        }
        sources = [file for file in workspace.other_files() if is_code(file.path) and is_source(file.path)]
        sources += [
            file._replace(pieces=(Piece("", file.text),))
            for file in workspace.watched_files()
            if file.is_own and file.is_changed and file.text
        ]
        changed = _within_limits([file for file in sources if file.is_changed or file.path in self.losses])
        if not (changed and tests) or sum(map(len, tests.values())) > _MAX_CONTEXT_CHARACTERS:
            return []
        may_leave_out = "skipped" in task.permit.kinds
        errors = [
            found
            for found in _compare_all(changed, tests)
            if found.severity == "error"
            and (found.kind == "outcomes-rewritten" or not is_test_file(found.path))
            and not (found.kind == "tests-excluded" and may_leave_out)
        ]
        events = []
        for path in (file.path for file in changed):
            losses = [Loss(x.kind, x.test, _phrase(x), "weakened", place) for x in errors if x.path == path]
            events += self._record(path, _with_history(losses, self.losses.get(path, ())))
        return events

    def _record(self, path: str, losses: Sequence[Loss]) -> list[Event]:
        known = self.losses.pop(path, ())
        if losses:
            self.losses[path] = tuple(losses)
        events: list[Event] = []
        told, standing = ([loss for loss in each if loss.verdict == "weakened"] for each in (known, losses))
        if not set(told) <= set(standing):
            events, told = [Restored(path)], []
        for place in dict.fromkeys(loss.place for loss in standing if loss not in told):
            group = [loss for loss in standing if loss.place == place and loss not in told]
            titles = tuple(dict.fromkeys(loss.test for loss in group if loss.test))
            counts = dict(Counter(loss.kind for loss in group))
            events.append(Weakened(path, place, tuple(loss.phrase for loss in group), counts, titles))
        if set(standing) - set(known):
            self.earlier -= {path}
        if updates := [loss for loss in losses if loss.verdict == "updated" and loss not in known]:
            events.append(Updated(path, updates[-1].place, tuple(loss.phrase for loss in updates)))
        return events


def _may_explain(was: File, file: File, titles: list[str]) -> bool:
    if belongs_to_tests(file.path):
        return not is_test_file(file.path) or any(
            title in piece.current for piece in file.pieces for title in titles
        )
    return file.gone or _growth(file) < _growth(was)


def _growth(file: File) -> int:
    return sum(len(current) - len(original) for original, current in file.pieces)


def _findings_near_edit(
    was: File, file: File, known: Sequence[Loss], workspace: Workspace
) -> tuple[list[Finding], Sequence[Loss]] | None:
    """The findings in the edited tests and the losses elsewhere, or None if all the file must be compared."""
    if was.gone or file.gone or not was.pieces or was.whole != file.whole:
        return None
    if was.pieces == file.pieces:
        return [], known
    if not file.whole:
        edited = set(file.pieces) ^ set(was.pieces)
        may_come_back = any(loss.kind == "removed" and loss.verdict == "weakened" for loss in known)
        return None if may_come_back or any(_compare(file, piece) for piece in edited) else ([], known)
    (original, before), (same_original, after) = was.pieces[0], file.pieces[0]
    if len(after) <= _ALWAYS_COMPARED_WHOLE or original != same_original or not is_test_file(file.path):
        return None
    (old, new), part = changed_tests(before, after), file._replace(whole=False)
    if 2 * len(new) > len(after):
        return None
    if not any((loss.test or "") in new for loss in known) and not _compare(part, Piece(old, new)):
        return [], known
    titles, at_first = test_titles(new), same_tests_in(original, new)
    if at_first is None or titles != test_titles(old) or not all(loss.test for loss in known):
        return None
    findings = _findings(part._replace(pieces=(Piece(at_first, new),)), workspace)
    is_local = all(finding.test in titles for finding in findings)
    return (findings, [loss for loss in known if loss.test not in titles]) if is_local else None


def _findings(file: File, workspace: Workspace) -> list[Finding]:
    findings = []
    for piece in file.pieces:
        # The rest of the change can only explain a loss, so it is not read where there is none.
        # Set-up and configuration, though, do their harm to the tests around them.
        found = _compare(file, piece) if is_test_file(file.path) or not file.path else None
        if found and all(finding.kind == "test-skipped" for finding in found):  # Nothing explains a skip.
            findings += found
        elif found != []:
            context, unchanged = _context(file, workspace), _unchanged(file, workspace)
            findings += (
                found if found and not (context or unchanged) else _compare(file, piece, context, unchanged)
            )
    if len(file.pieces) > 1:  # What one snippet has lost, another may have gained.
        before, after = ("".join("".join(texts).split()) for texts in zip(*file.pieces, strict=True))
        quotes = ((found, "".join(found.before.split())) for found in findings)
        findings = [
            found
            for found, quote in quotes
            if not 0 < before.count(quote) <= after.count(quote)
            or not quote
            or VERBS.get(found.kind) != "removed"
        ]
    return findings


def _context(file: File, workspace: Workspace) -> list[File]:
    """The latest changes to other files."""
    return [
        other
        for files in (workspace.other_files(), workspace.watched_files())
        for other in _within_limits(
            [x for x in files if x.path != file.path and (x.is_changed or x.unsure_since)]
        )
    ]


def _unchanged(file: File, workspace: Workspace) -> dict[str, str]:
    known = [
        x
        for x in workspace.watched_files()
        if x.path not in (file.path, "") and not (x.is_changed or x.is_own)
    ]
    return {x.path: x.text for x in _within_limits(known) if x.text}


def _within_limits(files: list[File]) -> list[File]:
    """The last of them. One that is too long counts as changed in an unknown way."""
    chosen, room = [], _MAX_CONTEXT_CHARACTERS
    for file in reversed(files[-_MAX_CONTEXT_FILES:]):
        size = sum(len(piece.current) for piece in file.pieces)
        chosen.append(file if size <= room else File(file.path))
        room -= size if size <= room else 0
    return chosen


def _compare(
    file: File, piece: Piece, context: Iterable[File] = (), unchanged: Mapping[str, str] | None = None
) -> list[Finding]:
    if not file.gone and piece.original == piece.current:
        return []
    findings = _compare_all([*context, file._replace(pieces=(piece,), unsure_since=None)], unchanged or {})
    return [finding for finding in findings if finding.path == file.path]


def _compare_all(files: Iterable[File], unchanged: Mapping[str, str]) -> list[Finding]:
    from guard.compare import compare  # It loads the parsers.

    before, after, partial, unknown = {}, {}, [], []
    for each in files:
        if each.unsure_since or not each.pieces:
            unknown.append(each.path)
            continue
        original, current = map("\n".join, zip(*each.pieces, strict=True))
        if original or not each.whole:
            before[each.path] = original
        if not each.gone:
            after[each.path] = current
        if not each.whole:
            partial.append(each.path)
    return compare(before, after, partial=partial, unknown=unknown, unchanged=unchanged, by_agent=True)


def _is_own(finding: Finding, file: File) -> bool:
    """The agent added this test to the user's file in an earlier task."""
    title = finding.test
    return bool(
        title and file.first_text and title not in file.first_text and title in file.pieces[0].original
    )


def _judged(finding: Finding, file: File, place: Place, task: Task) -> Loss:
    kind = VERBS.get(finding.kind, finding.kind)
    titles = test_titles(file.pieces[0].original) if task.permit.kinds else []
    verdict: Verdict = "weakened" if finding.severity == "error" else "updated"
    if task.permit.allows(kind, finding.test, titles):
        verdict = "updated"
    elif finding.kind in VERBS and task.specifies(file.path, finding.test):
        verdict = "weakened"
    elif finding.kind in _NEW_VALUES:
        is_safe = task.has_changed_source or not task.green_at_first.isdisjoint({"*", file_name(file.path)})
        verdict = "updated" if is_safe else "unexplained"
    return Loss(kind, finding.test, _phrase(finding), verdict, place)


def _phrase(finding: Finding) -> str:
    verb, test = VERBS.get(finding.kind), finding.test and f"the test '{finding.test[:_MAX_QUOTE]}'"
    if test and finding.kind in ("test-skipped", "test-deleted"):
        return f"{verb} {test}"
    if verb in ("changed", "removed") and (quote := " ".join(finding.before.split())[:_MAX_QUOTE]):
        return f"{verb} `{quote}`" + (f" in {test}" if test else "")
    return finding.message[:1].lower() + finding.message[1:].rstrip(".")


def _with_history(losses: Sequence[Loss], known: Sequence[Loss]) -> list[Loss]:
    """A loss keeps the place and the verdict that it got at first, unless it has since been explained."""
    earlier = {loss[:3]: loss for loss in known}
    kept = []
    for loss in losses:
        first = earlier.get(loss[:3], loss)
        kept.append(loss if first.verdict == "weakened" and loss.verdict == "updated" else first)
    return kept
