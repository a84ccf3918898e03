import json
import re
import subprocess
import sys

import pytest

from router.ledger.attempt import Attempt
from router.ledger.recorder import Recorder
from router.service import Router
from router.settings.config import load_config
from specroute.cli import BENCH_COMMANDS, COMMANDS, main
from tests.support.needs import ROOT
from tests.support.routing import CART

EXAMPLE = str(ROOT / "examples/cart.test.js")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPECROUTE_DATA_DIR", str(tmp_path))
    return lambda *words: (main(words), *capsys.readouterr())


def test_route_explains_itself(run):
    code, shown, _ = run("route", EXAMPLE)
    assert code == 0
    lead, findings, table, closing = shown.split("\n\n")
    assert lead.startswith("This file would go to claude") and len(re.findall(r"\.(\s|$)", lead)) == 2
    assert "duplicate-default-import" in findings and "chance to pass" in table
    assert "An agent's task would start on claude-opus" in closing and "set ANTHROPIC_API_KEY" in closing
    verbose = " ".join(run("route", EXAMPLE, "--verbose")[1].split())
    for part in ("tests=4", "borrowed from o1-preview"):
        assert part in verbose and part not in shown
    decision = json.loads(run("route", EXAMPLE, "--json")[1])
    assert decision["plan"] == [decision["model"]]
    assert (decision["features"]["tests"], decision["features"]["endpoints"]) == (4, 2)
    assert all(0 < each["p_pass"] < 1 and each["cost_usd"] > 0 for each in decision["predictions"].values())


def test_route_leaves_the_entries_that_only_agents_use_out_of_its_table(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    _, _, table, closing = run("route", EXAMPLE)[1].split("\n\n")
    assert "sol-xhigh" not in table and "starts on sol-xhigh" in closing
    assert "sol-max" in run("route", EXAMPLE, "--policy", "sol-max")[1].split("\n\n")[2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_windows_file_is_routed_like_a_clean_one(run, tmp_path, encoding):
    (tmp_path / "CART.TEST.JS").write_bytes(CART.replace("\n", "\r\n").encode(encoding))
    assert run("route", "CART.TEST.JS", "--json") == run("route", EXAMPLE, "--json")


def test_route_does_not_call_a_file_clean_that_it_never_linted(run, tmp_path):
    (tmp_path / "empty.test.js").write_text("import A from './a';\nimport B from './a';\n")
    shown = run("route", "empty.test.js")[1]
    assert "no test file" in shown and "Findings" not in shown


def test_env_with_a_value_is_refused_and_the_value_is_not_shown(run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("verify", EXAMPLE, EXAMPLE, "--env", "TOKEN=hunter2")
    said = capsys.readouterr().err
    assert "give only the name" in said and "hunter2" not in said


def test_route_rejects_an_import_that_is_not_the_target(run, tmp_path):
    (tmp_path / "specroute.toml").write_text('[lint]\non_unpassable = "reject"')
    code, shown, _ = run("route", EXAMPLE, "--target", "basket.js", "--json")
    assert (code, json.loads(shown)["model"]) == (1, None)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["route", "absent.js"], "absent.js"),
        (["route", "."], "."),
        (["route", EXAMPLE, "--policy", "best"], "unknown model 'best'"),
        (["route", EXAMPLE, "--config", "absent.toml"], "absent.toml"),
        (["report"], "no ledger"),
        (["init", "no/such/folder.toml"], "folder.toml"),
    ],
)
def test_bad_input_is_named(run, words, cause):
    code, shown, error = run(*words)
    assert (code, shown) == (2, "")
    assert cause in error


def test_init_never_overwrites(run, tmp_path):
    assert run("init")[0] == 0
    assert len(load_config().models) == 3
    (tmp_path / "specroute.toml").write_text("# mine")
    assert run("init")[0] == 2
    assert (tmp_path / "specroute.toml").read_text() == "# mine"


