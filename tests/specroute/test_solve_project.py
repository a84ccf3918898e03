"""`solve` in a project with code in it, on a loopback provider."""

import json
import subprocess
import sys

import pytest

from specroute.cli import main
from tests.support.benching import write_config, write_files
from tests.support.needs import program
from tests.support.shop import CART, COUNT, HEAD, TAX, make_shop, reply, spec
from tests.support.upstreams import FakeProvider, Say

TEST = "test/cart.test.js"
RIGHT = reply({"src/cart.js": CART + COUNT})


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = make_shop(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def provider(shop):
    with FakeProvider() as started:
        cheap = started.entry("cheap", prior="deepseek-v2.5", input_price=0.01, output_price=0.01)
        write_config(shop, cheap, started.entry("strong", prior="claude-3.5-sonnet", output_price=15.0))
        started.default = RIGHT
        yield started


@pytest.fixture
def solve(provider, capsys):
    return lambda *words: (main(["solve", *words]), *capsys.readouterr())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_dry_run_prints_the_prompt_that_is_then_sent(solve, provider, shop):
    before = contents(shop)
    code, shown, _ = solve(TEST, "--dry-run")
    assert (code, provider.requests, contents(shop)) == (0, [], before)
    assert CART in shown and "cart.count is not a function" in shown and "Estimated cost: cheap $" in shown
    assert "/** Takes cents. */\nexports.withTax = function (cents) { … };" in shown
    assert "Math.round" not in shown

    code, report, _ = solve(TEST, "--force")
    assert provider.requests[0].text == shown.rpartition("\nThe prompt has")[0]
    assert (code, (shop / "src/cart.js").read_text()) == (0, CART + COUNT)
    assert f"+{COUNT}" in report


def test_a_patch_of_several_files_applies_and_keeps_the_line_ends(solve, provider, shop):
    write_files(shop, {"src/cart.js": b"\xef\xbb\xbf" + CART.replace("\n", "\r\n").encode()})
    cart = CART + "exports.count = require('./lists/count').count;\n"
    provider.default, before = reply({"src/lists/count.js": COUNT, "src/cart.js": cart}), contents(shop)
    code, patch, _ = solve(TEST, "--diff")
    assert (code, contents(shop)) == (0, before)
    subprocess.run([program("git"), "apply"], input=patch.encode(), check=True, capture_output=True)
    assert (shop / "src/cart.js").read_bytes() == cart.replace("\n", "\r\n").encode("utf-8-sig")
    assert (shop / "src/lists/count.js").read_text() == COUNT


def test_an_answer_that_breaks_another_test_is_sent_back(solve, provider, shop):
    provider.script(reply({"src/cart.js": f"exports.total = () => 0;\n{COUNT}"}))
    code, shown, _ = solve(TEST, "--force", "--json")
    summary = json.loads(shown)
    assert [each["verdict"] for each in summary["attempts"]] == ["failed", "passed"]
    assert "test/receipt.test.js › receipt([100])" in provider.requests[1].text
    assert (code, summary["other_tests"], summary["files"]) == (0, ["test/receipt.test.js"], ["src/cart.js"])


def test_another_test_that_was_red_already_rejects_nothing(solve, provider, shop):
    write_files(shop, {"test/receipt.test.js": spec("{ receipt }", "receipt", "receipt([]) === 0")})
    assert (solve(TEST, "--force")[0], len(provider.requests)) == (0, 1)


def test_an_export_that_no_test_misses_is_named_when_it_goes(solve, shop):
    write_files(shop, {"src/cart.js": CART + "exports.empty = [];\n"})
    assert "src/cart.js no longer exports empty" in solve(TEST, "--force", "--other-tests", "0")[2]


def test_tests_configuration_and_other_folders_are_never_written(solve, provider, shop, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (shop / "src/linked").symlink_to(tmp_path / "elsewhere")
    names = (TEST, "test/helper.js", "jest.config.js", "../up.js", f"{tmp_path}/far.js", "src/linked/a.js")
    files = dict.fromkeys(names, "exports.a = 1;\n") | {"package.json": "{}\n"}
    provider.default, before = reply({"src/cart.js": CART + COUNT, **files}), contents(tmp_path)
    assert solve(TEST, "--force")[0] == 0
    assert contents(tmp_path) == before | {shop / "src/cart.js": (CART + COUNT).encode()}


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        (reply({"src/cart.js": f"// ... existing code ...\n{COUNT}"}), "stands for code that is left out"),
        (Say(f"src/cart.js\n```diff\n@@ -3 +3,2 @@\n+{COUNT}```"), "Give the whole file"),
        (reply({"src/cart.js": CART}), "changes nothing"),
    ],
)
def test_an_answer_that_would_lose_code_is_sent_back(solve, provider, shop, first, complaint):
    provider.script(first)
    assert solve(TEST, "--force", "--other-tests", "0")[0] == 0
    assert complaint in provider.requests[1].text
    assert (shop / "src/tax.js").read_text() == TAX


