"""Who starts an agent's task, who carries it on, and where a stall leads."""

from dataclasses import asdict
from itertools import combinations

import pytest

from classifier.features import ANY_FILE
from router.planning.learning import Call, Experience, Trial, learn
from router.planning.lineup import line_up
from router.planning.task_figures import Figures, estimate, task_usd
from router.settings.config import Config, RoutingSettings
from router.settings.defaults import KEY_VARIABLES
from router.settings.efforts import effort_sent
from router.settings.pool import Entry
from tests.support.routing import entry

EVERY_MIX = [mix for size in range(1, 6) for mix in combinations(KEY_VARIABLES, size)]


@pytest.fixture
def with_keys(monkeypatch):
    def lineup(*variables, episodes=(), **routing):
        for variable in variables:
            monkeypatch.setenv(variable, "set")
        config = Config(routing=routing)
        trials = [Trial(ANY_FILE, [Call(*each)], by_agent=True) for each in episodes]
        lessons = learn(config, Experience(trials, {}), lambda _: {})
        return line_up([each for each in config.models if each.has_key()], config.routing, lessons)

    return lineup


def target(each):
    return each.model.partition("/")[2], each.reasoning_effort


def names(entries):
    return [each.name for each in entries]


def model(name, litellm_id, effort=None, **fields):
    return Entry(name=name, model=litellm_id, reasoning_effort=effort, **fields)


def test_an_anthropic_key_starts_on_opus_never_hands_down_and_moves_up_by_effort(with_keys):
    lineup = with_keys("ANTHROPIC_API_KEY")
    assert target(lineup.strong) == ("claude-opus-5-5", "medium")
    assert lineup.worker is None and not lineup.hand_down_pays(1000)
    assert lineup.cheap_start.model == lineup.cheapest.model == "anthropic/claude-haiku-5-5"
    assert lineup.above(lineup.cheapest) == lineup.above(lineup.entry("claude")) == lineup.strong
    assert lineup.above(lineup.strong) == lineup.best and target(lineup.best) == ("claude-opus-5-5", "max")
    assert (
        lineup.move_usd("reasoning", "opus-max", 100_000)
        == 0
        < lineup.move_usd("cheap", "reasoning", 100_000)
    )


def test_an_openai_key_hands_down_to_luna_until_the_context_is_too_dear_to_move(with_keys):
    lineup = with_keys("OPENAI_API_KEY")
    assert (target(lineup.strong), target(lineup.worker)) == (("gpt-6.2-sol", "xhigh"), ("gpt-6-luna", "max"))
    assert lineup.above(lineup.worker) == lineup.strong and lineup.cheap_start == lineup.worker
    assert lineup.hand_down_pays(50_000) and not lineup.hand_down_pays(900_000)


@pytest.mark.parametrize("keys", EVERY_MIX, ids=lambda keys: "+".join(key[:5] for key in keys))
def test_with_any_keys_every_stall_leads_up_and_ends_at_the_best(with_keys, keys):
    lineup = with_keys(*keys)
    assert lineup.cheapest.name == "cheap" and lineup.strong.name != "cheap"
    for each in lineup.ordered:
        assert each.reasoning_effort and effort_sent(each) == each.reasoning_effort
        while higher := lineup.above(each):
            assert lineup.rank(higher.name) > lineup.rank(each.name)
            each = higher
        assert each == lineup.best


def test_the_value_of_a_task_and_the_users_default_choose_who_starts(with_keys):
    assert with_keys("OPENAI_API_KEY", task_value=2.0).strong.name == "luna-max"
    assert with_keys(task_value=500.0).strong.name == "sol-max"
    chosen = with_keys("ANTHROPIC_API_KEY", default="claude")
    assert chosen.strong.name == "claude" and chosen.strong in chosen.rungs


def test_a_handful_of_episodes_changes_nothing(with_keys):
    episodes = [("cheap", True), ("reasoning", False), ("opus-max", False)] * 10
    assert asdict(with_keys("ANTHROPIC_API_KEY", episodes=episodes)) == asdict(with_keys())


