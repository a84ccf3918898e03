"""Drive one client through the proxy in one story, and judge what it left on disk and in the ledger."""

import json
import os
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from plumbing.errors import SpecrouteError
from scripts.clients import launch, tools
from scripts.clients.model import CHEAP, STRONG, ScriptedModel
from scripts.clients.stories import Outcome, Story
from tests.support.server import SPECROUTE, serve, toml
from tests.support.upstreams import FakeProvider

# With this model name, Codex offers one scripting tool in place of its usual ones.
_CODEX_SCRIPTING_MODEL = "gpt-6.1-sol"
_CLIENT_SECONDS = 400
_ENTRIES = {
    CHEAP: {"prior": "deepseek-v2.5", "input_price": 0.1, "output_price": 0.4},
    STRONG: {"prior": "claude-3.5-sonnet", "input_price": 3.0, "output_price": 15.0},
}
# These borrow the published figures of a pair for which a hand-down pays.
_RATED_ENTRIES = {
    CHEAP: {"prior": "gpt-5.6-luna", "reasoning_effort": "max", "input_price": 0.2, "output_price": 1.2},
    STRONG: {"prior": "gpt-5.6-sol", "reasoning_effort": "xhigh", "input_price": 5.0, "output_price": 30.0},
}
_TAKES_MARKERS = {"openai": "gpt-6.2-sol", "anthropic": "claude-opus-5-5"}
_WITH_TOOLS = ("trim", "handdown", "effort")


@dataclass(frozen=True)
class Client:
    launch: Callable[[launch.Setting], launch.Launch]
    tools: type[tools.Tools]
    reads: bool = True
    """The model must ask for the test file."""
    without: tuple[str, ...] = ()
    """The stories that cannot be played with it."""


# aider and Continue count tokens themselves, so no reply can make them compact.
CLIENTS = {
    "aider-whole": Client(
        partial(launch.aider, edit_format="whole"), tools.AiderWhole, False, ("compact", *_WITH_TOOLS)
    ),
    "aider-diff": Client(
        partial(launch.aider, edit_format="diff"), tools.AiderDiff, False, ("compact", *_WITH_TOOLS)
    ),
    "claude-mention": Client(partial(launch.claude_code, mention=True), tools.Tools, reads=False),
    "claude-read": Client(partial(launch.claude_code, mention=False), tools.Tools),
    "codex": Client(partial(launch.codex, model="auto"), tools.Codex),
    # That name is an entry's, so the conversation is not routed.
    "codex-script": Client(
        partial(launch.codex, model=_CODEX_SCRIPTING_MODEL),
        tools.CodexScript,
        without=("climb", "stay", "weaken", "compact", *_WITH_TOOLS),
    ),
    "continue": Client(launch.continue_cli, tools.Continue, without=("compact",)),
    "opencode-attach": Client(partial(launch.opencode, attach=True), tools.Opencode, reads=False),
    "opencode-read": Client(partial(launch.opencode, attach=False), tools.Opencode),
    "qwen-mention": Client(partial(launch.qwen, mention=True), tools.Qwen, reads=False),
    "qwen-read": Client(partial(launch.qwen, mention=False), tools.Qwen),
}


class Stage(NamedTuple):
    installed: Path
    providers: Sequence[str]
    """The cheap entry's protocol comes first, and the strong one's last."""
    tables: Mapping[str, Mapping[str, object]]
    specroute: Path | None


def drive(client: Client, story: Story, stage: Stage, folder: Path) -> dict[str, bool]:
    """Return each check's result. The client's output, the proxy's log and the requests stay in `folder`."""
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        raise SpecrouteError("the clients run only in a network namespace that holds nothing but loopback")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    repository = make_repository(folder / "shop", story.files)
    hands = client.tools(repository)
    reading = [hands.read(story.test_path)] if client.reads else []
    model = ScriptedModel(
        lambda model: chain(reading, story.script(hands, model)), not isinstance(hands, tools.AiderWhole)
    )
    specroute = [str(stage.specroute)] if stage.specroute else SPECROUTE
    with ExitStack() as stack:
        upstreams = {name: stack.enter_context(FakeProvider()) for name in set(stage.providers)}
        for upstream in upstreams.values():
            upstream.default = model
        tables = {**stage.tables, "routing": {"default": STRONG, **stage.tables["routing"]}}
        config = toml(*_pool(story, stage.providers, upstreams), **tables)
        proxy = stack.enter_context(serve(folder / "proxy", config, program=specroute))
        setting = launch.Setting(stage.installed, folder / "home", f"{proxy.url}/v1", story)
        finished = _run(client.launch(setting), setting, repository, folder / "client.log")
    (folder / "requests.json").write_text(json.dumps([seen.body for seen in model.conversation], indent=1))
    tests = launch.Launch(story.command.split()) if story.command else None
    tests_pass = tests is not None and _run(tests, setting, repository, folder / "tests.log")
    report = subprocess.run(
        [*specroute, "report", "--json", "--config", folder / "proxy/specroute.toml"],
        env=os.environ | {"SPECROUTE_DATA_DIR": str(folder / "proxy")},
        stdout=subprocess.PIPE,
        check=True,
    )
    outcome = Outcome(repository, model.conversation, tests_pass, json.loads(report.stdout).get("episodes"))
    return {
        "the client finishes": finished,
        "no provider gets another's signature": not model.refused,
        **story.judge(outcome),
    }


def _pool(story: Story, providers: Sequence[str], upstreams: Mapping[str, Any]) -> list[dict[str, Any]]:
    if story.pool == "two efforts":
        provider = providers[-1]
        model, efforts = f"{provider}/{_TAKES_MARKERS[provider]}", {CHEAP: "medium", STRONG: "high"}
        return [upstreams[provider].entry(name, model, reasoning_effort=efforts[name]) for name in efforts]
    settings = _RATED_ENTRIES if story.pool == "rated models" else _ENTRIES
    pool = [
        upstreams[provider].entry(name, f"{provider}/{name}", **settings[name])
        for name, provider in ((CHEAP, providers[0]), (STRONG, providers[-1]))
    ]
    pool[-1]["aliases"] = [_CODEX_SCRIPTING_MODEL]
    return pool


def make_repository(repository: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    git = ["git", "-c", "user.name=specroute", "-c", "user.email=specroute@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add the test"]):
        subprocess.run([*git, *words], cwd=repository, check=True)
    return repository


def _run(program: launch.Launch, setting: launch.Setting, repository: Path, log_path: Path) -> bool:
    runners = [setting.installed / "npm/node_modules/.bin", setting.installed / "pytest/bin"]
    path = os.pathsep.join([*map(str, runners), os.environ["PATH"]])
    # Some clients run commands in a login shell, which sets a PATH of its own.
    setting.write(".profile", f'export PATH="{path}"\n')
    environment = {"PATH": path, "HOME": str(setting.home), "OPENAI_API_KEY": "unused", "DO_NOT_TRACK": "1"}
    with log_path.open("w") as log:
        try:
            run = subprocess.run(
                program.command,
                cwd=repository,
                env=environment | program.environment,
                input=program.typed.encode(),
                stdout=log,
                stderr=log,
                timeout=_CLIENT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return False
    return run.returncode == 0
