"""A session's moves, in the words in which the user is told of them."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from router.ledger.session_status import read_moves, read_summary
from router.ledger.task_report import Move
from router.ledger.wording import move_words
from specroute.hooks.journal import session_folder
from specroute.launching.ledger_location import ledger_url

# A resumed session is not told of what happened long ago.
_NEWS_SECONDS = 3600
_LOOK_SECONDS = 0.5


def move_sentences(move: Move) -> str:
    words = move_words(move) + ("" if move.price_usd > 0 else " The move itself cost nothing.")
    return printable(words[0].upper() + words[1:])


def untold_moves(session: str) -> list[str]:
    """Hooks run side by side, so a move belongs to the one call that creates its mark."""
    untold = []
    with suppress(SpecrouteError, OSError):
        for moved_at, move in read_moves(ledger_url(), session, time.time() - _NEWS_SECONDS):
            os.makedirs(folder := session_folder(session), mode=0o700, exist_ok=True)
            mark = os.path.join(folder, f"told-{moved_at}-{move.number}")
            with suppress(FileExistsError), open(mark, "x"):
                untold.append(f"specroute: {move_sentences(move)}")
    return untold


@contextmanager
def telling_moves(url: str | None, launch: str, tell: Callable[[list[str]], None]) -> Iterator[None]:
    """For a client that has no hooks, and shares its lines of the terminal with the launcher."""
    is_over = threading.Event()

    def watch() -> None:
        told = 0
        while not is_over.wait(_LOOK_SECONDS):
            with suppress(SpecrouteError):
                if untold := read_summary(url, launch).moves[told:]:
                    tell([move_sentences(move) for move in untold])
                    told += len(untold)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
