"""Read the numbers out of a reply: from its words, or by running its code in the sandbox."""

import json
import math
import re
import sys
import textwrap

from benchmarks.gsm.prompts import CODE, Question
from router.verify.errors import VerifyError
from router.verify.limits import Limits
from router.verify.sandbox import run_sandboxed

_NUMBER = r"-?\d[\d,]{0,30}(?:\.\d{1,30})?"
# The number is the result of any working that comes first, and is never the 1 of "Q1".
_STATED = (
    r"\W{0,5}(?:is|=|:)\s{0,5}[^\d\n-]{0,30}"
    rf"(?:(?:{_NUMBER}\)? ?[-+*/×÷x] ?[($]*){{0,9}}{_NUMBER}\)? ?=[^\w\n-]{{0,9}})?"
    rf"(?<!\bQ)(?>({_NUMBER}))(?! ?[-+*/×÷] ?\d)"
)
_FIRST_ANSWER = re.compile(rf"(?:answer (?:to|for) Q1|Q1(?:'s)? answer){_STATED}", re.IGNORECASE)
_VALUE_OF_X = re.compile(rf"\bX{_STATED}")
_FINAL_ANSWER = re.compile(rf"(?:final answer|answer (?:to|for) Q2){_STATED}", re.IGNORECASE)
_FENCED = re.compile(r"^[ \t]*```\w*[ \t]*\n(.*?)(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
# A model that completes text goes on to invent the next example.
_NEXT_EXAMPLE = re.compile(r"\n\nProblem:\n")

_STARTED = "started"
_RUNNER = f"""
import contextlib, io, json, sys
job, scope = json.load(sys.stdin), {{"__name__": "answer"}}
print({_STARTED!r}, flush=True)
for name in job["functions"]:
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(job["code"], scope)
            value = float(scope[name]())
    except BaseException:
        value = "nan"
    print(value, flush=True)
"""


def grade(question: Question, reply: str, *, isolate: bool = True) -> tuple[bool, ...]:
    """Whether each of the question's answers was given. Raises `VerifyError` if code could not be run."""
    reply = _NEXT_EXAMPLE.split(reply.rpartition("</think>")[2].lstrip(), maxsplit=1)[0]
    count = len(question.answers)
    given = _run(reply, count, isolate) if question.form == CODE else _read(reply)[-count:]
    return tuple(
        math.isclose(value, answer, rel_tol=1e-9, abs_tol=1e-6)
        for value, answer in zip(given, question.answers, strict=True)
    )


def _number(text: str) -> float:
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return math.nan


def _read(reply: str) -> list[float]:
    reply = reply.replace("{,}", ",")  # LaTeX's thousands separator
    firsts = _FIRST_ANSWER.findall(reply) or _VALUE_OF_X.findall(reply) or ["nan"]
    finals = _FINAL_ANSWER.findall(reply) or re.findall(_NUMBER, reply) or ["nan"]
    return [_number(firsts[0]), _number(finals[-1])]


def _run(reply: str, count: int, isolate: bool) -> list[float]:
    blocks = [block for block in _FENCED.findall(reply) if "def " in block]  # others show calls or output
    code = "\n".join(map(textwrap.dedent, blocks or [reply]))
    job = json.dumps({"code": code, "functions": ["solve_q1", "solve"][-count:]})
    finished = run_sandboxed(
        [sys.executable, "-I", "-S", "-c", _RUNNER],
        stdin=job.encode(),
        limits=Limits(seconds=10, memory_mb=256),
        isolate=isolate,
    )
    started, *values = finished.stdout.decode(errors="replace").split("\n")
    if started != _STARTED:
        raise VerifyError(f"Python did not start in the sandbox: {finished.stderr.decode(errors='replace')}")
    return [_number(value) for value in [*values, "", ""][:count]]
