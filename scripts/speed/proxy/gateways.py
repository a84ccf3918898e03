"""Start each gateway, with one worker, in front of the loopback model, and send it requests."""

import asyncio
import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil

from plumbing.errors import SpecrouteError
from scripts.speed.proxy import workload

_START_SECONDS = 180
_SPECROUTE = "import sys; from specroute.cli import main; sys.exit(main())"
_PRIORS = {"deepseek-v2.5": 0.14, "claude-3.5-sonnet": 3.0, "o1-preview": 15.0}
_ANSWERED = re.compile(rb"<(\d+)>")


@dataclass(frozen=True)
class Call:
    body: bytes
    number: int
    chunks: int = 1


@dataclass
class Gateway:
    name: str
    process: psutil.Process
    port: int
    headers: Mapping[str, str]
    folder: Path
    start_seconds: float = 0.0

    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes())

    def megabytes(self) -> float:
        return sum(process.memory_info().rss for process in self._processes()) / 2**20

    async def send(self, calls: Iterable[Call], at_once: int) -> None:
        """Make every call, and raise unless each gets its own answer, whole."""
        url, remaining = f"http://127.0.0.1:{self.port}/v1/chat/completions", iter(calls)
        headers = {"Content-Type": "application/json", **self.headers}

        async def keep_sending(session: aiohttp.ClientSession) -> None:
            for call in remaining:
                async with session.post(url, data=call.body) as response:
                    answer = await response.read()
                if _ANSWERED.findall(answer) != [b"%d" % call.number] * call.chunks:
                    raise SpecrouteError(f"{self.name} gave request {call.number} this: {answer[:500]!r}")

        async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=0)) as session:
            await asyncio.gather(*(keep_sending(session) for _ in range(at_once)))


class Bench(ExitStack):
    """Owns the loopback model and every gateway, and stops them on leaving."""

    async def start_model(self) -> None:
        model = await self._start("model", lambda port, _: _module("model", str(port)))
        self._upstream = f"http://127.0.0.1:{model.port}"

    async def bare(self) -> Gateway:
        return await self._start("bare aiohttp", lambda port, _: _module("bare", str(port), self._upstream))

    async def specroute(
        self, name: str = "specroute", model: str = "openai/model", python: Path = Path(sys.executable)
    ) -> Gateway:
        """Three entries, and the defaults: linting, routing, the request log and a SQLite ledger."""
        config = "".join(
            f'[[models]]\nname = "like-{prior}"\nmodel = "{model}"\nprior = "{prior}"\n'
            f'api_base = "{self._upstream}/v1"\ninput_price = {price}\noutput_price = {4 * price}\n'
            for prior, price in _PRIORS.items()
        )

        def command(port: int, folder: Path) -> list[str]:
            (folder / "specroute.toml").write_text(f'{config}[ledger]\nurl = "ledger.sqlite3"\n')
            return [str(python.absolute()), "-c", _SPECROUTE, "serve", f"--port={port}"]

        return await self._start(name, command)

    async def portkey(self, program: Path) -> Gateway:
        headers = {"x-portkey-provider": "openai", "x-portkey-custom-host": f"{self._upstream}/v1"}
        command = ["node", str(program.resolve()), "--headless"]
        return await self._start("Portkey", lambda port, _: [*command, f"--port={port}"], headers)

    async def litellm(self, program: Path) -> Gateway:
        parameters = {"model": "openai/model", "api_base": f"{self._upstream}/v1", "api_key": "unused"}
        key = f"sk-{secrets.token_hex(32)}"  # it refuses to start without one
        models = [{"model_name": "auto", "litellm_params": parameters}]
        config = {"model_list": models, "general_settings": {"master_key": key}}

        def command(port: int, folder: Path) -> list[str]:
            (folder / "config.yaml").write_text(json.dumps(config))
            return [str(program.absolute()), "--config=config.yaml", "--host=127.0.0.1", f"--port={port}"]

        return await self._start("LiteLLM proxy", command, {"Authorization": f"Bearer {key}"})

    async def _start(
        self,
        name: str,
        command: Callable[[int, Path], Sequence[str]],
        headers: Mapping[str, str] | None = None,
    ) -> Gateway:
        folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="specroute-speed-")))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "NODE_ENV": "production",
            "LITELLM_MODE": "PRODUCTION",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        started = time.monotonic()
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                command(port, folder), cwd=folder, env=environment, stdout=log, stderr=log
            )
        self.callback(process.wait)
        self.callback(process.terminate)
        signed = {"Authorization": "Bearer unused", **(headers or {})}
        gateway = Gateway(name, psutil.Process(process.pid), port, signed, folder)
        while process.poll() is None and time.monotonic() < started + _START_SECONDS:
            try:
                await gateway.send([Call(workload.tool_turn(0, workload.tag(0)), 0)], at_once=1)
            except aiohttp.ClientConnectorError:
                await asyncio.sleep(0.02)
            else:
                gateway.start_seconds = time.monotonic() - started
                return gateway
        raise SpecrouteError(f"{name} did not start:\n{(folder / 'log').read_text()[-2000:]}")


def _module(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-m", f"{__package__}.{name}", *arguments]
