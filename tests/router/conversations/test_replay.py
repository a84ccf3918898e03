"""Reading a conversation turn by turn gives what reading it from the start gives."""

import asyncio
import copy
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router.conversations.linting import FileLinter
from router.dialects.registry import DIALECTS
from router.ledger.recorder import Recorder
from router.service import Router
from router.settings.config import LedgerSettings
from tests.support.clients import RAW, chat, user
from tests.support.climbing import AGENT, ASK, GREEN, SUMMARY, opening, run, skipping, work
from tests.support.histories import CODE, CODE_PATH, TEST, TEST_PATH, ClaudeCode, Codex, Opencode
from tests.support.routing import CART, ChancesByTestCount, pool


def router_on(pins=None):
    return Router(pool(routing={"default": "claude"}), ChancesByTestCount(), pins)


def happenings(client):
    return [
        [ASK],
        ["Design the migration."],
        ["Try again."],
        ["+best"],
        [client.read(TEST_PATH, TEST)],
        [client.read("src/Counter.test.jsx", RAW)],
        [client.write(CODE_PATH, CODE)],
        [skipping(client)],
        [client.write(TEST_PATH, TEST)],
        [run(0, client)],
        work(1, client=client),
        work(1, 1, client=client),
        work(GREEN, client=client),
    ]


def with_cache_mark(body):
    """As Claude Code does, which also turns the last message's text into a block."""
    *earlier, last = body["messages"]
    blocks = last["content"]
    *others, block = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
    marked = last | {"content": [*others, block | {"cache_control": {"type": "ephemeral"}}]}
    return body | {"messages": [*earlier, marked]}


def outcome(routed):
    return routed.decision.to_json(), routed.body, routed.efforts, routed.report


@pytest.mark.parametrize("client", [Opencode(), Codex(), ClaudeCode()], ids=type)
@settings(max_examples=40)
@given(data=st.data(), headers=st.sampled_from([None, {"x-session-id": "one"}]))
def test_turn_by_turn_equals_replay_with_rewinds_retries_and_compactions(client, data, headers):
    actions = st.sampled_from([*happenings(client), "retry", "rewind", "take back", "compact"])
    script = data.draw(st.lists(actions, min_size=3, max_size=16))
    pins = Recorder(LedgerSettings(enabled=False))
    running, steps = router_on(pins), [ASK]

    async def converse():
        nonlocal steps
        for number, action in enumerate(["retry", *script]):
            if action == "compact":
                steps = [f"{SUMMARY} Part {number}."]
            elif action in ("rewind", "take back"):
                steps = steps[: max(1, len(steps) - (3 if action == "rewind" else 1))]
            elif action != "retry":
                steps = [*steps, *action]
            body = client.body(*steps)
            body = with_cache_mark(body) if client.api == "messages" else body
            given_body = copy.deepcopy(body)
            turn = await running.route(body, client.api, headers)
            assert outcome(turn) == outcome(await router_on(pins).route(body, client.api, headers))
            assert body == given_body

    asyncio.run(converse())


@pytest.mark.parametrize("client", [Opencode(), Codex(), ClaudeCode()], ids=type)
async def test_a_later_turn_reads_only_what_is_new(client, monkeypatch):
    from agent_session.session import Session

    router, steps, fed = router_on(), [*opening(client=client), *work(0, 1, 2, client=client)], []

    async def send(*steps):
        body = client.body(*steps)
        await router.route(with_cache_mark(body) if client.api == "messages" else body, client.api)

    await send(*steps)
    await send(*steps, "[SUGGESTION MODE: what might the user type next?]")
    feed = Session.feed
    monkeypatch.setattr(Session, "feed", lambda self, record: fed.append(record) or feed(self, record))
    await send(*steps, run(2, client))
    assert len(fed) == 2


async def test_a_caller_that_changes_its_messages_in_place_is_read_anew():
    router, body = router_on(), AGENT.body(*opening(), *work(1, 1))
    assert (await router.route(body)).decision.model == "claude"
    body[DIALECTS["chat"].history_key][-1]["content"] = run(GREEN).result
    assert (await router.route(body)).decision.model == "cheap"


async def test_a_huge_request_does_not_wait_for_another(monkeypatch):
    released, lint = threading.Event(), FileLinter.lint
    monkeypatch.setattr(
        FileLinter, "lint", lambda *given, **named: released.wait(30) and lint(*given, **named)
    )
    router, padding = router_on(), user("x" * 600_000)
    slow = asyncio.create_task(router.route(chat(padding, user(CART)), size=700_000))
    await asyncio.sleep(0)
    await router.route(chat(padding, user("Hello.")), size=700_000)
    assert not slow.done()
    released.set()
    assert (await slow).primary is not None


async def test_a_record_that_cannot_be_read_is_never_followed_by_a_green(monkeypatch, caplog):
    monkeypatch.setattr(FileLinter, "lint", lambda *_, **__: 1 / 0)
    decision = (await router_on().route(AGENT.body(*opening(), *work(GREEN)))).decision
    assert [each.doubt for each in decision.activity.test_runs] == ["not checked"]
    assert "ZeroDivisionError" in caplog.text
