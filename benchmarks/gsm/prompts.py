"""The three splits of the probe, as 8-shot prompts in prose and in code form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from benchmarks.gsm.pairs import ChainedProblems
from benchmarks.gsm.shots import SHOTS, WorkedExample

ORIGINAL, MODIFIED, COMBINED = SPLITS = ("original", "modified", "combined")
PROSE, CODE = FORMS = ("prose", "code")

_INSTRUCTIONS = {
    PROSE: "Solve the last problem step by step, and state each answer as the examples do.",
    CODE: "Solve the last problem with Python functions named as in the examples. Reply with the code only.",
}


@dataclass(frozen=True)
class Question:
    pair: str
    split: str
    form: str
    text: str
    answers: tuple[int, ...]
    """One answer, or for the combined split the first and the final one."""

    @property
    def task_id(self) -> str:
        return f"{self.split}/{self.pair}"

    @property
    def prompt(self) -> str:
        return f"{_preamble(self.form, self.split == COMBINED)}\n\nProblem:\n{self.text}\nSolution:"


def questions(pairs: Sequence[ChainedProblems], forms: Sequence[str]) -> Iterator[Question]:
    """A pair's questions stay together, so that a run cut short by its budget still has whole pairs."""
    for pair in pairs:
        combined = _combine(pair.first.question, pair.second_question)
        for form in forms:
            yield Question(pair.name, ORIGINAL, form, pair.first.question, (pair.first.answer,))
            yield Question(pair.name, MODIFIED, form, pair.modified_question, (pair.answer,))
            yield Question(pair.name, COMBINED, form, combined, (pair.first.answer, pair.answer))


def _combine(first: str, second: str) -> str:
    return f"X is the answer to Q1. Find it, then use it to answer Q2.\nQ1: {first}\nQ2: {second}"


@cache
def _preamble(form: str, combined: bool) -> str:
    if combined:
        examples = [_combined_example(form, *two) for two in zip(SHOTS, (*SHOTS[1:], SHOTS[0]), strict=True)]
    else:
        examples = [_single_example(form, shot) for shot in SHOTS]
    shown = (f"Problem:\n{problem}\nSolution:\n{solution}" for problem, solution in examples)
    return "\n\n".join([_INSTRUCTIONS[form], *shown])


def _single_example(form: str, shot: WorkedExample) -> tuple[str, str]:
    problem = shot.question.format(n=shot.number)
    if form == CODE:
        return problem, shot.code("solve", str(shot.number))
    return problem, f"{shot.prose(shot.number)} The final answer is {shot.answer}."


def _combined_example(form: str, first: WorkedExample, second: WorkedExample) -> tuple[str, str]:
    problem = _combine(first.question.format(n=first.number), second.question.format(n="X"))
    if form == CODE:
        return problem, f"{first.code('solve_q1', str(first.number))}\n\n{second.code('solve', 'solve_q1()')}"
    return problem, (
        f"{first.prose(first.number)} The answer to Q1 is {first.answer}.\n"
        f"{second.prose(first.answer)} The final answer is {second.work(first.answer)[-1][2]}."
    )
