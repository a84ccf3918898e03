"""Time a warm verdict beside a new Jest process: `python -m scripts.speed.verify TEST ANSWER`."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from tabulate import tabulate

from plumbing.files import read_text
from router.settings.config import VerifySettings
from router.verify.harness import find_node, install_harness
from router.verify.verifier import Verifier

_ROUNDS = 5
_WARM_PER_ROUND = 8
_PRESETS = [
    ["@babel/preset-env", {"targets": {"node": "current"}}],
    ["@babel/preset-react", {"runtime": "automatic"}],
]
_JEST_CONFIG = {
    "testEnvironment": "jsdom",
    "setupFiles": ["whatwg-fetch"],
    "transform": {r"\.jsx?$": ["babel-jest", {"presets": _PRESETS}]},
}


def _cpu_seconds() -> float:
    """Of this process and all that it has started, running or finished."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def _measure(run: Callable[[], None]) -> tuple[float, float]:
    cpu, started = _cpu_seconds(), time.perf_counter()
    run()
    return time.perf_counter() - started, _cpu_seconds() - cpu


def _new_answer(answer: str) -> str:
    """No run may find its answer in a cache."""
    return f"{answer}\nvoid {time.time_ns()};\n"


def _plain_jest(folder: Path, test: Path, answer: Path) -> Callable[[], None]:
    (folder / "node_modules").symlink_to(install_harness() / "node_modules")
    (folder / "package.json").write_text(
        json.dumps({"jest": {**_JEST_CONFIG, "cacheDirectory": "<rootDir>/.cache"}})
    )
    (folder / test.name).write_text(read_text(test), encoding="utf-8")

    def run() -> None:
        (folder / answer.name).write_text(_new_answer(read_text(answer)), encoding="utf-8")
        command = [find_node(), "node_modules/jest/bin/jest.js", "--json", "--runInBand", "--no-watchman"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path, nargs="?", default=Path("examples/cart.test.js"))
    parser.add_argument("answer", type=Path, nargs="?", default=Path("examples/answers/cart.js"))
    args = parser.parse_args()
    test, answer = read_text(args.test), read_text(args.answer)

    with tempfile.TemporaryDirectory() as folder, Verifier(VerifySettings(workers=1)) as verifier:

        def warm() -> None:
            if (verdict := verifier.verify(test, _new_answer(answer))).verdict != "passed":
                sys.exit(f"the answer must pass: {verdict}")

        cold = _plain_jest(Path(folder), args.test, args.answer)
        cold()  # fills Jest's cache on disk
        new_process, warm_worker = [], []
        for _ in range(_ROUNDS):
            new_process.append(_measure(cold))
            warm_worker += [_measure(warm) for _ in range(_WARM_PER_ROUND)]

    (cold_wall, cold_cpu), (warm_wall, warm_cpu) = (
        map(statistics.median, zip(*timings, strict=True)) for timings in (new_process, warm_worker)
    )
    rows = [
        ("new Jest process, no sandbox", cold_wall, cold_cpu),
        ("warm verdict, in the sandbox", warm_wall, warm_cpu),
        ("ratio (target: at most 0.20)", warm_wall / cold_wall, warm_cpu / cold_cpu),
    ]
    print(tabulate(rows, ("median", "wall s", "CPU s"), tablefmt="github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
