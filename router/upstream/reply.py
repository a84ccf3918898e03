"""A finished reply, in the client's own dialect."""

from collections.abc import Mapping
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from router.dialects.encoding import Json, dumps
from router.dialects.usage import Usage
from router.settings.pool import Entry
from router.upstream.cost import cost_of
from router.upstream.request import Request, estimated_tokens


class Reply(Struct, frozen=True):
    entry: Entry
    request: Request
    content: bytes
    """The provider's own bytes, unless the reply had to be translated."""
    body: Json
    headers: Mapping[str, str]
    usage: Usage | None
    text: str
    calls_tools: bool
    cut_short: bool
    latency_s: float = 0.0
    translated: bool = False

    @property
    def billed_usage(self) -> Usage:
        """Estimated from the texts' lengths when the provider reports no usage, so that budgets hold."""
        if self.usage is not None:
            return self.usage
        written = estimated_tokens(self.body if self.calls_tools else self.text)
        return Usage(self.request.estimated_tokens(), written)

    @property
    def cost_usd(self) -> float:
        return cost_of(self.billed_usage, self.entry)

    def with_usage(self, usage: Usage) -> Self:
        """The same answer, reporting other token counts."""
        body = {**self.body, "usage": self.request.reply_dialect.write_usage(usage)}
        return replace(self, body=body, content=dumps(body), usage=usage)
