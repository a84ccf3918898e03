"""Install the clients and the test runners into one folder, at the versions that the manual names."""

import shutil
import subprocess
import sys
from pathlib import Path

from plumbing.errors import SpecrouteError

NPM_PACKAGES = (
    "@openai/codex@0.177.3",
    "opencode-ai@1.19.5",
    "@continuedev/cli@1.5.47",
    "@qwen-code/qwen-code@0.24.4",
    "@anthropic-ai/claude-code@2.1.358",
    "jest@30.5.2",
    "vitest@5.1.2",
    "mocha@12.0.3",
)
PYTHON_PACKAGES = {"aider": "aider-chat==0.86.2", "pytest": "pytest==9.2.0"}
NODE_MAJOR = 22


def check_programs() -> None:
    if absent := [name for name in ("node", "npm", "uv", "git", "unshare", "ip") if not shutil.which(name)]:
        raise SpecrouteError(f"this needs Linux and these programs on PATH: {', '.join(absent)}")
    version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    if int(version.lstrip("v").split(".")[0]) < NODE_MAJOR:
        raise SpecrouteError(f"Qwen Code needs Node {NODE_MAJOR} or later, and PATH has {version}")


def install(folder: Path) -> None:
    record = folder / "installed.txt"
    wanted = "\n".join([*NPM_PACKAGES, *PYTHON_PACKAGES.values()])
    if record.exists() and record.read_text() == wanted:
        return
    (folder / "npm").mkdir(parents=True, exist_ok=True)
    commands = [
        ["npm", "install", "--prefix", "npm", "--ignore-scripts", "--no-audit", "--no-fund", *NPM_PACKAGES]
    ]
    for name, package in PYTHON_PACKAGES.items():
        commands.append(["uv", "venv", "--allow-existing", "--python", "3.11", name])
        commands.append(["uv", "pip", "install", "--python", f"{name}/bin/python", package])
    for command in commands:
        if subprocess.run(command, cwd=folder, stdout=sys.stderr).returncode:
            raise SpecrouteError(f"could not install the clients: {' '.join(command[:3])} failed")
    record.write_text(wanted)
