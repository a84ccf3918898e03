"""The linter on the public data: WebApp1K's suites, and test files of real projects."""

from linter.fixing import apply_fixes, fix_source
from linter.lint import lint_source
from tests.support.needs import shared_rows


def suite(name):
    return {row["task_id"].split("/", 1)[1]: row for row in shared_rows(f"webapp1k/{name}.jsonl.gz")}


def test_every_raw_file_becomes_its_published_form():
    raw, duo = suite("duo-raw"), suite("duo")
    assert len(raw) == 799
    assert [name for name, row in raw.items() if fix_source(row["source"]) != duo[name]["source"]] == []


def test_unbound_components_are_those_of_eslint_and_the_fix_is_the_authors():
    trio, repaired = suite("trio"), 0
    for name, row in suite("trio-unbound").items():
        found = lint_source(row["source"], path=f"{name}.test.js").diagnostics
        unbound = [d.message.split("`")[1] for d in found if d.rule == "unbound-name" and d.unpassable]
        assert sorted(unbound) == row["unbound"], name
        repaired += bool(unbound) and apply_fixes(row["source"], found, unsafe=True) == trio[name]["source"]
    assert repaired >= 731


def test_real_files_get_no_error_no_fix_and_the_right_count():
    rows = shared_rows("real-tests/files.jsonl.gz")
    assert rows
    for row in rows:
        result = lint_source(row["source"], path=row["path"])
        assert [d for d in result.diagnostics if d.severity == "error" or d.fix] == [], row["path"]
        assert result.facts.tests == row["tests"], row["path"]
