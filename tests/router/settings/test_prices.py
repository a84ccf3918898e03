import subprocess
import sys
import time
from datetime import UTC, date, datetime

import pytest

from classifier.litellm_files import price_map
from router.settings import catalog
from router.settings.defaults import KEY_VARIABLES, default_pool
from router.settings.newer_models import NEWER_MODELS
from router.settings.pool import Entry, require_prices
from router.settings.prices import prices_of

MILLION = 1_000_000


def test_each_kind_of_token_has_its_own_price():
    record, prices = price_map()["claude-sonnet-5-5"], prices_of("claude-sonnet-5-5")
    keys = {
        "input": "input_cost_per_token",
        "cache_read": "cache_read_input_token_cost",
        "cache_write": "cache_creation_input_token_cost",
        "cache_write_1h": "cache_creation_input_token_cost_above_1hr",
        "output": "output_cost_per_token",
    }
    for kind, key in keys.items():
        assert prices.cost(**{kind: 1000}) == pytest.approx(1000 * record[key])


def test_a_long_prompt_makes_the_whole_call_dearer_in_estimates_too():
    haiku = Entry(name="it", model="anthropic/claude-haiku-5-5")
    assert haiku.cost(150_000, 1500) == pytest.approx(5 * 3 * haiku.cost(50_000, 500))
    many_short_calls = prices_of(haiku.model).cost(150_000, output=1500, prompt_tokens=50_000)
    assert many_short_calls == pytest.approx(3 * haiku.cost(50_000, 500))


@pytest.mark.parametrize("name", ["claude-opus-5-5[1m]", "Claude-Opus-5.5", "claude-opus-5-5-20991231"])
def test_a_model_is_found_by_the_name_in_a_log(name):
    assert prices_of(name) == prices_of("claude-opus-5-5")


@pytest.mark.parametrize("name", ["", "<synthetic>", "claude-unheard-of", "sample_spec"])
def test_an_unlisted_model_is_unpriced_and_never_free(name):
    assert prices_of(name) is None


def test_an_introductory_price_ends_while_the_proxy_runs(monkeypatch):
    listed = Entry(name="it", model="gemini/gemini-3.8-flash")
    negotiated = Entry(name="it", model=listed.model, input_price=0.5, output_price=2.0)
    assert listed.prices is not None
    monkeypatch.setattr(time, "time", datetime(2027, 1, 1, tzinfo=UTC).timestamp)
    assert (listed.prices, negotiated.prices) == ((1.5, 7.5), (0.5, 2.0))
    assert prices_of(listed.model).cost(cache_read=MILLION) == pytest.approx(0.15)
    before = prices_of(listed.model, date(2026, 12, 31))
    assert before.input == listed.info.input_price


@pytest.fixture
def oldest_litellm(monkeypatch):
    """The catalog without the models that litellm 1.108.22 lacks."""
    older = {name: record for name, record in price_map().items() if "gpt-6.2" not in name}
    monkeypatch.setattr(catalog, "price_map", lambda: older)
    catalog.model_info.cache_clear()
    yield
    catalog.model_info.cache_clear()


@pytest.mark.parametrize("key", KEY_VARIABLES)
def test_every_default_model_is_priced_on_the_oldest_litellm(oldest_litellm, monkeypatch, key):
    monkeypatch.setenv(key, "set")
    entries = default_pool()
    require_prices(entries)
    assert all(entry.info and entry.takes_tools and entry.max_input_tokens for entry in entries)


def test_a_newer_models_record_uses_the_catalogs_own_words():
    for name, record in NEWER_MODELS.items():
        assert record.keys() <= price_map().get(name, record).keys()


def test_pricing_imports_neither_litellm_nor_pydantic():
    script = (
        "import sys; from router.settings.prices import prices_of\n"
        "print(prices_of('gpt-6.2-sol').cost(1) > 0, {'litellm', 'pydantic'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True set()\n"
