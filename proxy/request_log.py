"""One line per request, as key=value pairs. It holds no prompt, no answer and no key."""

import json
import logging
import re
import time

from proxy.exchange import Exchange

_PLAIN = re.compile(r"[\w./:,-]+", re.ASCII)

log = logging.getLogger("specroute.requests")


def log_request(exchange: Exchange) -> None:
    decision, usage = exchange.decision, exchange.usage
    fields = {
        "method": exchange.method,
        "path": _quoted(exchange.path),
        "status": exchange.status,
        "ms": round((time.monotonic() - exchange.started_at) * 1000),
        "decision": decision and decision.id,
        "policy": decision and _quoted(decision.policy),
        "entry": exchange.entry and _quoted(exchange.entry),
        "findings": exchange.response_headers.get("x-specroute-findings") or None,
        "verdict": exchange.verdict,
        "input_tokens": usage and usage.input_tokens,
        "output_tokens": usage and usage.output_tokens,
        "cost_usd": f"{exchange.cost_usd:.6f}" if exchange.cost_usd else None,
        "failed_calls": _quoted(",".join(exchange.failed_calls)) if exchange.failed_calls else None,
        "error": exchange.error and _quoted(exchange.error),
    }
    log.info(" ".join([f"{key}={value}" for key, value in fields.items() if value is not None]))


def _quoted(text: str) -> str:
    text = text[:200]
    return text if _PLAIN.fullmatch(text) else json.dumps(text)
