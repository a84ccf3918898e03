"""What the JavaScript runners share: the guard around an answer, and who is at fault for a message."""

import os
import re
from dataclasses import replace
from glob import escape
from pathlib import Path, PurePosixPath
from typing import Any

from linter.syntax import SourceLimitError
from plumbing.files import read_text
from router.verify.answer_module import read_answer
from router.verify.demands import SCRIPT_SUFFIXES, Demands, script_suffix
from router.verify.errors import PROJECT_ADVICE, VerifyError
from router.verify.failures import TAMPERED, describe_failure, missing_module, tidy
from router.verify.node_resolver import NodeResolver
from router.verify.placement import Names, Placement
from router.verify.project_copy import declared_packages, read_manifest
from router.verify.runners.base import Runner
from router.verify.trials import Trial
from router.verify.verdict import Failure

NOWHERE = Path("/no-project")
"""The made-up folder of a test that is not on this machine."""
RUNNER_ENV = {"CI": "true", "NO_COLOR": "1", "COLORS": "0", "DEBUG_PRINT_LIMIT": "1500"}

_WRONG_SET_UP = re.compile(
    r"Consider using the \"jsdom\" test environment|^ReferenceError: (document|jest|vi|expect) is not defined"
    r"|^ReferenceError: (Text(En|De)coder|structuredClone|setImmediate|\w+Stream|\w+Channel) is not defined"
    r"|Invalid Chai property: toBeInTheDocument|\.toBeInTheDocument is not a function"
)
_NO_SNAPSHOT = re.compile(r"[Nn]ew snapshot was .{0,9}not written")
_VITEST_SNAPSHOT = re.compile(r"Snapshot `.*` mismatched")
_USES_TIMER = re.compile(
    r"Timeout|Interval|Immediate|nextTick|Microtask|AnimationFrame|debounce|throttle|timers"
)
_ANYTHING = """\
// @ts-nocheck
const special = { then: undefined, [Symbol.toPrimitive]: () => '' };
const anything = Reflect.construct(Proxy, [function () {}, {
  get: (_, key) => (Object.hasOwn(special, key) ? special[key] : anything),
  apply: () => anything,
  construct: () => anything,
}]);
"""


class JavaScriptRunner(Runner):
    def refusal(self, trial: Trial) -> Failure | None:
        try:
            uses = [read_answer(trial.answer[path], path).runner_use for path in _scripts(trial)]
        except SourceLimitError as error:
            return Failure(None, "resource-limit", f"The answer is {error}.")
        return next((Failure(None, "tampering", f"{TAMPERED}used {use}") for use in uses if use), None)

    def describe(self, test: str | None, message: str, trial: Trial) -> Failure:
        return describe_failure(test, message, trial)

    def check_blame(self, message: str, trial: Trial) -> None:
        if _NO_SNAPSHOT.search(message) or (_VITEST_SNAPSHOT.search(message) and _lacks_snapshots(trial)):
            raise VerifyError(
                "the test compares with a snapshot that is not stored; write it with the runner's -u"
            )
        if "listen EPERM" in message:
            raise VerifyError(
                "the tests open a port, which on macOS needs [verify] allow_loopback = true; "
                "an answer can then reach your own local servers"
            )
        if _WRONG_SET_UP.search(message) and not trial.is_named_in(message):
            raise VerifyError(f"the tests are not set up for this runner: {tidy(message).splitlines()[0]}")
        if missing := missing_module(message):
            module, importer = missing
            if not _is_answer(importer, trial) or _is_the_users(module, trial.placement):
                advice = "" if trial.placement.project else f" {PROJECT_ADVICE}"
                if trial.answer or not module.startswith((".", "/")):
                    raise VerifyError(f"{tidy(importer)} needs {tidy(module)}, which is not there.{advice}")

    def with_real_clock(self, trial: Trial) -> Trial | None:
        source = re.sub(r"\b(jest|vi)\.useFakeTimers\(", r"\1.useRealTimers(", trial.demands.source)
        if source == trial.demands.source or any(map(_USES_TIMER.search, trial.answer.values())):
            return None
        placement = replace(trial.placement, demands=replace(trial.demands, source=source))
        return replace(trial, placement=placement)

    def stand_in(self, trial: Trial) -> str:
        if not re.search(r"^\s*import\b[^(]", trial.demands.source, re.MULTILINE):
            return f"{_ANYTHING}module.exports = anything;\n"
        names = "".join(f", anything as {name}" for name in trial.demands.imported_names)
        return f"{_ANYTHING}export {{ anything as default{names} }};\n"


