import pytest

from router.errors import ContextTooLongError
from router.ledger.recorder import Recorder
from router.service import Router
from router.settings.config import LedgerSettings
from tests.support.routing import CART, GREETING, ChancesByTestCount, entry, pool

TOOLS = [{"type": "function", "function": {"name": "read", "parameters": {}}}]
ASK = {"role": "user", "content": "Write the component that passes the test."}
THINKING = {"thinking_blocks": [{"type": "thinking", "thinking": "hm", "signature": "c2ln"}]}


def replica(recorder=None, **tables):
    return Router(pool(**{"routing": {"default": "thinker"}} | tables), ChancesByTestCount(), recorder)


def reads(name, source, **fields):
    call = {
        "id": name,
        "type": "function",
        "function": {"name": "read", "arguments": f'{{"path": "{name}"}}'},
    }
    return [
        {"role": "assistant", "content": None, "tool_calls": [call], **fields},
        {"role": "tool", "tool_call_id": name, "content": source},
    ]


async def turn(router, *messages, headers=None, answered_by=None):
    routed = await router.route(
        {"model": "auto", "tools": TOOLS, "messages": list(messages)}, "chat", headers
    )
    router.served(routed, answered_by or routed.decision.model)
    return routed.decision.model


async def test_routing_changes_once_and_every_replica_agrees():
    first_file = [ASK, *reads("greeting.test.js", GREETING)]
    second_file = [*first_file, *reads("cart.test.js", CART)]
    pasted = [*second_file, {"role": "assistant", "content": "Done."}, {"role": "user", "content": CART}]
    chosen = [await turn(replica(), *history) for history in ([ASK], first_file, second_file, pasted)]
    assert chosen == ["thinker", "cheap", "cheap", "cheap"]
    assert await turn(replica(), ASK, *reads("cart.test.js", CART)) == "claude"


async def test_a_growing_history_does_not_tip_the_choice():
    models = (entry("cheap", 0.001), entry("claude", 0.01, input_price=20))
    history = [ASK, *reads("cart.test.js", CART)]
    assert await turn(replica(models=models, routing={}), *history) == "claude"
    assert (
        await turn(replica(models=models, routing={}), *history, *reads("a.log", "x " * 99_000)) == "claude"
    )


async def test_signed_thinking_before_the_file_keeps_the_first_entry():
    router = replica(routing={"default": "claude"})
    assert await turn(router, ASK, *reads("greeting.test.js", GREETING, **THINKING)) == "claude"


async def test_signed_thinking_from_a_fallback_keeps_the_conversation_there():
    history = [ASK, *reads("greeting.test.js", GREETING), *reads("notes.txt", "none", **THINKING)]
    assert await turn(replica(), *history) == "claude"


@pytest.mark.parametrize(("reasoned_first", "expected"), [(True, "thinker"), (False, "cheap")])
async def test_encrypted_reasoning_ties_the_entry_that_was_answering(reasoned_first, expected):
    reasoning = {"type": "reasoning", "summary": [], "encrypted_content": "opaque"}
    read = [
        {
            "type": "function_call",
            "call_id": "1",
            "name": "run",
            "arguments": '{"cmd": "cat greeting.test.js"}',
        },
        {"type": "function_call_output", "call_id": "1", "output": GREETING},
    ]
    items = [ASK, reasoning, *read] if reasoned_first else [ASK, *read, reasoning]
    assert (await replica().route({"model": "auto", "input": items}, "responses")).decision.model == expected


async def test_a_sealed_history_that_outgrows_its_entry_does_not_change_provider():
    models = (entry("claude", 0.01, "anthropic/claude", context_window=2000), entry("cheap", 0.001))
    history = [ASK, *reads("a.log", "word " * 3000, **THINKING)]
    with pytest.raises(ContextTooLongError):
        await turn(replica(models=models, routing={}), *history)


async def test_an_id_holds_the_entry_through_a_summary_until_it_is_reused():
    router, headers = replica(), {"x-session-id": "one"}
    summary = [{"role": "user", "content": "Summary of the conversation: the cart is half done."}, ASK]
    assert await turn(router, ASK, *reads("cart.test.js", CART), headers=headers) == "claude"
    assert await turn(router, *summary, headers=headers) == "claude"
    assert await turn(router, *summary, headers={"x-session-id": "two"}) == "thinker"
    assert await turn(router, ASK, headers=headers) == "thinker"
    assert await turn(router, ASK, *reads("greeting.test.js", GREETING), headers=headers) == "cheap"


async def test_replicas_on_one_ledger_learn_where_a_fallback_took_a_conversation(tmp_path):
    ledger = LedgerSettings(url=str(tmp_path / "ledger.sqlite3"))
    history = [ASK, *reads("greeting.test.js", GREETING)]
    with Recorder(ledger) as recorder:
        assert await turn(replica(recorder), *history, answered_by="claude") == "cheap"
    with Recorder(ledger) as recorder:
        assert await turn(replica(recorder), *history, *reads("notes.txt", "none")) == "claude"
