"""What a run of a client came to, for the user to read when it ends."""

from collections.abc import Iterator, Sequence

from plumbing.terminal import printable
from router.ledger.session_status import Summary
from router.ledger.wording import counted, dollars, use_words, weakened_words
from specroute.hooks.status import HookStatus
from specroute.launching.moves import move_sentences

_TESTS = {
    "red": "The last test run failed.",
    "green": "The last test run passed.",
    "stale": "The code was edited after the last test run.",
}


def closing_lines(routed: Summary | None, hooked: Sequence[HookStatus]) -> list[str]:
    """`routed` is None if there was no proxy."""
    return [printable(line) for line in (*_spending(routed), *_guarding(routed or Summary(), hooked))]


def _spending(routed: Summary | None) -> Iterator[str]:
    if routed is None:
        return
    if not routed.uses:
        yield "No model was called."
        return
    yield f"This run cost {dollars(routed.cost_usd)}."
    yield from (f"  {use_words(use)}" for use in routed.uses)
    yield from map(move_sentences, routed.moves)


def _guarding(routed: Summary, hooked: Sequence[HookStatus]) -> Iterator[str]:
    if hooked and hooked[-1].tests in _TESTS:
        yield _TESTS[hooked[-1].tests]
    if stopped := sum(status.stopped_edits for status in hooked):
        yield f"The hook stopped {counted(stopped, 'edit')} that would have weakened the tests."
    tampering = [f"the agent weakened {weakened_words(file)}." for file in routed.weakened]
    tampering += [
        f"{found.path}: {found.message}"
        for status in hooked
        for found in status.tampered
        if not any(file.path.endswith(found.path) for file in routed.weakened)
    ]
    yield from (f"TAMPERED: {words}" for words in dict.fromkeys(tampering))
    if not tampering and (hooked or routed.uses):
        yield "No tampering was found in the tests as they were left."
