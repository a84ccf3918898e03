import json
import re

import pytest

from classifier.run_log import read_run_log
from specroute.cli import main
from tests.support.benching import bench, write_config, write_files
from tests.support.needs import ROOT
from tests.support.shop import CART, RECEIPT, TAX, make_shop, reply, spec
from tests.support.upstreams import FakeProvider

MODULES = {"src/tax.js": TAX, "src/receipt.js": RECEIPT}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "test/tax.test.js": spec("tax", "tax", "tax.withTax(100) === 120"),
        "test/loads.test.js": spec("cart", "cart", "cart"),
        "dist/tax.js": TAX + "// built",
        "backup/receipt.js": RECEIPT.replace("./cart", "../src/cart"),
    }
    write_files(make_shop(tmp_path / "shop"), files | {"src/receipt.js": files["backup/receipt.js"]})
    return tmp_path / "shop"


def answer(received):
    """One model writes the module, one borrows a copy of it, and one leaves it alone."""
    module = re.search(r"Generate (\S+) so", received.text)[1]
    copy = {"src/tax.js": "../dist/tax", "src/receipt.js": "../backup/receipt"}[module]
    answers = {
        "writer": {module: MODULES[module]},
        "borrower": {module: f"module.exports = require('{copy}');\n"},
        "idler": {"src/cart.js": CART + "// tidied\n"},
    }
    return reply(answers[received.model])


def test_a_harvest_hides_its_modules_from_the_models_that_bench_run_measures(shop, tmp_path, capsys):
    with FakeProvider() as provider:
        provider.default = answer
        write_config(tmp_path, *map(provider.entry, ("writer", "borrower", "idler")))
        ran = bench(capsys, "harvest", "shop")
        assert (ran.code, provider.requests) == (0, [])
        assert "2 tasks from 4 test files" in ran.out and re.search(r"writer +2 +\$0\.0", ran.out)
        assert "the real src/cart.js does not pass" in ran.err
        assert "an empty src/cart.js does not fail" in ran.err
        assert "Math.round" not in (tmp_path / "harvest/suite.json").read_text()
        assert bench(capsys, "run", "harvest").code == 0

    samples = read_run_log(tmp_path / "run.jsonl").samples
    assert {sample.task_id for sample in samples} == {"shop/test/tax.test.js", "shop/test/receipt.test.js"}
    verdicts = {(sample.entry, sample.verdict) for sample in samples}
    assert verdicts == {("writer", "passed"), ("borrower", "failed"), ("idler", "failed")}
    assert (shop / "src/tax.js").read_text() == TAX

    write_files(shop, {"test/tax.test.js": spec("tax", "tax", "tax.withTax(0) === 0")})
    assert "tax.test.js: it has changed since the harvest" in bench(capsys, "run", "harvest", "--dry-run").err


def test_a_harvest_overwrites_nothing_of_the_users(shop, capsys):
    ran = bench(capsys, "harvest", "shop", "--out", "shop/src")
    assert (ran.code, "nothing is overwritten" in ran.err) == (2, True)


def test_a_harvest_leaves_another_programs_suite_json_alone(shop, tmp_path, capsys):
    write_files(tmp_path, {"harvest/suite.json": '{"name": "mine"}'})
    ran = bench(capsys, "harvest", "shop")
    assert (ran.code, "is not a harvested suite" in ran.err) == (2, True)
    assert (tmp_path / "harvest/suite.json").read_text() == '{"name": "mine"}'


def test_a_version_1_suite_opens_whole(shop, tmp_path, capsys):
    write_files(tmp_path, {"harvest/suite.json": (ROOT / "tests/fixtures/suite-v1.json").read_text()})
    with FakeProvider() as provider:
        provider.default = answer
        write_config(tmp_path, provider.entry("writer"))
        assert bench(capsys, "run", "harvest").code == 0
    assert [sample.verdict for sample in read_run_log(tmp_path / "run.jsonl").samples] == ["passed"] * 2


def test_a_suite_of_a_later_version_is_refused_by_name(tmp_path, capsys):
    suite = {"version": 2, "name": "shop", "folder": ".", "pairs": []}
    assert main(["bench", "run", str(write_files(tmp_path, {"suite.json": json.dumps(suite)}))]) == 2
    assert "version" in capsys.readouterr().err.partition("suite.json")[2]
