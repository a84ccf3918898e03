"""Where specroute keeps a user's files."""

from pathlib import Path

from plumbing.user_folders import cache_folder, user_folder


def cache_dir() -> Path:
    """Files that can be made again, such as the Jest harness."""
    return Path(cache_folder())


def data_dir() -> Path:
    """Files that cannot be made again, such as the ledger."""
    return Path(user_folder("SPECROUTE_DATA_DIR", "XDG_DATA_HOME", ".local/share"))
