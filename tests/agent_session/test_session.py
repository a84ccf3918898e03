import copy
import json
import subprocess
import sys

import pytest

from agent_session.events import Edit, FileSeen, Usage
from agent_session.records import Reply, Tokens
from agent_session.session import Session
from tests.support.histories import (
    CODE,
    CODE_PATH,
    TEST,
    TEST_PATH,
    ClaudeCode,
    Codex,
    Opencode,
    Step,
    printed,
)
from tests.support.sessions import Story, records, reply, system

ASK = f"Make {TEST_PATH} pass."
AGENT = Opencode()


def loop(client):
    return [
        ASK,
        client.read(TEST_PATH, TEST),
        client.shell("npm test", printed("broken"), 1),
        client.write(CODE_PATH, CODE),
        client.shell("npm test 2>&1 | tail -40", printed("red")),
        client.shell("npx jest", printed("red"), 1),
        client.edit(TEST_PATH, "test('adds prices', () => {", "test.skip('adds prices', () => {"),
        client.shell("cd /home/dev/shop && CI=1 npm test", printed("green")),
    ]


def test_words_in_a_path_do_not_refuse_an_edit(client):
    steps = client.write("src/error/invalid.js", CODE), client.shell("jest", printed("red"), 1)
    assert Story(ASK, *steps).runs == [("failed", 2, 1, True)]


@pytest.mark.parametrize(
    "command",
    [
        "cat test.log",
        "cd logs && tail -50 jest.log | grep -v warn",
        "git show HEAD:ci/last-run.txt",
        "gh run view 7 --log-failed",
        "docker logs test-runner",
        "npm install && cat old.log",
        "bash -lc 'sed -n 1,80p test-output.txt'",
    ],
)
def test_a_log_that_is_only_shown_is_no_run(command):
    assert Story(ASK, AGENT.shell(command, printed("red"))).runs == []


def test_a_log_that_is_read_is_no_run(client):
    steps = client.shell("cat test.log", printed("red")), client.read("test.log", printed("red"))
    assert Story(ASK, *steps).runs == []


@pytest.mark.parametrize(
    "command",
    [
        "npm test > out.log 2>&1; tail -30 out.log",
        "cat a.js && timeout 60 yarn jest",
        "make",
        "./ci.sh | cat",
    ],
)
def test_a_command_that_runs_something_may_be_a_run(command):
    assert len(Story(ASK, AGENT.shell(command, printed("red"))).runs) == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "is_run"),
    [
        ("write_stdin", {"session_id": 3, "chars": ""}, True),
        ("BashOutput", {"bash_id": "1"}, True),
        ("task", {"prompt": "Run the tests", "command": "/check"}, False),
        ("run", {"command": "npm test", "path": "/shop"}, True),
        ("execute", {"argv": ["npm", "test"]}, True),
        ("jest", {}, True),
        ("bash", {"command": "find . -name '*.test.js' | xargs npx jest"}, True),
        ("read_test_log", {}, False),
        ("grep", {"pattern": "Tests:"}, False),
        ("webfetch", {"url": "http://127.0.0.1/ci"}, False),
    ],
)
def test_a_running_command_may_be_polled(tool, arguments, is_run):
    assert bool(Story(ASK, Step(tool, arguments, printed("red"))).runs) is is_run


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        (f"cat > {CODE_PATH} <<'EOF'\n{CODE}EOF\nnpm test", True),
        (f"sed -i '' -E 's/[0-9]+/1/' {CODE_PATH} && npm test", True),
        (f"python3 - <<EOF\nopen('{CODE_PATH}', 'w').write('')\nEOF\nnpm test", True),
        ("npm test 2>/dev/null | tee run.log", False),
        ("rm -rf node_modules/.cache && npm test > out.txt", False),
    ],
)
def test_a_command_may_edit_before_it_runs_the_tests(command, edits):
    story = Story(ASK, AGENT.shell(command, printed("red"), 1))
    assert story.runs == [("failed", 2, 1, edits)]


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": 7},
        {"command": ["bash", None, {}]},
        {"command": "cat <<"},
        {"command": "sed -i"},
        {"command": "git"},
        {"command": "mv"},
        {"command": "bash -c"},
        {"filePath": TEST_PATH, "edits": [3, {"newString": 1}]},
        {"filePath": TEST_PATH, "content": "test(" + "(" * 5000},
        {"filePath": TEST_PATH, "content": "expect(" + "[" * 1500 + "]" * 1500 + ").toBe('\ud800')"},
        {"patchText": "*** Begin Patch\n*** Move to: a.test.js\n--- \n+++ \n@@"},
        [],
    ],
)
def test_odd_calls_never_fail_a_request(arguments):
    steps = [Step(tool, arguments, "") for tool in ("bash", "write", "apply_patch")]
    story = Story(ASK, AGENT.read(TEST_PATH, TEST), *steps, AGENT.shell("jest", printed("red")))
    assert len(story.runs) == 1


