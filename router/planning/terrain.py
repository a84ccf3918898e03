"""Lay out a ladder's rungs. Each is judged by what the history showed at the time, so none ever shifts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from linter.paths import file_name
from router.dialects.usage import Usage
from router.inspection.activity import Ask
from router.inspection.request import InspectedFile
from router.planning.decision import verified_plan
from router.planning.planner import Option
from router.planning.predictions import Prediction
from router.planning.tasks import tokens_in_steps
from router.settings.config import Config
from router.settings.pool import Entry
from router.upstream.cost import cost_of
from router.upstream.request import CHARACTERS_PER_TOKEN

# Predictions cannot tell chances this close apart.
_SAME_CHANCE = 0.05
# A plan can give up at no cost, but a stalled agent goes on spending, so a short plan is extended.
_LEAST_RUNGS = 3


def reading_usd(entry: Entry, tokens: int, warm: bool) -> float:
    """What a history costs on an entry that has it in its prompt cache, or that must write it there."""
    usage = Usage(tokens, cached_tokens=tokens) if warm else Usage(tokens, cache_write_tokens=tokens)
    return cost_of(usage, entry)


@dataclass(frozen=True)
class Terrain:
    config: Config
    names: Sequence[str]
    """The entries that may serve."""
    default: Callable[[], str]
    file_at: Callable[[int], InspectedFile | None]
    """The test file that the conversation was about at a turn."""
    predict: Callable[[InspectedFile | None], Mapping[str, Prediction]]
    opening_characters: int = 0
    """What stands before the user's first words, which the predictions have priced already."""

    def rungs(self, ask: Ask, first_edit: int | None, warm: str | None) -> list[str]:
        """The first rung is set when the user asks, and the others once the agent has read and edited."""
        options = self._options(ask, ask.turn if first_edit is None else first_edit, warm)
        planned = self._plan(options)
        if not ask.about_tests:
            first = self.default()
        else:
            first = (planned if first_edit is None else self._plan(self._options(ask, ask.turn, warm)))[0]
        rungs = [options.pop(first)]
        for name in planned[planned.index(first) + 1 if first in planned else 0 :]:
            if not any(_is_below(options[name], rung) for rung in rungs):
                rungs.append(options.pop(name))
        for option in sorted(options.values(), key=lambda option: option.cost_usd):
            is_above = _is_above(option, rungs[-1]) and not any(_is_below(option, rung) for rung in rungs)
            if is_above and len(rungs) < _LEAST_RUNGS:
                rungs.append(option)
        return [rung.name for rung in rungs]

    def cache_usd(self, name: str, characters: int) -> float:
        entry, tokens = self.config.entry(name), characters // CHARACTERS_PER_TOKEN
        return reading_usd(entry, tokens, warm=False) - reading_usd(entry, tokens, warm=True)

    def _plan(self, options: Mapping[str, Option]) -> tuple[str, ...]:
        return verified_plan(self.config, list(options.values()), self.config.routing.pass_value).entries

    def _options(self, ask: Ask, turn: int, warm: str | None) -> dict[str, Option]:
        file = self.file_at(turn)
        if file and file.path and ask.tests and file_name(file.path) not in ask.tests:
            file = None
        history = tokens_in_steps(ask.characters_before - self.opening_characters)
        # No option repeats: the agent's own second try on each rung is the repair.
        return {
            name: Option(
                name,
                each.p_pass,
                each.cost_usd + (history and reading_usd(self.config.entry(name), history, name == warm)),
                each.loading,
                hope=each.hope,
            )
            for name, each in self.predict(file).items()
            if name in self.names
        }


def _is_below(option: Option, rung: Option) -> bool:
    return option.cost_usd < rung.cost_usd and option.p_pass <= rung.p_pass


def _is_above(option: Option, rung: Option) -> bool:
    return option.p_pass > rung.p_pass - (_SAME_CHANCE if option.cost_usd >= rung.cost_usd else -_SAME_CHANCE)
