"""Where the hook keeps what it knows of a session. It loads nothing, because every call comes through here.

A client makes several calls at once, so facts are only ever appended, one to a line.
"""

import os

from plumbing.user_folders import cache_folder

_MAX_NAME = 100


def sessions_folder() -> str:
    return os.path.join(cache_folder(), "hook-1")


def session_folder(session_id: str) -> str:
    """The id is the client's text, so anything but a plain one is replaced by its digest."""
    if not (session_id.isascii() and session_id.replace("-", "").replace("_", "").isalnum()) or (
        len(session_id) > _MAX_NAME
    ):
        from plumbing.digest import digest

        session_id = digest(session_id)
    return os.path.join(sessions_folder(), session_id)


def journal_path(session_id: str) -> str:
    return os.path.join(session_folder(session_id), "journal.jsonl")


def append(session_id: str, line: str) -> None:
    os.makedirs(session_folder(session_id), mode=0o700, exist_ok=True)
    with open(journal_path(session_id), "ab", buffering=0) as file:
        file.write(f"\n{line}".encode())  # A line that a crash cut short then spoils no other.
