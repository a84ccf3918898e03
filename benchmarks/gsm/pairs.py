"""Pair problems so that the first one's answer replaces a number in the second."""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.gsm.problems import Problem
from benchmarks.gsm.substitution import ReplaceableNumber, find_slots

MAX_PAIRS = 1200
NEAR = 2
"""The new number and the new answer are within this factor of the old ones."""
MAX_USES_AS_SECOND = 3
_CANDIDATES_PER_SLOT = 200


@dataclass(frozen=True)
class ChainedProblems:
    first: Problem
    slot: ReplaceableNumber
    answer: int

    @property
    def name(self) -> str:
        return f"{self.first.line}-{self.slot.problem.line}-{self.slot.start}"

    @property
    def modified_question(self) -> str:
        return self.slot.question_with(str(self.first.answer))

    @property
    def second_question(self) -> str:
        return self.slot.question_with("X")


def build_pairs(problems: Sequence[Problem], count: int = MAX_PAIRS, seed: int = 0) -> list[ChainedProblems]:
    """Each problem comes first at most once. One comes second again only when all others have had a turn."""
    chance = random.Random(seed)
    unused = sorted(chance.sample(problems, len(problems)), key=_answer)
    seconds = [slots for problem in chance.sample(problems, len(problems)) if (slots := find_slots(problem))]
    pairs: list[ChainedProblems] = []
    taken: set[tuple[int, int, int]] = set()
    for slots in seconds * MAX_USES_AS_SECOND:
        if len(pairs) == count:
            break
        if pair := _find_first(slots, unused, taken, chance):
            pairs.append(pair)
    return pairs


def _answer(problem: Problem) -> int:
    return problem.answer


def _find_first(
    slots: Sequence[ReplaceableNumber],
    unused: list[Problem],
    taken: set[tuple[int, int, int]],
    chance: random.Random,
) -> ChainedProblems | None:
    for slot in chance.sample(slots, len(slots)):
        second = slot.problem
        near = range(
            bisect_left(unused, slot.value / NEAR, key=_answer),
            bisect_right(unused, slot.value * NEAR, key=_answer),
        )
        for place in chance.sample(near, min(len(near), _CANDIDATES_PER_SLOT)):
            first = unused[place]
            substitution = second.line, slot.start, first.answer
            if first is second or substitution in taken:
                continue
            answer = slot.answer_with(first.answer)
            if answer and answer != second.answer and second.answer / NEAR <= answer <= second.answer * NEAR:
                taken.add(substitution)
                return ChainedProblems(unused.pop(place), slot, answer)
    return None
