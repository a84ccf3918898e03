"""The shipped weights against the published data."""

from collections import Counter
from statistics import fmean

import pytest

from classifier.model import ModelRef
from classifier.storage import load_classifier, load_shipped
from linter.prompts.find import benchmark_prompt
from router.conversations.linting import FileLinter
from router.conversations.prompts import task_for_prompt
from router.settings.config import load_config
from specroute.cli import main
from tests.support.needs import shared_file, shared_rows
from tests.support.routing import decide


@pytest.fixture(scope="module")
def config():
    return load_config(shared_file("outcomes/pool-2024.toml"))


def tasks_of(suite, config):
    inspector = FileLinter(config.lint.model_copy(update={"rewrite": "off"}))
    prompts = (
        benchmark_prompt(row["task_id"].rpartition("/")[2] + ".js", row["source"])
        for row in shared_rows(f"webapp1k/{suite}.jsonl.gz")
    )
    return [task_for_prompt(inspector, prompt) for prompt in prompts]


@pytest.fixture(scope="module")
def singles(config):
    return tasks_of("single", config)


def choices(config, tasks, policy):
    return Counter(decide(config, load_shipped(), task, policy).model for task in tasks)


def test_auto_best_sends_most_single_tasks_to_an_o1_model(config, singles):
    chosen = choices(config, singles, "auto-best")
    assert chosen["o1-mini"] + chosen["o1-preview"] > 0.8 * len(singles)


def test_auto_cheap_sends_most_single_tasks_to_the_cheap_model(config, singles):
    assert choices(config, singles, "auto-cheap")["deepseek-v2.5"] > 0.8 * len(singles)


def test_every_raw_file_is_likeliest_with_claude_at_its_published_rate(config):
    raws = [decide(config, load_shipped(), task, "auto-best") for task in tasks_of("duo-raw", config)]
    assert {max(raw.predictions, key=lambda name: raw.predictions[name].p_pass) for raw in raws} == {
        "claude-3.5-sonnet"
    }
    assert {raw.model for raw in raws if not raw.rejected} == {"claude-3.5-sonnet"}
    assert fmean(raw.predictions["claude-3.5-sonnet"].p_pass for raw in raws) == pytest.approx(0.32, abs=0.02)


def test_the_documented_command_rebuilds_the_shipped_weights(tmp_path, singles):
    """If this fails after a change to a rule or a feature, run the command in docs/contributing.md."""
    sets = [str(shared_file(f"outcomes/webapp1k-{suite}.jsonl.gz")) for suite in ("single", "duo")]
    assert (
        main(["train", "--from-scratch", "--outcomes", *sets, "--out", str(tmp_path / "shipped.json")]) == 0
    )
    rebuilt, shipped = load_classifier(tmp_path / "shipped.json"), load_shipped()
    assert rebuilt.fingerprints == shipped.fingerprints
    models = [ModelRef(record.name) for record in shipped.files.records.values()]
    for task in singles[::8]:
        again, before = (
            [chance.p_pass for chance in classifier.predict(task.features, models).values()]
            for classifier in (rebuilt, shipped)
        )
        assert again == pytest.approx(before, abs=0.02)
