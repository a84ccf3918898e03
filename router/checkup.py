"""Check a configuration against this machine, without calling any model."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from typing import Literal, NamedTuple

from classifier.features import ANY_FILE
from classifier.recent import recent_models
from classifier.tasks import model_key
from plumbing.errors import SpecrouteError
from router.ledger.database import sqlite_path
from router.ledger.migrations import open_ledger
from router.service import Router
from router.settings.config import Config
from router.settings.defaults import KEY_VARIABLES
from router.settings.mistakes import did_you_mean
from router.settings.pool import Entry
from router.upstream.endpoints import api_key, base_url, lacks_address
from router.upstream.errors import MissingKey
from router.upstream.translated import knows_provider
from router.verify.harness import node_problem
from router.verify.sandbox import sandbox_problem

Status = Literal["ok", "warning", "problem"]

_RETIREMENT_NOTICE = timedelta(days=60)
# Their provider's documentation calls these retired and answers with another model. litellm does not know.
_RETIRED_ALIASES = dict.fromkeys(
    ("deepseek/deepseek-v4-flash", "deepseek/deepseek-v4-flash-vision-exp"), "deepseek/deepseek-flash"
)


class Check(NamedTuple):
    subject: str
    status: Status
    detail: str


def run_checks(config: Config, today: date) -> list[Check]:
    some_key_is_set = any(entry.has_key() for entry in config.models)
    checks = []
    for entry in config.models:
        checks += [_key(entry, some_key_is_set), *reachability(entry), *_listing(entry, today)]
    return [*checks, *_choice(config), *_records(config), *_verifying(config), _ledger(config)]


def _key(entry: Entry, some_key_is_set: bool) -> Check:
    if entry.key_variable is None:
        return Check(entry.name, "ok", "needs no key")
    if not entry.has_key():
        status: Status = "warning" if some_key_is_set else "problem"
        return Check(entry.name, status, f"set {entry.key_variable} to use it")
    try:
        api_key(entry)
    except MissingKey as error:
        return Check(entry.name, "problem", error.detail)
    return Check(entry.name, "ok", f"{entry.key_variable} is set, for {entry.model}")


def _choice(config: Config) -> Iterator[Check]:
    available = [entry.name for entry in config.models if entry.has_key()]
    if len(available) > 1:
        yield Check("pool", "ok", f"routes among {', '.join(available)}")
    elif available:
        detail = (
            f"only {available[0]} is available, so there is nothing to choose between; add an entry or a key"
        )
        yield Check("pool", "warning", detail)
    elif "models" not in config.model_fields_set:
        yield Check("pool", "problem", f"set any one of {', '.join(KEY_VARIABLES)}")


def reachability(entry: Entry) -> Iterator[Check]:
    if lacks_address(entry):
        yield Check(entry.name, "warning", f"set api_base to the address of its {entry.provider} server")
    elif base_url(entry) is None and entry.info is None and not knows_provider(entry):
        advice = f'for an OpenAI-compatible server, write model = "openai/{entry.model}"'
        yield Check(entry.name, "problem", f"{entry.provider!r} is not a provider; {advice}")


def _listing(entry: Entry, today: date) -> Iterator[Check]:
    if entry.price_problem:
        yield Check(entry.name, "problem", entry.price_problem)
    elif entry.prices is None:
        yield Check(
            entry.name,
            "warning",
            "has no known price, so it counts as free; set input_price and output_price",
        )
    if entry.model in _RETIRED_ALIASES:
        yield Check(
            entry.name, "warning", f"{entry.model} is a retired alias; use {_RETIRED_ALIASES[entry.model]}"
        )
    if entry.info is None:
        if entry.api_base is None:
            yield Check(
                entry.name, "warning", f"litellm does not list {entry.model}: retired, misspelt or very new"
            )
        return
    retires, successor = entry.info.retires, entry.info.record.get("successor_model")
    advice = f"; its successor is {successor}" if successor else ""
    if retires and retires <= today:
        # A server of the user's own may go on serving a model that its maker has retired.
        yield Check(
            entry.name,
            "warning" if entry.api_base else "problem",
            f"{entry.model} retired on {retires}{advice}",
        )
    elif retires and retires <= today + _RETIREMENT_NOTICE:
        yield Check(entry.name, "warning", f"{entry.model} retires on {retires}{advice}")


def _records(config: Config) -> Iterator[Check]:
    try:
        classifier = Router(config).classifier
    except SpecrouteError as error:
        yield Check("routing", "problem", str(error))
        return
    chances = classifier.predict(ANY_FILE, [entry.ref for entry in config.models])
    head = classifier.files or classifier.text
    assert head is not None
    for entry in config.models:
        lender = chances[entry.name].borrowed_from
        if entry.prior and lender == head.average.name:
            measured = [each.name for known in (head.records, recent_models()) for each in known.values()]
            suggestion = did_you_mean(entry.prior, measured)
            yield Check(
                entry.name, "warning", f"prior: no model named {entry.prior!r} has a record{suggestion}"
            )
        if not lender:
            continue
        published = recent_models().get(model_key(entry.model.rpartition("/")[2]))
        guess = f"its chance of passing is borrowed from {lender}"
        if published and published.name != lender:
            yield Check(
                entry.name, "warning", f'{guess}; for its own results, set prior = "{published.name}"'
            )
        elif lender == head.average.name:
            yield Check(entry.name, "warning", f"{guess}; `specroute bench run` measures it")


def _verifying(config: Config) -> Iterator[Check]:
    severity: Status = "problem" if config.verify.enabled else "warning"
    node = node_problem()
    yield Check("Node", severity, node) if node else Check("Node", "ok", "can run the tests")
    if config.verify.unsafe_no_sandbox:
        yield Check("sandbox", "warning", "turned off: answers run with your rights")
    elif sandbox := sandbox_problem():
        yield Check("sandbox", severity, sandbox)
    else:
        yield Check("sandbox", "ok", "can isolate the tests")


def _ledger(config: Config) -> Check:
    path = sqlite_path(config.ledger)
    if not config.ledger.enabled:
        return Check("ledger", "ok", "turned off")
    try:
        with closing(open_ledger(config.ledger)):
            return Check("ledger", "ok", f"requests are recorded in {path or 'PostgreSQL'}")
    except SpecrouteError as error:
        return Check("ledger", "problem", str(error))
