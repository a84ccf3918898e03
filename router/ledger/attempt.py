"""What the ledger is told about a call."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Attempt:
    """One call to one entry."""

    decision_id: str
    number: int
    """The call's place among those of its decision, from 0."""
    entry: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    latency_s: float = 0.0
    verdict: str = "unverified"
    """passed, failed, unverified, or error: the provider or the harness broke, which is no label."""
    error: str | None = None
    """A short code such as `timeout`; never a provider's text, which may quote the prompt."""
    saw_failures: bool = False
    """The call was shown an earlier answer's failures, so it is no first try."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    """Both are among the input tokens."""
    long_cache_write_tokens: int = 0
    """Those of the cache-write tokens that are kept for longer, at a higher price."""
    model: str | None = None
    effort: str | None = None
    """The reasoning effort that was sent, or None if it was left to the provider."""
