"""What the clients' set-ups have in common."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from specroute.launching.connection import Connection


class Order(NamedTuple):
    program: str
    arguments: Sequence[str]
    """The user's."""
    folder: Path
    """Only this user can read it, and it is deleted when the client ends."""
    connection: Connection | None
    """None if the client is to use its own login."""

    def write(self, name: str, content: object) -> str:
        path = self.folder / name
        path.write_text(json.dumps(content), encoding="utf-8")
        return str(path)


class Setup(NamedTuple):
    arguments: list[str]
    """Every user of the machine can see these, so the key is never among them."""
    environment: dict[str, str | None]
    """None takes a variable away."""


def take_option(arguments: Sequence[str], *names: str) -> tuple[list[str], list[str]]:
    """The values that an option is given, and the arguments without it."""
    values, rest, words = [], [], iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            rest += [word, *words]
        elif name in names and equals:
            values.append(value)
        elif word in names and (following := next(words, None)) is not None:
            values.append(following)
        elif word[:2] in names and len(word) > 2:
            values.append(word[2:])
        else:
            rest.append(word)
    return values, rest


def read_object(path: Path) -> dict[str, Any]:
    """A client's settings. It is for the client to complain of a file that it cannot read."""
    try:
        settings = json.loads(read_text(path))
    except (SpecrouteError, OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def calls_specroute(settings: object, command: str) -> bool:
    """Whether any part of these settings runs `specroute COMMAND`, from a place where it still is."""
    for line in _commands(settings):
        if re.search(rf"specroute['\"]? {command}\b", line):
            try:
                program = shlex.split(line)[0]
            except ValueError:
                continue
            if not Path(program).is_absolute() or shutil.which(program):
                return True
    return False


def _commands(settings: object) -> Iterator[str]:
    if isinstance(settings, dict):
        if isinstance(settings.get("command"), str):
            yield settings["command"]
        settings = list(settings.values())
    if isinstance(settings, list):
        for part in settings:
            yield from _commands(part)
