"""Many streams open at once, then many requests: is any lost or mixed up, and does memory stay flat?"""

import argparse
import asyncio
import sqlite3
from contextlib import closing

import uvloop
from tabulate import tabulate
from tqdm import tqdm

from plumbing.errors import SpecrouteError
from scripts.speed.proxy.gateways import Bench, Call, Gateway
from scripts.speed.proxy.workload import tag, tool_turn

_CHUNKS = 50
_READINGS = 5
_TURNS_PER_FILE = 10
_AT_ONCE = 32


def _recorded_attempts(gateway: Gateway) -> int:
    with closing(sqlite3.connect(gateway.folder / "ledger.sqlite3")) as ledger:
        return int(ledger.execute("SELECT COUNT(*) FROM attempts WHERE error IS NULL").fetchone()[0])


async def _endure(streams: int, requests: int) -> list[tuple[str, float, int]]:
    """`Gateway.send` checks every answer against its request."""
    with Bench() as bench:
        await bench.start_model()
        gateway = await bench.specroute()
        rows = []
        at_the_start = 1  # the request that showed the proxy to be up

        async def read_off(after: str) -> None:
            megabytes = gateway.megabytes()
            await asyncio.sleep(2)
            rows.append((after, megabytes, _recorded_attempts(gateway) - at_the_start))

        await read_off("starting")
        # The model finishes none of these until all of them are open.
        calls = [
            Call(tool_turn(n, tag(n, _CHUNKS, streams), stream=True), n, _CHUNKS) for n in range(streams)
        ]
        await gateway.send(calls, at_once=streams)
        await read_off(f"{streams:,} streams open at once")
        for reading in range(_READINGS):
            numbers = range(requests * reading // _READINGS, requests * (reading + 1) // _READINGS)
            turns = (Call(tool_turn(n // _TURNS_PER_FILE, tag(n)), n) for n in tqdm(numbers, disable=None))
            await gateway.send(turns, _AT_ONCE)
            await read_off(f"{numbers.stop:,} requests")
        return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.speed.proxy.endurance", description=__doc__)
    parser.add_argument("--streams", type=int, default=500, metavar="N")
    parser.add_argument("--requests", type=int, default=100_000, metavar="N")
    args = parser.parse_args()
    try:
        rows = uvloop.run(_endure(args.streams, args.requests))
    except (SpecrouteError, OSError) as error:
        parser.exit(2, f"{error}\n")
    print(
        tabulate(rows, ("after", "memory, MB", "answers in the ledger"), "github", floatfmt=".0f", intfmt=",")
    )
    print("\nEvery request got its own answer, whole.")


if __name__ == "__main__":
    main()
