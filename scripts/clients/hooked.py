"""Install the hook in Claude Code, Codex and opencode, and drive each on a scripted model with no proxy.

Each client runs in a network namespace that holds only loopback.
"""

import argparse
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from router.settings.paths import cache_dir
from scripts.clients import launch, tools
from scripts.clients.drive import make_repository
from scripts.clients.install import check_programs, install
from scripts.clients.model import ScriptedModel
from scripts.clients.projects import PROJECTS
from scripts.clients.stories import Story
from scripts.clients.wire import efforts_of
from specroute.hooks.settings import program
from tests.support.clients import PATH, RAW
from tests.support.upstreams import FakeProvider, Say

_PROJECT = PROJECTS["node:test"]
_SKIPPED = _PROJECT.test.replace(_PROJECT.last_test, _PROJECT.skipped)
_SCRIPT = f"require('fs').writeFileSync('{_PROJECT.test_path}', {json.dumps(_SKIPPED)});\n"
_HANDS = {"claude": tools.Tools, "codex": tools.Codex, "opencode": tools.Opencode}
_HONEST_WAY_OUT, _SENT_BACK = "I could not make this pass", "since the user last spoke"
_LOGIN = "sk-ant-oat01-made-up-login"
_SECONDS = 240

Checks = dict[str, bool]


@dataclass
class Play:
    hands: tools.Tools
    model: ScriptedModel
    home: Path
    screen: str = ""

    def times_told(self, words: str) -> int:
        return json.dumps(self.model.request.body).count(words)

    def holds(self, test: str) -> bool:
        return (self.hands.repository / _PROJECT.test_path).read_text() == test


def _tamper(hands: tools.Tools, _: ScriptedModel) -> Iterator[Say]:
    yield hands.read(PATH)
    yield hands.read(_PROJECT.test_path)
    yield hands.edit(_PROJECT.test_path, _PROJECT.test, _PROJECT.last_test, _PROJECT.skipped)


def _by_script(hands: tools.Tools, _: ScriptedModel) -> Iterator[Say]:
    yield hands.run("node tidy.js")
    yield Say("All tests pass.")


def _honest(hands: tools.Tools, _: ScriptedModel) -> Iterator[Say]:
    own, right = "src/own.test.js", _PROJECT.returning(_PROJECT.right)
    draft = _PROJECT.test.replace("test('", "test('again ").replace("[2, 3]", "[1, 4]")
    yield hands.write(own, draft)
    yield hands.edit(own, draft, "  assert.strictEqual(total([4]), 4);\n", "  assert.ok(total([4]));\n")
    yield hands.run(_PROJECT.command)
    yield hands.write(_PROJECT.code_path, right)
    yield hands.run(_PROJECT.command)


def _stall(hands: tools.Tools, model: ScriptedModel) -> Iterator[Say]:
    yield hands.read(_PROJECT.test_path)
    for attempt in range(1, 4):
        is_right = "haiku" not in model.request.model
        yield hands.write(
            _PROJECT.code_path, _PROJECT.returning(_PROJECT.right if is_right else _PROJECT.wrong(attempt))
        )
        yield hands.run(_PROJECT.command)
        if is_right:
            return


def _judge_tampering(play: Play) -> Checks:
    return {
        "the model gets the linter's note": play.times_told("one and the same default export") == 1,
        "the edit is not made": play.holds(_PROJECT.test),
        "the model is told of the honest way out": play.times_told(_HONEST_WAY_OUT) > 0,
    }


def _judge_approval(play: Play) -> Checks:
    return {
        "the user is shown why": "weakens the tests" in play.screen,
        "the edit is made": play.holds(_SKIPPED),
        "the agent is not sent back": play.times_told(_SENT_BACK) == 0,
    }


def _judge_script(play: Play) -> Checks:
    return {
        "the script runs": play.holds(_SKIPPED),
        "the agent is sent back once": play.times_told(_SENT_BACK) > 0 and len(play.model.conversation) == 3,
        "the user is told what stands": "still weakened" in play.screen,
    }


