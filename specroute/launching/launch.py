"""One run of a client, from finding it to the closing summary."""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable
from router.ledger.database import LedgerError
from router.ledger.session_status import read_summary
from router.ledger.task_report import LAUNCH_VARIABLE
from router.settings.config import Config
from router.settings.defaults import KEY_VARIABLES
from router.upstream.endpoints import api_key
from specroute.hooks.status import launch_statuses
from specroute.launching import FOLDER_VARIABLE
from specroute.launching.background import for_one_client, keeping, log_path
from specroute.launching.clients import aider, claude, codex, opencode
from specroute.launching.clients.setup import Order, Setup
from specroute.launching.foreground import Foreground
from specroute.launching.ledger_location import note_ledger
from specroute.launching.moves import telling_moves
from specroute.launching.summary import closing_lines


class Client(NamedTuple):
    title: str
    set_up: Callable[[Order], Setup]
    how_to_install: str
    has_hooks: bool = True


CLIENTS = {
    "claude": Client("Claude Code", claude.set_up, "npm install -g @anthropic-ai/claude-code"),
    "codex": Client("Codex", codex.set_up, "npm install -g @openai/codex"),
    "opencode": Client("opencode", opencode.set_up, "npm install -g opencode-ai"),
    "aider": Client("aider", aider.set_up, "uv tool install aider-chat", has_hooks=False),
}


def launch(name: str, arguments: Sequence[str], config: Config, kept_variables: Collection[str] = ()) -> int:
    """Return the client's exit code."""
    client, program = CLIENTS[name], _find(name)
    # A key that cannot be sent is better named now than inside the client.
    keys = [api_key(entry) for entry in config.models if entry.has_key()]
    launch_id, began, foreground = secrets.token_hex(12), time.time(), Foreground()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="specroute-run-")))
        served = for_one_client(config, folder) if keys else None
        keeper = stack.enter_context(keeping(folder, served, launch_id))
        connection = keeper.connection() if served else None
        setup = client.set_up(Order(program, arguments, folder, connection))
        changes: dict[str, str | None] = {LAUNCH_VARIABLE: launch_id, FOLDER_VARIABLE: None}
        telling: AbstractContextManager[None] = nullcontext()
        if served and connection:
            note_ledger(folder, served.ledger.url)
            changes |= dict.fromkeys(_secret_variables(config)) | _past_any_http_proxy()
            changes[FOLDER_VARIABLE] = str(folder)
            _say([f"{client.title} runs on your API keys, not on a subscription.", connection.pool.start])
            if not client.has_hooks:
                telling = telling_moves(served.ledger.url, launch_id, partial(_say, opening="\n"))
        else:
            _say(_without_a_key(client, config))
        environment = _environment(changes | setup.environment, kept_variables)
        stack.enter_context(foreground.passing_signals())
        with telling:
            exit_code = foreground.run([program, *setup.arguments], environment, keeper.watch)
        if served and not keeper.is_running:
            _say([f"The proxy stopped before {client.title} did. Its log is {log_path()}."])
        keeper.stop()
        _say(_summary(served, launch_id, began))
    return exit_code


def _find(name: str) -> str:
    if sys.platform == "win32":
        raise SpecrouteError("`specroute run` needs Linux, macOS or WSL. Use `specroute serve` instead.")
    if (program := shutil.which(name)) is None:
        raise SpecrouteError(
            f"{CLIENTS[name].title} is not installed: there is no `{name}` on your PATH. "
            f"You can install it with `{CLIENTS[name].how_to_install}`."
        )
    return program


def _environment(changes: Mapping[str, str | None], kept: Collection[str]) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if name in kept or name not in changes}
    return others | {name: value for name, value in changes.items() if value is not None}


def _secret_variables(config: Config) -> set[str]:
    """Only the proxy needs these, and the client would hand them to every command that its agent runs."""
    own = (config.server.api_keys_env, *(entry.key_variable for entry in config.models))
    return {*KEY_VARIABLES, *filter(None, own)}


def _past_any_http_proxy() -> dict[str, str]:
    """Else HTTP_PROXY would be sent the key and the prompts, and could not reach this machine's loopback."""
    if not any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in os.environ):
        return {}
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    return dict.fromkeys(
        ("no_proxy", "NO_PROXY"), direct if direct == "*" else f"{direct},127.0.0.1".lstrip(",")
    )


def _without_a_key(client: Client, config: Config) -> list[str]:
    own = dict.fromkeys(str(entry.key_variable) for entry in config.models)
    variables = own if "models" in config.model_fields_set else KEY_VARIABLES
    what = "with the hook alone: your tests are guarded, but nothing is routed"
    if not client.has_hooks:
        what = "and it has no hooks: run `specroute guard` afterwards to check your tests"
    return [
        f"No API key is set, so {client.title} runs on your own login, {what}.",
        f"To route between models, set {' or '.join(variables)}.",
    ]


def _summary(served: Config | None, launch_id: str, began: float) -> list[str]:
    hooked = launch_statuses(launch_id, since=began - 1)
    try:
        routed = read_summary(served.ledger.url, launch_id) if served else None
    except LedgerError as error:
        return [f"The cost of this run is not known: {error}", *closing_lines(None, hooked)]
    return closing_lines(routed, hooked)


def _say(lines: Sequence[str], opening: str = "") -> None:
    with suppress(OSError):  # The terminal may have been closed.
        for line in lines:
            print(f"{opening}specroute:", printable(line), file=sys.stderr, flush=True)
