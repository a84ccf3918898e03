"""Run a verified plan: call an entry, test its answer, and go on to the next only if the answer fails."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from linter.paths import SUFFIXES
from router.conversations.linting import LintedFile
from router.dialects.usage import Usage
from router.dispatch.dispatcher import Dispatcher
from router.ledger.attempt import Attempt
from router.ledger.history import HARNESS_ERROR
from router.planning.decision import Decision
from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.errors import UpstreamError, UpstreamTimeout
from router.upstream.reply import Reply
from router.upstream.request import Request
from router.verify.answers import extract_files, is_edit
from router.verify.feedback import retry_prompt
from router.verify.verdict import Verdict
from router.verify.verifier import Verifier

Stop = Literal[
    "passed", "plan-ended", "cost-cap", "daily-budget", "deadline", "error", "unverified", "no-answer"
]
Label = Literal["passed", "failed", "error", "unverified"]
Judge = Callable[[Mapping[str, str]], Verdict]


@dataclass(frozen=True)
class Answer:
    reply: Reply
    files: Mapping[str, str]
    verdict: Verdict | None = None
    """None if the tests were not run on it."""

    @property
    def label(self) -> Label:
        return self.verdict.verdict if self.verdict else "unverified"

    @property
    def merit(self) -> tuple[bool, bool, int]:
        """An answer that could not be judged may be right, so it beats one that is known to be wrong."""
        if self.verdict is None or self.verdict.verdict != "failed":
            return True, True, 0
        return False, "tampering" not in self.verdict.failure_types, self.verdict.tests_passed


@dataclass(frozen=True)
class PlanResult:
    reply: Reply
    """The chosen answer, reporting the usage of all attempts."""
    files: Mapping[str, str]
    """The files in that reply, which are what the tests ran on. The module is the first."""
    verdict: Label
    details: Verdict | None
    attempts: tuple[Attempt, ...]
    stopped: Stop

    @property
    def code(self) -> str:
        return next(iter(self.files.values()))

    @property
    def cost_usd(self) -> float:
        return sum(attempt.cost_usd for attempt in self.attempts)


class Escalator:
    def __init__(self, config: Config, verifier: Verifier) -> None:
        self.config, self.verifier = config, verifier
        # Answers that wait for a worker must not hold the loop's own threads, which resolve host names.
        self.threads = ThreadPoolExecutor(config.verify.workers, "verify")

    async def obstacle(self, file: LintedFile) -> str | None:
        """Why the verifier could judge no answer to the file."""
        check = partial(self.verifier.obstacle, file.source, test_path=file.path, target=file.target)
        return await asyncio.get_running_loop().run_in_executor(self.threads, check)

    async def run_plan(
        self,
        dispatcher: Dispatcher,
        decision: Decision,
        request: Request,
        primary: LintedFile,
        judge: Judge | None = None,
    ) -> PlanResult:
        """Raises `UpstreamError` if no call gave an answer. A `judge` takes the verifier's place."""
        return await _Run(self, dispatcher, decision, request, primary, judge).finish()


@dataclass
class _Run:
    escalator: Escalator
    dispatcher: Dispatcher
    decision: Decision
    request: Request
    file: LintedFile
    judge: Judge | None
    answers: list[Answer] = field(default_factory=list)

    @property
    def config(self) -> Config:
        return self.escalator.config

    async def finish(self) -> PlanResult:
        seconds = self.config.verify.deadline_seconds
        plan = [self.config.entry(name) for name in self.decision.plan]
        try:
            async with asyncio.timeout(seconds):
                stopped = await self._escalate(plan)
        except TimeoutError:
            if not self.answers:
                raise UpstreamTimeout(plan[0], f"no answer by the deadline of {seconds:g} s") from None
            stopped = "deadline"
        best = self._best()
        usages = [answer.reply.usage for answer in self.answers if answer.reply.usage]
        reply = (
            best.reply.with_usage(sum(usages, Usage())) if usages and len(self.answers) > 1 else best.reply
        )
        return PlanResult(
            reply, best.files, best.label, best.verdict, tuple(self.dispatcher.attempts), stopped
        )

    async def _escalate(self, steps: list[Entry]) -> Stop:
        stand_ins = [self.config.entry(name) for name in self.decision.fallbacks]
        await self._step(steps, [*steps, *(entry for entry in stand_ins if entry not in steps)], self.request)
        stopped: Stop = "plan-ended"
        while self.answers[-1].label == "failed" and steps:
            request = self._next_request()
            # After a step that is too dear, a later one may still be cheap enough.
            caps = [self._cap_in_the_way(entry, request) for entry in steps]
            stopped = next(filter(None, caps), stopped)
            steps = [entry for entry, cap in zip(steps, caps, strict=True) if cap is None]
            try:
                if steps:
                    await self._step(steps, steps, request)
            except UpstreamError:
                return "no-answer"
        label = self.answers[-1].label
        return stopped if label == "failed" else label

    async def _step(self, steps: list[Entry], entries: list[Entry], request: Request) -> None:
        """Get one answer and test it. The entries that were called leave `steps`."""
        made = len(self.dispatcher.attempts)
        distinct = list({entry.name: entry for entry in entries}.values())
        reply = await self.dispatcher.fetch(distinct, request, shows_failures=request is not self.request)
        # With no name to go by, an ending still tells the language.
        wanted = self.file.target or self.file.path or SUFFIXES[self.file.result.facts.language][0]
        answer = Answer(reply, extract_files(reply.text, wanted))
        try:
            answer = replace(answer, verdict=await self._verify(reply, answer.files))
        finally:  # the answer has been paid for, even if the deadline or the client cuts its tests short
            self.answers.append(answer)
            self.dispatcher.settle(reply, answer.label, HARNESS_ERROR if answer.label == "error" else None)
        for attempt in self.dispatcher.attempts[made:]:
            if (called := self.config.entry(attempt.entry)) in steps:
                steps.remove(called)

    def _best(self) -> Answer:
        return max(reversed(self.answers), key=lambda answer: answer.merit)

    def _next_request(self) -> Request:
        if not self.config.verify.feedback:
            return self.request
        best = self._best()
        assert best.verdict is not None
        return self.request.with_follow_up(best.reply.text, retry_prompt(best.verdict))

    def _cap_in_the_way(self, entry: Entry, request: Request) -> Stop | None:
        if (
            self.dispatcher.cost_usd + entry.cost(request.estimated_tokens())
            > self.config.verify.max_cost_usd
        ):
            return "cost-cap"
        recorder, budget = self.dispatcher.recorder, self.config.server.daily_budget_usd
        if recorder is None or budget is None:
            return None
        taken = recorder.spend.spent() + recorder.spend.reserved(apart_from=self.decision.id)
        return "daily-budget" if taken >= budget or not recorder.spend.is_known else None

    async def _verify(self, reply: Reply, files: Mapping[str, str]) -> Verdict | None:
        file = self.file
        if not self.decision.verified or file.result.unpassable or reply.calls_tools:
            return None
        if self.judge is None and is_edit(reply.text):
            return None
        verify = partial(self.escalator.verifier.verify, file.source, test_path=file.path, target=file.target)
        return await asyncio.get_running_loop().run_in_executor(
            self.escalator.threads, self.judge or verify, files
        )
