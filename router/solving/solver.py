"""Take one test file after another from red to green."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from classifier.tokens import count_tokens
from linter.lint import lint_source
from linter.paths import is_test_path
from linter.project_view import ProjectView
from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.conversations.prompts import prompt_body
from router.dispatch.dispatcher import Dispatcher
from router.dispatch.escalation import Escalator
from router.errors import NoKeyError
from router.ledger.attempt import Attempt
from router.ledger.recorder import Recorder
from router.service import Routed, Router
from router.settings.config import Config
from router.settings.pool import AUTO_VERIFIED
from router.solving.changes import Change, changes_of, check_writable, keep_copy, write
from router.solving.decoys import without_ignored_values
from router.solving.masking import Mask
from router.solving.other_tests import MOST_OTHER_TESTS, OtherTests
from router.solving.outcome import Estimate, Outcome
from router.solving.prompt import CONTEXT_TOKENS, Prompt, build_prompt
from router.solving.review import Review
from router.solving.subject import find_task
from router.solving.task import Task
from router.upstream.request import Request
from router.upstream.upstreams import Upstreams
from router.verify.verifier import Verifier


@dataclass(frozen=True)
class Options:
    target: str | None = None
    out: Path | None = None
    force: bool = False
    diff: bool = False
    dry_run: bool = False
    context_tokens: int = CONTEXT_TOKENS
    other_tests: int = MOST_OTHER_TESTS
    budget_usd: float = 5.0


@dataclass
class Solver:
    config: Config
    options: Options
    verifier: Verifier
    recorder: Recorder
    upstreams: Upstreams
    say: Callable[[str], None]

    def __post_init__(self) -> None:
        self._spent_usd = 0.0
        self._created: set[Path] = set()

    async def solve(self, test: Path) -> Outcome:
        """Only a missing key raises, since every other test would meet it too."""
        outcome = Outcome(test)
        try:
            await self._solve(outcome)
        except NoKeyError:
            raise
        except (SpecrouteError, OSError) as error:
            outcome.problem = str(error)
        self._spent_usd += outcome.cost_usd
        return outcome

    async def _solve(self, outcome: Outcome) -> None:
        test, options = outcome.test.resolve(), self.options
        source = read_text(outcome.test)
        self._check_out(test)
        now = await asyncio.to_thread(self.verifier.run_existing, test)  # so that Ctrl-C is heard at once
        if now.verdict == "passed" and options.out is None:
            outcome.status, outcome.details = "green", now
            return
        task = find_task(self.verifier, test, source, options.target)
        self._check_ignored(task, outcome)
        now = outcome.details = await asyncio.to_thread(self.verifier.check, test, str(task.module))
        if not options.dry_run:
            if now.verdict == "error":
                return
            self._check_permission(task, outcome)
        self.say(f"The module is {outcome.name_of(task.module)}; --target chooses another.")
        mask, shown = Mask(task), now
        if task.module.exists():
            shown = await asyncio.to_thread(without_ignored_values, task, self.verifier, now, test, {})
        prompt = build_prompt(task, shown, mask, options.context_tokens)
        if prompt.left_out:
            self.say(f"Past --context-tokens, so not in the prompt: {', '.join(prompt.left_out)}.")
        routed = await self._route(task, prompt.text)
        self.say(routed.decision.reason)
        if options.dry_run:
            outcome.estimate = self._estimate(task, routed)
            outcome.status = "error" if now.verdict == "error" else "planned"
        else:
            outcome.decision, outcome.details = routed.decision.id, None
            self.recorder.record_decision(routed.decision, routed.prompt)
        if routed.decision.rejected:
            outcome.status = "rejected"
        elif not options.dry_run:
            await self._follow_plan(task, routed, prompt, mask, outcome)

    def _check_out(self, test: Path) -> None:
        if (out := self.options.out) and out.resolve() == test:
            raise SpecrouteError(f"{out} is the test file, which is never overwritten")
        if out and is_test_path(out.name):
            raise SpecrouteError(f"{out} is named as a test, and tests are never written")
        if out and out.is_dir():
            raise SpecrouteError(f"{out} is a folder; --out names the file to write")

    def _check_ignored(self, task: Task, outcome: Outcome) -> None:
        options, name = self.options, outcome.name_of(task.module)
        if task.module.exists() and task.is_private(task.module):
            raise SpecrouteError(
                f"git ignores {name}, so it is not sent to a model; --target {name} --diff sends it and "
                "shows the change"
            )
        if options.diff or options.dry_run:
            return
        if options.out is None and task.repository.ignores(task.module):
            raise SpecrouteError(
                f"git ignores {name}, so it is never written; --diff shows the change, "
                "and --out chooses another file"
            )
        if options.out and options.out.exists() and task.repository.ignores(options.out):
            raise SpecrouteError(f"git ignores {options.out}, so it is never replaced; choose another file")

    def _check_permission(self, task: Task, outcome: Outcome) -> None:
        out = self.options.out or task.module
        if os.path.lexists(out) and not (self.options.force or self.options.diff or out in self._created):
            raise SpecrouteError(
                f"{outcome.name_of(out)} exists; --force changes it, --diff only shows the change, "
                "and --out chooses another file"
            )
        if self._spent_usd >= self.options.budget_usd:
            raise SpecrouteError(f"--budget ${self.options.budget_usd:g} is spent")

    async def _route(self, task: Task, prompt: str) -> Routed:
        ignored = (*self.config.lint.ignore, *_false_alarms(task))
        lint = self.config.lint.model_copy(update={"ignore": ignored})
        needs_keys = not self.options.dry_run or any(entry.has_key() for entry in self.config.models)
        config = self.config.model_copy(update={"lint": lint})
        router = Router(config, recorder=self.recorder, needs_keys=needs_keys)
        routed = await router.route({"model": AUTO_VERIFIED, **prompt_body(prompt)})
        if routed.primary is None:
            raise SpecrouteError(f"{task.name_of(task.test)} declares no test")
        return routed

    def _estimate(self, task: Task, routed: Routed) -> Estimate:
        """A module that exists comes back in whole, on top of an entry's usual answer."""
        prompt = routed.body["messages"][0]["content"]
        tokens, repeated = count_tokens(prompt), count_tokens(task.read(task.module) or "")
        entries = map(self.config.entry, routed.decision.plan)
        steps = [(each.name, each.cost(tokens, each.expected_output_tokens + repeated)) for each in entries]
        return Estimate(prompt, tokens, steps)

    async def _follow_plan(
        self, task: Task, routed: Routed, prompt: Prompt, mask: Mask, outcome: Outcome
    ) -> None:
        assert routed.primary is not None
        others = OtherTests(task, self.verifier, self.options.other_tests, self.config.verify.workers)
        review = Review(task, self.verifier, mask, others, prompt.whole)
        dispatcher = Dispatcher(self.upstreams, self.recorder, routed.decision.id, self._say_attempt)
        file = replace(routed.primary, target=task.name_of(task.module))
        try:
            result = await Escalator(self.config, self.verifier).run_plan(
                dispatcher, routed.decision, Request("chat", routed.body), file, review.verdict
            )
        finally:
            outcome.cost_usd = dispatcher.cost_usd
        outcome.result = replace(
            result, files={path: mask.reveal(text) for path, text in result.files.items()}
        )
        outcome.status, outcome.details = result.verdict, result.details
        outcome.changes = self._redirected(task, review.changes(result.files), outcome.result.code)
        if result.verdict == "passed":
            outcome.other_tests, outcome.other_tests_not_run = others.run, others.not_run
            if not self.options.diff:
                self._write(outcome)

    def _write(self, outcome: Outcome) -> None:
        """Every file is checked, and copied if need be, before the first is written."""
        check_writable(outcome.changes, self.options.force, self._created)
        for change in outcome.changes:
            if change.before and change.path not in self._created and (copy := keep_copy(change.path)):
                outcome.backups[change.path] = copy
        for change in outcome.changes:
            write(change)
            outcome.written.append(change.path)
            if change.before is None:
                self._created.add(change.path)

    def _redirected(self, task: Task, changes: list[Change], code: str) -> list[Change]:
        if (out := self.options.out) is None:
            return changes
        module = next((change.after for change in changes if change.path == task.module), code)
        others = [change for change in changes if change.path != task.module]
        return [*changes_of({out: module}, {}), *others]

    def _say_attempt(self, attempt: Attempt) -> None:
        cause = f" ({attempt.error})" if attempt.error else ""
        self.say(
            f"{attempt.entry}: {attempt.verdict}{cause}, ${attempt.cost_usd:.4f}, {attempt.latency_s:.1f} s"
        )


def _false_alarms(task: Task) -> set[str]:
    """Rules that call the file unpassable in a prompt, but not in its project, which supplies names."""
    alone, in_project = (
        {
            found.rule
            for found in lint_source(task.source, path=task.test, project=view).diagnostics
            if found.unpassable
        }
        for view in (None, ProjectView(str(task.test)))
    )
    return alone - in_project
