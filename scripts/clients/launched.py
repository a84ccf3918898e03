"""Start the real clients with `specroute run`, logged in and with settings of their own, on scripted models.

The cheap model stalls and the strong one mends the code. Each client runs in a network namespace that holds
only loopback, where every packet is read to see which credentials travel.
"""

import argparse
import base64
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from router.settings.paths import cache_dir
from scripts.clients import launch, tools
from scripts.clients.drive import make_repository
from scripts.clients.install import check_programs, install
from scripts.clients.model import CHEAP, STRONG, ScriptedModel
from scripts.clients.projects import PROJECTS
from scripts.clients.stories import climb
from specroute.hooks.settings import program
from specroute.launching.clients.setup import take_option
from tests.support.server import toml
from tests.support.upstreams import FakeProvider, Say

_LOGIN, _PROVIDER_KEY = "made-up-login-token", "made-up-provider-key"
_HANDS = {"claude": tools.Tools, "codex": tools.Codex, "opencode": tools.Opencode, "aider": tools.AiderDiff}
_CASES = (*_HANDS, "claude-screen", "codex-screen", "opencode-screen")
_PRICES = {CHEAP: (0.1, 0.4), STRONG: (3.0, 15.0)}
_SECONDS = 240
# Codex's screen asks for one with tools on offer, so the script would take it for a turn of the task.
_ASKS_FOR_TITLE, _TITLE = "single-line task title", '{"title": "Shop"}'
_EVERY_PROTOCOL = 3


def _claude(setting: launch.Setting, repository: Path, on_screen: bool) -> launch.Launch:
    login = {"accessToken": f"sk-ant-oat01-{_LOGIN}", "refreshToken": _LOGIN, "expiresAt": 4e12}
    login |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}
    setting.write(".claude/.credentials.json", {"claudeAiOauth": login})
    trusted = {str(repository): {"hasTrustDialogAccepted": True}}
    setting.write(".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    own = {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch ~/own-hook-ran"}]}]},
        "statusLine": {"type": "command", "command": "echo my line"},
        "apiKeyHelper": f"echo {_LOGIN}",
        "env": {"ANTHROPIC_API_KEY": _LOGIN, "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
    }
    setting.write(".claude/settings.json", own)
    usual = launch.claude_code(setting, mention=False)
    quiet = {name: value for name, value in usual.environment.items() if "ANTHROPIC" not in name}
    allowed = usual.command[3:5]
    words = (
        [setting.request(), "--permission-mode", "acceptEdits"] if on_screen else ["-p", setting.request()]
    )
    return launch.Launch([usual.command[0], *words, *allowed], quiet)


def _codex(setting: launch.Setting, repository: Path, on_screen: bool) -> launch.Launch:
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 4_000_000_000}).encode()).decode().rstrip("=")
    tokens = dict.fromkeys(("id_token", "access_token", "refresh_token"), f"e30.{claims}.{_LOGIN}")
    setting.write(".codex/auth.json", {"tokens": tokens, "last_refresh": time.strftime("%FT%TZ")})
    quiet = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.apps = false\n"
    trusted = f'[projects."{repository}"]\ntrust_level = "trusted"\n'
    setting.write(".codex/config.toml", f"{quiet}features.plugins = false\n{trusted}")
    words = ["--no-alt-screen" if on_screen else "exec", "-c", "feedback.enabled=false"]
    return launch.Launch([setting.npm_program("codex"), *words, "-s", "workspace-write", setting.request()])


def _opencode(setting: launch.Setting, _repository: Path, on_screen: bool) -> launch.Launch:
    usual = launch.opencode(setting, attach=False)
    own = {"$schema": "https://opencode.ai/config.json", "autoupdate": False}
    setting.write(".config/opencode/opencode.json", own)
    words = ["--prompt" if on_screen else "run", setting.request()]
    return launch.Launch([usual.command[0], *words], usual.environment)


def _aider(setting: launch.Setting, _repository: Path, _on_screen: bool) -> launch.Launch:
    usual = launch.aider(setting, "diff")
    words = take_option(usual.command, "--model", "--openai-api-base", "--edit-format")[1]
    words.remove("--no-show-model-warnings")
    return launch.Launch(words, usual.environment, usual.typed)


# Each gives the user a login and settings of their own, and returns the client's command.
_USERS = {"claude": _claude, "codex": _codex, "opencode": _opencode, "aider": _aider}


def _listen_to_loopback() -> bytearray:
    heard = bytearray()
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(_EVERY_PROTOCOL))
    tap.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**24)

    def listen() -> None:
        while True:
            heard.extend(tap.recv(2**17))

    threading.Thread(target=listen, daemon=True).start()
    return heard


def _on_screen(command: list[str], environment: Mapping[str, str], repository: Path) -> tuple[str, str]:
    """All that the screen showed, and how it stood once the user had left with Ctrl-C."""

    def tmux(*words: str) -> str:
        own_server = ["tmux", "-u", "-S", str(repository.parent / "tmux")]
        return subprocess.run([*own_server, *words], env=environment, capture_output=True, text=True).stdout

    def screen() -> str:
        return tmux("capture-pane", "-p", "-J", "-S", "-200")

    line = f"{shlex.join(command)}; echo exit code $?; sleep {_SECONDS}"
    tmux("new-session", "-d", "-x", "140", "-y", "60", "-c", str(repository), f"trap : INT; {line}")
    try:
        seen: dict[str, None] = {}
        deadline = time.monotonic() + _SECONDS / 2
        while time.monotonic() < deadline and "exit code" not in (shown := screen()):
            seen[shown] = None
            if "Done." in shown:
                deadline = min(deadline, time.monotonic() + 6)
            time.sleep(0.5)
        if "warning" in screen():
            tmux("send-keys", "F2")
            time.sleep(2)
            (repository.parent / "warnings.txt").write_text(screen())
        for _ in range(60):
            if "exit code" in screen() or "This run cost" in screen():
                break
            tmux("send-keys", "C-c")
            time.sleep(0.4)
        time.sleep(1)
        (repository.parent / "screen.txt").write_text(next(reversed(seen), ""))
        return "\n".join(seen), screen()
    finally:
        tmux("kill-server")


