"""Read suites: the built-in starter suite, a WebApp1K checkout, a harvest, or any folder of test files."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.suites.harvested import SUITE_FILE, HarvestedTask, digest_of, read_suite
from linter.cli.discovery import discover
from linter.paths import is_test_path
from linter.prompts.find import benchmark_prompt
from plumbing.errors import SpecrouteError
from plumbing.files import read_file
from router.verify.demands import Demands, read_demands
from router.verify.placement import file_for, module_under_test

STARTER = "starter"
STARTER_FOLDER = Path(__file__).with_name(STARTER)
CHECKOUT_SUITES = {"tests": "single", "duo_tests": "duo", "trio_tests": "trio", "quartet_tests": "quartet"}


@dataclass(frozen=True)
class SuiteTask:
    suite: str
    folder: str
    """Where the file is within its suite; "" at the top."""
    name: str
    path: Path
    source: str
    target: str
    """The file that the model is asked for."""
    needs: frozenset[str]
    """The verifier can run all tasks with the same needs, or none of them."""
    harvest: HarvestedTask | None = None
    hidden: frozenset[Path] = frozenset()
    """A harvested task's real module, and its copies."""

    @property
    def task_id(self) -> str:
        return posixpath.join(self.suite, self.folder, self.name)

    @property
    def group(self) -> str:
        """Tasks of one folder or module resemble each other, so cross-validation keeps them together."""
        return self.harvest.module if self.harvest else self.folder or self.task_id

    @property
    def prompt(self) -> str:
        return self.harvest.prompt if self.harvest else benchmark_prompt(self.target, self.source)


@dataclass
class Suites:
    """`skipped` has the reason for each file that is no task."""

    tasks: list[SuiteTask] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def load_suites(names: Iterable[str | Path]) -> Suites:
    """Each name is "starter", a folder or one test file. A file named twice is one task."""
    suites = Suites()
    tasks: dict[str, SuiteTask] = {}
    for name in names:
        for path, read_task in _readers(name):
            try:
                task = read_task()
            except SpecrouteError as error:
                suites.skipped.append(f"{path}: {error}")
                continue
            if (first := tasks.setdefault(task.task_id, task)).path != task.path:
                raise SpecrouteError(
                    f"{first.path} and {path} would both be the task {task.task_id}; rename one"
                )
    suites.tasks = list({task.path: task for task in tasks.values()}.values())
    if not suites.tasks:
        raise SpecrouteError("\n".join(["no test file can serve as a task:", *suites.skipped[:10]]))
    return suites


def _readers(name: str | Path) -> list[tuple[Path, Callable[[], SuiteTask]]]:
    file = Path(name) if Path(name).name == SUITE_FILE else Path(name, SUITE_FILE)
    if name == STARTER or not os.path.isfile(file):
        root, paths = _find_files(name)
        return [(path, partial(_read_task, root, path)) for path in paths]
    suite = read_suite(file)
    root = (file.resolve().parent / suite.folder).resolve()
    return [(root / pair.test, partial(_harvested_task, suite.name, root, pair)) for pair in suite.pairs]


def _harvested_task(suite: str, root: Path, pair: HarvestedTask) -> SuiteTask:
    path = (root / pair.test).resolve()
    source = read_file(path).text
    if digest_of(source) != pair.digest:
        raise SpecrouteError("it has changed since the harvest; harvest again")
    folder, name = posixpath.split(pair.test)
    module, *hidden = (Path(os.path.normpath(root / each)) for each in (pair.module, *pair.hidden))
    needs = frozenset([str(path)])
    return SuiteTask(suite, folder, name, path, source, str(module), needs, pair, frozenset(hidden))


def _find_files(name: str | Path) -> tuple[Path, list[Path]]:
    if name == STARTER:
        return STARTER_FOLDER, sorted(STARTER_FOLDER.glob("*/*.test.js"))
    root = Path(os.path.abspath(name))
    if root.is_file():
        return root.parent, [root]
    if not root.is_dir():
        raise SpecrouteError(f"{name}: no such suite; name a folder of test files, or `{STARTER}`")
    if not (paths := list(_test_files(root))):
        raise SpecrouteError(f"{name}: the folder holds no test file, such as NAME.test.js")
    return root, paths


def _test_files(root: Path) -> Iterator[Path]:
    for found in discover([str(root)], python=False):
        if found.error:
            raise SpecrouteError(f"{found.path}: {found.error}")
        # macOS leaves a binary `._NAME` beside each file on a foreign disk.
        if is_test_path(found.path) and not Path(found.path).name.startswith("._"):
            yield Path(found.path)


def _read_task(root: Path, path: Path) -> SuiteTask:
    source = re.sub(r"\r\n?", "\n", read_file(path).text)
    demands = read_demands(source, path.name)
    name = re.sub(r"(?i)(?<=.)[._-](test|spec)$", "", path.stem)
    folders = path.parent.parts
    if len(folders) > 2 and folders[-2] == "react" and folders[-3] in CHECKOUT_SUITES and _is_plain_js(path):
        # The benchmark asks for this file even where the test imports another.
        suite, folder, target = CHECKOUT_SUITES[folders[-3]], folders[-1], name + demands.suffix
        needs = demands.packages + (demands.own_modules if len(demands.own_modules) != 1 else ())
    else:
        suite, folder = root.name, "/".join(path.parent.relative_to(root).parts)
        target = _target(demands, path)
        # A user's file may also fail to load for its syntax or its set-up, so no other can stand in for it.
        needs = demands.packages if root == STARTER_FOLDER else (str(path),)
    return SuiteTask(suite, folder, name, path, source, target, frozenset(needs))


def _is_plain_js(path: Path) -> bool:
    return path.name.lower().endswith(".test.js")


def _target(demands: Demands, path: Path) -> str:
    def exists(module: str) -> bool:
        return os.path.exists(file_for(module, path.as_posix(), demands.suffix))

    return file_for(module_under_test(demands, [path.name], exists), "", demands.suffix)
