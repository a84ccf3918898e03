import importlib
import sys
import threading
from types import SimpleNamespace

import pytest
from fastapi import HTTPException

from router.upstream.translated import _load_litellm
from tests.support.routing import CART, UNPASSABLE

CONFIG = """
[[models]]
name = "cheap"
model = "deepseek/deepseek-chat"
prior = "deepseek-v2.5"

[[models]]
name = "claude"
model = "anthropic/claude-sonnet-4-5"
prior = "claude-3.5-sonnet"

[lint]
on_unpassable = "reject"

[verify]
enabled = true
"""


@pytest.fixture(scope="module")
def hook(tmp_path_factory):
    _load_litellm()  # imported any other way, litellm downloads its price map
    path = tmp_path_factory.mktemp("hook") / "specroute.toml"
    path.write_text(CONFIG)
    return importlib.import_module("router.litellm_hook").LiteLLMHook(path)


def call(model, prompt=CART, history="messages", **fields):
    """A request as LiteLLM hands it over, with an object of its own that is not JSON."""
    messages = [{"role": "user", "content": prompt}]
    return {"model": model, history: messages, "litellm_logging_obj": threading.Lock(), **fields}


@pytest.mark.parametrize("policy", ["auto", "auto-verified"])
@pytest.mark.parametrize(
    ("call_type", "history", "notes"),
    [
        ("acompletion", "messages", "metadata"),
        ("aresponses", "input", "litellm_metadata"),
        ("anthropic_messages", "messages", "litellm_metadata"),
    ],
)
async def test_a_policy_is_linted_and_routed_without_any_key(hook, policy, call_type, history, notes):
    data = await hook.async_pre_call_hook(None, None, call(policy, history=history, **{notes: {}}), call_type)
    assert data["model"] in ("cheap", "claude")
    assert "import App from './cart';" in data[history][0]["content"]
    assert ("metadata" in data) == (notes == "metadata")
    assert await hook.async_post_call_response_headers_hook(data=data, response=None) == {
        "x-specroute-model": data["model"],
        "x-specroute-findings": "duplicate-default-import",
    }


@pytest.mark.parametrize("name", ["cheap", "claude"])
async def test_a_named_entry_is_linted_but_not_routed(hook, name):
    data = await hook.async_pre_call_hook(None, None, call(name), "acompletion")
    assert data["model"] == name
    assert "ApplyCoupon" not in data["messages"][0]["content"]


@pytest.mark.parametrize(("model", "call_type"), [("another", "acompletion"), ("auto", "aembedding")])
async def test_other_traffic_is_left_alone(hook, model, call_type):
    asked = call(model, metadata={"specroute": {"set-cookie": "from the client"}})
    data = await hook.async_pre_call_hook(None, None, asked, call_type)
    assert (data["model"], data["messages"][0]["content"]) == (model, CART)
    assert await hook.async_post_call_response_headers_hook(data=data) is None


async def test_an_unpassable_file_is_rejected(hook):
    with pytest.raises(HTTPException) as caught:
        await hook.async_pre_call_hook(None, None, call("auto", UNPASSABLE), "acompletion")
    assert caught.value.status_code == 422


@pytest.mark.parametrize("policy", ["auto", "auto-cheap", "auto-best"])
@pytest.mark.parametrize("prompt", [CART, "Say hello."], ids=["a test file", "no test file"])
@pytest.mark.parametrize(
    ("own", "teams", "reached"),
    [
        (["auto*", "cheap"], [], "cheap"),
        (["auto*", "cl*"], [], "claude"),
        (["all-team-models"], ["claude"], "claude"),
    ],
)
async def test_a_policy_stays_within_the_keys_models(hook, policy, prompt, own, teams, reached):
    key = SimpleNamespace(models=own, team_models=teams)
    assert (await hook.async_pre_call_hook(key, None, call(policy, prompt), "acompletion"))[
        "model"
    ] == reached


@pytest.mark.parametrize(
    ("user", "team", "reached"), [("ada", None, "cheap"), ("ada", "core", "claude"), ("new", None, "claude")]
)
async def test_a_personal_key_stays_within_its_users_models(hook, monkeypatch, user, team, reached):
    """LiteLLM's checks need its proxy packages and a database, so these stand in for them."""

    async def allow(*arguments):
        return None

    async def get_user_object(user_id, **places):
        return {"ada": ["cheap"]}[user_id]

    async def can_user_call_model(model, llm_router, user_object):
        if user_object and model not in user_object:
            raise HTTPException(403)

    checks = SimpleNamespace(
        can_key_call_resolved_model=allow,
        get_user_object=get_user_object,
        can_user_call_model=can_user_call_model,
    )
    proxy = SimpleNamespace(llm_model_list=[], llm_router=None, prisma_client=None, user_api_key_cache=None)
    monkeypatch.setitem(sys.modules, "litellm.proxy.auth.auth_checks", checks)
    monkeypatch.setitem(sys.modules, "litellm.proxy.proxy_server", proxy)
    key, asked = SimpleNamespace(user_id=user, team_id=team), call("auto-best", "Say hello.")
    assert (await hook.async_pre_call_hook(key, None, asked, "acompletion"))["model"] == reached


async def test_the_default_pool_gives_only_its_three_roles(hook, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    (tmp_path / "specroute.toml").write_text("")
    default = type(hook)(tmp_path / "specroute.toml")
    data = await default.async_pre_call_hook(None, None, call("auto-best", "Say hello."), "acompletion")
    assert data["model"] == "reasoning"


async def test_a_key_that_may_call_no_entry_is_refused(hook):
    with pytest.raises(HTTPException) as caught:
        await hook.async_pre_call_hook(SimpleNamespace(models=["auto"]), None, call("auto"), "acompletion")
    assert caught.value.status_code == 403
