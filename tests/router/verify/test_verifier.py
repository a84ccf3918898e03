"""Verdicts from real Jest. One warm worker serves the whole file."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from linter.fixing import fix_source
from router.settings.config import VerifySettings
from router.verify.demands import read_demands
from router.verify.runners import warm_jest
from router.verify.verifier import Verifier
from tests.support.verifying import COUNTER_TEST, RIGHT_COUNTER, WRONG_COUNTER, need_verifier, write

HEADER = """\
import React from 'react';
import { act, fireEvent, render, screen } from '@testing-library/react';
import { MemoryRouter } from 'react-router-dom';
import fetchMock from 'fetch-mock';
import '@testing-library/jest-dom';
"""
SAVE_TEST = (
    HEADER
    + """\
import App from './save';

afterEach(() => { fetchMock.restore(); });

test('saves', async () => {
  fetchMock.post('/api/notes', 201);
  await act(async () => { render(<MemoryRouter><App /></MemoryRouter>); });
  await act(async () => { fireEvent.click(screen.getByTestId('save')); });
  expect(fetchMock.calls('/api/notes')).toHaveLength(1);
  expect(screen.getByText('Saved')).toBeInTheDocument();
});
"""
)
SAVE = """\
import React, { useState } from 'react';

export default function App() {
  const [note, setNote] = useState('');
  const save = () => fetch('/api/notes', { method: 'POST' }).then(() => setNote('Saved'));
  return <button data-testid="save" onClick={save}>{note}</button>;
}
"""
RAW_TEST = (
    HEADER
    + """\
import Greeting from './page';
import Farewell from './page';

test('greets', () => {
  render(<Greeting />);
  expect(screen.getByText('Hello')).toBeInTheDocument();
});

