import json
import subprocess
import sys

import pytest

TEST = "from shop.cart import Cart\n\ndef test_total():\n    assert Cart().total() == euros(0)\n"
FIXTURE_TEST = "def test_total(basket):\n    assert basket.total() == 0\n"
SCRIPT = "import Cart from './cart';\ntest('is empty', () => { expect(new Cart().total()).toBe(0); });\n"


def grades(run):
    (file,) = json.loads(run.data)
    return ["unpassable" if found["unpassable"] else found["severity"] for found in file["diagnostics"]]


def test_a_folder_gives_its_python_tests_unless_told_not_to(lint, write):
    write("web/cart.test.js", SCRIPT)
    for name in ("api/test_cart.py", "api/cart_test.py", "api/cart.py", "env/lib/test_other.py"):
        write(name, TEST)
    write("env/pyvenv.cfg", "")
    write("api/tests.py", "# Django makes this file.\n")
    write("api/load_test.py", "def main(): ...\n")
    everything = ["api/cart_test.py", "api/test_cart.py", "web/cart.test.js"]
    assert list(lint(".", "--json").places) == everything
    write("specroute.toml", "[lint]\npython = false\n")
    assert lint().code == 0
    assert lint("api/test_cart.py").code == 1
    assert list(lint("--python", "--json").places) == everything
    write("specroute.toml", "[lint]\npython = true\n")
    assert list(lint("--json").places) == everything
    write("specroute.toml", "[lint]\npython = 'yes'\n")
    assert "lint.python must be true or false" in lint().err


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["unpassable"]),
        ({"conftest.py": "def euros(n): ..."}, ["unpassable"]),
        ({"conftest.py": "patch('builtins.open')\ngetattr(request.module, 'euros')"}, ["unpassable"]),
        ({"conftest.py": "patch('builtins.euros', int, create=True)"}, []),
        ({"conftest.py": "import builtins\nbuiltins.euros = int"}, []),
        ({"tests/conftest.py": "def give(request):\n    request.module.euros = int"}, []),
        ({"tests/__init__.py": "__builtins__['euros'] = int"}, []),
        ({"conftest.py": "import builtins, money\nvars(builtins).update(vars(money))"}, ["warning"]),
        ({"conftest.py": "pytest_plugins = ['a.b']", "a/b.py": "setattr(builtins, 'euros', int)"}, []),
        ({"pytest.ini": "[pytest]\naddopts = -p money", "money.py": "builtins.euros = int"}, []),
        ({"src/shop/cart.py": "import builtins\nbuiltins.euros = int"}, ["warning"]),
        ({"src/shop/__init__.py": "import builtins as b\nb.euros = int"}, ["warning"]),
        ({"pyproject.toml": '[tool.ruff]\nbuiltins = [\n  "euros",\n]'}, []),
        ({".flake8": "[flake8]\r\nbuiltins =\r\n    pounds,\r\n    euros\r\n"}, []),
    ],
)
def test_names_that_the_project_supplies(lint, write, files, expected):
    for name, text in {**files, "tests/test_cart.py": TEST}.items():
        write(name, text)
    assert grades(lint("tests/test_cart.py", "--json")) == expected


BASKET = "@pytest.fixture\ndef basket(): ..."


@pytest.mark.parametrize(
    ("files", "is_known"),
    [
        ({}, False),
        ({"other/conftest.py": BASKET}, False),
        ({"conftest.py": BASKET}, True),
        ({"tests/conftest.py": "@pytest.fixture(name='basket')\ndef make(): ..."}, True),
        ({"tests/conftest.py": "from .shared import *", "tests/shared.py": BASKET}, True),
        ({"conftest.py": "pytest_plugins = (\n    'tests.shared',\n)", "tests/shared.py": BASKET}, True),
    ],
)
def test_fixtures_that_the_project_supplies(lint, write, files, is_known):
    for name, text in {**files, "tests/test_cart.py": FIXTURE_TEST}.items():
        write(name, text)
    assert grades(lint("tests/test_cart.py", "--json")) == ([] if is_known else ["warning"])


def test_a_required_plugin_supplies_its_fixtures(lint, write):
    write("requirements-dev.txt", "pytest_mock==3.14\n")
    write("test_cart.py", "def test_total(mocker, db):\n    assert mocker and db\n")
    assert lint("test_cart.py", "--json").places == {"test_cart.py": [("unknown-fixture", 1, 24)]}


def test_pytest_fails_a_right_answer_to_an_unpassable_file(lint, write, tmp_path):
    write("shop/cart.py", "def euros(n): return n\nclass Cart:\n    def total(self): return 0\n")
    write("test_cart.py", TEST)
    assert grades(lint("test_cart.py", "--json")) == ["unpassable"]
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    assert "NameError" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout


def test_explain_and_sarif_know_pythons_rules(lint, write):
    explained = lint("--explain", "unbound-name").out
    assert "ReferenceError" in explained and "NameError" in explained
    write("test_cart.py", FIXTURE_TEST)
    (run,) = json.loads(lint("test_cart.py", "--format", "sarif").data)["runs"]
    assert run["tool"]["driver"]["rules"][run["results"][0]["ruleIndex"]]["id"] == "unknown-fixture"


def test_a_javascript_run_loads_nothing_for_python(write):
    script = "import sys; from linter.cli.main import main; main(); print(*sys.modules, file=sys.stderr)"
    files = [write("cart.test.js", SCRIPT), write("task.md", SCRIPT)]
    command = [sys.executable, "-c", script, *files, "--format", "sarif", "--ignore", "no-tests"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "linter.javascript.language" in loaded
    assert [name for name in loaded if "python" in name] == []