def test_a_worker_that_keeps_stalling_is_relieved_and_the_order_stands(with_keys):
    learnt = with_keys("OPENAI_API_KEY", episodes=[("luna-max", False), ("cheap", True)] * 40)
    assert learnt.worker is None and learnt.ordered == with_keys().ordered
    assert "passed 0 of your last 40" in learnt.estimates["luna-max"].source


def test_the_strongest_stays_reachable_however_often_it_failed(with_keys):
    learnt = with_keys("ANTHROPIC_API_KEY", episodes=[("opus-max", False)] * 400)
    assert learnt.above(learnt.strong).name == "opus-max"


@pytest.mark.parametrize("prices", [(0.01, 0.1, 0.001), (0, 0, 0)], ids=["priced", "free"])
def test_entries_with_no_figures_go_by_price_and_are_never_workers(prices):
    entries = [entry(name, price) for name, price in zip(("usual", "big", "cheap"), prices, strict=True)]
    lineup = line_up(entries, RoutingSettings())
    assert names(lineup.rungs) == ["cheap", "usual", "big"]
    assert names([lineup.cheap_start, lineup.cheapest, lineup.strong]) == ["cheap", "cheap", "usual"]
    assert lineup.worker is None and lineup.estimates["big"].chance is None


def test_an_unmeasured_entry_tops_measured_ones_only_if_it_is_dearer_than_all():
    measured = [model("luna", "openai/gpt-6-luna", "max"), model("sonnet", "anthropic/claude-sonnet-5-5")]
    middling, dear = model("flash", "deepseek/deepseek-flash"), entry("dear", 0.5, input_price=100)
    assert line_up([middling, *measured], RoutingSettings()).best.name == "luna"
    assert line_up([dear, *measured], RoutingSettings()).strong == dear


def test_no_price_makes_a_task_start_on_an_entry_that_nearly_always_fails():
    weak = entry("weak", 0.001, prior="gpt-5.6-luna")
    dear = entry("dear", 0.5, prior="claude-sonnet-5", input_price=100)
    assert line_up([weak, dear], RoutingSettings()).strong == dear


def test_a_lone_entry_plays_every_part():
    lineup = line_up([only := entry("only", 0.01)], RoutingSettings())
    assert lineup.strong == lineup.cheap_start == lineup.cheapest == lineup.best == only
    assert lineup.above(only) is None


@pytest.mark.parametrize(
    ("fields", "borrowed"),
    [
        ({"model": "openrouter/anthropic/claude-opus-5.5"}, "claude-opus-5 ran at medium"),
        ({"model": "bedrock/us.anthropic.claude-opus-4-8-20260501-v1:0"}, "claude-opus-4-8 ran at high"),
        ({"model": "openai/mine", "prior": "gpt-5.6-luna", "reasoning_effort": "max"}, "luna ran at max"),
        ({"model": "anthropic/claude-3-5-sonnet-20241022"}, "No published runs"),
        ({"model": "gemini/gemini-3.8-flash", "reasoning_effort": "low"}, "No published runs"),
        ({"model": "gemini/gemini-3.5-flash-lite"}, "No published runs"),
    ],
)
def test_a_model_borrows_only_from_an_earlier_one_of_its_line_at_no_higher_effort(fields, borrowed):
    assert borrowed in estimate(Entry(name="one", **fields)).source


def test_a_task_is_priced_with_the_cache_and_the_long_context_prices():
    haiku = model("haiku", "anthropic/claude-haiku-5-5")
    short, long = Figures(0.5, 100, 4e6, 4e6, 0), Figures(0.5, 2, 4e6, 4e6, 0)
    assert task_usd(haiku, short) == pytest.approx(4 * 0.01)
    assert task_usd(haiku, long) == pytest.approx(4 * 0.05)
    assert task_usd(entry("unlisted", 0, input_price=2), short) == pytest.approx(4 * 0.2)