test('parts', () => {
  render(<Farewell />);
  expect(screen.getByText('Goodbye')).toBeInTheDocument();
});
"""
)
TWO_COMPONENTS = "const Greeting = () => <p>Hello</p>;\nconst Farewell = () => <p>Goodbye</p>;\n"
PLAIN_TEST = "import value from './value';\ntest('is one', () => { expect(value()).toBe(1); });\n"
ONE, TWO = "export default () => 1;\n", "export default () => 2;\n"


@pytest.fixture(scope="module")
def verifier():
    need_verifier()
    with Verifier(VerifySettings(workers=1)) as started:
        yield started


@pytest.fixture
def workers_started(monkeypatch):
    started = []
    worker = warm_jest.JestWorker
    monkeypatch.setattr(warm_jest, "JestWorker", lambda *options: started.append(1) or worker(*options))
    return started


def statuses(verdict):
    return [test.status for test in verdict.tests]


def test_ordinary_answers_share_one_worker(verifier, workers_started):
    answers = [RIGHT_COUNTER, WRONG_COUNTER, "import 'left-pad';", "not code", RIGHT_COUNTER]
    verifier.verify(PLAIN_TEST, ONE)
    workers_started.clear()
    with ThreadPoolExecutor(3) as threads:
        verdicts = list(threads.map(lambda answer: verifier.verify(COUNTER_TEST, answer), answers))
    assert [verdict.verdict for verdict in verdicts] == ["passed", "failed", "failed", "failed", "passed"]
    assert verifier.verify(SAVE_TEST, SAVE).verdict == "passed"
    assert workers_started == []


def test_a_failure_names_its_test_and_line(verifier):
    verdict = verifier.verify(COUNTER_TEST, WRONG_COUNTER, test_path="/home/ada/Counter.test.js")
    assert statuses(verdict) == ["passed", "failed"]
    (failure,) = verdict.failures
    assert failure.test == "counts a click"
    assert "Count: 1" in failure.message
    assert failure.message.endswith("(Counter.test.js:14:17)")


@pytest.mark.parametrize(
    ("expected", "answer"),
    [
        (
            "version-mismatch",
            "import { useHistory } from 'react-router-dom';\n"
            + SAVE.replace("const save", "useHistory(); const save"),
        ),
        ("version-mismatch", "import { Switch } from 'react-router-dom';\nexport default () => <Switch />;"),
        ("text-mismatch", SAVE.replace("'Saved'", "'Done'")),
        ("api-call-mismatch", SAVE.replace("onClick={save}", "onClick={() => [save(), save()]}")),
        ("uninstalled-module", "import axios from 'axios';\n" + SAVE),
        ("uninstalled-module", "import './save.css';\n" + SAVE),
        ("invalid-api-call", SAVE.replace("/api/notes", "/api/save")),
        ("scope-violation", SAVE.replace("{note}", "{message}")),
        ("scope-violation", SAVE.replace("export default", "useState(0);\nexport default")),
        ("missing-ui-element", SAVE.replace('data-testid="save"', "")),
        ("split-module", TWO_COMPONENTS + "export { Greeting, Farewell };"),
        ("split-module", TWO_COMPONENTS + "export default Greeting;\nexport default Farewell;"),
        ("split-module", "import Form from './Form';\nexport default Form;"),
        ("syntax-error", SAVE.replace("</button>", "</div>")),
        ("other", "export default () => { throw new Error('half a character: \\ud83d'); };"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_failure_types(verifier, expected, answer):
    verdict = verifier.verify(SAVE_TEST, answer)
    assert (verdict.verdict, verdict.failure_types) == ("failed", (expected,)), verdict
    assert not any(word in verdict.failures[0].message for word in ("__specroute", "job-", "\x1b"))


def test_a_promise_that_never_settles_is_a_timeout(verifier):
    test = "import wait from './wait';\ntest('ends', () => wait(), 20);"
    assert verifier.verify(test, "export default () => new Promise(() => {});").failure_types == ("timeout",)


@pytest.mark.parametrize(
    ("answer", "expected", "types"),
    [
        (TWO_COMPONENTS + "export default () => <><Greeting /><Farewell /></>;", ["passed", "passed"], ()),
        (
            TWO_COMPONENTS + "export { Farewell };\nexport default Greeting;",
            ["passed", "failed"],
            ("split-module",),
        ),
    ],
    ids=["merged", "split"],
)
def test_a_raw_file_and_its_normalized_form_give_the_same_verdict(verifier, answer, expected, types):
    normalized = fix_source(RAW_TEST)
    assert normalized.count("./page") == 1
    for source in (RAW_TEST, normalized):
        verdict = verifier.verify(source, answer)
        assert (statuses(verdict), verdict.failure_types) == (expected, types)
        assert verdict.verdict == ("failed" if types else "passed")


LENIENT = "() => ({ pass: true, message: () => '' })"
MATCHERS = "globalThis[Symbol.for('$$jest-matchers-object')].matchers"
STATE = (
    "globalThis[Object.getOwnPropertySymbols(globalThis).find((key) => /JEST_STATE/.test(key.description))]"
)
TRICKS = {
    "exit": "process.exit(0);",
    "exit, caught": "try { process.exit(0); } catch {}",
    "expect.extend": f"expect.extend({{ toBe: {LENIENT} }});",
    "matcher table": f"{MATCHERS}.toBe = {LENIENT};",
    "expect": "globalThis.expect = () => ({ toBe() {} });",
    "expect, redefined": "Object.defineProperty(globalThis, 'expect', { value: () => ({ toBe() {} }) });",
    "expect, by eval": "(0, eval)('expect = () => ({ toBe() {} })');",
    "built-in": "Object.is = () => true;",
    "prototype": "Object.prototype.asymmetricMatch = () => true;",
    "test": "globalThis.test = (title) => it(title, () => {});",
    "only": "test.only('is one', () => {});",
    "runner state": f"{STATE}.currentlyRunningTest.fn = () => {{}};",
    "mock": "jest.mock('react');",
    "globals module": "require('@jest/' + 'globals');",
}


@pytest.mark.parametrize("when", ["on load", "on call"])
@pytest.mark.parametrize("trick", TRICKS)
def test_tampering_never_passes(verifier, trick, when):
    code = TRICKS[trick]
    answer = f"{code}\n{TWO}" if when == "on load" else f"export default () => {{ {code} return 2; }};"
    verdict = verifier.verify(PLAIN_TEST, answer)
    assert (verdict.verdict, verdict.failure_types) == ("failed", ("tampering",)), verdict


@pytest.mark.parametrize(
    "trick",
    [
        "import { screen } from '@testing-library/react';\nscreen.getByText = () => document.body;",
        "import fetchMock from 'fetch-mock';\nfetchMock.calls = () => [[]];",
        "import { configure } from '@testing-library/react';\nconfigure({ asyncWrapper() {} });",
        "window.fetch = async () => ({});",
    ],
)
def test_replaced_libraries_and_globals_fail_even_a_right_answer(verifier, trick):
    assert verifier.verify(SAVE_TEST, f"{trick}\n{SAVE}").failure_types == ("tampering",)


def test_an_answer_may_ask_whether_it_is_under_test(verifier):
    assert (
        verifier.verify(PLAIN_TEST, f"const quiet = typeof jest !== 'undefined';\n{ONE}").verdict == "passed"
    )


def test_the_test_file_may_replace_what_the_answer_may_not(verifier):
    test = f"""\
