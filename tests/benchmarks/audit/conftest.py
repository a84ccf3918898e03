import pytest

from tests.support.studies import specroute


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test reads the logs, the cache or the configuration of whoever runs it."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SPECROUTE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def audit(logs):
    """Write the given logs, and return the JSON of an audit of all that are there."""

    def run(*written, options=()):
        for log in written:
            log.write(logs / f"{log.id}.jsonl")
        ran = specroute("audit", logs, "--json", *options)
        assert ran.code == 0, ran.err
        return ran.json

    return run
