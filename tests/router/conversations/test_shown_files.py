import copy
import json
from types import SimpleNamespace

import pytest

from classifier.features import file_features
from linter.lint import lint_source
from linter.prompts.find import benchmark_prompt, find_test_files
from linter.registry import RULES
from router.conversations.cache import SizedCache
from router.conversations.history import Head, History
from router.conversations.linting import FileLinter
from router.conversations.outgoing import outgoing_body
from router.conversations.prompts import read_prompt
from router.dialects.records import read_item, tool_names
from router.dialects.registry import DIALECTS
from router.settings.config import LintSettings
from tests.support import clients
from tests.support.clients import (
    COMPONENT,
    NORMALIZED,
    PATH,
    QUESTION,
    RAW,
    SHAPES,
    SYSTEM,
    UNPASSABLE,
    agent,
    api_of,
    assistant,
    chat,
    parts,
    tool_turn,
    user,
)
from tests.support.needs import ROOT, shared_rows

NOTE = "[specroute note"
OTHER = NORMALIZED.replace("Counter", "Timer")


def inspect(body, **settings):
    original = copy.deepcopy(body)
    dialect = DIALECTS[api_of(body)]
    head = Head(body.get(dialect.system_key), tool_names(body.get("tools")))
    read = History(head, FileLinter(LintSettings(**settings)))
    read.read(dialect.history(body))
    sent = outgoing_body(body, dialect, read)
    assert body == original
    return SimpleNamespace(body=sent, primary=read.files.subject, opening=read.opening_file)


def texts(body):
    records = [record for item in DIALECTS[api_of(body)].history(body) for record in read_item(0, item)]
    return [text for record in records for _, text in getattr(record, "passages", ())]


def fenced(source):
    return f"{QUESTION}\n```jsx\n{source}```"