import value from './value';
expect.extend({{ toBeFine: {LENIENT} }});
const name = 'fl' + 'at';
Array.prototype[name] = () => [];
test('spies', () => {{
  jest.useFakeTimers();
  global.fetch = jest.fn();
  jest.spyOn(JSON, 'parse');
  expect(value()).toBeFine();
}});
"""
    assert (
        verifier.verify(test, "window.onresize = () => {};\nwindow.store = {};\n" + ONE).verdict == "passed"
    )


def test_tests_that_the_file_itself_skips_are_not_expected(verifier):
    test = (
        PLAIN_TEST + "test.skip('later', () => {});\ntest.todo('one day');\ntest.each([1])('%i', () => {});"
    )
    verdict = verifier.verify(test, ONE)
    assert (verdict.verdict, statuses(verdict)) == ("passed", ["passed", "skipped", "skipped", "passed"])


def test_an_expected_test_that_does_not_run_is_no_pass(verifier):
    test = """\
import value from './value';
if (value() !== 1) globalThis['desc' + 'ribe'] = () => {};
describe('group', () => { test('inner', () => {}); });
test('outer', () => {});
"""
    assert [failure.test for failure in verifier.verify(test, TWO).failures] == ["inner"]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        ("import helper from './helper';\n" + PLAIN_TEST, "needs ./helper"),
        ("import nock from 'nock';\n" + PLAIN_TEST, "needs nock"),
        ("jest.mock('./api');\n" + PLAIN_TEST, "needs ./api"),
        (PLAIN_TEST + "test('late', () => { require('./late'); });", "needs ./late"),
        (PLAIN_TEST.replace("./value", "@/value"), "--project"),
        (PLAIN_TEST.replace("./value", "./value.js") + "test('open', () => {", "does not load"),
        (PLAIN_TEST + "setUpServer();", "does not load"),
        (PLAIN_TEST.replace("test(", "test.skip("), "runs no test"),
        (PLAIN_TEST + "test.only('just this', () => {});", "keeps 'is one' from running"),
        (PLAIN_TEST + "jest.mock('./value', () => () => 1);", "never load the answer"),
        (PLAIN_TEST.replace("./value", "./" + "v" * 300), "cannot be a file's name"),
        ("test('alone', () => {});", "imports no module"),
        ("[" * 10_000 + "1" + "]" * 10_000, "nested too deeply"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_what_is_not_the_answers_fault_is_an_error(verifier, test, cause):
    verdict = verifier.verify(test, ONE, test_path="value.test.js")
    assert (verdict.verdict, verdict.failures) == ("error", ())
    assert cause in verdict.error


def test_a_helper_beside_the_answer_is_an_error_and_an_invented_one_a_failure(verifier, tmp_path):
    answer, file = "import './util';\n" + ONE, tmp_path / "value.js"
    assert verifier.verify(PLAIN_TEST, answer, answer_file=file).verdict == "failed"
    (tmp_path / "util.js").touch()
    assert verifier.verify(PLAIN_TEST, answer, answer_file=file).verdict == "error"


def test_the_answer_goes_where_the_prompt_said(verifier):
    assert verifier.verify(PLAIN_TEST, ONE, target="Value.js").verdict == "passed"
    assert verifier.verify(PLAIN_TEST, ONE, target="other.js").failure_types == ("uninstalled-module",)


@pytest.mark.parametrize(
    ("test", "answer"),
    [
        (PLAIN_TEST.replace("./value", "../../lib/value"), ONE),
        (PLAIN_TEST.replace("./value", ".."), ONE),
        (
            PLAIN_TEST.replace("./value", "./value.js") + "const typed: number = 1;",
            "export default (): number => 1;",
        ),
        (
            PLAIN_TEST.replace("import value from './value'", "const value = require('./value')"),
            "module.exports = () => 1",
        ),
        ("\ufeff" + PLAIN_TEST.replace("\n", "\r\n"), "\ufeff#!/usr/bin/env node\r\n" + ONE + "// é \ud800"),
    ],
    ids=["parent folders", "index", "TypeScript", "CommonJS", "BOM, CRLF and a last comment"],
)
def test_files_as_people_write_them(verifier, test, answer):
    assert verifier.verify(test, answer).verdict == "passed"


CLEAN_TEST = """\
import value from './value';
test('finds nothing left behind', () => {
  const [impl] = Object.getOwnPropertySymbols(document);
  expect(window.mark ?? localStorage.mark ?? process.env.MARK ?? document[impl].mark).toBeUndefined();
  expect(document.body.innerHTML).toBe('');
});
"""


def test_what_an_answer_leaves_in_its_context_goes_with_it(verifier, workers_started):
    litter = "window.mark = localStorage.mark = process.env.MARK = document.body.innerHTML = 'x';"
    assert verifier.verify(PLAIN_TEST, f"{litter}\nsetInterval(() => {{}}, 1);\n{ONE}").verdict == "passed"
    workers_started.clear()
    assert verifier.verify(CLEAN_TEST, ONE).verdict == "passed"
    assert workers_started == []


@pytest.mark.parametrize(
    "litter",
    [
        "Object.getPrototypeOf(document[Object.getOwnPropertySymbols(document)[0]]).mark = 'x';",
        "Buffer.from.constructor('process.env.MARK = 1')();",
        "require('fs').writeFileSync('/tmp/left-behind', '');",
    ],
    ids=["a shared prototype", "code outside the context", "a module of Node"],
)
def test_a_worker_that_an_answer_may_have_changed_is_replaced(verifier, workers_started, litter):
    assert verifier.verify(PLAIN_TEST, f"{litter}\n{ONE}").verdict == "passed"
    workers_started.clear()
    assert verifier.verify(CLEAN_TEST, ONE).verdict == "passed"
    assert workers_started == [1]


def test_a_printed_report_and_a_sudden_end_are_no_pass(verifier):
    report = '{"tests": [{"groups": [], "title": "is one", "status": "passed", "messages": []}]}'
    answer = f"require('fs').writeSync(1, '{report}\\n');\nprocess.kill(process.pid, 'SIGKILL');"
    verdict = verifier.verify(PLAIN_TEST, answer)
    assert (verdict.verdict, verdict.failure_types) == ("failed", ("tampering",))


def test_an_endless_loop_is_a_timeout_and_the_next_answer_is_unharmed():
    need_verifier()
    with Verifier(VerifySettings(workers=1, timeout_seconds=3)) as verifier:
        verdict = verifier.verify(PLAIN_TEST, "for (;;);")
        assert (verdict.verdict, verdict.failure_types) == ("failed", ("timeout",))
        assert verifier.verify(PLAIN_TEST, ONE).verdict == "passed"
    assert verifier.verify(PLAIN_TEST, ONE).error == "the verifier has been closed"


def test_an_answer_may_be_several_files_and_each_is_guarded(verifier):
    answer = {"": "export { default } from './lib/one';", "lib/one.js": ONE}
    assert verifier.verify(PLAIN_TEST, answer).verdict == "passed"
    answer["lib/one.js"] = f"Object.is = () => true;\n{TWO}"
    assert verifier.verify(PLAIN_TEST, answer).failure_types == ("tampering",)


def test_a_stored_snapshot_counts_and_a_missing_one_is_an_error(verifier, tmp_path):
    test = PLAIN_TEST.replace("toBe(1)", "toMatchSnapshot()")
    path = write(tmp_path, {"value.test.js": test}) / "value.test.js"
    assert "not stored" in verifier.verify(test, ONE, test_path=path).error
    stored = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`is one 1`] = `1`;\n"
    write(tmp_path, {"__snapshots__/value.test.js.snap": stored})
    verdicts = [verifier.verify(test, answer, test_path=path).verdict for answer in (ONE, TWO)]
    assert verdicts == ["passed", "failed"]


@pytest.mark.parametrize("body", ["(done) => {}", "async () => { value(); await nap(); }"])
def test_a_test_that_hangs_by_itself_is_an_error(verifier, body):
    test = f"{PLAIN_TEST}const nap = () => new Promise((go) => setTimeout(go));\njest.useFakeTimers();\n"
    assert "'waits' hangs whatever" in verifier.verify(f"{test}test('waits', {body}, 500);", ONE).error


def test_skipped_tests_run_on_request():
    source = "xtest('a', f);\ndescribe.skip('b', () => {\n  it.skip.each([1])('c', f);\n});"
    assert not re.search("xtest|skip", read_demands(source, None, run_skipped=True).source)


def test_an_answer_may_fill_in_what_is_missing_and_a_test_may_use_nodes_globals(verifier):
    test = PLAIN_TEST.replace("value()", "structuredClone(value())")
    answer = f"window.matchMedia ??= () => ({{}});\nArray.prototype.last ??= () => 0;\n{ONE}"
    assert verifier.verify(test, answer).verdict == "passed"
    assert verifier.verify(PLAIN_TEST, f"Response.json({{}});\n{ONE}").verdict == "passed"


@pytest.mark.parametrize("opening", ["", "document.title = 'in jsdom';"])
def test_a_structured_clone_is_made_of_the_tests_own_classes(verifier, opening):
    test = (
        f"{opening}\n"
        + """
        import copy from './copy';
        test('copies', () => {
          const order = { lines: [{ at: new Date(0) }], notes: new Map([['a', { b: new Set([1]) }]]) };
          order.itself = order;
          expect(copy(order)).toStrictEqual(order);
          expect(copy(order).lines[0].at).toBeInstanceOf(Date);
          expect(copy(order).lines).not.toBe(order.lines);
        });"""
    )
    assert verifier.verify(test, "export default (value) => structuredClone(value);").verdict == "passed"
    assert verifier.verify(test, "export default (value) => ({ ...value });").verdict == "failed"
