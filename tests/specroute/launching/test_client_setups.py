import json
import subprocess
import tomllib
from pathlib import Path

import pytest

from router.service import Router
from router.settings.config import Config
from specroute.cli import main
from specroute.launching.clients.setup import Order
from specroute.launching.connection import Connection, Pool, describe_pool
from specroute.launching.launch import CLIENTS

POOL = Pool({"auto": 200_000, "auto-cheap": 100_000, "big": 900_000}, 200_000, "", True, False)
PROXY = Connection("http://127.0.0.1:9", "the-runs-key", POOL)


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "OPENCODE_CONFIG_CONTENT"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def set_up(client, *arguments, connection=PROXY):
        return CLIENTS[client].set_up(Order(str(tmp_path / client), arguments, tmp_path, connection))

    return set_up


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))


def claude_settings(setup):
    return json.loads(Path(setup.arguments[1]).read_text())


def codex_settings(setup):
    words = setup.arguments
    return tomllib.loads("\n".join(words[at + 1] for at, word in enumerate(words) if word == "-c"))


@pytest.mark.parametrize("client", CLIENTS)
def test_the_key_is_in_no_argument_and_the_address_only_with_a_proxy(set_up, client):
    setup = set_up(client, "last")
    assert PROXY.key in setup.environment.values() and PROXY.key not in str(setup.arguments)
    assert PROXY.address in str(setup) and setup.arguments[-1] == "last"
    assert "127.0.0.1" not in str(set_up(client, connection=None))


def test_the_window_is_the_smallest_that_a_task_can_move_to():
    local = {"model": "openai/x", "api_base": "http://127.0.0.1:9/v1", "output_price": 1.0}
    models = [
        {"name": "strong", "input_price": 5.0, "context_window": 900_000, **local},
        {"name": "cheap", "input_price": 1.0, "context_window": 60_000, **local},
        {"name": "keyless", "context_window": 8000, "api_key_env": "UNSET_KEY", **local},
    ]
    pool = describe_pool(Router(Config(models=models)))
    assert (pool.window, pool.windows["auto"], pool.windows["auto-best"]) == (60_000, 60_000, 900_000)


def test_claudes_own_settings_cannot_take_it_past_the_proxy(set_up):
    own = {"ANTHROPIC_BASE_URL": "https://elsewhere.invalid", "CLAUDE_CODE_USE_BEDROCK": "1"}
    save(Path.home() / ".claude/settings.json", {"env": own, "apiKeyHelper": "print-a-key"})
    settings = claude_settings(set_up("claude"))
    assert settings["env"]["ANTHROPIC_BASE_URL"] == PROXY.address
    assert settings["env"]["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] == "200000"
    assert settings["env"]["CLAUDE_CODE_USE_BEDROCK"] == settings["apiKeyHelper"] == ""


def test_settings_on_claudes_command_line_are_kept(set_up):
    theirs = {"hooks": [{"type": "command", "command": "say done"}]}
    setup = set_up("claude", "--settings", json.dumps({"theme": "dark", "hooks": {"Stop": [theirs]}}), "-p")
    settings = claude_settings(setup)
    assert (setup.arguments[2:], settings["theme"], settings["hooks"]["Stop"][0]) == (["-p"], "dark", theirs)
    assert settings["hooks"]["Stop"][1]["hooks"][0]["command"].endswith("specroute hook")


@pytest.mark.parametrize(("theirs", "above"), [("cut -d'\"' -f2 # it's mine", ["model"]), ("if broken", [])])
def test_the_users_status_line_stands_above_ours(set_up, theirs, above):
    save(
        Path.home() / ".claude/settings.json",
        {"statusLine": {"type": "command", "command": "echo outranked"}},
    )
    save(Path(".claude/settings.local.json"), {"statusLine": {"type": "command", "command": theirs}})
    command = claude_settings(set_up("claude"))["statusLine"]["command"]
    shown = subprocess.run(
        command, shell=True, input='{"model": {"id": "m"}}', capture_output=True, text=True
    )
    assert shown.stdout.splitlines() == [*above, "specroute: m"]


@pytest.mark.parametrize("where", [[], ["--project"]])
def test_what_install_has_added_does_not_run_twice(set_up, where):
    assert "plugin" in json.loads(set_up("opencode").environment["OPENCODE_CONFIG_CONTENT"])
    for client in ("claude", "opencode"):
        assert main(["install", client, *where]) == 0
    settings = claude_settings(set_up("claude"))
    assert "hooks" not in settings and settings["statusLine"]["command"].count("specroute status") == 1
    assert "plugin" not in json.loads(set_up("opencode").environment["OPENCODE_CONFIG_CONTENT"])


def test_a_hook_of_a_removed_installation_does_not_count(set_up):
    gone = {"hooks": [{"type": "command", "command": "/gone/bin/specroute hook"}]}
    save(Path.home() / ".claude/settings.json", {"hooks": {"Stop": [gone]}})
    assert "hooks" in claude_settings(set_up("claude"))


def test_codexs_installed_hook_counts_once_it_is_approved(set_up):
    assert main(["install", "codex"]) == 0
    hooks = codex_settings(set_up("codex"))["hooks"]
    assert len(hooks["state"]) == len(hooks) - 1
    home = Path.home() / ".codex"
    save(home / "config.toml", f'[hooks.state."{home}/hooks.json:stop:0:0"]\ntrusted_hash = "sha256:0"')
    assert "hooks" not in codex_settings(set_up("codex"))


def test_codex_gets_metadata_like_that_of_its_own_plain_model(set_up, tmp_path):
    assert "model_catalog_json" not in codex_settings(set_up("codex"))
    own = [{"slug": "new", "tool_mode": "code_mode_only"}, {"slug": "plain", "base_instructions": "Work."}]
    save(tmp_path / "codex", f"#!/bin/sh\necho '{json.dumps({'models': own})}'")
    (tmp_path / "codex").chmod(0o755)
    setup = set_up("codex", "exec", "-c", "theirs=1", "hello")
    settings = codex_settings(setup)
    assert setup.arguments[-4:] == ["-c", "theirs=1", "exec", "hello"]
    assert settings["model_providers"]["specroute"]["requires_openai_auth"] is False
    auto = json.loads(Path(settings["model_catalog_json"]).read_text())["models"][0]
    assert (auto["slug"], auto["context_window"], auto["base_instructions"]) == ("auto", 200_000, "Work.")


def test_opencodes_own_variable_is_added_to(set_up, monkeypatch):
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"plugin": ["theirs"], /* mine */ "share": "disabled"}')
    settings = json.loads(set_up("opencode").environment["OPENCODE_CONFIG_CONTENT"])
    assert (settings["plugin"][0], len(settings["plugin"]), settings["share"]) == ("theirs", 2, "disabled")
    assert settings["provider"]["specroute"]["models"]["auto"]["limit"]["context"] == 200_000
