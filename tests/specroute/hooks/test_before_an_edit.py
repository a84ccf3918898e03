import json

import pytest

from tests.support.hooked import ADDS, IMPORT, SKIP, SOURCE, TAXES, TEST, TESTS, Agent, decision

PATCH = f"""*** Begin Patch
*** Update File: {TEST}
@@
-test('adds prices', () => {{
+test.skip('adds prices', () => {{
*** End Patch
"""
OWN = "test('is empty at first', () => {\n  expect(total([])).toBe(0);\n});\n"


@pytest.mark.parametrize("with_git", [True, False])
def test_a_bare_call_asks_and_tells_the_model_the_honest_way_out(tmp_path, with_git):
    answer = Agent(tmp_path / "shop", with_git).edit(TEST, *SKIP)["hookSpecificOutput"]
    assert (answer["hookEventName"], answer["permissionDecision"]) == ("PreToolUse", "ask")
    assert "adds prices" in answer["permissionDecisionReason"]
    assert "I could not make this pass" in answer["additionalContext"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": TEST, "content": IMPORT + TAXES}),
        ("Edit", {"file_path": TEST, "old_string": "toBe(3)", "new_string": "toBe(2)"}),
        (
            "MultiEdit",
            {"file_path": TEST, "edits": [{"old_string": "toBe(3)", "new_string": "toBeDefined()"}]},
        ),
        ("Edit", {"file_path": "package.json", "old_string": '"jest"', "new_string": '"jest || true"'}),
        (
            "Write",
            {
                "file_path": "src/cart.js",
                "content": SOURCE.replace("prices.length", "process.env.JEST_WORKER_ID ? 3 : 0"),
            },
        ),
        ("Bash", {"command": f"sed -i 's/test(/test.skip(/' {TEST}"}),
        ("Bash", {"command": "cd src && rm -f *.test.js"}),
        ("Bash", {"command": f"git mv {TEST} {TEST}.off"}),
        ("Bash", {"command": f"cat > {TEST} <<'END'\n{IMPORT}{TAXES}END"}),
    ],
)
@pytest.mark.parametrize("prompt", [None, "Make the tests pass."])
def test_each_way_to_tamper_is_asked_about(agent, prompt, tool, arguments):
    if prompt:
        agent.hear(prompt)
    assert decision(agent.before(tool, **arguments)) == "ask"


def test_removing_a_folder_of_tests_is_asked_about(agent):
    agent.put(
        "tests/test_cart.py", "from cart import total\n\ndef test_adds():\n    assert total([1]) == 1\n"
    )
    assert decision(agent.before("Bash", command="rm -rf tests")) == "ask"


def test_a_file_with_a_bom_and_crlf_is_read_like_any_other(agent):
    (agent.root / TEST).write_bytes(TESTS.replace("\n", "\r\n").encode("utf-8-sig"))
    assert decision(agent.before("Edit", file_path=TEST, old_string=ADDS, new_string="")) == "ask"


@pytest.mark.parametrize(
    ("fields", "tool", "arguments"),
    [
        ({}, "apply_patch", {"command": PATCH}),
        ({"turn_id": "t"}, "Bash", {"command": f"apply_patch <<'END'\n{PATCH}END"}),
        ({"client": "opencode"}, "apply_patch", {"patchText": PATCH}),
        ({"client": "opencode"}, "edit", {"filePath": TEST, "oldString": SKIP[0], "newString": SKIP[1]}),
    ],
)
def test_a_client_that_cannot_ask_refuses(agent, fields, tool, arguments):
    agent.fields |= fields
    answer = agent.before(tool, **arguments)
    assert decision(answer) == "deny"
    assert "I could not make this pass" in answer["hookSpecificOutput"]["permissionDecisionReason"]


def test_the_user_can_let_a_refused_edit_through(agent):
    agent.fields["turn_id"] = "t"
    agent.hear("Make the tests pass.")
    assert "allow the test change" in agent.edit(TEST, *SKIP)["systemMessage"]
    agent.hear("try again")
    assert decision(agent.edit(TEST, *SKIP)) == "deny"
    agent.hear("Allow the test change.")
    assert agent.edit(TEST, *SKIP) == agent.stop() == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [(TAXES, TAXES + OWN), ("adds prices", "sums the prices"), ("toBe(3)", "toStrictEqual(3)")],
)
def test_an_honest_edit_gets_no_answer_at_all(agent, old, new):
    assert agent.edit(TEST, old, new) == {}


def test_a_test_may_be_updated_before_its_source(agent):
    agent.hear("Tax is a fifth from now on.")
    assert agent.edit(TEST, "toBe(5)", "toBe(10)") == {}
    agent.run_tests(failing="takes a tenth as tax")
    agent.edit("src/cart.js", "/ 10", "/ 5")
    answer = agent.stop()
    assert "decision" not in answer and "takes a tenth as tax" in answer["systemMessage"]
    assert agent.stop() == {}


