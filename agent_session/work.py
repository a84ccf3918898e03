"""Turn what the agent reads, edits and runs into events, in the light of the user's request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from agent_session.events import Ask, Doubt, Edit, Event, TestRun
from agent_session.jobs import Jobs, Run
from agent_session.narrowing import Narrowing
from agent_session.paths import belongs_to_tests, is_scratch, is_source, is_test_file, is_watched
from agent_session.records import Place
from agent_session.stalls import Attempts
from agent_session.task import Failures, Task, failures_of
from agent_session.tools.change import Change
from agent_session.tools.commands import script_changes, scripts_run
from agent_session.tools.reads import Reading, whole_text
from agent_session.watch.excerpts import changed_lines, differ_in_code, test_titles
from agent_session.watch.files import File
from agent_session.watch.losses import Watch
from agent_session.watch.workspace import Workspace
from linter.paths import file_name, subject_name

_LEAVES_OUT = re.compile(
    r"(?i)skip|xfail|ignore|\.only|\.todo|\bx(?:it|test|describe)\b|^[ \t]*+(?://|#)", re.MULTILINE
)


@dataclass
class Work:
    attempts: Attempts
    task: Task = field(default_factory=Task)
    workspace: Workspace = field(default_factory=Workspace)
    watch: Watch = field(default_factory=Watch)
    jobs: Jobs = field(default_factory=Jobs)
    narrowing: Narrowing = field(default_factory=Narrowing)
    edited_since_run: bool = False
    is_source_unreviewed: bool = False

    def hear(self, ask: Ask, last_reply: str) -> list[Event]:
        if ask.starts_task:
            self.task, self.attempts = Task(), Attempts(self.attempts.limit)
            self.narrowing = (
                self.narrowing if ask.about_tests else Narrowing(reported=self.narrowing.reported)
            )
            self.watch.begin_task(self.workspace, ask.about_tests)
        self.task.hear(ask, last_reply)
        if ask.tests and self.task.is_to_pass_tests:  # The user has adopted the agent's draft.
            for file in self.workspace.watched_files():
                if file.is_own and file_name(file.path) in ask.tests:
                    self.workspace.put(file.accepted()._replace(is_own=False, first_text=None))
        return self.watch.accept(self.task.permit, self.workspace)

    def see(self, path: str, text: str, is_whole: bool, place: Place) -> list[Event]:
        """A test, or another watched file, is shown."""
        was = self.workspace.find(path) or File(path)
        text = text.replace("\r\n", "\n")
        if not path:
            self.task.pasted_titles |= set(test_titles(text))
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
            pairs = self.workspace.apply(change, place, self.task.shows_to_exist(change.path or ""))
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
        if self.watch.losses:
            others = [pair for path, pair in touched.items() if path not in self.watch.losses]
            events += self.watch.review_removals(others, place, self.workspace, self.task)
        return events

    def run(self, run: Run, place: Place) -> list[Event]:
        summary, task = run.summary, self.task
        failures = failures_of(run) if summary.verdict == "failed" else None
        counts = not (summary.broken_environment or run.is_stale)
        if counts:
            task.note_run(run, failures)
        events = [] if failures else self.watch.review_pass(task)
        if (
            not failures
            and self.is_source_unreviewed
            and (task.tests or task.is_to_pass_tests or task.red_last)
        ):
            events += self.watch.review_source(place, self.workspace, task)
            self.is_source_unreviewed = False
        doubt: Doubt | None = None if failures else self.watch.doubt()
        if (failures or self.narrowing.totals or self.narrowing.reported) and not self._runs_own_file(run):
            is_narrowed, reports = self.narrowing.check(run, place, self.watch)
            events, doubt = events + reports, "narrowed" if is_narrowed and doubt != "weakened" else doubt
        after_edit = self.edited_since_run and not run.is_stale
        self.edited_since_run &= run.is_stale
        events.append(TestRun(*summary[:4], after_edit, place, summary.failing, doubt))
        stall = None
        if counts and failures:
            is_aimed_at, is_elsewhere = self._is_aimed_at(failures), self._is_elsewhere(run, failures)
            stall = self.attempts.count_failure(run, failures, task, is_aimed_at, is_elsewhere)
        elif counts and doubt in ("weakened", "narrowed"):
            stall = self.attempts.count_false_pass()
        elif counts:
            self.attempts.count_pass(run)
        return [*events, stall] if stall else events

    def _note(self, change: Change, pair: tuple[File, File] | None) -> None:
        task, attempts, path = self.task, self.attempts, change.path or ""
        before, after = _texts(change, pair)
        is_fix = change.kind != "restore" and (task.tests or before == after or differ_in_code(before, after))
        self.is_source_unreviewed |= pair is not None and pair[1].is_own and is_watched(path)
        if belongs_to_tests(path):
            task.has_written_tests |= pair is not None and pair[1].is_own
            task.has_changed_tests = attempts.were_tests_changed = True
        elif is_scratch(path):
            attempts.were_tests_changed |= (
                attempts.red is not None and file_name(path) in attempts.red.command
            )
        elif (not path or is_source(path)) and is_fix:
            task.has_changed_source = task.was_fix_tried = attempts.was_fixed = self.is_source_unreviewed = (
                True
            )
        if self.narrowing.totals:
            self.narrowing.note_edit(path, _may_drop_tests(change, before, after))

    def _runs_own_file(self, run: Run) -> bool:
        files = (self.workspace.find(word) for word in run.bare_command.split() if "." in word)
        return any(file and file.is_own and not is_source(file.path) for file in files)

    def _is_aimed_at(self, failures: Failures) -> bool:
        if not self.attempts.baselines:
            return False
        read = self.workspace.watched.keys()
        subjects = set(
            map(subject_name, filter(is_test_file, read & failures.files if failures.files else read))
        )
        edited = self.workspace.other_files() if subjects else []
        return any(file.is_changed and subject_name(file.path) in subjects for file in edited)

    def _is_elsewhere(self, run: Run, failures: Failures) -> bool:
        """No reading, command, file name or earlier pass links these failures to the agent's work."""
        edited = [file.path for file in self.workspace.other_files() if file.is_changed or file.unsure_since]
        if not (failures.files and edited) or self.task.green_at_first:
            return False
        if any(name in self.workspace.watched or name in run.command for name in failures.files):
            return False
        subjects = set(map(subject_name, failures.files))
        return not any(subject_name(path) in subjects or file_name(path) in run.output for path in edited)


def _texts(change: Change, pair: tuple[File, File] | None) -> tuple[str, str]:
    """What an edit has replaced, and with what."""
    if change.kind == "write" and pair and pair[0].whole:
        return changed_lines(pair[0].pieces[0].current, change.new)
    return change.old, change.new


def _may_drop_tests(change: Change, before: str, after: str) -> bool:
    if not belongs_to_tests(change.path or ""):  # Rust keeps its tests in the source.
        return (change.path is None and change.kind == "restore") or before.count("#[test]") > after.count(
            "#[test]"
        )
    is_shorter = before.count("\n") > after.count("\n") or before.count(",") > after.count(",")
    return change.kind not in ("write", "replace") or is_shorter or _LEAVES_OUT.search(after) is not None
