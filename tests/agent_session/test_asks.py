import json

import pytest

from agent_session.clients.text import asks_for_summary
from agent_session.events import Ask, Compacted, FileSeen
from tests.support.clients import numbered
from tests.support.histories import CODE, CODE_PATH, TEST, TEST_PATH, ClaudeCode, Opencode, Step, printed
from tests.support.sessions import Story, reply

ASK = f"Make {TEST_PATH} pass."
AGENT = Opencode()
RED = [ASK, AGENT.write(CODE_PATH, CODE), AGENT.shell("npm test", printed("red"))]
SUMMARY = f"The user wants {TEST_PATH} to pass. So far:\n{printed('red')}"
COMMAND = "<command-message>tdd</command-message>\n<command-name>/tdd</command-name>"
BODY = "# Red phase\n\nWrite one test, and make the tests pass."


@pytest.mark.parametrize(
    ("words", "about_tests"),
    [
        ("write the component that passes this test", True),
        ("Get the tests in the cart module passing again.", True),
        ("The suite is red. Why?", True),
        ("Fix the failing tests, but don't touch the tests themselves", True),
        ("Look at @src/cart.spec.ts.", True),
        (f"Implement this:\n```js\n{TEST}```", True),
        ("The tests don't pass", True),
        ("Get the unit tests working", True),
        ("Keep at it until `npm test` succeeds", True),
        ("Make test/cart.js pass", True),
        ("make test_total pass", True),
        ("Run the tests and fix any failures", True),
        ("Get CI green", True),
        ("请实现cart.test.js的功能", True),
        ("The spec says the button is red", False),
        ("Add a discount to the cart", False),
        ("Pass the user's id to the logger", False),
        ("Rename total to sum. No need to make the tests pass.", False),
        ("Write tests for the cart", False),
    ],
)
def test_only_the_users_own_words_make_a_test_the_task(words, about_tests):
    reminder = f"<system-reminder>\nMake the tests pass. Files: {TEST_PATH}\n</system-reminder>"
    story = Story(
        f"# AGENTS.md instructions\n{ASK}", [reminder, words], AGENT.read(TEST_PATH, TEST), reminder
    )
    assert [ask.about_tests for ask in story.asks] == [about_tests]


@pytest.mark.parametrize(
    ("words", "starts_task"),
    [
        *(
            (words, False)
            for words in ("yes", "Continue.", "Yes, please go ahead", "继续", "Try again!", ASK)
        ),
        ("It is still failing for large carts", False),
        ("That didn't work. Look at the rounding.", False),
        (f"I get this:\n{printed('red')}", False),
        ("Add a doc comment to total", True),
        ("OK, now add a discount", True),
        ("Make src/tax.test.js pass.", True),
    ],
)
def test_a_new_request_starts_a_task_even_after_a_red_run(words, starts_task):
    assert [ask.starts_task for ask in Story(*RED, words).asks] == [True, starts_task]


def test_a_task_goes_on_past_a_compaction_until_the_user_asks_for_another():
    summary = f"This session is being continued from a previous conversation. {SUMMARY}"
    assert [ask.starts_task for ask in Story(summary, "continue", "Add a discount").asks] == [False, True]


@pytest.mark.parametrize(
    "steps",
    [
        [Step("Skill", {"skill": "red"}, "Launching skill: red"), BODY],
        [[COMMAND, BODY]],
        [COMMAND, BODY],
        [f"{COMMAND}\n{BODY}"],
        ["Stop hook feedback:\nFix the lint errors."],
        ["<user-prompt-submit-hook>Write tests first.</user-prompt-submit-hook>"],
        [
            "<command-name>/model</command-name><command-args>opus</command-args>",
            "<local-command-stdout>Set</local-command-stdout>",
        ],
        ["[SUGGESTION MODE: What comes next?]"],
    ],
)
def test_what_the_client_sends_in_the_users_role_is_no_ask(steps):
    assert [ask.words for ask in Story(*RED, *steps, "Add a discount").asks] == [ASK, "Add a discount"]


