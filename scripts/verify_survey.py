"""Verify an installed project's own modules, and gutted copies of them, against a sample of its tests.

    python -m scripts.verify_survey PROJECT 'src/**/*.test.ts' --own 'npx jest'

A test counts if the project's own command passes it. The wall times of that command and of the verdict on the
real module are taken one after the other, each on its second run, when its disk cache is filled.
"""

import argparse
import hashlib
import math
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from linter.javascript.grammar import parse
from linter.python import grammar as python_grammar
from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.verify.verifier import Verifier

_FUNCTIONS = (
    "function_declaration",
    "function_expression",
    "arrow_function",
    "method_definition",
    "function_definition",
)


def gutted(module: Path) -> str:
    """Every function with an empty body; or no code at all, if the module has no function of its own."""
    is_python = module.suffix == ".py"
    syntax = python_grammar.parse(read_text(module)) if is_python else parse(read_text(module), module.name)
    data, bodies, pending = bytearray(syntax.data), [], [syntax.root]
    while pending:
        node = pending.pop()
        if node.type in _FUNCTIONS and (body := node.child_by_field_name("body")):
            bodies.append(body.byte_range)
        else:
            pending += node.named_children
    for start, end in sorted(bodies, reverse=True):
        data[start:end] = b"pass" if is_python else b"{}"
    return data.decode() if bodies else ""


def own_run(command: str, project: Path, test: Path) -> float | None:
    """Its seconds, or None if it fails."""
    started = time.monotonic()
    words = [*shlex.split(command), str(test.relative_to(project))]
    # A session of its own, as the sandbox has, since Linux shares a busy machine out by session.
    finished = subprocess.run(
        words, cwd=project, input=b"", capture_output=True, start_new_session=True, check=False
    )
    return None if finished.returncode else time.monotonic() - started


def module_of(verifier: Verifier, project: Path, test: str, pairs: list[str]) -> Path:
    for pattern, _, template in (pair.partition("=") for pair in pairs):
        if (found := re.match(pattern, test)) and (module := project / found.expand(template)).is_file():
            return module
    return verifier.locate(project / test).module


def survey(
    verifier: Verifier, test: Path, module: Path, own: Callable[[], float | None]
) -> tuple[float | None, str]:
    """The ratio of the times, or None unless both verdicts are right; and what happened."""
    source = read_text(test)
    real = verifier.verify(source, read_text(module), test_path=test, answer_file=module)
    with tempfile.TemporaryDirectory() as folder:
        elsewhere = Path(folder, module.parent.name, module.name)
        wrong = verifier.verify(source, gutted(module), test_path=test, answer_file=elsewhere)
    outcome = f"{module.parent.name}/{module.name}: {real.verdict}, gutted {wrong.verdict}"
    if (real.verdict, wrong.verdict) != ("passed", "failed"):
        reasons = [real.error, *(each.message for each in real.failures[:1]), wrong.error]
        return None, " | ".join([outcome, *(reason[:400] for reason in reasons if reason)])
    # A changed text, as a model's answer is, which the cache does not hold.
    comment = "#" if module.suffix == ".py" else "//"
    again = verifier.verify(
        source, f"{read_text(module)}\n{comment} again", test_path=test, answer_file=module
    )
    seconds = own() or math.inf
    times = f"first {real.seconds:.1f} s, again {again.seconds:.1f} s, own {seconds:.1f} s"
    return again.seconds / seconds if again.verdict == "passed" else None, f"{outcome}; {times}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=lambda path: Path(path).resolve())
    parser.add_argument("pattern", help="of the test files, from the project's folder")
    parser.add_argument("--own", required=True, help="the project's command for one test file")
    parser.add_argument("--sample", type=int, default=10, help="the first by the SHA-256 of their paths")
    parser.add_argument(
        "--pair", action="append", default=[], metavar="REGEX=MODULE", help="the module of such tests"
    )
    args = parser.parse_args()
    names = [str(path.relative_to(args.project)) for path in args.project.glob(args.pattern)]
    names.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    results = []
    with closing(Verifier()) as verifier:
        for name in names[: args.sample]:
            own = partial(own_run, args.own, args.project, args.project / name)
            if own() is None:
                print(f"left out {name}: the project's own run fails", flush=True)
                continue
            try:
                module = module_of(verifier, args.project, name, args.pair)
                ratio, outcome = survey(verifier, args.project / name, module, own)
            except SpecrouteError as error:
                ratio, outcome = None, str(error)
            results.append(ratio)
            print(f"{'MISS' if ratio is None else 'ok  '} {name} > {outcome}", flush=True)
    ratios = [ratio for ratio in results if ratio is not None]
    median = statistics.median(ratios) if ratios else math.nan
    print(f"{len(ratios)} of {len(results)} pairs; a verdict takes {median:.2f} times the own run (median)")


if __name__ == "__main__":
    main()
