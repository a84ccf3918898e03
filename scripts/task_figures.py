"""Fit what a whole task takes on each model at each effort, and write router/planning/task_figures.json.

python -m scripts.task_figures deepswe.jsonl.gz deepswe-trials.jsonl.gz
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from benchmarks.evaluation.pricing import split_effort
from benchmarks.evaluation.whole_tasks.efforts import smoothed
from classifier.readers.lines import read_lines
from router.planning.task_figures import FIGURES_PATH, Figures
from router.settings.efforts import LEVELS

CREDIT = "Fitted on the outcomes of DeepSWE v1.1, by Datacurve AI, run with mini-SWE-agent."
_COUNTS = Figures._fields[1:]
# These runs have costs and no token counts. Each model's predecessor has both, at about the same prices.
_PREDECESSORS = {"claude-opus-5": "claude-opus-4-8", "gemini-3-6-flash": "gemini-3-5-flash"}

Means = dict[str, dict[str, float]]


def read_means(path: Path) -> tuple[int, Means]:
    """The number of tasks, and each entry's mean of each field."""
    tasks = [json.loads(line) for line in read_lines(path) if line.strip()]
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task in tasks:
        for column, cell in task["outcomes"].items():
            for field in ("passed", "cost_usd", *_COUNTS):
                if cell.get(field) is not None:
                    values[column][field].append(cell[field])
    return len(tasks), {
        column: {field: fmean(each) for field, each in fields.items()} for column, fields in values.items()
    }


def _scaled(known: dict[str, float], cost_usd: float) -> dict[str, float]:
    """Each step reads all the steps before it, so tokens grow with the square of the steps."""
    ratio = cost_usd / known["cost_usd"]
    return {field: known[field] * (ratio**0.5 if field == "steps" else ratio) for field in _COUNTS}


def fit_figures(counted: Means, lenient: Means) -> dict[str, Figures]:
    """`lenient` overlooks old tests that a run broke, so its rates are lowered by the usual difference."""
    excess = fmean(lenient[column]["passed"] - counted[column]["passed"] for column in counted)
    means = dict(counted)
    for column in sorted(lenient.keys() - counted.keys()):
        model, cell = split_effort(column)[0], lenient[column]
        if kin := [each for name, each in counted.items() if name.startswith(f"{_PREDECESSORS.get(model)}@")]:
            nearest = min(kin, key=lambda each: abs(each["cost_usd"] - cell["cost_usd"]))
            means[column] = {"passed": cell["passed"] - excess, **_scaled(nearest, cell["cost_usd"])}
    chances = smoothed({column: cell["passed"] for column, cell in means.items()})
    return {
        column: Figures(round(chances[column], 3), *(round(cell[field]) for field in _COUNTS))
        for column, cell in means.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counted", type=Path, help="outcomes with steps and tokens")
    parser.add_argument("lenient", type=Path, help="outcomes of more models, with costs alone")
    arguments = parser.parse_args()
    tasks, counted = read_means(arguments.counted)
    figures = fit_figures(counted, read_means(arguments.lenient)[1])
    models: dict[str, dict[str, Figures]] = defaultdict(dict)
    for model in sorted({split_effort(column)[0] for column in figures}):
        for effort in LEVELS:
            if found := figures.get(f"{model}@{effort}"):
                models[model][effort] = found
    usual = Figures(*(median(each) for each in zip(*figures.values(), strict=True)))
    cached_share = median(each.cached_tokens / each.input_tokens for each in figures.values())
    usual = usual._replace(cached_tokens=round(usual.input_tokens * cached_share))
    head = json.dumps({"credit": CREDIT, "tasks": tasks, "fields": Figures._fields, "usual": usual})
    rows = ",\n".join(f" {json.dumps(model)}: {json.dumps(efforts)}" for model, efforts in models.items())
    FIGURES_PATH.write_text(f'{head[:-1]}, "models": {{\n{rows}\n}}}}\n')


if __name__ == "__main__":
    main()
