"""Read GSM8K's JSON Lines."""

import re
from dataclasses import dataclass
from pathlib import Path

from classifier.readers.lines import parse_object, read_lines
from plumbing.errors import SpecrouteError

_FINAL_ANSWER = re.compile(r"####\s*(-?\d[\d,]{0,30})\s*$")


@dataclass(frozen=True)
class Problem:
    line: int
    """Its place among the file's problems, from 1."""
    question: str
    solution: str
    answer: int


def read_problems(path: Path) -> list[Problem]:
    problems: list[Problem] = []
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                problems.append(_problem(len(problems) + 1, line))
            except ValueError as error:
                raise SpecrouteError(f"{path}:{number}: {error}") from error
    return problems


def _problem(place: int, line: str) -> Problem:
    record = {key.lower(): value for key, value in parse_object(line).items()}
    question, solution = record.get("question"), record.get("answer")
    if not isinstance(question, str) or not isinstance(solution, str):
        raise ValueError('expected GSM8K\'s "question" and "answer", both text')
    final = _FINAL_ANSWER.search(solution)
    if final is None:
        raise ValueError('"answer" must end with "#### " and a whole number')
    return Problem(place, question.strip(), solution, int(final[1].replace(",", "")))
