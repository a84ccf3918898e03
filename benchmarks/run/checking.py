"""Verify many answers through joblib: on threads here, or on the workers of a Dask cluster."""

import atexit
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from plumbing.errors import SpecrouteError
from router.settings.config import VerifySettings
from router.solving.decoys import without_ignored_values
from router.solving.masking import Mask
from router.solving.task import Task
from router.verify.answers import extract_files
from router.verify.verdict import Verdict
from router.verify.verifier import Verifier

_CONNECT_SECONDS = 15
_starting_verifier = threading.Lock()


@dataclass(frozen=True)
class AnswerToCheck:
    test_source: str
    code: str
    test_path: str | None
    target: str | None

    def run(self, verifier: Verifier) -> Verdict:
        return verifier.verify(self.test_source, self.code, test_path=self.test_path, target=self.target)


@dataclass(frozen=True)
class HarvestedAnswerToCheck:
    """The reply changes a project from which the real module is gone."""

    test: Path
    module: str
    reply: str
    hidden: frozenset[Path]

    def run(self, verifier: Verifier) -> Verdict:
        try:
            placement = verifier.locate(self.test, self.module)
            files = placement.files(extract_files(self.reply, self.module))
        except SpecrouteError as error:
            return Verdict("error", error=str(error))
        verdict = verifier.check(self.test, self.module, files, self.hidden)
        task = Task(self.test, placement.demands.source, placement, self.hidden)
        return Mask(task).hide_failures(without_ignored_values(task, verifier, verdict, self.test, files))


AnyCheck = AnswerToCheck | HarvestedAnswerToCheck
Checker = Callable[[Sequence[AnyCheck]], Iterator[tuple[int, Verdict]]]
"""Gives each check's position and verdict as soon as it is known."""


@contextmanager
def local_checker(settings: VerifySettings, *, needs_harness: bool = True) -> Iterator[Checker]:
    with closing(Verifier(settings)) as verifier, parallel_config("threading", n_jobs=settings.workers):
        if needs_harness:
            verifier.start()
        yield partial(_check_all, lambda position, check: (position, check.run(verifier)))


@contextmanager
def dask_checker(settings: VerifySettings, address: str) -> Iterator[Checker]:
    try:
        from distributed import Client
    except ImportError:
        raise SpecrouteError("--dask needs the extra: pip install 'specroute[dask]'") from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS))
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            client.run(_start_worker, settings)
        except (OSError, ValueError, ImportError) as error:
            raise SpecrouteError(f"cannot use the Dask cluster at {address}: {error}") from error
        stack.enter_context(parallel_config("dask", n_jobs=-1))
        yield partial(_check_on_cluster, settings)


def _check_all(
    check_one: Callable[[int, AnyCheck], tuple[int, Verdict]], checks: Sequence[AnyCheck]
) -> Iterator[tuple[int, Verdict]]:
    # Batches would hold back verdicts that a kill then loses.
    parallel = Parallel(return_as="generator_unordered", batch_size=1)
    yield from parallel(delayed(check_one)(*numbered) for numbered in enumerate(checks))


def _check_on_cluster(settings: VerifySettings, checks: Sequence[AnyCheck]) -> Iterator[tuple[int, Verdict]]:
    from distributed import KilledWorker

    try:
        yield from _check_all(partial(_check_on_worker, settings), checks)
    except (KilledWorker, CancelledError, OSError) as error:
        raise SpecrouteError(f"the Dask cluster failed; run again to continue: {error!r}") from error


def _check_on_worker(settings: VerifySettings, position: int, check: AnyCheck) -> tuple[int, Verdict]:
    with _starting_verifier:
        verifier = _workers_verifier(settings)
    return position, check.run(verifier)


def _start_worker(settings: VerifySettings) -> None:
    """Show a worker that lacks Node or the sandbox before anything is spent."""
    with _starting_verifier:
        _workers_verifier(settings).start()


@cache
def _workers_verifier(settings: VerifySettings) -> Verifier:
    """One for each worker process, so that its Jest stays warm from one answer to the next."""
    verifier = Verifier(settings)
    atexit.register(verifier.close)
    return verifier
