"""The path of docs/measure.md, run as it is written there, on scripted loopback models."""

import re
import shlex

from benchmarks.suites.loading import STARTER, load_suites
from classifier.run_log import read_run_log
from specroute.cli import main
from tests.support.benching import starter_model, starter_task, write_config
from tests.support.needs import ROOT
from tests.support.server import serve
from tests.support.upstreams import FakeProvider
from tests.support.verifying import need_verifier


def documented(language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / "measure.md").read_text())[1]


def chosen_entries(folder, config):
    """The entries that answer a single and a combined task."""
    with serve(folder, config) as server:
        replies = [
            server.request(
                "/v1/chat/completions",
                {"model": "auto", "messages": [{"role": "user", "content": starter_task(name).prompt}]},
            )
            for name in ("renewLoan", "renewLoan_searchCatalogue")
        ]
    assert [reply.status for reply in replies] == [200, 200]
    return [reply.headers["x-specroute-model"] for reply in replies]


def test_the_proxy_routes_by_what_was_measured(tmp_path, monkeypatch, capsys):
    need_verifier()
    monkeypatch.chdir(tmp_path)
    models = {
        "famous": starter_model(lambda name: name in ("openDome", "checkIn")),
        "modest": starter_model(lambda name: True),
    }
    with FakeProvider() as provider:
        provider.default = lambda received: models[received.model](received)
        config = write_config(
            tmp_path,
            provider.entry("famous", prior="claude-3.5-sonnet"),
            provider.entry("modest", prior="deepseek-v2.5"),
        )
        assert chosen_entries(tmp_path / "before", config) == ["famous", "famous"]

        commands = [shlex.split(line)[1:] for line in documented("sh").splitlines()]
        assert [command[0] for command in commands] == ["bench", "train", "eval"]
        assert [main(command) for command in commands] == [0, 0, 0]
        assert re.search(r"always:modest +100\.0%", capsys.readouterr().out)

        config.write_text(config.read_text() + documented("toml"))
        assert chosen_entries(tmp_path / "after", config) == ["modest", "modest"]

    # This also shows that every reference answer passes, and that a blank page passes no task.
    samples = read_run_log(tmp_path / "run.jsonl").samples
    verdicts = {(sample.entry, sample.task_id): sample.verdict for sample in samples}
    for task in load_suites([STARTER]).tasks:
        assert verdicts["modest", task.task_id] == "passed"
        assert verdicts["famous", task.task_id] == (
            "passed" if task.name in ("openDome", "checkIn") else "failed"
        )
    assert main(["bench", "gap", "--single", "run.jsonl", "--duo", "run.jsonl"]) == 0
