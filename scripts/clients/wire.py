"""Read a request as a provider's prompt cache does."""

from typing import Any

from router.dialects.encoding import as_parts, field_of
from tests.support.upstreams import Received


def history_of(request: Received) -> list[Any]:
    """Without cache marks, which move from turn to turn, and with each text as a block."""
    items = request.body.get("messages") or request.body["input"]
    return [
        _unmarked(item | {"content": as_parts(item["content"])} if "content" in item else item)
        for item in items
    ]


def efforts_of(request: Received) -> list[str]:
    """The one at the top of the request, then those of its markers."""
    holders = (request.body, *history_of(request))
    efforts = (field_of(each.get("output_config") or each.get("reasoning"), "effort") for each in holders)
    return list(filter(None, efforts))


def _unmarked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unmarked(each) for key, each in value.items() if key != "cache_control"}
    return [_unmarked(each) for each in value] if isinstance(value, list) else value
