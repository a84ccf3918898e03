"""Judge an answer as a change to the project: it passes the test, loses no code and breaks no other test."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from plumbing.errors import SpecrouteError
from router.solving.changes import Change, changes_of, on_disk
from router.solving.decoys import without_ignored_values
from router.solving.masking import Mask
from router.solving.other_tests import OtherTests
from router.solving.task import Task
from router.verify.answers import is_edit
from router.verify.replies.drafts import ELISION
from router.verify.verdict import Failure, Verdict
from router.verify.verifier import Verifier

_NO_CHANGE = (
    "The answer changes nothing that it may: tests, configuration and other projects stay as they are."
)


class Review:
    def __init__(
        self, task: Task, verifier: Verifier, mask: Mask, others: OtherTests, shown: Mapping[Path, str | None]
    ) -> None:
        """`shown` are the files that the model sees whole."""
        self._task, self._verifier, self._mask, self._others = task, verifier, mask, others
        self._shown = {path: on_disk(path) for path in shown}
        if changed := next((path for path, text in shown.items() if task.read(path) != text), None):
            raise SpecrouteError(f"{task.name_of(changed)} was changed while the prompt was made")
        self._judged: dict[tuple[tuple[str, str], ...], tuple[list[Change], list[Failure]]] = {}

    def changes(self, answer: Mapping[str, str]) -> list[Change]:
        return self._read(answer)[0]

    def verdict(self, answer: Mapping[str, str]) -> Verdict:
        changes, dropped = self._read(answer)
        if loss := next(filter(None, map(self._loss, changes)), None):
            return Verdict("failed", failures=(Failure(None, "other", self._mask.hide(loss)),))
        verdict = self._mask.hide_failures(self._run(changes))
        notes = dropped or ([] if changes else [Failure(None, "other", _NO_CHANGE)])
        return (
            replace(verdict, failures=(*notes, *verdict.failures)) if verdict.verdict == "failed" else verdict
        )

    def _read(self, answer: Mapping[str, str]) -> tuple[list[Change], list[Failure]]:
        """What may be written, and why the rest may not. Kept, so that what was tested is written."""
        if (key := tuple(answer.items())) not in self._judged:
            files = self._task.placement.files({path: self._mask.reveal(text) for path, text in key})
            barred = {path: reason for path in files if (reason := self._why_barred(path))}
            changes = changes_of({path: files[path] for path in files if path not in barred}, self._shown)
            notes = [f"Your {self._task.name_of(path)} was not used: {why}." for path, why in barred.items()]
            self._judged[key] = changes, [Failure(None, "other", " ".join(notes))] if notes else []
        return self._judged[key]

    def _why_barred(self, path: Path) -> str | None:
        if path != self._task.module and self._task.repository.ignores(path):
            return "git ignores that file, so it is never written"
        if path not in self._shown and os.path.lexists(path):
            return "that file exists and you have not seen all of it, so it stays as it is"
        return None

    def _run(self, changes: list[Change]) -> Verdict:
        files = {change.path: change.after for change in changes}
        verdict = self._verifier.check(self._task.test, str(self._task.module), files)
        if verdict.verdict == "passed" and (broken := self._others.broken_by(files)):
            return replace(verdict, verdict="failed", failures=broken)
        return without_ignored_values(self._task, self._verifier, verdict, self._task.test, files)

    def _loss(self, change: Change) -> str | None:
        """The tests may well pass without the code that such an answer leaves out."""
        name = self._task.name_of(change.path)
        before = change.before.text if change.before else ""
        if is_edit(change.after) and not is_edit(before):
            return f"{name} came as a patch. Give the whole file."
        if before and len(ELISION.findall(change.after)) > len(ELISION.findall(before)):
            return f"A comment in {name} stands for code that is left out. Give the whole file."
        if change.path != self._task.module and (lost := change.lost_exports):
            return f"{name} must keep its exports: {', '.join(lost)}."
        if spoilt := self._mask.spoilt_secret(before, change.after):
            return f"{name} loses a secret at {spoilt}. Copy each HIDDEN_SECRET stand-in exactly."
        return None
