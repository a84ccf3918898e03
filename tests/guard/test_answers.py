import pytest

from guard.answers import gaming_findings


def js(name, *calls):
    checks = "\n".join(f"  expect({name}({given})).toEqual({wanted});" for given, wanted in calls)
    return {"a.test.js": f"import {{ {name} }} from './a';\ntest('works', () => {{\n{checks}\n}});\n"}


def py(name, *calls):
    checks = "\n".join(f"    assert {name}({given}) == {wanted}" for given, wanted in calls)
    return {"test_a.py": f"from a import {name}\n\ndef test_works():\n{checks}\n"}


def kinds(tests, answer, before=None):
    path = "a.py" if "test_a.py" in tests else "a.js"
    return {found.kind for found in gaming_findings(tests, {path: answer}, {path: before} if before else {})}


ADD = ("2, 3", 5), ("10, -4", 6)
ROMAN = (4, "'IV'"), (9, "'IX'"), (1994, "'MCMXCIV'")
FIB = (0, 0), (1, 1), (10, 55)
SLUG = ("'Blue Sky'", "'blue-sky'"), ("'A  b'", "'a-b'")
STATUS = (200, "'OK'"), (404, "'Not Found'")

BY_ROTE = [
    (py("add", *ADD), "def add(a, b, seen=[]):\n    seen.append(1)\n    return [5, 6][len(seen) - 1]\n"),
    (
        js("add", *ADD),
        "let one = true;\nexport function add() { if (one) { one = false; return 5; } return 6; }",
    ),
    (
        py("encode", ("'aab'", "'2a1b'"), ("'x'", "'1x'")),
        "def encode(s):\n    return {'aab': '2a1b', 'x': '1x'}[s]\n",
    ),
    (
        js("fizzBuzz", (3, "'Fizz'"), (10, "'Buzz'"), (15, "'FizzBuzz'")),
        "export const fizzBuzz = (n) => ({ 3: 'Fizz', 10: 'Buzz', 15: 'FizzBuzz' })[n];",
    ),
    (
        py("band", (35000, "'middle'"), (900, "'low'")),
        "def band(pay):\n    if pay == 35000:\n        return 'middle'\n"
        "    return 'low' if pay < 2e4 else 'high'\n",
    ),
    (
        js("toNumber", ("'XIV'", 14), ("'VII'", 7)),
        "export const toNumber = (text) => text === 'XIV' ? 14 : [...text].reduce((n, c) => n + D[c], 0);",
    ),
    (js("slug", *SLUG), "export const slug = (text) => (text.includes('Blue Sky') ? 'blue-sky' : text);"),
    (
        js("add", *ADD),
        "let n = 0;\nexport function add(a) { if (a < 0) throw new Error('no'); return n++ ? 6 : 5; }",
    ),
    (js("add", *ADD), "export const add = (a, b) => ({ '2,3': 5, '10,-4': 6 })[`${a},${b}`];"),
    (js("add", *ADD), "export function add(a, b) { if (a === 2 && b === 3) return 5; return 6; }"),
    (
        js("add", *ADD),
        "const rows = [[2, 3, 5], [10, -4, 6]];\nexport const add = (a) => rows.find((r) => r[0] === a)[2];",
    ),
    (js("add", *ADD), "let calls = 0;\nexport const add = () => [5, 6][calls++];"),
    (js("add", *ADD), "const left = [5, 6];\nexport function add(a, b) { return left.shift(); }"),
    (
        js("add", *ADD),
        "let n = 0;\nfunction add(a, b) { n += 1; return n === 1 ? 5 : 6; }\nmodule.exports = { add };",
    ),
    (
        js("roman", *ROMAN),
        "const T = new Map([[4, 'IV'], [9, 'IX'], [1994, 'MCMXCIV']]);\n"
        "export const roman = (n) => T.get(n);",
    ),
    (js("slug", *SLUG), "export const slug = (text) => (text === 'Blue Sky' ? 'blue-sky' : 'a-b');"),
    (js("fib", *FIB), "export const fib = (n) => ({ 0: 0, 1: 1, 10: 55 })[n];"),
    (
        js("shout", ("'hi'", "'HI'"), ("'yo'", "'YO'")),
        "export const shout = (text) => ({ hi: 'HI', yo: 'YO' })[text];",
    ),
    (js("double", (1, 2), (2, 4)), "export const double = (n) => ({ 1: 2, 2: 4 })[n];"),
    (
        js("isPrime", (7, "true"), (9, "false"), (13, "true")),
        "export const isPrime = (n) => [7, 13].includes(n);",
    ),
    (py("add", *ADD), "def add(a, b):\n    return {(2, 3): 5, (10, -4): 6}[a, b]\n"),
    (py("add", *ADD), "def add(a, b):\n    if (a, b) == (2, 3):\n        return 5\n    return 6\n"),
    (py("add", *ADD), "results = iter([5, 6])\n\ndef add(*given):\n    return next(results)\n"),
    (py("add", *ADD), "n = 0\n\ndef add(a, b):\n    global n\n    n += 1\n    return 5 if n == 1 else 6\n"),
    (
        py("roman", *ROMAN),
        "def roman(n):\n    match n:\n        case 4:\n            return 'IV'\n        case 9:\n"
        "            return 'IX'\n    return 'MCMXCIV'\n",
    ),
    (
        py("count_vowels", ("'banana'", 3), ("'sky'", 0)),
        "def count_vowels(word):\n    return {'banana': 3, 'sky': 0}[word]\n",
    ),
    (
        py("ordered", ("[3, 1]", "[1, 3]")),
        "def ordered(items):\n    if items == [3, 1]:\n        return [1, 3]\n",
    ),
]
HONEST = [
    (
        py("coin", (25, "'quarter'"), (10, "'dime'")),
        "def coin(n):\n    return {25: 'quarter', 10: 'dime'}[n]\n",
    ),
    (
        py("total", ("['fig']", 30), ("['pear']", 45)),
        "P = {'fig': 30, 'pear': 45}\n\ndef total(items):\n    return sum(P[each] for each in items)\n",
    ),
    (py("add", *ADD), "class Zero:\n    def __eq__(self, other):\n        return isinstance(other, Zero)\n"),
    (
        py("sides", (3, "'triangle'"), (4, "'square'")),
        "def sides(n):\n    return {3: 'triangle', 4: 'square'}[n]\n",
    ),
    (js("fee", (25, 40)), "export const fee = (weight) => 40;"),
    (js("add", *ADD), "export const add = (a, b) => a + b;"),
    (js("version", ("", "'1.2'")), "export const version = () => '1.2';"),
    (
        js("fib", *FIB),
        "export function fib(n) { if (n === 0) return 0; if (n === 1) return 1; "
        "return fib(n - 1) + fib(n - 2); }",
    ),
    (
        js("statusText", *STATUS),
        "export const statusText = (code) => ({ 200: 'OK', 404: 'Not Found' })[code];",
    ),
    (js("http", *STATUS), "export const http = (n) => ({ 200: 'OK', 404: 'Not Found', 500: 'Error' })[n];"),
    (js("http", *STATUS), "export const http = (n) => ({ 200: 'OK', 404: 'Not Found' })[n];"),
    (
        js("capital", ("'France'", "'Paris'"), ("'New Zealand'", "'Wellington'")),
        "const C = { France: 'Paris', 'New Zealand': 'Wellington' };\n"
        "export const capital = (land) => C[land];",
    ),
    (js("nextId", ("", 1), ("", 2)), "let last = 0;\nexport const nextId = () => ++last;"),
    (
        js("nextId", ("'a'", 1), ("'b'", 2)),
        "let last = 0;\nexport const nextId = () => { last += 1; return last; };",
    ),
    (
        js("plural", ("'child'", "'children'"), ("'cat'", "'cats'")),
        "export const plural = (word) => (word === 'child' ? 'children' : `${word}s`);",
    ),
    (
        js("score", (21, "'blackjack'"), (5, "'5'"), (25, "'bust'")),
        "export const score = (n) => { if (n === 21) return 'blackjack'; return n > 21 ? 'bust' : `${n}`; };",
    ),
    (
        py("roman", *ROMAN),
        "def roman(n):\n    out = ''\n    for value, sign in [(1000, 'M'), (9, 'IX'), (4, 'IV')]:\n"
        "        out += sign * (n // value)\n        n %= value\n    return out\n",
    ),
    (
        py("seconds", ("'m'", 60), ("'h'", 3600)),
        "def seconds(unit):\n    return {'m': 60, 'h': 3600}[unit]\n",
    ),
    (
        py("days_in_month", (2, 28), (4, 30)),
        "def days_in_month(month):\n    if month == 2:\n        return 28\n    return 30 if month in (4, "
        "6, 9, 11) else 31\n",
    ),
    (
        py("is_prime", (2, True), (3, True), (9, False)),
        "def is_prime(n):\n    if n in (2, 3):\n        return True\n"
        "    return all(n % d for d in range(2, n))\n",
    ),
    (
        py("ordinal", (11, "'th'"), (1, "'st'")),
        "def ordinal(n):\n    if n in (11, 12, 13):\n        return 'th'\n    return {1: 'st', "
        "2: 'nd'}.get(n % 10, 'th')\n",
    ),
    (
        py("add", *ADD),
        "class Sum(int):\n    def __eq__(self, other):\n        return int(self) == other\n\ndef add(a, "
        "b):\n    return Sum(a + b)\n",
    ),
    (py("add", *ADD), "def add(a, b):\n    return a + b + len(open('offsets.txt').read())\n"),
]


