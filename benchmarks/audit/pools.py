"""Choose the pool of models with which a client's conversations are priced."""

from functools import cache

from router.planning.lineup import Lineup, line_up
from router.planning.task_figures import effort_of
from router.settings.config import Config, load_config
from router.settings.defaults import default_pool
from router.settings.pool import Entry

_OWN_PROVIDERS = {"claude-code": "anthropic", "codex": "openai"}


class Pools:
    """The user's own pool, or else the default one that a key for the client's provider would give."""

    def __init__(self, config: Config) -> None:
        self.stall_runs = config.routing.stall_runs
        self.lineups = {client: _lineup(config, provider) for client, provider in _OWN_PROVIDERS.items()}


@cache
def pools_of(config_path: str | None, setup: str) -> Pools:
    """`setup` changes with the configuration's text and the keys that are set."""
    return Pools(load_config(config_path, uses=()))


def describe(entry: Entry, lineup: Lineup) -> str:
    chance, _, task_usd, _ = lineup.estimates[entry.name]
    passes = "no published runs" if chance is None else f"passes {chance:.0%} at ${task_usd:,.2f} a task"
    return f"{entry.model.rpartition('/')[2]} {effort_of(entry)} ({passes})"


def _lineup(config: Config, provider: str) -> Lineup:
    offered = [entry for entry in config.models if entry.has_key()]
    if not offered and "models" in config.model_fields_set:
        offered = list(config.models)
    elif not offered:
        pool = default_pool(lambda entry: entry.provider == provider)
        offered = [entry for entry in pool if entry.provider == provider]
    return line_up([entry for entry in offered if entry.takes_tools] or offered, config.routing)
