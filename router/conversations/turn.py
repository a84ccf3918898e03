"""One request, with all that its decision is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from router.conversations.conversation import Conversation
from router.conversations.history import History
from router.dialects.encoding import Json, dumps
from router.dialects.registry import DIALECTS, Api
from router.planning.decision import Choice, Decision, Forecast, choose
from router.planning.fit import fitting_entries
from router.settings.config import Config
from router.settings.pool import Entry


class Pool(NamedTuple):
    """The entries as their keys stand."""

    usable: Sequence[Entry]
    """Those that have their keys, or all of them if none has."""
    with_tools: Sequence[Entry]
    """The usable ones that can call tools."""
    unavailable: frozenset[str]


@dataclass
class Turn:
    config: Config
    body: Json
    api: Api
    policy: str
    size: int | None
    thread: str | None
    serving: bool
    """False if the decision is only to be explained, which leaves no trace."""
    pool: Pool
    conversation: Conversation
    history: History

    @property
    def is_kept_by_provider(self) -> bool:
        """Reasoning can be dropped, but not a history that a provider keeps or has encrypted."""
        return self.history.is_kept_by_provider or DIALECTS[self.api].is_stored(self.body)

    @property
    def able(self) -> Sequence[Entry]:
        return self.pool.with_tools if self.history.has_tools else self.pool.usable

    @cached_property
    def tools_characters(self) -> int:
        return len(dumps(self.body["tools"])) if self.body.get("tools") else 0

    def fitting(self, entries: Sequence[Entry], body: Json | None = None) -> Sequence[Entry]:
        return fitting_entries(entries, body or self.body, self.api, self.history.has_tools, self.size)

    def choose(
        self,
        forecast: Forecast,
        entries: Sequence[Entry],
        choice: Choice | None = None,
        unverifiable: str | None = None,
    ) -> Decision:
        return choose(
            self.config,
            forecast.task,
            forecast.predictions,
            self.policy,
            allowed=None if choice else [entry.name for entry in entries],
            unverifiable=unverifiable,
            extrapolation=forecast.extrapolation,
            unavailable=self.pool.unavailable,
            activity=self.history.activity,
            choice=choice,
            asked_effort=DIALECTS[self.api].effort(self.body),
        )
