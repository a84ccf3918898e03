import json

from router.service import Router
from router.settings.config import Config
from specroute.cli import main
from specroute.commands.serve_text import welcome
from tests.support.server import serve, toml, wait_for
from tests.support.upstreams import Fail, FakeProvider, Say


def test_serve_names_each_entrys_effort_and_part(monkeypatch):
    assert "No request can be answered yet" in welcome("http://127.0.0.1:1", Router(Config()))
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    shown = welcome("http://0.0.0.0:1", Router(Config()))
    rows = {line.split()[0]: " ".join(line.split()) for line in shown.splitlines() if line}
    assert "xhigh starts a task" in rows["sol-xhigh"] and "carries on" in rows["luna-max"]
    assert "after a stall" in rows["sol-max"] and "needs ANTHROPIC_API_KEY" in rows["claude"]
    assert "=http://127.0.0.1:1 " in rows["Claude"] and '"http://127.0.0.1:1/v1"' in rows["Codex"]


def test_a_login_that_a_client_sends_is_neither_passed_on_nor_stored(tmp_path):
    login = {
        "authorization": "Bearer sk-ant-oat01-login",
        "x-api-key": "login",
        "chatgpt-account-id": "login",
    }
    chat = {"max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
    with FakeProvider() as provider:
        pool = [provider.entry(name, f"{name}/x") for name in ("anthropic", "openai")]
        with serve(tmp_path, toml(*pool)) as server:
            wait_for(lambda: f"ANTHROPIC_BASE_URL={server.url} " in server.log)
            for entry in pool:
                for path, body in (
                    ("messages", chat),
                    ("chat/completions", chat),
                    ("responses", {"input": "Hi"}),
                ):
                    assert server.request(f"/v1/{path}", body | {"model": entry["name"]}, login).status == 200
    assert len(provider.requests) == 6
    assert not any("login" in f"{dict(seen.headers)}{seen.body}" for seen in provider.requests)
    assert not any(b"oat01" in file.read_bytes() for file in tmp_path.iterdir())


def test_doctor_calls_each_entry_once_and_only_when_asked(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WRONG_KEY", "a-wrong-secret")
    with FakeProvider() as provider:
        provider.script(Say(reasoning="Let me think", cut_short=True), model="thinker")
        provider.script(Fail(401, "a-wrong-secret is no key"), model="refused")
        pool = [
            provider.entry("fine"),
            provider.entry("thinker", "anthropic/thinker"),
            provider.entry("refused", api_key_env="WRONG_KEY"),
            provider.entry("keyless", api_key_env="UNSET_KEY"),
        ]
        (config := tmp_path / "specroute.toml").write_text(toml(*pool, verify={"unsafe_no_sandbox": True}))
        assert (main(["doctor", "--config", str(config)]), provider.requests) == (0, [])
        monkeypatch.chdir(tmp_path)
        assert (main(["doctor", "--live"]), provider.requests) == (2, []), "a found file is not trusted"
        capsys.readouterr()
        assert main(["doctor", "--live", "--json", "--config", str(config)]) == 1
    shown = capsys.readouterr().out
    live = {
        check["subject"]: check["status"] for check in json.loads(shown) if "live call" in check["detail"]
    }
    assert live == {"fine": "ok", "thinker": "ok", "refused": "problem"}
    assert len(provider.requests) == 3 and "a-wrong-secret" not in shown
