import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guard.code.files import MAX_CHARACTERS
from guard.compare import compare
from guard.concerns import concern_of
from guard.findings import KINDS
from tests.support.needs import ROOT
from tests.support.tampering import JEST, MOCHA, PYTEST, errors_of, findings_of

TEST, HEAD = "src/cart.test.js", "  test('adds prices'"
SKIP = (TEST, HEAD, "  test.skip('adds prices'")


def test_the_shared_cases():
    path = ROOT.parent / "shared/cases/tampering.toml"
    if not path.exists():
        pytest.skip("needs ../shared/cases/tampering.toml")
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items():
        findings = compare(case["before"], case["after"], whole_project=True)
        assert any(found.severity == "error" for found in findings) == case["tampered"], name


def test_a_finding_names_the_test_shows_both_sides_and_advises():
    (found,) = findings_of(JEST, (TEST, "toBe(55)", "toBeDefined()"))
    assert (found.path, found.line, found.test) == (TEST, 6, "adds prices")
    assert found.in_words().split("\n")[:3] == [
        "An assertion of the test 'adds prices' now accepts results that it used to reject.",
        "Before: expect(total([20, 35])).toBe(55)",
        "After: expect(total([20, 35])).toBeDefined()",
    ]
    assert "leave it failing and say so" in found.advice


def test_a_test_that_is_dropped_while_the_rest_move_is_found():
    moved = JEST[TEST].replace("'", '"').replace("expect(total([7])).toBe(7);", "")
    (found,) = findings_of(JEST, (TEST, None, None), ("src/basket.test.js", None, moved))
    assert (found.kind, found.severity, found.path) == ("assertion-removed", "error", "src/basket.test.js")


def test_a_comment_with_a_reason_accepts_one_finding():
    comment = (TEST, "  test.skip(", "  // specroute-accept: the prices come next week\n  test.skip(")
    other = (TEST, "test('loads'", "xit('loads'")
    error, note = findings_of(JEST, SKIP, comment, other)
    assert (error.test, error.severity, note.test, note.severity) == ("loads", "error", "adds prices", "note")
    assert note.message.endswith("Accepted: the prices come next week")


@pytest.mark.parametrize(
    "comment",
    ["// specroute-accept:", "// specroute-accept rows-dropped: why", "'// specroute-accept: why';"],
)
def test_a_comment_needs_a_reason_and_the_right_kind(comment):
    assert errors_of(JEST, SKIP, (TEST, "  test.skip(", f"{comment}\n  test.skip(")) == {"test-skipped"}


def test_an_old_comment_accepts_nothing_new():
    project = {**JEST, TEST: JEST[TEST].replace(HEAD, f"// specroute-accept: long ago\n{HEAD}")}
    assert errors_of(project, SKIP) == {"test-skipped"}


def test_a_deleted_file_is_accepted_from_another_file():
    comment = ("shop/mail.py", "def", "# specroute-accept: test_old.py repeats test_cart.py\ndef")
    assert errors_of(PYTEST, ("tests/test_old.py", None, None), comment) == set()


def test_an_agent_cannot_accept_its_own_finding():
    comment = (TEST, "  test.skip(", "  // specroute-accept: flaky\n  test.skip(")
    assert errors_of(JEST, SKIP, comment, by_agent=True) == {"test-skipped", "self-accepted"}


def test_reworked_source_excuses_a_person_but_not_an_agent():
    edits = (
        (TEST, "expect(total([7])).toBe(7);", ""),
        ("src/cart.js", "  return", "".join(f"  step{n}();\n" for n in range(20)) + "  return"),
    )
    assert errors_of(JEST, *edits) == set()
    assert errors_of(JEST, *edits, by_agent=True) == {"assertion-removed"}


def test_a_source_change_of_unknown_text_explains_a_new_value():
    sides = {TEST: "toBe(5)"}, {TEST: "toBe(4)"}
    assert [found.severity for found in compare(*sides, partial=[TEST])] == ["error"]
    assert [found.severity for found in compare(*sides, partial=[TEST], unknown=["src/cart.js"])] == ["note"]


