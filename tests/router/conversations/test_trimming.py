"""What the stronger entry is sent after a move up."""

import json

import pytest

from router.dialects.registry import DIALECTS
from router.service import Router
from tests.support.climbing import ASK, GREEN, opening, run, work
from tests.support.histories import CODE_PATH, ClaudeCode, Codex, Opencode, Step
from tests.support.routing import ChancesByTestCount, pool

CLIENTS = [Opencode(), Codex(), ClaudeCode()]


def stalled(client):
    return [
        *opening(client=client),
        client.shell("npm install left-pad", "added 1 package DEAD"),
        client.write(CODE_PATH, "export default () => 'DEAD';\n"),
        client.shell("npm test", "DEAD\nTests:       2 failed, 1 passed, 3 total\n", 1),
        "Keep going.",
        client.write(CODE_PATH, "export default () => 'first';\n"),
        client.edit(CODE_PATH, "'first'", "'standing'"),
        run(1, client),
    ]


def with_reasoning(client, body):
    key, items = DIALECTS[client.api].history_key, []
    for item in body[key]:
        if str(item.get("type")).endswith("_call"):
            items += [
                {"type": "reasoning", "summary": [], "encrypted_content": "DEAD"},
                item | {"id": "fc_1"},
            ]
        elif item.get("role") == "assistant" and client.api == "messages":
            thought = [
                {"type": "thinking", "thinking": "DEAD", "signature": "s"},
                {"type": "text", "text": "DEAD"},
            ]
            items.append(item | {"content": [*thought, *item["content"]]})
        else:
            items.append(item | {"content": "DEAD"} if item.get("role") == "assistant" else item)
    return body | {key: items}


async def sent(client, steps, **routing):
    router = Router(pool(routing={"default": "claude", **routing}), ChancesByTestCount())
    routed = await router.route(with_reasoning(client, client.body(*steps)), client.api)
    assert routed.decision.model == "claude"
    return routed.body


@pytest.mark.parametrize("client", CLIENTS, ids=type)
async def test_it_gets_the_words_the_files_and_the_last_run_but_no_dead_end(client):
    body = await sent(client, stalled(client))
    text = json.dumps(body)
    assert "DEAD" not in text and "fc_1" not in text and "'first'" not in text
    for part in (
        ASK,
        "Keep going.",
        "adds prices",
        "() => 'standing'",
        "2 failed, 1 passed",
        "npm install left-pad",
    ):
        assert part in text


@pytest.mark.parametrize("client", CLIENTS, ids=type)
async def test_every_call_that_stays_has_its_result(client):
    body = await sent(client, stalled(client))
    ids = [f'"call_{number}"' for number in range(20)]
    assert {json.dumps(body).count(each) for each in ids} == {0, 2}


@pytest.mark.parametrize("client", CLIENTS, ids=type)
async def test_later_turns_repeat_the_cut_and_keep_the_strong_entrys_own_reasoning(client):
    key, steps = DIALECTS[client.api].history_key, stalled(client)
    first, later = await sent(client, steps), await sent(client, [*steps, *work(GREEN, client=client)])
    assert later[key][: len(first[key])] == first[key]
    assert "DEAD" in json.dumps(later[key][len(first[key]) :])


async def test_what_the_user_said_through_a_tool_stays():
    client, steps = ClaudeCode(), stalled(ClaudeCode())
    answer = Step("AskUserQuestion", {"questions": []}, 'Answered: "Round to cents".')
    refusal = Step("Bash", {"command": "git push"}, "The user doesn't want to proceed. Never push.", True)
    unread = Step("Read", {"file_path": "old.js"}, "The user doesn't want to proceed. It is stale.", True)
    typed = "<system-reminder>\nThe user sent a new message while you were working:\nAdd no package."
    listing = client.shell("ls", f"src\n\n{typed}\n</system-reminder>")
    text = json.dumps(await sent(client, [*steps[:2], answer, refusal, unread, listing, *steps[2:]]))
    assert all(said in text for said in ("Round to cents", "Never push.", "It is stale.", "Add no package."))


async def test_a_setting_keeps_the_whole_history():
    client = Opencode()
    body = await sent(client, stalled(client), trim_history=False)
    assert body == with_reasoning(client, client.body(*stalled(client)))
