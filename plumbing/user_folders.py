"""Where specroute keeps a user's files."""

import os


def user_folder(own_variable: str, xdg_variable: str, default: str) -> str:
    base = os.environ.get(xdg_variable) or os.path.join(os.path.expanduser("~"), default)
    return os.environ.get(own_variable) or os.path.join(base, "specroute")


def cache_folder() -> str:
    return user_folder("SPECROUTE_CACHE_DIR", "XDG_CACHE_HOME", ".cache")
