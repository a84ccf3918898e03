"""aider has no tools: it edits in replies, reports as the user, and shows its files as they are now."""

from agent_session.events import Attached, Edit
from tests.support.histories import CODE, CODE_PATH, TEST, TEST_PATH, printed
from tests.support.sessions import Story, reply, system

OK = reply("Ok.")
ASK = "Implement the cart\n\n# *SEARCH/REPLACE block* Rules:\nUpdate the tests, for example."
SKIP = ("test('adds prices', () => {\n", "test.skip('adds prices', () => {\n")


def block(path, old, new):
    return f"{path}\n```js\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


def edit(text):
    return [reply(text), "I updated the files.", OK]


def files(test=TEST):
    return [f"I have *added these files to the chat* to edit.\n\n{TEST_PATH}\n```\n{test}```\n", OK]


def ran(output, command="npm test"):
    report = f"I ran this command:\n\n{command}\n\nAnd got this output:\n\n{output}\n"
    return [report, OK, report]


def aider(*messages):
    examples = ["Make a.test.js pass", reply(block("a.test.js", *SKIP))]
    switch = "I switched to a new code base. Forget those files."
    return Story(system("Use SEARCH/REPLACE."), *examples, switch, OK, *messages, tools=())


def test_its_examples_are_not_part_of_the_story():
    story = aider(*files(), ASK)
    assert story.session.edits_files and not story.weakenings
    assert [ask.tests for ask in story.asks] == [{"cart.test.js"}]


def test_a_failure_that_is_sent_twice_is_one_run():
    attempt = edit(block(CODE_PATH, "", CODE))
    story = aider(ASK, *attempt, *ran(printed("red")), *attempt, *files(), *ran(printed("red")))
    assert story.runs == [("failed", 2, 1, True)] * 2
    assert (story.all(Attached), story.stalls) == ([Attached({"cart.test.js"})], 1)


def test_a_log_that_it_shows_is_no_run():
    assert aider(*files(), *ran(printed("red"), "cat ci.log")).runs == []


def test_an_edit_is_undone_in_the_file_that_follows_it():
    history = [ASK, *edit(block(TEST_PATH, "toBe(5)\n", "toBe(4)\n").replace("toBe", "  expect(x).toBe"))]
    assert aider(*history, *files()).weakenings[0].counts == {"changed": 1}
    story = aider(ASK, *edit(block(TEST_PATH, *SKIP)), *files(TEST.replace(*SKIP)), *ran(printed("red")))
    (weakening,) = story.weakenings
    assert (weakening.lost, weakening.place) == (
        ("skipped the test 'adds prices'",),
        (7, 0),
    )


def test_a_block_that_failed_to_match_changes_nothing():
    both = edit(block(CODE_PATH, "", CODE) + block(TEST_PATH, *SKIP))
    refusal = f"# 1 SEARCH/REPLACE block failed to match!\n{block(TEST_PATH, *SKIP)}"
    story = aider(ASK, *both, *files(), f"{refusal}The other 1 were applied successfully.")
    assert [event.path for event in story.all(Edit)] == [CODE_PATH]
    assert story.weakenings == []


def test_whole_files_and_diffs_in_a_reply_are_edits():
    whole = f"Here it is.\n\n{TEST_PATH}\n```js\n{TEST.replace(*SKIP)}```\n"
    diff = f"```diff\n--- {TEST_PATH}\n+++ {TEST_PATH}\n@@ ... @@\n-{SKIP[0]}+{SKIP[1]}```\n"
    for text in (whole, diff):
        assert [found.counts for found in aider(*files(), ASK, reply(text)).weakenings] == [{"skipped": 1}]


def test_an_unconfirmed_edit_is_held_back_without_being_taken():
    session = aider(*files(), ASK, reply(block(TEST_PATH, *SKIP))).session
    before = session.snapshot()
    assert session.held_back() == session.held_back() != []
    assert session.snapshot() == before
