"""Run untrusted code under bubblewrap: no network, home folder or keys, and one folder to write in."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from router.verify.errors import VerifyError
from router.verify.limits import MB, Limits
from router.verify.sandboxes.base import OPT_OUT, SYSTEM_PATH, Sandbox

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/alternatives")
_SCRATCH = "/tmp"
_SHARED_MEMORY_MB = 16
CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Identity(NamedTuple):
    """Who the sandboxed code runs as: options for bubblewrap, and commands to pass through inside it."""

    options: tuple[str, ...]
    prefix: tuple[str, ...] = ()


AS_CALLER = Identity(("--unshare-user", "--disable-userns"))
# The kernel exempts root from the process cap, even in a user namespace. So root becomes `nobody`, and then
# enters a user namespace with no mapping, which counts its processes apart and can have no children.
AS_NOBODY = Identity(
    ("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
    ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=-all", "unshare", "--user"),
)


class Bubblewrap(Sandbox):
    """--clearenv would leave the caller's keys readable in /proc/1/environ, so bubblewrap never gets them."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.scratch = _SCRATCH
        self._identity = working_identity(shutil.which("bwrap"))
        self._mounts: dict[Path, Path] = {}
        self._writable: list[Path] = []
        self._has_shared_memory = False

    def share(self, path: Path, name: str) -> str:
        self._mounts[Path("/", name)] = path
        return f"/{name}"

    def share_cache(self, folder: Path, *, writable: bool) -> str | None:
        try:
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(exist_ok=True)
            folder.chmod(0o777)  # for `nobody`; its parent keeps other users out
        except OSError:
            return None
        self._writable += [folder] if writable else []
        return self.share(folder, "cache")

    def allow_shared_memory(self) -> None:
        self._has_shared_memory = True

    def _show_program(self, program: Path) -> Path:
        if any(map(program.is_relative_to, _SYSTEM_FOLDERS)):
            return program
        if libraries := self._libraries_of(program):
            self._env["LD_LIBRARY_PATH"] = self.share(libraries, "program/lib")
        return Path(self.share(program, f"program/bin/{program.name}"))

    def confined_command(self, command: Sequence[str]) -> Sequence[str]:
        return [
            *bubblewrap_command(
                self._identity, self._mounts, self.limits, self._writable, self._has_shared_memory
            ),
            *command,
        ]


def bubblewrap_command(
    identity: Identity,
    mounts: Mapping[Path, Path],
    limits: Limits,
    writable: Sequence[Path] = (),
    shared_memory: bool = False,
) -> list[str]:
    argv = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    argv += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    argv += [*identity.options, "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
    shown = {Path(path): Path(path) for path in (*_SYSTEM_FOLDERS, *_SYSTEM_FILES) if os.path.exists(path)}
    shown[Path("/etc/hosts")] = Path(__file__).with_name("hosts")
    for inside, outside in sorted({**shown, **mounts}.items()):
        bind = "--bind" if outside in writable else "--ro-bind"
        argv += ["--dir", str(inside.parent), bind, str(outside), str(inside)]
    argv += ["--perms", "1777", "--size", str(limits.scratch_mb * MB), "--tmpfs", _SCRATCH]
    if shared_memory:
        argv += ["--perms", "1777", "--size", str(_SHARED_MEMORY_MB * MB), "--tmpfs", "/dev/shm"]
    argv += ["--chdir", _SCRATCH, "--remount-ro", "/dev", "--remount-ro", "/", "--", *identity.prefix]
    caps = [f"--data={limits.memory_mb * MB}", f"--nproc={limits.processes}", "--core=0"]
    return [*argv, "prlimit", *caps, "--"]


@cache
def working_identity(bubblewrap: str | None) -> Identity:
    if sys.platform != "linux":
        problem = "there is one only for Linux and macOS"
    elif bubblewrap is None:
        problem = "bubblewrap is not installed (Debian and Ubuntu: apt install bubblewrap)"
    else:
        for identity in (AS_NOBODY, AS_CALLER) if os.getuid() == 0 else (AS_CALLER,):
            command = [*bubblewrap_command(identity, {}, Limits()), "true"]
            probe = subprocess.run(
                command, env={"PATH": SYSTEM_PATH}, capture_output=True, text=True, check=False
            )
            if probe.returncode == 0:
                return identity
        problem = f"{_remedy(probe.stderr)} ({probe.stderr.strip()})"
    raise VerifyError(f"no sandbox: {problem}. {OPT_OUT}")


def _remedy(complaint: str) -> str:
    if "Unknown option" in complaint:
        return "bubblewrap 0.8 or later is needed"
    if any(map(os.path.exists, CONTAINER_MARKS)):
        return (
            "this container forbids user namespaces; start it with --security-opt seccomp=unconfined "
            "--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
        )
    if APPARMOR_SWITCH.is_file() and APPARMOR_SWITCH.read_text("ascii").strip() == "1":
        return (
            "AppArmor keeps user namespaces from bubblewrap, as on Ubuntu 24.04; allow them with: echo "
            "'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' "
            "| sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
        )
    return "user namespaces are needed; see the sysctl user.max_user_namespaces"