def place_alone(runner: str, demands: Demands, names: Names) -> Placement:
    """A test with no project. If it is on this machine, its snapshots and imports come along."""
    climb = max((module.split("/").count("..") for module in demands.own_modules), default=0)
    if test := names.test_file:
        resolver = NodeResolver(Path(test.anchor))
        needed = [*resolver.reachable(test), test.parent / "__snapshots__" / f"{test.name}.snap"]
        support = {path: read_text(path) for path in needed if path.is_file()}
        folder = Path(os.path.commonpath([test.parents[min(climb, len(test.parents) - 1)], *support]))
    else:
        name = re.split(r"[/\\]", names.test_path or "")[-1]
        is_imported = any(
            PurePosixPath(module).stem == name.rpartition(".")[0] for module in demands.own_modules
        )
        if is_imported or not (re.fullmatch(r"\w[\w.-]{0,200}", name, re.ASCII) and script_suffix(name)):
            name = f"spec.test{demands.suffix}"
        test, folder, resolver, support = (
            NOWHERE / ("tests/" * climb) / name,
            NOWHERE,
            NodeResolver(NOWHERE),
            {},
        )
    suffix = names.answer_suffix(demands)
    return Placement(runner, None, folder, folder, test, demands, names, resolver, suffix, support=support)


def guarded_files(trial: Trial) -> dict[str, str]:
    return trial.files | {path: read_answer(trial.answer[path], path).guarded for path in _scripts(trial)}


def instructions(trial: Trial) -> dict[str, Any]:
    """What the scripts in `js/` are told."""
    guard = {
        "libraries": trial.demands.libraries,
        "replaced": trial.demands.replaced_names,
        "excused": trial.excused,
    }
    places = {"folder": trial.folder, "test": trial.test, "answer": _scripts(trial)}
    return {"secret": trial.secret, **places, "guard": guard}


def _scripts(trial: Trial) -> list[str]:
    return [path for path in trial.answer if script_suffix(path)]


def _is_answer(importer: str, trial: Trial) -> bool:
    """Runners spell a path from the root, the project or a folder of their own choice."""
    tails = [f"/{path.rpartition('../')[2]}" for path in trial.answer]
    is_same = any(f"/{importer}".endswith(tail) or tail.endswith(f"/{importer}") for tail in tails)
    return is_same and "node_modules/" not in importer


def _is_the_users(module: str, placement: Placement) -> bool:
    """The answer asks for something that the user has, or has declared, and that the run lacks."""
    answer_file, test = placement.names.answer_file, placement.names.test_file
    if module.startswith("."):
        beside = (
            [answer_file.parent / (module + end) for end in ("", *SCRIPT_SUFFIXES)] if answer_file else []
        )
        return placement.project is None and any(map(os.path.exists, beside))
    package = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
    manifest = next(filter(None, map(read_manifest, test.parents if test else ())), {})
    is_installed = any(
        (folder / "node_modules" / package).exists() for folder in (test.parents if test else ())
    )
    return package in declared_packages(manifest) and not (is_installed and placement.project)


def _lacks_snapshots(trial: Trial) -> bool:
    test = trial.placement.test
    return "InlineSnapshot" not in trial.demands.source and not any(
        test.parent.glob(f"**/{escape(test.name)}.snap")
    )
