"""Which project a call is about. Like the entry, it loads nothing."""

import os


def project_folder(cwd: str) -> str:
    """The repository that holds `cwd`, or else the folder that the client was started in."""
    folder = cwd
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            start = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
            return start if os.path.join(cwd, "").startswith(os.path.join(start, "")) else cwd
    return folder


def relative(path: str, cwd: str, root: str) -> str:
    """From `root`, so that the name of a folder above the project says nothing about the file."""
    return os.path.relpath(os.path.join(cwd, path), root).replace(os.sep, "/")
