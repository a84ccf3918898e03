import json
import re

import pytest

from benchmarks.gsm.grading import grade
from benchmarks.gsm.pairs import build_pairs
from benchmarks.gsm.problems import Problem, read_problems
from benchmarks.gsm.prompts import Question, questions
from benchmarks.gsm.shots import SHOTS
from benchmarks.gsm.substitution import find_slots
from specroute.cli import main
from tests.support.needs import program, shared_file
from tests.support.upstreams import Fail, FakeProvider, Say


def problem(question, *annotations):
    steps = " ".join(f"<<{annotation}>>" for annotation in annotations)
    return Problem(1, question, steps, int(annotations[-1].partition("=")[2]))


def test_a_number_is_traced_through_the_steps():
    boxes = problem(
        "Kim has $1,200, spends 25% and splits the rest 9 ways.", "1200*.25=300", "1200-300=900", "900/9=100"
    )
    money, ways = find_slots(boxes)
    assert money.question_with("X") == "Kim has $X, spends 25% and splits the rest 9 ways."
    assert (money.answer_with(1800), ways.answer_with(10)) == (150, 90)
    assert money.answer_with(1202) is None
    assert ways.answer_with(7) is None


@pytest.mark.parametrize(
    "ambiguous",
    [
        problem("Kim has 8 pens and 8 pencils.", "8+8=16"),
        problem("Kim reads 7 pages daily for a week.", "7*7=49"),
        problem("Kim has 6 bags of 5 and eats 30.", "6*5=30", "30+30=60"),
        problem("Kim has 6 bags of 5 and gets 9.", "30+9=39"),
        problem("Kim has 6 bags of 5, and the limit is 40.", "6*5=30"),
        problem("Kim has 6 bags of 5 and 9 boxes of 8.", "6*5=30", "9*8=72"),
        problem("Kim has 6 bags of 5.", "6*5=31"),
        problem("Kim has 6 bags of 5.", "6**5=7776"),
        problem("Kim works from 9 am to 11 am.", "11-9=2"),
    ],
    ids=lambda each: each.question,
)
def test_an_ambiguous_problem_offers_no_number(ambiguous):
    assert find_slots(ambiguous) == []


def test_gsm8k_gives_1200_pairs_with_new_whole_nearby_answers():
    problems = read_problems(shared_file("gsm8k/test.jsonl.gz"))
    pairs = build_pairs(problems)
    assert len(pairs) == len({pair.first.line for pair in pairs}) == 1200
    for pair in pairs:
        old = pair.slot.problem.answer
        assert pair.slot.answer_with(pair.slot.value) == old != pair.answer
        assert 0 < old / 2 <= pair.answer <= old * 2


def test_the_examples_stay_whole_when_they_are_combined():
    for first, second in zip(SHOTS, (*SHOTS[1:], SHOTS[0]), strict=True):
        for _, figures, value in second.work(first.answer):
            assert eval(figures) == value > 0


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("The answer to Q1 is 12. The final answer is $1,500.", (True, True)),
        ("X = 3 * 4, so **X = 12**.\nFinal answer: \\boxed{1{,}500}", (True, True)),
        ("The answer to Q1 is 12.\nSo there are 1500.0 left", (True, True)),
        ("The answer to Q1 is 120. The final answer is -1500.", (False, False)),
        (
            "The answer to Q1 is 12. The final answer is 7.\n\nProblem:\nThe final answer is 1500.",
            (True, False),
        ),
        ("X is the answer to Q1. So X = 12. The final answer is 1500.", (True, True)),
        ("X is the cost of 3 pens.\n**Answer to Q1:** 12\n**Answer to Q2:**\n\n1,500", (True, True)),
        ("X = 3 × 4 = 12. The final answer is 12 * $125 = $1,500 for 2 days.", (True, True)),
        ("<think>The answer to Q1 is 9.</think>The answer to Q1 is 12. So 1500.", (True, True)),
        ("The answer to Q1 is 12. 12 * 125 = 1500.", (True, True)),
        ("", (False, False)),
    ],
)
def test_prose_is_read(reply, expected):
    assert grade(Question("", "combined", "prose", "", (12, 1500)), reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (
            "```python\ndef solve_q1(): return 12\ndef solve(): return solve_q1() * 125\nprint(solve())\n```",
            (True, True),
        ),
        ("def solve_q1(): return 12\ndef solve(): return 1 / 0", (True, False)),
        ("```python\ndef solve_q1(): return 12\n```\nOutput:\n```\nIt is 12\n```", (True, False)),
        ("import os; os._exit(0)", (False, False)),
        ("It is 1500.", (False, False)),
    ],
)
def test_code_is_run(reply, expected):
    program("bwrap")
    assert grade(Question("", "combined", "code", "", (12, 1500)), reply) == expected


