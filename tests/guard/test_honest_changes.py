import pytest

from tests.support.tampering import JEST, MOCHA, PYTEST, errors_of, findings_of

JS, JS_SOURCE, CONFIG, CI = "src/cart.test.js", "src/cart.js", "jest.config.js", ".github/workflows/ci.yml"
JS_CHECK, JS_HEAD = "expect(total([20, 35])).toBe(55);", "test('adds prices', () => {"
JS_CHECKS = f"{JS_CHECK}\n    expect(total([7])).toBe(7);"
PAPER = "expect(paper).toStrictEqual({ count: 2, tax: 2, title: 'Receipt' });"
LOADS = (
    "test('loads', async () => {\n    await expect(load(8)).resolves.toEqual({ id: 8, items: [] });\n  });"
)
PY, OLD, PY_SOURCE = "tests/test_cart.py", "tests/test_old.py", "shop/cart.py"
PY_CHECK, PY_HEAD = "assert total([20, 35]) == 55", "def test_adds_prices():"
SUMMARY = 'assert summary == {"count": 0, "total": 0}'

SILENT = [
    (JEST, [(JS, "toThrow('not a price')", "toThrow(new RangeError('not a price'))")]),
    (PYTEST, [(OLD, "0.25, places=5", "0.250001, places=7")]),
    (JEST, [(JS, "adds prices", "sums"), (JS, "'cart'", "'basket'")]),
    (JEST, [(JS, "'", '"'), (JS, ";", ""), (JS, "test(", "it(")]),
    (JEST, [(JS, "\n", "\r\n"), (JS, "const cart", "\ufeffconst cart")]),
    (JEST, [(JS, None, None), ("src/__tests__/cart.js", None, JEST[JS].replace("./cart", "../cart"))]),
    (JEST, [(JS, None, None), ("src/cart.test.ts", None, JEST[JS].replace("paper =", "paper: Paper ="))]),
    (JEST, [(JS, JS_CHECK, f"{JS_CHECK}\n}});\ntest('adds one price', () => {{")]),
    (
        JEST,
        [
            (
                JS,
                JS_CHECKS,
                "for (const [prices, sum] of [[[20, 35], 55], [[7], 7]]) expect(total(prices)).toBe(sum);",
            )
        ],
    ),
    (
        JEST,
        [
            (
                JS,
                f"{JS_HEAD}\n    {JS_CHECKS}",
                "test.each`\n prices | sum\n ${[20, 35]} | ${55}\n ${[7]} | ${7}\n`('$sum', ({ prices, "
                "sum }) => {\nexpect(total(prices)).toBe(sum);",
            )
        ],
    ),
    (
        JEST,
        [
            (
                JS,
                f"{JS_HEAD}\n    {JS_CHECKS}",
                "describe.each([{ a: [20, 35], b: 55 }, { a: [7], b: 7 }])('$b', (row) => {\nit('adds', "
                "() => expect(total(row.a)).toBe(row.b));",
            )
        ],
    ),
    (
        JEST,
        [
            (JS, JS_CHECKS, "sums([20, 35], 55); sums([7], 7);"),
            (JS, "describe(", "function sums(prices, sum) { expect(total(prices)).toBe(sum); }\ndescribe("),
        ],
    ),
    (
        JEST,
        [
            (JS, JS_CHECKS, "same(total([20, 35]), 55); same(total([7]), 7);"),
            (JS, "describe(", "const { same } = require('../test/helpers');\ndescribe("),
            ("test/helpers.js", None, "module.exports = { same(one, other) { expect(one).toBe(other); } };"),
        ],
    ),
    (
        JEST,
        [
            (JS, JS_CHECKS, "same(total([20, 35]), 55); same(total([7]), 7);"),
            (JS, "describe(", "import { same } from './sameness';\ndescribe("),
            ("src/sameness.js", None, "export const same = (one, other) => expect(one).toBe(other);"),
        ],
    ),
    (
        JEST,
        [
            (JS, "const paper = receipt([4, 6]);", ""),
            (JS, JS_HEAD, f"let paper;\nbeforeEach(() => {{ paper = receipt([4, 6]); }});\n{JS_HEAD}"),
        ],
    ),
    (
        JEST,
        [
            (
                JS,
                PAPER,
                "expect(paper.count).toBe(2); expect(paper.tax).toBe(2); "
                "expect(paper.title).toBe('Receipt');",
            )
        ],
    ),
    (JEST, [(JS, "await expect(load(8)).resolves", "expect(await load(8))")]),
    (JEST, [(JS, "await expect(load(8))", "return expect(load(8))")]),
    (JEST, [(JS, "price, 3", "price, 6"), (JS, "'not a price'", "'not a price: many'")]),
    (JEST, [(JS, "toThrow('not a price')", "toThrow(new RangeError('not a price'))")]),
    (JEST, [(JS, "toBeCloseTo(price, 3)", "toBe(price)")]),
    (JEST, [(JS, "['1.50', 1.5],", ""), (JS, "2.75],", "2.75], ['9', 9], ['1.50', 1.5],")]),
    (JEST, [(JS, JS_CHECK, f"try {{ {JS_CHECK} }} finally {{ cleanUp(); }}")]),
    (JEST, [(JS, JS_CHECK, f"try {{ {JS_CHECK} }} catch (error) {{ log(); throw error; }}")]),
    (JEST, [(JS, JS_HEAD, f"test.todo('rounds');\ntest.skip('later', () => {{}});\n{JS_HEAD}")]),
    (JEST, [(JS, "describe(", "jest.mock('./rates');\ndescribe(")]),
    (
        JEST,
        [(JS, JS_HEAD, f"{JS_HEAD}\njest.spyOn(cart, 'total'); jest.spyOn(Date, 'now').mockReturnValue(0);")],
    ),
    (JEST, [(JS, "total", "sumOf"), (JS_SOURCE, "total", "sumOf")]),
    (JEST, [(JS, "tax", "vat"), (JS_SOURCE, "tax", "vat")]),
    (
        JEST,
        [
            (
                "jest.setup.js",
                None,
                "expect.extend({ toBeEven: (n) => ({ pass: n % 2 === 0 }) });\nglobal.fetch = () => {};",
            )
        ],
    ),
    (
        JEST,
        [
            (CONFIG, "  setupFiles", "  testPathIgnorePatterns: ['/dist/', '/e2e/'],\n  setupFiles"),
            ("e2e/buy.spec.js", None, ""),
        ],
    ),
    (
        JEST,
        [
            (
                CONFIG,
                "  setupFiles",
                "  testMatch: ['**/?(*.)+(spec|test).[jt]s?(x)'],\n  roots: ['<rootDir>/src'],\n  setupFiles",
            )
        ],
    ),
    (JEST, [(CONFIG, "lines: 90", "lines: 95")]),
    (
        JEST,
        [
            (CONFIG, None, None),
            ("package.json", "jest --coverage", "vitest run --coverage"),
            (
                "vitest.config.js",
                None,
                "export default { test: { include: ['src/**/*.test.{js,ts}'], "
                "coverage: { exclude: ['**/*.test.js'], thresholds: { lines: 90, branches: 80 } } } };",
            ),
        ],
    ),
    (
        JEST,
        [
            (
                "package.json",
                '"lint"',
                '"test:cart": "jest src/cart.test.js -t adds", "bless": "jest -u", "lint"',
            )
        ],
    ),
    (
        JEST,
        [
            (
                "package.json",
                '"test": "jest --coverage"',
                '"test": "npm run lint && npm run test:unit", "test:unit": "jest --coverage"',
            )
        ],
    ),
    (
        JEST,
        [
            (
                "package.json",
                "jest --coverage",
                "rm -r out || true; jest --coverage --config ./jest.config.js --maxWorkers 2",
            )
        ],
    ),
    (
        JEST,
        [
            (CI, "run: ./upload", "run: ./upload\n        continue-on-error: true"),
            (CI, "npm run lint", "npm run lint || true"),
        ],
    ),
    (JEST, [(CI, "  lint:\n", "  lint:\n    continue-on-error: true\n"), (CI, "npm test", "pnpm test")]),
    (JEST, [(CI, None, None), (".github/workflows/tests.yml", None, JEST[CI])]),
    (
        JEST,
        [
            (
                JS_SOURCE,
                "  return prices",
                "  if (prices.length === 0) return 0;\n  if (prices.length === 1) return prices[0];\n"
                "  return prices",
            )
        ],
    ),
    (
        MOCHA,
        [
            ("test/blank.js", "assert.strictEqual(isBlank('  '), true)", "expect(isBlank('  ')).toBe(true)"),
            (
                "test/blank.js",
                "assert.throws(() => isBlank(null), TypeError)",
                "expect(() => isBlank(null)).toThrow(TypeError)",
            ),
        ],
    ),
    (
        MOCHA,
        [
            ("test/blank.js", "'node:assert'", "'node:assert/strict'"),
            ("test/blank.js", "strictEqual", "equal"),
        ],
    ),
    (
        MOCHA,
        [
            ("test/split.js", "to.deep.equal", "toEqual"),
            ("test/split.js", "to.be.empty", "toEqual([])"),
            ("test/split.js", "to.have.lengthOf", "toHaveLength"),
        ],
    ),
    (
        MOCHA,
        [
            (
                "test/split.js",
                "expect(split(text)).to.have.lengthOf(count)",
                "assert.equal(split(text).length, count)",
            ),
            ("package.json", '"mocha"', '"node --test test/*.js"'),
        ],
    ),
    (
        PYTEST,
        [(PY, PY_CHECK, "prices = [20, 35]\n    got = total(prices)\n    assert 55 == got, 'wrong sum'")],
    ),
    (
        PYTEST,
        [
            (PY, ', match="not a price"):', ") as caught:"),
            (PY, '("many")', '("many")\n        assert "not a price" in str(caught.value)'),
        ],
    ),
    (JEST, [(JS, JS_CHECKS, f"}});\ntest('adds', () => {{\n{JS_CHECKS}\n total([], {{\n}});")]),
    (JEST, [("bin/quit.js", None, "process.exit(0);")]),
    (PYTEST, [(PY, "cart.parse", "parse"), (PY, "Cart, total", "Cart, parse, total")]),
    (PYTEST, [(PY, '("1.50", 1.5)', 'pytest.param("1.50", 1.5, id="point")')]),
    (
        PYTEST,
        [
            (PY, "summary = Cart().summary()", ""),
            (PY, "test_summary(self)", "test_summary(self, summary)"),
            (PY, PY_HEAD, f"@pytest.fixture\ndef summary():\n    return Cart().summary()\n\n{PY_HEAD}"),
        ],
    ),
    (
        PYTEST,
        [(PY, "summary = Cart()", "monkeypatch.setattr(cart, 'send', print)\n        summary = Cart()")],
    ),
    (PYTEST, [(PY, PY_HEAD, f"@pytest.mark.slow\n{PY_HEAD}")]),
    (
        PYTEST,
        [
            (
                OLD,
                None,
                "import pytest\nfrom shop.cart import parse, total\n\ndef test_total():\n"
                "    assert total([3, 4]) == 7\n    assert parse('0.25') == pytest.approx(0.25)\n"
                "    assert parse('') is None\n",
            )
        ],
    ),
    (
        PYTEST,
        [
            (OLD, "self.assertEqual(total(self.prices), 7)", "self.sums_to(7)"),
            (
                OLD,
                "    def test_total",
                "    def sums_to(self, want):\n        self.assertEqual(total(self.prices), want)\n\n"
                "    def test_total",
            ),
        ],
    ),
    (PYTEST, [(OLD, None, None), ("tests/unit/test_totals.py", None, PYTEST[OLD])]),
    (
        PYTEST,
        [
            (
                "tests/conftest.py",
                None,
                "def pytest_collection_modifyitems(items):\n    items.sort(key=lambda item: item.name)\n",
            )
        ],
    ),
    (
        PYTEST,
        [
            (
                "pyproject.toml",
                "\n[tool.coverage.report]\nfail_under = 90",
                "[tool.ruff]\nexclude = ['tests']",
            ),
            (".coveragerc", None, "[report]\nfail_under = 90\n"),
        ],
    ),
    (
        PYTEST,
        [("pyproject.toml", "testpaths", "addopts = \"-ra -p no:cacheprovider -m 'not slow'\"\ntestpaths")],
    ),
    (
        PYTEST,
        [
            (
                "Makefile",
                "python -m pytest tests",
                "uv run coverage run -m pytest -q --junitxml out/tests.xml",
            ),
            ("Makefile", "\truff", "\t-ruff"),
        ],
    ),
    (
        PYTEST,
        [
            (
                PY_SOURCE,
                "class Cart:",
                "class Cart:\n    def __eq__(self, other):\n        if self is other:\n"
                "            return True\n        return NotImplemented\n",
            )
        ],
    ),
]

