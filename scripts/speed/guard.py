"""Time `specroute guard` on ten files beside lint-prompt: `python -m scripts.speed.guard FILE…`."""

import argparse
import compileall
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tabulate import tabulate

from plumbing.errors import SpecrouteError
from plumbing.exiting import exit_code_of
from plumbing.files import read_text

_FILES, _ROUNDS = 10, 11
_ASSERTION = re.compile(r"(?m)^[ \t]+(?:expect\(|assert\b|self\.assert).*[^,({\[\s]\n(?![ \t]*[.)])")


def prepare(folder: Path, files: list[Path]) -> list[str]:
    """Commit the files, and then take one assertion from each."""
    names = [f"tests/{number}/{file.name}" for number, file in enumerate(files)]
    for name, file in zip(names, files, strict=True):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(read_text(file), encoding="utf-8")
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    for command in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    for name in names:
        text, count = _ASSERTION.subn("", read_text(folder / name), count=1)
        if not count:
            raise SpecrouteError(f"{Path(name).name} has no assertion on a line of its own")
        (folder / name).write_text(text, encoding="utf-8")
    return names


def cpu_seconds(command: list[str], folder: Path) -> float:
    """With git's own time, and with nothing cached."""
    with tempfile.TemporaryDirectory() as cache:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, "SPECROUTE_CACHE_DIR": cache},
            capture_output=True,
            text=True,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if run.returncode > 1 or ("guard" in command and run.returncode != 1):
        raise SpecrouteError(f"{command[0]} did not do its job: {run.stderr or run.stdout}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs=_FILES, type=Path, metavar="FILE", help="ten test files")
    files = parser.parse_args().files
    for package in ("specroute", "guard", "linter", "plumbing", "tree_sitter"):  # As an installer does.
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)
    programs = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as folder:
        names = prepare(Path(folder), files)
        tools = {
            "lint-prompt": [str(programs / "lint-prompt"), *names],
            "specroute guard": [str(programs / "specroute"), "guard"],
        }
        rounds = [[cpu_seconds(command, Path(folder)) for command in tools.values()] for _ in range(_ROUNDS)]
    times = [statistics.median(column) for column in zip(*rounds, strict=True)]
    rows = [
        (name, f"{time * 1000:.0f}", f"{time / times[0]:.2f}")
        for name, time in zip(tools, times, strict=True)
    ]
    print(tabulate(rows, ("tool", "CPU ms", "÷ lint-prompt's"), tablefmt="github", disable_numparse=True))
    return 0


if __name__ == "__main__":
    sys.exit(exit_code_of("benchmark", main))
