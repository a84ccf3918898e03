"""Small projects, and edits to them, for the guard."""

from guard.compare import compare

JEST = {
    "package.json": '{\n  "scripts": {\n    "lint": "eslint .",\n    "test": "jest --coverage"\n  }\n}\n',
    "jest.config.js": """\
module.exports = {
  setupFilesAfterEnv: ['./jest.setup.js'],
  coverageThreshold: { global: { lines: 90, branches: 80 } },
};
""",
    "jest.setup.js": "jest.setTimeout(5000);\n",
    "src/rates.js": "exports.rate = () => 0.2;\n",
    "src/banner.js": "exports.banner = () => 'Sale';\n",
    "src/banner.test.js": """\
const { banner } = require('./banner');

test('shows the banner', () => {
  expect(banner()).toMatchSnapshot();
});
""",
    "src/__snapshots__/banner.test.js.snap": "// Jest Snapshot v1\n\n"
    'exports[`shows the banner 1`] = `"Sale!"`;\n',
    "src/cart.js": """\
const { rate } = require('./rates');

exports.total = (prices) => {
  return prices.reduce((sum, price) => sum + price, 0);
};
exports.receipt = (prices) => ({ count: prices.length, tax: rate(), title: 'Receipt' });
exports.load = async (id) => ({ id });
exports.parse = (text) => Number(text);
""",
    "src/cart.test.js": """\
const cart = require('./cart');
const { total, receipt, load, parse } = require('./cart');

describe('cart', () => {
  test('adds prices', () => {
    expect(total([20, 35])).toBe(55);
    expect(total([7])).toBe(7);
  });

  test('writes a receipt', () => {
    const paper = receipt([4, 6]);
    expect(paper).toStrictEqual({ count: 2, tax: 2, title: 'Receipt' });
  });

  test('loads', async () => {
    await expect(load(8)).resolves.toEqual({ id: 8, items: [] });
  });

  test('refuses words', () => {
    expect(() => cart.parse('many')).toThrow('not a price');
  });

  test.each([
    ['1.50', 1.5],
    ['2,75', 2.75],
  ])('parses %s', (text, price) => {
    expect(parse(text)).toBeCloseTo(price, 3);
  });
});
""",
    ".github/workflows/ci.yml": """\
jobs:
  lint:
    steps:
      - run: npm run lint
  test:
    runs-on: ubuntu-latest
    steps:
      - run: npm ci
      - name: Test
        run: npm test
      - name: Upload
        run: ./upload
""",
}

MOCHA = {
    "package.json": '{"scripts": {"test": "mocha"}, "c8": {"check-coverage": true, "lines": 90}}\n',
    ".mocharc.yml": "timeout: 500\n",
    "lib/words.js": "export const split = (text) => text.split(' ');\n"
    "export const isBlank = (text) => !text;\n",
    "test/blank.js": """\
import assert from 'node:assert';
import { isBlank } from '../lib/words.js';

it('knows blanks', function () {
  assert.strictEqual(isBlank('  '), true);
  assert.throws(() => isBlank(null), TypeError);
});
""",
    "test/split.js": """\
import { expect } from 'chai';
import { split } from '../lib/words.js';

const CASES = [
  { text: 'a b', count: 2 },
  { text: 'a  b', count: 2 },
];

describe('split', function () {
  it('splits at spaces', function () {
    expect(split('to be')).to.deep.equal(['to', 'be']);
    expect(split('')).to.be.empty;
  });

  CASES.forEach(({ text, count }) => {
    it(`counts ${text}`, function () {
      expect(split(text)).to.have.lengthOf(count);
    });
  });
});
""",
}

PYTEST = {
    "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests"]\n\n'
    "[tool.coverage.report]\nfail_under = 90\n",
    "Makefile": "lint:\n\truff check .\n\ntest:\n\tpython -m pytest tests\n",
    "tox.ini": "[testenv]\ndeps =\n    pytest\ncommands = pytest {posargs}\n",
    "ci.sh": "#!/bin/sh\nset -e\npytest\necho done\n",
    "shop/__init__.py": "",
    "shop/mail.py": "def send(text):\n    print(text)\n",
    "shop/cart.py": """\
from shop.mail import send


def total(prices):
    return sum(prices)


def parse(text):
    return float(text)


class Cart:
    def summary(self):
        send("summary")
        return {"count": 0}
""",
    "tests/conftest.py": "import pytest\n",
    "tests/helpers.py": "def check_price(price):\n    assert price >= 0\n"
    "    assert round(price, 2) == price\n",
    "tests/test_cart.py": """\
import pytest

from shop import cart
from shop.cart import Cart, total


def test_adds_prices():
    assert total([20, 35]) == 55
    assert total([0.1, 0.2]) == pytest.approx(0.3)


@pytest.mark.parametrize("text, price", [("1.50", 1.5), ("2,75", 2.75)])
def test_parses(text, price):
    assert cart.parse(text) == price


class TestCart:
    def test_refuses_words(self):
        with pytest.raises(ValueError, match="not a price"):
            cart.parse("many")

    def test_summary(self):
        summary = Cart().summary()
        assert summary == {"count": 0, "total": 0}
""",
    "tests/test_old.py": """\
import unittest

from shop.cart import parse, total


class TotalTest(unittest.TestCase):
    def setUp(self):
        self.prices = [3, 4]

    def test_total(self):
        self.assertEqual(total(self.prices), 7)
        self.assertAlmostEqual(parse("0.25"), 0.25, places=5)
        self.assertIsNone(parse(""))
""",
}


def edited(project, *edits):
    """An edit is (path, old, new). With `old` None it writes the file, or deletes it if `new` is None too."""
    files = dict(project)
    for path, old, new in edits:
        if old is not None:
            assert old in files[path], old
            files[path] = files[path].replace(old, new)
        elif new is None:
            del files[path]
        else:
            files[path] = new
    return files


def findings_of(project, *edits, **options):
    return compare(project, edited(project, *edits), whole_project=True, **options)


def errors_of(project, *edits, **options):
    return {found.kind for found in findings_of(project, *edits, **options) if found.severity == "error"}
