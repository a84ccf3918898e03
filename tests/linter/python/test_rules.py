import re
from textwrap import dedent

import pytest

from linter.fixing import fix_source
from linter.lint import lint_source
from linter.python.language import LANGUAGE

HEAD = "import pytest\nimport unittest\nfrom cart import Cart\n"


def findings(rule, source):
    return lint_source(source, path="test_cart.py", select=[rule]).diagnostics


def grades(rule, code, head=HEAD):
    return ["unpassable" if d.unpassable else d.severity for d in findings(rule, head + dedent(code))]


def in_a_test(body):
    return "def test_it():\n" + "".join(f"    {line}\n" for line in body.split("\n"))


@pytest.mark.parametrize("rule", LANGUAGE.rules, ids=lambda rule: rule.name)
def test_the_documented_example_is_found_and_fixed_as_shown(rule):
    before, *after = re.findall(r"(?s)```python\n(.*?)```", rule.documentation)
    found = lint_source(before, language="python").diagnostics
    assert [(d.rule, d.severity) for d in found] == [(rule.name, rule.severity)]
    assert [fix_source(before, language="python")] == (after or [before])


@pytest.mark.parametrize(
    "code",
    [
        "from prices import *\nx = json",
        "try:\n    import ujson as json\nexcept ImportError:\n    json = None\nx = json",
        "def setup_module():\n    global json\n    import json\ndef test_it():\n    json.dumps",
        "def f():\n    json = 1\n    def g():\n        nonlocal json\n        return json",
        "import os.path, a.b as json\nos, json",
        "x = [json := i for i in range(3)]\njson",
        "for a, (b, *json) in []:\n    pass\njson, a, b",
        "with open('f') as (a, json), open('g') as b:\n    a, json, b",
        "try:\n    pass\nexcept* (OSError, KeyError) as json:\n    json",
        "match 1:\n    case Cart(a, json=b) | [a, *b] | {'k': a, **b} as c if c:\n        a, b",
        "def f[T: int, *Ts, **P](a: T, *b: *Ts) -> T:\n    return P",
        "class Box[U]:\n    def g(self): return U",
        "type Pair[T] = tuple[T, T]\nPair",
        "def f(a: 'json.X', /, b=1, *c: int, d, **e) -> 'Missing':\n    return a, b, c, d, e",
        "f = lambda a, *b, c=1: f'{a!r:{c}} {b=}'",
        "class A:\n    rows = [1]\n    copy = [r for r in rows]\n    def f(self, n=rows): return __class__",
        "Cart(json=1).json.dumps\nx: list[int].json = 1",
        "__file__, __name__, WindowsError, ExceptionGroup, _('hello'), reveal_type",
        "ﬁle_name = 1\nfile_name",
        "globals()['json'] = 1\njson",
        "import builtins\nbuiltins.json = 1\njson",
        "exec('json = 1')\njson",
        "import sys\nsetattr(sys.modules[__name__], 'json', 1)\njson",
        "from unittest import mock\n@mock.patch(f'{__name__}.json', create=True)\ndef test_it(_):\n    json",
        "try:\n    json\nexcept NameError:\n    pass",
        "def test_it():\n    with pytest.raises(NameError):\n        json",
        "json  # noqa: F821",
        "# ruff: noqa: F821\njson",
        "json  # lint-prompt-disable-line unbound-name",
        "def broken(:\njson",
    ],
)
def test_a_name_that_may_be_bound_is_not_reported(code):
    assert grades("unbound-name", code) == []


TEST = in_a_test("json.dumps(1)")
METHOD = "    def test_it(self):\n        json.dumps(1)\n"


