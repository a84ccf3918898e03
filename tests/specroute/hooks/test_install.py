import json
import subprocess

import pytest

from specroute.cli import main
from specroute.hooks.settings import program
from tests.support.hooked import SKIP, TEST

MINE = """{
\t"model":   "opus",
\t"env": {"NAME": "Zo\\u00eb", "LIMIT": 1.50},
\t"hooks": {
\t\t"PreToolUse": [
\t\t\t{ "matcher": "Bash", "hooks": [{"type": "command", "command": "lint && specroute hook"}] }
\t\t]
\t}
}
"""
FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}


def _put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("client", FILES)
@pytest.mark.parametrize(
    "data", [MINE.encode(), MINE.replace("\n", "\r\n").encode("utf-8-sig"), b'{"model":"opus"}', b"{}\n"]
)
def test_install_can_be_repeated_and_uninstall_gives_the_same_bytes_back(home, tmp_path, client, data):
    real = _put(tmp_path / "dotfiles/settings.json", data)
    real.chmod(0o640)
    (link := home / FILES[client]).parent.mkdir(parents=True)
    link.symlink_to(real)
    assert main(["install", client]) == 0
    once = real.read_bytes()
    assert {"PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"} <= json.loads(once)["hooks"].keys()
    assert main(["install", client]) == 0 and real.read_bytes() == once
    assert main(["uninstall", client]) == main(["uninstall", client]) == 0
    assert real.read_bytes() == data and link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("options", [[], ["--project"]])
def test_the_command_works_from_an_odd_folder_that_is_not_on_the_path(agent, home, monkeypatch, options):
    main(["install", "claude"])
    (moved := home / "it's a folder/specroute").parent.mkdir()
    moved.symlink_to(program())
    monkeypatch.setattr("sys.argv", [str(moved)])
    monkeypatch.chdir(agent.root / "src")
    main(["install", "claude", *options])
    path = (agent.root if options else home) / FILES["claude"]
    (group,) = json.loads(path.read_text())["hooks"]["PreToolUse"]
    edit = {"file_path": "cart.test.js", "old_string": SKIP[0], "new_string": SKIP[1]}
    call = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit})
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    done = subprocess.run(
        group["hooks"][0]["command"], shell=True, input=call, capture_output=True, text=True
    )
    assert TEST in done.stdout
    main(["uninstall", "claude", *options])
    assert json.loads(path.read_text()) == {}


def test_the_status_line_is_set_only_for_a_user_who_has_none(agent, home, monkeypatch):
    main(["install", "claude"])
    assert json.loads((home / FILES["claude"]).read_text())["statusLine"]["command"].endswith(
        "specroute status"
    )
    own = {"statusLine": {"type": "command", "command": "my-line"}}
    path = _put(home / FILES["claude"], json.dumps(own).encode())
    monkeypatch.chdir(agent.root)
    for words in (["install", "claude"], ["install", "claude", "--project"], ["uninstall", "claude"]):
        main(words)
    assert (
        json.loads(path.read_text()) == own and "statusLine" not in (agent.root / FILES["claude"]).read_text()
    )


@pytest.mark.parametrize("data", [b'{"model": "opus",}', b"[]", b'{"hooks": {"Stop": 3}}', b"\x00\x01"])
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_file_that_cannot_be_understood_is_left_alone(home, capsys, command, data):
    path = _put(home / FILES["claude"], data)
    assert main([command, "claude"]) == 2
    assert str(path) in capsys.readouterr().err and path.read_bytes() == data


@pytest.mark.parametrize(
    ("client", "variable", "name"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/specroute.js"),
    ],
)
def test_each_clients_own_variable_is_honoured(tmp_path, home, monkeypatch, capsys, client, variable, name):
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    path = tmp_path / "elsewhere" / name
    assert main(["uninstall", client]) == 0 and not path.exists()
    assert main(["install", client]) == 0 and str(program()) in path.read_text() and not home.exists()
    assert ("type /hooks" in capsys.readouterr().out) == (client == "codex")
    assert main(["uninstall", client]) == 0 and (not path.exists() or json.loads(path.read_text()) == {})


def test_someone_elses_plugin_of_the_same_name_is_left_alone(home):
    path = _put(home / ".config/opencode/plugins/specroute.js", b"export {};")
    assert main(["install", "opencode"]) == main(["uninstall", "opencode"]) == 2
    assert path.read_bytes() == b"export {};"
