"""Find the numbers of a question that can be changed, and recompute its answer.

Annotations hold values, not variables, and may skip steps. So a number is changed only when every operand of
every step has exactly one possible origin.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from benchmarks.gsm.arithmetic import Expression
from benchmarks.gsm.problems import Problem

_ANNOTATION = re.compile(r"<<([^<>=]*)=([^<>=]*)>>")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.\d+|\d+")
_PERCENT = re.compile(r"\s?(%|percent)")
_FREE_BEFORE = re.compile(r"(^|[\s($])$")
_FREE_AFTER = re.compile(r"[.,?;)]?(\s|$)(?!%|percent|[ap]\.?m\b|o'clock|\d)", re.IGNORECASE)
_ALGEBRA = re.compile(r"\b[Ll]et\b|\bround(ed|ing|s)?\b|\bremainder\b")
# Smaller numbers tend to count things that the question then lists, such as "3 sons".
_SMALLEST_CHANGEABLE = 5
# Below this, a second use of the same value is as likely to be an unstated count.
_SMALLEST_REUSABLE = 13

_COUNTING = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_WORD_VALUES: dict[str, Sequence[float]] = {
    **{word: [value] for value, word in enumerate(f"{_COUNTING} seventeen eighteen nineteen".split(), 1)},
    **{word: [value * 10] for value, word in enumerate(_TENS.split(), 2)},
    **dict.fromkeys(["twice", "double", "doubled", "pair", "both"], (2,)),
    **dict.fromkeys(["thrice", "triple", "tripled", "third"], (3,)),
    **dict.fromkeys(["quarter", "fourth"], (4, 0.25)),
    **dict.fromkeys(["hour", "minute"], (60,)),
    **dict.fromkeys(["percent", "cent", "%"], (100, 0.01)),
    **dict.fromkeys(["dozen", "inche"], (12,)),
    "half": (2, 0.5),
    "fifth": (5,),
    "weekday": (5,),
    "day": (24,),
    "week": (7,),
    "month": (4, 30),
    "year": (12, 52, 365),
}


@dataclass(frozen=True)
class _Step:
    expression: Expression
    result: Fraction


@dataclass(frozen=True)
class ReplaceableNumber:
    """A number in a question that can be changed."""

    problem: Problem
    start: int
    end: int
    value: int
    steps: tuple[_Step, ...]

    def question_with(self, text: str) -> str:
        return self.problem.question[: self.start] + text + self.problem.question[self.end :]

    def answer_with(self, value: int) -> int | None:
        """The new answer, or None if a step would stop being positive, or stop being whole."""
        changed = {Fraction(self.value): Fraction(value)}
        for step in self.steps:
            try:
                result = step.expression.value(changed)
            except ValueError:
                return None
            if result <= 0 or (step.result.denominator == 1 and result.denominator != 1):
                return None
            if result != step.result:
                changed[step.result] = result
        return int(result)


def find_slots(problem: Problem) -> list[ReplaceableNumber]:
    steps = _steps(problem)
    if steps is None or re.search(r"\b[Xx]\b", problem.question):
        return []
    numbers = [(match, Fraction(match[0].replace(",", ""))) for match in _NUMBER.finditer(problem.question)]
    uses = Counter(operand for step in steps for operand in step.expression.operands)
    implied = _values_of_words(problem.question)
    for match, value in numbers:
        forms = {value, value / 100} if _PERCENT.match(problem.question, match.end()) else {value}
        # A number that no step uses belongs to a skipped step or to a condition.
        if forms.isdisjoint(uses):
            return []
        implied |= forms - {value}
    stated = Counter(value for _, value in numbers)
    if not _is_traceable(steps, stated.keys() | implied):
        return []
    return [
        ReplaceableNumber(problem, match.start(), match.end(), int(value), steps)
        for match, value in numbers
        if stated[value] == 1
        and value not in implied
        and value.denominator == 1
        and value >= (_SMALLEST_CHANGEABLE if uses[value] == 1 else _SMALLEST_REUSABLE)
        and _FREE_BEFORE.search(problem.question, max(match.start() - 1, 0), match.start())
        and _FREE_AFTER.match(problem.question, match.end())
    ]


def _steps(problem: Problem) -> tuple[_Step, ...] | None:
    try:
        steps = [
            _Step(Expression(left), Fraction(right)) for left, right in _ANNOTATION.findall(problem.solution)
        ]
        if any(step.expression.value({}) != step.result for step in steps):
            return None
    except (ValueError, ZeroDivisionError):
        return None
    steps = [step for step in steps if len(step.expression.operands) > 1]  # <<5=5>> only repeats a value
    if not steps or steps[-1].result != problem.answer or _ALGEBRA.search(problem.solution):
        return None
    return tuple(steps)


def _values_of_words(question: str) -> set[Fraction]:
    words = {word.removesuffix("s").removesuffix("ly") for word in re.findall(r"[a-z]+|%", question.lower())}
    return {Fraction(str(value)) for word in words for value in _WORD_VALUES.get(word, ())} | {Fraction(1)}


def _is_traceable(steps: Sequence[_Step], given: set[Fraction]) -> bool:
    """Each operand is given or an earlier result, never both, and each result feeds a later step."""
    known, unused = set(given), set[Fraction]()
    for step in steps:
        if not known.issuperset(step.expression.operands):
            return False
        unused.difference_update(step.expression.operands)
        if step.result in known and step is not steps[-1]:
            return False
        known.add(step.result)
        unused.add(step.result)
    return unused == {steps[-1].result}
