"""Ask the probe's questions and grade the replies, continuing from what the run log already holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from benchmarks.gsm.grading import grade
from benchmarks.gsm.prompts import Question
from benchmarks.journal import ResumableLog, with_result
from benchmarks.paid_calls import Call, CallSettings, make_calls
from benchmarks.progress import progress_bar
from classifier.run_log import Sample, SampleKey, TestResult
from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.errors import UpstreamError
from router.upstream.reply import Reply

SUITE = "compositional-gsm"
TEMPERATURE = 0


class GsmRun:
    def __init__(
        self, config: Config, entries: Sequence[Entry], questions: Sequence[Question], log: Path
    ) -> None:
        self._config = config
        self._journal = ResumableLog(log, {"study": SUITE, "temperature": TEMPERATURE})
        self._questions: dict[SampleKey, Question] = {}
        for question in questions:
            for entry in entries:
                blank = _blank_sample(question, entry)
                self._journal.expect(blank)
                self._questions[blank.key] = question

    @property
    def samples(self) -> list[Sample]:
        return [self._journal[key] for key in self._questions]

    @property
    def spent_usd(self) -> float:
        return self._journal.spent_usd

    def calls(self) -> list[Call[SampleKey]]:
        """The calls that have no answer yet."""
        return [
            Call(sample.key, self._config.entry(sample.entry), [{"role": "user", "content": sample.prompt}])
            for sample in self.samples
            if sample.answer is None
        ]

    def run(self, settings: CallSettings) -> list[str]:
        """Returns why any question is left without an answer."""
        with self._journal.writing():
            spending = make_calls(self._config, self.calls(), settings, self._record, self.spent_usd)
            ungraded = [
                sample for sample in self.samples if sample.answer is not None and not sample.is_label
            ]
            pool = Parallel(self._config.verify.workers, prefer="threads", return_as="generator")
            graded = pool(delayed(self._grade)(sample) for sample in ungraded)
            for sample in progress_bar(graded, len(ungraded), "Grading", "answer"):
                self._journal.keep(sample)
        errors = (f"{sample.entry}: {sample.error}" for sample in self.samples if sample.verdict == "error")
        return [*spending.stops, *dict.fromkeys(errors)]

    def _record(self, call: Call[SampleKey], result: Reply | UpstreamError) -> None:
        self._journal.keep(with_result(self._journal[call.key], result))

    def _grade(self, sample: Sample) -> Sample:
        isolate = not self._config.verify.unsafe_no_sandbox
        right = grade(self._questions[sample.key], sample.answer or "", isolate=isolate)
        tests = tuple(map(TestResult, ["first answer", "final answer"][-len(right) :], right))
        return replace(sample, verdict="passed" if right[-1] else "failed", tests=tests)


def _blank_sample(question: Question, entry: Entry) -> Sample:
    return Sample(
        task_id=question.task_id,
        group=question.pair,
        prompt=question.prompt,
        suite=SUITE,
        entry=entry.name,
        model=entry.model,
        reasoning_effort=entry.reasoning_effort,
        variant=question.form,
    )
