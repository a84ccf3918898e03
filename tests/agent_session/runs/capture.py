"""Run the projects of `projects.toml` with the real runners, and keep what they print in `captured/`."""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).parent
SUMS = {"green": "a + b", "red": "a - b", "broken": "a + * )"}


def shell(command, folder):
    done = subprocess.run(
        command, shell=True, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = done.stdout.replace(folder, "/shop").replace(Path(folder).name, "shop")
    # Where the runners are installed is no part of what they print.
    output = re.sub(r"(?:/tmp|/root|/home|/opt)/[^/\s]+", "/tools", output)
    return {"exit_code": done.returncode, "output": output}


def capture(project):
    for code, expression in SUMS.items():
        with tempfile.TemporaryDirectory() as folder:
            for name, text in project["files"].items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_text(text.replace("SUM", expression))
            for command in project["commands"]:
                yield {"command": command, "code": code, **shell(command, folder)}


if __name__ == "__main__":
    projects = tomllib.loads((HERE / "projects.toml").read_text())
    for name in sys.argv[1:]:
        version = shell(projects[name]["version"], str(HERE))["output"].splitlines()[0]
        kept = {"version": version, "runs": list(capture(projects[name]))}
        (HERE / "captured" / f"{name}.json").write_text(json.dumps(kept, indent=1, ensure_ascii=False) + "\n")