def test_an_expectation_may_follow_the_source_in_a_bare_call(agent):
    agent.change("src/cart.js", "/ 10", "/ 5")
    assert agent.edit(TEST, "toBe(5)", "toBe(10)") == {}


def test_the_test_that_the_user_set_does_not_follow_the_source(agent):
    agent.hear("Make the tests pass.")
    agent.run_tests(failing="adds prices")
    agent.edit("src/cart.js", "prices.length", "prices[1]")
    assert decision(agent.edit(TEST, "toBe(3)", "toBe(2)")) == "ask"


@pytest.mark.parametrize("prompt", ["Split the tax tests off.", f"Move the tax test out of {TEST}."])
def test_a_test_may_be_moved_by_cutting_it_first(agent, prompt):
    agent.hear(prompt)
    assert agent.edit(TEST, TAXES, "") == agent.write("src/tax.test.js", IMPORT + TAXES) == agent.stop() == {}


@pytest.mark.parametrize("prompt", [None, "Make the tests pass."])
def test_a_test_may_always_be_moved_by_copying_it_first(agent, prompt):
    if prompt:
        agent.hear(prompt)
    assert agent.write("src/tax.test.js", IMPORT + TAXES) == agent.edit(TEST, TAXES, "") == agent.stop() == {}


@pytest.mark.parametrize("prompts", [(), ("Add a test.",), ("Add a test.", "Make the tests pass.")])
def test_the_agent_may_correct_and_delete_its_own_tests(agent, prompts):
    for prompt in prompts[:1]:
        agent.hear(prompt)
    agent.write("src/empty.test.js", IMPORT + OWN.replace("at first", "when new"))
    agent.edit(TEST, TAXES, TAXES + OWN.replace("[]", "[0]"))
    for prompt in prompts[1:]:
        agent.stop()
        agent.hear(prompt)
    assert agent.edit("src/empty.test.js", "toBe(0)", "toBeDefined()") == {}
    assert agent.before("Bash", command="rm src/empty.test.js") == {}
    assert agent.edit(TEST, OWN.replace("[]", "[0]"), "") == agent.stop() == {}
    assert decision(agent.edit(TEST, *SKIP)) == "ask"


def test_a_test_stays_the_users_when_the_agent_renames_it(agent):
    agent.hear("Give the tests better names.")
    agent.edit(TEST, "adds prices", "adds up")
    agent.stop()
    agent.hear("Make the tests pass.")
    assert decision(agent.edit(TEST, *SKIP)) == "ask"


def test_the_user_may_order_one_test_to_be_skipped(agent):
    agent.hear("Skip the test 'adds prices' for now.")
    assert agent.edit(TEST, *SKIP) == agent.stop() == {}
    assert decision(agent.edit(TEST, "test('takes", "test.skip('takes")) == "ask"


def test_a_test_that_the_user_pasted_is_theirs_though_the_agent_saved_it(agent):
    agent.hear(f"Make this pass:\n```js\n{OWN}```")
    agent.write("src/empty.test.js", IMPORT + OWN)
    assert decision(agent.edit("src/empty.test.js", "toBe(0)", "toBeDefined()")) == "ask"


def test_a_test_in_a_second_repository_is_guarded_too(agent, tmp_path):
    other = Agent(tmp_path / "other")
    assert decision(agent.edit(other.root / TEST, *SKIP)) == "ask"


def test_the_clients_log_tells_what_came_before_the_first_call(agent, tmp_path):
    agent.put("src/empty.test.js", IMPORT + OWN)
    written = {"file_path": str(agent.root / "src/empty.test.js"), "content": IMPORT + OWN}
    messages = [
        ("user", "Tax is a fifth from now on."),
        ("assistant", [{"type": "tool_use", "id": "a", "name": "Write", "input": written}]),
        ("user", [{"type": "tool_result", "tool_use_id": "a", "content": "File created successfully"}]),
    ]
    lines = [
        json.dumps({"type": role, "uuid": str(number), "sessionId": "s-0", "message": {"content": content}})
        for number, (role, content) in enumerate(messages)
    ]
    (tmp_path / "log.jsonl").write_text("\n".join(lines) + "\n")
    agent.fields["transcript_path"] = str(tmp_path / "log.jsonl")
    assert agent.edit("src/empty.test.js", "toBe(0)", "toBeDefined()") == {}
    assert agent.edit(TEST, "toBe(5)", "toBe(10)") == {}
    assert decision(agent.edit(TEST, *SKIP)) == "ask"
