"""Time `specroute audit` beside ccusage: `python -m scripts.speed.audit LOGS --ccusage PROGRAM`.

LOGS holds `claude/projects` and `codex/sessions`. They are copied, with fresh ids, until they have the size.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

_MEGABYTE = 1_000_000
# A copy's number replaces the end of a UUID, and follows the prefix of any other id.
_UUID = re.compile(rb"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{8})[0-9a-f]{4}")
_PREFIX = re.compile(rb'("(?:msg|req|resp)_)')
_MILLISECONDS = re.compile(rb'("timestamp": ?"[\d-]{10}T[\d:]{8}\.)\d{3}')
_SLOT, _TIME_SLOT = b"\0", b"\1"


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""
    output: str


def multiply(source: Path, target: Path, megabytes: int) -> int:
    """Returns the number of copies. ccusage knows a repeated Codex call by its time, so those differ too."""
    files = sorted(source.rglob("*.jsonl"))
    copies = math.ceil(megabytes * _MEGABYTE / sum(file.stat().st_size for file in files))
    for file in files:
        name = _UUID.sub(rb"\1" + _SLOT, os.fsencode(file.relative_to(source)))
        text = _PREFIX.sub(rb"\1" + _SLOT, _UUID.sub(rb"\1" + _SLOT, file.read_bytes()))
        text = _MILLISECONDS.sub(rb"\1" + _TIME_SLOT, text)
        for copy in range(copies):
            path = target / os.fsdecode(name.replace(_SLOT, b"%04x" % copy))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.replace(_SLOT, b"%04x" % copy).replace(_TIME_SLOT, b"%03d" % (copy % 1000)))
    return copies


def measure(command: Sequence[str], environment: Mapping[str, str]) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{command[0]} failed.")
        output.seek(0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / _MEGABYTE
        return Run(seconds, usage.ru_utime + usage.ru_stime, peak, output.read())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument(
        "--ccusage", action="append", default=[], help="its program; repeat it for more versions"
    )
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    args = parser.parse_args()
    audit = [str(Path(sys.executable).with_name("specroute")), "audit", "--json"]
    rows = []
    for megabytes in args.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            copies = multiply(args.logs, Path(folder), megabytes)
            environment = {"PATH": os.environ["PATH"], "HOME": folder}
            environment |= {"CLAUDE_CONFIG_DIR": f"{folder}/claude", "CODEX_HOME": f"{folder}/codex"}
            one_copy = json.loads(measure([*audit, "--no-cache", str(args.logs)], environment).output)
            runs = {f"audit, {state}": measure(audit, environment) for state in ("cold", "cached")}
            for run in runs.values():
                if not math.isclose(
                    json.loads(run.output)["cost_usd"], copies * one_copy["cost_usd"], rel_tol=1e-6
                ):
                    sys.exit("The audit has miscounted the copies.")
            for program in args.ccusage:
                version = measure([program, "--version"], environment).output.split()[-1]
                runs[f"ccusage {version}"] = measure([program, "daily", "--offline", "--json"], environment)
        rows += [(megabytes, name, *run[:3]) for name, run in runs.items()]
    print(tabulate(rows, ["logs, MB", "program", "seconds", "CPU seconds", "memory, MB"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
