"""Read many logs: from the cache where it can, else on all cores, and count each call once."""

import gc
import os
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from agent_session.sources.log_files import Log
from benchmarks.audit.cache import Cache, setup_stamp
from benchmarks.audit.conversation import Conversation
from benchmarks.audit.copies import repeated_calls
from benchmarks.audit.job import Job
from plumbing.errors import SpecrouteError

_BYTES_FOR_A_PROCESS = 8 << 20


@dataclass(frozen=True)
class Options:
    config_path: str | None = None
    since: float = 0.0
    with_timelines: bool = False
    uses_cache: bool = True


def scan(logs: Sequence[Log], options: Options) -> list[Conversation]:
    """Each log is read whole, which can be cached. Those that hold calls that do not count are read again."""
    since, setup = options.since, setup_stamp(options.config_path)
    recent = [log for log in logs if not (since and all(file.ended_before(since) for file in log))]
    cache = Cache(setup, options.uses_cache)
    try:
        conversations = _summaries([Job(log) for log in recent], cache, options, setup)
        repeated, again = repeated_calls(conversations), {}
        for index, each in enumerate(conversations):
            is_cut = each.began < since <= each.ended
            if is_cut or (index in repeated and since <= each.ended):
                again[index] = Job(recent[index], since * is_cut, frozenset(repeated.get(index, ())))
        for index, each in zip(again, _summaries([*again.values()], cache, options, setup), strict=True):
            conversations[index] = each
    finally:
        cache.close({log[0].path for log in logs})
    return [each for each in conversations if each.ended >= since or each.client is None]


def _summaries(jobs: Sequence[Job], cache: Cache, options: Options, setup: str) -> list[Conversation]:
    found = [cache.get(job, options.with_timelines) for job in jobs]
    # The largest go first, so that none is left to run alone at the end.
    missing = sorted((n for n, each in enumerate(found) if each is None), key=lambda n: -jobs[n].size)
    if missing:
        from tqdm import tqdm

        total = sum(jobs[n].size for n in missing)
        tqdm.monitor_interval = 0  # Its thread would make it unsafe to fork.
        with tqdm(
            desc="Reading logs", total=total, unit="B", unit_scale=True, disable=None, leave=False
        ) as bar:
            for n, conversation in zip(
                missing, _read([jobs[n] for n in missing], options, setup), strict=True
            ):
                cache.put(jobs[n], conversation)
                conversation.timeline = conversation.timeline if options.with_timelines else []
                found[n] = conversation
                bar.update(jobs[n].size)
    return list(filter(None, found))


def _read(jobs: Sequence[Job], options: Options, setup: str) -> Iterator[Conversation]:
    # These take most of a second to import, which a run from the cache need not pay.
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    from benchmarks.audit.pools import pools_of
    from benchmarks.audit.reading import read_conversation

    pools_of(options.config_path, setup)  # A mistake in the configuration is reported once, from here.
    read = partial(read_conversation, config_path=options.config_path, setup=setup)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(jobs), sum(job.size for job in jobs) // _BYTES_FOR_A_PROCESS)
    if workers < 2:
        yield from map(read, jobs)
        return
    gc.freeze()  # The workers then neither search nor copy what they inherit.
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield from pool.map(read, jobs)
    except BrokenProcessPool:
        raise SpecrouteError(
            "A process that read the logs was stopped, perhaps for lack of memory."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()