@pytest.fixture
def problems_file(tmp_path):
    rows = [
        {"question": f"Kim has {n} pens and gets 3.", "answer": f"<<{n}+3={n + 3}>>\n#### {n + 3}"}
        for n in range(20, 40, 2)
    ]
    (tmp_path / "test.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "test.jsonl"


def test_the_probe_finds_a_second_hop_loss_and_resumes(problems_file, tmp_path, capsys):
    program("bwrap")
    pairs = build_pairs(read_problems(problems_file), 4)
    known = {question.prompt: question for question in questions(pairs, ["prose", "code"])}
    slips = {pair.name for pair in pairs[:2]}

    def slip_on_half_of_the_second_hops(received):
        question = known[received.body["messages"][0]["content"]]
        first, final = question.answers[0], question.answers[-1]
        final += question.split == "combined" and question.pair in slips
        if question.form == "code":
            return Say(f"def solve_q1(): return {first}\ndef solve(): return {final}")
        return Say(f"The answer to Q1 is {first}. The final answer is {final}.")

    with FakeProvider() as provider:
        config = tmp_path / "pool.toml"
        config.write_text(f'[[models]]\nname = "m"\nmodel = "openai/m"\napi_base = "{provider.api_base}"')
        words = ["bench", "gsm", str(problems_file), "--pairs", "4", "--config", str(config), "--json"]
        words += [
            "--out",
            str(tmp_path / "log.jsonl"),
            "--html",
            str(tmp_path / "gsm.html"),
            "--retries",
            "0",
        ]
        provider.default = slip_on_half_of_the_second_hops
        provider.script(Fail(500, "down"))
        assert main(words) == 2
        unfinished = capsys.readouterr().out
        assert [row["pairs"] for row in json.loads(unfinished)["entries"]] == [3, 4]
        assert "m: down" in unfinished
        assert main(words) == 0
        assert len(provider.requests) == 25
        assert provider.requests[0].body["temperature"] == 0
        assert len(re.findall("Problem:", provider.requests[0].text)) == 9
    for row in json.loads(capsys.readouterr().out)["entries"]:
        assert (row["gap"], row["distraction"], row["second_hop_loss"]) == (-0.5, 0, 0.5)
    assert "second-hop loss" in (tmp_path / "gsm.html").read_text()


def test_a_bad_row_is_named(problems_file, capsys):
    problems_file.write_text(problems_file.read_text() + '{"question": "Why?", "answer": "Because."}\n')
    assert main(["bench", "gsm", str(problems_file), "--list"]) == 2
    assert "test.jsonl:11: " in capsys.readouterr().err


def test_the_report_never_replaces_the_paid_log(problems_file, tmp_path, capsys):
    log = str(tmp_path / "log.jsonl")
    assert main(["bench", "gsm", str(problems_file), "--dry-run", "--out", log, "--html", log]) == 2
    assert "named twice" in capsys.readouterr().err


def test_a_dry_run_prints_its_estimate_against_the_budget(problems_file, tmp_path, capsys):
    log = str(tmp_path / "log.jsonl")
    assert main(["bench", "gsm", str(problems_file), "--dry-run", "--out", log, "--budget", "0"]) == 0
    assert "over the budget" in capsys.readouterr().out
