"""The settings of `specroute.toml`."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from linter.registry import check_rule_names
from plumbing.config_file import CONFIG_VERSION, config_path, read_tables
from plumbing.errors import ConfigError, SpecrouteError
from router.errors import UnknownModelError
from router.settings.defaults import default_pool
from router.settings.mistakes import describe_mistakes, did_you_mean
from router.settings.pool import POLICIES, Count, Dollars, Entry, Table, check_variable_name
from router.settings.stand_ins import stand_in
from router.settings.trust import SECTIONS, Section, is_trusted, risks_of


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "")) / os.path.expanduser(path)


Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]
ConfigPath = Annotated[Path, AfterValidator(_beside_the_file)]


class LintSettings(Table):
    rewrite: Literal["auto", "note", "always", "off"] = "auto"
    on_unpassable: Literal["warn", "reject"] = "warn"
    hints: bool = False
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    python: bool = True

    @field_validator("select", "ignore")
    @classmethod
    def _check_rules(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            check_rule_names(names)
        except SpecrouteError as error:
            raise ValueError(str(error)) from None
        return names


class RoutingSettings(Table):
    pass_value: Dollars = 1.0
    task_value: Dollars = 30.0
    default: str | None = None
    ladder: bool = True
    stall_runs: Count = 2
    trim_history: bool = True
    classifier: ConfigPath | None = None
    learn: bool = True
    connect_timeout_seconds: Seconds = 10
    timeout_seconds: Seconds = 300
    cooldown_seconds: Seconds = 30


class VerifySettings(Table):
    enabled: bool = False
    max_attempts: Count = 4
    max_cost_usd: Dollars = 1.0
    deadline_seconds: Seconds = 600
    feedback: bool = True
    project: ConfigPath | None = None
    python: ConfigPath | None = None
    harness: bool = False
    env: tuple[str, ...] = ()
    run_skipped: bool = False
    allow_loopback: bool = False
    workers: Count = 2
    timeout_seconds: Seconds = 60
    memory_mb: Count = 2048
    unsafe_no_sandbox: bool = False


class ServerSettings(Table):
    host: str = "127.0.0.1"
    port: int = Field(default=8900, ge=0, le=65535, strict=True)
    workers: Count = 1
    api_keys_env: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    max_body_bytes: Count = 16 * 1024 * 1024
    max_concurrency: Count = 1024
    daily_budget_usd: Dollars | None = None
    drain_seconds: Seconds = 30
    keep_alive_seconds: Seconds = 10

    _check_key_variable = field_validator("api_keys_env")(check_variable_name)


class LedgerSettings(Table):
    enabled: bool = True
    url: str | None = Field(default=None, repr=False)
    store_prompts: bool = False
    flush_seconds: Seconds = 1

    @field_validator("url")
    @classmethod
    def _resolve(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None or url.startswith(("postgresql://", "postgres://")):
            return url
        path = url.removeprefix("sqlite:///")
        if "://" in path or not path:
            raise ValueError("must be a path, sqlite:///PATH or postgresql://USER@HOST/DATABASE")
        return f"sqlite:///{_beside_the_file(Path(path), info)}"


class Config(Table):
    version: int = Field(default=CONFIG_VERSION, ge=1)
    models: tuple[Entry, ...] = Field(default_factory=default_pool, min_length=1)
    lint: LintSettings = LintSettings()
    routing: RoutingSettings = RoutingSettings()
    verify: VerifySettings = VerifySettings()
    server: ServerSettings = ServerSettings()
    ledger: LedgerSettings = LedgerSettings()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        owners: dict[str, int] = {}
        for number, entry in enumerate(self.models, 1):
            for name in (entry.name, *entry.aliases):
                if name in POLICIES:
                    raise ValueError(f"models[{number}]: {name!r} is a policy; choose another name")
                if owners.setdefault(name, number) != number:
                    raise ValueError(
                        f"models[{number}]: the name {name!r} is taken by models[{owners[name]}]"
                    )
        default = self.routing.default
        if default is not None and default not in owners:
            raise ValueError(f"routing.default: no entry is named {default!r}{did_you_mean(default, owners)}")
        return self

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {name: entry for entry in self.models for name in (entry.name, *entry.aliases)}

    @property
    def default_entry(self) -> Entry:
        """The one that `[routing]` names, or else the first; one that has its key comes before both."""
        named = [self.entry(self.routing.default)] if self.routing.default else []
        return min([*named, *self.models], key=lambda entry: not entry.has_key())

    def entry(self, name: str) -> Entry:
        """The entry with this name or alias, or the one that stands in for a client's own model."""
        entry = self._entries.get(name) or self._entries.get(name.removesuffix("[1m]"))
        entry = entry or stand_in(name, self.models, self.default_entry)
        if entry is None:
            choices = [*POLICIES, *(entry.name for entry in self.models)]
            raise UnknownModelError(
                f"unknown model {name[:100]!r}; use one of {', '.join(choices)}{did_you_mean(name, choices)}"
            )
        return entry


def find_config(path: Path | str | None = None) -> Path | None:
    return Path(found) if (found := config_path(path)) else None


def load_config(path: Path | str | None = None, *, uses: Collection[Section] = SECTIONS) -> Config:
    """Read a configuration; with no file to read, return the defaults.

    A file that was only found needs the user's trust for a risky setting in a section that the caller `uses`.
    """
    file = find_config(path)
    if file is None:
        return Config()
    tables = read_tables(file)
    config = parse_config(file, tables)
    if path or os.environ.get("SPECROUTE_CONFIG"):
        return config
    risks = [f"  {risk}" for risk in risks_of(file, tables, config.models) if risk.section in uses]
    if risks and not is_trusted(file, tables):
        lead = f"{file} was found in this folder, and you have not trusted it as it now reads:"
        advice = "If you want these settings, run `specroute trust` once, or name the file with --config."
        raise ConfigError("\n".join([lead, *risks, advice]))
    return config


def parse_config(path: Path, tables: dict[str, Any]) -> Config:
    try:
        return Config.model_validate(tables, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise ConfigError("\n".join(f"{path}: {line}" for line in describe_mistakes(error, Config))) from None