def test_doctor_names_missing_keys_and_retired_models_but_no_key(run, tmp_path, monkeypatch):
    code, shown, _ = run("doctor")
    assert code == 1
    assert "set ANTHROPIC_API_KEY" in shown
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    code, shown, _ = run("doctor")
    assert code == 0
    assert "very-secret" not in shown
    (tmp_path / "specroute.toml").write_text(
        '[[models]]\nname = "old"\nmodel = "openai/o1"\n[verify]\nenabled = true'
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    checks = json.loads(run("doctor", "--json")[1])
    problems = {check["subject"]: check["detail"] for check in checks if check["status"] == "problem"}
    assert "retired on 2026-10-23" in problems["old"]
    assert "sandbox" in problems


@pytest.mark.parametrize(
    ("lines", "code", "words"),
    [
        ('[server]\nhost = "192.0.2.1"', 1, "without client keys"),
        ('[server]\napi_keys_env = "UNSET_CLIENT_KEYS"', 1, "UNSET_CLIENT_KEYS is not set"),
        ('api_key_env = "TWO_LINES"', 1, "TWO_LINES holds a line break"),
        ('prior = "o1-previw"', 0, "did you mean 'o1-preview'?"),
        ('[[models]]\nname = "b"\nmodel = "lm_studio/b"', 0, "set api_base"),
    ],
)
def test_doctor_finds_what_would_fail_in_serve(run, tmp_path, monkeypatch, lines, code, words):
    monkeypatch.setenv("TWO_LINES", "one\ntwo")
    monkeypatch.setenv("PATH", str(tmp_path))
    entry = '[[models]]\nname = "a"\nmodel = "openai/a"\napi_base = "http://127.0.0.1:9/v1"\n'
    (tmp_path / "specroute.toml").write_text(entry + lines)
    exit_code, shown, _ = run("doctor")
    assert exit_code == code
    assert words in shown


def test_report_and_explain_read_the_ledger(run):
    config = load_config()
    decision = Router(config).explain_prompt(CART)
    with Recorder(config.ledger) as recorder:
        recorder.record_decision(decision)
        recorder.record_attempt(Attempt(decision.id, 0, "cheap", 400, 500, 0.0125, 2.0, "passed"))
    report = run("report")[1]
    for part in ("$0.0125 spent", "100.0%", "duplicate-default-import", "Savings are estimates"):
        assert part in report
    assert json.loads(run("report", "--json", "--days", "1e-12")[1])["total"]["count"] == 0
    explained = run("explain", decision.id.upper(), "--verbose")[1]
    for part in ("borrowed from o1-preview", "tests=4", "passed", "$0.0125"):
        assert part in explained
    assert json.loads(run("explain", decision.id, "--json")[1])["attempts"][0]["entry"] == "cheap"
    assert run("explain", "nothing")[0] == 2


@pytest.mark.parametrize(
    "words", [*([name] for name in COMMANDS), *(["bench", name] for name in BENCH_COMMANDS)]
)
def test_every_command_has_help(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*words, "--help"])
    assert f"usage: specroute {' '.join(words)}" in capsys.readouterr().out


def test_routing_loads_no_heavy_library():
    script = f"import sys; from specroute.cli import main; main(['route', {EXAMPLE!r}]); print(*sys.modules)"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    loaded = set(shown.splitlines()[-1].split())
    assert "router.planning.decision" in loaded
    assert not loaded & {"litellm", "sklearn", "numpy", "fastapi"}


def test_a_terminal_that_shows_only_ascii_gets_escapes(tmp_path):
    (tmp_path / "a.test.js").write_text("import A from './é';\nimport B from './é';\ntest('a', () => B);")
    command = [
        sys.executable,
        "-c",
        "from specroute.cli import main; main()",
        "route",
        tmp_path / "a.test.js",
    ]
    run = subprocess.run(command, env={"PYTHONIOENCODING": "ascii"}, capture_output=True, text=True)
    assert (run.stderr, "./\\xe9" in run.stdout) == ("", True)