def test_output_that_the_client_saved_to_a_file_is_a_run_once_the_model_reads_it(client):
    saved = "Output too large (150KB). Full output saved to: /home/dev/results/b7x.txt\n\nPreview:\n> jest"
    edit, run = client.write(CODE_PATH, CODE), client.shell("npm test", saved)
    look = client.shell("tail -30 /home/dev/results/b7x.txt", printed("red"))
    assert Story(ASK, edit, run, look, look).runs == [("failed", 2, 1, True)]
    assert Story(ASK, run, edit, look).runs == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("save_file", {"path": CODE_PATH, "content": CODE}),
        ("modify_file", {"name": CODE_PATH, "new_content": CODE}),
        ("write_files", {"files": [{"path": CODE_PATH, "content": CODE}]}),
        ("apply_diff", {"diff": f"--- a/{CODE_PATH}\n+++ b/{CODE_PATH}\n@@ -1 +1 @@\n-a\n+b\n"}),
    ],
)
def test_an_unknown_clients_tool_may_edit(tool, arguments):
    edit = Step(tool, arguments, "Saved successfully. The linter found 1 error.")
    story = Story(ASK, edit, AGENT.shell("npm test", printed("red")))
    assert story.runs == [("failed", 2, 1, True)]


def test_each_clients_loop_is_read(client):
    story = Story(*loop(client))
    assert [(verdict, after_edit) for verdict, *_, after_edit in story.runs] == [
        ("failed", False),
        ("failed", True),
        ("failed", False),
        ("passed", True),
    ]
    assert story.doubts == [None, None, None, "weakened"]
    assert [(ask.about_tests, ask.tests) for ask in story.asks] == [(True, {"cart.test.js"})]
    assert [edit.is_source for edit in story.all(Edit)] == [True, False]
    assert story.all(FileSeen)[0].file.source.strip() == TEST.strip()


def test_only_some_clients_can_edit():
    assert Story("Hello", tools=("exec_command",)).session.edits_files
    assert not Story(ASK, tools=("read", "todowrite", "get_weather")).session.edits_files
    assert not Story(TEST, reply(f"{CODE_PATH}\n```js\n{CODE}```"), "Thanks", tools=()).session.edits_files


def test_a_refused_edit_is_no_edit(client):
    for refused in client.refused(client.edit(TEST_PATH, "toBe(5)", "toBe(6)")):
        story = Story(ASK, client.read(TEST_PATH, TEST), refused, client.shell("jest", printed("red"), 1))
        assert (story.runs, story.weakenings) == ([("failed", 2, 1, False)], []), refused.result


@pytest.mark.parametrize("arguments", ["", "{}"])
def test_a_tool_that_runs_the_tests_needs_no_arguments(arguments):
    assert len(Story(ASK, Step("run_tests", arguments, printed("red"))).runs) == 1


def test_a_reply_reports_its_usage():
    assert Session().feed(Reply(model="opus", usage=Tokens(output=3))) == [Usage("opus", Tokens(output=3))]


def test_a_saved_or_copied_session_goes_on_as_the_first_would(client):
    history = records(*loop(client), "Add a discount.", *loop(client))
    straight, saved = Session(), Session()
    for number, record in enumerate(history):
        twin = copy.copy(straight)
        for later in history[number : number + 4]:
            twin.feed(later)
        saved = Session.restore(json.loads(json.dumps(saved.snapshot())))
        assert saved.feed(record) == straight.feed(record)


