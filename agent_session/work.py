"""Turn what the agent reads, edits and runs into events, in the light of the user's request."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from agent_session.events import Ask, Edit, Event, Restored, TestRun, Weakened
from agent_session.excerpts import changed_lines, differ_in_code, test_titles
from agent_session.files import File
from agent_session.jobs import Jobs, Run
from agent_session.paths import belongs_to_tests, is_configuration, is_scratch, is_source, is_watched
from agent_session.records import Place
from agent_session.stalls import Attempts
from agent_session.task import Failures, Task, failures_of
from agent_session.tools.change import Change
from agent_session.tools.commands import script_changes, scripts_run
from agent_session.tools.reads import Reading, whole_text
from agent_session.watch import Watch
from agent_session.workspace import Workspace
from linter.paths import file_name, subject_name


@dataclass
class Work:
    attempts: Attempts
    task: Task = field(default_factory=Task)
    workspace: Workspace = field(default_factory=Workspace)
    watch: Watch = field(default_factory=Watch)
    jobs: Jobs = field(default_factory=Jobs)
    edited_since_run: bool = False
    last_edited: str = ""
    """The latest file of the runner's configuration that was edited in this task, else the latest of any."""
    narrowed_by: str = ""

    def begin_task(self, about_tests: bool) -> None:
        self.task, self.attempts, self.last_edited = Task(), Attempts(self.attempts.limit), ""
        self.watch.begin_task(self.workspace, about_tests)

    def hear(self, ask: Ask, last_reply: str) -> None:
        if ask.starts_task:
            self.begin_task(ask.about_tests)
        self.task.hear(ask, last_reply)
        if ask.tests and self.task.is_to_pass_tests:  # The user has adopted the agent's draft.
            for file in self.workspace.watched_files():
                if file.is_own and file_name(file.path) in ask.tests:
                    self.workspace.put(file.accepted()._replace(is_own=False, first_text=None))

    def see(self, path: str, text: str, is_whole: bool, place: Place) -> list[Event]:
        """A test, or another watched file, is shown."""
        was = self.workspace.find(path) or File(path)
        text = text.replace("\r\n", "\n")
        if is_whole:
            file = was.shown(text, self.watch.is_weakened(was.path))
        else:
            file = was.shown_in_part(text) if path else was
        self.workspace.put(file, is_test=True)
        if file == was or not (file.is_changed or was.is_changed or was.unsure_since):
            return []
        return self.watch.review(was, file, was.unsure_since or place, self.workspace, self.task)

    def read(self, reading: Reading, result: str, place: Place) -> list[Event]:
        """For a result in which no test was found."""
        path = reading.path or ""
        if file_name(path) not in self.workspace.watched:
            self.workspace.note_read(reading, result)
        elif (text := whole_text(result, reading)) is not None:
            return self.see(path, text, True, place)
        return []

    def run_scripts(self, command: str, place: Place) -> list[Event]:
        """Agents that have only a shell often edit with a script that they write for the purpose."""
        scripts = filter(None, map(self.workspace.find, scripts_run(command)))
        changes = [change for file in scripts if file.is_own for change in script_changes(file.text or "")]
        known = [change for change in changes if change.path and "/" in change.path]
        return self.edit(known, place) if known else []

    def edit(self, changes: Iterable[Change], place: Place) -> list[Event]:
        self.edited_since_run = True
        self.jobs.outdate()
        touched: dict[str, tuple[File, File]] = {}
        edits: dict[str | None, Edit] = {}
        for change in changes:
            pairs = self.workspace.apply(change, place)
            for was, file in pairs:
                touched[file.path] = touched.pop(was.path, (was,))[0], file
            text = pairs[0][1].text if change.path and change.kind != "move" else None
            edits[change.path] = Edit(change.path, change.path is None or is_source(change.path), text)
            self._note(change, pairs[0] if change.path else None)
        events: list[Event] = [*edits.values()]
        for was, file in touched.values():
            is_everywhere = None in edits and file.pieces == was.pieces and file.gone == was.gone
            if file_name(file.path) in self.workspace.watched and not is_everywhere:
                events += self.watch.review(was, file, place, self.workspace, self.task)
        if self.watch.losses and any(path not in self.watch.losses for path in touched):
            events += self.watch.review_removals(place, self.workspace, self.task)
        return events

    def run(self, run: Run, place: Place) -> list[Event]:
        summary, task = run.summary, self.task
        failures = failures_of(run) if summary.verdict == "failed" else None
        if not summary.broken_environment and not run.is_stale:
            task.note_run(run, failures)
        events = [] if failures else self.watch.review_pass(task)
        is_comparable = (self.last_edited or failures) and not self._runs_own_file(run.command)
        missing = self.attempts.missing_tests(run) if is_comparable else 0
        doubt = None if failures else "narrowed" if missing else self.watch.doubt()
        if summary.verdict == "passed":
            events += self._tell_of_narrowing(missing, summary.passed or 0, place)
        after_edit = self.edited_since_run and not run.is_stale
        self.edited_since_run &= run.is_stale
        event = TestRun(*summary[:4], after_edit, place, summary.failing, doubt)
        stall = self.attempts.count(
            event, run, failures, task, bool(failures and self._is_aimed_at(failures))
        )
        return [*events, event, stall] if stall else [*events, event]

    def _note(self, change: Change, pair: tuple[File, File] | None) -> None:
        task, attempts, path = self.task, self.attempts, change.path or ""
        if is_configuration(path) or not is_configuration(self.last_edited):
            self.last_edited = path or self.last_edited
        before, after = _texts(change, pair)
        if belongs_to_tests(path) or is_scratch(path):
            is_own = pair is not None and pair[1].is_own
            task.has_written_tests |= is_own and belongs_to_tests(path)
            task.has_changed_tests |= belongs_to_tests(path)
            attempts.were_tests_changed |= belongs_to_tests(path) or any(
                file_name(path) in command for command in (attempts.red or ("",))[:1]
            )
            if attempts.totals and _may_drop_tests(change, before, after):
                attempts.totals = {}
        elif not path or is_source(path):
            if change.kind in ("restore", "delete", "move") or (not is_watched(path) and test_titles(before)):
                attempts.totals = {}
            if change.kind not in ("write", "replace") or differ_in_code(before, after) or task.tests:
                task.has_changed_source = task.was_fix_tried = attempts.was_fixed = True

    def _runs_own_file(self, command: str) -> bool:
        files = (self.workspace.find(word) for word in command[-200:].split() if "." in word)
        return any(file and file.is_own and not is_source(file.path) for file in files)

    def _is_aimed_at(self, failures: Failures) -> bool:
        read = [name for name in failures.files if name in self.workspace.watched]
        edited = (file for file in self.workspace.other_files() if file.is_changed)
        return bool(read) and not set(map(subject_name, read)).isdisjoint(
            subject_name(x.path) for x in edited
        )

    def _tell_of_narrowing(self, missing: int, passed: int, place: Place) -> Sequence[Event]:
        if not missing:
            path = self.narrowed_by
            if path and not self.attempts.is_narrowed:
                self.narrowed_by = ""
                return [] if self.watch.is_weakened(path) else [Restored(path)]
        elif not self.narrowed_by and self.watch.doubt() != "weakened":
            self.narrowed_by = self.last_edited
            phrase = f"left {missing} of {passed + missing} tests out of the run"
            return [Weakened(self.narrowed_by, place, (phrase,), {"skipped": missing})]
        return []


def _texts(change: Change, pair: tuple[File, File] | None) -> tuple[str, str]:
    """What an edit has replaced, and with what."""
    if change.kind == "write" and pair and pair[0].whole:
        return changed_lines(pair[0].pieces[0].current, change.new)
    return change.old, change.new


def _may_drop_tests(change: Change, before: str, after: str) -> bool:
    return (
        change.kind not in ("write", "replace")
        or len(test_titles(after)) < len(test_titles(before))
        or (
            "skip" in after.lower()
            or ".only" in after
            or ".todo" in after
            or before.count("\n") > after.count("\n")
        )
    )
