import pytest

from tests.support.hooked import Agent


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SPECROUTE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "home"


@pytest.fixture
def agent(tmp_path, capsys):
    yield Agent(tmp_path / "tests" / "shop")
    assert "not checked" not in capsys.readouterr().err, "the hook failed, and so let everything through"
