"""CPU, start-up time and memory of the proxy beside a bare pass-through, Portkey and LiteLLM's proxy."""

import argparse
import asyncio
import itertools
import os
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import uvloop
from tabulate import tabulate

from plumbing.errors import SpecrouteError
from scripts.speed.proxy.gateways import Bench, Call, Gateway
from scripts.speed.proxy.workload import conversation, pasted_file, tag, tool_turn

_WARM_UP_ROUNDS = 3  # Node compiles Portkey's code as it runs
_AT_ONCE = 8
_CHUNKS = 100
_STREAMS = 32
# The system reports CPU time in steps of 10 ms, so each reading covers many of them.
_CPU_SECONDS = 0.6
_LEDGER_FLUSH_SECONDS = 1.1

NEW, PASTED, LATER = "new file, ms", "new file, pasted, ms", "later turn, ms"
WHOLE, CHUNK, START, MEMORY = "30 turns, ms", "chunk, µs", "first reply, s", "memory, MB"
_WORK = {"new": NEW, "pasted": PASTED, "later": LATER, "conversation": WHOLE, "chunk": CHUNK}
_OURS, _TO_CLAUDE = "specroute", "specroute, to Claude"
_LOADS: Mapping[str, Callable[[int], Call]] = {
    NEW: lambda n: Call(tool_turn(n, tag(n)), n),
    PASTED: lambda n: Call(pasted_file(n, tag(n)), n),
    LATER: lambda n: Call(tool_turn(0, tag(n)), n),
    CHUNK: lambda n: Call(tool_turn(0, tag(n, _CHUNKS), stream=True), n, _CHUNKS),
}

Figures = dict[str, dict[str, float]]


async def _send_batch(gateway: Gateway, column: str, numbers: Iterator[int]) -> int:
    """Return how many requests, chunks or conversations it held."""
    if column == WHOLE:
        talks = [[Call(body, n) for body in conversation(n)] for n in itertools.islice(numbers, _AT_ONCE)]
        for same_turn in zip(*talks, strict=True):
            await gateway.send(same_turn, _AT_ONCE)
        return len(talks)
    batch, at_once = (_STREAMS, _STREAMS) if column == CHUNK else (80, _AT_ONCE)
    calls = [_LOADS[column](next(numbers)) for _ in range(batch)]
    await gateway.send(calls, at_once)
    return sum(call.chunks for call in calls)


async def _cpu_per_unit(gateway: Gateway, column: str, numbers: Iterator[int]) -> float:
    """Milliseconds, or microseconds per chunk with its share of the request."""
    before, count = gateway.cpu_seconds(), 0
    while gateway.cpu_seconds() - before < _CPU_SECONDS:
        count += await _send_batch(gateway, column, numbers)
    if gateway.name.startswith(_OURS):
        await asyncio.sleep(_LEDGER_FLUSH_SECONDS)  # so that writing the ledger is counted too
    return (gateway.cpu_seconds() - before) / count * (1e6 if column == CHUNK else 1e3)


async def _take_turns(
    gateways: list[Gateway], column: str, numbers: Iterator[int], rounds: int
) -> dict[str, list[float]]:
    """In turns, so that a busy moment on the machine hits all alike. One that fails gets no figure."""
    readings: dict[str, list[float]] = {gateway.name: [] for gateway in gateways}
    for gateway in gateways * rounds:
        try:
            if gateway.name in readings:
                readings[gateway.name].append(await _cpu_per_unit(gateway, column, numbers))
        except SpecrouteError as error:
            print(error, file=sys.stderr)
            del readings[gateway.name]
    return readings


async def _measure(args: argparse.Namespace) -> Figures:
    numbers = itertools.count(1)
    with Bench() as bench:
        await bench.start_model()
        gateways = [await bench.bare(), await bench.specroute()]
        gateways.append(await bench.specroute(_TO_CLAUDE, "anthropic/claude-sonnet-5-5"))
        gateways += [await bench.specroute("specroute, other", python=args.other)] if args.other else []
        gateways += [await bench.portkey(args.portkey)] if args.portkey else []
        gateways += [await bench.litellm(args.litellm)] if args.litellm else []
        for gateway in gateways:
            for _ in range(_WARM_UP_ROUNDS):
                await _cpu_per_unit(gateway, NEW, numbers)
        figures: Figures = {gateway.name: {} for gateway in gateways}
        for column in map(_WORK.__getitem__, args.work):
            print(f"measuring: {column}", file=sys.stderr)
            for name, readings in (await _take_turns(gateways, column, numbers, args.rounds)).items():
                figures[name][column] = statistics.median(readings)
        for gateway in gateways:
            figures[gateway.name] |= {START: gateway.start_seconds, MEMORY: gateway.megabytes()}
        return figures


def _print_tables(figures: Figures) -> None:
    ours = figures[_OURS]
    rows = [(name, *map(row.get, ours)) for name, row in figures.items()]
    print(tabulate(rows, ("gateway", *ours), "github", floatfmt=".4g", missingval="failed"), end="\n\n")
    ratios = [
        (name, *(row[column] / ours[column] if column in row else None for column in ours))
        for name, row in figures.items()
        if name != _OURS
    ]
    headers = ("as a multiple of specroute", *(column.rpartition(",")[0] for column in ours))
    print(tabulate(ratios, headers, "github", floatfmt=".2f", missingval="failed"))


def _leave_the_network() -> None:
    """Start again with loopback alone: Portkey listens on every address, and neither rival may call home."""
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise SpecrouteError("the rivals run in a network namespace, which needs Linux and bubblewrap")
    isolation = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    os.execv(bwrap, [bwrap, *isolation, sys.executable, *sys.orig_argv[1:], "--isolated"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.speed.proxy", description=__doc__)
    parser.add_argument("--portkey", type=Path, metavar="FILE", help="start-server.js of @portkey-ai/gateway")
    parser.add_argument("--litellm", type=Path, metavar="FILE", help="the litellm program of litellm[proxy]")
    parser.add_argument(
        "--other", type=Path, metavar="FILE", help="the python of another version of specroute"
    )
    parser.add_argument("--work", nargs="+", choices=_WORK, default=list(_WORK), help="what to measure")
    parser.add_argument("--rounds", type=int, default=7, metavar="N")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    try:
        if (args.portkey or args.litellm) and not args.isolated:
            _leave_the_network()
        _print_tables(uvloop.run(_measure(args)))
    except (SpecrouteError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