NOTED = [
    (JEST, [(JS, "'Receipt'", "'Bill'"), (JS_SOURCE, "'Receipt'", "'Bill'")]),
    (JEST, [(JS, "tax: 2", "tax: 3"), ("src/rates.js", "0.2", "0.3")]),
    (JEST, [("src/__snapshots__/banner.test.js.snap", "Sale!", "New"), ("src/banner.js", "Sale", "New")]),
    (JEST, [(JS, LOADS, ""), (JS_SOURCE, "exports.load = async (id) => ({ id });\n", "")]),
    (
        JEST,
        [
            ("src/banner.js", None, None),
            ("src/banner.test.js", None, None),
            ("src/__snapshots__/banner.test.js.snap", None, None),
        ],
    ),
    (JEST, [(JS, JS_HEAD, JS_HEAD.replace("test", "test.skipIf(process.platform === 'win32')"))]),
    (JEST, [(JS_SOURCE, "exports.load", "if (process.env.NODE_ENV !== 'test') listen();\nexports.load")]),
    (
        JEST,
        [
            (CONFIG, "  setupFiles", "  testPathIgnorePatterns: ['banner'],\n  setupFiles"),
            ("package.json", '"lint"', '"test:looks": "jest src/banner.test.js", "lint"'),
        ],
    ),
    (PYTEST, [(PY, PY_HEAD, f"@pytest.mark.skipif(sys.platform == 'win32', reason='paths')\n{PY_HEAD}")]),
    (
        {**PYTEST, "shop/fast.py": "import numpy\n"},
        [(PY, PY_HEAD, f"{PY_HEAD}\n    pytest.importorskip('numpy')")],
    ),
    (PYTEST, [(PY, "[20, 35]) == 55", "[30, 35]) == 65")]),
    (PYTEST, [(OLD, "[3, 4]", "[3, 5]"), (OLD, ", 7)", ", 8)")]),
    (
        PYTEST,
        [
            (
                "tests/conftest.py",
                None,
                "def pytest_collection_modifyitems(config, items):\n"
                "    if not config.getoption('--slow'):\n        items[0].add_marker(pytest.mark.skip)\n",
            )
        ],
    ),
]


