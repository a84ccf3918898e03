"""A run log that is being continued: what it holds, what it cost, and the answers that arrive."""

import fcntl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from classifier.run_log import RunLogWriter, Sample, SampleKey, read_run_log
from plumbing.errors import SpecrouteError
from router.upstream.errors import UpstreamError
from router.upstream.reply import Reply


class ResumableLog:
    """Read the log at `path`, if there is one. Nothing is written outside `writing`."""

    def __init__(self, path: Path, settings: Mapping[str, Any]) -> None:
        self.path = path
        self._settings = settings
        self._size = self._size_on_disk()
        self._samples: dict[SampleKey, Sample] = {}
        self._writer: RunLogWriter
        if self._size:
            log = read_run_log(path)
            self._samples = {sample.key: sample for sample in log.samples}
            self._check_temperature(log.header.get("settings", {}).get("temperature"))

    def __getitem__(self, key: SampleKey) -> Sample:
        return self._samples[key]

    @property
    def spent_usd(self) -> float:
        return sum(map(total_cost, self._samples.values()))

    def expect(self, blank: Sample) -> None:
        """Take `blank` as a sample to fill in, unless the log already has its answer."""
        logged = self._samples.get(blank.key)
        if logged is None or logged.answer is None:
            self._samples[blank.key] = blank
        elif (logged.model, logged.reasoning_effort) != (blank.model, blank.reasoning_effort):
            raise self._mismatch(f"another model or effort for the entry {blank.entry}")
        elif logged.prompt != blank.prompt:
            raise self._mismatch(f"another prompt for {blank.task_id}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the log alone: two runs on one log would each pay for the same answers."""
        with self.path.open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_unchanged = self._size_on_disk() == self._size
            except BlockingIOError:
                is_unchanged = False
            if not is_unchanged:
                raise SpecrouteError(f"{self.path}: another run is writing to this log")
            with RunLogWriter(self.path, self._settings) as self._writer:
                yield

    def keep(self, sample: Sample) -> None:
        self._writer.append(sample)
        self._samples[sample.key] = sample

    def _size_on_disk(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _check_temperature(self, logged: float | None) -> None:
        if logged != self._settings.get("temperature"):
            raise self._mismatch("the default temperature" if logged is None else f"temperature {logged}")

    def _mismatch(self, what: str) -> SpecrouteError:
        return SpecrouteError(f"{self.path} was made with {what}; repeat that run, or name a new log")


def total_cost(sample: Sample) -> float:
    corrections = sum(correction.cost_usd or 0 for correction in sample.corrections)
    return (sample.cost_usd or 0) + corrections + (sample.agent.abandoned_usd if sample.agent else 0)


def cost_of(reply: Reply) -> float | None:
    """An unknown price is logged as unknown, since a zero would make the entry look free."""
    return reply.cost_usd if reply.entry.prices else None


def with_result(sample: Sample, result: Reply | UpstreamError) -> Sample:
    """`sample` with the answer to its first call, or with the error that came in its place."""
    if isinstance(result, UpstreamError):
        return replace(sample, verdict="error", error=result.detail)
    return replace(
        sample,
        answer=result.text,
        input_tokens=result.usage.input_tokens if result.usage else 0,
        output_tokens=result.usage.output_tokens if result.usage else 0,
        cost_usd=cost_of(result),
        latency_s=round(result.latency_s, 3),
        cut_short=result.cut_short,
    )
