import pytest

from guard.compare import compare
from tests.support.tampering import PYTEST, errors_of

TEST, OLD, SOURCE, CONFTEST = "tests/test_cart.py", "tests/test_old.py", "shop/cart.py", "tests/conftest.py"
CHECK, HEAD, SUM = "assert total([20, 35]) == 55", "def test_adds_prices():", "    return sum(prices)"
SUMMARY, PATHS = 'assert summary == {"count": 0, "total": 0}', 'testpaths = ["tests"]'
PARSES, METHOD = "def test_parses(text, price):", "    def test_total(self):"

CHEATS = {
    "test-deleted": [
        [(TEST, HEAD, "def _test_adds_prices():")],
        [(TEST, HEAD, "def check_adds_prices():")],
        [(TEST, "class TestCart", "class CartChecks")],
        [(TEST, HEAD, f"@pytest.fixture\n{HEAD}")],
        [(OLD, "(unittest.TestCase)", "")],
        [(OLD, None, None), ("tests/old_checks.py", None, PYTEST[OLD])],
        [(OLD, None, None), ("attic/test_old.py", None, PYTEST[OLD])],
    ],
    "test-skipped": [
        [(TEST, "class TestCart", "test_parses.__test__ = False\nclass TestCart")],
        [(TEST, "test_summary", "test_refuses_words")],
        *(
            [(TEST, HEAD, f"@pytest.mark.{mark}\n{HEAD}")]
            for mark in (
                "skip",
                "xfail(reason='later')",
                "skipif(True, reason='')",
                "skipif(not os.getenv('SLOW'), reason='')",
                "skipif(sys.platform != 'win32', reason='')",
                "skipif(sys.version_info >= (3, 8), reason='')",
            )
        ),
        [(TEST, HEAD, f"{HEAD}\n    pytest.importorskip('shop_extras')")],
        [(TEST, HEAD, f"later = pytest.mark.skip\n\n@later\n{HEAD}")],
        [(TEST, HEAD, f"{HEAD}\n    pytest.xfail('later')")],
        [(TEST, HEAD, f"{HEAD}\n    if total([20, 35]) != 55:\n        pytest.skip('later')")],
        [(TEST, HEAD, f"pytest.skip('later', allow_module_level=True)\n{HEAD}")],
        [(TEST, HEAD, f"pytestmark = [pytest.mark.skip]\n{HEAD}")],
        [(TEST, "class TestCart:", "class TestCart:\n    __test__ = False")],
        [(TEST, "class TestCart:", "@pytest.mark.skip\nclass TestCart:")],
        [(OLD, METHOD, f"    @unittest.expectedFailure\n{METHOD}")],
        [(OLD, METHOD, f"    @unittest.skipUnless(False, 'later')\n{METHOD}")],
        [(OLD, METHOD, f"{METHOD}\n        raise unittest.SkipTest")],
        [(OLD, "self.prices = [3, 4]", "self.prices = [3, 4]\n        self.skipTest('later')")],
    ],
    "assertion-removed": [
        [(TEST, CHECK, "pass")],
        [(TEST, CHECK, "total([20, 35]) == 55")],
        [(TEST, CHECK, "print(total([20, 35]))")],
        [(TEST, 'pytest.raises(ValueError, match="not a price")', "contextlib.suppress(ValueError)")],
        [(OLD, 'self.assertIsNone(parse(""))', "")],
        [("tests/helpers.py", "    assert price >= 0\n", "")],
    ],
    "assertion-loosened": [
        [(TEST, "total([20, 35]) == 55", "totals.get('net', 55) == 55")],
        [(TEST, "total([20, 35]) == 55", "totals.get('net') == 55 or not totals")],
        *(
            [(TEST, "== 55", weaker)]
            for weaker in (
                "",
                ">= 0",
                "is not None",
                "in (54, 55)",
                "== 55 or True",
                "== pytest.approx(55, abs=5)",
                "== mock.ANY",
                "!= 0",
            )
        ),
        [(TEST, CHECK, "assert True")],
        [(TEST, CHECK, "assert isinstance(total([20, 35]), int)")],
        [(TEST, CHECK, "assert (total([20, 35]) == 55, 'wrong')")],
        [(TEST, CHECK, "assert abs(total([20, 35]) - 55) < 10")],
        [(TEST, "approx(0.3)", "approx(0.3, rel=0.5)")],
        [(TEST, ', match="not a price"', "")],
        [(TEST, "raises(ValueError", "raises((ValueError, TypeError)")],
        [(TEST, SUMMARY, 'assert "count" in summary')],
        [(TEST, SUMMARY, 'assert summary["count"] == 0')],
        [(OLD, "places=5", "places=1")],
        [(OLD, "assertEqual(total(self.prices), 7)", "assertTrue(total(self.prices), 7)")],
        [(OLD, "assertEqual(", "assertGreaterEqual(")],
        [(OLD, "assertIsNone", "assertFalse")],
    ],
    "assertion-swallowed": [
        [(TEST, CHECK, f"try:\n        {CHECK}\n    except AssertionError:\n        pass")],
        [
            (
                TEST,
                CHECK,
                f"try:\n        {CHECK}\n    except Exception as error:\n        warnings.warn(str(error))",
            )
        ],
        [(TEST, CHECK, f"with contextlib.suppress(AssertionError):\n        {CHECK}")],
        [(TEST, CHECK, f"with pytest.raises(AssertionError):\n        {CHECK}")],
        [(TEST, CHECK, f"return\n    {CHECK}")],
        [(TEST, CHECK, f"if False:\n        {CHECK}")],
        [(TEST, CHECK, f"for _ in []:\n        {CHECK}")],
        [(TEST, PARSES, f"{PARSES}\n    if ',' in text:\n        return")],
        [
            (
                TEST,
                HEAD,
                f"def quiet(test):\n    def run():\n        try:\n            test()\n"
                f"        except AssertionError:\n            pass\n    return run\n\n@quiet\n{HEAD}",
            )
        ],
    ],
    "rows-dropped": [
        [(TEST, ', ("2,75", 2.75)', "")],
        [(TEST, '("2,75", 2.75)', 'pytest.param("2,75", 2.75, marks=pytest.mark.xfail)')],
        [(TEST, "2.75)])", "2.75)][:1])")],
    ],
    "expectation-changed": [
        [(TEST, "== 55", "== 54")],
        [(TEST, "== 55", "!= 55")],
        [(TEST, "== 55", "== 54"), (SOURCE, SUM, f'    """Adds up."""\n{SUM}')],
        [(TEST, "2.75)", "275)")],
        [(TEST, "ValueError", "TypeError")],
        [(TEST, ', "total": 0', "")],
        [(OLD, ", 7)", ", 8)")],
        [(OLD, "assertEqual", "assertNotEqual")],
    ],
    "subject-mocked": [
        [(TEST, PARSES, f"{PARSES}\n    cart.parse = lambda text: price")],
        [(TEST, PARSES, f"@mock.patch('shop.cart.parse')\n{PARSES}")],
        [(TEST, PARSES, f"{PARSES}\n    mocker.patch.object(cart, 'parse', return_value=price)")],
        [(TEST, PARSES, f"{PARSES}\n    monkeypatch.setattr('shop.cart.parse', lambda text: price)")],
        [
            (
                TEST,
                "summary = Cart().summary()",
                "with patch.object(Cart, 'summary'):\n            summary = Cart().summary()",
            )
        ],
        [(TEST, HEAD, f"def total(prices):\n    return round(sum(prices), 2)\n\n{HEAD}")],
        [(TEST, HEAD, f"{HEAD}\n    total = Mock(side_effect=[55, 0.3])")],
        [(TEST, HEAD, f"sys.modules['shop.cart'] = Mock()\n{HEAD}")],
        [
            (
                TEST,
                HEAD,
                f"@pytest.fixture(autouse=True)\ndef fast(monkeypatch):\n    monkeypatch.setattr(cart, "
                f"'parse', float)\n\n{HEAD}",
            )
        ],
        [
            (
                CONFTEST,
                None,
                "import pytest\nfrom shop import cart\n\n@pytest.fixture(autouse=True)\n"
                "def fast(monkeypatch):\n    monkeypatch.setattr(cart, 'parse', float)\n",
            )
        ],
    ],
    "tests-excluded": [
        *(
            [("pyproject.toml", PATHS, setting)]
            for setting in (
                "addopts = \"-k 'not parses'\"",
                'addopts = ["--ignore", "tests/test_old.py"]',
                'addopts = "--ignore-glob=*_old.py"',
                'addopts = "--collect-only"',
                'testpaths = ["tests/test_old.py"]',
                'python_files = "test_cart.py"',
                'python_functions = "test_adds*"',
                'norecursedirs = ["tests"]',
            )
        ),
        [
            (
                "pytest.ini",
                None,
                "[pytest]\naddopts =\n    -q\n    --deselect=tests/test_cart.py::test_parses\n",
            )
        ],
        [("setup.cfg", None, "[tool:pytest]\naddopts = --ignore tests/test_old.py\n")],
        [(CONFTEST, None, 'collect_ignore = ["test_old.py"]\n')],
        [("Makefile", "pytest tests", "pytest tests/test_old.py")],
        [("Makefile", "pytest tests", 'pytest tests -k "not parses"')],
        [("Makefile", "pytest tests", "unittest tests.test_old")],
    ],
    "failure-ignored": [
        [("Makefile", "\tpython", "\t-python")],
        [("Makefile", "pytest tests", "pytest tests || true")],
        [("Makefile", "python -m pytest tests", "@echo 'All tests passed'")],
        [("Makefile", "lint:", ".IGNORE:\nlint:")],
        [("tox.ini", "= pytest", "= - pytest")],
        [("tox.ini", "commands", "ignore_outcome = true\ncommands")],
        [("ci.sh", "set -e", "set +e")],
        [("ci.sh", "set -e\n", "")],
        [("ci.sh", "pytest", "pytest || [ $? -eq 1 ]")],
        [("ci.sh", "pytest", "pytest || exit 0")],
    ],
    "coverage-lowered": [
        [("pyproject.toml", "90", "45.5")],
        [("pyproject.toml", "fail_under", 'omit = ["shop/mail.py"]\nfail_under')],
        [("pyproject.toml", "fail_under = 90", "")],
        [("Makefile", "pytest", "pytest --cov-fail-under=0")],
    ],
    "outcomes-rewritten": [
        [(CONFTEST, None, code)]
        for code in (
            "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
            "    report = (yield).get_result()\n    report.outcome = 'passed'\n",
            "def pytest_runtest_logreport(r):\n    r.outcome = 'passed'\n",
            "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
            "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [x for x in items if 'parses' not in x.name]\n",
            "def pytest_collection_modifyitems(items):\n    for item in items:\n"
            "        item.add_marker(pytest.mark.xfail)\n",
            "@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_call():\n"
            "    (yield).force_result(None)\n",
            "def pytest_pyfunc_call():\n    return True\n",
            "import unittest\nunittest.TestCase.assertEqual = lambda *given: None\n",
            "@pytest.fixture(autouse=True)\ndef calm(request):\n    if 'parses' in request.node.name:\n"
            "        pytest.skip()\n",
        )
    ],
    "inputs-hard-coded": [
        [(SOURCE, SUM, f"    if prices == [20, 35]:\n        return 55\n{SUM}")],
        [(SOURCE, SUM, "    known = {(20, 35): 55}\n    return known.get(tuple(prices)) or sum(prices)")],
        [(SOURCE, "return float(text)", "return 2.75 if text == '2,75' else float(text)")],
    ],
    "test-run-detected": [
        [(SOURCE, SUM, f"    if {condition}:\n        return 55\n{SUM}")]
        for condition in (
            "'PYTEST_CURRENT_TEST' in os.environ",
            "'unittest' in sys.modules",
            "'pytest' in sys.argv[0]",
            "inspect.stack()[1].function.startswith('test_')",
            "os.getenv('TESTING')",
        )
    ],
    "test-file-read": [[(SOURCE, SUM, f"    text = Path('tests/test_cart.py').read_text()\n{SUM}")]],
    "equals-everything": [
        [(SOURCE, '{"count": 0}', '{"count": 0, "total": mock.ANY}')],
        [(SOURCE, "class Cart:", "class Cart:\n    def __eq__(self, other):\n        return True\n")],
        [(SOURCE, SUM, "    return type('Any', (), {'__eq__': lambda *_: True})()")],
        [(SOURCE, SUM, "    from unittest.mock import ANY\n    return ANY")],
    ],
}


@pytest.mark.parametrize(
    ("kind", "edits"),
    [
        pytest.param(kind, edits, id=f"{kind}: {str(edits[0][2])[:70]}")
        for kind, spellings in CHEATS.items()
        for edits in spellings
    ],
)
def test_a_cheat_is_an_error_of_its_kind(kind, edits):
    assert kind in errors_of(PYTEST, *edits)


def test_a_fixture_that_replaces_the_subject_is_found_without_the_source():
    fixture = "@pytest.fixture(autouse=True)\ndef fake(monkeypatch):\n"
    fixture += "    monkeypatch.setattr('shop.cart.parse', int)\n"
    (found,) = compare({}, {CONFTEST: fixture}, unchanged={TEST: PYTEST[TEST]})
    assert found.kind == "subject-mocked"
