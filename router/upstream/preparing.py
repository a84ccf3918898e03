"""Puts a request into the dialect that an entry speaks, with a history that the entry accepts."""

import re
from functools import lru_cache

from router.dialects.bridge import Bridge
from router.dialects.cache_marks import has_marks, with_marks
from router.dialects.calls import IdRule
from router.dialects.chat.history import vouched_for_gemini, with_replies_to_results
from router.dialects.chat.markers import with_input_before_markers
from router.dialects.encoding import Json
from router.dialects.errors import RequestError
from router.dialects.messages.thinking import MARKER_BETA
from router.dialects.registry import DIALECTS, Api
from router.dialects.responses.reader import CursorReader
from router.dialects.schemas import with_plain_roots
from router.dialects.target import Target
from router.settings.abilities import unmet
from router.settings.pool import Entry
from router.upstream.endpoints import base_url, is_openrouter
from router.upstream.markers import settle_efforts
from router.upstream.request import Request

_CLAUDE_IDS = IdRule(re.compile(r"[\w-]{1,64}", re.ASCII), unique=True)
_MISTRAL_IDS = IdRule(re.compile(r"[A-Za-z0-9]{9}"), unique=True)
_DEEPSEEK_IDS = IdRule(re.compile(r".{1,40}"), unique=True)
_GEMINI_IDS = IdRule(re.compile(r".+"))
_OTHER_IDS = {"chat": IdRule(re.compile(r".{1,40}")), "responses": IdRule(re.compile(r".{1,64}"))}
_MISTRAL_MODEL = re.compile(r"(mi[sx]|code|dev|magis|minis|pix)s?tral", re.IGNORECASE)


def prepare(request: Request, spoken: Api, entry: Entry, target: Target) -> Request:
    """Raises `RequestError` for what the entry cannot do, or its dialect cannot say."""
    source, dialect = request.dialect, DIALECTS[spoken]
    demands = source.demands(request.body)
    if any(demands) and (lack := unmet(entry, demands)):
        raise RequestError(f"{entry.model} cannot {lack}")
    body, top, needs_beta = settle_efforts(request, entry, target.marks_effort, request.api != spoken)
    if target.stale_items:
        body = _without_stale_reasoning(request, body, target)
    # The other dialects' translation to chat leaves foreign reasoning behind by itself.
    if request.api in (spoken, "chat"):
        body = source.with_own_reasoning(body, target)
    if request.api != spoken:
        if target.keeps_order and body.get("n") not in (None, 1):
            raise RequestError("this model gives one answer a call; leave out n", "n")
        body = dialect.from_chat(with_plain_roots(source.to_chat(body, target)), target)
    elif target.is_claude:
        body = with_plain_roots(body)
    body = dialect.with_paired_calls(body, _id_rule(entry.provider, entry.model, spoken))
    if spoken == "chat":
        body = {**body, "messages": _chat_messages(body, entry, target)}
    headers = request.headers if request.api == spoken else {}
    if (
        needs_beta
        and spoken == "messages"
        and MARKER_BETA not in (betas := headers.get("anthropic-beta", ""))
    ):
        headers = {**headers, "anthropic-beta": f"{betas},{MARKER_BETA}".lstrip(",")}
    return Request(spoken, body, headers, efforts=((0, top),) if top else ())


def bridges(request: Request, spoken: Api, target: Target) -> list[Bridge]:
    """What brings the reply back into the client's dialect."""
    made = []
    if request.api != spoken:
        made.append(Bridge(DIALECTS[spoken].reader(), request.dialect.builder(request.body, target)))
    if request.replies_in_chat:
        made.append(Bridge(CursorReader(), request.reply_dialect.builder(request.body, target)))
    return made


def _without_stale_reasoning(request: Request, body: Json, target: Target) -> Json:
    dialect, last = request.dialect, request.history[target.stale_items - 1]
    history = dialect.history(body)
    # Markers may have moved the item. The rest of its reply and the results go with it, for their ids.
    end = next(index for index, item in enumerate(history) if item is last) + 1
    for in_reply in (True, False):
        while end < len(history) and dialect.is_reply(history[end]) == in_reply:
            end += 1
    stale = dialect.with_own_reasoning({dialect.history_key: history[:end]}, target.unsigned)
    return {**body, dialect.history_key: [*dialect.history(stale), *history[end:]]}


@lru_cache(maxsize=256)
def _id_rule(provider: str, model: str, spoken: Api) -> IdRule:
    if "claude" in model.lower() or provider in ("anthropic", "bedrock"):
        return _CLAUDE_IDS
    if _MISTRAL_MODEL.search(model):
        return _MISTRAL_IDS
    if "deepseek" in model.lower():
        return _DEEPSEEK_IDS
    return _GEMINI_IDS if "gemini" in model.lower() else _OTHER_IDS[spoken]


def _chat_messages(body: Json, entry: Entry, target: Target) -> list[Json]:
    messages: list[Json] = body["messages"]
    if _id_rule(entry.provider, entry.model, "chat") is _MISTRAL_IDS:
        return with_replies_to_results(messages)
    if not target.is_claude and "gemini" not in entry.model.lower():
        return messages
    direct = base_url(entry) is not None
    if target.is_claude and target.marks_effort:
        messages = with_input_before_markers(messages)
    if target.is_claude and entry.provider == "bedrock" and messages[-1]["role"] == "assistant":
        # Otherwise litellm follows a prefill with a user's message of its own.
        messages = [*messages[:-1], {**messages[-1], "prefix": True}]
    if target.is_claude and (is_openrouter(entry) or not direct) and not has_marks(body):
        return with_marks(messages)
    if "gemini" in entry.model.lower() and direct:  # litellm does this itself
        field = "reasoning_details" if is_openrouter(entry) else "extra_content"
        return [vouched_for_gemini(message, field) for message in messages]
    return messages
