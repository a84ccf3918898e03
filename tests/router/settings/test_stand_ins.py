"""Clients ask for their makers' models by name, for side requests and subagents."""

import pytest

from router.errors import UnknownModelError
from router.settings.config import Config
from router.settings.defaults import KEY_VARIABLES
from tests.support.routing import entry

SMALL = ["claude-haiku-4-5-20251001", "claude-3-5-haiku-latest", "haiku", "gpt-6-luna", "gpt-5.4-mini"]
LARGER = [
    "claude-sonnet-5",
    "claude-sonnet-4-5-20250929[1m]",
    "claude-opus-5[1m]",
    "us.anthropic.claude-opus-4-8-20260501-v1:0",
    "claude-fable-5-2",
    "codex-auto-review",
]


@pytest.mark.parametrize("variable", KEY_VARIABLES)
def test_with_any_one_key_each_name_is_served_in_its_role(monkeypatch, variable):
    monkeypatch.setenv(variable, "set")
    config = Config()
    assert {config.entry(name).name for name in SMALL} == {"cheap"}
    assert all(config.entry(name).has_key() and config.entry(name).name != "cheap" for name in LARGER)


def test_a_model_of_the_same_line_comes_before_the_role(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "set")
    monkeypatch.setenv("OPENAI_API_KEY", "set")
    served = [Config().entry(name).name for name in ("claude-sonnet-5", "claude-opus-5", "claude-fable-5")]
    assert served == ["claude", "opus", "opus-max"]


def test_a_pool_with_names_of_its_own_goes_by_price_and_its_names_win():
    config = Config(
        models=[entry("usual", 0.01), entry("big", 0.1, aliases=["haiku"]), entry("small", 0.001)]
    )
    asked = ("claude-haiku-5-5", "claude-sonnet-5", "claude-opus-5", "haiku", "small[1m]")
    assert [config.entry(name).name for name in asked] == ["small", "usual", "big", "big", "small"]


def test_the_very_model_comes_before_another_of_its_line():
    old, new = entry("old", 0.1, "anthropic/claude-opus-4-8"), entry("new", 0.1, "anthropic/claude-opus-5")
    assert Config(models=[old, new]).entry("claude-opus-5") == new


@pytest.mark.parametrize("name", ["gpt-4o", "claude-sonet-5", "", "9" * 10_000], ids=lambda name: name[:20])
def test_any_other_name_is_still_unknown(name):
    with pytest.raises(UnknownModelError):
        Config().entry(name)
