"""Run the proxy on uvicorn, in one process or several."""

import errno
import gc
import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from plumbing.errors import SpecrouteError
from proxy.app import create_app
from proxy.metrics import SHARED_FOLDER_VARIABLE
from proxy.request_log import TIME_FORMAT
from proxy.services import Services
from router.service import Router
from router.settings.config import Config, ServerSettings

_BACKLOG = 2048
# Longer than clients and load balancers keep an idle connection, so that it is never closed under a request.
_IDLE_CONNECTION_SECONDS = 120
_WORKER_PING_SECONDS = 60
_OBJECTS_BETWEEN_COLLECTIONS = 20_000

log = logging.getLogger("specroute.proxy")


def serve(config: Config, ready: Callable[[str, Router], None] = lambda _address, _router: None) -> None:
    """Serve until SIGTERM or Ctrl+C, then let open requests finish. `ready` gets the bare address."""
    _log_to_stderr()
    _raise_open_file_limit()
    services = Services(config)
    with _listen(config.server) as listener, services:
        announce = partial(_announce, services.router, listener, ready)
        if config.server.workers == 1:
            _serve_here(services, listener, announce)
            return
        announce()
        # Starting them once has shown any mistake in the set-up.
        services.close()
        _serve_in_workers(config, listener)


def _serve_here(services: Services, listener: socket.socket, announce: Callable[[], None]) -> None:
    server = uvicorn.Server(_uvicorn_config(partial(_app, services), services.config.server))
    # After draining, uvicorn raises the signal again, which would kill us before the ledger is flushed.
    signal.signal(signal.SIGTERM, server.handle_exit)
    announce()
    server.run([listener])


def _serve_in_workers(config: Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="specroute-metrics-") as folder:
        os.environ[SHARED_FOLDER_VARIABLE] = folder
        supervisor = Multiprocess(_uvicorn_config(partial(_worker_app, config), config.server), [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise SpecrouteError("a worker could not start; the lines above say why")


def _worker_app(config: Config) -> ASGIApp:
    _log_to_stderr()
    try:
        services = Services(config)
        services.start()
    except SpecrouteError as error:
        log.error("%s", error)
        sys.exit(STARTUP_FAILURE)
    return _app(services)


def _app(services: Services) -> ASGIApp:
    app = create_app(services)
    # What is loaded by now lives as long as the process, so the collector need not visit it again.
    gc.freeze()
    # One lint allocates past the default threshold several times, and makes no cycles.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    return app


def _uvicorn_config(make_app: partial[ASGIApp], settings: ServerSettings) -> uvicorn.Config:
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=settings.workers,
        lifespan="on",
        ws="none",
        backlog=_BACKLOG,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_CONNECTION_SECONDS,
        timeout_graceful_shutdown=settings.drain_seconds,  # type: ignore[arg-type]
        timeout_worker_healthcheck=_WORKER_PING_SECONDS,
    )


def _listen(settings: ServerSettings) -> socket.socket:
    host = settings.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, settings.port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        advice = ". Choose another with --port." if error.errno == errno.EADDRINUSE else ""
        raise SpecrouteError(f"cannot listen on {host} port {settings.port}: {cause}{advice}") from None
    # Connections inherit this. Without it a small event waits for the client to acknowledge the last one.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(router: Router, listener: socket.socket, ready: Callable[[str, Router], None]) -> None:
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("specroute is serving at %s/v1", address)
    for entry in router.config.models:
        if not entry.has_key():
            log.warning("%s is left out until %s is set", entry.name, entry.key_variable)
        elif entry.prices is None:
            log.info("%s is a local server with no price, so it counts as free", entry.name)
    ready(address, router)


def _log_to_stderr() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt=TIME_FORMAT)
    logging.getLogger("specroute").setLevel(logging.INFO)


def _raise_open_file_limit() -> None:
    """Each stream holds two sockets, and many systems start a process with room for only 256 or 1,024."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = 10_240 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
