"""Read a command line so that a mistake in it can also be reported as JSON."""

import argparse
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NoReturn


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        try:
            super().error(message)
        except SystemExit as stop:
            stop.add_note(message)
            raise


def asks_for_json(words: Sequence[str]) -> bool:
    """Read from the words themselves, since they may not parse."""
    own = list(takewhile("--".__ne__, words))
    return "--json" in own or "--format=json" in own or ("--format", "json") in pairwise(own)
