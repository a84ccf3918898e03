"""Lints and routes inside LiteLLM's proxy, which keeps the keys, calls the models and counts the spend."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

from fastapi import HTTPException
from litellm.integrations.custom_logger import CustomLogger

from router.dialects.encoding import Json
from router.dialects.registry import Api
from router.errors import RoutingError
from router.service import Routed, Router
from router.settings.config import Config, load_config
from router.settings.defaults import ROLES
from router.settings.pool import POLICIES, require_prices

_APIS: dict[str, Api] = {
    "completion": "chat",
    "acompletion": "chat",
    "responses": "responses",
    "aresponses": "responses",
    "anthropic_messages": "messages",
}
_PROMPT_FIELDS = ("messages", "input", "instructions", "system")
# LiteLLM mixes its own objects into the request, so the router sees only these.
_ROUTED_FIELDS = (
    *_PROMPT_FIELDS,
    *("model", "tools", "functions", "previous_response_id", "conversation"),
    *("tool_choice", "response_format", "text", "output_config", "output_format"),
)
_HEADERS_KEY = "specroute"
_MOST_POOLS = 64


class _Headers(dict[str, str]):
    """The response headers that the hook chose for one request."""


class LiteLLMHook(CustomLogger):  # type: ignore[misc]
    """Each pool entry's `name` must be a `model_name` in LiteLLM's configuration."""

    def __init__(self, config: Path | str | None = None) -> None:
        super().__init__()
        self._settings = settings = load_config(config)
        # A LiteLLM configuration that relies on the default pool has a `model_name` for each role only.
        has_own_pool = "models" in settings.model_fields_set
        entries = [entry for entry in settings.models if has_own_pool or entry.name in ROLES]
        require_prices(entries)
        self._names = tuple(entry.name for entry in entries)
        self._router_among = lru_cache(_MOST_POOLS)(self._new_router)
        self._router_among(self._names).warm_up()

    def _new_router(self, names: tuple[str, ...]) -> Router:
        settings = self._settings
        models = tuple(entry for entry in settings.models if entry.name in names)
        default = settings.routing.default and settings.entry(settings.routing.default).name
        routing = settings.routing.model_copy(update={"default": default if default in names else None})
        # Without [verify], since the hook never sees an answer in time to verify it.
        return Router(Config(models=models, lint=settings.lint, routing=routing), needs_keys=False)

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: Json, call_type: str
    ) -> Json:
        model = data.get("model")
        if call_type not in _APIS or model not in (*POLICIES, *self._names):
            return data
        # LiteLLM has checked only the name that was asked for.
        names = tuple(
            [name for name in self._names if name == model or await _may_call(user_api_key_dict, name)]
        )
        if not names:
            raise HTTPException(403, f"This key may call none of the models that {model} chooses among.")
        router = self._router_among(names)
        routed = await self._route(router, data, _APIS[call_type])
        decision = routed.decision
        if decision.model is None:
            raise HTTPException(422, decision.reason)
        router.served(routed, decision.model)
        data.update({name: routed.body[name] for name in _PROMPT_FIELDS if name in routed.body})
        data["model"] = decision.model
        findings = ",".join(dict.fromkeys(finding.rule for finding in decision.diagnostics))
        _metadata(data)[_HEADERS_KEY] = _Headers(
            {"x-specroute-model": decision.model, "x-specroute-findings": findings}
        )
        return data

    async def async_post_call_response_headers_hook(self, data: Json, **_: Any) -> dict[str, str] | None:
        notes = _metadata(data).get(_HEADERS_KEY)
        # A client can put anything into `metadata`, but not an instance of this class.
        return dict(notes) if isinstance(notes, _Headers) else None

    async def _route(self, router: Router, data: Json, api: Api) -> Routed:
        received: Mapping[str, str] = (data.get("proxy_server_request") or {}).get("headers") or {}
        headers = {name.lower(): value for name, value in received.items()}
        length = headers.get("content-length", "")
        body = {name: data[name] for name in _ROUTED_FIELDS if name in data}
        try:
            return await router.route(body, api, headers, int(length) if length.isdecimal() else None)
        except RoutingError as error:
            raise HTTPException(error.status, str(error)) from None


async def _may_call(key: Any, model: str) -> bool:
    """LiteLLM's own check, which knows teams, access groups and wildcards."""
    if (proxy := sys.modules.get("litellm.proxy.proxy_server")) is None:  # a program calls the hook itself
        lists = (getattr(key, field, None) for field in ("models", "team_models"))
        return all(_is_listed(model, listed) for listed in lists if listed)

    from litellm.proxy.auth.auth_checks import (
        can_key_call_resolved_model,
        can_user_call_model,
        get_user_object,
    )

    try:
        await can_key_call_resolved_model(model, proxy.llm_model_list, key, proxy.llm_router)
        # That check leaves out the list of a personal key's user.
        if key.user_id and not key.team_id:
            user = None
            with suppress(Exception):  # a key may name a user who has no record, and LiteLLM lets it pass
                user = await get_user_object(
                    user_id=key.user_id,
                    prisma_client=proxy.prisma_client,
                    user_api_key_cache=proxy.user_api_key_cache,
                    user_id_upsert=False,
                )
            await can_user_call_model(model=model, llm_router=proxy.llm_router, user_object=user)
    except Exception:  # a refusal has several types, and a check that failed allows nothing
        return False
    return True


def _is_listed(model: str, listed: list[str]) -> bool:
    return any(each in ("all-proxy-models", "all-team-models") or fnmatchcase(model, each) for each in listed)


def _metadata(data: Json) -> Json:
    """LiteLLM's own notes on a request. Except in chat, `metadata` belongs to the provider."""
    notes: Json = data.setdefault("litellm_metadata" if "litellm_metadata" in data else "metadata", {})
    return notes
