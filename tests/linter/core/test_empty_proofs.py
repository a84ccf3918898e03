"""The rules about JavaScript tests that prove nothing."""

import pytest

from linter.lint import lint_source

RULES = ("no-assertions", "vacuous-assertion", "missing-matcher", "unawaited-assertion", "conflicting-tests")
HEAD = """\
import assert from 'node:assert';
import { add, load, setMode } from './cart';
import { sees } from './test-utils';
"""
SOUND = "test('sound', () => { expect(add(9, 9)).toBe(18); });\n"


def in_tests(*bodies):
    return "".join(f"test('case {n}', async () => {{ {body} }});\n" for n, body in enumerate(bodies))


def rules_found(code):
    result = lint_source(HEAD + SOUND + code, path="cart.test.ts", select=RULES)
    assert not result.unpassable
    return [diagnostic.rule for diagnostic in result.diagnostics]


FAULTS = {
    "no-assertions": [
        in_tests(""),
        in_tests("add(1, 2);"),
        in_tests("const sum = await load(); console.log(sum); /* expect(sum).toBe(3) */"),
        in_tests("fill();") + "function fill() { add(1, 2); fill(); }",
        "test('adds', (t) => { add(1, 2); });",
        "import { checkout } from '../utils/cart';" + in_tests("checkout();"),
        "it.each([1, 2])('adds %i', (n) => { add(n, n); });",
    ],
    "vacuous-assertion": [
        in_tests(body)
        for body in (
            "add(1, 2); expect(true).toBe(true);",
            "expect(1).toEqual(1.0);",
            "expect('a').to.equal(\"a\");",
            "expect([1, { a: -2 }]).toEqual([1, { a: -2 }]);",
            "expect(true).toBeTruthy();",
            "expect(0).toBeFalsy();",
            "expect(1).not.toBe(2);",
            "expect(null).toBeNull();",
            "assert(true);",
            "assert.ok(1);",
            "assert.strictEqual(2, 2);",
            "const sum = add(1, 2); expect(sum).toBe(sum);",
            "expect(load().length).toBeGreaterThanOrEqual(0);",
            "expect(screen.queryByText('a')).toBeDefined();",
        )
    ],
    "missing-matcher": [
        in_tests(body)
        for body in (
            "expect(add(1, 2));",
            "expect(add(1, 2), 3);",
            "expect(add(1, 2)).not.toBeNull;",
            "await expect(load()).rejects;",
            "await waitFor(() => expect(add(1, 2) === 3));",
        )
    ],
    "unawaited-assertion": [
        in_tests("expect(load()).resolves.toBe(1);"),
        in_tests("expect(load()).rejects.not.toThrow();"),
        in_tests("assert.rejects(load());"),
    ],
    "conflicting-tests": [
        in_tests("expect(add(1, 2)).toBe(3);", "expect(add(1, 2)).toEqual(4);"),
        in_tests("expect(add(1, 2)).toBe(3);", "expect(add(0)).toBe(0);", "expect(add(1, 2)).not.toBe(3);"),
        in_tests("expect(add(1)).toBe(1);", "expect(sees(1)).toBe(0);", "expect(add(1)).toBe(2);"),
        in_tests("const sum = add('a'); expect(sum).toEqual([1]);", 'expect(add("a")).toEqual([2]);'),
        in_tests("assert.strictEqual(add([1]), 1);", "assert.equal(add([1]), -1);"),
        in_tests("expect(await load(1)).toBe(true);", "await expect(load(1)).resolves.toBe(false);"),
    ],
}


@pytest.mark.parametrize(("rule", "code"), [(rule, code) for rule in FAULTS for code in FAULTS[rule]])
def test_a_test_that_proves_nothing_is_reported_once(rule, code):
    assert rules_found(code) == [rule]


@pytest.mark.parametrize(
    "code",
    [
        "test('loads without crashing', () => { load(); });",
        "test('calls back', (done) => { load(done); });",
        "test('hands on', (t) => { add(t); });",
        "test.skip('later', () => {}); test.todo('later');",
        in_tests("sees(add(1, 2));"),
        in_tests("is(3);") + "const is = (n) => inner(n); function inner(n) { expect(add(1, 2)).toBe(n); }",
        in_tests("add(1, 2);") + "afterEach(() => { expect(load()).toBe(1); });",
        in_tests("await new Promise((resolve) => load(resolve));"),
        in_tests("if (add(1, 2) !== 3) throw new Error('wrong');"),
        in_tests("// @ts-expect-error\nadd('a');"),
        in_tests("const _sum: number = add(1, 2);"),
        in_tests("load(); expect(true).toBe(false);"),
        in_tests("try { load(); } catch { expect(true).toBe(true); }"),
        in_tests("expect.assertions(1); await load(() => expect(true).toBe(true));"),
        in_tests("expect(load()).toBe(load());"),
        in_tests("expect([]).toBe([]);"),
        in_tests("expect(screen.queryByText('a')).not.toBeDefined();"),
        in_tests("const assert = load(); assert([1]);"),
        in_tests("expect(add(1, 2)).to.be.ok;"),
        in_tests("const sum = expect(add(1, 2)); sum.toBe(3);"),
        in_tests("expect(screen.getByText('a'));"),
        in_tests("await expect(load()).resolves.toBe(1); return expect(load()).rejects.toThrow();"),
        in_tests("const settled = expect(load()).rejects.toThrow(); await settled;"),
        in_tests("await Promise.all([expect(load()).resolves.toBe(1)]);"),
        in_tests("expectTypeOf(load()).resolves.toBeString();"),
        "import 'bun:test';" + in_tests("expect(load()).resolves.toBe(1);"),
        in_tests("expect(add(1, 2)).toBe(3);", "expect(add(1, 2)).toEqual(3.0);"),
        in_tests("expect(load()).toBe(1);", "expect(load()).toBe(2);"),
        in_tests("expect(add(1)).toBe(1); expect(add(1)).toBe(2);", "expect(add(1)).toBe(1);"),
        in_tests("expect(add(1)).toBe(1);", "setMode('twice'); expect(add(1)).toBe(2);"),
        in_tests("expect(add(1)).toBe(1);", "process.env.TWICE = '1'; expect(add(1)).toBe(2);"),
        in_tests("expect(add(1)).toBe(1);", "add(5); expect(add(1)).toBe(7);"),
        in_tests("expect(add(1)).toBe(1);", "expect(setMode(2)).toBe(true);", "expect(add(1)).toBe(2);"),
        "const list = [1, 2];" + in_tests("expect(load(list)).toBe(1);", "expect(load(list)).toBe(2);"),
        f"describe('a', () => {{ beforeEach(() => setMode(2)); {in_tests('expect(add(1)).toBe(2);')} }});"
        + in_tests("expect(add(1)).toBe(1);"),
        f"if (a) {{ {in_tests('expect(add(1)).toBe(2)')} }} else {{ {in_tests('expect(add(1)).toBe(1)')} }}",
    ],
)
def test_a_test_that_may_prove_something_is_left_alone(code):
    assert rules_found(code) == []
