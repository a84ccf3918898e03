import json
import re
from collections import Counter

import pytest

from benchmarks.compose.composing import compose
from benchmarks.compose.joining import join_parts
from benchmarks.compose.parts import read_part
from benchmarks.suites.loading import STARTER, load_suites
from linter.fixing import fix_source
from linter.lint import lint_source
from plumbing.errors import SpecrouteError
from tests.support.benching import bench, write_files
from tests.support.needs import shared_rows


def single(name, body="render(<Page />);", *, imports="", top=""):
    return (
        f"import {{ render }} from '@testing-library/react';\n{imports}import Page from './{name}';\n{top}\n"
        f"test('{name}', () => {{\n  {body}\n  expect(document.body).toBeTruthy();\n}});\n"
    )


def joined(tmp_path, raw=False, **sources):
    write_files(tmp_path, {f"{name}.test.js": source for name, source in sources.items()})
    [source] = compose(load_suites([tmp_path]).tasks, len(sources), None, 0, raw).files.values()
    return source


def errors(source):
    return {found.rule for found in lint_source(source).diagnostics if found.severity == "error"}


def test_only_references_are_renamed(tmp_path):
    body = "render(<Page Page='Page' all={{ Page }}>Page é</Page>); [1].map((Page) => Page); fetch('/Page');"
    source = joined(tmp_path, addToPage=single("addToPage", body), b=single("b"))
    assert re.search(r"import App from './(addToPage_b|b_addToPage)';", source)
    assert (
        "render(<App Page='Page' all={{ Page: App }}>Page é</App>); [1].map((Page) => Page); fetch('/Page');"
        in source
    )


def test_app_gives_way_to_a_name_that_would_capture_it(tmp_path):
    source = joined(tmp_path, a=single("a", "const App = 1; render(<Page size={App} />);"), b=single("b"))
    assert "const App = 1; render(<App2 size={App} />);" in source
    assert "render(<App2 />);" in source


def test_imports_are_merged_and_capture_nothing(tmp_path):
    source = joined(
        tmp_path,
        a=single(
            "a", "get(1); history.push('/');", imports="import { get } from 'x';\nimport history from 'h';\n"
        ),
        b=single("b", "get(2); history.back();", imports="import { get } from 'y';\nimport 'set-up';\n"),
    )
    module_of = {
        alias or "get": module for alias, module in re.findall(r"\{ get(?: as (\w+))? \} from '(.)'", source)
    }
    assert {module_of[name]: value for name, value in re.findall(r"(\w+)\((\d)\)", source)} == {
        "x": "1",
        "y": "2",
    }
    assert "History2.push('/');" in source
    assert "history.back();" in source
    assert source.count("'@testing-library/react'") == source.count("import 'set-up';") == 1


def test_shared_hooks_stand_once(tmp_path):
    hook = "afterEach(() => localStorage.clear());"
    source = joined(tmp_path, a=single("a", top=hook), b=single("b", top=hook))
    assert (source.count(hook), source.count("describe")) == (1, 0)


def test_set_up_of_one_task_stays_with_it(tmp_path):
    top = "let seen;\nbeforeEach(() => { seen = `one\ntwo`; });"
    source = joined(tmp_path, a=single("a", top=top), b=single("b", top=top), c=single("c"))
    assert sorted(case.suites for case in lint_source(source).facts.cases) == [(), ("a",), ("b",)]
    assert source.count("beforeEach(() => { seen = `one\ntwo`; });") == 2
    assert errors(source) == set()


