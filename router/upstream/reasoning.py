"""Says whose signed or encrypted reasoning an entry can read."""

import re
from collections import OrderedDict

from router.dialects.chat.history import signer_of
from router.dialects.encoding import Json, dumps, objects
from router.dialects.envelope import ENVELOPE, envelope_prefix
from router.dialects.target import Target
from router.settings.pool import Entry
from router.upstream.endpoints import is_openrouter, model_id, origin, serves_responses
from router.upstream.request import Request

_REMEMBERED_REFUSALS = 256
_SEAL = re.compile(
    rb'"(?:signature|encrypted_content|data|thought_signature)":"[^"]+|__thought__[^"]+|"id":"rs_[^"]+'
)
_REMEMBERED_ISSUERS = 20_000
_SIGNERS = ("claude", "gemini", "openrouter", "openai")


def sealed_by(item: Json) -> str | None:
    """Whose signed or encrypted state a message or an item of any dialect carries, as `accepts` takes it."""
    is_reply = item.get("role") == "assistant"
    if not is_reply and "encrypted_content" not in item:
        return None
    blocks = objects(item.get("content")) if is_reply else []
    for content in (item.get("encrypted_content"), *(block.get("signature") for block in blocks)):
        if isinstance(content, str) and content.startswith(ENVELOPE):
            return content[: content.rfind(".") + 1]
    if item.get("encrypted_content"):
        return "openai"
    return signer_of(item) if is_reply else None


def accepts(entry: Entry, kind: str) -> bool:
    """Whether the entry may have issued this kind of seal."""
    if kind.startswith(ENVELOPE):
        return kind == envelope_prefix(origin(entry))
    if kind == "openai":
        return serves_responses(entry)
    if is_openrouter(entry):
        return kind == "openrouter"
    return kind in entry.model.lower() or (kind, entry.provider) == ("claude", "anthropic")


class Issuers:
    """Who issued recent encrypted reasoning. The content does not say, and passes through unmarked."""

    def __init__(self) -> None:
        self._origins: OrderedDict[int, str] = OrderedDict()
        self._refused: OrderedDict[tuple[str, int, int], None] = OrderedDict()
        """The last seal of each history that was refused: by whom, at which index, and its hash."""

    def remember(self, entry: Entry, items: list[Json]) -> None:
        for item in items:
            if isinstance(content := item.get("encrypted_content"), str):
                self._origins[hash(content)] = origin(entry)
        while len(self._origins) > _REMEMBERED_ISSUERS:
            self._origins.popitem(last=False)

    def remember_refusal(self, entry: Entry, request: Request) -> None:
        """The client will send these signatures again on every turn. Those that come after them are sound."""
        for index, item in reversed(list(enumerate(request.history))):
            if request.dialect.is_reply(item) and (seals := _SEAL.findall(dumps(item))):
                self._refused[origin(entry), index, hash(tuple(seals))] = None
                break
        if len(self._refused) > _REMEMBERED_REFUSALS:
            self._refused.popitem(last=False)

    def refused_before(self, entry: Entry, request: Request) -> int:
        """How many items at the start of the history hold signatures that this provider has refused."""
        if not self._refused:
            return 0
        history, issuer = request.history, origin(entry)
        places = {index for by, index, _ in self._refused if by == issuer and index < len(history)}
        for index in sorted(places, reverse=True):
            if (issuer, index, hash(tuple(_SEAL.findall(dumps(history[index]))))) in self._refused:
                return index + 1
        return 0

    def target(self, entry: Entry, chosen: Entry, keeps_order: bool) -> Target:
        """What names no issuer is taken to be from `chosen`, if that entry could have issued it."""
        issuer, holder = origin(entry), origin(chosen)
        stays = issuer == holder
        signers = {kind for kind in _SIGNERS if accepts(entry, kind) and (stays or not accepts(chosen, kind))}
        if not keeps_order:
            signers.discard("openai")  # its reasoning has no place in chat

        def decrypts(content: str) -> bool:
            return self._origins.get(hash(content), holder) == issuer

        return Target(model_id(entry), issuer, frozenset(signers), decrypts, keeps_order)
