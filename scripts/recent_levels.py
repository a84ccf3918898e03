"""Fit the levels of recent models to their published outcomes, and write classifier/recent.json.

python -m scripts.recent_levels svelte-bench.jsonl.gz nuxt-evals.jsonl.gz
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classifier.fitting.calibration import ProbitData, calibrate
from classifier.fitting.design import Floats
from classifier.fitting.observations import weight_of
from classifier.litellm_files import price_map
from classifier.outcomes import read_outcomes
from classifier.recent import LEVELS_PATH
from classifier.tasks import model_key

# About the mean and the standard deviation of the levels that come out.
_USUAL_LEVEL, _LEVEL_SPREAD = 0.9, 0.7


def _bare(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(":free")


def _dearness(keys: Sequence[str]) -> Floats:
    """The logarithm of each model's output price, less their mean; zero where no price is listed."""
    prices = defaultdict(list)
    for name, record in price_map().items():
        if price := record.get("output_cost_per_token"):
            prices[model_key(_bare(name))].append(price)
    logarithms = np.log10([np.median(prices.get(key, np.nan)) for key in keys])
    return np.asarray(np.nan_to_num(logarithms - np.nanmean(logarithms)))


def fit_levels(paths: Sequence[Path]) -> dict[str, tuple[float, int]]:
    """A probit regression with a level for each model, and an offset for each set but the first.

    Nine tasks cannot rank two good models, so a level starts from what is usual at the model's price.
    """
    cells = [
        (number, task.task_id, _bare(name), outcome)
        for number, path in enumerate(paths)
        for task in read_outcomes(path)
        for name, outcome in task.outcomes.items()
    ]
    names = {model_key(name): name for _, _, name, _ in reversed(cells)}
    keys = sorted(names)
    sets = np.eye(len(paths))[[number for number, *_ in cells], 1:]
    models = np.eye(len(keys))[[keys.index(model_key(name)) for _, _, name, _ in cells]]
    passed, runs = np.array([(outcome.passed, outcome.runs) for *_, outcome in cells]).T
    dearness = _dearness(keys)
    columns = np.column_stack([models, sets, models @ dearness])
    prior = np.append(np.full(len(keys), _USUAL_LEVEL), np.zeros(len(paths)))
    evidence = ProbitData(columns, np.zeros(len(cells)), passed, weight_of(runs))
    fitted = calibrate(evidence, prior, np.full(len(prior), _LEVEL_SPREAD)).coefficients
    levels = (fitted[: len(keys)] + fitted[-1] * dearness).tolist()
    tasks = Counter(key for key, *_ in {(model_key(name), number, task) for number, task, name, _ in cells})
    return {names[key]: (round(level, 2), tasks[key]) for key, level in zip(keys, levels, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outcomes", nargs="+", type=Path)
    levels = fit_levels(parser.parse_args().outcomes)
    LEVELS_PATH.write_text(json.dumps(levels, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
