"""Time lint-prompt beside ESLint 9 and oxlint: `python -m scripts.speed.lint FILES`."""

import argparse
import compileall
import gzip
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from linter.lint import lint_source
from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.settings.paths import cache_dir

RIVALS = ("eslint@9", "eslint-plugin-import@2", "eslint-plugin-react@7", "globals", "oxlint@1")

# The rivals run only their nearest equivalents of two of our rules; lint-prompt runs all of its own.
_ESLINT_CONFIG = """\
const globals = require('globals');
module.exports = [{
  languageOptions: {
    parserOptions: { ecmaFeatures: { jsx: true } },
    globals: { ...globals.browser, ...globals.node, ...globals.jest },
  },
  plugins: { import: require('eslint-plugin-import'), react: require('eslint-plugin-react') },
  rules: { 'import/no-duplicates': 'error', 'no-undef': 'error', 'react/jsx-no-undef': 'error' },
}];
"""
_OXLINT_CONFIG = {
    "plugins": ["import", "react"],
    "categories": {"correctness": "off"},
    "env": {"browser": True, "node": True, "jest": True},
    "rules": {"import/no-duplicates": "error", "no-undef": "error", "react/jsx-no-undef": "error"},
}


class Timing(NamedTuple):
    wall: float
    cpu: float


def read_sources(path: Path) -> dict[str, str]:
    if path.is_dir():
        return {str(file.relative_to(path)): read_text(file) for file in sorted(path.rglob("*.test.js"))}
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return {f"{row['task_id']}.test.js": row["source"] for row in map(json.loads, lines)}


def prepare_tools(folder: Path) -> dict[str, list[str]]:
    programs = folder / "node_modules/.bin"
    if not (programs / "oxlint").exists():
        if not shutil.which("npm"):
            raise SpecrouteError("npm is needed to install ESLint and oxlint")
        folder.mkdir(parents=True, exist_ok=True)
        command = ["npm", "install", "--prefix", str(folder), "--ignore-scripts", "--no-audit", *RIVALS]
        subprocess.run(command, stdout=sys.stderr, check=True)
    (folder / "eslint.config.cjs").write_text(_ESLINT_CONFIG)
    (folder / "oxlint.json").write_text(json.dumps(_OXLINT_CONFIG))
    for package in ("specroute", "linter", "tree_sitter"):  # As an installer does.
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)
    ours = [str(Path(sys.executable).with_name("lint-prompt"))]
    return {
        "lint-prompt": ours,
        "lint-prompt, nothing changed": ours,
        "oxlint": [str(programs / "oxlint"), "--config", str(folder / "oxlint.json")],
        "ESLint": [str(programs / "eslint"), "--config", str(folder / "eslint.config.cjs")],
    }


def time_once(command: list[str], folder: Path, cache: Path) -> Timing:
    environment = {**os.environ, "SPECROUTE_CACHE_DIR": str(cache)}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if run.returncode != 1 or "duplicate" not in run.stdout:
        raise SpecrouteError(f"{command[0]} did not report a duplicate import: {run.stderr or run.stdout}")
    return Timing(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def compare(tools: Mapping[str, list[str]], folder: Path, path: str, rounds: int) -> dict[str, Timing]:
    """Medians over rounds in which the tools take turns, so that a busy moment slows all alike."""
    timings = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as cache:  # empty for the first tool, and full for the second
            timings.append(
                {name: time_once([*tool, path], folder, Path(cache)) for name, tool in tools.items()}
            )
    return {
        name: Timing(*(statistics.median(run[name][field] for run in timings) for field in range(2)))
        for name in tools
    }


def scaled(source: str, times: int) -> str:
    """The same imports, with the tests `times` over."""
    first_test = re.search(r"(?m)^(?:test|it|describe)\(", source)
    start = first_test.start() if first_test else len(source)
    return source[:start] + "\n".join([source[start:]] * times)


def scaling_rows(sources: list[str]) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    lint_source(sources[0])
    for times in (1, 10, 100):
        grown = [scaled(source, times) for source in sources]
        start = time.process_time()
        for source in grown:
            lint_source(source)
        milliseconds, kilobytes = (time.process_time() - start) * 1000, sum(map(len, grown)) / 1000
        figures = (kilobytes / len(grown), milliseconds / len(grown), milliseconds / kilobytes)
        rows.append((f"{times}×", *(f"{figure:.2f}" for figure in figures)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, help="duo-raw.jsonl.gz, or a folder of raw *.test.js files")
    parser.add_argument("--rivals", type=Path, default=cache_dir() / "linters", help="where to install them")
    args = parser.parse_args()
    sources = read_sources(args.files)
    if not sources:
        raise SpecrouteError(f"{args.files} holds no test files")
    tools = prepare_tools(args.rivals.absolute())
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, source in sources.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(source, encoding="utf-8")
        for job, path, rounds in (("one file", next(iter(sources)), 15), (f"{len(sources)} files", ".", 5)):
            timings = compare(tools, Path(folder), path, rounds)
            oxlint = timings["oxlint"]
            rows += [
                (job, name, f"{wall * 1000:.0f}", f"{cpu * 1000:.0f}", f"{wall / oxlint.wall:.2f}")
                for name, (wall, cpu) in timings.items()
            ]
    headers: tuple[str, ...] = ("job", "tool", "wall ms", "CPU ms", "wall time ÷ oxlint's")
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True), end="\n\n")
    headers = ("tests in a file", "KB", "CPU ms", "CPU ms per KB")
    print(
        tabulate(scaling_rows(list(sources.values())[:40]), headers, tablefmt="github", disable_numparse=True)
    )


if __name__ == "__main__":
    try:
        main()
    except (SpecrouteError, OSError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        sys.exit(2)
