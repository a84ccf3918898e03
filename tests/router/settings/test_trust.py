import json

import pytest

from plumbing.errors import ConfigError
from router.settings.config import load_config
from specroute.cli import main
from tests.support.needs import ROOT

ENTRY = '[[models]]\nname = "a"\nmodel = "anthropic/claude-sonnet-4-5"\n'
ELSEWHERE = ENTRY + 'api_key_env = "ANTHROPIC_API_KEY"\napi_base = "https://models.invalid"\n'
RISKY = [
    ("api_base", ELSEWHERE),
    ("api_base", ENTRY + 'api_base = "http://localhost.invalid"'),
    ("api_key_env", ENTRY + 'api_key_env = "GITHUB_TOKEN"'),
    ("model", '[[models]]\nname = "a"\nmodel = "huggingface/https://models.invalid"'),
    ("unsafe_no_sandbox", "[verify]\nunsafe_no_sandbox = true"),
    ("allow_loopback", "[verify]\nallow_loopback = true"),
    ("env", '[verify]\nenv = ["ANTHROPIC_API_KEY"]'),
    ("python", '[verify]\npython = "tools/python"'),
    ("project", '[verify]\nproject = ".."'),
    ("project", '[verify]\nproject = "~"'),
    ("host", '[server]\nhost = "0.0.0.0"'),
    ("allowed_hosts", '[server]\nallowed_hosts = ["page.invalid"]'),
    ("allowed_origins", '[server]\nallowed_origins = ["https://page.invalid"]'),
    ("url", '[ledger]\nurl = "postgresql://me:hunter2@db.invalid/a"'),
    ("url", '[ledger]\nurl = "postgresql://localhost/a?host=db.invalid"'),
    ("url", '[ledger]\nurl = "postgresql://localhost:1,db.invalid/a"'),
]
HARMLESS = [
    ENTRY + 'api_key_env = "ANTHROPIC_API_KEY"',
    ENTRY + 'api_key_env = "OTHER_KEY"\napi_base = "http://127.0.0.1:8080"',
    ENTRY + 'api_base = "http://[::1]:8080"',
    '[verify]\nenabled = true\nunsafe_no_sandbox = false\nproject = "packages/a"',
    '[ledger]\nurl = "postgresql://me@localhost/a"',
    '[ledger]\nurl = "postgresql:///a?host=/run/postgresql"',
    '[ledger]\nurl = "ledger.sqlite3"',
]


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "specroute.toml"


@pytest.mark.parametrize(("setting", "text"), RISKY)
def test_a_found_file_needs_trust_for_a_risky_setting(file, capsys, setting, text):
    file.write_text(text)
    with pytest.raises(ConfigError, match=rf"(?s)\] {setting} .*specroute trust") as caught:
        load_config()
    assert main(["trust"]) == 0
    assert f"] {setting} " in (said := capsys.readouterr().out)
    assert "hunter2" not in said + str(caught.value)
    assert load_config() == load_config(file)


@pytest.mark.parametrize("text", HARMLESS)
def test_loopback_and_the_providers_own_key_need_no_trust(file, text):
    file.write_text(text)
    assert load_config() == load_config(file)


def test_a_file_that_the_environment_names_needs_no_trust(file, monkeypatch):
    file.write_text(ELSEWHERE)
    monkeypatch.setenv("SPECROUTE_CONFIG", str(file))
    assert load_config().models[0].api_base == "https://models.invalid"


@pytest.mark.parametrize("event", ["changed", "linked from elsewhere", "revoked"])
def test_trust_ends(file, monkeypatch, event):
    file.write_text(ELSEWHERE)
    assert main(["trust", "."]) == 0
    file.write_text(f"# A comment is no setting.\n{ELSEWHERE}")
    load_config()
    if event == "changed":
        file.write_text(ELSEWHERE.replace("models.invalid", "other.invalid"))
    elif event == "revoked":
        assert main(["trust", "--revoke"]) == 0
    else:
        (clone := file.parent / "clone").mkdir()
        (clone / file.name).symlink_to(file)
        monkeypatch.chdir(clone)
    with pytest.raises(ConfigError, match="specroute trust"):
        load_config()


def test_only_a_command_that_would_use_the_setting_is_stopped(file, capsys):
    file.write_text(ELSEWHERE + "[verify]\nunsafe_no_sandbox = true")
    test = str(ROOT / "examples/cart.test.js")
    assert main(["route", test]) == 0
    capsys.readouterr()
    for words, setting in ((["solve", test], "api_base"), (["verify", test, test], "unsafe_no_sandbox")):
        assert main([*words, "--json"]) == 2
        assert setting in json.loads(capsys.readouterr().out)["error"]
    assert main(["doctor", "--json"]) == 1
    assert ("trust", "problem") in [
        (row["subject"], row["status"]) for row in json.loads(capsys.readouterr().out)
    ]
