"""Route a whole request: find its conversation, read what is new, and decide."""

import asyncio
import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from msgspec import Struct

from classifier.model import Classifier
from classifier.storage import load_classifier, load_shipped
from classifier.tokens import count_tokens
from router.conversations.agent_turns import choice_by_part, route_agent
from router.conversations.conversation import INSTRUCTING, Conversation
from router.conversations.history import Head, History
from router.conversations.learner import Learner, lessons_from
from router.conversations.lineage import Lineage, Lineages, thread_id
from router.conversations.linting import FileLinter, LintedFile
from router.conversations.outgoing import outgoing_body
from router.conversations.predicting import Forecaster, no_forecast
from router.conversations.prompts import prompt_body
from router.conversations.recording import report_task
from router.conversations.steady_turns import home_after, route_steadily
from router.conversations.store import ConversationStore, opening_of
from router.conversations.turn import Pool, Turn
from router.dialects.encoding import Json, dumps
from router.dialects.records import tool_names
from router.dialects.registry import DIALECTS, Api
from router.errors import NoFitError, NoKeyError
from router.ledger.database import sqlite_path
from router.ledger.migrations import open_ledger
from router.ledger.recorder import Recorder
from router.ledger.task_report import TaskReport
from router.planning.decision import Decision, Forecast
from router.planning.lineup import Lineup, line_up
from router.settings.config import Config, LedgerSettings
from router.settings.defaults import KEY_VARIABLES
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP, AUTO_VERIFIED, POLICIES, Entry
from router.upstream.request import Efforts

log = logging.getLogger("specroute.router")

# A thread costs more than routing a usual turn, so only a request with much to read leaves the event loop.
_INLINE_NEW_BYTES, _INLINE_NEW_ITEMS, _INLINE_BYTES = 12 * 1024, 64, 2 * 1024 * 1024
_THREADS = 32


class Routed(Struct, frozen=True):
    decision: Decision
    body: Json
    """The request to send on."""
    primary: LintedFile | None
    """The test file that the request is about."""
    prompt: str
    """That file, or else the user's opening words."""
    report: TaskReport
    efforts: Efforts = ()
    on_served: Callable[[str], None] | None = None