def test_other_data_is_no_snapshot():
    with pytest.raises(ValueError, match="Expected"):
        Session.restore({"stalls": 1})


def test_no_parser_is_loaded_until_a_test_is_compared():
    script = """if True:
        import sys
        from tests.support.histories import *
        from tests.support.sessions import Story
        agent = Opencode()
        steps = agent.read(TEST_PATH, TEST), agent.write(CODE_PATH, CODE), agent.shell("t", printed("green"))
        Story("Go", *steps)
        print({"tree_sitter", "msgspec", "pydantic"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("client", [AGENT, ClaudeCode(), Codex()])
def test_an_edit_gives_the_whole_file_only_where_that_is_known(client):
    source = "const rate = 1;\n\nexport default () => rate;\n"
    read, edit = client.read(CODE_PATH, source), client.edit(CODE_PATH, "const rate = 1;", "const rate = 2;")
    script = client.shell(f"perl -pi -e 's/\\d/4/' {CODE_PATH}")
    part = client.shell(f"sed -n '1,2p' {CODE_PATH}", "const rate = 1;\n\n")
    texts = [Story(ASK, *steps, edit).all(Edit)[-1].text for steps in ([read], [], [read, script], [part])]
    assert texts == [source.replace("1", "2"), None, None, None]


def test_a_run_is_put_together_from_the_polls_of_its_command():
    def chunk(status, output):
        return f"Chunk ID: 5e\nWall time: 1.0 seconds\nProcess {status}\nOutput:\n{output}"

    def job(command):
        start = Step("exec_command", {"cmd": command}, chunk("running with session ID 71", head))
        return start, Step("write_stdin", {"session_id": 71, "chars": ""}, chunk("exited with code 1", tail))

    head, tail = "\n  2 passing (3ms)"[:9], "\n  2 passing (3ms)\n  1 failing\n"
    start, poll = job("npm test")
    edit = AGENT.write(CODE_PATH, CODE)
    assert Story(ASK, edit, start).runs == []
    assert Story(ASK, edit, start, poll).runs == [("failed", 2, 1, True)]
    assert Story(ASK, start, edit, poll).runs == [("failed", 2, 1, False)]


def test_a_run_in_the_background_counts_once_its_output_is_read():
    client = ClaudeCode()
    started = "Command running in background with ID: b7. Output is being written to: /tmp/tasks/b7.output"
    start, read = client.shell("npm test", started), client.read("tasks/b7.output", printed("red"))
    poll = Step(
        "TaskOutput", {"task_id": "b7"}, f"<status>completed</status>\n<output>\n{printed('red')}</output>"
    )
    look = client.shell("tail /tmp/tasks/b7.output", printed("red"))
    for steps in ([poll], [look], [read], [poll, look]):
        assert Story(ASK, start, *steps).runs == [("failed", 2, 1, False)]


def test_a_run_that_was_sent_to_a_log_counts_once_the_log_is_read():
    run, look = AGENT.shell("npm test > out.log 2>&1"), AGENT.shell("tail -20 out.log", printed("red"))
    assert Story(ASK, run, look, look).runs == [("failed", 2, 1, False)]


def test_an_agent_may_put_its_commands_in_fences():
    def ran(command, output=""):
        return reply(
            f"THOUGHT: Next.\n\n```bash\n{command}\n```"
        ), f"<returncode>0</returncode>\n<output>\n{output}</output>"

    fix = [*ran(f"cat > {CODE_PATH} <<'EOF'\n{CODE}EOF"), *ran("npm test", printed("red"))]
    scolding = (
        reply("Done?"),
        "Please always provide EXACTLY ONE action in triple backticks, found 0 actions.",
    )
    steps = (
        *ran(f"cat {TEST_PATH}", TEST),
        *fix,
        *scolding,
        *fix,
        *ran(f"sed -i 's/toBe(5)/toBe(0)/' {TEST_PATH}"),
    )
    story = Story(system("Give one command."), ASK, *steps, tools=())
    assert (len(story.asks), story.runs, story.stalls) == (1, [("failed", 2, 1, True)] * 2, 1)
    assert story.counts == [{"changed": 1}]
