import random
from functools import partial

import pytest

from benchmarks.evaluation import folds, parallel
from benchmarks.evaluation.evaluate import evaluate
from benchmarks.evaluation.pool import match_pool
from benchmarks.evaluation.replay import SWEPT_POLICIES, sweep
from classifier.outcomes import read_outcomes
from classifier.storage import save_classifier
from router.planning.decision import choose
from router.planning.predictions import Prediction, RoutingTask
from router.service import Router
from router.settings.config import Config, load_config
from router.settings.pool import POLICIES, Entry
from tests.support.outcomes import POOL, easy_and_hard, write_rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    (folder / "pool.toml").write_text(POOL)
    write_rows(folder / "outcomes.jsonl", easy_and_hard(60))
    return folder


@pytest.fixture(scope="module")
def evaluation(folder):
    tasks = read_outcomes([folder / "outcomes.jsonl"])
    return evaluate(tasks, match_pool(tasks, folder / "pool.toml"), jobs=1)


def test_no_task_is_judged_by_a_classifier_that_saw_its_group(evaluation):
    assert sorted(row for fold in evaluation.folds for row in fold.rows) == list(range(60))
    for fold in evaluation.folds:
        seen = {task.group for task in evaluation.tasks if fold.classifier.was_trained_on(task)}
        judged = {evaluation.tasks[row].group for row in fold.rows}
        assert len(seen | judged) == 6
        assert not seen & judged


def test_what_is_evaluated_is_what_the_router_serves(evaluation, folder):
    fold = evaluation.folds[0]
    save_classifier(fold.classifier, folder / "fold.json")
    (folder / "served.toml").write_text(POOL + '[routing]\nclassifier = "fold.json"\n')
    router = Router(load_config(folder / "served.toml"))
    plans = set()
    for row in fold.rows:
        for policy in POLICIES:
            served = router.explain_prompt(evaluation.tasks[row].prompt, policy).plan
            assert served == tuple(
                evaluation.pool.names[c] for c in evaluation.replay.plans[policy][row] if c >= 0
            )
            plans.add(served)
    assert len(plans) > 2


def test_several_processes_give_the_same_result(evaluation, monkeypatch):
    monkeypatch.setattr(parallel, "MIN_TASKS_FOR_PROCESSES", 0)
    spread = evaluate(evaluation.tasks, evaluation.pool, jobs=2)
    assert spread.replay.p_pass == pytest.approx(evaluation.replay.p_pass)
    assert spread.replay.reasons == evaluation.replay.reasons


@pytest.mark.parametrize("policy", SWEPT_POLICIES)
def test_a_sweep_that_skips_ranges_equals_deciding_at_every_value(policy):
    chance = random.Random(0)
    config = Config(models=tuple(Entry(name=name, model=name) for name in "abcdef"))
    values = [0.0, *(10 ** (step / 8) for step in range(-24, 16))]
    for _ in range(25):
        predictions = {
            name: Prediction(chance.random(), 10 ** chance.uniform(-4, -1), None, 0.7) for name in "abcdef"
        }
        decide = partial(choose, config, RoutingTask(None, 0), predictions, policy)
        assert sweep(decide, values) == [decide(pass_value=value).plan for value in values]


def test_folds_do_not_depend_on_the_order_of_the_rows():
    groups = list("aaaabbbccddeefg")

    def named(order):
        return [{order[row] for row in fold} for fold in folds.split_by_group(order)]

    assert named(groups) == named(groups[::-1])