def history(body):
    return body.get("messages") or body["input"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_client_that_may_edit_keeps_its_bytes_and_gets_one_note(shape):
    body = shape(RAW)
    inspection = inspect(body)
    file = inspection.primary
    assert (file.source, file.rewritten) == (RAW, False)
    assert file.path.endswith(PATH)
    added = [
        after.removeprefix(before) for before, after in zip(texts(body), texts(inspection.body), strict=True)
    ]
    [note] = filter(None, added)
    assert note.startswith(f"\n\n{NOTE}")
    assert all(words in note for words in ("import App from './Counter';", "`Counter` and `CounterView`"))
    assert file.features == inspect(body, rewrite="off").primary.features


@pytest.mark.parametrize("shape", SHAPES)
def test_always_rewrites_inside_the_wrapper(shape):
    inspection = inspect(shape(RAW), rewrite="always")
    assert inspection.body == json.loads(json.dumps(shape(NORMALIZED)).replace("total 14", "total 15"))
    assert inspection.primary.features == inspect(shape(NORMALIZED)).primary.features


@pytest.mark.parametrize("mode", ["auto", "always"])
@pytest.mark.parametrize("shape", SHAPES)
def test_later_turns_get_the_same_edits_on_any_replica(shape, mode):
    first, later = shape(RAW), shape(RAW)
    history(later).extend([assistant("I wrote it."), user("Now this one:\n" + fenced(OTHER))])
    before, after = inspect(first, rewrite=mode), inspect(later, rewrite=mode)
    assert history(after.body)[:-2] == history(before.body)
    assert (after.opening.source, after.primary.source) == (RAW, OTHER)


@pytest.mark.parametrize("wrap", [str, fenced, lambda source: benchmark_prompt("Counter.js", source)])
def test_a_plain_chat_is_rewritten_in_place(wrap):
    inspection = inspect(chat(user(wrap(RAW))))
    assert inspection.body == chat(user(wrap(NORMALIZED)))
    assert inspection.primary.rewritten
    assert [found.rule for found in inspection.primary.result.diagnostics] == ["duplicate-default-import"]
    assert inspect({"input": wrap(RAW)}).body == {"input": wrap(NORMALIZED)}


def test_tools_or_the_note_mode_turn_a_rewrite_into_a_note():
    for inspection in (inspect(agent(user(fenced(RAW)))), inspect(chat(user(fenced(RAW))), rewrite="note")):
        assert inspection.body["messages"][-1]["content"].startswith(f"{fenced(RAW)}\n\n{NOTE}")


def test_with_nothing_to_edit_the_same_object_comes_back():
    for body, mode in (
        (chat(user(RAW)), "off"),
        (chat(user(NORMALIZED)), "auto"),
        (chat(user("hi")), "auto"),
    ):
        inspection = inspect(body, rewrite=mode)
        assert inspection.body is body


def test_a_request_that_passes_twice_gets_no_second_note():
    noted = inspect(clients.continue_read(RAW)).body
    assert inspect(noted).body == noted


def test_every_other_field_survives():
    def request(source):
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
        marked = {"type": "text", "text": fenced(source), "cache_control": {"type": "ephemeral"}}
        thought = {**assistant("Sure."), "reasoning_content": RAW, "thinking_blocks": [{"signature": "s"}]}
        return chat({**user([image, marked]), "name": "ada"}, thought, seed=3, x_unknown={"a": [1]})

    assert json.dumps(inspect(request(RAW)).body) == json.dumps(request(NORMALIZED))


def test_the_same_file_twice_is_one_file_with_one_note():
    body = clients.qwen_mention(RAW)
    body["messages"] += tool_turn("read_file", {"file_path": PATH}, RAW)
    inspection = inspect(body)
    assert json.dumps(inspection.body).count(NOTE) == 1


def test_a_pasted_copy_of_a_file_that_the_client_may_overwrite_is_not_rewritten():
    body = clients.aider(RAW)
    body["messages"].append(user(fenced(RAW)))
    assert "<App />" not in json.dumps(inspect(body).body)


def test_of_several_files_the_one_that_the_user_names_is_primary():
    files = f"src/Timer.test.jsx\n```\n{OTHER}```\n\n{PATH}\n```\n{RAW}```\n"
    inspection = inspect(chat(user(files), assistant("Ok."), user("Make Counter.test.jsx pass.")))
    assert inspection.primary.source == RAW


def test_a_sample_before_the_task_is_not_primary():
    assert inspect(chat(user(f"{SYSTEM}\n{fenced(RAW)}"))).primary.source == RAW


def test_reading_another_test_keeps_the_subject_and_rereading_updates_it():
    body = clients.qwen_read(UNPASSABLE)
    body["messages"] += tool_turn("read_file", {"file_path": "src/Timer.test.jsx"}, OTHER, "call_2")
    assert inspect(body).primary.source == UNPASSABLE
    body["messages"] += tool_turn("read_file", {"file_path": PATH}, NORMALIZED, "call_3")
    inspection = inspect(body)
    assert (inspection.primary.source, inspection.opening.source) == (NORMALIZED, UNPASSABLE)


def test_a_quotation_from_the_file_does_not_take_its_place():
    body = clients.aider(RAW)
    quotation = RAW[RAW.index("test('counts") :]
    body["messages"] += [
        assistant("An edit."),
        user(f"No match. Did you mean these lines?\n```\n{quotation}```"),
    ]
    inspection = inspect(body)
    assert inspection.primary.source == RAW
    assert "No answer can pass" not in json.dumps(inspection.body)


BROKEN = RAW.replace("<Counter />", "<Missing />")


@pytest.mark.parametrize(
    "body",
    [
        clients.codex(BROKEN.replace("Truthy();\n});\n\ntest('counts", "Tr…812 chars truncated…ts")),
        clients.codex(BROKEN, f"sed -n '1,15p' {PATH}"),
        clients.codex(BROKEN, f"tail -n 15 {PATH}"),
        clients.opencode_read(BROKEN, "(Showing lines 1-15 of 3015. Use offset=16 to continue.)"),
        clients.qwen_read(f"Showing lines 1-14 of 3016 total lines.\n\n---\n\n{BROKEN[:-20]}... [truncated]"),
        agent(user(QUESTION), *tool_turn("read", {"path": PATH, "offset": 20}, BROKEN)),
        agent(user(QUESTION), *tool_turn("read", {"path": PATH, "limit": 15}, BROKEN)),
        agent(user(QUESTION), *tool_turn("edit", {"path": PATH, "old_string": "a"}, BROKEN)),
        agent(user(QUESTION), *tool_turn("x", {}, f"Updated. Showing lines 2-16 of 40 from it:\n\n{BROKEN}")),
    ],
)
def test_a_truncated_file_is_never_unpassable_or_rewritten(body):
    inspection = inspect(body, rewrite="always", hints=True)
    assert (inspection.primary.truncated, inspection.primary.result.unpassable) == (True, False)
    assert inspection.body is body


def test_a_limit_that_the_file_does_not_reach_cuts_nothing():
    file = inspect(clients.codex(BROKEN, f"sed -n '1,200p' {PATH}")).primary
    assert (file.path, file.truncated, file.result.unpassable) == (PATH, False, True)


@pytest.mark.parametrize("mode", ["auto", "off"])
def test_the_model_is_told_of_an_unpassable_file(mode):
    content = inspect(chat(user(fenced(UNPASSABLE))), rewrite=mode).body["messages"][0]["content"]
    warning = content.removeprefix(fenced(UNPASSABLE))
    assert all(words in warning for words in ("No answer can pass", "Line 11", "Missing"))


def test_the_warning_counts_lines_as_the_model_sees_them():
    content = inspect(chat(user(BROKEN))).body["messages"][0]["content"]
    assert "<Missing />" in content.splitlines()[5]
    assert "Line 6 " in content


def test_hints_are_added_only_when_asked_for():
    source = NORMALIZED + (
        "import fetchMock from 'fetch-mock';\n"
        "test('needs a title', async () => {\n"
        "  fetchMock.post('/api/posts', { status: 400, body: { error: 'Title is required' } });\n"
        "  render(<App />);\n"
        "  fireEvent.change(screen.getByLabelText('Title'), { target: { value: '' } });\n"
        "  fireEvent.click(screen.getByText('Submit'));\n"
        "  expect(fetchMock.calls('/api/posts')).toHaveLength(1);\n"
        "  expect(screen.getByText('Title is required')).toBeInTheDocument();\n"
        "});\n"
    )
    assert inspect(chat(user(source))).body == chat(user(source))
    content = inspect(chat(user(source)), hints=True).body["messages"][0]["content"]
    assert any(rule.hint and rule.hint in content for rule in RULES.values())


def test_an_ignored_rule_neither_rewrites_nor_notes():
    for body in (chat(user(RAW)), clients.aider(RAW)):
        assert inspect(body, ignore=("duplicate-default-import",)).body is body


@pytest.mark.parametrize(
    "body",
    [
        chat({"role": "system", "content": SYSTEM}, user("hi")),
        agent({"role": "developer", "content": f"Our tests:\n```js\n{RAW}```"}, user("hi")),
        agent(
            user(f"# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\n{SYSTEM}</INSTRUCTIONS>"), user("hi")
        ),
        agent(user("hi"), *tool_turn("read", {"path": "CONTRIBUTING.md"}, SYSTEM)),
        agent(user("hi"), *tool_turn("read", {"path": "src/Counter.jsx"}, COMPONENT)),
        agent(user("hi"), *tool_turn("write", {"path": PATH, "content": RAW}, "Written.")),
    ],
)
def test_samples_and_other_files_are_not_the_task(body):
    assert find_test_files(SYSTEM)
    assert inspect(body).primary is None


@pytest.mark.parametrize("role", ["system", "assistant"])
def test_a_whole_file_counts_in_any_role(role):
    inspection = inspect(chat({"role": role, "content": fenced(RAW)}, user("Go ahead.")))
    assert inspection.body["messages"][0]["content"] == fenced(NORMALIZED)


def test_a_file_past_the_limits_is_logged_and_leaves_the_others_alone(caplog):
    deep = f"{NORMALIZED}const deep = {'[' * 10_000}{']' * 10_000};\n"
    inspection = inspect(chat(user(RAW), assistant("Done."), user(deep)))
    assert texts(inspection.body) == [NORMALIZED, "Done.", deep]
    assert "nested too deeply" in caplog.text


@pytest.mark.parametrize(
    "junk",
    [
        None,
        {"role": ["user"], "content": {"text": 3}, "type": 7},
        {
            "role": "assistant",
            "tool_calls": [None, {"id": [], "function": "x"}],
            "content": [None, {"text": 1}],
        },
        {"role": "tool", "tool_call_id": {}, "content": parts("test(")},
    ],
)
def test_an_odd_message_is_passed_over(junk):
    assert inspect(chat(junk, user(RAW)), rewrite="always").body == chat(junk, user(NORMALIZED))


def test_a_file_that_is_sent_again_is_linted_once():
    linter = FileLinter(LintSettings())
    first, second = (read_prompt(linter, RAW).files.subject for _ in range(2))
    assert first is second is not None


def test_the_cache_drops_what_was_used_least_recently():
    cache = SizedCache(250_000)
    for key in "abac":
        if cache.get(key) is None:
            cache.put(key, key.upper(), 100_000)
    cache.put("too big to keep", 1, 300_000)
    assert [cache.get(key) for key in ("a", "c", "b", "too big to keep")] == ["A", "C", None, None]


def assert_features_are_those_of_the_rewritten_text(source, target):
    file = inspect(chat(user(benchmark_prompt(target, source)))).primary
    assert file.rewritten
    assert file.features == file_features(file.shown, lint_source(file.shown, target=target))


@pytest.mark.parametrize("target", ["cart.js", "Cart.js", "basket.js"])
@pytest.mark.parametrize("ending", ["", "test.only('x', () => {});\n", "import Third from './cart';\n"])
def test_a_rewritten_file_has_the_features_of_its_new_text(target, ending):
    source = (ROOT / "examples/cart.test.js").read_text()
    assert_features_are_those_of_the_rewritten_text(source + ending, target)


def test_published_raw_files_have_the_features_of_their_new_text():
    for row in shared_rows("webapp1k/duo-raw.jsonl.gz")[::3]:
        assert_features_are_those_of_the_rewritten_text(row["source"], row["task_id"].split("/")[-1] + ".js")
