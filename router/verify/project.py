"""Run a test with a project's own Jest or Vitest, in a new copy and a new process each time."""

import json
import posixpath
import threading
from pathlib import Path

from linter.syntax import encode
from router.verify.demands import Demands, script_suffix
from router.verify.errors import VerifyError
from router.verify.harness import SCRIPTS, find_node
from router.verify.limits import Limits
from router.verify.placement import file_in_project
from router.verify.project_copy import ProjectArchive, read_manifest, workspace_root
from router.verify.runs import RUNNER_ENV, CutShort, Job, Names, Report, read_report
from router.verify.sandbox import Sandbox

_OWN_FOLDER = "node_modules/.specroute"  # runners leave node_modules untransformed
# The launcher is Node, so that the sandbox shows Node wherever it is installed.
_UNPACK_AND_RUN = """
const [folder, script] = process.argv.splice(1);
require('child_process').execFileSync('tar', ['-xmf', '-'], { stdio: 'inherit' });
process.chdir(folder);
require(require('path').resolve(script));
"""
# Native tools start a thread for each core, which on a large machine would break the process cap.
_FEW_THREADS = dict.fromkeys(("GOMAXPROCS", "RAYON_NUM_THREADS", "TOKIO_WORKER_THREADS"), "2")


class ProjectRunner:
    """Thread-safe. The project itself is only read."""

    def __init__(self, project: Path, size: int, limits: Limits, isolate: bool) -> None:
        self._project = project.resolve()
        if not (self._project / "package.json").is_file():
            raise VerifyError(f"{project} is no project: it has no package.json")
        if Path.home().resolve().is_relative_to(self._project):
            raise VerifyError(f"{project} holds your home folder, which no answer may see")
        self._root = workspace_root(self._project)
        self._runners = [name for name in ("jest", "vitest") if self._is_installed(name)]
        if not self._runners:
            raise VerifyError(
                f"neither Jest nor Vitest is installed in {project}; install its packages first"
            )
        self._limits = limits
        self._isolate = isolate
        self._slots = threading.Semaphore(size)
        self._running: set[Sandbox] = set()
        self._closed = False

    def place(self, demands: Demands, names: Names) -> Job:
        test = self._place_test(demands, names.test_path)
        suffix = names.answer_suffix(demands)
        if (
            suffix in (".js", ".ts")
            and demands.suffix.endswith("x")
            and self._runner_for(demands) == "vitest"
        ):
            suffix += "x"  # Vite reads JSX only in files that are named for it
        answer = file_in_project(self._project, demands, test, names.hints, suffix)
        if not (self._project / answer).resolve().is_relative_to(self._root) or answer == test:
            raise VerifyError(
                f"the answer would go to {answer}, which is outside the project or is the test itself"
            )
        return Job(demands, test, answer)

    def run(self, job: Job) -> Report | CutShort:
        with self._slots:
            sandbox = Sandbox(self._limits, isolate=self._isolate)
            self._running.add(sandbox)
            try:
                outcome = self._run_in(sandbox, job)
            finally:
                self._running.discard(sandbox)
                sandbox.close()
        if self._closed:
            raise VerifyError("the verifier has been closed")
        return outcome

    def close(self) -> None:
        self._closed = True
        for sandbox in self._running.copy():
            sandbox.kill()

    def _run_in(self, sandbox: Sandbox, job: Job) -> Report | CutShort:
        files = {f"{_OWN_FOLDER}/{script.name}": script.read_bytes() for script in SCRIPTS.iterdir()}
        files |= {
            f"{_OWN_FOLDER}/job.json": json.dumps(
                {**job.to_json(), "runner": self._runner_for(job.demands)}
            ).encode(),
            job.test: encode(job.demands.source),
            job.answer: encode(job.code),
        }
        inner = self._project.relative_to(self._root).as_posix()
        files = {posixpath.normpath(f"{inner}/{name}"): data for name, data in files.items()}
        archive = ProjectArchive(self._root, sandbox.share).pack(job.folder, files)
        options = f"--max-old-space-size={self._limits.memory_mb * 3 // 4}"
        if "--experimental-vm-modules" in self._test_script:
            options += " --experimental-vm-modules"
        command = [find_node(), "-e", _UNPACK_AND_RUN, f"{job.folder}/{inner}", f"{_OWN_FOLDER}/project.cjs"]
        process = sandbox.start(command, {**RUNNER_ENV, **_FEW_THREADS, "NODE_OPTIONS": options})
        return read_report(job, process.exchange(archive, self._limits.seconds, job.end_of_report))

    @property
    def _test_script(self) -> str:
        scripts = read_manifest(self._project).get("scripts")
        return str(scripts.get("test", "")) if isinstance(scripts, dict) else ""

    def _is_installed(self, package: str) -> bool:
        folders = (
            folder for folder in (self._project, *self._project.parents) if folder.is_relative_to(self._root)
        )
        return any((folder / "node_modules" / package / "package.json").is_file() for folder in folders)

    def _runner_for(self, demands: Demands) -> str:
        wants_vitest = "vitest" in demands.packages or (
            "vitest" in self._test_script and "@jest/globals" not in demands.packages
        )
        return self._runners[-1] if wants_vitest else self._runners[0]

    def _place_test(self, demands: Demands, test_path: str | None) -> str:
        """Where it is in the project; a test from elsewhere goes to `src`."""
        path = (self._project / (test_path if test_path and test_path.isprintable() else "")).resolve()
        is_script = bool(script_suffix(path.name))
        if is_script and path.is_relative_to(self._project) and "node_modules" not in (test_path or ""):
            return path.relative_to(self._project).as_posix()
        folder = "src/" if (self._project / "src").is_dir() else ""
        return folder + (path.name if is_script else f"specroute.test{demands.suffix}")
