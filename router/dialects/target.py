"""What a dialect needs to know of the model that a request is prepared for."""

from collections.abc import Callable
from typing import NamedTuple


class Target(NamedTuple):
    model: str
    """The model's name at its provider."""
    issuer: str
    """Equal for models that can read each other's signed reasoning; empty to send none."""
    signers: frozenset[str]
    """Whose signatures it can verify: claude, gemini, openrouter, openai."""
    decrypts: Callable[[str], bool]
    """Whether it issued this encrypted content; with an empty one, whether it stores the conversation."""
    keeps_order: bool
    """Its dialect can hold a turn's thinking, texts and calls in any order, which chat cannot."""
    marks_effort: bool = False
    """It takes markers that change the effort in the middle of a conversation."""
    stale_items: int = 0
    """It has refused the signatures in so many items at the start of the history."""

    @property
    def unsigned(self) -> "Target":
        """The same model, to be sent no signed reasoning."""
        return self._replace(issuer="", signers=frozenset())

    @property
    def is_claude(self) -> bool:
        return "claude" in self.model.lower()
