import codecs
import json
import os
import re
import subprocess
import sys

import pytest

from linter.cli.arguments import build_parser
from linter.cli.main import main
from linter.paths import is_test_path
from linter.prompts.find import benchmark_prompt
from linter.registry import RULES
from tests.support.clients import COMPONENT, NORMALIZED, RAW, SYSTEM, UNPASSABLE, numbered
from tests.support.needs import ROOT, program

RULE = "duplicate-default-import"
FINDING = (RULE, 4, 8)


def test_exit_codes_and_the_json_form(lint, write):
    write("clean/Counter.test.js", NORMALIZED)
    write("raw/Counter.test.js", RAW)
    assert lint("clean/Counter.test.js")[::2] == (0, "")
    run = lint("raw/Counter.test.js", "--format", "json", "clean/Counter.test.js")
    assert (run.code, run.places) == (1, {"raw/Counter.test.js": [FINDING], "clean/Counter.test.js": []})
    [found] = json.loads(run.out)[0]["diagnostics"]
    assert (found["severity"], found["unpassable"]) == ("error", False)
    assert "./Counter" in found["message"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_fix_keeps_the_encoding_and_the_mode(lint, write, mark, encoding, newline):
    def saved(source):
        return mark + source.replace("Count:", "Zähler €:").replace("\n", newline).encode(encoding)

    file = write("Counter.TEST.JS", saved(RAW))
    file.chmod(0o640)
    assert lint("--json").places == {"Counter.TEST.JS": [FINDING]}
    run = lint("--fix")
    assert (run.code, file.read_bytes(), file.stat().st_mode & 0o777) == (0, saved(NORMALIZED), 0o640)
    assert "Fixed 1 file" in run.out
    written = file.stat().st_ino
    assert (lint("--fix").code, file.stat().st_ino) == (0, written)


def test_a_fix_that_changes_meaning_needs_its_flag(lint, write):
    file = write("Counter.test.js", UNPASSABLE)
    run = lint("--fix")
    assert (run.code, file.read_text()) == (1, UNPASSABLE)
    assert "--unsafe-fixes" in run.out
    assert (lint("--fix", "--unsafe-fixes").code, file.read_text()) == (0, NORMALIZED)


@pytest.mark.parametrize("save", [str, str.rstrip, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_diff_writes_nothing_and_applies(lint, write, save):
    file = write("my src/Counter.test.js", save(RAW))
    run = lint("--diff", "--fix", "./my src")
    assert (run.code, file.read_bytes()) == (1, save(RAW).encode())
    subprocess.run([program("git"), "apply", "--whitespace=nowarn"], input=run.data, check=True)
    assert file.read_bytes() == save(NORMALIZED).encode()
    assert lint("--diff")[:2] == (0, b"")


def test_stdin(lint):
    assert lint("-", "--json", stdin=RAW.encode()).places == {"-": [FINDING]}
    assert lint("--stdin-filename", "Counter.test.tsx", "--json", stdin=RAW.encode()).places == {
        "Counter.test.tsx": [FINDING]
    }
    assert lint("-", "--fix", stdin=RAW.encode("utf-16"))[:2] == (0, NORMALIZED.encode("utf-16"))
    assert lint("-", "--fix", stdin=b"\0\0\0\0")[:2] == (2, b"\0\0\0\0")


def test_the_target_comes_from_the_flag_or_the_prompt(lint, write):
    write("Counter.test.js", NORMALIZED)
    write("task.txt", benchmark_prompt("Timer.js", NORMALIZED))
    assert lint("Counter.test.js", "--target", "Counter.js").code == 0
    for words in (["Counter.test.js", "--target", "Timer.js"], ["task.txt"]):
        assert [
            found["unpassable"] for found in json.loads(lint("--json", *words).out)[0]["diagnostics"]
        ] == [True]


@pytest.mark.parametrize(
    ("wrap", "line", "column"),
    [
        (lambda code: f"# Tâche\n\n```jsx\n{code}```\n\nThanks.\n", 7, 8),
        (lambda code: benchmark_prompt("Counter.js", code), 6, 8),
        (lambda code: f"Tests:\n{numbered(code, '{:2}: ')}", 5, 12),
        (lambda code: json.dumps({"output": code}), 1, json.dumps({"output": RAW}).index("CounterView") + 1),
    ],
)
def test_a_prompt_is_linted_and_fixed_in_place(lint, write, wrap, line, column):
    file = write("task.md", wrap(RAW))
    assert lint("task.md", "--json").places == {"task.md": [(RULE, line, column)]}
    assert lint("-", "--json", stdin=file.read_bytes()).places == {"-": [(RULE, line, column)]}
    assert (lint("task.md", "--fix").code, file.read_text()) == (0, wrap(NORMALIZED))


def test_a_prompt_with_no_test_file_is_said_to_have_none(lint, write):
    write("notes.md", "Nothing here.")
    run = lint("notes.md")
    assert (run.code, run.err) == (0, "lint-prompt: notes.md: no test file found in it\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\0\0\0\r", "binary"),
        (RAW + "// padding\n" * 100_000, "the limit is 1,048,576"),
        (f"{RAW}x = {'(' * 10_000}1{')' * 10_000};", "nested too deeply"),
        (None, "No such file"),
    ],
    ids=["binary", "oversized", "deep", "missing"],
)
def test_bad_input_is_named_and_the_other_files_are_still_fixed(lint, write, content, cause):
    if content:
        write("bad.test.js", content)
    good = write("Counter.test.js", RAW)
    run = lint("bad.test.js", "Counter.test.js", "--fix", "--json")
    assert (run.code, good.read_text()) == (2, NORMALIZED)
    assert run.err.startswith("lint-prompt: bad.test.js: ")
    assert cause in run.err
    assert cause in json.loads(run.out)[0]["error"]


def test_a_prompt_is_fixed_only_when_named(lint, write):
    page = write("docs/guide.md", f"Not like that:\n\n```js\n{RAW}```\n")
    assert (lint("--fix", ".").code, RAW in page.read_text()) == (0, True)
    assert (lint("--fix", ".", "docs/guide.md").code, NORMALIZED in page.read_text()) == (0, True)


def test_a_folder_yields_tests_that_git_does_not_ignore(lint, write, tmp_path):
    kept = ["src/a.spec.tsx", "src/keep.gen.test.js", "src/test/mocha.js"]
    ignored = [
        "node_modules/x/Counter.test.js",
        "dist/Counter.test.js",
        "src/b.gen.test.js",
        "src/own.test.js",
        "src/task.md",
    ]
    for name in kept + ignored:
        write(name, RAW)
    write(".gitignore", "\ufeff/dist/\r\n*.gen.test.js\r\n!\r\n")
    write("src/.gitignore", "!keep.gen.test.js\n")
    write(".git/info/exclude", "own.test.js\n")
    write("src/Counter.jsx", COMPONENT)
    write("src/__tests__/helpers.js", COMPONENT)
    write("src/README.md", SYSTEM)
    write("src/video.ts", b"\x47\0\0\0\0")
    (tmp_path / "src/loop").symlink_to(tmp_path)
    assert list(lint("--json").places) == kept
    assert list(lint("--json", "src", "src/task.md").places) == [*kept, "src/task.md"]
    assert list(lint("--json", "dist", "src/own.test.js").places) == [
        "dist/Counter.test.js",
        "src/own.test.js",
    ]


def test_a_folder_yields_no_bundle_and_no_code_that_is_only_named_like_a_test(lint, write):
    write("tools/bundle.cjs", RAW + " " * 2**20)
    write("lib/test.js", "export class Test {}")
    write("lib/scaffold.js", "export const template = `\ntest('a', () => { expect(1).toBe(1); });`;")
    write("empty.test.js", "")
    write("cart-test.js", "t.test('a', (t) => { t.equal(1, 1); });")
    found = lint("--json")
    assert (found.code, list(found.places)) == (1, ["cart-test.js", "empty.test.js"])
    assert "no-tests" in lint("lib/test.js").out


def test_many_files_are_spread_over_processes_and_keep_their_order(write, tmp_path):
    files = [write(f"{number:03}/Counter.test.js", RAW) for number in range(120)]
    command = [
        sys.executable,
        "-c",
        "from linter.cli.main import main; exit(main())",
        "--fix",
        "--json",
        tmp_path,
    ]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    assert [file["path"] for file in json.loads(output)] == list(map(str, files))
    assert {file.read_text() for file in files} == {NORMALIZED}


def test_rules_are_chosen_by_configuration_and_by_flag(lint, write, monkeypatch):
    file = write("src/Counter.test.js", RAW)
    other = next(name for name in RULES if name != RULE)
    assert (lint("--ignore", f"{other}, {RULE}").code, lint("--select", other).code) == (0, 0)
    write("specroute.toml", f'\ufeff[lint]\r\nignore = ["{RULE}"]\r\n')
    monkeypatch.chdir(file.parent)
    assert (lint("--fix").code, file.read_text()) == (0, RAW)
    assert lint("--select", RULE).code == 1
    assert lint("--config", str(write("other.toml", f'[lint]\nselect = ["{RULE}"]'))).code == 1


@pytest.mark.parametrize(
    ("config", "words", "message"),
    [
        ("", ["--ignore", "duplicate-import"], f"did you mean '{RULE}'"),
        ("", ["--explain", "nope"], "no rule 'nope'"),
        ("", ["--config", "gone.toml"], "gone.toml: cannot read it"),
        ("", ["-", "a.js"], "not both"),
        ("", ["--fixx"], "unrecognized arguments: --fixx"),
        ("[lint", [], "specroute.toml: not valid TOML"),
        ("version = 2", [], "newer"),
        ("[lint]\nignor = []", [], "lint.ignor"),
        ('[lint]\nselect = "a"', [], "lint.select must be a list"),
        ('[lint]\nignore = ["a"]', [], "lint.ignore: there is no rule 'a'"),
    ],
)
def test_a_mistake_is_named(lint, write, config, words, message):
    write("specroute.toml", config)
    run = lint(*words)
    assert (run.code, run.out) == (2, "")
    assert message in run.err


def test_every_key_of_the_proxys_lint_table_is_accepted(lint, write):
    from router.settings.config import LintSettings

    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in LintSettings().model_dump().items())
    write("specroute.toml", f"[lint]\n{table}")
    assert lint().code == 0


