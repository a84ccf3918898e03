"""Every task's decision: what was chosen, why, what happened, and what would have been enough."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.evaluation.evaluate import Evaluation
from benchmarks.evaluation.recorded import NO_CALL
from benchmarks.report.cells import Cell
from benchmarks.report.study import Column, Table
from classifier.readers.lines import format_line

_PROMPT_CHARACTERS_ON_A_PAGE = 4_000_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def decision_records(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    recorded, replay, played = evaluation.recorded, evaluation.replay, evaluation.played[evaluation.policy]
    names = recorded.names
    # With several samples, an entry "would have passed" when at least half of them did.
    enough = recorded.passed >= 0.5
    cheapest = np.where(enough, recorded.cost, np.inf).argmin(axis=1)
    for row, task in enumerate(evaluation.tasks):
        plan = [names[column] for column in replay.plans[evaluation.policy][row] if column != NO_CALL]
        yield {
            "task_id": task.task_id,
            "group": task.group,
            "policy": evaluation.policy,
            "model": plan[0] if plan else None,
            "plan": plan,
            "reason": replay.reasons[row],
            "passed": round(float(played.passed[row]), 9),
            "cost_usd": round(float(played.cost[row]), 9),
            "cheapest_passing": names[cheapest[row]] if enough[row, cheapest[row]] else None,
            "findings": list(dict.fromkeys(found.rule for found in evaluation.routing[row].diagnostics)),
            "p_pass": _by_entry(names, replay.p_pass[row].tolist()),
            "outcomes": _by_entry(names, recorded.passed[row].tolist()),
        }


def _by_entry(names: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in zip(names, values, strict=True) if not math.isnan(value)}


def holds_decisions(path: Path) -> bool:
    with path.open("rb") as file:
        first = file.readline(1 << 16)
    return b"task_id" in first and b"cheapest_passing" in first


def write_decisions(records: Iterable[dict[str, Any]], path: Path) -> None:
    """Write CSV if the name ends in .csv, and JSON Lines otherwise."""
    if path.suffix.lower() != ".csv":
        with path.open("wb") as lines:
            lines.writelines(map(format_line, records))
        return
    # The byte-order mark makes Excel read the file as UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as sheet:
        writer = csv.writer(sheet)
        for row, record in enumerate(records):
            cells = {key: value for key, value in record.items() if not isinstance(value, dict)}
            if row == 0:
                writer.writerow(cells)
            writer.writerow(map(_spreadsheet_cell, cells.values()))


def _spreadsheet_cell(value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(value)
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def decision_table(evaluation: Evaluation) -> Table:
    length = _PROMPT_CHARACTERS_ON_A_PAGE // len(evaluation.tasks)
    rows: list[dict[str, Cell]] = [
        {
            "task_id": record["task_id"],
            "plan": " → ".join(record["plan"]) or "rejected",
            "result": {0: "failed", 1: "passed"}.get(record["passed"], f"{record['passed']:.0%} passed"),
            "cost_usd": record["cost_usd"],
            "cheapest_passing": record["cheapest_passing"] or "none",
            "reason": record["reason"],
            "prompt": task.prompt if len(task.prompt) <= length else task.prompt[:length] + "…",
        }
        for task, record in zip(evaluation.tasks, decision_records(evaluation), strict=True)
    ]
    columns = [
        Column("task_id", "task"),
        Column("plan", "chosen"),
        Column("result", "result"),
        Column("cost_usd", "cost", "usd"),
        Column("cheapest_passing", "cheapest that passed"),
        Column("reason", "why"),
        Column("prompt", "prompt"),
    ]
    return Table("decisions", f"Decisions of {evaluation.policy}", columns, rows, listing=True)
