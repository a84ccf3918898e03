"""What `solve` may send and write in a repository that has ignored and untracked files."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from specroute.cli import main
from tests.support.benching import write_config, write_files
from tests.support.needs import program
from tests.support.shop import CART, COUNT, HEAD, TAX, make_shop, reply
from tests.support.upstreams import FakeProvider

TEST = "test/cart.test.js"
LOCAL = "exports.host = 'db7.corp.internal';\nexports.connect = () => { throw new Error('refused'); };\n"
USES_LOCAL = f"const local = require('./local');\n{CART}"


def git(*words):
    subprocess.run([program("git"), *words], check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = make_shop(tmp_path / "shop")
    monkeypatch.chdir(folder)
    write_files(folder, {".gitignore": "local.*\n", "src/local.js": LOCAL, "src/cart.js": USES_LOCAL})
    git("init")
    git("add", ".")
    return folder


@pytest.fixture
def provider(shop):
    with FakeProvider() as started:
        cheap = started.entry("cheap", prior="deepseek-v2.5", input_price=0.01, output_price=0.01)
        write_config(shop, cheap, started.entry("strong", prior="claude-3.5-sonnet", output_price=15.0))
        started.default = reply({"src/cart.js": USES_LOCAL + COUNT})
        yield started


@pytest.fixture
def solve(provider, capsys):
    def run(*words):
        code = main(["solve", *words, "--other-tests", "0", "--json"])
        return code, json.loads(capsys.readouterr().out)

    return run


def test_only_new_files_and_those_that_the_model_saw_whole_are_written(solve, provider, shop):
    kept = {"src/local.js": LOCAL, "src/draft.js": "// A day's work.\n", "src/tax.js": TAX}
    write_files(shop, kept)
    rewritten = dict.fromkeys(kept, "exports.host = exports.connect = exports.withTax = '…';\n")
    new = {"src/new.js": COUNT, "src/local.new.js": COUNT}
    provider.default = reply({"src/cart.js": USES_LOCAL + COUNT, **rewritten, **new})
    code, summary = solve(TEST, "--force")
    assert (code, summary["files"]) == (0, ["src/cart.js", "src/new.js"])
    assert {name: (shop / name).read_text() for name in kept} == kept


def test_an_answer_that_needs_an_unseen_file_is_told_why_it_failed(solve, provider):
    cart = f"{USES_LOCAL}exports.count = require('./tax').count;\n"
    provider.script(reply({"src/cart.js": cart, "src/tax.js": TAX + COUNT}))
    assert solve(TEST, "--force")[0] == 0
    assert "Your src/tax.js was not used" in provider.requests[1].text


@pytest.mark.parametrize("state", ["in git", "changed", "untracked", "no repository"])
def test_what_git_cannot_restore_is_copied_first(solve, shop, state):
    if state == "changed":
        write_files(shop, {"src/cart.js": f"{USES_LOCAL}// Not yet committed.\n"})
    elif state == "untracked":
        git("rm", "--cached", "src/cart.js")
    elif state == "no repository":
        shutil.rmtree(".git")
    before = (shop / "src/cart.js").read_text()
    code, summary = solve(TEST, "--force")
    copies = {name: Path(copy).read_text() for name, copy in summary["backups"].items()}
    assert (code, copies) == (0, {} if state == "in git" else {"src/cart.js": before})


def test_the_report_says_where_the_copy_is(provider, shop, capsys):
    write_files(shop, {"mine.js": "// Mine.\n"})
    assert main(["solve", TEST, "--force", "--out", "mine.js", "--other-tests", "0"]) == 0
    copy = capsys.readouterr().out.partition("a copy is at ")[2].splitlines()[0]
    assert Path(copy).read_text() == "// Mine.\n"


@pytest.mark.parametrize("ignored_by", [".gitignore", ".git/info/exclude", ".gitignore with no repository"])
def test_nothing_of_an_ignored_file_is_sent(solve, provider, shop, ignored_by):
    if ignored_by == ".git/info/exclude":
        Path(".gitignore").rename(ignored_by)
    elif ignored_by != ".gitignore":
        shutil.rmtree(".git")
    checks = (
        "require('../src/local').connect()",
        "assert.strictEqual(require('../src/local').host, 'localhost')",
        "assert.strictEqual(require('node:fs').readFileSync('local.yml', 'utf8'), '')",
    )
    tests = "".join(f"test('{number}', () => {check});\n" for number, check in enumerate(checks))
    test = f"{HEAD}const cart = require('../src/cart');\n{tests}"
    write_files(shop, {TEST: test, "local.yml": "owner: Ada Quill\nport: 54329\n"})
    assert solve(TEST, "--force")[0] == 1
    sent = json.dumps([request.body for request in provider.requests])
    assert "That answer fails" in sent and "Expected values to be strictly equal" in sent
    assert not [word for word in ("db7", "corp", "refused", "exports.host", "Quill", "54329") if word in sent]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("local.js", "module.exports = { word: 'Tr0ub4dor&3xyz', port: 731 };"),
        ("local.json", '{"word": "Tr0ub4dor&3xyz", "port": 731}'),
    ],
)
def test_a_value_of_an_ignored_file_is_not_sent_in_any_form(solve, provider, shop, name, text):
    def cart(shown):
        return f"const {{ word, port }} = require('./{name}');\nexports.show = () => [{shown}, 6 * 7];\n"

    check = "test('shows', () => assert.deepStrictEqual(require('../src/cart').show(), []));\n"
    now = cart("btoa(word), encodeURIComponent(word), port")
    write_files(shop, {TEST: HEAD + check, f"src/{name}": text, "src/cart.js": now})
    provider.default = reply({"src/cart.js": cart("[...word].join(' '), word.charCodeAt(3) * 3")})
    assert solve(TEST, "--force")[0] == 1
    first, _, second = provider.requests[-1].text.partition("That answer fails")
    assert all("strictly deep-equal" in part and " 42" in part for part in (first, second))
    assert not [form for form in ("VHIwdWI0", "4dor", "731", "T r 0", "351") if form in first + second]


def test_neither_a_comment_nor_a_key_of_an_ignored_file_is_sent(solve, shop):
    local = "exports.pay = { zoltan: 1 };\nexports.connect = () => { /* was swordfish */ };\n"
    cart = "const { pay, connect } = require('./local');\nexports.show = () => [pay, String(connect)];\n"
    check = "test('shows', () => assert.deepStrictEqual(require('../src/cart').show(), []));\n"
    write_files(shop, {TEST: HEAD + check, "src/local.js": local, "src/cart.js": cart})
    prompt = solve(TEST, "--dry-run")[1]["prompt"]
    assert "strictly deep-equal" in prompt and "zoltan" not in prompt and "swordfish" not in prompt


def test_pytest_shows_neither_an_ignored_line_nor_a_shortened_value(solve, provider, shop):
    local = "HOST = 'zebracrossing-0123456789-abcdefghij-moonlander'\ndef connect():\n    return 9137 / 0\n"
    tests = "def test_a(): assert dsn() == 'x'\ndef test_b(): local.connect()\n"
    files = {
        "pyproject.toml": "",
        "local.py": local,
        "dsn.py": "import local\ndef dsn(): return local.HOST\n",
        "test_dsn.py": f"import local\nfrom dsn import dsn\n{tests}",
    }
    write_files(shop, files)
    prompt = solve("test_dsn.py", "--dry-run", "--python", sys.executable)[1]["prompt"]
    assert "ZeroDivisionError" in prompt
    assert not [word for word in ("zebra", "lander", "9137") if word in prompt]


def test_an_ignored_module_is_sent_only_if_it_is_named_and_is_never_written(solve, provider, shop):
    git("rm", "--cached", "src/cart.js")
    write_files(shop, {".gitignore": "cart.js\n"})
    for options in (["--diff"], ["--force", "--target", "src/cart.js"]):
        code, summary = solve(TEST, *options)
        assert (code, "git ignores src/cart.js" in summary["error"], provider.requests) == (2, True, [])
    code, summary = solve(TEST, "--diff", "--target", "src/cart.js")
    assert (code, f"+{COUNT}" in summary["diff"], (shop / "src/cart.js").read_text()) == (0, True, USES_LOCAL)


def test_a_folder_gives_no_test_that_the_users_own_git_settings_ignore(solve, shop, tmp_path):
    write_files(tmp_path, {"ignore": "cart.test.js\n"})
    git("config", "core.excludesFile", str(tmp_path / "ignore"))
    git("rm", "--cached", TEST)
    assert [each["test"] for each in solve("test", "--dry-run")[1]["results"]] == ["test/receipt.test.js"]


def test_a_project_in_an_ignored_folder_of_another_repository_can_be_solved(solve, shop, tmp_path):
    (shop / ".git").rename(tmp_path / ".git")
    write_files(tmp_path, {".gitignore": "*\n"})
    assert solve(TEST, "--force")[0] == 0


@pytest.mark.parametrize("spoilt", ["…", "changeme", "HIDDEN_SECRET_1", "HIDDEN_SECRET_7_"])
def test_an_answer_that_spoils_a_password_is_sent_back(solve, provider, shop, spoilt):
    module = "const DB_PASSWORD = '{}';\n" + CART.replace("{", "{{").replace("}", "}}")
    write_files(shop, {"src/cart.js": module.format("Tr0ub4dor&3xyz")})
    provider.script(
        *(reply({"src/cart.js": module.format(each) + COUNT}) for each in (spoilt, "HIDDEN_SECRET_1_"))
    )
    assert solve(TEST, "--force")[0] == 0
    assert (shop / "src/cart.js").read_text() == module.format("Tr0ub4dor&3xyz") + COUNT
    assert "Tr0ub" not in json.dumps([request.body for request in provider.requests])


def test_a_variable_that_nothing_sets_is_an_error_before_any_call(solve, provider, shop):
    write_files(shop, {".env": "REGION=north\n"})
    code, summary = solve(TEST, "--force", "--env", "REGOIN", "--env", "REGION", "--env", "PATH")
    assert (code, "--env names REGOIN, which" in summary["error"], provider.requests) == (2, True, [])
    assert main(["verify", TEST, "src/cart.js", "--env", "REGOIN"]) == 2