def test_the_arguments_of_a_slash_command_are_the_users_words():
    assert [ask.words for ask in Story([f"{COMMAND}\n<command-args>{ASK}</command-args>", BODY]).asks] == [
        ASK
    ]


def test_an_attached_test_belongs_to_the_ask_and_follows_it():
    attached = f"<path>/shop/{TEST_PATH}</path>\n<type>file</type>\n<content>\n{numbered(TEST)}\n</content>"
    mentioned = ["\n--- Content from referenced files ---", f"\nContent from {TEST_PATH}:\n", TEST]
    for parts in ([attached], mentioned):
        story = Story(["Do it", *parts])
        assert [type(event) for event in story.events] == [Ask, FileSeen]
        assert (story.asks[0].words, story.asks[0].tests) == ("Do it", {"cart.test.js"})
        assert story.events[1].note_place == (0, len(parts))


@pytest.mark.parametrize("in_one_message", [True, False])
def test_a_file_mentioned_in_claude_code_is_seen_under_its_path(in_one_message):
    client, shown = ClaudeCode(), ClaudeCode().read(TEST_PATH, TEST)
    told = f"Called the Read tool with the following input: {json.dumps(shown.arguments)}"
    call, result = (
        f"<system-reminder>\n{text}\n</system-reminder>"
        for text in (told, f"Result of calling the Read tool:\n{shown.result}")
    )
    opening = [[call, result, "Do it"]] if in_one_message else [call, [result, "Do it"]]
    story = Story(*opening, client.write(TEST_PATH, TEST.replace("(5)", "(4)")))
    assert (story.asks[0].tests, story.counts) == ({"cart.test.js"}, [{"changed": 1}])


def test_output_that_the_user_pastes_is_a_run_unless_it_is_a_log_file():
    assert Story(f"I get this:\n{printed('red')}").runs == [("failed", 2, 1, False)]
    assert Story(f"<bash-stdout>{printed('red')}</bash-stdout>").runs == [("failed", 2, 1, False)]
    assert Story(f"ci.log\n```\n{printed('red')}```").runs == []


@pytest.mark.parametrize(
    "opening",
    [
        [f"This session is being continued from a previous conversation. {SUMMARY}"],
        [ASK, f"Another language model started to solve this problem. {SUMMARY}"],
        ["What did we do so far?", reply(SUMMARY), "Continue if you have next steps, or stop."],
        [f"{SUMMARY}\nResume the prior task using the summary above.", reply("Got it.")],
        [reply(SUMMARY)],
        [f"I spoke to you previously about a number of things.\n{SUMMARY}", reply("Ok.")],
        [f"[Earlier conversation compacted] {SUMMARY}"],
        [f"Here is a summary of our conversation so far. {SUMMARY}"],
    ],
)
def test_a_summary_carries_the_task_on_and_its_logs_are_no_runs(opening):
    story = Story(*opening, AGENT.edit(TEST_PATH, "toBe(5)", "toBe(4)"))
    assert [summary.tests for summary in story.all(Compacted)] == [{"cart.test.js"}]
    assert (story.runs, story.counts) == ([], [{"changed": 1}])


@pytest.mark.parametrize(
    ("words", "by_client"),
    [
        ("You are performing a CONTEXT CHECKPOINT COMPACTION. Sum it up.", True),
        ("CRITICAL: Respond with TEXT ONLY. Sum it up.", True),
        ("Please provide a concise summary of our conversation so far.", True),
        ("First, reason in your <analysis> block. Sum it up.", True),
        ("Give me a summary of the work in this repository", False),
    ],
)
def test_a_clients_request_for_a_summary_is_no_ask(words, by_client):
    assert asks_for_summary(words) is by_client
    assert [type(event) for event in Story(words).events] == ([] if by_client else [Ask])


def test_clearing_an_old_run_is_a_compaction_and_clearing_a_file_is_none():
    cleared = "[Old tool result content cleared]"
    story = Story(ASK, AGENT.shell("cat a.js", cleared), AGENT.shell("npm test", cleared))
    assert story.all(Compacted) == [Compacted("", (2, 0))]
