"""What the store of conversations keeps."""

from router.conversations.conversation import Conversation
from router.conversations.history import Head, History
from router.conversations.linting import FileLinter
from router.conversations.store import ConversationStore
from router.settings.config import LintSettings


def test_of_many_short_conversations_only_the_latest_are_kept():
    store, head, linter = ConversationStore(), Head(None, ()), FileLinter(LintSettings())
    for number in range(400):
        store.put(number, Conversation(History(head, linter)), size=100)
    kept = [number for number in range(400) if store.take(number, head, [])]
    assert 200 < len(kept) <= 256 and kept[-1] == 399
