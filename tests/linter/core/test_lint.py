import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from linter.fixing import fix_source
from linter.javascript.grammar import parse
from linter.lint import lint_source
from linter.registry import UnknownRuleError
from linter.syntax import MAX_SOURCE_BYTES, SourceLimitError

RAW = "import A from './m';\nimport B from './m';\ntest('é😀', () => { expect(<Missing />).toBe(B); });\n"


def places(source, **options):
    return [(d.rule, d.line, d.column) for d in lint_source(source, **options).diagnostics]


@pytest.mark.parametrize("saved", [RAW, "\ufeff" + RAW, RAW.replace("\n", "\r\n"), RAW.replace("\n", "\r")])
def test_columns_count_characters_however_the_file_was_saved(saved):
    assert places(saved) == [("duplicate-default-import", 2, 8), ("unbound-name", 3, 28)]


def test_a_byte_order_mark_takes_no_column():
    assert places("\ufefftest.only('a', () => assert(this));") == [("focused-test", 1, 1)]


def test_a_lone_surrogate_survives_a_fix():
    assert fix_source(RAW + "// \ud800").endswith("toBe(App); });\n// \ud800")


def test_a_diagnostic_as_json():
    found = lint_source(RAW).diagnostics[1].to_json()
    assert (found["rule"], found["severity"], found["unpassable"]) == ("unbound-name", "error", True)
    assert (found["line"], found["column"], found["end_column"], found["fix"]) == (3, 28, 35, None)


def test_select_and_ignore():
    assert places(RAW, select=["unbound-name"]) == places(RAW)[1:]
    assert places(RAW, ignore=["unbound-name"]) == places(RAW)[:1]
    with pytest.raises(UnknownRuleError, match="did you mean 'unbound-name'"):
        lint_source(RAW, ignore=["unbound-names"])


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("// lint-prompt-disable-next-line\n<A />;\n<B />;", "B"),
        ("<A />; // lint-prompt-disable-line no-tests, unbound-name -- a global\n<B />;", "B"),
        ("<A />; // lint-prompt-disable-line no-tests -- unbound-name\n<B />;", "AB"),
        ("<p>\n{/* lint-prompt-disable-next-line */}\n<A />\n<B /></p>;", "B"),
        ("<A />;\n/* lint-prompt-disable */\n<B />;\n/* lint-prompt-enable unbound-name */\n<C />;", "AC"),
        ("/* lint-prompt-disable unbound-name */\n<A />;\n<B />;", ""),
        ("'// lint-prompt-disable'; // see lint-prompt-disable\n<A />;", "A"),
    ],
)
def test_ignore_comments(code, left):
    result = lint_source("import X from './x';\n" + code, select=["unbound-name"])
    assert "".join(re.search(r"`(\w)`", d.message)[1] for d in result.diagnostics) == left
    assert result.unpassable == bool(left)


def test_an_ignored_finding_is_not_fixed():
    source = RAW.replace("import B from './m';", "import B from './m'; // lint-prompt-disable-line")
    assert fix_source(source) == source


def test_a_truncated_file_is_neither_unpassable_nor_fixed():
    result = lint_source(RAW[:-8], target="other.js", truncated=True)
    assert [(d.rule, d.fix) for d in result.diagnostics] == [("duplicate-default-import", None)]
    assert not result.unpassable


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("é" * (MAX_SOURCE_BYTES // 2 + 1), "too large"),
        ("[" * 10_000 + "]" * 10_000, "nested too deeply"),
        ("<a>" * 10_000 + "</a>" * 10_000, "nested too deeply"),
        ("a" + ".b()" * 10_000, "nested too deeply"),
        ("/* " * 60_000, "too garbled"),
    ],
    ids=["large", "arrays", "elements", "chain", "garbled"],
)
def test_limits_are_refused_by_name(source, cause):
    with pytest.raises(SourceLimitError, match=cause):
        lint_source(source)


def test_nesting_beyond_pythons_recursion_limit_is_read():
    source = RAW + "fetchMock.get('/a', " + "[" * 1500 + "B" + "]" * 1500 + ");"
    assert lint_source(source).facts.mock_depth == 1500
    assert "[App]" in fix_source(source)


def test_characters_survive_being_read_in_pieces():
    source = "f('é😀', é);\n" * 3000
    root = parse(source).root
    assert not root.has_error
    assert root.children[-1].text.decode() == "f('é😀', é);"


def test_threads_get_the_same_results():
    sources = [RAW + "\n" * n + "let x: T = y;" * (n % 2) for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lint_source, sources)) == list(map(lint_source, sources))
