"""Run untrusted code on macOS, under the Seatbelt profile that Anthropic's sandbox-runtime writes."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from router.verify.errors import VerifyError
from router.verify.harness import PinnedPackages, find_node
from router.verify.limits import Limits
from router.verify.sandboxes.base import OPT_OUT, SYSTEM_PATH, Sandbox

PACKAGES = PinnedPackages("sandbox", "the sandbox", Path(__file__).with_name("pins"))

_OLDEST_NODE = (20, 11)
_USERS_FOLDERS = ("/Users", "/Volumes", "/home", "/tmp", "/var/tmp", "/private/var/folders")
_ALWAYS_WRITABLE = ("/tmp/claude", "/private/tmp/claude")  # unless denied


class SandboxRuntime(Sandbox):
    """It mounts nothing: paths stay as they are, and the folders that hold people's files cannot be read."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        try:
            self.node = find_node(_OLDEST_NODE)
        except VerifyError as error:
            raise VerifyError(f"no sandbox: {error}. {OPT_OUT}") from None
        self._shown: list[str] = []
        self._hidden = [*_USERS_FOLDERS, str(Path.home()), tempfile.gettempdir()]

    def share(self, path: Path, name: str) -> str:
        self._shown.append(os.path.realpath(path))
        return self._shown[-1]

    def hide(self, folder: Path) -> None:
        self._hidden.append(str(folder))

    def _show_program(self, program: Path) -> Path:
        if libraries := self._libraries_of(program):
            self.share(libraries, "")
        return Path(self.share(program, ""))

    def confined_command(self, command: Sequence[str]) -> Sequence[str]:
        packages = self.share(PACKAGES.install(), "")
        config = {
            "network": {"allowedDomains": [], "deniedDomains": [], "allowLocalBinding": self.limits.loopback},
            "filesystem": {
                "denyRead": sorted({os.path.realpath(folder) for folder in self._hidden}),
                "allowRead": [*self._shown, self.scratch],
                "allowWrite": [self.scratch],
                "denyWrite": _ALWAYS_WRITABLE,
            },
        }
        inner = shlex.join(["exec", "env", f"TMPDIR={self.scratch}", *command])
        # It forbids writing names such as .vscode under the folder where it runs, so that is not the scratch.
        wrapped = subprocess.run(
            [self.node, Path(__file__).with_name("wrap.mjs")],
            input=json.dumps({"command": inner, "config": config}),
            cwd=packages,
            env={"PATH": SYSTEM_PATH, "HOME": str(Path.home())},
            capture_output=True,
            text=True,
            check=False,
        )
        if wrapped.returncode or wrapped.stdout in ("", inner):
            raise VerifyError(f"sandbox-runtime does not work: {wrapped.stderr.strip()[:1000]}")
        return ["/bin/sh", "-c", f"exec {wrapped.stdout}"]
