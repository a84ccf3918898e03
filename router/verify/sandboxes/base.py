"""What every back end does. By itself it confines nothing: only the caps and a cleared environment remain."""

import os
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from router.verify.errors import VerifyError
from router.verify.limits import LimitedProcess, Limits

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
OPT_OUT = (
    "To run answers with your own rights instead, pass --unsafe-no-sandbox "
    "or set [verify] unsafe_no_sandbox = true"
)


class Sandbox:
    """The view of the machine that one process gets. A back end that cannot work raises when it is made."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._env = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
        self._process: LimitedProcess | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    @cached_property
    def scratch(self) -> str:
        """The one folder to write in, as the process sees it."""
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        return os.path.realpath(self._folder.name)

    def share(self, path: Path, name: str) -> str:
        """Show `path` read-only under `name`, and return the path by which the process reaches it."""
        return str(path)

    def share_cache(self, folder: Path, *, writable: bool) -> str | None:
        """Like `share`. None if paths differ from run to run, so that a cache would be of no use."""
        return None

    def allow_shared_memory(self) -> None:
        """Give the process a little of its own, which the locks of Python's `multiprocessing` need."""

    def hide(self, folder: Path) -> None:
        """Keep a folder out of sight, but for what is shared, where a back end would show it."""

    def program(self, name: str) -> str:
        """Show a program, put it on the PATH, and return the path by which the process reaches it."""
        if name == sys.executable:  # a virtual environment's Python may be a copy that cannot stand alone
            name = getattr(sys, "_base_executable", name)
        if (found := shutil.which(name)) is None:
            raise VerifyError(f"cannot run {name}: no such program")
        program = self._show_program(Path(found).resolve())
        self._env["PATH"] = f"{program.parent}:{SYSTEM_PATH}"
        return str(program)

    def start(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> LimitedProcess:
        """The command's first word comes from `program`."""
        env = {**self._env, "HOME": self.scratch, "TMPDIR": self.scratch, **(env or {})}
        self._process = LimitedProcess(self.confined_command(command), env, self.scratch, self.limits)
        return self._process

    def kill(self) -> None:
        """Stop the process; safe from any thread."""
        if self._process is not None:
            self._process.kill()

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
        if self._folder is not None:
            self._folder.cleanup()

    @staticmethod
    def _libraries_of(program: Path) -> Path | None:
        """An interpreter from nvm, pyenv or conda lives in the home folder, with its libraries beside it."""
        prefix = program.parent.parent
        has_own = program.parent.name == "bin" and (prefix / "lib").is_dir() and prefix != Path.home()
        return prefix / "lib" if has_own else None

    def _show_program(self, program: Path) -> Path:
        return program

    def confined_command(self, command: Sequence[str]) -> Sequence[str]:
        return command
