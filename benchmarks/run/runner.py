"""Bring each sample of a plan to its end: an answer, a verdict and any corrections.

What a sample needs next follows from the log alone, which is all that resuming takes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from benchmarks.journal import ResumableLog, cost_of, with_result
from benchmarks.paid_calls import Call, CallSettings, make_calls
from benchmarks.progress import progress_bar
from benchmarks.run.checking import AnswerToCheck, AnyCheck, Checker, HarvestedAnswerToCheck
from benchmarks.run.planning import PlannedSample
from benchmarks.suites.loading import SuiteTask
from classifier.run_log import Correction, Sample, SampleKey, TestResult
from router.settings.config import Config
from router.upstream.errors import UpstreamError
from router.upstream.reply import Reply
from router.verify.answers import extract_code
from router.verify.feedback import retry_prompt
from router.verify.verdict import Verdict

_EMPTY_ANSWER = "export default function App() {\n  return null;\n}\n"


class Runner:
    def __init__(
        self, config: Config, jobs: Sequence[PlannedSample], journal: ResumableLog, corrections: int
    ) -> None:
        self._config, self._journal, self._corrections = config, journal, corrections
        self.jobs = list(jobs)
        self.problems: dict[str, None] = {}
        """Why work is left undone, in order and each once."""
        for job in jobs:
            journal.expect(job.blank)

    @property
    def samples(self) -> list[Sample]:
        return [self._journal[job.blank.key] for job in self.jobs]

    def unfinished(self) -> list[PlannedSample]:
        return [job for job in self.jobs if not _is_judged(self._sample(job)) or self._needs_correction(job)]

    def due_calls(self) -> list[Call[SampleKey]]:
        return self._calls(self.jobs)

    def drop_unverifiable(self, checker: Checker) -> list[str]:
        """Try an empty answer for each set of needs, so as to buy no answer that cannot be judged."""
        waiting = {job.task.task_id: job.task for job in self.jobs if self._sample(job).answer is None}
        dropped = {}
        while waiting:
            trials = list({task.needs: task for task in waiting.values()}.values())
            sound = set()
            verdicts = checker([check_for(task, "" if task.harvest else _EMPTY_ANSWER) for task in trials])
            for position, verdict in progress_bar(verdicts, len(trials), "Trying the tests", "file"):
                if verdict.verdict == "error":
                    dropped[trials[position].task_id] = f"{trials[position].path}: {verdict.error}"
                else:
                    sound.add(trials[position].needs)
            waiting = {
                name: task
                for name, task in waiting.items()
                if task.needs not in sound and name not in dropped
            }
        self.jobs = [job for job in self.jobs if job.task.task_id not in dropped]
        return sorted(dropped.values())

    def run(self, settings: CallSettings, checker: Checker) -> None:
        """Each round asks and then verifies. What met an error waits for the next run, not the next round."""
        jobs = self.jobs
        while jobs:
            spending = make_calls(
                self._config, self._calls(jobs), settings, self._record, self._journal.spent_usd
            )
            self.problems |= dict.fromkeys(spending.stops)
            answered = [job for job in jobs if _awaits_verdict(self._sample(job))]
            if answered:
                self._verify(answered, checker)
            jobs = [job for job in answered if self._needs_correction(job)]

    def _sample(self, job: PlannedSample) -> Sample:
        return self._journal[job.blank.key]

    def _needs_correction(self, job: PlannedSample) -> bool:
        sample = self._sample(job)
        has_tries_left = len(sample.corrections) < self._corrections and not job.unpassable
        return has_tries_left and _latest(sample).verdict == "failed"

    def _calls(self, jobs: Iterable[PlannedSample]) -> list[Call[SampleKey]]:
        return [
            Call(job.blank.key, job.entry, _conversation(self._sample(job)))
            for job in jobs
            if self._sample(job).answer is None or self._needs_correction(job)
        ]

    def _record(self, call: Call[SampleKey], result: Reply | UpstreamError) -> None:
        sample = self._journal[call.key]
        if sample.answer is None:
            self._journal.keep(with_result(sample, result))
        elif isinstance(result, Reply):
            correction = Correction(result.text, cost_of(result))
            self._journal.keep(replace(sample, corrections=(*sample.corrections, correction)))
        if isinstance(result, UpstreamError):
            self.problems[str(result)] = None

    def _verify(self, jobs: Sequence[PlannedSample], checker: Checker) -> None:
        checks = [check_for(job.task, _latest(self._sample(job)).answer or "") for job in jobs]
        for position, verdict in progress_bar(checker(checks), len(checks), "Verifying", "answer"):
            self._journal.keep(with_verdict(self._sample(jobs[position]), verdict))
            if verdict.error:
                self.problems[f"{jobs[position].task.task_id}: {verdict.error}"] = None


def check_for(task: SuiteTask, reply: str) -> AnyCheck:
    if task.harvest:
        return HarvestedAnswerToCheck(task.path, task.target, reply, task.hidden)
    return AnswerToCheck(task.source, extract_code(reply, task.target), str(task.path), task.target)


def _latest(sample: Sample) -> Sample | Correction:
    return sample.corrections[-1] if sample.corrections else sample


def _is_judged(sample: Sample) -> bool:
    return _latest(sample).verdict in ("passed", "failed")


def _awaits_verdict(sample: Sample) -> bool:
    return sample.answer is not None and not _is_judged(sample)


def _conversation(sample: Sample) -> list[dict[str, str]]:
    messages = [{"role": "user", "content": sample.prompt}]
    attempts: tuple[Sample | Correction, ...] = (sample, *sample.corrections)
    for attempt in attempts if sample.answer is not None else ():
        # Providers refuse an empty message.
        messages.append({"role": "assistant", "content": (attempt.answer or "").strip() or "(no answer)"})
        messages.append({"role": "user", "content": attempt.feedback or ""})
    return messages


def with_verdict(sample: Sample, verdict: Verdict) -> Sample:
    feedback = retry_prompt(verdict) if verdict.verdict == "failed" else None
    if sample.corrections:
        *earlier, last = sample.corrections
        return replace(
            sample, corrections=(*earlier, replace(last, verdict=verdict.verdict, feedback=feedback))
        )
    ran = (test for test in verdict.tests if test.status != "skipped")
    return replace(
        sample,
        verdict=verdict.verdict,
        error=verdict.error,
        tests=tuple(TestResult(test.name, test.status == "passed") for test in ran),
        failure_types=verdict.failure_types,
        feedback=feedback,
    )