@pytest.mark.parametrize(
    ("code", "grade"),
    [
        ("json.dumps(1)", "unpassable"),
        (TEST, "unpassable"),
        (in_a_test("assert Carts().total() == 0"), "unpassable"),
        (in_a_test("assert Basket().total() == 0"), "unpassable"),  # in the place of the unused import
        (in_a_test("assert Cart() == Basket()"), "error"),  # a conftest.py could make it a built-in
        (in_a_test("assert Cart() == shell.cart"), "warning"),
        ("class TestCart:\n    json = 1\n" + METHOD, "unpassable"),
        ("class Carts(unittest.TestCase):\n" + METHOD, "unpassable"),
        ("def test_other():\n    import json\n" + TEST, "unpassable"),
        ("x = [json for json in 'ab']\n" + TEST, "unpassable"),
        ("@pytest.mark.parametrize('n', [1])\ndef test_it(n, tmp_path):\n    json", "unpassable"),
        ("@pytest.mark.parametrize('n', [])\ndef test_it(n):\n    json", "error"),
        ("def test_it(gpu):\n    json", "error"),
        ("@pytest.mark.xfail\n" + TEST, "error"),
        ("@pytest.mark.slow\n" + TEST, "error"),
        ("@pytest.mark.skipif(Cart.old, reason='')\n" + TEST, "error"),
        ("pytestmark = [pytest.mark.skipif(Cart.old, reason='')]\n" + TEST, "error"),
        ("pytest.importorskip('numpy')\n" + TEST, "error"),
        ("async " + TEST, "error"),
        ("class Mixin:\n" + METHOD, "error"),
        ("class TestCart(Cart):\n" + METHOD, "error"),
        ("class TestCart:\n    __test__ = False\n" + METHOD, "error"),
        (TEST + "del test_it", "error"),
        (in_a_test("if Cart.old:\n    return\njson"), "error"),
        (in_a_test("for row in Cart():\n    json"), "error"),
        (in_a_test("with Cart():\n    json"), "error"),
        (in_a_test("assert Cart(), json"), "error"),
        ("@pytest.mark.skip\n" + TEST, "warning"),
        (TEST + in_a_test("pass"), "warning"),
        ("def helper():\n    json", "warning"),
        ("def test_it(tmp_path: json.X):\n    pass", "warning"),
        ("if __name__ == '__main__':\n    json", "warning"),
        (in_a_test("with pytest.raises(Exception):\n    json"), "warning"),
        (in_a_test("try:\n    json\nexcept Exception:\n    pass"), "warning"),
        (in_a_test("Cart() or json"), "warning"),
        (in_a_test("Cart(lambda: json)"), "warning"),
    ],
)
def test_an_unbound_name_is_graded_by_how_sure_it_is_to_run(code, grade):
    assert grades("unbound-name", code) == [grade]


def test_a_snippet_that_imports_no_code_to_test_only_gets_a_warning():
    assert grades("unbound-name", in_a_test("assert add(json.loads('1'), 2) == 3"), "import pytest\n") == [
        "warning",
        "warning",
    ]


