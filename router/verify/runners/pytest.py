"""Run a pytest or unittest file with the pytest of its project's own environment."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Self

from linter.paths import file_name, subject_name
from linter.python.reading import Module, read_module
from linter.syntax import decode
from plumbing.files import read_text
from router.settings.config import VerifySettings
from router.verify.demands import Demands
from router.verify.errors import VerifyError
from router.verify.failures import TAMPERED, tidy
from router.verify.placement import Names, Placement
from router.verify.python_project import find_environment, find_python_project
from router.verify.python_resolver import PythonResolver, outside_packages
from router.verify.runners.javascript import NOWHERE
from router.verify.runners.project import Launch, ProjectRunner
from router.verify.sandbox import Sandboxes
from router.verify.sandboxes.base import SYSTEM_PATH, Sandbox
from router.verify.trials import Trial
from router.verify.verdict import Failure, FailureType

_DRIVER = Path(__file__).parents[1] / "py" / "driver.py"
_OWN_FOLDER = ".specroute"
# Numerical libraries start a thread for each core, which on a large machine would break the process cap.
_ENV = {"CI": "true", "NO_COLOR": "1", "USER": "tester", "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
_SKIP_DECORATORS = ("pytest.mark.skip", "unittest.skip")
_STAND_IN = """\
from unittest.mock import MagicMock

