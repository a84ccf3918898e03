"""The pool that is used with no configuration, from the providers whose keys are set."""

from collections.abc import Callable
from typing import NamedTuple

from router.settings.pool import Entry

KEY_VARIABLES = tuple(
    f"{name}_API_KEY" for name in ("ANTHROPIC", "OPENAI", "DEEPSEEK", "GEMINI", "OPENROUTER")
)

# Tokens a call, thinking included, in the latest run of each family on aider's polyglot leaderboard.
_CLAUDE, _GPT, _DEEPSEEK, _GEMINI_FLASH = 3200, 4300, 4600, 6900


class _Model(NamedTuple):
    ids: tuple[str, ...]
    """At its maker first, and then at OpenRouter."""
    prior: str
    """The latest model of its line that has published outcomes on test files."""
    answer_tokens: int


_SONNET = _Model(
    ("anthropic/claude-sonnet-5-5", "openrouter/anthropic/claude-sonnet-5.5"), "claude-sonnet-5", _CLAUDE
)
_OPUS = _Model(
    ("anthropic/claude-opus-5-5", "openrouter/anthropic/claude-opus-5.5"), "claude-opus-4-8", _CLAUDE
)
_HAIKU = _Model(("anthropic/claude-haiku-5-5",), "claude-haiku-4-5-20251001", _CLAUDE)
_SOL = _Model(("openai/gpt-6.2-sol", "openrouter/openai/gpt-6.2-sol"), "gpt-5.6-sol", _GPT)
_LUNA = _Model(("openai/gpt-6-luna", "openrouter/openai/gpt-6-luna"), "gpt-5.6-luna", _GPT)
_FLASH = _Model(("gemini/gemini-3.8-flash",), "gemini-3.7-flash", _GEMINI_FLASH)
_FLASH_LITE = _Model(("gemini/gemini-3.5-flash-lite",), "gemini-3.5-flash-lite", _GEMINI_FLASH)
_DEEPSEEK_PRO = _Model(("deepseek/deepseek-v4-pro",), "deepseek-v4-pro-0813", _DEEPSEEK)
_DEEPSEEK_FLASH = _Model(("deepseek/deepseek-flash",), "deepseek-v4-flash-0731", _DEEPSEEK)

# Each role's models in order of preference, with their efforts. `reasoning` prefers a second provider.
ROLES = {
    "claude": ((_SONNET, "high"),),
    "reasoning": ((_SOL, "medium"), (_FLASH, "high"), (_OPUS, "medium"), (_DEEPSEEK_PRO, "high")),
    "cheap": ((_DEEPSEEK_FLASH, "high"), (_LUNA, "high"), (_HAIKU, "medium"), (_FLASH_LITE, "low")),
}
# The efforts at which whole tasks are best done. Each is in the pool only if it has a key.
_FOR_AGENTS = {
    "opus": ((_OPUS, "medium"),),
    "opus-max": ((_OPUS, "max"),),
    "sol-xhigh": ((_SOL, "xhigh"),),
    "sol-max": ((_SOL, "max"),),
    "luna-max": ((_LUNA, "max"),),
}
# No published run places this above another provider's model, so it only ever stands above its own.
_FOR_DEEPSEEK = {"deepseek-max": ((_DEEPSEEK_PRO, "max"),)}
# How much longer a step's output is than at the usual effort, in DeepSWE's runs of Opus 4.8, Sol and Luna.
_LONGER_ANSWERS = {"xhigh": 1.6, "max": 1.8}


def candidates(name: str) -> list[Entry]:
    return [
        Entry(
            name=name,
            model=litellm_id,
            prior=model.prior,
            reasoning_effort=effort,
            output_tokens=round(model.answer_tokens * _LONGER_ANSWERS.get(effort, 1)),
        )
        for model, effort in (ROLES | _FOR_AGENTS | _FOR_DEEPSEEK)[name]
        for litellm_id in model.ids
    ]


def default_pool(has_key: Callable[[Entry], bool] = Entry.has_key) -> tuple[Entry, ...]:
    """A role that no key can fill keeps its first model, which is then shown as not available."""
    pool = [max(candidates(role), key=has_key) for role in ROLES]
    taken = {(entry.model, entry.reasoning_effort) for entry in pool}
    names = _FOR_AGENTS | (_FOR_DEEPSEEK if any(model in _DEEPSEEK_PRO.ids for model, _ in taken) else {})
    for name in names:
        entry = max(candidates(name), key=has_key)
        if has_key(entry) and (entry.model, entry.reasoning_effort) not in taken:
            pool.append(entry)
    return tuple(pool)
