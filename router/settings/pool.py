"""A pool entry: one model with its settings."""

import ipaddress
import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator

from classifier.model import ModelRef
from plumbing.errors import ConfigError
from router.settings.catalog import CLOUDS, ModelInfo, model_info
from router.settings.prices import Prices, listed_prices

AUTO, AUTO_CHEAP, AUTO_BEST, AUTO_VERIFIED = "auto", "auto-cheap", "auto-best", "auto-verified"
POLICIES = (AUTO, AUTO_CHEAP, AUTO_BEST, AUTO_VERIFIED)

_ANSWER_TOKENS = 500
_REASONING_ANSWER_TOKENS = 2000
_LOCAL_PROVIDERS = ("ollama", "ollama_chat", "lm_studio")
_KEYLESS_PROVIDERS = (*CLOUDS, *_LOCAL_PROVIDERS)
_LOCAL_DOMAINS = (".local", ".localhost", ".internal", ".lan", ".home.arpa", ".ts.net")
_ODD_KEY_VARIABLES = {"together_ai": "TOGETHERAI_API_KEY", "perplexity": "PERPLEXITYAI_API_KEY"}
# Some providers' keys are valid names, and a missing variable's name is shown in errors and logs.
_KEY_LIKE = re.compile(r"(?=[A-Z0-9]*[a-z])(?=[A-Za-z]*[0-9]|(?:[a-z]*[A-Z]){10})[A-Za-z0-9]{24}|^AIza")
_ENDPOINTS = ("/chat/completions", "/responses")

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Count = Annotated[int, Field(gt=0, strict=True)]


class Table(BaseModel):
    """A table of the configuration. An unknown key is a mistake, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


def check_variable_name(name: str | None) -> str | None:
    if name is not None and (not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or _KEY_LIKE.search(name)):
        raise ValueError("must be the name of an environment variable, not the secret itself")
    return name


def _has_valid_port(address: SplitResult) -> bool:
    try:
        return address.port != 0
    except ValueError:
        return False


def _is_nearby(address: str) -> bool:
    """Whether the address is on this machine or a private network, by its name alone."""
    host = urlsplit(address).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_DOMAINS)


class Entry(Table):
    name: str
    model: str = Field(min_length=1)
    aliases: tuple[str, ...] = ()
    prior: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    reasoning_effort: str | None = Field(default=None, min_length=1)
    input_price: Dollars | None = None
    output_price: Dollars | None = None
    output_tokens: Count | None = None
    context_window: Count | None = None
    supports_tools: bool | None = None
    supports_images: bool | None = None

    _check_key_variable = field_validator("api_key_env")(check_variable_name)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        # The name travels in a response header.
        if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", name):
            raise ValueError("must be printable ASCII, with no space at either end")
        return name

    @field_validator("api_base")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must be a URL such as http://127.0.0.1:8080/v1")
        if parts.username or parts.password:
            raise ValueError("must not hold a user or a password; name a variable in api_key_env")
        if not _has_valid_port(parts):
            raise ValueError("must have a port from 1 to 65535, or none")
        for endpoint in _ENDPOINTS:
            if parts.path.rstrip("/").endswith(endpoint):
                raise ValueError(f"must end before {endpoint}, which is added to it")
        return address.rstrip("/")

    @cached_property
    def info(self) -> ModelInfo | None:
        return model_info(self.model)

    @cached_property
    def ref(self) -> ModelRef:
        return ModelRef(self.name, self.aliases, self.prior)

    @cached_property
    def provider(self) -> str:
        prefix, slash, _ = self.model.partition("/")
        if slash:
            return prefix
        if self.info is not None:
            return self.info.provider
        return "anthropic" if self.model.startswith("claude") else "openai"

    @cached_property
    def key_variable(self) -> str | None:
        """The environment variable that holds the key, or None when the entry needs no key."""
        if self.api_key_env is not None:
            return self.api_key_env
        if self.api_base is not None or self.provider in _KEYLESS_PROVIDERS:
            return None
        return _ODD_KEY_VARIABLES.get(self.provider, f"{self.provider.upper()}_API_KEY")

    def has_key(self) -> bool:
        return self.key_variable is None or bool(os.environ.get(self.key_variable, "").strip())

    @property
    def _known_prices(self) -> dict[str, float | None]:
        listed = listed_prices(self.model)  # not kept, since a price can change while a proxy runs
        return {
            "input_price": listed[0] if self.input_price is None else self.input_price,
            "output_price": listed[1] if self.output_price is None else self.output_price,
        }

    @property
    def prices(self) -> tuple[float, float] | None:
        """USD per million input and output tokens, or None when neither the entry nor the catalog says."""
        input_price, output_price = self._known_prices.values()
        if input_price is None and output_price is None:
            return None
        return input_price or 0.0, output_price or 0.0

    @property
    def token_prices(self) -> Prices:
        return Prices(self.model, *(self.prices or (0.0, 0.0)))

    @cached_property
    def price_problem(self) -> str | None:
        """Why calls to this entry cannot be charged. The user's own server, which takes no key, is free."""
        missing = [name for name, price in self._known_prices.items() if price is None]
        is_own_server = (
            self.key_variable is None
            and self.provider not in CLOUDS
            and (self.api_base is None or _is_nearby(self.api_base))
        )
        if not missing or is_own_server:
            return None
        return (
            f"has no known price, since the installed litellm lists none for {self.model}: "
            f"set {' and '.join(missing)} in its [[models]] table (USD per million tokens; 0 if it is free)"
            ", or upgrade litellm if the model is new"
        )

    @cached_property
    def expected_output_tokens(self) -> int:
        if self.output_tokens is not None:
            return self.output_tokens
        return _REASONING_ANSWER_TOKENS if self.reasoning_effort else _ANSWER_TOKENS

    def cost(self, input_tokens: float, output_tokens: float | None = None) -> float:
        """USD for one call; without `output_tokens`, for an answer of the expected length."""
        if output_tokens is None:
            output_tokens = self.expected_output_tokens
        return self.token_prices.cost(input_tokens, output=output_tokens)

    @cached_property
    def max_input_tokens(self) -> int | None:
        return self.context_window or (self.info.context_window if self.info else None)

    @cached_property
    def takes_tools(self) -> bool:
        return self._ability(self.supports_tools, "supports_function_calling")

    @cached_property
    def takes_images(self) -> bool:
        return self._ability(self.supports_images, "supports_vision")

    def _ability(self, configured: bool | None, flag: str) -> bool:
        if configured is not None:
            return configured
        # A model that the catalog does not list gets the benefit of the doubt.
        return self.info is None or bool(self.info.record.get(flag))


def require_prices(entries: Iterable[Entry]) -> None:
    """An entry that counted as free would win every decision and pass every budget."""
    if problems := [f"{entry.name} {entry.price_problem}" for entry in entries if entry.price_problem]:
        raise ConfigError("\n".join(problems))