def play(case: str, installed: Path, folder: Path) -> dict[str, bool]:
    client, _, screen = case.partition("-")
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("The clients run only in a network namespace that holds nothing but loopback.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    heard, story = _listen_to_loopback(), climb(PROJECTS["node:test"])
    repository = make_repository(folder / "shop", story.files)
    hands, setting = _HANDS[client](repository), launch.Setting(installed, folder / "home", "", story)
    reading = [] if client == "aider" else [hands.read(story.test_path)]
    model = ScriptedModel(lambda model: chain(reading, story.script(hands, model)), client != "aider")
    prepared = _USERS[client](setting, repository, bool(screen))
    path = os.pathsep.join([str(Path(prepared.command[0]).parent), os.environ["PATH"]])
    setting.write(".profile", f'export PATH="{path}"\n')
    environment = {"PATH": path, "HOME": str(setting.home), "POOL_KEY": _PROVIDER_KEY, "DO_NOT_TRACK": "1"}
    environment |= {"LANG": "C.UTF-8", "TERM": "xterm-256color", **prepared.environment}
    own_files = (".claude/settings.json", ".codex/config.toml", ".config/opencode/opencode.json")
    before = {file: _own_part(file) for name in own_files if (file := setting.home / name).exists()}
    with FakeProvider() as provider:
        provider.default = lambda request: Say(_TITLE) if _ASKS_FOR_TITLE in request.text else model(request)
        pool = [
            provider.entry(
                name,
                input_price=prices[0],
                output_price=prices[1],
                api_key_env="POOL_KEY",
                context_window=200_000,
            )
            for name, prices in _PRICES.items()
        ]
        config = setting.write("pool.toml", toml(*pool, routing={"default": STRONG}))
        command = [str(program()), "run", client, "--config", str(config), "--", *prepared.command[1:]]
        if screen:
            shown, closing = _on_screen(command, environment, repository)
            has_finished = "exit code 0" in closing
        else:
            run = subprocess.run(
                command,
                cwd=repository,
                env=environment,
                input=prepared.typed,
                capture_output=True,
                text=True,
                timeout=_SECONDS,
            )
            shown, closing, has_finished = run.stdout + run.stderr, run.stderr, run.returncode == 0
    (folder / "requests.json").write_text(json.dumps([seen.body for seen in provider.requests], indent=1))
    (folder / "client.log").write_text(closing if screen else shown)
    checks = {
        "the client finishes": has_finished,
        "the task moves up": [*dict.fromkeys(turn.model for turn in model.conversation)] == [CHEAP, STRONG],
        "the summary has the cost and the move": "This run cost" in closing and "moved up" in closing,
        "the run's key travels, and the login does not": b"Bearer specroute-" in heard
        and _LOGIN.encode() not in heard,
        "the proxy's log is off the screen": "path=/v1" not in shown,
        "the client knows the model": "metadata" not in shown and "Unknown context window" not in shown,
        "the user's settings are unchanged": all(_own_part(file) == text for file, text in before.items()),
        "no process is left": not _processes_of(setting.home),
    }
    if client != "aider":
        checks["the hook saw the tests"] = "The last test run passed" in closing
    else:
        checks["the move is announced"] = "The task moved up" in closing.partition("This run cost")[0]
    if screen:
        checks["the move is announced"] = "The task moved up" in shown
    if client == "claude":
        checks["the user's own hook runs"] = (setting.home / "own-hook-ran").exists()
    if case == "claude-screen":
        checks["both status lines show"] = (
            "my line" in shown and "strong (high effort) | tests green" in shown
        )
    return checks


def _own_part(settings: Path) -> str:
    """Codex itself notes under `[tui]` which tips it has shown."""
    return settings.read_text().partition("[tui")[0].rstrip()


def _processes_of(home: Path) -> list[str]:
    """Those in this network namespace, other than this one."""
    time.sleep(1)
    own, found = os.readlink("/proc/self/ns/net"), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.readlink(process / "ns/net") == own and int(process.name) != os.getpid():
                found.append((process / "cmdline").read_text())
    (home.parent / "left.txt").write_text("\n".join(found))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.clients.launched", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(_CASES)} (default: all)")
    parser.add_argument(
        "--install-dir", type=Path, default=cache_dir() / "clients", help="where the clients are"
    )
    parser.add_argument("--isolated", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.cases) - set(_CASES):
        parser.error(f"unknown case: {', '.join(sorted(unknown))}")
    if args.isolated:
        failed = [
            check for check, held in play(args.cases[0], args.install_dir, args.isolated).items() if not held
        ]
        print(f"{args.cases[0]}: {'; '.join(f'not so: {check}' for check in failed) or 'passes'}")
        return int(bool(failed))
    check_programs()
    install(installed := args.install_dir.absolute())
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=installed))
    print(f"Screens and logs are kept in {folder}", file=sys.stderr)
    again = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "scripts.clients.launched"]
    codes = [
        subprocess.run([*again, case, "--install-dir", installed, "--isolated", folder / case]).returncode
        for case in args.cases or _CASES
    ]
    return max(codes)


if __name__ == "__main__":
    sys.exit(main())