def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return MagicMock()
"""

_FRAME = re.compile(r"(?m)^    at (.+?):\d+: ")
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
_WRONG_SET_UP = re.compile(r"FixtureLookupError|(?:Failed: )?async def functions are not natively supported")
_NO_NETWORK = re.compile(
    r"Connection refused|Network is unreachable|in name resolution|nodename nor servname"
)
_SIGNS: dict[FailureType, str] = {
    "tampering": re.escape(TAMPERED),
    "syntax-error": r"(?:Syntax|Indentation|Tab)Error",
    "uninstalled-module": "ModuleNotFoundError",
    "scope-violation": r"(?:Name|UnboundLocal)Error",
    "resource-limit": "MemoryError",
    "timeout": r"Failed: Timeout ",
    "api-call-mismatch": r"AssertionError: (?:Expected .*(?:call|await)|expected (?:call|await) not found)",
}


class Pytest(ProjectRunner):
    name = "pytest"

    def __init__(self, project: Path | None, settings: VerifySettings, sandboxes: Sandboxes) -> None:
        self._python = python = find_environment(project, settings.python)
        # A package of a workspace needs the others that were installed with it.
        workspace = python.folder.parent
        is_member = project and workspace in project.parents and (workspace / "pyproject.toml").is_file()
        root = workspace if is_member and not Path.home().resolve().is_relative_to(workspace) else project
        super().__init__(project or NOWHERE, root or NOWHERE, settings, sandboxes)

    @classmethod
    def at(
        cls, test: Path | None, named: Path | None, settings: VerifySettings, sandboxes: Sandboxes
    ) -> Self:
        if named and not named.is_dir():
            raise VerifyError(f"{settings.project} is no project: there is no such folder")
        return cls(named or (test and find_python_project(test.parent)), settings, sandboxes)

    def place(self, source: str, names: Names, *, run_skipped: bool = False) -> Placement:
        module = read_module(source)
        test = self._place_test(module, names)
        is_alone = self.project == NOWHERE
        folder = self.project if not is_alone else _folder_around(test) if names.test_file else NOWHERE
        resolver = PythonResolver(folder, folder if is_alone else self.root, test, self._python)
        modules = dict.fromkeys(resolver.modules_for(module.scopes.imports, subject_name(test.name)))
        own = tuple(
            name for name in modules if resolver.resolve(name, test) or resolver.intended(name, test, "")
        )
        # The driver itself tells which tests there are, and whether a skip is the answer's.
        demands = Demands(_without_skips(module) if run_skipped else source, ".py", own, (), (), True, ())
        if not is_alone:
            return self.placement(test, demands, names, resolver, ".py")
        placement = Placement(self.name, None, folder, folder, test, demands, names, resolver, ".py")
        return replace(placement, support=_support(placement))

    def launch(self, trial: Trial, sandbox: Sandbox) -> Launch:
        """A new virtual environment holds the project's packages, and has the copy for its own code."""
        python, placement = self._python, trial.placement
        sandbox.allow_shared_memory()
        interpreter, copy = sandbox.program(str(python.interpreter)), f"{sandbox.scratch}/{trial.folder}"
        assert isinstance(placement.resolver, PythonResolver)
        paths = [f"{copy}/{each.relative_to(placement.root)}" for each in placement.resolver.source_folders]
        # Of another project that is installed in place, only a `src` folder is sure to hold no secrets.
        libraries = [
            folder
            for folder in python.editable
            if folder.name == "src" and not folder.is_relative_to(placement.root)
        ]
        for number, folder in enumerate([*python.sites, *libraries]):
            paths.append(f"import site; site.addsitedir({sandbox.share(folder, f'python/{number}')!a})")
        commands = f"{copy}/{placement.folder.relative_to(placement.root)}/{_OWN_FOLDER}/bin"
        told = {"secret": trial.secret, "root": copy, "test": trial.test, "excused": trial.excused}
        own = {
            "pyvenv.cfg": f"home = {Path(interpreter).parent}\ninclude-system-site-packages = false\n",
            f"lib/python{python.version}/site-packages/project.pth": "\n".join(paths),
            **{f"bin/{name}": f"#!/usr/bin/env python\n{text}" for name, text in python.scripts()},
            "driver.py": _DRIVER.read_text("utf-8"),
            "trial.json": json.dumps(
                {**told, "answer": [name for name in trial.answer if name.endswith(".py")]}
            ),
        }
        start = (
            'mkdir -p "$1" && ln -s "$0" "$1/python" && ln -s "$0" "$1/python3" && exec "$1/python" "$2" "$3"'
        )
        return Launch(
            [
                "/bin/sh",
                "-c",
                start,
                interpreter,
                commands,
                f"{_OWN_FOLDER}/driver.py",
                f"{_OWN_FOLDER}/trial.json",
            ],
            {**_ENV, "PATH": f"{commands}:{SYSTEM_PATH}"},
            {f"{_OWN_FOLDER}/{name}": text for name, text in own.items()} | trial.files,
        )

    def describe(self, test: str | None, message: str, trial: Trial) -> Failure:
        kind = next((kind for kind, sign in _SIGNS.items() if re.match(sign, message)), None)
        frame = _FRAME.search(message)
        text, frames = (message[: frame.start()], message[frame.start() :]) if frame else (message, "")
        return Failure(test, kind or "other", f"{tidy(text)}\n{tidy(frames)}".rstrip())

    def check_blame(self, message: str, trial: Trial) -> None:
        files, first_line = _FRAME.findall(message), tidy(message).partition("\n")[0]
        if _WRONG_SET_UP.match(message):
            raise VerifyError(f"the tests are not set up in {self._python.folder}: {first_line}")
        if _NO_NETWORK.search(first_line) and trial.answer.keys().isdisjoint(files):
            raise VerifyError(f"the tests need a service that the sandbox cannot reach: {first_line}")
        if (missing := _MISSING_MODULE.match(message)) and files:
            placement, module, importer = trial.placement, missing[1], files[0]
            file = placement.folder / importer
            if importer in trial.answer:
                is_the_users = file.is_file() and module in placement.resolver.specifiers(read_text(file))
            else:
                is_the_users = bool(trial.answer) or not placement.resolver.intended(module, file, "")
            if is_the_users:
                raise VerifyError(
                    f"{importer} needs {module}, which is neither in the project nor in {self._python.folder}"
                )

    def stand_in(self, trial: Trial) -> str:
        return _STAND_IN

    def _place_test(self, module: Module, names: Names) -> Path:
        """Where it is; a test from elsewhere goes where its relative imports have room."""
        written = names.test_path if names.test_path and names.test_path.isprintable() else ""
        path = names.test_file or (self.project / written).resolve()
        is_in_place = path.is_relative_to(self.project) if self.project != NOWHERE else names.test_file
        if is_in_place and path.suffix == ".py" and _OWN_FOLDER not in path.parts:
            return path
        name = file_name(written) if re.fullmatch(r"\w{1,200}\.py", file_name(written)) else "test_answer.py"
        modules = [found.module for found in module.scopes.imports]
        name = f"test_{name}" if name.removesuffix(".py") in modules else name
        depth = max((len(each) - len(each.lstrip(".")) for each in modules), default=0)
        return self.project / ("package/" * min(depth, 9)) / name


def _folder_around(test: Path) -> Path:
    folder = outside_packages(test.parent)
    return folder.parent if folder.name in ("test", "tests") else folder


def _support(placement: Placement) -> dict[Path, str]:
    """With no project to copy, a test brings what it imports, and the packages that those are in."""

    def beside(files: list[Path], name: str) -> list[Path]:
        folders = {each for file in files for each in file.parents if each.is_relative_to(placement.folder)}
        return [folder / name for folder in folders]

    test, resolver = placement.test, placement.resolver
    if placement.names.test_file is None:
        return {file: "" for file in beside([test], "__init__.py") if file.parent != placement.folder}
    files = [test, *beside([test], "conftest.py")]
    files += beside([*files, *resolver.reachable(*files)], "__init__.py")
    return {file: read_text(file) for file in (*files, *resolver.reachable(*files)) if file.is_file()}


def _without_skips(module: Module) -> str:
    """Every line stays where it was. A condition is the author's to keep."""
    data = bytearray(module.syntax.data)
    for definition in module.definitions:
        for name, node in definition.decorators:
            if name in _SKIP_DECORATORS and node.parent:
                start, end = node.parent.byte_range
                data[start:end] = re.sub(rb"[^\r\n]", b" ", data[start:end])
    return decode(bytes(data))
