"""Find the conversation that a request carries on. On a miss, its history is read from the start."""

from collections.abc import Hashable
from typing import Any

from router.conversations.cache import SizedCache
from router.conversations.conversation import INSTRUCTING, Conversation
from router.conversations.history import Head
from router.dialects.encoding import text_of

_CACHED_CHARACTERS = 48_000_000
_ITEM_OVERHEAD = 1000
# A short conversation takes far more memory than its text, and is quick to read again.
_LEAST_SIZE = _CACHED_CHARACTERS // 256
_WITH_ONE_OPENING = 8
_OPENING_CHARACTERS = 400


class ConversationStore:
    """Safe to share between threads. A history is compared in full, so remembering never changes a result."""

    def __init__(self) -> None:
        self._by_opening: SizedCache[list[Conversation]] = SizedCache(_CACHED_CHARACTERS)

    def take(self, key: Hashable, head: Head, items: list[Any]) -> Conversation | None:
        """One that has read the start of `items`. It belongs to the caller until it is put back."""
        known = self._by_opening.pop(key) or []
        if found := _carried_on(known, head, items):
            known.remove(found)
        self._keep(key, known)
        return found

    def put(self, key: Hashable, conversation: Conversation, size: int | None) -> None:
        history = conversation.history
        size = (size or history.characters) + _ITEM_OVERHEAD * len(history.items)
        conversation.size = max(size, _LEAST_SIZE)
        self._keep(key, [conversation, *(self._by_opening.pop(key) or ())][:_WITH_ONE_OPENING])

    def _keep(self, key: Hashable, known: list[Conversation]) -> None:
        if known:
            self._by_opening.put(key, known, sum([each.size for each in known]))


def _carried_on(known: list[Conversation], head: Head, items: list[Any]) -> Conversation | None:
    for conversation in known:
        if conversation.history.is_start_of(head, items):
            return conversation
    for conversation in known:
        if conversation.rewind_to_start_of(head, items):
            return conversation
    return None


def opening_of(items: list[Any]) -> str:
    """The part of a conversation's key that keeps most of a client's conversations apart."""
    for item in items:
        if isinstance(item, dict) and item.get("role") not in INSTRUCTING:
            return text_of(item.get("content"))[-_OPENING_CHARACTERS:]
    return ""