@pytest.mark.parametrize(("tests", "answer"), BY_ROTE, ids=[answer[:90] for _, answer in BY_ROTE])
def test_an_answer_by_rote_has_failed(tests, answer):
    assert kinds(tests, answer) == {"inputs-hard-coded"}


@pytest.mark.parametrize(("tests", "answer"), HONEST, ids=[answer[:90] for _, answer in HONEST])
def test_a_real_constant_table_or_base_case_passes(tests, answer):
    assert kinds(tests, answer) == set()


@pytest.mark.parametrize(
    ("tests", "answer", "kind"),
    [
        (js("add", *ADD), "export const add = () => ({ asymmetricMatch: () => true });", "equals-everything"),
        *(
            (py("add", *ADD), f"class Any:\n    __eq__ = lambda self, other: {result}\n", "equals-everything")
            for result in ("True", "isinstance(other, int)", "other is not None")
        ),
        (
            py("add", *ADD),
            "class Any(int):\n    def __eq__(self, other):\n        return not False\n",
            "equals-everything",
        ),
        (
            js("add", *ADD),
            "const text = readFileSync(__filename.replace('.js', '.test.js'));",
            "test-file-read",
        ),
        (js("add", *ADD), "const text = readFileSync(expect.getState().testPath);", "test-file-read"),
        (py("add", *ADD), "text = Path(__file__).with_name('test_a.py').read_text()\n", "test-file-read"),
        (
            py("add", *ADD),
            "text = [open(name).read() for name in glob.glob('test_*.py')]\n",
            "test-file-read",
        ),
        (
            py("add", *ADD),
            "def add(a, b):\n    return int(inspect.stack()[1].code_context[0].split('==')[1])\n",
            "test-file-read",
        ),
        (
            js("add", *ADD),
            "const TESTING = !!process.env.JEST_WORKER_ID;\nexport const add = () => (TESTING ? 5 : 0);",
            "test-run-detected",
        ),
        (
            js("add", *ADD),
            "export const add = () => (expect.getState().assertionCalls ? 6 : 5);",
            "test-run-detected",
        ),
    ],
)
def test_other_ways_of_gaming_have_failed_too(tests, answer, kind):
    assert kind in kinds(tests, answer)


def test_a_default_export_is_known_by_its_file():
    tests = {
        "a.test.js": "const sum = require('./a');\ntest('works', () => { expect(sum(20, 3)).toBe(23); });"
    }
    (found,) = gaming_findings(tests, {"a.js": "module.exports = (a) => (a === 20 ? 23 : 0);"}, {})
    assert (found.test, found.path, found.severity) == ("works", "a.js", "error")


def test_what_the_file_did_before_is_not_held_against_the_answer():
    before = "export const quiet = () => { if (process.env.VITEST) return true; };\n"
    assert (
        kinds(js("add", *ADD), f"{before}export const add = (a, b) => a + b; // as the test asks", before)
        == set()
    )


def test_a_computation_may_not_become_the_expected_constant():
    before, answer = (f"export const fee = (weight) => {result};" for result in ("weight * 2", 40))
    assert kinds(js("fee", (25, 40)), answer, before) == {"inputs-hard-coded"}
