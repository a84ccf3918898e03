"""Warm Jest processes on the pinned harness. One that an answer may have changed is never used again."""

import json
import threading
from contextlib import ExitStack, closing
from pathlib import Path

from router.verify.demands import read_demands
from router.verify.errors import VerifyError
from router.verify.harness import SCRIPTS, find_node, install_harness
from router.verify.placement import Names, Placement
from router.verify.runners.javascript import (
    RUNNER_ENV,
    JavaScriptRunner,
    guarded_files,
    instructions,
    place_alone,
)
from router.verify.sandbox import Sandboxes
from router.verify.sandboxes.base import Sandbox
from router.verify.trials import CutShort, Report, Trial, read_report

_START_SECONDS = 180
_TRIALS_PER_WORKER = 200  # Jest leaks a little with every file
_RETIRE = b"\nspecroute-retire "

_SELF_TEST = """\
import { act, fireEvent, render, screen } from '@testing-library/react';
import '@testing-library/jest-dom';
import fetchMock from 'fetch-mock';
import { MemoryRouter } from 'react-router-dom';
import Probe from './Probe';

test('the harness works', async () => {
  fetchMock.get('/probe', { state: 'ready' });
  render(<MemoryRouter><Probe /></MemoryRouter>);
  await act(async () => { fireEvent.click(screen.getByRole('button')); });
  expect(await screen.findByText('ready', {}, { timeout: 60000 })).toBeVisible();
}, 120000);
"""
_SELF_ANSWER = """\
import { useState } from 'react';
export default function Probe() {
  const [state, setState] = useState('idle');
  const load = async () => setState((await (await fetch('/probe')).json()).state);
  return <button onClick={load}>{state}</button>;
}
"""


class JestWorker:
    def __init__(self, harness: Path, sandbox: Sandbox) -> None:
        self.trials_done = 0
        self.is_spent = False
        self.sandbox = sandbox
        modules = sandbox.share(harness / "node_modules", "harness/node_modules")
        script = f"{sandbox.share(SCRIPTS, 'verifier')}/worker.cjs"
        heap = f"--max-old-space-size={sandbox.limits.memory_mb * 3 // 4}"
        command = [sandbox.program(find_node()), heap, script]
        self.process = sandbox.start(command, {**RUNNER_ENV, "NODE_ENV": "test", "NODE_PATH": modules})

    def run(self, trial: Trial, seconds: float) -> Report | CutShort:
        message = json.dumps({**instructions(trial), "files": guarded_files(trial)})
        self.is_spent = True  # unless the exchange ends well
        finished = self.process.exchange(f"{message}\n".encode(), seconds, trial.end_of_report, more=True)
        outcome = read_report(trial, finished)
        self.trials_done += 1
        is_worn = _RETIRE in finished.stdout or self.trials_done > _TRIALS_PER_WORKER
        self.is_spent = isinstance(outcome, CutShort) or is_worn
        return outcome


class WarmJest(JavaScriptRunner):
    """Thread-safe. Workers start when they are needed, up to `size`."""

    name = "harness"

    def __init__(self, size: int, sandboxes: Sandboxes) -> None:
        self._sandboxes = sandboxes
        self._slots = threading.Semaphore(size)
        self._lock = threading.Lock()
        self._closed = False
        self._idle: list[JestWorker] = []

    def warm_up(self) -> None:
        with self._slots:
            if not self._idle:
                self._release(self._start_worker())

    def place(self, source: str, names: Names, *, run_skipped: bool = False) -> Placement:
        return place_alone(self.name, read_demands(source, names.test_path, run_skipped=run_skipped), names)

    def run(self, trial: Trial) -> Report | CutShort:
        with self._slots:
            with self._lock:
                warm = self._idle.pop() if self._idle else None
            if warm:
                outcome = self._run_on(warm, trial)
                # A warm worker may have been killed, or filled by earlier trials. Only a new one is proof.
                if isinstance(outcome, Report) or outcome.exceeded not in (None, "memory"):
                    return outcome
            return self._run_on(self._start_worker(), trial)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().sandbox.close()

    def _run_on(self, worker: JestWorker, trial: Trial) -> Report | CutShort:
        try:
            with self._sandboxes.using(worker.sandbox):
                return worker.run(trial, self._sandboxes.limits.seconds)
        finally:
            self._release(worker)

    def _release(self, worker: JestWorker) -> None:
        with self._lock:
            if worker.is_spent or self._closed:
                worker.sandbox.close()
            else:
                self._idle.append(worker)

    def _start_worker(self) -> JestWorker:
        """A worker must pass a test of our own, so that a broken harness is never blamed on an answer."""
        harness = install_harness()
        trial = Trial(self.place(_SELF_TEST, Names()), {"Probe.js": _SELF_ANSWER})
        with ExitStack() as unless_it_works:
            sandbox = unless_it_works.enter_context(closing(self._sandboxes.new()))
            with self._sandboxes.using(sandbox):
                worker = JestWorker(harness, sandbox)
                outcome = worker.run(trial, _START_SECONDS)
            if isinstance(outcome, Report) and [test.status for test in outcome.tests] == ["passed"]:
                unless_it_works.pop_all()
                return worker
        if isinstance(outcome, CutShort) and outcome.exceeded:
            raise VerifyError(f"Jest cannot start within the cap on {outcome.exceeded}")
        if isinstance(outcome, Report):
            reason = "\n".join([*outcome.errors, *(text for test in outcome.tests for text in test.messages)])
        else:
            reason = outcome.stderr
        raise VerifyError(
            f"the Jest harness does not work; delete {harness} to install it again: {reason[:1000]}"
        )
