"""Find the calls that stand in more than one log, because a conversation was forked, resumed or copied."""

from bisect import bisect_left
from collections.abc import Sequence

from benchmarks.audit.conversation import Conversation

_IDS_AT_ONCE = 20_000


def repeated_calls(conversations: Sequence[Conversation]) -> dict[int, set[int]]:
    """For a conversation's index, the calls that count in another: the one with the largest figures.

    Among equals that is the original. The ids are taken a range at a time, so that memory stays flat.
    """
    order = sorted(range(len(conversations)), key=lambda index: _originality(conversations[index]))
    ids = [memoryview(each.call_ids).cast("Q") for each in conversations]
    ranges = sum(map(len, ids)) // _IDS_AT_ONCE + 1
    repeated: dict[int, set[int]] = {}

    def size(index: int, call: int) -> int:
        return memoryview(conversations[index].call_sizes).cast("Q")[bisect_left(ids[index], call)]

    for number in range(ranges):
        low, high = (number << 64) // ranges, ((number + 1) << 64) // ranges
        owners: dict[int, int] = {}
        for index in order:
            for call in ids[index][bisect_left(ids[index], low) : bisect_left(ids[index], high)]:
                if (owner := owners.setdefault(call, index)) != index:
                    is_larger = size(index, call) > size(owner, call)
                    owners[call] = index if is_larger else owner
                    repeated.setdefault(owner if is_larger else index, set()).add(call)
    return repeated


def _originality(conversation: Conversation) -> tuple[float, bool, float]:
    """A copy keeps the times of its lines, and does not always name its parent."""
    return conversation.began, bool(conversation.parent), conversation.ended
