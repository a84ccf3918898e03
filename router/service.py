"""Route a whole request: inspect it, keep to entries that can take it, decide, and hold its conversation."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from classifier.model import Classifier
from classifier.storage import load_classifier, load_shipped
from classifier.tokens import count_tokens
from router.conversations.climbing import Climber
from router.conversations.holding import Holder
from router.conversations.learner import Learner
from router.dialects.encoding import Json
from router.dialects.registry import DIALECTS, Api
from router.dialects.transcript import Transcript
from router.errors import NoFitError, NoKeyError
from router.inspection.activity import Activity, ActivityReader
from router.inspection.cache import ReadingLimit, ReadingLimitReached
from router.inspection.histories import HistoryMemory
from router.inspection.notes import with_weakening_notes
from router.inspection.request import InspectedFile, Inspection, Inspector
from router.inspection.sightings import SightingFinder
from router.ledger.database import sqlite_path
from router.ledger.migrations import open_ledger
from router.ledger.recorder import Recorder
from router.planning.assessing import NOTHING_KNOWN, Assessment, Assessor, Turn
from router.planning.conversation import (
    ProviderState,
    can_move,
    find_provider_state,
    given_id,
    lasting_names,
)
from router.planning.decision import Decision
from router.planning.fit import fitting_entries
from router.planning.learning import NO_LESSONS
from router.planning.tasks import opening_text, prompt_body
from router.settings.config import Config, LedgerSettings
from router.settings.defaults import KEY_VARIABLES
from router.settings.pool import AUTO, AUTO_VERIFIED, POLICIES, Entry

log = logging.getLogger("specroute.router")

# A thread costs more than routing a usual request, so only large requests and files leave the event loop.
_INLINE_BYTES = 128 * 1024
_INLINE_NEW_CHARACTERS = 16 * 1024  # a new file counts twice: it is found, then linted
_HUGE_BYTES = 512 * 1024


@dataclass(frozen=True)
class Routed:
    decision: Decision
    inspection: Inspection
    prompt: str = ""
    """The test file, or else the user's opening words."""
    conversation: str | None = None
    always_pin: bool = False

    @property
    def body(self) -> Json:
        """The request to send on."""
        return self.inspection.body

    @property
    def primary(self) -> InspectedFile | None:
        return self.inspection.primary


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
        self._pins = recorder or Recorder(LedgerSettings(enabled=False))
        self._learner = Learner(config, self.classifier)
        self._learns = config.routing.learn and config.ledger.enabled
        if self._learns:
            self._pins.follow(self._learner.read)
        finder = SightingFinder()
        self._histories = HistoryMemory()
        self._inspector, self._activities = Inspector(config.lint, finder), ActivityReader(finder)
        self._assessor = Assessor(config, self.classifier, self._has_key)
        self._holder = Holder(self._assessor, self._inspector, self._pins)
        self._climber = Climber(self._assessor, self._pins)
        # Huge requests queue behind each other, not in front of merely large ones.
        self._large_lane = ThreadPoolExecutor(4, "route-large")
        self._huge_lane = ThreadPoolExecutor(1, "route-huge")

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
        turn, assessment = self._read(body, api, size, headers or {}, serving=False)
        try:
            decision = self._route(turn, assessment, self.offered()).decision
        except NoFitError as error:
            decision = self._assessor.choose(turn, assessment, turn.policy, self.offered())
            decision = replace(decision, plan=(), fallbacks=(), verified=False, reason=f"Rejected: {error}.")
        planned = map(self.config.entry, dict.fromkeys(decision.plan))
        if keys := dict.fromkeys(str(entry.key_variable) for entry in planned if not self._has_key(entry)):
            return replace(decision, reason=f"{decision.reason} To call it, set {' and '.join(keys)}.")
        return decision

    def offered(self) -> Sequence[Entry]:
        """The entries that have their keys, or all of them if none has."""
        return [entry for entry in self.config.models if self._has_key(entry)] or self.config.models

    def _has_key(self, entry: Entry) -> bool:
        return not self._needs_keys or entry.has_key()

    async def route(
        self, body: Json, api: Api = "chat", headers: Mapping[str, str] | None = None, size: int | None = None
    ) -> Routed:
        """Decide among entries whose keys are set. `headers` have lower-case names; `size` is in bytes."""

        def route_now(reading_limit: ReadingLimit | None = None) -> Routed:
            usable = self._with_keys(self._policy(body))
            return self._route(*self._read(body, api, size, headers or {}, True, reading_limit), usable)

        if (size or 0) <= _INLINE_BYTES:
            with suppress(ReadingLimitReached):
                return route_now(ReadingLimit(_INLINE_NEW_CHARACTERS))
        lane = self._huge_lane if (size or 0) > _HUGE_BYTES else self._large_lane
        return await asyncio.get_running_loop().run_in_executor(lane, route_now)

    def served(self, routed: Routed, entry: str) -> None:
        """Note which entry answered, where a later turn could not work that out from its own history."""
        if routed.conversation is None:
            return
        pinned = self._pins.pinned(routed.conversation)
        if entry != pinned and (pinned or routed.always_pin or entry != routed.decision.model):
            self._pins.pin(routed.conversation, entry)

    def _policy(self, body: Json) -> str:
        name = str(body.get("model") or AUTO)
        return name if name in POLICIES else self.config.entry(name).name

    def _with_keys(self, policy: str) -> Sequence[Entry]:
        wanted = self.config.models if policy in POLICIES else [self.config.entry(policy)]
        usable = [entry for entry in wanted if self._has_key(entry)]
        if not usable:
            variables = dict.fromkeys(str(entry.key_variable) for entry in wanted)
            if policy in POLICIES and "models" not in self.config.model_fields_set:
                variables = dict.fromkeys(KEY_VARIABLES)
            raise NoKeyError(f"no model has a key: set {' or '.join(variables)} and start specroute again")
        return usable

    def _read(
        self,
        body: Json,
        api: Api,
        size: int | None,
        headers: Mapping[str, str],
        serving: bool,
        limit: ReadingLimit | None = None,
    ) -> tuple[Turn, Assessment]:
        policy, transcript = self._policy(body), self._histories.transcript(DIALECTS[api], body)
        activity = self._activity(transcript, limit)
        turn = Turn(
            body, api, policy, size, headers, serving, transcript, Inspection(body), activity, NO_LESSONS
        )
        try:
            turn.inspection = self._inspector.inspect(body, api, transcript, limit)
            assessment = self._assessor.assess(turn, turn.inspection.primary)
        except ReadingLimitReached:
            raise
        except Exception:
            log.exception("linting or prediction failed, so the request is served unchanged")
            turn.inspection = Inspection(body)
            return turn, NOTHING_KNOWN
        if activity.weakenings:
            noted = with_weakening_notes(turn.inspection.body, activity.weakenings)
            turn.inspection = replace(turn.inspection, body=noted)
        wants_ladder = self.config.routing.ladder and policy in (AUTO, AUTO_VERIFIED)
        turn.climbs = wants_ladder and activity.edits_files and can_move(body, api)
        if policy not in POLICIES:
            turn.lessons = self._learner.lessons
        elif self._learns and (turn.climbs or assessment.predictions):
            names = lasting_names(body, transcript, activity, given_id(headers), turn.inspection.opening)
            turn.lessons = self._learner.held(self._pins, *names, serving)
        return turn, self._assessor.taught(turn, assessment)

    def _activity(self, transcript: Transcript, limit: ReadingLimit | None) -> Activity:
        try:
            return self._activities.read(transcript, limit)
        except ReadingLimitReached:
            raise
        except Exception:
            log.exception("the history's test runs could not be read, so the request is served without them")
            return Activity()

    def _route(self, turn: Turn, assessment: Assessment, usable: Sequence[Entry]) -> Routed:
        inspection, policy = turn.inspection, turn.policy
        prompt = inspection.primary.source if inspection.primary else opening_text(turn.transcript)
        if policy not in POLICIES:
            return Routed(self._assessor.choose(turn, assessment, policy, usable), inspection, prompt)
        fitting = fitting_entries(usable, turn.body, turn.api, turn.transcript.has_tools, turn.size)
        state = None if turn.climbs else find_provider_state(turn.body, turn.api)
        unverifiable = self._why_unverifiable(turn, state) if policy == AUTO_VERIFIED else None
        decision = self._assessor.choose(turn, assessment, policy, fitting, unverifiable)
        if turn.climbs and not decision.rejected:
            return Routed(self._climber.decide(turn, decision, usable, fitting), inspection, prompt)
        if decision.rejected or decision.verified or not turn.serving:
            return Routed(decision, inspection, prompt)
        held = self._holder.hold(turn, decision, state, usable, fitting)
        return Routed(held.decision, inspection, prompt, held.conversation, held.always_pin)

    def _why_unverifiable(self, turn: Turn, state: ProviderState | None) -> str | None:
        file = turn.inspection.primary
        obstacles = {
            "[verify] is not enabled": turn.serving and not self.config.verify.enabled,
            "there is no test file": file is None,
            "the turn may call tools": turn.transcript.has_tools,
            "the test file is truncated": file and file.truncated,
            "the request asks for several answers": turn.body.get("n") not in (None, 1),
            "the history cannot move to another provider": state,
        }
        return next((obstacle for obstacle, applies in obstacles.items() if applies), None)