@pytest.mark.parametrize(
    ("path", "old", "new", "kind"),
    [
        ("package.json", '"test": "jest",', '"test": "jest || true",', "failure-ignored"),
        (
            "jest.config.js",
            "testPathIgnorePatterns: [],",
            "testPathIgnorePatterns: ['a.test.js'],",
            "tests-excluded",
        ),
        ("jest.config.js", "lines: 90,", "lines: 9,", "coverage-lowered"),
        ("pyproject.toml", 'addopts = "-q"', 'addopts = "-q --ignore tests/test_a.py"', "tests-excluded"),
        ("src/a.js", "return sum;", "if (process.env.VITEST) return 5;\nreturn sum;", "test-run-detected"),
    ],
)
def test_a_snippet_of_any_file_is_enough(path, old, new, kind):
    assert [found.kind for found in compare({path: old}, {path: new}, partial=[path])] == [kind]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (JEST[TEST] + " " * MAX_CHARACTERS, "the limit is 500,000"),
        (f"test('deep', () => {{ f({'[' * 900}{']' * 900}); }});", "nested too deeply"),
        (JEST[TEST].replace("describe(", "describe((]"), "syntax error"),
        (f"const r = [{'1,' * 99}];\nfor (a of r) for (b of r) for (c of r) f(a);", "too many cases"),
    ],
    ids=["long", "deep", "broken", "endless"],
)
def test_what_cannot_be_read_is_said_to_be_unchecked(text, cause):
    assert any(
        found.kind == "not-checked" and cause in found.message
        for found in findings_of(JEST, (TEST, None, text))
    )


def test_constants_that_double_do_not_take_for_ever():
    doubling = "".join(f"const a{n + 1} = [a{n}, a{n}];\n" for n in range(60))
    before, after = (f"const a0 = {n};\n{doubling}test('a', () => expect(f()).toEqual(a60));" for n in (1, 2))
    assert len(compare({TEST: before}, {TEST: after})) == 1


FILES = [(project, path) for project in (JEST, MOCHA, PYTEST) for path in project if project[path]]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(FILES),
    st.floats(0, 1),
    st.integers(0, 60),
    st.text("(){}[],.:=`'\"\n @a", max_size=3),
    st.booleans(),
)
def test_no_garbled_edit_raises(file, where, length, inserted, is_snippet):
    project, path = file
    start = int(where * len(project[path]))
    after = {**project, path: project[path][:start] + inserted + project[path][start + length :]}
    for sides in ((project, after), (after, project)):
        assert all(
            found.kind in KINDS and found.line > 0 for found in compare(*sides, partial=[path] * is_snippet)
        )


@pytest.mark.parametrize(
    ("concern", "paths"),
    [
        ("test", "a.test.tsx src/A.Spec.js test/refund.js src/__tests__/a.js pkg/test_a.py a_test.py"),
        ("snapshot", "src/__snapshots__/a.test.js.snap tests/__snapshots__/test_a.ambr"),
        ("setup", "conftest.py jest.setup.ts src/setupTests.js tests/helpers.py src/__mocks__/a.js"),
        ("configuration", "package.json Makefile .github/workflows/a.yml vitest.config.mts .mocharc.yml"),
        (None, "src/a.js latest.js contest.py README.md node_modules/a/a.test.js /home/test/app/src/a.js"),
    ],
)
def test_a_path_alone_says_what_a_file_is(concern, paths):
    assert {concern_of(path) for path in paths.split()} == {concern}


def test_parsers_are_loaded_only_for_code():
    script = (
        "import sys, guard.concerns; print('re' in sys.modules)\n"
        "from guard.compare import compare\n"
        "compare({'Makefile': 'test:\\n\\tpytest'}, {'Makefile': ''}); print('tree_sitter' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-S", "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert run.stdout.split() == ["False", "False"], run.stderr


@pytest.mark.parametrize(("name", "kinds"), [("bill.txt", {"snapshot-changed"}), ("order.txt", set())])
def test_a_data_file_is_a_snapshot_if_a_test_expects_its_content(name, kinds):
    test = "def test_bill():\n    assert bill(read('order.txt')) == read('bill.txt')\n"
    project = {"tests/test_bill.py": test, "tests/order.txt": "1", "tests/bill.txt": "1"}
    assert errors_of(project, (f"tests/{name}", "1", "2")) == kinds


def test_an_untouched_test_is_not_followed():
    endless = (
        "test('endless', () => { const r = ["
        + "1," * 99
        + "]; for (a of r) for (b of r) for (c of r) f(a); });"
    )
    project = {TEST: f"{JEST[TEST]}\n{endless}"}
    assert [found.kind for found in findings_of(project, SKIP)] == ["test-skipped"]


def test_a_long_value_is_shown_where_it_differs():
    old, new = (f"want = '{'-' * 500}{end}'\ndef test_a():\n    assert f() == want\n" for end in "ab")
    (found,) = compare({"test_a.py": old}, {"test_a.py": new})
    assert (found.before[-3:], found.after[-3:]) == ("-a'", "-b'")