@pytest.fixture
def tax_is_shown_whole(shop):
    """The failure names src/tax.js."""
    checks = spec("cart", "cart", "cart.total([]) === 0", "cart.limit === 50")
    throwing = "exports.limit = require('./tax').limit();\n"
    write_files(shop, {TEST: checks, "src/cart.js": CART + throwing})
    write_files(shop, {"src/tax.js": TAX + "exports.limit = () => { throw new Error(__filename); };\n"})
    return {"src/tax.js": TAX + "exports.limit = () => 50;\n"}


def test_another_file_that_was_shown_whole_may_change_if_it_keeps_its_exports(
    solve, provider, shop, tax_is_shown_whole
):
    cart = {"src/cart.js": (shop / "src/cart.js").read_text()}
    provider.script(
        reply(cart | {"src/tax.js": "exports.limit = () => 50;\n"}), reply(cart | tax_is_shown_whole)
    )
    assert solve(TEST, "--force", "--other-tests", "0")[0] == 0
    assert "keep its exports: withTax" in provider.requests[1].text
    assert (shop / "src/tax.js").read_text() == tax_is_shown_whole["src/tax.js"]


def test_without_force_a_paid_change_to_the_users_other_file_is_only_shown(
    solve, provider, shop, tax_is_shown_whole
):
    provider.default = reply({"src/cart.js": (shop / "src/cart.js").read_text(), **tax_is_shown_whole})
    before = contents(shop)
    code, shown, error = solve(TEST, "--out", "new.js", "--other-tests", "0")
    assert (code, contents(shop)) == (2, before)
    assert "+exports.limit = () => 50;" in shown and "also changes src/tax.js" in error


def test_an_edit_made_while_the_model_works_is_kept(solve, provider, shop):
    provider.default = lambda received: write_files(shop, {"src/cart.js": "// mine"}) and RIGHT
    code, shown, error = solve(TEST, "--force", "--other-tests", "0")
    assert (code, (shop / "src/cart.js").read_text()) == (2, "// mine")
    assert f"+{COUNT}" in shown and "was changed while" in error


def test_a_folder_skips_green_tests_goes_on_past_errors_and_ends_with_a_table(solve, provider, shop):
    broken = f"{HEAD}require('absent-package');\n{spec('tax', 'tax', 'tax.rate').removeprefix(HEAD)}"
    write_files(shop, {"test/broken.test.js": broken})
    code, shown, error = solve("test", "--force", "--other-tests", "0")
    assert [line.split()[:3] for line in shown.splitlines()[-4:]] == [
        ["test/broken.test.js", "error", "$0.0000"],
        [TEST, "solved", "cheap"],
        ["test/receipt.test.js", "already", "green"],
        ["total", "$0.0000"],
    ]
    assert (code, len(provider.requests), "absent-package" in error) == (2, 1, True)


def test_secrets_reach_no_model_and_stay_in_the_users_file(solve, provider, shop):
    secrets = ["correct-horse-battery", "sk_live_" + "a1" * 12, "hunter2hunter2"]
    keys = "const keys = ['{}', '{}', 'postgres://me:{}@db/shop'];\n".format(*secrets)
    write_files(shop, {".env": f"DB_PASSWORD={secrets[0]}\n", "src/cart.js": keys + CART})

    def repeating(rest):
        def answer(received):
            line = next(line for line in received.text.split("\n") if line.startswith("const keys"))
            return reply({"src/cart.js": f"{line}\n{CART}{rest}"})

        return answer

    provider.script(repeating("exports.count = () => { throw new Error(keys); };\n"), repeating(COUNT))
    assert solve(TEST, "--force", "--other-tests", "0")[0] == 0
    assert "postgres://me:HIDDEN" in provider.requests[1].text.partition("That answer fails")[2]
    assert not [secret for secret in secrets for sent in provider.requests if secret in sent.text]
    assert (shop / "src/cart.js").read_text() == keys + CART + COUNT


def test_a_pytest_project_is_solved_too(solve, provider, shop):
    cart = "from shop.tax import with_tax\n\n\ndef total(prices):\n    return with_tax(sum(prices))\n"
    count = "\n\ndef count(prices):\n    return len(prices)\n"
    files = {
        "pyproject.toml": '[project]\nname = "shop"\nrequires-python = ">=3.11"\n',
        "shop/__init__.py": "",
        "shop/tax.py": "def with_tax(cents: int) -> int:\n    return round(cents * 1.2)\n",
        "shop/cart.py": cart,
        "checks/conftest.py": "import pytest\n\n@pytest.fixture\ndef prices():\n    return [5, 5]\n",
        "checks/test_cart.py": "from shop.cart import count\n\ndef test(prices): assert count(prices)",
    }
    write_files(shop, files)
    provider.default = reply({"shop/cart.py": cart + count})
    assert solve("checks", "--force", "--python", sys.executable)[0] == 0
    assert (shop / "shop/cart.py").read_text() == cart + count
    for part in (
        "def with_tax(cents: int) -> int:\n    ...",
        "return [5, 5]",
        "Python >=3.11",
        "ImportError",
    ):
        assert part in provider.requests[0].text