def test_explain(lint):
    assert RULES[RULE].documentation in lint("--explain", RULE).out
    assert [line.split()[0] for line in lint("--explain").out.splitlines()] == list(RULES)


def test_nothing_heavy_is_imported(write):
    script = "import sys; from linter.cli.main import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [
        sys.executable,
        "-c",
        script,
        write("Counter.test.js", RAW),
        write("a.md", RAW),
        "--format",
        "sarif",
    ]
    loaded = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr.split()
    assert "tree_sitter" in loaded
    assert not {"fastapi", "sklearn", "litellm", "pydantic", "numpy", "router"} & set(loaded)


def test_a_closed_pipe_is_no_traceback(write):
    reader, writer = os.pipe()
    os.close(reader)
    command = [
        sys.executable,
        "-c",
        "from linter.cli.main import main; exit(main())",
        write("Counter.test.js", RAW),
    ]
    run = subprocess.run(command, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (2, b"")


@pytest.mark.parametrize(
    "path",
    [
        "src/A.test.jsx",
        "a-spec.mts",
        "a/__tests__/b.js",
        "src/latest.js",
        "a.test.py",
        "t/test_a.py",
        "a_test.py",
        "conftest.py",
    ],
)
def test_the_pre_commit_hook_takes_the_files_that_are_named_as_tests(path):
    pattern = re.search(r"files: '(.*)'", (ROOT / ".pre-commit-hooks.yaml").read_text())[1]
    assert bool(re.search(pattern, path)) == is_test_path(path)


def test_the_help_describes_every_option():
    options = re.split(r"\n  (?=-)", build_parser().format_help().partition("options:")[2])[1:]
    assert len(options) > 10
    assert [option for option in options if not re.search(r"\s\s[a-z]+ \S", option)] == []


def test_the_diff_of_an_absolute_path_applies_from_the_working_folder(lint, write):
    file = write("src/Counter.test.js", RAW)
    assert lint("--diff", str(file.resolve())).out.startswith("--- a/src/Counter.test.js\n")


def test_closed_stdin_is_an_error(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", None)
    assert main(["-"]) == 2
    assert "stdin is closed" in capsys.readouterr().err


@pytest.mark.parametrize(("saves", "code", "start"), [(1, 0, NORMALIZED), (3, 2, RAW)])
def test_a_save_while_the_fix_runs_is_kept(lint, write, monkeypatch, saves, code, start):
    file, unsaved = write("Counter.test.js", RAW), ["// saved\n"] * saves

    def save_meanwhile(_):
        with file.open("a") as editor:
            editor.write(unsaved.pop() if unsaved else "")

    monkeypatch.setattr(os, "fsync", save_meanwhile)
    assert lint("Counter.test.js", "--fix").code == code
    assert file.read_text() == start + "// saved\n" * saves
