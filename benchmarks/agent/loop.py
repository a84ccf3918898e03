"""Run an agent on each task, with every turn routed as the proxy routes it."""

import asyncio
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from benchmarks.agent.summary import ORDINARY, POLICIES
from benchmarks.agent.workspace import TOOLS, Workspace, opening_messages
from benchmarks.journal import ResumableLog, total_cost
from benchmarks.paid_calls import BudgetedCaller, Call, CallSettings
from benchmarks.progress import progress_bar
from benchmarks.run.checking import Checker
from benchmarks.run.planning import PlannedSample
from benchmarks.run.runner import Runner, check_for, with_verdict
from benchmarks.suites.loading import SuiteTask
from classifier.run_log import AgentLoop, Sample, SampleKey
from plumbing.errors import SpecrouteError
from router.dialects.encoding import Json, objects
from router.errors import NoFitError
from router.service import Router
from router.settings.config import Config
from router.settings.pool import AUTO, Entry
from router.upstream.errors import UpstreamError
from router.upstream.reply import Reply
from router.verify.verdict import Verdict

VARIANT = "agent"
USUAL_TURNS = 4
"""Read, write, run the tests, and say that they pass."""

# Replies hold more, which providers refuse in a request.
_SENT_BACK = (
    "content",
    "tool_calls",
    "reasoning_content",
    "reasoning_details",
    "thinking_blocks",
    "reasoning_items",
)
_FENCE = "`" * 12


def agent_pool(config: Config, entries: Sequence[Entry]) -> Config:
    """The configuration with only these entries to move among."""
    if not config.routing.ladder:
        raise SpecrouteError("--agent measures moves between entries, which [routing] ladder turns off")
    if toolless := [entry.name for entry in entries if not entry.takes_tools]:
        raise SpecrouteError(f"{', '.join(toolless)} cannot call tools; choose other entries with --models")
    routing = config.routing
    if routing.default and config.entry(routing.default) not in entries:
        routing = routing.model_copy(update={"default": None})
    return config.model_copy(update={"models": tuple(entries), "routing": routing})


class AgentRunner(Runner):
    """A loop that is cut off starts again on the next run, and what it cost still counts."""

    def __init__(
        self, config: Config, jobs: Sequence[PlannedSample], journal: ResumableLog, turns: int
    ) -> None:
        super().__init__(config, list(_with_policies(jobs, config)), journal, corrections=0)
        self._turns = turns
        self._router = Router(config)

    def due_calls(self) -> list[Call[SampleKey]]:
        """For the estimate: the shortest loop, with each policy on the dearest entry."""
        return [
            Call(job.blank.key, job.entry, [*opening_messages(job.task), {"content": job.task.source}], TOOLS)
            for job in self.unfinished()
            for _ in range(USUAL_TURNS)
        ]

    def run(self, settings: CallSettings, checker: Checker) -> None:
        payer = BudgetedCaller(self._config, self._config.models, settings, self._journal.spent_usd)
        jobs = self.unfinished()
        waiting = iter(jobs)

        async def work() -> None:
            for job in waiting:
                await self._loop(job, payer, checker)
                progress.set_postfix_str(f"${payer.spent_usd:.4f} spent", refresh=False)
                progress.update()

        with progress_bar(jobs, len(jobs), "Working", "loop") as progress:
            payer.run(work() for _ in range(settings.concurrency))
        self.problems |= dict.fromkeys(payer.stops)

    async def _loop(self, job: PlannedSample, payer: BudgetedCaller, checker: Checker) -> None:
        workspace = Workspace(job.task, partial(_verify, checker, job.task))
        sample = replace(job.blank, answer="", agent=AgentLoop(abandoned_usd=total_cost(self._sample(job))))
        messages, conversation = opening_messages(job.task, sample.entry == ORDINARY), secrets.token_hex(8)
        for _ in range(self._turns):
            reply = await self._ask(sample, messages, conversation, payer)
            if reply is None:
                return
            if not isinstance(reply, Reply):
                self.problems[str(reply)] = None
                return self._journal.keep(replace(sample, verdict="error", error=str(reply)))
            self._journal.keep(sample := _with_turn(sample, reply))
            said = reply.body["choices"][0]["message"]
            messages.append({"role": "assistant", **{key: said[key] for key in _SENT_BACK if said.get(key)}})
            calls = objects(said.get("tool_calls"))
            messages += [await asyncio.to_thread(workspace.answer, call) for call in calls]
            if not calls or workspace.is_broken:
                break
        verdict = await asyncio.to_thread(workspace.verdict)
        loop = replace(sample.agent or AgentLoop(), test_runs=workspace.test_runs)
        self._journal.keep(with_verdict(replace(sample, answer=workspace.code, agent=loop), verdict))
        if verdict.error:
            self.problems[f"{job.task.task_id}: {verdict.error}"] = None

    async def _ask(
        self, sample: Sample, messages: list[Json], conversation: str, payer: BudgetedCaller
    ) -> Reply | UpstreamError | SpecrouteError | None:
        """No other entry stands in for one that fails, since that would blur the comparison."""
        model = AUTO if sample.entry in POLICIES else sample.entry
        body = {"model": model, "messages": messages, "tools": list(TOOLS)}
        try:
            routed = await self._router.route(body, "chat", {"x-specroute-conversation": conversation})
        except NoFitError as error:
            return error
        if routed.decision.model is None:
            return SpecrouteError(routed.decision.reason)
        entry = self._config.entry(routed.decision.model)
        return await payer.make(Call(sample.key, entry, routed.body["messages"], TOOLS, routed.efforts))


def _with_policies(jobs: Sequence[PlannedSample], config: Config) -> Iterator[PlannedSample]:
    """Each task's loops stand together, so that a run that stops early has whole comparisons."""
    dearest = max(config.models, key=lambda entry: entry.cost(1000))
    pool = " ".join(sorted(f"{entry.model}:{entry.reasoning_effort or ''}" for entry in config.models))
    for job in jobs:
        blank = replace(job.blank, variant=VARIANT, prompt=job.task.source, agent=AgentLoop())
        yield replace(job, blank=blank)
        if job.entry == dearest:
            for policy in POLICIES:
                yield replace(job, blank=replace(blank, entry=policy, model=pool, reasoning_effort=None))


def _verify(checker: Checker, task: SuiteTask, code: str) -> Verdict:
    ((_, verdict),) = checker([check_for(task, f"{_FENCE}\n{code}\n{_FENCE}")])
    return verdict


def _with_turn(sample: Sample, reply: Reply) -> Sample:
    loop, usage = sample.agent or AgentLoop(), reply.billed_usage
    return replace(
        sample,
        agent=replace(loop, turns=(*loop.turns, reply.entry.name)),
        input_tokens=sample.input_tokens + usage.input_tokens,
        output_tokens=sample.output_tokens + usage.output_tokens,
        cost_usd=(sample.cost_usd or 0) + reply.cost_usd,
        latency_s=round((sample.latency_s or 0) + reply.latency_s, 3),
        cut_short=sample.cut_short or reply.cut_short,
    )
