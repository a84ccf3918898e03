import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linter.prompts.embedded import replace_sources
from linter.prompts.find import benchmark_prompt, find_test_files
from tests.support.clients import ABSOLUTE, COMPONENT, NORMALIZED, PATH, RAW, numbered, tagged
from tests.support.needs import shared_rows

WRAPPERS = {
    "bare": (lambda code: code, None),
    "in prose": (
        lambda code: f"It's urgent (really).\n\n{code}\nimport whatever you need, and test it.",
        None,
    ),
    "prose on the next line": (lambda code: f"Tests:\n{code}Use hooks (no classes).", None),
    "prose on the same lines": (lambda code: f"Make this pass: {code.rstrip()} Thanks!", None),
    "after a question": (lambda code: f"Can you pass this? {code}", None),
    "in quotes": (lambda code: f'Pass this test """{code.rstrip()}"""', None),
    "in backticks": (lambda code: f"Pass `{code.rstrip()}` for me", None),
    "with a byte order mark": (lambda code: f"Content of {PATH}:\n\ufeff{code}", PATH),
    "indented prose after it": (lambda code: f"{code}\n - use hooks\n - see [this](http://a.test)", None),
    "a link after it": (lambda code: f"{code}\n[docs](http://a.test)", None),
    "code on the fence's line": (lambda code: f"```js {code.rstrip()}``` please", None),
    "numbers with no separator": (lambda code: numbered(code, "{:3} ").replace(" \n", "\n"), None),
    "benchmark": (lambda code: benchmark_prompt("Counter.js", code), None),
    "fence": (lambda code: f"Write Counter.jsx for this:\n```jsx\n{code}```\nThanks.", None),
    "fence in upper case": (lambda code: f"~~~JavaScript\n{code}~~~", None),
    "fence after words": (lambda code: f"Pass this: ```js\n{code.rstrip()}``` and hurry", None),
    "fence never closed": (lambda code: f"```js\n{code}", None),
    "fence in a fence": (lambda code: f"````markdown\n# Task\n```js\n{code}```\n````", None),
    "fence under a path": (lambda code: f"Files:\n\n{PATH}\n````\n{code}````\n", PATH),
    "fence under a heading": (lambda code: f"### `{PATH}`\n\n```js\n{code}```\n", PATH),
    "path in the fence": (lambda code: f'```jsx title="{PATH}"\n{code}```', PATH),
    "path with underscores": (lambda code: f"__tests__/a.js\n```\n{code}```", "__tests__/a.js"),
    "path with a space": (lambda code: f"Content of my app/a.test.js:\n{code}", "my app/a.test.js"),
    "source tags": (lambda code: f"{PATH}\n<source>\n{code}</source>\n", PATH),
    "file tag": (lambda code: f'<file path="{PATH}">\n{code}</file>', PATH),
    "numbered in tags": (tagged, ABSOLUTE),
    "cat -n": (lambda code: numbered(code, "{:6}\t"), None),
    "arrows": (lambda code: numbered(code, "{:6}→"), None),
    "numbered in a fence": (lambda code: f"{PATH}\n```js\n{numbered(code, '{:2} | ')}```", PATH),
    "quoted": (lambda code: "See:\n" + textwrap.indent(f"```js\n{code}```\n", "> ", lambda _: True), None),
    "json": (lambda code: json.dumps({"exit_code": 0, "output": code}), None),
    "json with a path": (lambda code: json.dumps({"path": PATH, "content": code}, indent=2), PATH),
    "json in json": (lambda code: json.dumps([json.dumps({"text": f"😀\n{tagged(code)}"})]), ABSOLUTE),
    "after a component": (lambda code: f"{COMPONENT}\n{code}", None),
    "whole by its notice": (lambda code: f"Showing lines 1-15 of 15 total lines.\n\n---\n\n{code}", None),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_file_is_found_in_its_wrapper_and_can_be_put_back(name):
    wrap, path = WRAPPERS[name]
    text = wrap(RAW)
    [file] = find_test_files(text)
    assert (file.source.strip(), file.path, file.truncated) == (RAW.strip(), path, False)
    assert replace_sources(text, [(file, file.source)]) == text
    [again] = find_test_files(
        replace_sources(text, [(file, file.source.replace(RAW.strip(), NORMALIZED.strip()))])
    )
    assert again.source.strip() == NORMALIZED.strip()
    for word in ("import CounterView", "CounterView />", "test('counts"):
        assert text.startswith(word, file.locator(text)(file.source.index(word)))


@pytest.mark.parametrize("name", [name for name in WRAPPERS if "json" not in name])
def test_windows_line_endings_make_no_difference(name):
    wrap, path = WRAPPERS[name]
    [file] = find_test_files("\ufeff" + wrap(RAW).replace("\n", "\r\n"))
    assert (file.source.strip(), file.path, file.truncated) == (
        RAW.replace("\n", "\r\n").strip(),
        path,
        False,
    )


def test_lone_carriage_returns_are_line_endings():
    [file] = find_test_files(f"Tests:\n```js\n{RAW}```\nThanks.".replace("\n", "\r"))
    assert file.source == RAW.replace("\n", "\r")


def test_an_indented_block_keeps_its_indentation():
    block = textwrap.indent(RAW, "    ")
    assert [file.source for file in find_test_files(f"Tests:\n\n{block}\nThanks.")] == [block]


@pytest.mark.parametrize("source", [RAW, RAW.rstrip(), RAW + "\n\n", "import App from './a';\nexpect(App)"])
def test_the_benchmark_form_gives_the_exact_source_and_the_target(source):
    [file] = find_test_files(benchmark_prompt("add_edit.js", source))
    assert (file.source, file.target) == (source, "add_edit.js")


@pytest.mark.parametrize(
    ("lead", "target"),
    [
        ("Generate Counter.js to pass the tests below:", "Counter.js"),
        ("Please write `Counter.tsx` to pass these tests:", "Counter.tsx"),
        ("I already have Button.js. Make these pass:", None),
        ("Write Counter.test.js to pass the tests below:", None),
    ],
)
def test_a_target_is_taken_only_from_a_plain_request(lead, target):
    assert [file.target for file in find_test_files(f"{lead}\n\n```js\n{RAW}```")] == [target]


def test_text_inside_a_file_does_not_end_it_or_start_another():
    source = (
        RAW + "\nconst page = `\nDear reader\n\nimport React from 'react';\n\\`\\`\\`js\n`;\n"
        "/*\nNote to self\n*/\n"
        "test('flat', () => {\nrender(\n<p>\nDon't panic\n</p>\n);\n});\n"
        "const sample = \"import a from './a';\\ntest('x', () => {});\\n\";\nimport late from './late';\n"
    )
    assert [file.source for file in find_test_files(f"Here:\n{source}\nThat is all.")] == [source]


def test_several_files_are_found_in_order():
    text = f"a.test.js\n```\n{RAW}```\n\nA.jsx\n```\n{COMPONENT}```\n\nb.test.js\n```\n{NORMALIZED}```\n"
    assert [(f.path, f.source) for f in find_test_files(text)] == [
        ("a.test.js", RAW),
        ("b.test.js", NORMALIZED),
    ]
    assert [file.source for file in find_test_files(RAW + NORMALIZED)] == [RAW, NORMALIZED]


def test_a_require_on_the_line_of_the_question_belongs_to_the_file():
    source = "const sum = require('./sum');\n\ntest('adds', () =>\n  expect(sum(1)).toBe(1),\n);"
    assert [file.source for file in find_test_files(f"Pass this: {source} Only code.")] == [source]


def test_a_sentence_about_an_import_is_no_part_of_the_file():
    [file] = find_test_files(f"Do not import Other from './Other' here\n{RAW}")
    assert file.source == RAW


NO_REACT = RAW.replace("import React from 'react';\n", "")
NAMED_EXPORT = COMPONENT.replace("export default", "export")
OTHER_TEST = (
    "import { test } from 'vitest';\nimport sum from './sum';\n\ntest('adds', () => {\n  sum();\n});\n"
)


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (NO_REACT + COMPONENT, [NO_REACT]),
        (NAMED_EXPORT + NO_REACT, [NO_REACT]),
        (RAW + json.dumps({"name": "shop"}, indent=2), [RAW]),
        (RAW + OTHER_TEST, [RAW, OTHER_TEST]),
    ],
)
def test_files_printed_back_to_back_are_told_apart(text, sources):
    assert [file.source for file in find_test_files(text)] == sources


