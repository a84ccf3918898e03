"""Prometheus metrics. Labels come from the configuration or from fixed sets, never from a client."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from proxy.exchange import Exchange
from router.dialects.registry import DIALECTS
from router.ledger.recorder import Recorder

# prometheus_client reads this when it is imported, and then keeps each process's values in a file there.
SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_PATHS = frozenset(
    {
        *(f"/v1{dialect.path}" for dialect in DIALECTS.values()),
        "/v1/messages/count_tokens",
        "/v1/route",
        "/v1/feedback",
        "/v1/models",
        "/health",
        "/metrics",
    }
)
_SECONDS = (0.01, 0.05, 0.25, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640)

Tally = defaultdict[tuple[object, ...], float]
"""What a counter has yet to be told, by its labels."""


class Metrics:
    """For one event loop. Counts are kept as plain numbers until a scrape can see them."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._is_shared = SHARED_FOLDER_VARIABLE in os.environ
        self._tallies: list[tuple[Callable[..., Counter], Tally]] = []

        def counter(name: str, meaning: str, *labels: str) -> Tally:
            metric = Counter(f"specroute_{name}_total", meaning, labels, registry=registry)
            # Looking a series up takes longer than counting in it.
            self._tallies.append((cache(metric.labels) if labels else lambda: metric, defaultdict(float)))
            return self._tallies[-1][1]

        self._open = 0
        self._open_requests = Gauge(
            "specroute_open_requests",
            "POST requests being served.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        seconds = Histogram(
            "specroute_request_seconds",
            "Time to the last byte.",
            ["path"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._seconds = cache(seconds.labels)
        self._requests = counter("requests", "Requests that have ended.", "path", "status")
        self._answers = counter("answers", "Requests that a model answered.", "policy", "entry", "verdict")
        self._findings = counter("findings", "Requests whose test file broke a rule.", "rule")
        self._tokens = counter("tokens", "Tokens used.", "entry", "direction")
        self._cost = counter("cost_usd", "Money spent.", "entry")
        self._calls = counter("calls", "Calls to models, with fallbacks and escalations.", "entry", "verdict")
        self._dropped = counter("ledger_dropped", "Records that will never be written.")
        self._ledger_failures = counter("ledger_failures", "Writes to the ledger that failed.")
        self._dropped_so_far = self._ledger_failures_so_far = 0

    def set_open_requests(self, count: int) -> None:
        self._open = count
        if self._is_shared:
            self._open_requests.set(count)

    def count(self, exchange: Exchange) -> None:
        path = exchange.path if exchange.path in _PATHS else "other"
        self._requests[path, exchange.status] += 1
        self._seconds(path).observe(time.monotonic() - exchange.started_at)
        if decision := exchange.decision:
            for attempt in exchange.attempts:
                self._calls[attempt.entry, attempt.verdict] += 1
                self._tokens[attempt.entry, "input"] += attempt.input_tokens
                self._tokens[attempt.entry, "output"] += attempt.output_tokens
                self._cost[attempt.entry,] += attempt.cost_usd
            for labels in {(diagnostic.rule,) for diagnostic in decision.diagnostics}:
                self._findings[labels] += 1
            if exchange.entry is not None:
                self._answers[decision.policy, exchange.entry, exchange.verdict] += 1
        if self._is_shared:  # the next scrape may reach another worker
            self._publish()

    def follow(self, recorder: Recorder) -> None:
        """Catch up with the counts that the ledger's thread keeps."""
        dropped, failures = recorder.dropped, recorder.failures
        self._dropped[()] += dropped - self._dropped_so_far
        self._ledger_failures[()] += failures - self._ledger_failures_so_far
        self._dropped_so_far, self._ledger_failures_so_far = dropped, failures
        self._publish()

    def _publish(self) -> None:
        self._open_requests.set(self._open)
        for series, tally in self._tallies:
            while tally:
                labels, amount = tally.popitem()
                series(*labels).inc(amount)

    def render(self) -> bytes:
        """This process's values, or with several workers the sums of them all."""
        self._publish()
        folder = os.environ.get(SHARED_FOLDER_VARIABLE)
        if folder is None:
            return generate_latest(self._registry)
        _forget_dead_workers(Path(folder))
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


def _forget_dead_workers(folder: Path) -> None:
    """A killed worker's counters still count, but its requests are no longer open."""
    if os.name != "posix":
        return
    for gauges in folder.glob("gauge_livesum_*.db"):
        try:
            os.kill(int(gauges.stem.rpartition("_")[2]), 0)
        except ProcessLookupError:
            gauges.unlink(missing_ok=True)
