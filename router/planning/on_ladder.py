"""Turn a place on the ladder into the turn's decision."""

from collections.abc import Sequence
from dataclasses import replace

from router.inspection.request import InspectedFile
from router.planning.decision import Decision
from router.planning.ladder import Climb
from router.planning.terrain import Terrain, reading_usd
from router.settings.pool import Entry
from router.upstream.request import CHARACTERS_PER_TOKEN


def on_ladder(
    alone: Decision, climb: Climb, terrain: Terrain, fitting: Sequence[Entry], file: InspectedFile | None
) -> Decision:
    """`alone` is what the request would get with no ladder."""
    fits = {entry.name for entry in fitting}
    above = [name for name in climb.rungs[climb.rung :] if name in fits]
    ranking = [*above, *reversed(climb.rungs), *alone.plan, *alone.fallbacks]
    first, *fallbacks = dict.fromkeys(name for name in ranking if name in fits)
    reason = climb.reason
    if first != climb.entry:
        reason += f" {climb.entry} cannot take this request, so {first} answers it."
    history = max(alone.activity.characters - terrain.opening_characters, 0) // CHARACTERS_PER_TOKEN
    predictions = alone.predictions
    if climb.task.first_edit is not None:
        warm = climb.moves[-1].source if climb.moved else first
        history -= int(file.features.values["tokens"]) if file else 0
        predictions = {
            name: each._replace(
                cost_usd=each.cost_usd
                + reading_usd(terrain.config.entry(name), max(history, 0), name == warm)
            )
            for name, each in predictions.items()
        }
    return replace(
        alone,
        plan=tuple(above or [first]),
        fallbacks=tuple(fallbacks),
        reason=reason,
        predictions=predictions,
        expected=None,
        climb=climb,
    )