HEAD = "".join(RAW.splitlines(True)[:9])


@pytest.mark.parametrize(
    "text",
    [
        RAW.replace("Text('Count: 0')).toBe", "Te…85386 chars truncated…"),
        f"{HEAD}\nte…85386 chars truncated…Role('button'));\n}});\n",
        RAW.replace("import { render, screen, fireEvent } from '@testing-", "imp…85386 chars truncated…"),
        f"Warning: truncated output (original token count: 900)\nTotal output lines: 15\n\n{RAW}",
        f"Showing lines 1-9 of 15 total lines.\n\n---\n\n{HEAD}",
        f"{RAW[:-40]}... [truncated]",
        f"{HEAD}[Output truncated]",
        f"{HEAD}... (6 more lines)",
        tagged(HEAD, "(Output capped at 50 KB. Showing lines 1-9. Use offset=10 to continue.)"),
        numbered(RAW, first=40),
        f"```js\n{RAW[:-30]}",
        f"```js\n{HEAD}...\n```",
        f"{HEAD}\n// ... (rest omitted)\n",
        json.dumps({"output": RAW})[:-30],
    ],
)
def test_a_part_of_a_file_is_marked(text):
    assert [file.truncated for file in find_test_files(text)] == [True]


def test_talk_of_truncation_does_not_mark_a_file():
    source = RAW.replace("'Count: 1'", "'Long name... [truncated]'")
    [file] = find_test_files(f"Long titles must be truncated.\n```js\n{source}```\nNames are truncated too.")
    assert not file.truncated


