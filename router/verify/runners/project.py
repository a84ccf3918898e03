"""Run a test with a project's own runner, in a new copy and a new process each time."""

import os
import posixpath
import re
import shlex
from abc import abstractmethod
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from linter.syntax import encode
from plumbing.digest import digest
from router.settings.config import VerifySettings
from router.settings.paths import cache_dir
from router.verify.demands import Demands
from router.verify.environment import Environment
from router.verify.errors import VerifyError
from router.verify.placement import Names, Placement
from router.verify.project_copy import ProjectArchive
from router.verify.resolver import Resolver
from router.verify.runners.base import Runner
from router.verify.sandbox import Sandboxes
from router.verify.sandboxes.base import Sandbox
from router.verify.trials import CutShort, Report, Trial, read_report

CACHE = "compiled"
"""A folder in the scratch, for what the project's compilers keep between runs."""

_START = ".specroute-start"
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Launch(NamedTuple):
    command: list[str]
    """Run in the copy of the project's folder. It prints what `read_report` reads."""
    env: dict[str, str]
    files: dict[str, str]
    """Laid over the copy: the test, the answer and the runner's own scripts."""


class ProjectRunner(Runner):
    """The project itself is only read. `root` is what is copied: the project, or the workspace around it."""

    def __init__(self, project: Path, root: Path, settings: VerifySettings, sandboxes: Sandboxes) -> None:
        if Path.home().resolve().is_relative_to(project):
            raise VerifyError(f"{project} holds your home folder, which no answer may see")
        self.project, self.root, self._settings, self._sandboxes = project, root, settings, sandboxes

    @abstractmethod
    def launch(self, trial: Trial, sandbox: Sandbox) -> Launch: ...

    def placement(
        self, test: Path, demands: Demands, names: Names, resolver: Resolver, suffix: str
    ) -> Placement:
        folders = [folder for folder in reversed(test.parents) if folder.is_relative_to(self.root)]
        environment = Environment(folders, self._settings.env)
        project = self.project
        return Placement(
            self.name, project, project, self.root, test, demands, names, resolver, suffix, environment
        )

    def run(self, trial: Trial) -> Report | CutShort:
        return self.run_launch(trial, self.launch)

    def run_launch(self, trial: Trial, launch: Callable[[Trial, Sandbox], Launch]) -> Report | CutShort:
        environment, inner = trial.placement.environment, self.project.relative_to(self.root).as_posix()
        with closing(self._sandboxes.new()) as sandbox, self._sandboxes.using(sandbox):
            sandbox.hide(self.root)
            shell = sandbox.program("/bin/sh")
            command, env, files = launch(trial, sandbox)
            laid = {posixpath.normpath(f"{inner}/{name}"): text for name, text in files.items()}
            laid |= {path.relative_to(self.root).as_posix(): text for path, text in environment.files.items()}
            variables = _time_zone() | environment.variables | env
            steps = [self._cache_step(trial, sandbox), ["cd", f"{trial.folder}/{inner}"]]
            laid[_START] = _start_script(steps, variables, command)
            archive = ProjectArchive(self.root, sandbox.share, trial.hidden).pack(
                trial.folder, {name: encode(text) for name, text in laid.items()}
            )
            process = sandbox.start([shell, "-c", f"tar -xf - && . ./{trial.folder}/{_START}"])
            return read_report(trial, process.exchange(archive, sandbox.limits.seconds, trial.end_of_report))

    def _cache_step(self, trial: Trial, sandbox: Sandbox) -> list[str]:
        """Only the project's own code fills the cache. An answer gets a copy, so it leaves nothing behind."""
        folder = cache_dir().absolute() / "compiled" / digest(bytes(self.project), 12)
        is_trusted = trial.is_the_projects_own
        # It would show what is hidden, in compiled form.
        if not trial.hidden and (shared := sandbox.share_cache(folder, writable=is_trusted)):
            return [*(["ln", "-s"] if is_trusted else ["cp", "-R"]), shared, CACHE]
        return ["mkdir", CACHE]


def _start_script(steps: list[list[str]], env: Mapping[str, str], command: list[str]) -> str:
    """Variables are set inside the sandbox, where they cannot steer the program that makes it."""
    exports = [["export", f"{name}={value}"] for name, value in env.items() if _VARIABLE.fullmatch(name)]
    return "\n".join(map(shlex.join, [*steps, *exports, ["exec", *command]]))


def _time_zone() -> dict[str, str]:
    zone = os.environ.get("TZ") or os.path.realpath("/etc/localtime").partition("/zoneinfo/")[2]
    return {"TZ": zone} if zone else {}
