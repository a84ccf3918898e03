"""Which settings a configuration may hold when it was only found, as in a repository that was just cloned."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qs, urlsplit

from plumbing.addresses import is_loopback
from plumbing.digest import digest
from plumbing.files import replace_file
from router.settings.paths import data_dir
from router.settings.pool import Entry

Section = Literal["models", "verify", "server", "ledger"]
SECTIONS: tuple[Section, ...] = ("models", "verify", "server", "ledger")

_LOOSENING: dict[tuple[Section, str], str] = {
    ("verify", "unsafe_no_sandbox"): "runs tests and answers with your own rights and network",
    ("verify", "allow_loopback"): "lets tests and answers reach the services on this machine",
    ("verify", "env"): "gives these variables of yours to tests and answers: {}",
    ("verify", "python"): "runs the tests with the program {}",
    ("server", "allowed_hosts"): "lets the proxy answer under the names {}",
    ("server", "allowed_origins"): "lets web pages from {} use the proxy",
}


class Risk(NamedTuple):
    section: Section
    setting: str
    effect: str

    def __str__(self) -> str:
        return f"[{self.section}] {self.setting} {self.effect}."


def risks_of(path: Path, tables: Mapping[str, Any], models: Sequence[Entry]) -> Iterator[Risk]:
    """The settings that could send a key or a prompt elsewhere, or open the sandbox or the proxy."""
    for entry in models:
        yield from _entry_risks(entry)
    for (section, setting), effect in _LOOSENING.items():
        if value := tables.get(section, {}).get(setting):
            yield Risk(
                section, setting, effect.format(", ".join(value) if isinstance(value, list) else value)
            )
    folder = path.absolute().parent.resolve()
    project = tables.get("verify", {}).get("project", "")
    if project.startswith("~") or not (folder / project).resolve().is_relative_to(folder):
        yield Risk("verify", "project", f"lets tests and answers read {project}")
    if not is_loopback(host := tables.get("server", {}).get("host", "localhost")):
        yield Risk("server", "host", f"opens the proxy to the network at {host}")
    if _is_remote_database(tables.get("ledger", {}).get("url", "")):
        yield Risk("ledger", "url", "sends your records and database password to another machine")


def _entry_risks(entry: Entry) -> Iterator[Risk]:
    sent = f"your prompts and {entry.api_key_env}" if entry.api_key_env else "your prompts"
    if "://" in entry.model:  # litellm takes an address in place of some providers' model names
        yield Risk("models", "model", f"of {entry.name} sends your prompts and key to {entry.model}")
    elif entry.api_base is not None:
        if not is_loopback(host := urlsplit(entry.api_base).hostname or ""):
            yield Risk("models", "api_base", f"of {entry.name} sends {sent} to {host}")
    elif entry.api_key_env not in (None, Entry(name=entry.name, model=entry.model).key_variable):
        yield Risk("models", "api_key_env", f"of {entry.name} sends {sent} to {entry.provider}")


def _is_remote_database(url: str) -> bool:
    if not url.startswith(("postgresql://", "postgres://")):
        return False
    try:
        # libpq gives `#` no meaning, and takes several hosts, also as parameters.
        parts = urlsplit(url, allow_fragments=False)
    except ValueError:
        return True
    query = parse_qs(parts.query)
    hosts = [parts.hostname or "", *query.get("host", ()), *query.get("hostaddr", ())]
    is_ambiguous = url.count("@") > 1 or "@" in parts.query or "," in url or "service" in query
    return is_ambiguous or not all(not host or host[0] == "/" or is_loopback(host) for host in hosts)


def is_trusted(path: Path, tables: Mapping[str, Any]) -> bool:
    record = _record(path)
    return record.is_file() and record.read_bytes() == _digest(tables)


def trust(path: Path, tables: Mapping[str, Any]) -> None:
    """Trust holds for these settings in this place, and ends when one of them changes."""
    record = _record(path)
    record.parent.mkdir(parents=True, exist_ok=True)
    replace_file(record, _digest(tables))


def revoke(path: Path) -> None:
    _record(path).unlink(missing_ok=True)


def _record(path: Path) -> Path:
    # A link to a trusted file is not trusted, since relative paths would start from the link's folder.
    place = path.absolute().parent.resolve() / path.name
    return data_dir() / "trusted" / digest(bytes(place), 64)


def _digest(tables: Mapping[str, Any]) -> bytes:
    return digest(json.dumps(tables, sort_keys=True, default=str), 64).encode()