def test_a_raw_file_has_an_import_for_each_task(tmp_path):
    source = joined(tmp_path, raw=True, **{"add-item": single("add-item"), "2fa": single("2fa")})
    assert sorted(re.findall(r"import (\w+) from './", source)) == ["AddItem", "Task2fa"]
    assert errors(source) == {"duplicate-default-import"}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (single("a", "render(<Missing />);"), "no answer can pass"),
        (single("a", top="jest.mock('axios');"), "mocks a module"),
        (single("a", imports="import { wrap } from './helpers';\n"), "nothing else of its project"),
        (single("a").replace("test(", "test.only("), "an `only`"),
        (single("a", top="export const x = 1;"), "exports names"),
    ],
)
def test_a_task_that_would_lose_its_meaning_is_refused(tmp_path, source, reason):
    with pytest.raises(SpecrouteError, match=rf"a\.test\.js: .*{reason}"):
        joined(tmp_path, a=source, b=single("b"))


def test_a_name_too_long_for_a_file_is_refused(tmp_path):
    with pytest.raises(SpecrouteError, match="longer than 255 bytes"):
        joined(tmp_path, **{letter * 130: single(letter * 130) for letter in "ab"})


def test_the_seed_decides_the_files():
    tasks = load_suites([STARTER]).tasks
    first, again, other = (
        compose(tasks[::step], 2, 7, seed, False).files for seed, step in [(1, 1), (1, -1), (2, 1)]
    )
    assert first == again != other
    assert len(first) == 7


def test_the_command_writes_a_suite_and_never_overwrites(tmp_path, capsys):
    ran = bench(capsys, "compose", STARTER, "--size", 3, "--count", 99, "--out", tmp_path / "trios", "--json")
    assert (ran.code, len(json.loads(ran.out)["files"])) == (0, 5)
    singles = {(task.folder, task.name): task for task in load_suites([STARTER]).tasks}
    for task in load_suites([tmp_path / "trios"]).tasks:
        parts = [lint_source(singles[task.folder, name].source) for name in task.name.split("_")]
        titles = [case.title for part in parts for case in part.facts.cases]
        assert (len(parts), [case.title for case in lint_source(task.source).facts.cases]) == (3, titles)
        assert errors(task.source) == set()
    again = bench(capsys, "compose", STARTER, "--out", tmp_path / "trios")
    assert (again.code, "not an empty folder" in again.err) == (2, True)


def test_the_published_singles_compose_and_a_raw_file_normalizes_to_its_twin(tmp_path):
    rows = shared_rows("webapp1k/single.jsonl.gz")[::4]
    files = {row["task_id"].replace("single/", "tests/react/") + ".test.js": row["source"] for row in rows}
    tasks = load_suites([write_files(tmp_path, files)]).tasks
    normalized, raw = (compose(tasks, 3, 64, 0, raw) for raw in (False, True))
    assert len(normalized.files) == 64
    assert not [reason for reason in normalized.skipped if "together" in reason]
    assert {path: fix_source(source) for path, source in raw.files.items()} == normalized.files


def test_published_duo_files_are_rebuilt_and_those_that_renaming_broke_come_out_sound(tmp_path):
    singles = {row["task_id"]: row["source"] for row in shared_rows("webapp1k/single.jsonl.gz")}
    outcomes, unpassable_parts = Counter(), 0
    for number, row in enumerate(shared_rows("webapp1k/duo.jsonl.gz")):
        _, category, name = row["task_id"].split("/")
        is_broken = f"'./{name}'" not in row["source"]
        if number % 40 and not is_broken:
            continue
        files = {f"{part}.test.js": singles[f"single/{category}/{part}"] for part in name.split("_")}
        folder = write_files(tmp_path / str(number), files)
        tasks = load_suites(folder / file for file in files).tasks
        if any(lint_source(task.source, target=task.target).unpassable for task in tasks):
            unpassable_parts += is_broken
            continue
        source = join_parts([read_part(task) for task in tasks], False)
        assert not lint_source(source, target=f"{name}.js").unpassable
        if not row["unbound"] or is_broken:
            outcomes[is_broken, source.split() == row["source"].split()] += 1
    assert outcomes.keys() == {(True, False), (False, True)}
    assert outcomes[True, False] + unpassable_parts == 60
    assert unpassable_parts <= 2
