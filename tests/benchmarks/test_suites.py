import pytest

from benchmarks.run.prompts import VARIANTS, Prompter
from benchmarks.suites.loading import STARTER, load_suites
from linter.lint import lint_source
from plumbing.errors import SpecrouteError
from router.settings.config import LintSettings
from tests.support.benching import starter_task, write_files
from tests.support.verifying import COUNTER_TEST


def ids(*names):
    return sorted(task.task_id for task in load_suites(names).tasks)


def test_the_starter_suite_is_passable_and_holds_the_known_traps():
    suites = load_suites([STARTER])
    results = [lint_source(task.source, target=task.target) for task in suites.tasks]
    assert (len(suites.tasks), suites.skipped) == (20, [])
    assert not any(result.unpassable for result in results)
    rules = {found.rule for result in results for found in result.diagnostics}
    assert rules >= {"duplicate-default-import", "server-validation", "ambiguous-text", "several-features"}


def test_a_checkout_has_the_published_ids_whichever_part_is_named(tmp_path):
    folders = {"tests": "a", "duo_tests": "a_b", "trio_tests": "a_b_c", "quartet_tests": "a_b_c_d"}
    files = {f"{folder}/react/shop/{name}.test.js": COUNTER_TEST for folder, name in folders.items()}
    write_files(tmp_path, files | {"trio_tests/react/shop/a_b_c.test.js.bak": COUNTER_TEST})
    assert ids(tmp_path) == ["duo/shop/a_b", "quartet/shop/a_b_c_d", "single/shop/a", "trio/shop/a_b_c"]
    assert ids(tmp_path / "duo_tests", tmp_path / "duo_tests/react/shop") == ["duo/shop/a_b"]
    [task] = load_suites([tmp_path / "tests"]).tasks
    assert task.group == "shop"
    assert task.prompt == f"Generate a.js to pass the tests below:\n\n{COUNTER_TEST}. RETURN CODE ONLY."


def test_any_folder_asks_for_the_file_that_each_test_imports(tmp_path):
    files = {
        "counting.spec.jsx": COUNTER_TEST,
        "src/__tests__/Cart.tsx": COUNTER_TEST.replace("./Counter", "../Cart"),
        "src/Cart.tsx": "export default 1;",
        "node_modules/x/x.test.js": COUNTER_TEST,
        "._counting.spec.jsx": b"\0\5\26\7",
    }
    suites = load_suites([write_files(tmp_path / "mine", files)])
    assert [(task.task_id, task.group, task.target) for task in suites.tasks] == [
        ("mine/counting", "mine/counting", "Counter.jsx"),
        ("mine/src/__tests__/Cart", "src/__tests__", "../Cart.tsx"),
    ]
    assert suites.skipped == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_prompt(tmp_path, encoding):
    clean = write_files(tmp_path / "clean", {"Counter.test.js": COUNTER_TEST})
    saved = write_files(
        tmp_path / "saved", {"Counter.Test.JS": COUNTER_TEST.replace("\n", "\r\n").encode(encoding)}
    )
    first, second = load_suites([clean, saved]).tasks
    assert (first.name, first.prompt) == (second.name, second.prompt)


def test_a_bad_file_is_skipped_with_its_reason(tmp_path):
    files = {"a.test.js": COUNTER_TEST, "b.test.js": b"\0\1\2" * 50, "c.test.js": "test('c', () => {});"}
    suites = load_suites([write_files(tmp_path, files)])
    assert [task.name for task in suites.tasks] == ["a"]
    assert "b.test.js: binary data" in suites.skipped[0]
    assert "c.test.js: the test file imports no module" in suites.skipped[1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no such suite"),
        ({"notes.md": "Hello"}, "holds no test file"),
        ({"a.test.js": ""}, "no test file can serve"),
        ({"a.test.js": COUNTER_TEST, "a.spec.js": COUNTER_TEST}, "would both be the task suite/a"),
    ],
)
def test_a_suite_that_cannot_be_used_says_why(tmp_path, files, message):
    with pytest.raises(SpecrouteError, match=message):
        load_suites([write_files(tmp_path / "suite", files)])


def test_the_variants_of_a_raw_file():
    task = starter_task("renewLoan_searchCatalogue")
    prompts = Prompter(LintSettings(rewrite="off", hints=True), VARIANTS).prompts(task)
    assert prompts["raw"] == task.prompt
    assert "import App from" in prompts["rewritten"]
    assert prompts["rewritten"].endswith("RETURN CODE ONLY.")
    assert prompts["note"].startswith(task.prompt)
    assert "import App from" in prompts["note"].removeprefix(task.prompt)


def test_a_variant_that_changes_nothing_is_left_out():
    task = starter_task("suggestPurchase")
    prompts = Prompter(LintSettings(), VARIANTS).prompts(task)
    assert list(prompts) == ["rewritten", "hints"]
    assert prompts["hints"].startswith(task.prompt + "\n")
    assert Prompter(LintSettings(), ["note", "raw"]).prompts(task) == {"raw": task.prompt}
