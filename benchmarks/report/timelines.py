"""Rows of events in time, as plain data for the page's script to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

# Events of one second must not hide each other, and a night's pause must not squeeze the rest.
_SHORTEST_GAP, _LONGEST_GAP = 10, 120


class Tick(NamedTuple):
    time: float
    kind: str
    clock: str
    text: str


class Lane(NamedTuple):
    title: str
    facts: str
    command: str
    ticks: Sequence[Tick]

    def to_json(self) -> list[Any]:
        """Each tick begins with its place, in percent of the lane's width."""
        gaps = (min(max(b.time - a.time, _SHORTEST_GAP), _LONGEST_GAP) for a, b in pairwise(self.ticks))
        places = list(accumulate(gaps, initial=0.0))
        scale = 100 / (places[-1] or 1)
        ticks = [
            [round(place * scale, 1), *tick[1:]] for place, tick in zip(places, self.ticks, strict=False)
        ]
        return [self.title, self.facts, self.command, ticks]


@dataclass(frozen=True)
class Timelines:
    """Only the page shows them."""

    title: str
    legend: Mapping[str, str]
    """The words for each kind of tick. The page's style sheet gives each kind its shape."""
    lanes: Sequence[Lane]
    note: str = ""
