"""Differences between entries count only as far as the evidence for them goes."""

from dataclasses import replace

import pytest

from classifier.storage import load_shipped
from router.conversations.linting import FileLinter
from router.conversations.prompts import task_for_prompt
from router.planning.predictions import RoutingTask, predict
from tests.support.routing import CART, entry, pool

FAMILIAR = task_for_prompt(FileLinter(pool().lint), CART).features
NAMES = "deepseek-v2.5", "claude-3.5-sonnet", "o1-mini"


def predictions(features=FAMILIAR, tasks=None, borrowed=False):
    classifier = load_shipped()
    if tasks:
        records = {key: replace(record, tasks=tasks) for key, record in classifier.files.records.items()}
        classifier = replace(classifier, files=replace(classifier.files, records=records))
    models = [entry(f"my-{name}", 0.01, prior=name) if borrowed else entry(name, 0.01) for name in NAMES]
    return list(predict(pool(models=models), classifier, RoutingTask(features, 400)).values())


@pytest.mark.parametrize(
    "thin",
    [
        {"tasks": 5},
        {"borrowed": True},
        {"features": replace(FAMILIAR, values={**FAMILIAR.values, "tests": 200})},
    ],
    ids=["few outcomes", "a borrowed record", "a file outside the training range"],
)
def test_thin_evidence_narrows_the_lead_and_widens_the_range(thin):
    (cheap, claude, _), (thin_cheap, thin_claude, _) = predictions(), predictions(**thin)
    assert 0 < thin_claude.p_pass - thin_cheap.p_pass < 0.7 * (claude.p_pass - cheap.p_pass)
    (low, high), (thin_low, thin_high) = cheap.interval, thin_cheap.interval
    assert thin_low < thin_cheap.p_pass < thin_high
    assert thin_high - thin_low > high - low
