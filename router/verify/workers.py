"""Warm Jest processes on the pinned harness. One that an answer may have changed is never used again."""

import json
import re
import threading
from pathlib import Path

from router.verify.answer_module import AFTER, BEFORE
from router.verify.demands import Demands, read_demands, script_suffix
from router.verify.errors import PROJECT_ADVICE, VerifyError
from router.verify.harness import SCRIPTS, find_node, install_harness
from router.verify.limits import Limits
from router.verify.placement import file_for, module_under_test
from router.verify.runs import RUNNER_ENV, CutShort, Job, Names, Report, read_report
from router.verify.sandbox import Sandbox

_START_SECONDS = 180
_JOBS_PER_WORKER = 200  # Jest leaks a little with every file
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
_SELF_ANSWER = f"""\
import {{ useState }} from 'react';{BEFORE}
export default function Probe() {{
  const [state, setState] = useState('idle');
  const load = async () => setState((await (await fetch('/probe')).json()).state);
  return <button onClick={{load}}>{{state}}</button>;
}}
{AFTER}
"""


class _Worker:
    def __init__(self, harness: Path, limits: Limits, isolate: bool) -> None:
        self.jobs_done = 0
        self.is_spent = False
        self.sandbox = Sandbox(limits, isolate=isolate)
        modules = self.sandbox.share(harness / "node_modules", "harness/node_modules")
        script = f"{self.sandbox.share(SCRIPTS, 'verifier')}/worker.cjs"
        command = [find_node(), f"--max-old-space-size={limits.memory_mb * 3 // 4}", script]
        self.process = self.sandbox.start(command, {**RUNNER_ENV, "NODE_PATH": modules})

    def run(self, job: Job, seconds: float) -> Report | CutShort:
        message = {**job.to_json(), "files": {job.test: job.demands.source, job.answer: job.code}}
        finished = self.process.exchange(f"{json.dumps(message)}\n".encode(), seconds, job.end_of_report)
        outcome = read_report(job, finished)
        self.jobs_done += 1
        self.is_spent |= (
            isinstance(outcome, CutShort) or _RETIRE in finished.stdout or self.jobs_done > _JOBS_PER_WORKER
        )
        return outcome


class WarmPool:
    """Thread-safe. Workers start when they are needed, up to `size`."""

    def __init__(self, size: int, limits: Limits, isolate: bool) -> None:
        self._harness = install_harness()
        self._limits = limits
        self._isolate = isolate
        self._slots = threading.Semaphore(size)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False
        self._release(self._start_worker())

    def place(self, demands: Demands, names: Names) -> Job:
        module = module_under_test(demands, names.hints)
        if not module.startswith("."):
            raise VerifyError(
                f"the test imports {module}, which only its project can resolve. {PROJECT_ADVICE}"
            )
        name = re.split(r"[/\\]", names.test_path or "")[-1]
        if not (re.fullmatch(r"\w[\w.-]{0,200}", name, re.ASCII) and script_suffix(name)):
            name = f"spec.test{demands.suffix}"
        test = "tests/" * module.split("/").count("..") + name
        answer = file_for(module, test, names.answer_suffix(demands))
        if answer == test:
            test = f"{test.removesuffix(name)}spec.{name}"
        return Job(demands, test, answer)

    def run(self, job: Job) -> Report | CutShort:
        with self._slots:
            if warm := self._take_idle():
                outcome = self._run_on(warm, job)
                # A warm worker may have been killed, or filled by earlier jobs. Only a new one is proof.
                if isinstance(outcome, Report) or outcome.exceeded not in (None, "memory"):
                    return outcome
            return self._run_on(self._start_worker(), job)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            for worker in self._busy:
                worker.sandbox.kill()
        for worker in idle:
            worker.sandbox.close()

    def _run_on(self, worker: _Worker, job: Job) -> Report | CutShort:
        try:
            outcome = worker.run(job, self._limits.seconds)
        except BaseException:
            worker.is_spent = True
            raise
        finally:
            self._release(worker)
        self._check_open()
        return outcome

    def _take_idle(self) -> _Worker | None:
        with self._lock:
            if not self._idle:
                return None
            self._busy.add(worker := self._idle.pop())
            return worker

    def _start_worker(self) -> _Worker:
        """A worker must pass a test of our own, so that a broken harness is never blamed on an answer."""
        with self._lock:
            self._check_open()
            worker = _Worker(self._harness, self._limits, self._isolate)
            self._busy.add(worker)
        job = Job(read_demands(_SELF_TEST, None), "Probe.test.js", "Probe.js", _SELF_ANSWER)
        outcome = worker.run(job, _START_SECONDS)
        if isinstance(outcome, Report) and [test.status for test in outcome.tests] == ["passed"]:
            return worker
        worker.is_spent = True
        self._release(worker)
        self._check_open()
        if isinstance(outcome, CutShort) and outcome.exceeded:
            raise VerifyError(f"Jest cannot start within the cap on {outcome.exceeded}")
        if isinstance(outcome, Report):
            reason = "\n".join([*outcome.errors, *(text for test in outcome.tests for text in test.messages)])
        else:
            reason = outcome.stderr
        raise VerifyError(
            f"the Jest harness does not work; delete {self._harness} to install it again: {reason[:1000]}"
        )

    def _release(self, worker: _Worker) -> None:
        with self._lock:
            self._busy.discard(worker)
            if not (worker.is_spent or self._closed):
                self._idle.append(worker)
                return
        worker.sandbox.close()

    def _check_open(self) -> None:
        if self._closed:
            raise VerifyError("the verifier has been closed")
