"""The launcher's side of the keeper, which is the process that holds the proxy."""

import os
import pickle
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from plumbing.errors import SpecrouteError
from router.ledger.task_report import LAUNCH_VARIABLE
from router.settings.config import Config
from router.settings.paths import data_dir
from specroute.launching.connection import KEY_VARIABLE, Connection
from specroute.launching.keeper import CONFIG_FILE

_KEEPER = (
    "from specroute.shadowing import prefer_ours; prefer_ours(); "
    "from specroute.launching.keeper import main; main()"
)
_LARGEST_LOG = 5_000_000
_STOP_SECONDS = 30
# The status line and the hook read the ledger, and nobody waits for an answer once the client has gone.
_FLUSH_SECONDS, _DRAIN_SECONDS = 0.2, 1.0


def log_path() -> Path:
    return data_dir() / "run.log"


def for_one_client(config: Config, folder: Path) -> Config:
    """A ledger that is turned off is replaced by one in `folder`, which is deleted when the run ends."""
    server: dict[str, object] = {"host": "127.0.0.1", "port": 0, "workers": 1, "api_keys_env": KEY_VARIABLE}
    server |= {"allowed_hosts": (), "allowed_origins": (), "drain_seconds": _DRAIN_SECONDS}
    ledger: dict[str, object] = {"flush_seconds": min(config.ledger.flush_seconds, _FLUSH_SECONDS)}
    routing = config.routing
    if not config.ledger.enabled:
        ledger |= {"enabled": True, "url": f"sqlite:///{folder / 'ledger.sqlite3'}", "store_prompts": False}
        routing = routing.model_copy(update={"learn": False})
    return config.model_copy(
        update={
            "server": config.server.model_copy(update=server),
            "ledger": config.ledger.model_copy(update=ledger),
            "routing": routing,
        }
    )


class Keeper:
    def __init__(self, process: subprocess.Popen[bytes], key: str) -> None:
        self._process, self._key = process, key

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def connection(self) -> Connection:
        """Wait until the proxy listens."""
        assert self._process.stdout
        try:
            answer = pickle.load(self._process.stdout)
        except EOFError:
            raise SpecrouteError(f"The proxy could not start. Its log is {log_path()}.") from None
        if isinstance(answer, str):
            raise SpecrouteError(answer)
        address, pool = answer
        return Connection(address, self._key, pool)

    def watch(self, pid: int) -> None:
        """Name the process to end if the launcher is killed, or 0 for none."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), b"%d\n" % pid)

    def stop(self) -> None:
        """When this returns, the ledger is written."""
        assert self._process.stdin
        if self._process.stdin.closed:
            return
        self.watch(0)
        try:
            self._process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


@contextmanager
def keeping(folder: Path, config: Config | None, launch: str) -> Iterator[Keeper]:
    """With no `config` there is no proxy."""
    if config:
        (folder / CONFIG_FILE).write_bytes(pickle.dumps(config))
    key = f"specroute-{secrets.token_urlsafe(32)}"
    with open(_open_log() if config else os.devnull, "wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _KEEPER, folder],
            env=os.environ | {KEY_VARIABLE: key, LAUNCH_VARIABLE: launch},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    keeper = Keeper(process, key)
    try:
        yield keeper
    finally:
        keeper.stop()


def _open_log() -> int:
    path = log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        if path.stat().st_size > _LARGEST_LOG:
            path.replace(path.with_suffix(".log.1"))
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