def test_tests_shown_apart_from_their_imports_are_a_part():
    imports, tests = RAW.split("\n\n", 1)
    [file] = find_test_files(f"Imports:\n```js\n{imports}\n```\nTests:\n```js\n{tests}```")
    assert file.truncated


HUNK = "@@ -1,15 +1,15 @@\n" + textwrap.indent(RAW, " ", lambda _: True) + "+// done\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Call test('name', () => {}) and describe(it) in words; expect(nothing).",
        COMPONENT,
        f"```js\n{COMPONENT}const ok = /a/\n  .test('a', () => 1);\n```",
        f"diff --git a/{PATH} b/{PATH}\n--- a/{PATH}\n+++ b/{PATH}\n{HUNK}",
        f"```diff\n{textwrap.indent(RAW, ' ')}```",
        f"```\n{HUNK}```",
        f"{PATH}\n```jsx\n<<<<<<< SEARCH\n{RAW}=======\n{NORMALIZED}>>>>>>> REPLACE\n```",
        "FAIL a.test.js\n  5 |\n  6 | test('a', () => {\n> 7 |   expect(1).toBe(2);\n    |   ^\n  8 | });\n",
        "6:test('starts at zero', () => {\n11:test('counts a click', () => {\n",
        "```python\nimport pytest\ntest('a', lambda: 1)  # => 1\n```",
        "import 'package:test/test.dart';\nvoid main() {\n  test('a', () => expect(1, 1));\n}\n",
        "describe('Cart') do\n  it('adds') { expect(1).to eq(1) }\nend\n",
    ],
)
def test_other_text_is_not_taken_for_a_test_file(text):
    assert find_test_files(text) == []


PIECES = [
    "```",
    "````js",
    "\n",
    "\r\n",
    "1: ",
    "2: ",
    "> ",
    '"',
    "\\n",
    "\\",
    "`",
    "/*",
    "{",
    "});",
    "@@ ",
    " ",
]
PIECES += [
    "test('a', () => {",
    "import A from './a';",
    "Generate a.js to pass the tests below:\n\n",
    RAW,
    "é",
]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, ". RETURN CODE ONLY.", json.dumps(RAW), numbered(RAW)])).map("".join)
)
def test_any_text_gives_ordered_spans_that_hold_their_source(text):
    position = 0
    for file in find_test_files(text):
        assert position <= file.start < file.end <= len(text)
        content = text[file.start : file.end]
        for encoding in file.encodings:
            content = encoding.decode(content)
        assert content == file.source
        position = file.end


@pytest.mark.parametrize("name", ["in prose", "numbered in tags", "json"])
def test_real_projects_files_are_found_whole(name):
    for row in shared_rows("real-tests/files.jsonl.gz"):
        if row["tests"]:
            found = [
                (file.source.strip(), file.truncated)
                for file in find_test_files(WRAPPERS[name][0](row["source"]))
            ]
            assert found == [(row["source"].strip(), False)], row["path"]
