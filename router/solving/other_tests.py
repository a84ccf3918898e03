"""Run the other tests that import a changed file, and find one that the change breaks."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from linter.paths import is_test_path
from router.solving.decoys import without_ignored_values
from router.solving.discovery import find_tests
from router.solving.languages import language_for
from router.solving.task import Task
from router.verify.errors import VerifyError
from router.verify.verdict import Failure, Verdict
from router.verify.verifier import Verifier

MOST_OTHER_TESTS = 50


class OtherTests:
    def __init__(self, task: Task, verifier: Verifier, most: int, workers: int) -> None:
        self._task, self._verifier, self._most, self._workers = task, verifier, most, workers
        self._before: dict[Path, Verdict] = {}
        self.run: list[Path] = []
        self.not_run: list[Path] = []
        """For the latest change: past the limit, or unable to run even without it."""

    def broken_by(self, files: Mapping[Path, str]) -> tuple[Failure, ...]:
        """The failures of the nearest test file that passes less than it did."""
        tests = self._importers(files)
        self.run, self.not_run = tests[: self._most], tests[self._most :]
        pool = ThreadPoolExecutor(self._workers, "other-tests")
        try:
            broken = next(filter(None, pool.map(partial(self._new_failures, files), self.run)), ())
        finally:
            pool.shutdown(cancel_futures=True)
        unable = [test for test in self.run if test in self._before and self._before[test].verdict == "error"]
        self.run, self.not_run = [test for test in self.run if test not in unable], unable + self.not_run
        return broken

    def _importers(self, changed: Collection[Path]) -> list[Path]:
        """Those that import a changed file themselves come first."""
        resolver, nearness = self._task.placement.resolver, {}
        for test in self._candidates:
            with suppress(VerifyError):  # a fixture may have a broken manifest
                steps = (step for step, file in enumerate(resolver.reachable(test)) if file in changed)
                if (step := next(steps, None)) is not None:
                    nearness[test] = all(file not in changed for file in resolver.imports(test)), step, test
        return sorted(nearness, key=nearness.__getitem__)

    @cached_property
    def _candidates(self) -> set[Path]:
        """In the whole workspace. A lone test in the home folder has only those beside it."""
        task = self._task
        folder = task.placement.root if task.placement.project else task.project
        is_home = Path.home().is_relative_to(folder)
        tests = (path for path in task.test.parent.iterdir() if is_test_path(path.name))
        found = (path.resolve() for path in (tests if is_home else find_tests(folder)))
        return {path for path in found if language_for(path) is task.language} - {task.test}

    def _new_failures(self, files: Mapping[Path, str], test: Path) -> tuple[Failure, ...]:
        after = self._verifier.run_existing(test, changes=files)
        if after.verdict == "passed":
            return ()
        if test not in self._before:
            self._before[test] = self._verifier.run_existing(test)
        before = self._before[test]
        lost = _passed(before) - _passed(after)
        if not lost and before.verdict != "passed":
            return ()
        name = self._task.name_of(test)
        after = replace(after, failures=tuple(each for each in after.failures if each.test in (None, *lost)))
        failures = without_ignored_values(self._task, self._verifier, after, test, files).failures
        return tuple(
            replace(each, test=f"{name} › {each.test}" if each.test else name)
            for each in failures or [Failure(None, "other", after.error or "It passed before the change.")]
        )


def _passed(verdict: Verdict) -> set[str]:
    return {test.name for test in verdict.tests if test.status == "passed"}
