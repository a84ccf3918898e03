"""Time and memory of `specroute eval` as the number of tasks grows. The tasks and outcomes are synthetic.

python -m scripts.speed.evaluation [--tasks 10000 100000] [--prompts files|text]
"""

import argparse
import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import psutil
from tabulate import tabulate

from linter.prompts.find import benchmark_prompt

_MODELS = {"small": (0.5, 0.0002), "medium": (0.65, 0.004), "large": (0.75, 0.02), "largest": (0.8, 0.1)}
_IMPORTS = """import React from 'react';
import { render, screen, act, fireEvent } from '@testing-library/react';
import fetchMock from 'fetch-mock';
import App from './feature';
"""
_TEST = """
test('saves the {word} and says so', async () => {{
  fetchMock.post('/api/{word}', {{ status: 200, body: {{ id: 1 }} }});
  await act(async () => {{ render(<App />); }});
  fireEvent.change(screen.getByLabelText('{word}'), {{ target: {{ value: 'x' }} }});
  await act(async () => {{ fireEvent.click(screen.getByText('Save {word}')); }});
  expect(fetchMock.calls('/api/{word}')).toHaveLength(1);
  expect(screen.getByText('Done with {word}')).toBeInTheDocument();
}});
"""


def _word(chance: random.Random) -> str:
    return f"w{int(20_000 ** chance.random()):x}"


def _test_file(chance: random.Random) -> str:
    tests = (_TEST.format(word=_word(chance)) for _ in range(chance.randint(2, 4)))
    return benchmark_prompt("feature.js", _IMPORTS + "".join(tests))


def _text(chance: random.Random) -> str:
    return " ".join(_word(chance) for _ in range(chance.randint(30, 200)))


def _write_tasks(path: Path, count: int, make_prompt: Callable[[random.Random], str]) -> None:
    chance = random.Random(0)
    with path.open("wb") as file:
        for number in range(count):
            prompt = make_prompt(chance)
            luck = chance.random() * len(prompt) / 1200
            outcomes = {
                name: {"passed": int(luck + chance.gauss(0, 0.2) < skill), "cost_usd": cost}
                for name, (skill, cost) in _MODELS.items()
            }
            task = {
                "task_id": f"t{number}",
                "group": f"g{number % 50}",
                "prompt": prompt,
                "outcomes": outcomes,
            }
            file.write(msgspec.json.encode(task) + b"\n")


def _measure(command: list[str]) -> tuple[float, float, int]:
    """Wall seconds, CPU seconds and the peak of resident memory, each over the whole tree of processes."""
    started, peak = time.perf_counter(), 0
    cpu: dict[int, float] = {}
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in tree}
            time.sleep(0.1)
        if process.returncode:
            raise SystemExit("specroute eval failed")
    return time.perf_counter() - started, sum(cpu.values()), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, nargs="+", default=[4000, 16_000])
    parser.add_argument("--prompts", choices=("files", "text"), default="files")
    args = parser.parse_args()
    rows = []
    for count in args.tasks:
        with tempfile.TemporaryDirectory() as folder:
            outcomes, page, decisions = (Path(folder, name) for name in ("in.jsonl", "out.html", "out.jsonl"))
            _write_tasks(outcomes, count, _test_file if args.prompts == "files" else _text)
            options = ["--outcomes", outcomes, "--html", page, "--decisions", decisions]
            wall, cpu, peak = _measure(
                [str(Path(sys.executable).with_name("specroute")), "eval", *map(str, options)]
            )
        rows.append(
            (f"{count:,}", f"{wall:.0f}", f"{cpu:.0f}", f"{cpu / count * 1000:.1f}", f"{peak / 1e6:,.0f}")
        )
    headers = ("tasks", "wall, s", "CPU, s", "CPU per task, ms", "peak memory, MB")
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
