"""One line per request, as key=value pairs. It holds no prompt, no answer and no key."""

import json
import re
import sys
import time
from contextlib import suppress
from functools import lru_cache

from proxy.exchange import Exchange
from router.ledger.history import HARNESS_ERROR

TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%z"

_PLAIN = re.compile(r"[\w./:,-]+", re.ASCII)


def log_request(exchange: Exchange) -> None:
    decision, attempts = exchange.decision, exchange.attempts
    cost_usd, input_tokens, output_tokens, failed_calls = 0.0, 0, 0, []
    for attempt in attempts:
        cost_usd += attempt.cost_usd
        input_tokens += attempt.input_tokens
        output_tokens += attempt.output_tokens
        if attempt.error and attempt.error not in ("cancelled", HARNESS_ERROR):
            failed_calls.append(f"{attempt.entry}:{attempt.error}")
    move = decision and decision.progress and decision.progress.new_move
    weakened = decision.activity.weakened_counts if decision and decision.activity.weakenings else None
    fields = {
        "method": exchange.method,
        "path": _quoted(exchange.path),
        "status": exchange.status,
        "ms": round((time.monotonic() - exchange.started_at) * 1000),
        "decision": decision and decision.id,
        "policy": decision and _quoted(decision.policy),
        "entry": exchange.entry and _quoted(exchange.entry),
        "rung": exchange.response_headers.get("x-specroute-rung"),
        "moved_from": move and _quoted(move.source),
        "test_changed": ",".join(f"{kind}:{count}" for kind, count in weakened.items()) if weakened else None,
        "findings": exchange.response_headers.get("x-specroute-findings") or None,
        "verdict": exchange.verdict,
        "input_tokens": input_tokens or None,
        "output_tokens": output_tokens or None,
        "cost_usd": f"{cost_usd:.6f}" if cost_usd else None,
        "failed_calls": _quoted(",".join(failed_calls)) if failed_calls else None,
        "error": exchange.error and _quoted(exchange.error),
    }
    line = " ".join([f"{key}={value}" for key, value in fields.items() if value is not None])
    # Through `logging`, this one line would take a twentieth of a request's CPU time.
    with suppress(OSError):
        sys.stderr.write(f"{_time_text(int(time.time()))} INFO {line}\n")


@lru_cache(maxsize=1)
def _time_text(second: int) -> str:
    return time.strftime(TIME_FORMAT, time.localtime(second))


def _quoted(text: str) -> str:
    text = text[:200]
    return text if _PLAIN.fullmatch(text) else json.dumps(text)
