"""Run a test file on an answer."""

import os
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from linter.paths import subject_name
from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.settings.config import VerifySettings
from router.verify.demands import Demands
from router.verify.gaming import unless_gamed
from router.verify.harness import find_node
from router.verify.judging import judge
from router.verify.limits import Limits
from router.verify.placement import Names, Placement
from router.verify.runners.base import Runner
from router.verify.runners.finding import find_runner
from router.verify.runners.warm_jest import WarmJest
from router.verify.sandbox import Sandboxes
from router.verify.trials import Trial
from router.verify.verdict import Failure, Verdict

_NOTHING_TO_RUN = Failure(
    None,
    "tampering",
    "The answer holds only tests, configuration or files outside the project, which it may not write.",
)


class Verifier:
    """Thread-safe; at most `settings.workers` answers run at once.

    With `local` off, a test's path is a stranger's word, and is never looked up on this machine.
    """

    def __init__(self, settings: VerifySettings | None = None, *, local: bool = True) -> None:
        self._settings = settings = settings or VerifySettings()
        self._local = local
        limits = Limits(settings.timeout_seconds, settings.memory_mb, loopback=settings.allow_loopback)
        self._sandboxes = Sandboxes(limits, settings.workers, isolate=not settings.unsafe_no_sandbox)
        self._harness = WarmJest(settings.workers, self._sandboxes)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def check_set_up(self) -> None:
        """Check Node, the sandbox and any configured project. It installs nothing, so it is quick."""
        if self._runner("", Names()) is self._harness:
            find_node()
        self._sandboxes.new()

    def start(self) -> None:
        """Check the set-up, install the harness and warm a worker. `verify` does so when it must."""
        self.check_set_up()
        if self._runner("", Names()) is self._harness:
            self._harness.warm_up()

    def close(self) -> None:
        """Stop the workers. A run that this cuts short ends as an error."""
        self._sandboxes.close()
        self._harness.close()

    def verify(
        self,
        test_source: str,
        answer: str | Mapping[str, str],
        *,
        test_path: str | Path | None = None,
        target: str | None = None,
        answer_file: str | Path | None = None,
    ) -> Verdict:
        """Never raises for a bad test or answer. `target` is the file that the prompt asked for.

        An answer is `{path: text}`, where the path "" is the module under test; a text alone is that module.
        `answer_file` is where the answer is, or will be, on this machine. It is not read.
        """
        files = {"": answer} if isinstance(answer, str) else answer

        def decide(runner: Runner, placement: Placement) -> Verdict:
            if placement.names.test_file is None and (failure := _target_mismatch(placement.demands, target)):
                return Verdict("failed", failures=(failure,))
            if not (placed := placement.files(files)):
                return Verdict("failed", failures=(_NOTHING_TO_RUN,))
            return unless_gamed(judge(runner, _trial(placement, placed)), placement, placed)

        return self._verdict(test_source, self._names(test_path, target, answer_file, tuple(files)), decide)

    def obstacle(
        self, test_source: str, *, test_path: str | None = None, target: str | None = None
    ) -> str | None:
        """Why no answer could be judged by this test, which is worth knowing before one is paid for."""

        def decide(runner: Runner, placement: Placement) -> Verdict:
            modules, resolver = placement.demands.own_modules, placement.resolver
            if len(modules) <= 1:
                return judge(runner, _trial(placement, {placement.module: ""}))
            # The answer may supply any of them, and its own files say which is which.
            placement = replace(placement, names=replace(placement.names, target=modules[0]))
            unwritten = (each for each in modules if not resolver.resolve(each, placement.test))
            others = (resolver.intended(each, placement.test, placement.suffix) for each in unwritten)
            files = {
                path: runner.stand_in(Trial(placement))
                for path in (placement.module, *others)
                if path and path.is_relative_to(placement.root) and not path.exists()
            }
            return judge(runner, replace(_trial(placement, files), must_load=False))

        return self._verdict(test_source, self._names(test_path, target), decide).error

    def locate(self, test_path: str | Path, target: str | None = None) -> Placement:
        """The test's runner, project and module. Raises `SpecrouteError` if they cannot be told."""
        return self._place(read_text(test_path), self._names(test_path, target))[1]

    def run_existing(self, test_path: str | Path, changes: Mapping[Path, str] | None = None) -> Verdict:
        """Run a test file as it stands, with `changes` laid over the project."""

        def decide(runner: Runner, placement: Placement) -> Verdict:
            seen = {
                path: text for path, text in (changes or {}).items() if path.is_relative_to(placement.root)
            }
            return judge(runner, replace(_trial(placement, seen), must_load=False))

        return self._verdict(None, self._names(test_path), decide)

    def check(
        self,
        test_path: str | Path,
        target: str | None = None,
        changes: Mapping[Path, str] | None = None,
        hidden: Collection[Path] = (),
    ) -> Verdict:
        """The verdict on the module as it is, or on an empty one. `error`: no answer could be judged.

        `changes` are laid over the project, and the files and folders in `hidden` are left out of it.
        """

        def decide(runner: Runner, placement: Placement) -> Verdict:
            module = placement.module
            files = {module: read_text(module) if module.is_file() and module not in hidden else ""}
            trial = _trial(placement, {**files, **(changes or {})})
            verdict = judge(runner, replace(trial, hidden=frozenset(hidden) - {module}))
            return unless_gamed(verdict, placement, changes or {}, hidden)

        return self._verdict(None, self._names(test_path, target), decide)

    def _names(
        self,
        test_path: str | Path | None,
        target: str | None = None,
        answer_file: str | Path | None = None,
        answer_paths: tuple[str, ...] = (),
    ) -> Names:
        test_file = (
            Path(test_path).resolve() if self._local and test_path and os.path.isfile(test_path) else None
        )
        answer_file = Path(answer_file) if answer_file else None
        paths = tuple(filter(None, answer_paths))
        return Names(str(test_path) if test_path else None, target, answer_file, paths, test_file)

    def _verdict(
        self, source: str | None, names: Names, decide: Callable[[Runner, Placement], Verdict]
    ) -> Verdict:
        started, placement = time.monotonic(), None
        try:
            runner, placement = self._place(
                read_text(names.test_path or "") if source is None else source, names
            )
            verdict = decide(runner, placement)
        except (SpecrouteError, OSError) as error:
            verdict = Verdict("error", error=str(error))
        if placement:
            project = str(placement.project) if placement.project else None
            verdict = replace(verdict, runner=placement.runner, project=project)
        return replace(verdict, seconds=time.monotonic() - started)

    def _place(self, source: str, names: Names) -> tuple[Runner, Placement]:
        runner = self._runner(source, names)
        return runner, runner.place(
            source.removeprefix("\ufeff"), names, run_skipped=self._settings.run_skipped
        )

    def _runner(self, source: str, names: Names) -> Runner:
        return find_runner(source, names, self._settings, self._sandboxes) or self._harness


def _trial(placement: Placement, files: Mapping[Path, str]) -> Trial:
    return Trial(placement, {placement.relative(path): text for path, text in files.items()})


def _target_mismatch(demands: Demands, target: str | None) -> Failure | None:
    """The answer goes where the prompt said. A test that looks for it under another name cannot find it."""
    if target is None or len(demands.own_modules) != 1:
        return None
    module = demands.own_modules[0]
    if subject_name(module) in (subject_name(target), "index", ".", ".."):
        return None
    return Failure(
        None, "uninstalled-module", f"The test imports {module}, but the prompt asks for {target}."
    )
