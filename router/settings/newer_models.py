"""What the oldest supported litellm does not say of the default models, as litellm 1.115.1 says it.

The installed litellm's own word always comes first. Delete a fact here once every supported one has it.
"""

from typing import Any

_SOL_ABILITIES = (
    *(
        "function_calling",
        "parallel_function_calling",
        "tool_choice",
        "response_schema",
        "vision",
        "pdf_input",
    ),
    *("prompt_caching", "prompt_cache_breakpoint", "tool_search", "web_search", "reasoning"),
    *("low_reasoning_effort", "xhigh_reasoning_effort", "max_reasoning_effort"),
)

NEWER_MODELS: dict[str, dict[str, Any]] = {
    "gpt-6.2-sol": {
        "litellm_provider": "openai",
        "mode": "chat",
        "max_input_tokens": 922_000,
        "max_output_tokens": 128_000,
        "input_cost_per_token": 2e-6,
        "input_cost_per_token_above_272k_tokens": 4e-6,
        "input_cost_per_token_priority": 4e-6,
        "input_cost_per_token_ultrafast": 6e-6,
        "output_cost_per_token": 10e-6,
        "output_cost_per_token_above_272k_tokens": 15e-6,
        "output_cost_per_token_priority": 20e-6,
        "output_cost_per_token_ultrafast": 30e-6,
        "cache_read_input_token_cost": 0.1e-6,
        "cache_creation_input_token_cost": 2.5e-6,
        "cache_creation_input_token_cost_above_12hr": 5e-6,
        "supported_endpoints": ["/v1/chat/completions", "/v1/responses"],
        "supports_none_reasoning_effort": False,
        "supports_minimal_reasoning_effort": False,
        **{f"supports_{ability}": True for ability in _SOL_ABILITIES},
    },
    "gpt-6-luna": {"cache_creation_input_token_cost_above_12hr": 0.25e-6},
    "claude-sonnet-5-5": {"supports_between_tools_thinking": True},
    "claude-opus-5-5": {"default_reasoning_effort": "medium"},
    "claude-haiku-5-5": {"default_reasoning_effort": "medium", "thinking_on_by_default": True},
}
