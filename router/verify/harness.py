"""Find Node, and install pinned packages, such as the Jest harness, into the user's cache."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tqdm import tqdm

from plumbing.digest import digest
from router.settings.paths import cache_dir
from router.verify.errors import VerifyError

SCRIPTS = Path(__file__).with_name("js")
_OLDEST_NODE = (18,)
_INSTALL_SECONDS = 900

_installing = threading.Lock()


def find_node(oldest: tuple[int, ...] = _OLDEST_NODE) -> str:
    if os.name != "posix":
        raise VerifyError("verifying needs Linux or macOS; on Windows, use WSL")
    need = f"verifying needs Node {'.'.join(map(str, oldest))} or later"
    if (launcher := shutil.which("node")) is None:
        raise VerifyError(f"Node is not installed; {need}")
    version, path = _real_node(launcher)
    if tuple(map(int, version.split("."))) < oldest:
        raise VerifyError(f"Node {version} is too old; {need}")
    return path


@cache
def _real_node(launcher: str) -> tuple[str, str]:
    # Version managers put a shim on the PATH, which could not find Node from inside the sandbox.
    command = [launcher, "-p", "process.versions.node + ' ' + process.execPath"]
    probe = subprocess.run(command, capture_output=True, text=True, check=False)
    if probe.returncode or not (found := re.fullmatch(r"(\d+\.\d+\.\d+)\S* (.+)", probe.stdout.strip())):
        raise VerifyError(f"{launcher} does not run: {probe.stderr.strip()[-300:]}")
    return found[1], found[2]


def node_problem() -> str | None:
    """Why Node cannot run the tests, or None if it can."""
    try:
        find_node()
    except VerifyError as error:
        return str(error)
    return None


@dataclass(frozen=True)
class PinnedPackages:
    name: str
    title: str
    pins: Path
    """The folder with the manifest and the lock file."""

    def folder(self) -> Path:
        """Where they are once they have been installed. New pins get a new folder."""
        pinned = digest((self.pins / "package-lock.json").read_bytes(), 12)
        return cache_dir().absolute() / f"{self.name}-{pinned}"

    def install(self) -> Path:
        """Install unless that has been done. The folder appears whole or not at all."""
        folder = self.folder()
        if not (folder / "node_modules").is_dir():
            with _installing:
                if not (folder / "node_modules").is_dir():
                    self._install_in(folder)
        return folder

    def _install_in(self, folder: Path) -> None:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent, prefix="installing-") as scratch:
                staged = Path(scratch, self.name)
                staged.mkdir()
                for name in ("package.json", "package-lock.json"):
                    shutil.copyfile(self.pins / name, staged / name)
                _npm_ci(staged, self.title)
                _move_into_place(staged, folder)
        except OSError as error:
            raise VerifyError(
                f"cannot install {self.title} in {folder.parent}: {error.strerror or error}. "
                "SPECROUTE_CACHE_DIR chooses another folder"
            ) from None


_HARNESS = PinnedPackages("harness", "the Jest harness", Path(__file__).with_name("pins"))
harness_dir, install_harness = _HARNESS.folder, _HARNESS.install


def _move_into_place(staged: Path, folder: Path) -> None:
    if folder.exists() and not (folder / "node_modules").is_dir():  # a disk cleaner has been here
        shutil.rmtree(folder)
    try:
        staged.rename(folder)
    except OSError:
        if not (folder / "node_modules").is_dir():  # otherwise another process has just installed it
            raise


def _npm_ci(folder: Path, title: str) -> None:
    if (npm := shutil.which("npm")) is None:
        raise VerifyError(f"npm is not installed; it is needed once, to install {title}")
    command = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    packages = (folder / "package-lock.json").read_text(encoding="utf-8").count('"integrity"')
    print(f"Installing {title} (once)", file=sys.stderr)
    with (
        tempfile.TemporaryFile() as log,
        tqdm(total=packages, unit=" packages", leave=False, disable=None) as progress,
        # The umask keeps the files readable for `nobody`, who runs the tests for root.
        subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, umask=0o022
        ) as npm_ci,
    ):
        try:
            for _ in range(_INSTALL_SECONDS):
                try:
                    npm_ci.wait(1)
                    break
                except subprocess.TimeoutExpired:
                    progress.update(_unpacked(folder / "node_modules") - progress.n)
        finally:
            npm_ci.kill()
        if npm_ci.returncode != 0:
            log.seek(0)
            reason = log.read().decode(errors="replace").strip()[:1000] or "it did not finish"
            raise VerifyError(f"npm could not install {title}: {reason}")


def _unpacked(modules: Path) -> int:
    return sum(1 for pattern in ("*/package.json", "@*/*/package.json") for _ in modules.glob(pattern))