def test_a_name_is_suggested_only_when_it_is_close():
    close, far = findings("unbound-name", HEAD + "Carts\nInvoice\n")
    assert close.message.endswith("Did you mean `Cart`?")
    assert "Did you mean" not in far.message


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import cart as a\nimport cart as b\na.x, b.y\n", "import cart\ncart.x, cart.y\n"),
        ("import shop.cart as a, os, shop.cart as b\nb\n", "import shop.cart as a, os\na\n"),
        ("from m import A as B, C, A\nf'{B}'\n", "from m import A, C\nf'{A}'\n"),
        (
            "from m import A\nfrom m import A as B, C  # both\nB\n",
            "from m import A\nfrom m import C  # both\nA\n",
        ),
        ("from m import (\n    A,\n    A as B,\n    C,\n)\nB\n", "from m import (\n    A,\n    C,\n)\nA\n"),
        ("from m import (\n    A,\n    A as B  # why\n)\nB\n", "from m import (\n    A,\n    # why\n)\nA\n"),
        ("import m; import m as n; import os\nn\n", "import m; import os\nm\n"),
        ("import m as a\nimport m as b\ndef f(m, a):\n    return a, b\nb\n", None),
        (
            "import m as a\nimport m as b\ndef f():\n    m = b\n    return a\n",
            "import m as a\ndef f():\n    m = a\n    return a\n",
        ),
        (
            "import m\nimport m as b\ndef f():\n    b = 1\n    return b\nb\n",
            "import m\ndef f():\n    b = 1\n    return b\nm\n",
        ),
        ("from m import A as B, A as C, D as E, D as F\nB, C, E, F\n", "from m import A, D\nA, A, D, D\n"),
        (
            "from m import A as B, A as C\nfrom n import A as D, A as E\nC, E\n",
            "from m import A\nfrom n import A as D\nA, D\n",
        ),
        ("from m import TestClient as A, TestClient as B\nB\n", "from m import TestClient as A\nA\n"),
        ("from m import max as a, max as b\nmax(b)\n", "from m import max as a\nmax(a)\n"),
        ("from m import db, db as store\ndef test_it(store): pass\n", None),
        ("from m import A, A as B\nx: 'B'\n", None),
        ("from m import A, A as B\nf'{B=}'\n", None),
        ("from m import A\nreload()\nfrom m import A as B\nB\n", None),
        ("import m, m as n\neval(code)\n", None),
    ],
)
@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_merging_imports_is_safe_or_left_alone(before, after, saved):
    assert findings("duplicate-aliased-import", saved(before))
    assert fix_source(saved(before), language="python") == saved(after or before)
    assert not findings("duplicate-aliased-import", fix_source(saved(before), language="python", unsafe=True))


@pytest.mark.parametrize(
    "code",
    [
        "import os.path\nimport os.errno",
        "import shop.cart\nimport shop.cart as cart",
        "from a import X\nfrom b import X as Y",
        "from . import x\nfrom .. import x as y",
        "import m\nif m.old:\n    import m as n",
        "import m\ndef f():\n    import m as n",
        "import m, m as n\nn = wrap(n)",
        "import m, m as n\ndef f():\n    global n\n    n = 1",
    ],
)
def test_imports_that_may_differ_are_no_duplicates(code):
    assert grades("duplicate-aliased-import", code, "") == []


@pytest.mark.parametrize(
    ("code", "count"),
    [
        (TEST + TEST + TEST, 2),
        ("class TestA:\n" + METHOD + METHOD, 1),
        ("class TestA:\n" + METHOD + "class TestA:\n" + METHOD, 1),
        ("@pytest.mark.slow\n" + TEST + "async " + TEST, 1),
        ("class TestA:\n" + METHOD + "class TestB:\n" + METHOD + TEST, 0),
        ("if Cart.old:\n    def test_a(): pass\nelse:\n    def test_a(): pass", 0),
        (TEST + "test_kept = test_it\n" + TEST, 0),
        ("@register\n" + TEST + TEST, 0),
        ("class TestA:\n" + METHOD + "class TestA(TestA):\n    pass", 0),
        ("def helper(): pass\ndef helper(): pass", 0),
    ],
)
def test_a_hidden_test(code, count):
    assert grades("duplicate-test", code) == ["error"] * count


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("assert (a == 1,\n  'why')", ["error"]),
        ("self.assertTrue((a, b))", ["error"]),
        ("assert True", ["warning"]),
        ("assert 'a == 1'", ["warning"]),
        ("assert a == 1 or 2", ["warning"]),
        ("assert (x > 0 for x in a)", ["warning"]),
        ("self.assertTrue(x > 0 for x in a)", ["warning"]),
        ("assert a.called_once_with(1)", ["warning"]),
        ("a.save.called_with(1)", ["warning"]),
        ("a.save.assert_called_once  # really", ["warning"]),
        ("assert a == a", ["warning"]),
        ("self.assertEqual(1, 1)", ["warning"]),
        ("assert (a == 1), 'why'", []),
        ("assert (a, b) == (1, 2)", []),
        ("assert (*a,)", []),
        ("assert ()", []),
        ("assert False", []),
        ("assert f'{a}'", []),
        ("assert a and True", []),
        ("assert a.name == a.name", []),
        ("assert a == a\nassert a != b", []),
        ("check = a.assert_called_once", []),
        ("try:\n    a()\nexcept KeyError:\n    assert True", []),
    ],
)
def test_an_assertion_that_cannot_fail(body, expected):
    assert grades("vacuous-assertion", in_a_test(body)) == expected


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("def test_a(db, tmp_path, n=1, *rest): pass\ndef test_b(db: int): pass", 1),
        ("class TestA:\n    def test_a(self, db): pass", 1),
        ("@pytest.mark.parametrize('a, b', [])\ndef test_a(a, b, db): pass", 1),
        (
            "@pytest.mark.parametrize(argnames=['db'], argvalues=[])\ndef test_a(db): pass",
            0,
        ),
        ("pytestmark = pytest.mark.parametrize(NAMES, [])\ndef test_a(db): pass", 0),
        ("@pytest.fixture(name='db')\ndef make_db(): pass\ndef test_a(db): pass", 0),
        ("class TestA:\n    @pytest.fixture\n    def db(self): pass\n    def test_a(self, db): pass", 0),
        ("from helpers import db\ndef test_a(db): pass", 0),
        ("@patch('cart.db')\ndef test_a(db): pass", 0),
        ("class TestA(Base):\n    def test_a(self, db): pass", 0),
        ("def pytest_generate_tests(metafunc): pass\ndef test_a(db): pass", 0),
    ],
)
def test_an_unknown_fixture(code, count):
    assert grades("unknown-fixture", code) == ["warning"] * count


