"""Run the real `specroute serve` in its own process, on a free loopback port."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from pathlib import Path

from tests.support.needs import ROOT

SPECROUTE = [sys.executable, "-c", "import sys; from specroute.cli import main; sys.exit(main())"]


def wait_for(condition, seconds=60):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


@dataclass
class Answer:
    status: int
    headers: Message
    text: str

    def json(self):
        return json.loads(self.text)


@dataclass
class Server:
    process: subprocess.Popen
    log_path: Path
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text()

    def client(self, api_key="unused", **options):
        """The official SDK, with retries off so that each call is one request."""
        import openai

        return openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=api_key, max_retries=0, timeout=120, **options
        )

    def request(self, path, body=None, headers=()):
        """GET, or POST `body`: bytes as they are, anything else as JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": "application/json", **dict(headers)}
        )
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return Answer(response.status, response.headers, response.read().decode())

    def stop(self):
        """Send SIGTERM, which also flushes the ledger, and return the exit code."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


@contextmanager
def serve(folder, config, *arguments, env=(), program=SPECROUTE):
    """Serve `config`, the text of a specroute.toml or its path. The log and the ledger go in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(config, str):
        (folder / "specroute.toml").write_text(config)
        config = folder / "specroute.toml"
    log_path = folder / "serve.log"
    with log_path.open("w") as log:
        process = subprocess.Popen(
            [*program, "serve", "--config", str(config), "--port", "0", *arguments],
            cwd=ROOT,
            env={**os.environ, "SPECROUTE_DATA_DIR": str(folder), **dict(env)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    server = Server(process, log_path, port=0)

    def announced_address():
        assert process.poll() is None, server.log
        return re.search(r"http://127\.0\.0\.1:(\d+)/v1", server.log)

    try:
        server.port = int(wait_for(announced_address, 120)[1])
        assert "status" in server.request("/health").json()
        yield server
    finally:
        server.stop()


def toml(*entries, **tables):
    """A configuration's text, from `[[models]]` rows and other tables given as dictionaries."""
    sections = [("[[models]]", entry) for entry in entries] + [
        (f"[{name}]", rows) for name, rows in tables.items()
    ]
    return "".join(
        f"{title}\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in rows.items())
        for title, rows in sections
    )
