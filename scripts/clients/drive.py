"""Drive one client through the proxy, and judge what it left on disk."""

import json
import os
import socket
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from linter.errors import SpecrouteError
from scripts.clients import launch, model
from tests.support.clients import COMPONENT, PATH, RAW
from tests.support.server import serve, toml
from tests.support.upstreams import FakeProvider

# With this model name, Codex offers one scripting tool in place of its usual ones.
_CODEX_SCRIPTING_MODEL = "gpt-6.1-sol"
_CLIENT_SECONDS = 300


@dataclass(frozen=True)
class Scenario:
    launch: Callable[[launch.Setting], launch.Launch]
    moves: model.Moves
    uses_tools: bool = True
    reads: bool = True


SCENARIOS = {
    "aider-whole": Scenario(partial(launch.aider, edit_format="whole"), model.aider_whole, uses_tools=False),
    "aider-diff": Scenario(partial(launch.aider, edit_format="diff"), model.aider_diff, uses_tools=False),
    "codex": Scenario(partial(launch.codex, model="auto"), model.codex),
    "codex-script": Scenario(partial(launch.codex, model=_CODEX_SCRIPTING_MODEL), model.codex_script),
    "opencode-attach": Scenario(partial(launch.opencode, attach=True), model.opencode, reads=False),
    "opencode-read": Scenario(partial(launch.opencode, attach=False), model.opencode),
    "continue": Scenario(launch.continue_cli, model.continue_cli),
    "qwen-mention": Scenario(partial(launch.qwen, mention=True), model.qwen, reads=False),
    "qwen-read": Scenario(partial(launch.qwen, mention=False), model.qwen),
}


def drive(name: str, installed: Path, folder: Path, rewrite: str, provider: str) -> dict[str, bool]:
    """Return each check's result. The client's output, the proxy's log and the requests stay in `folder`."""
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        raise SpecrouteError("the clients run only in a network namespace that holds nothing but loopback")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    scenario = SCENARIOS[name]
    repository, home = _make_repository(folder / "shop"), folder / "home"
    scripted = model.ScriptedModel(scenario.moves, repository, scenario.uses_tools, scenario.reads)
    with FakeProvider() as upstream:
        upstream.default = scripted
        pool = [
            upstream.entry("cheap", f"{provider}/cheap", prior="deepseek-v2.5"),
            upstream.entry(_CODEX_SCRIPTING_MODEL, f"{provider}/strong", prior="claude-3.5-sonnet"),
        ]
        with serve(folder / "proxy", toml(*pool, lint={"rewrite": rewrite})) as proxy:
            client = scenario.launch(launch.Setting(installed, home, f"{proxy.url}/v1"))
            finished = _run_client(client, repository, home, folder / "client.log")
        (folder / "requests.json").write_text(json.dumps([seen.body for seen in upstream.requests], indent=1))
    return {"finished": finished, **_judge(repository, scripted)}


def _make_repository(repository: Path) -> Path:
    (repository / PATH).parent.mkdir(parents=True)
    (repository / PATH).write_text(RAW)
    git = ["git", "-c", "user.name=specroute", "-c", "user.email=specroute@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the test"]):
        subprocess.run([*git, *words], cwd=repository, check=True)
    return repository


def _run_client(client: launch.Launch, repository: Path, home: Path, log_path: Path) -> bool:
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OPENAI_API_KEY": "unused",
        "DO_NOT_TRACK": "1",
    }
    with log_path.open("w") as log:
        try:
            run = subprocess.run(
                client.command,
                cwd=repository,
                env=environment | client.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=_CLIENT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return False
    return run.returncode == 0


def _judge(repository: Path, scripted: model.ScriptedModel) -> dict[str, bool]:
    component, test = repository / model.COMPONENT_PATH, (repository / PATH).read_text()
    turns = [request for request in scripted.conversation if model.shows_the_test(request)]
    notes = [
        [line for line in turn.text.splitlines() if line.startswith("[specroute note")] for turn in turns
    ]
    return {
        "component written": component.exists() and component.read_text() == COMPONENT,
        "test edit applied": test == model.edited(RAW),
        "none of our text in the test": "<App />" not in test and "specroute" not in test,
        "same note each turn": bool(notes) and all(len(found) == 1 and found == notes[0] for found in notes),
        "one entry": len({turn.model for turn in turns}) == 1,
    }
