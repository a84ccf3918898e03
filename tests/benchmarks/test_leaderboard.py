import gzip

import pytest

from classifier.outcomes import read_outcomes
from classifier.tasks import Outcome
from tests.support.needs import shared_file, shared_rows
from tests.support.outcomes import spec_prompt, spec_source
from tests.support.studies import specroute

HEADER = "Model,Framework,Scenario,Problem,Runs,Successes\n"
RESULTS = HEADER + "a,react,shop,pay,10,7\nb,react,shop,pay,1,\na,react,shop,pay_ship,1,0\n"


def add_file(checkout, folder, category, name, source):
    path = checkout / folder / "react" / category / f"{name}.test.js"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source, encoding="utf-8")


@pytest.fixture
def join(tmp_path):
    add_file(tmp_path / "checkout", "tests", "shop", "pay", spec_source("pay"))
    add_file(tmp_path / "checkout", "duo_tests", "shop", "pay_ship", spec_source("pay_ship"))

    def join(data):
        (tmp_path / "results.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
        paths = tmp_path / "checkout", tmp_path / "results.csv"
        return specroute("bench", "import", *paths, "--out", tmp_path / "out.jsonl.gz")

    return join


@pytest.mark.parametrize(
    "data",
    [
        RESULTS,
        gzip.compress(RESULTS.encode()),
        ("Leaderboard\n\n" + RESULTS.replace(",", ";")).replace("\n", "\r\n").encode("utf-16"),
        RESULTS.replace(HEADER, HEADER.upper())
        .replace("shop,pay,10", " Shop , PAY ,10.0")
        .encode("utf-8-sig"),
    ],
    ids=["plain", "gzip", "spreadsheet", "retyped"],
)
def test_results_are_joined_with_their_test_files(join, tmp_path, data):
    assert join(data).code == 0
    tasks = read_outcomes([tmp_path / "out.jsonl.gz"])
    assert [(task.task_id, task.group, task.prompt, task.outcomes) for task in tasks] == [
        ("duo/shop/pay_ship", "shop", spec_prompt("pay_ship"), {"a": Outcome(0, 1)}),
        ("single/shop/pay", "shop", spec_prompt("pay"), {"a": Outcome(0.7, 10)}),
    ]


def test_an_import_replaces_an_earlier_one_but_loses_no_outcome(join, tmp_path):
    more = RESULTS + "mine,react,shop,pay,1,1\n"
    assert [join(data).code for data in (RESULTS, more, RESULTS)] == [0, 0, 2]
    assert "mine" in read_outcomes(tmp_path / "out.jsonl.gz")[1].outcomes


def test_a_problem_that_the_checkout_lacks_is_named(join):
    ran = join(RESULTS + "a,react,shop,refund,1,1\nb,react,shop,refund,1,1\na,vue,shop,pay,1,1\n")
    assert ran.code == 0
    assert "2 problems" in ran.err
    assert "results.csv:5: react/shop/refund" in ran.err


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (RESULTS + "c,react,shop,pay,10,11\n", "results.csv:5: 11 successes in 10 runs"),
        (RESULTS + "c,react,shop,pay,ten,1\n", "results.csv:5: runs must be a whole number"),
        (RESULTS + "c,react,shop\n", "results.csv:5: 3 cells"),
        (RESULTS + "a,react,shop,pay,10,6\n", "results.csv:5: a has another result"),
        ("Model,Problem\na,pay\n", "results.csv:1: the header has no column scenario"),
        (HEADER + "a,react,bank,pay,1,1\n", "no row of the leaderboard has a test file"),
        ("", "results.csv"),
    ],
)
def test_bad_results_are_named_and_nothing_is_written(join, tmp_path, data, complaint):
    ran = join(data)
    assert (ran.code, complaint in ran.err) == (2, True)
    assert not (tmp_path / "out.jsonl.gz").exists()


def test_the_published_duo_outcomes_are_rebuilt_exactly(tmp_path):
    for item in shared_rows("webapp1k/duo.jsonl.gz"):
        add_file(tmp_path / "checkout", "duo_tests", *item["task_id"].split("/")[1:], item["source"])
    results = shared_file("outcomes/leaderboard/results_duo.csv.gz")
    specroute("bench", "import", tmp_path / "checkout", results, "--out", tmp_path / "duo.jsonl")
    ours, theirs = (
        read_outcomes([path])
        for path in (tmp_path / "duo.jsonl", shared_file("outcomes/webapp1k-duo.jsonl.gz"))
    )
    assert ours == sorted(theirs, key=lambda task: task.task_id)


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        (("checkout", "results.csv", "results_duo.csv"), "name a .jsonl"),
        (("results.csv", "checkout", "out.jsonl"), "folder first"),
    ],
)
def test_mixed_up_arguments_write_nothing(join, tmp_path, names, complaint):
    join(RESULTS)
    *inputs, out = (tmp_path / name for name in names)
    ran = specroute("bench", "import", *inputs, "--out", out)
    assert (ran.code, complaint in ran.err, out.exists()) == (2, True, False)
