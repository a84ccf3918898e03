import json
import subprocess
import sys

import pytest

from classifier.run_log import read_run_log
from tests.support.benching import bench, write_config, write_files
from tests.support.needs import ROOT
from tests.support.server import SPECROUTE
from tests.support.upstreams import Fail, FakeProvider, Hang, Say
from tests.support.verifying import COUNTER_TEST, RIGHT_COUNTER, WRONG_COUNTER, need_verifier


@pytest.fixture
def provider():
    with FakeProvider() as provider:
        provider.default = Say(RIGHT_COUNTER)
        yield provider


@pytest.fixture
def words(tmp_path, provider):
    suite = write_files(tmp_path / "suite", {"Counter.test.js": COUNTER_TEST})
    config = write_config(tmp_path, provider.entry("a"))
    return ["run", str(suite), "--config", str(config), "--out", str(tmp_path / "run.jsonl")]


def test_a_dry_run_needs_no_key_and_touches_nothing(tmp_path, provider, words, capsys):
    write_config(tmp_path, provider.entry("a", api_key_env="UNSET_BENCH_KEY"), provider.entry("b"))
    ran = bench(capsys, *words, "--dry-run", "--json", "--samples", 3, "--models", "a")
    [(name, estimate)] = json.loads(ran.out)["estimate"].items()
    assert (ran.code, name, estimate["calls"]) == (0, "a", 3)
    assert 0.003 < estimate["cost_usd"] < 0.004
    refused = bench(capsys, *words)
    assert (refused.code, "set UNSET_BENCH_KEY for a" in refused.err) == (2, True)
    assert (provider.requests, (tmp_path / "run.jsonl").exists()) == ([], False)


def test_only_the_pools_entries_are_offered_for_measuring(words, capsys):
    ran = bench(capsys, *words, "--models", "auto")
    assert (ran.code, ran.err.endswith("choose among the pool's entries, a\n")) == (2, True)


def test_a_file_that_is_no_run_log_is_left_alone(tmp_path, words, capsys):
    (tmp_path / "run.jsonl").write_text("My notes")
    ran = bench(capsys, *words)
    assert (ran.code, "not a run log" in ran.err) == (2, True)
    assert (tmp_path / "run.jsonl").read_text() == "My notes"


@pytest.mark.parametrize("option", ["--budget=nan", "--budget=-1", "--samples=0", "--requests-per-minute=0"])
def test_a_senseless_number_is_refused(words, capsys, option):
    with pytest.raises(SystemExit, match="2"):
        bench(capsys, *words, option)
    assert f"argument {option.partition('=')[0]}" in capsys.readouterr().err


def test_a_killed_run_pays_only_for_what_it_had_not_recorded(tmp_path, provider, words, capsys):
    need_verifier()
    words += ["--samples", "4", "--concurrency", "1", "--json"]
    provider.script(Say(WRONG_COUNTER), Say(RIGHT_COUNTER), Hang())
    with subprocess.Popen(
        [*SPECROUTE, "bench", *words], cwd=ROOT, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            provider.wait_for_requests(3, timeout=180)
        finally:
            process.kill()
        assert "estimated cost" in process.stderr.read()
    with (tmp_path / "run.jsonl").open("a") as log:
        log.write('{"task_id":"suite/Coun')

    provider.script(Say(RIGHT_COUNTER), Fail(422, "No."))
    ran = bench(capsys, *words)
    assert (ran.code, len(provider.requests)) == (2, 5)
    assert "unfinished samples: 1; run again to continue\na: No." in ran.err
    verdicts = [sample.verdict for sample in read_run_log(tmp_path / "run.jsonl").samples]
    assert verdicts == ["failed", "passed", "passed", "error"]

    finished = bench(capsys, *words, "--samples", 3)
    assert (finished.code, len(provider.requests)) == (0, 5)
    assert json.loads(finished.out)["results"][0]["pass_rate"] == pytest.approx(2 / 3)


def test_verification_spreads_over_two_dask_workers(tmp_path, provider, words, capsys):
    need_verifier()
    from distributed import Client, LocalCluster

    provider.script(Say(RIGHT_COUNTER), Say(WRONG_COUNTER), Say(WRONG_COUNTER))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster, set_as_default=False) as client:
        ran = bench(capsys, *words, "--samples", 6, "--concurrency", 1, "--dask", cluster.scheduler_address)
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert ran.code == 0, ran.err
    verdicts = [sample.verdict for sample in read_run_log(tmp_path / "run.jsonl").samples]
    assert verdicts == ["passed", "failed", "failed", "passed", "passed", "passed"]
    assert len(executed) == 2
    assert all(executed.values())


def test_dask_without_its_extra_says_what_to_install(provider, words, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    ran = bench(capsys, *words, "--dask", "127.0.0.1:0")
    assert (ran.code, "specroute[dask]" in ran.err, provider.requests) == (2, True, [])
