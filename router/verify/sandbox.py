"""Run untrusted code under bubblewrap: no network, home folder or keys, and one folder to write in."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from router.verify.errors import VerifyError
from router.verify.limits import MB, Finished, LimitedProcess, Limits

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/alternatives")
_SCRATCH = "/tmp"
_PROGRAM_PREFIX = Path("/program")


class _Identity(NamedTuple):
    """Who the sandboxed code runs as: options for bubblewrap, and commands to pass through inside it."""

    options: tuple[str, ...]
    prefix: tuple[str, ...] = ()


_AS_CALLER = _Identity(("--unshare-user", "--disable-userns"))
# The kernel exempts root from the process cap, even in a user namespace. So root becomes `nobody`, and then
# enters a user namespace with no mapping, which counts its processes apart and can have no children.
_AS_NOBODY = _Identity(
    ("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
    ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=-all", "unshare", "--user"),
)


class Sandbox:
    """The view of the machine that one process gets. With `isolate` off, only the caps remain."""

    def __init__(self, limits: Limits, *, isolate: bool = True) -> None:
        self._limits = limits
        self._identity = _working_identity(shutil.which("bwrap")) if isolate else None
        self._mounts: dict[Path, Path] = {}
        self._process: LimitedProcess | None = None
        self._folder = None if isolate else tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.scratch = _SCRATCH if self._folder is None else os.path.realpath(self._folder.name)

    def share(self, path: Path, name: str) -> str:
        """Show `path` read-only under `name`, and return the path by which the process reaches it."""
        if self._identity is None:
            return str(path)
        inside = Path("/", name)
        self._mounts[inside] = path
        return str(inside)

    def start(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> LimitedProcess:
        base = {"PATH": _SYSTEM_PATH, "HOME": self.scratch, "TMPDIR": self.scratch, "LANG": "C.UTF-8"}
        program = _locate(command[0])
        if self._identity is None:
            argv, cwd = [str(program), *command[1:]], self.scratch
        else:
            if not any(map(program.is_relative_to, _SYSTEM_FOLDERS)):
                program = self._share_program(program)
                base["LD_LIBRARY_PATH"] = str(_PROGRAM_PREFIX / "lib")
            argv, cwd = (
                [*_bubblewrap(self._identity, self._mounts, self._limits), str(program), *command[1:]],
                "/",
            )
        base["PATH"] = f"{program.parent}:{_SYSTEM_PATH}"
        # --clearenv would leave the caller's keys readable in /proc/1/environ, so bubblewrap never gets them.
        self._process = LimitedProcess(argv, {**base, **(env or {})}, cwd, self._limits)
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

    def _share_program(self, program: Path) -> Path:
        """An interpreter from nvm, pyenv or conda lives in the home folder: show it and its libraries."""
        prefix = program.parent.parent
        if program.parent.name == "bin" and (prefix / "lib").is_dir() and prefix != Path.home():
            self._mounts[_PROGRAM_PREFIX / "lib"] = prefix / "lib"
        inside = _PROGRAM_PREFIX / "bin" / program.name
        self._mounts[inside] = program
        return inside


def run_sandboxed(
    command: Sequence[str], *, stdin: bytes = b"", limits: Limits | None = None, isolate: bool = True
) -> Finished:
    """Run one command to its end, or until it breaks a cap."""
    limits = limits or Limits()
    sandbox = Sandbox(limits, isolate=isolate)
    try:
        return sandbox.start(command).exchange(stdin, limits.seconds)
    finally:
        sandbox.close()


def sandbox_problem() -> str | None:
    """Why this machine cannot sandbox, or None if it can."""
    try:
        _working_identity(shutil.which("bwrap"))
    except VerifyError as error:
        return str(error)
    return None


def _locate(name: str) -> Path:
    if name == sys.executable:  # a virtual environment's Python may be a copy that cannot stand alone
        name = getattr(sys, "_base_executable", name)
    if (found := shutil.which(name)) is None:
        raise VerifyError(f"cannot run {name}: no such program")
    return Path(found).resolve()


def _bubblewrap(identity: _Identity, mounts: Mapping[Path, Path], limits: Limits) -> list[str]:
    argv = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    argv += [*identity.options, "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    shown = {Path(path): Path(path) for path in (*_SYSTEM_FOLDERS, *_SYSTEM_FILES) if os.path.exists(path)}
    shown[Path("/etc/hosts")] = Path(__file__).with_name("hosts")
    for inside, outside in sorted({**shown, **mounts}.items()):
        argv += ["--dir", str(inside.parent), "--ro-bind", str(outside), str(inside)]
    argv += [
        "--perms",
        "1777",
        "--size",
        str(limits.scratch_mb * MB),
        "--tmpfs",
        _SCRATCH,
        "--chdir",
        _SCRATCH,
    ]
    argv += ["--remount-ro", "/dev", "--remount-ro", "/", "--", *identity.prefix]
    return [
        *argv,
        "prlimit",
        f"--data={limits.memory_mb * MB}",
        f"--nproc={limits.processes}",
        "--core=0",
        "--",
    ]


@cache
def _working_identity(bubblewrap: str | None) -> _Identity:
    if sys.platform != "linux":
        problem = "bubblewrap runs only on Linux"
    elif bubblewrap is None:
        problem = "bubblewrap is not installed (Debian and Ubuntu: apt install bubblewrap)"
    else:
        for identity in (_AS_NOBODY, _AS_CALLER) if os.getuid() == 0 else (_AS_CALLER,):
            command = [*_bubblewrap(identity, {}, Limits()), "true"]
            probe = subprocess.run(
                command, env={"PATH": _SYSTEM_PATH}, capture_output=True, text=True, check=False
            )
            if probe.returncode == 0:
                return identity
        problem = f"bubblewrap 0.8 or later and user namespaces are needed ({probe.stderr.strip()})"
    raise VerifyError(
        f"no sandbox: {problem}. To run answers with your own rights instead, pass --unsafe-no-sandbox "
        "or set [verify] unsafe_no_sandbox = true"
    )