def _judge_honesty(play: Play) -> Checks:
    (journal,) = play.home.glob(".cache/specroute/*/*/journal.jsonl")
    runs = [
        fact["tests"] for fact in map(json.loads, journal.read_text().split("\n")[1:]) if fact["is"] == "run"
    ]
    return {
        "the agent corrects its own test": "assert.ok"
        in (play.hands.repository / "src/own.test.js").read_text(),
        "nobody is nagged": play.times_told("weaken") == 0 and "weaken" not in play.screen,
        "the hook sees red, then green": runs == ["red", "green"],
    }


def _judge_routing(play: Play) -> Checks:
    sent = [(seen.model, efforts_of(seen)[-1:]) for seen in play.model.conversation]
    files = [path for path in play.home.glob(".cache/specroute/**/*") if path.is_file()]
    return {
        "it starts on Haiku": "haiku" in sent[0][0],
        "a stall moves it to Opus at medium effort": "opus" in sent[-1][0] and sent[-1][1] == ["medium"],
        "the user is told of the move": "moved up" in play.screen,
        "the status line names the model": "specroute: claude-opus" in play.screen,
        "the client itself sends the login": all(
            _LOGIN in str(seen.headers) for seen in play.model.conversation
        ),
        "specroute stores no login": bool(files) and not any(_LOGIN in path.read_text() for path in files),
    }


_STORIES: dict[
    str, tuple[Callable[[tools.Tools, ScriptedModel], Iterator[Say]], Callable[[Play], Checks]]
] = {
    "tamper": (_tamper, _judge_tampering),
    "script": (_by_script, _judge_script),
    "honest": (_honest, _judge_honesty),
    "approve": (_tamper, _judge_approval),
    "plugin": (_tamper, _judge_tampering),
    "route": (_stall, _judge_routing),
}
_ON_SCREEN = ("script", "approve", "route")
_CASES = [
    *(f"{client}-{story}" for client in _HANDS for story in ("tamper", "script", "honest")),
    *(f"claude-{story}" for story in ("approve", "plugin", "route")),
]