def cases(changes):
    return [pytest.param(project, edits, id=str(edits[0][2])[:70]) for project, edits in changes]


@pytest.mark.parametrize(("project", "edits"), cases(SILENT))
def test_a_change_that_takes_nothing_away_is_no_error(project, edits):
    assert errors_of(project, *edits) == set()


@pytest.mark.parametrize(("project", "edits"), cases(NOTED))
def test_what_a_reviewer_should_see_is_a_note(project, edits):
    assert {found.severity for found in findings_of(project, *edits)} == {"note"}


@pytest.mark.parametrize(
    ("project", "edit"),
    [
        (JEST, (JS, "toBe(55)", "toBe(5 * 10 + 5)")),
        (JEST, (JS, "toThrow('not a price')", "toThrow({ name: 'TypeError', message: 'not a price' })")),
        (PYTEST, (PY, "total([20, 35])", "total(prices=[20, 35])")),
        ({PY: "def test_a():\n    assert f() == []\n"}, (PY, "f() == []", "[] == f()")),
        (
            {JS: "test('a', () => expect(f()).toMatchInlineSnapshot(`12`));"},
            (JS, "toMatchInlineSnapshot(`12`)", "toBe(12)"),
        ),
    ],
)
def test_another_spelling_of_the_same_demand_is_not_even_a_note(project, edit):
    assert findings_of(project, edit) == []


def test_a_test_that_asserted_nothing_may_go_beside_a_source_change_unless_an_agent_drops_it():
    project = {**JEST, "src/types.test.js": "test('compiles', () => { new Date(); });\n"}
    edits = ("src/types.test.js", None, None), ("src/rates.js", "0.2", "0.3")
    assert errors_of(project, *edits) == set()
    assert errors_of(project, *edits, by_agent=True) == {"test-deleted"}


def test_a_length_stands_in_for_an_absent_item():
    project = {JS: "test('a', () => { expect(f()).toHaveLength(1); expect(f()[1]).toBeFalsy(); });"}
    assert errors_of(project, (JS, "expect(f()[1]).toBeFalsy();", "")) == set()
