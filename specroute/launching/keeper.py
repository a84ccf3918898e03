"""The process that holds the proxy for one run of a client, and clears up if the launcher is killed.

It lives in a session of its own, where Ctrl-C does not reach, until the launcher's end of its stdin closes.
"""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from plumbing.errors import SpecrouteError

if TYPE_CHECKING:
    from router.service import Router
    from router.settings.config import Config

CONFIG_FILE = "config.pickle"

_GRACE_SECONDS = 5


def main() -> None:
    folder = Path(sys.argv[1])
    saved = folder / CONFIG_FILE
    config = pickle.loads(saved.read_bytes()) if saved.exists() else None
    saved.unlink(missing_ok=True)
    # Whatever a library prints belongs in the log.
    answers = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    try:
        if config is None:
            _outlive_the_client(folder)
        else:
            _serve(config, folder, answers)
    except SpecrouteError as error:
        os.write(answers, pickle.dumps(str(error)))


def _serve(config: "Config", folder: Path, answers: int) -> None:
    from proxy.server import serve
    from specroute.launching.connection import describe_pool

    def watch() -> None:
        _outlive_the_client(folder)
        os.kill(os.getpid(), signal.SIGTERM)

    def ready(address: str, router: "Router") -> None:
        os.write(answers, pickle.dumps((address, describe_pool(router))))
        threading.Thread(target=watch, daemon=True).start()

    try:
        serve(config, ready)
    except BrokenPipeError:  # The launcher went before the proxy was ready.
        shutil.rmtree(folder, ignore_errors=True)


def _outlive_the_client(folder: Path) -> None:
    """The launcher sends the client's id when it starts, and 0 once it has ended."""
    sent = b""
    # Unbuffered, since Python cannot shut down while another thread holds the lock of stdin.
    while piece := os.read(sys.stdin.fileno(), 64):
        sent += piece
    last = sent.split()[-1:]
    if last != [b"0"]:
        for pid in last:
            _end(int(pid))
        shutil.rmtree(folder, ignore_errors=True)


def _end(pid: int) -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        while time.monotonic() < deadline:
            time.sleep(0.05)
            os.kill(pid, 0)
        os.kill(pid, signal.SIGKILL)