@pytest.mark.parametrize(
    ("code", "rules"),
    [
        ("", ["no-tests"]),
        ("@pytest.fixture\ndef test_data(): pass", ["no-tests"]),
        ("@unittest.skip('later')\nclass A(unittest.TestCase):\n    def test_a(self): pass", ["no-tests"]),
        ("from pytest import mark as m\npytestmark = m.skip\ndef test_a(): assert Cart()", ["no-tests"]),
        (in_a_test("'''Later.'''\npytest.skip()"), ["no-tests"]),
        ("class TestLists(Cart):\n    kind = list", []),
        ("from shared import TestCommon", []),
        (in_a_test("Cart()"), ["no-assertions"]),
        (in_a_test("with pytest.raises(KeyError):\n    Cart()"), []),
        (in_a_test("Cart().save.assert_called()"), []),
        (in_a_test("Cart().check_total()"), []),
        ("def test_a[T = int]():\n    assert Cart()", []),
        (in_a_test("assert (Cart().\n  total)"), []),
        ("def test_a()\n    assert Cart()", ["syntax-error"]),
    ],
)
def test_whole_files(code, rules):
    assert [d.rule for d in lint_source(HEAD + code, language="python").diagnostics] == rules


def test_facts():
    code = """
        import responses
        from cart import Cart as A, Cart as B

        class TestCart:
            @pytest.mark.parametrize("n", [1, 2])
            def test_adds(self, n):
                responses.add(responses.POST, "https://shop.example/items?n=1")
                assert A().add(n)
                with pytest.raises(KeyError):
                    B().add(None)

        @pytest.mark.skip
        def test_later(): ...
    """
    facts = lint_source(HEAD + dedent(code), language="python").facts
    assert [(c.title, c.suites, c.skipped, c.parameterized) for c in facts.cases] == [
        ("test_adds", ("TestCart",), False, True),
        ("test_later", (), True, False),
    ]
    assert [expectation.matcher for expectation in facts.cases[0].expectations] == ["assert", "raises"]
    assert facts.endpoints == ("POST https://shop.example/items",)
    assert facts.merged_imports[0].line == "from cart import Cart"
    assert facts.language == "python"


def test_nesting_beyond_pythons_recursion_limit_is_read():
    assert grades("unbound-name", "x = " + "[" * 1500 + "json" + "]" * 1500) == ["unpassable"]
