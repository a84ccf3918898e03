"""With no configuration, any one provider's key must give something to route among."""

import csv
import json
import re
from datetime import date

import pytest

from classifier.recent import recent_models
from classifier.tasks import model_key
from router.checkup import run_checks
from router.service import Router
from router.settings.config import Config, load_config
from router.settings.defaults import KEY_VARIABLES, ROLES, candidates
from router.settings.pool import Entry
from specroute.cli import main
from tests.support.clients import chat, user
from tests.support.needs import shared_file
from tests.support.routing import CART, GREETING
from tests.support.server import serve

EVERY_ENTRY = [entry for role in ROLES for entry in candidates(role)]
RELEASE_DAY = date(2026, 12, 25)


def details(config, subject):
    return " ".join(check.detail for check in run_checks(config, RELEASE_DAY) if check.subject == subject)


@pytest.mark.parametrize("test", [CART, GREETING], ids=["cart", "greeting"])
@pytest.mark.parametrize("variable", KEY_VARIABLES)
def test_one_key_gives_a_plan_of_several_entries_with_the_cheapest_first(monkeypatch, variable, test):
    monkeypatch.setenv(variable, "set")
    config = Config()
    shown = Router(config).explain_prompt(test, "auto-verified").to_json()
    available = {name: each for name, each in shown["predictions"].items() if each["available"]}
    assert list(shown["predictions"])[:3] == ["claude", "reasoning", "cheap"]
    assert {config.entry(name).key_variable for name in available} == {variable}
    assert len(set(shown["plan"])) > 1 and set(shown["plan"]) <= set(available)
    assert shown["model"] == "cheap" == min(available, key=lambda name: available[name]["cost_usd"])
    assert shown["expected"]["p_pass"] > available["cheap"]["p_pass"]
    assert available["cheap"]["cost_usd"] < shown["expected"]["cost_usd"] < available["reasoning"]["cost_usd"]


def test_several_keys_spread_the_roles_over_providers(monkeypatch):
    for variable in KEY_VARIABLES:
        monkeypatch.setenv(variable, "set")
    assert [entry.provider for entry in Config().models[:3]] == ["anthropic", "openai", "deepseek"]


def test_an_entry_without_its_key_is_explained_with_the_remedy(monkeypatch):
    assert "To call it, set" in Router(Config()).explain_prompt(CART).reason
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    assert "To call it" not in Router(Config()).explain_prompt(CART).reason
    assert "To call it, set ANTHROPIC_API_KEY" in Router(Config()).explain_prompt(CART, "claude").reason


@pytest.mark.parametrize("entry", EVERY_ENTRY, ids=lambda entry: entry.model)
def test_every_default_is_priced_current_and_has_a_published_level(entry):
    assert min(entry.prices) > 0 and entry.takes_tools
    assert model_key(entry.prior) in recent_models()
    assert not re.search("retire|does not list", details(Config(models=[entry]), entry.name))


def test_doctor_names_a_retired_alias_and_a_pool_of_one(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "set")
    config = Config(models=[Entry(name="old", model="deepseek/deepseek-v4-flash"), EVERY_ENTRY[0]])
    assert "retired alias; use deepseek/deepseek-flash" in details(config, "old")
    assert "nothing to choose between" in details(config, "pool")
    assert details(Config(), "pool") == "routes among reasoning, cheap, deepseek-max"


def test_init_shows_the_pool_of_the_keys_and_does_not_freeze_it(tmp_path, monkeypatch, capsys):
    path = tmp_path / "specroute.toml"
    monkeypatch.setenv("GEMINI_API_KEY", "set")
    assert main(["init", str(path)]) == 0
    assert "cheap (gemini-" in capsys.readouterr().out
    (tmp_path / "fixed.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", path.read_text()))
    assert load_config(tmp_path / "fixed.toml").models[:3] == Config().models
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    assert load_config(path).entry("cheap").provider == "openai"


def test_the_proxy_offers_what_route_init_and_doctor_call_available(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    assert main(["init", str(tmp_path)]) == 0
    with serve(tmp_path, tmp_path / "specroute.toml") as server:
        listed = [model["id"] for model in server.request("/v1/models").json()["data"]]
        predictions = server.request("/v1/route", chat(user(CART))).json()["predictions"]
    assert listed[4:] == [name for name, each in predictions.items() if each["available"]]
    assert listed[4:] == re.findall(r"([\w-]+) \(gpt-", capsys.readouterr().out)
    assert listed[4:] == ["reasoning", "cheap", "sol-xhigh", "sol-max", "luna-max"]
    assert details(Config(), "pool") == f"routes among {', '.join(listed[4:])}"


def test_a_local_model_goes_to_the_foot(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "set")
    local = Entry(name="local", model="openai/q", api_base="http://127.0.0.1:9/v1", prior="qwen3.6-27b")
    config = Config(models=[*Config().models, local])
    assert Router(config).explain_prompt(CART, "auto-verified").model == "local"


@pytest.mark.parametrize(("feedback", "plan"), [(True, ["only", "only"]), (False, ["only"])])
def test_a_lone_entry_is_tried_again_if_it_may_see_its_failures(tmp_path, feedback, plan):
    (tmp_path / "one.toml").write_text(
        f'[verify]\nfeedback = {json.dumps(feedback)}\n[[models]]\nname = "only"\nmodel = "openai/gpt-6-luna"'
    )
    assert list(Router(load_config(tmp_path / "one.toml")).explain_prompt(CART, "auto-verified").plan) == plan


@pytest.mark.parametrize(
    ("model", "run"),
    [
        ("anthropic/claude-sonnet-5-5", "claude-sonnet-4-20250514 (32k thinking)"),
        ("openai/gpt-6.2-sol", "gpt-5 (medium)"),
        ("deepseek/deepseek-flash", "DeepSeek-V3.2-Exp (Reasoner)"),
        ("gemini/gemini-3.8-flash", "gemini-2.5-flash-preview-05-20 (24k think)"),
    ],
)
def test_answer_lengths_and_repairs_are_the_published_ones(model, run):
    rows = csv.DictReader(shared_file("recent/aider-polyglot-retry.csv").read_text().splitlines())
    row = next(row for row in rows if row["model"] == run)
    entry = next(entry for entry in EVERY_ENTRY if entry.model == model)
    calls = 2 * int(row["test_cases"]) - int(row["pass_num_1"])
    assert entry.output_tokens == round(int(row["completion_tokens"]) / calls, -2)
    assert recent_models()[model_key(entry.prior)].repair == float(row["p_repair_given_fail"])
