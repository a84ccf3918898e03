"""Read specroute.toml as plain tables, for `lint-prompt` and the router alike."""

import os
from typing import Any

from plumbing.errors import ConfigError
from plumbing.files import read_text

CONFIG_NAME = "specroute.toml"
CONFIG_VERSION = 1


def config_path(given: str | os.PathLike[str] | None = None) -> str | None:
    """The given file, else the one in SPECROUTE_CONFIG, else `specroute.toml` here if there is one."""
    if chosen := given or os.environ.get("SPECROUTE_CONFIG"):
        return os.fspath(chosen)
    return CONFIG_NAME if os.path.exists(CONFIG_NAME) else None


def read_tables(path: str | os.PathLike[str]) -> dict[str, Any]:
    import tomllib  # most runs of lint-prompt have no configuration to read

    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    except RecursionError:
        raise ConfigError(f"{path}: nested too deeply to be a configuration") from None
    version = tables.get("version")
    if isinstance(version, int) and version > CONFIG_VERSION:
        raise ConfigError(f"{path}: version {version} is newer than this specroute reads; upgrade specroute")
    return tables