class Router:
    """Safe to share between threads. It calls no model.

    Turn `needs_keys` off when another program holds the providers' keys.
    """

    def __init__(
        self,
        config: Config,
        classifier: Classifier | None = None,
        recorder: Recorder | None = None,
        *,
        needs_keys: bool = True,
    ) -> None:
        self.config = config
        self._needs_keys = needs_keys
        own = config.routing.classifier
        self.classifier = classifier or (load_classifier(own) if own else load_shipped())
        pins = recorder or Recorder(LedgerSettings(enabled=False))
        self._learner = Learner(config, self.classifier)
        self._learns = config.routing.learn and config.ledger.enabled
        if self._learns:
            pins.follow(self._learner.read)
        self._linter, self._store, self._lineages = (
            FileLinter(config.lint),
            ConversationStore(),
            Lineages(pins),
        )
        self._forecaster = Forecaster(config, self.classifier)
        self._one_for_each_key = list({entry.key_variable: entry for entry in config.models}.values())
        self._pools: dict[tuple[bool, ...], Pool] = {}
        self._lineup = lru_cache(64)(self._line_up)
        self._threads = ThreadPoolExecutor(_THREADS, "route")

    def warm_up(self) -> None:
        """Load now what the first request would otherwise wait for."""
        count_tokens("warm")

    def read_ledger(self) -> None:
        """Learn once from a ledger on this machine, as a router with a recorder does all the time."""
        if self._learns and (path := sqlite_path(self.config.ledger)) and path.exists():
            with closing(open_ledger(self.config.ledger)) as database:
                self._learner.read(database)

    def explain_prompt(self, prompt: str, policy: str = AUTO) -> Decision:
        return self.explain({"model": policy, **prompt_body(prompt)})

    def explain(
        self, body: Json, api: Api = "chat", size: int | None = None, headers: Mapping[str, str] | None = None
    ) -> Decision:
        """The decision among the available entries, or among all if none is. It shows them all."""
        decision = self._prepare(body, api, headers or {}, size, serving=False)[0]().decision
        planned = map(self.config.entry, dict.fromkeys(decision.plan))
        if keys := dict.fromkeys(str(entry.key_variable) for entry in planned if not self._has_key(entry)):
            return replace(decision, reason=f"{decision.reason} To call it, set {' and '.join(keys)}.")
        return decision

    async def route(
        self,
        body: Json,
        api: Api = "chat",
        headers: Mapping[str, str] | None = None,
        size: int | None = None,
        *,
        serving: bool = True,
    ) -> Routed:
        """Decide among entries whose keys are set. `headers` have lower-case names; `size` is in bytes.

        Without `serving`, the conversation is left as it is.
        """
        finish, unread = self._prepare(body, api, headers or {}, size, serving)
        if (size or 0) <= _INLINE_BYTES and _is_little(unread):
            return finish()
        return await asyncio.get_running_loop().run_in_executor(self._threads, finish)

    def served(self, routed: Routed, entry: str) -> None:
        """Note which entry answered, where a later turn could not work that out from its own history."""
        if routed.on_served:
            routed.on_served(entry)

    def offered(self) -> Sequence[Entry]:
        """The entries that have their keys, or all of them if none has."""
        return self._pool().usable

    def lineup(self) -> Lineup:
        """The parts that the offered entries have in an agent's task."""
        pool = self._pool()
        able = pool.with_tools or pool.usable
        return self._lineup(tuple(entry.name for entry in able), self._learner.stored)

    def _line_up(self, names: tuple[str, ...], lessons: str) -> Lineup:
        return line_up(list(map(self.config.entry, names)), self.config.routing, lessons_from(lessons))

    def _pool(self) -> Pool:
        keys = tuple([entry.has_key() for entry in self._one_for_each_key])
        if keys not in self._pools:
            models = self.config.models
            unavailable = frozenset(entry.name for entry in models if not self._has_key(entry))
            usable = tuple(entry for entry in models if entry.name not in unavailable) or models
            self._pools[keys] = Pool(usable, tuple(each for each in usable if each.takes_tools), unavailable)
        return self._pools[keys]

    def _has_key(self, entry: Entry) -> bool:
        return not self._needs_keys or entry.has_key()

    def _require_keys(self, policy: str, unavailable: frozenset[str]) -> None:
        wanted = self.config.models if policy in POLICIES else [self.config.entry(policy)]
        if all(entry.name in unavailable for entry in wanted):
            variables = dict.fromkeys(str(entry.key_variable) for entry in wanted)
            if policy in POLICIES and "models" not in self.config.model_fields_set:
                variables = dict.fromkeys(KEY_VARIABLES)
            lack = "no model has a key" if policy in POLICIES else f"{policy} has no key"
            raise NoKeyError(f"{lack}: set {' or '.join(variables)} and start specroute again")

    def _prepare(
        self, body: Json, api: Api, headers: Mapping[str, str], size: int | None, serving: bool
    ) -> tuple[Callable[[], Routed], list[Any]]:
        """The rest of the work, and the items that it has to read."""
        config, dialect, name = self.config, DIALECTS[api], str(body.get("model") or AUTO)
        policy = name if name in POLICIES else config.entry(name).name
        pool = self._pool()
        if serving and pool.unavailable:
            self._require_keys(policy, pool.unavailable)
        items, thread = dialect.history(body), thread_id(headers)
        head = Head(body.get(dialect.system_key), tool_names(body.get("tools") or body.get("functions")))
        key: Hashable = (serving, api, thread, opening_of(items))
        conversation = self._store.take(key, head, items) or Conversation(
            History(head, self._linter, config.routing.stall_runs)
        )

        def finish() -> Routed:
            history = conversation.read(items)
            # Codex asks for a title as it asks for work, with its tools and the user's model.
            wanted = AUTO_CHEAP if policy == AUTO and history.wants_title else policy
            turn = Turn(config, body, api, wanted, size, thread, serving, pool, conversation, history)
            try:
                return self._decide(turn, headers)
            except NoFitError as error:
                if serving:
                    raise
                return self._unfit(turn, error)
            finally:
                self._store.put(key, conversation, size)

        return finish, items[len(conversation.history.items) :]

    def _decide(self, turn: Turn, headers: Mapping[str, str]) -> Routed:
        history, policy, file = turn.history, turn.policy, turn.history.files.subject
        prompt, is_agent = file.source if file else history.opening_text, history.activity.edits_files
        lineage = self._trace(turn) if policy in POLICIES or is_agent else None
        lessons = lineage.origin.lessons if lineage else self._learner.stored
        follows_task = is_agent and self.config.routing.ladder and policy in (AUTO, AUTO_VERIFIED)
        if lineage and follows_task and not turn.is_kept_by_provider and turn.able:
            lineup = self._lineup(tuple([entry.name for entry in turn.able]), lessons)
            decision, body, efforts = route_agent(turn, lineup, lineage, self._lineages)
            followed = (decision.progress.state, lineup) if decision.progress else None
            return Routed(
                decision, body, file, prompt, report_task(history, headers, lineage, followed), efforts
            )

        afresh, on_served = partial(self._choose_afresh, turn, lessons), None
        if lineage and policy in POLICIES:
            decision = route_steadily(turn, afresh, lineage, self._lineages)
            on_served = partial(self._keep_home, turn, lineage, decision.model)
        else:
            decision = afresh(file, turn.pool.usable, None)[1]
        body = outgoing_body(turn.body, DIALECTS[turn.api], history)
        return Routed(decision, body, file, prompt, report_task(history, headers, lineage), (), on_served)

    def _trace(self, turn: Turn) -> Lineage:
        conversation, history = turn.conversation, turn.history
        lineage = self._lineages.trace(
            history,
            conversation.lineage,
            turn.thread,
            self._learner.stored,
            turn.is_kept_by_provider,
            turn.serving,
        )
        if turn.serving and not lineage.is_aside and (turn.thread or history.turn):
            lineage = self._lineages.announce(lineage, history, turn.thread is not None)
        conversation.lineage = lineage
        return lineage

    def _choose_afresh(
        self,
        turn: Turn,
        lessons: str,
        file: LintedFile | None,
        entries: Sequence[Entry],
        unverifiable: str | None,
    ) -> tuple[Forecast, Decision]:
        """A file's chances are for one answer, so they say nothing of an agent's whole task."""
        is_agent = turn.history.activity.edits_files
        by_part = turn.policy in (AUTO_CHEAP, AUTO_BEST)
        forecast = no_forecast(file)
        if not (is_agent and (by_part or (turn.serving and turn.policy not in POLICIES))):
            try:
                forecast = self._forecaster.forecast(
                    turn.history, file, turn.tools_characters, lessons_from(lessons)
                )
            except Exception:
                log.exception("the classifier failed, so the request goes to the default entry")
        choice = None
        has_own_pool = "models" in self.config.model_fields_set
        # The default pool's chances on a file rest on a few tasks, and cannot overrule its published ranks.
        is_ranked = not forecast.predictions or (turn.policy == AUTO_BEST and not has_own_pool)
        if turn.policy in POLICIES and is_ranked and (by_part or not has_own_pool):
            lineup = self._lineup(tuple([entry.name for entry in entries]), lessons)
            choice = choice_by_part(turn.policy, lineup, entries)
        return forecast, turn.choose(forecast, entries, choice, unverifiable)

    def _keep_home(self, turn: Turn, lineage: Lineage, chosen: str | None, entry: str) -> None:
        """A fallback's answer leaves no trace in the history, and a summary drops the test file."""
        key = lineage.origin.key
        if entry != chosen or turn.thread or self._lineages.latest(key).home:
            self._lineages.keep(key, home_after(turn, entry))

    def _unfit(self, turn: Turn, error: NoFitError) -> Routed:
        file = turn.history.files.subject
        decision = self._choose_afresh(turn, self._learner.stored, file, turn.pool.usable, None)[1]
        refused = replace(
            decision, plan=(), fallbacks=(), verified=False, target=None, reason=f"Rejected: {error}."
        )
        return Routed(refused, turn.body, file, "", TaskReport())


def _is_little(unread: list[Any]) -> bool:
    """Instructions are long, but are only glanced at."""
    if len(unread) > _INLINE_NEW_ITEMS:
        return False
    said = [item for item in unread if not isinstance(item, dict) or item.get("role") not in INSTRUCTING]
    return len(dumps(said)) <= _INLINE_NEW_BYTES
