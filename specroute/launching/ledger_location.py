"""Where a hook or a status line finds the ledger, without the time that loading a configuration takes."""

import os
from pathlib import Path

from plumbing.config_file import config_path, read_tables
from specroute.launching import FOLDER_VARIABLE

_NOTE = "ledger-url"


def note_ledger(folder: Path, url: str | None) -> None:
    """A URL may hold a password, so it stays out of the client's environment."""
    (folder / _NOTE).write_bytes(os.fsencode(url or ""))


def ledger_url(config: Path | None = None) -> str | None:
    """None stands for the usual place."""
    if config is None and (folder := os.environ.get(FOLDER_VARIABLE)):
        return os.fsdecode(Path(folder, _NOTE).read_bytes()) or None
    ledger = read_tables(file).get("ledger") if (file := config_path(config)) else None
    if not (isinstance(ledger, dict) and "url" in ledger):
        return None
    from router.settings.config import load_config

    return load_config(config, uses=["ledger"]).ledger.url