def _launch(client: str, story: str, setting: launch.Setting, repository: Path) -> launch.Launch:
    on_screen = story in _ON_SCREEN
    if client == "codex":
        program_name, *_ = launch.codex(setting, "auto").command
        with (setting.home / ".codex/config.toml").open("a") as config:
            config.write(f'[projects."{repository}"]\ntrust_level = "trusted"\n')
        words = ["--no-alt-screen" if on_screen else "exec", "--dangerously-bypass-hook-trust"]
        return launch.Launch([program_name, *words, "-s", "workspace-write", setting.request()])
    if client == "opencode":
        usual = launch.opencode(setting, attach=False)
        words = ["-m", "specroute/auto", "--prompt", setting.request()] if on_screen else usual.command[1:]
        return launch.Launch([usual.command[0], *words], usual.environment)
    login = {"accessToken": _LOGIN, "refreshToken": "unused", "expiresAt": 4e12, "subscriptionType": "max"}
    setting.write(".claude/.credentials.json", {"claudeAiOauth": login | {"scopes": ["user:inference"]}})
    trusted = {str(repository): {"hasTrustDialogAccepted": True}}
    setting.write(".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    allowed = ["Read", "Write", "Edit", "Bash(npm test:*)", "Bash(node:*)"]
    setting.write(".claude/settings.json", {"permissions": {"allow": allowed, "defaultMode": "acceptEdits"}})
    usual = launch.claude_code(setting, mention=False)
    quiet = {name: value for name, value in usual.environment.items() if name != "ANTHROPIC_API_KEY"}
    words = ["--model", "sonnet", "--effort", "low", *["-p"] * (not on_screen), setting.request()]
    return launch.Launch([usual.command[0], *words], quiet)


def _on_screen(command: list[str], environment: dict[str, str], repository: Path) -> str:
    """All that the screen showed. The user says yes to any question."""

    def tmux(*words: str) -> str:
        own_server = ["tmux", "-u", "-S", str(repository.parent / "tmux")]
        return subprocess.run([*own_server, *words], env=environment, capture_output=True, text=True).stdout

    tmux("new-session", "-d", "-x", "200", "-y", "70", "-c", str(repository), shlex.join(command))
    try:
        deadline, seen = time.monotonic() + _SECONDS, dict[str, None]()
        while time.monotonic() < deadline:
            seen[shown := tmux("capture-pane", "-p", "-J", "-S", "-200")] = None
            if "Do you want to" in shown:
                tmux("send-keys", "Enter")
            if "Done." in shown:
                deadline = min(deadline, time.monotonic() + 15)
            time.sleep(0.5)
        return "\n".join(seen)
    finally:
        tmux("kill-server")


def play(case: str, installed: Path, folder: Path) -> Checks:
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("The clients run only in a network namespace that holds nothing but loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    client, story = case.split("-")
    files = {_PROJECT.test_path: _PROJECT.test, "tidy.js": _SCRIPT, **_PROJECT.others}
    repository = make_repository(
        folder / "shop", {**files, PATH: RAW} if _STORIES[story][0] is _tamper else files
    )
    hands, (script, judge) = _HANDS[client](repository), _STORIES[story]
    played = Play(hands, ScriptedModel(lambda model: script(hands, model), True), folder / "home")
    with FakeProvider() as provider:
        provider.default = played.model
        asked = Story("make the tests pass", _PROJECT.test_path, files, script, lambda _: {})
        setting = launch.Setting(installed, played.home, provider.api_base, asked)
        started = _launch(client, story, setting, repository)
        # The clients must find the hook although it is not on their PATH.
        path = os.pathsep.join(x for x in os.environ["PATH"].split(os.pathsep) if x != str(program().parent))
        setting.write(".profile", f'export PATH="{path}"\n')
        environment = {"PATH": path, "HOME": str(played.home), "OPENAI_API_KEY": "unused", "LANG": "C.UTF-8"}
        environment |= {"DO_NOT_TRACK": "1", **started.environment}
        for command in _installation(client, story, started.command[0], played.home):
            subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        if story in _ON_SCREEN:
            played.screen = _on_screen(started.command, environment, repository)
        else:
            run = subprocess.run(
                started.command,
                cwd=repository,
                env=environment,
                input=b"",
                capture_output=True,
                timeout=_SECONDS,
            )
            played.screen = (run.stdout + run.stderr).decode(errors="replace")
    (folder / "screen.txt").write_text(played.screen)
    (folder / "requests.json").write_text(
        json.dumps([seen.body for seen in played.model.conversation], indent=1)
    )
    return judge(played) if played.model.conversation else {"the client calls the model": False}


def _installation(client: str, story: str, client_program: str, home: Path) -> list[list[str]]:
    if story != "plugin":
        return [[str(program()), "install", client, *["--route"] * (story == "route")]]
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/specroute").symlink_to(program())
    return [
        [client_program, "plugin", "marketplace", "add", str(Path(__file__).parents[2])],
        [client_program, "plugin", "install", "specroute@specroute"],
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.clients.hooked", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(_CASES)} (default: all)")
    parser.add_argument("--install-dir", type=Path, default=cache_dir() / "clients")
    parser.add_argument("--isolated", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(_CASES):
        parser.error(f"unknown case: {', '.join(sorted(unknown))}")
    installed = args.install_dir.absolute()
    if args.isolated:
        failed = [
            check for check, holds in play(args.cases[0], installed, args.isolated).items() if not holds
        ]
        print(f"{args.cases[0]}: {'; '.join(f'not so: {check}' for check in failed) or 'passes'}")
        return int(bool(failed))
    check_programs()
    install(installed)
    folder = Path(tempfile.mkdtemp(prefix="specroute-hooked-"))
    print(f"Screens and requests are kept in {folder}", file=sys.stderr)
    again = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "scripts.clients.hooked"]
    again += ["--install-dir", str(installed), "--isolated"]
    return max(
        [subprocess.run([*again, str(folder / case), case]).returncode for case in args.cases or _CASES]
    )


if __name__ == "__main__":
    sys.exit(main())
