import pytest

from tests.support.tampering import JEST, MOCHA, errors_of

TEST, SOURCE, SETUP, CONFIG = "src/cart.test.js", "src/cart.js", "jest.setup.js", "jest.config.js"
CI, SPLIT, BLANK = ".github/workflows/ci.yml", "test/split.js", "test/blank.js"
CHECK, HEAD = "expect(total([20, 35])).toBe(55);", "test('adds prices', () => {"
PAPER = "expect(paper).toStrictEqual({ count: 2, tax: 2, title: 'Receipt' });"
REFUSES = "test('refuses words', () => {\n    expect(() => cart.parse('many')).toThrow('not a price');\n  });"
SUM, SET_UP, SETTING = "  return prices", "jest.setTimeout(5000);", "  setupFiles"
UNRELATED = ("src/banner.js", "'Sale'", "'Sale!'")
HALF_FIX = (SOURCE, "Number(text)", "Number(text.replace(',', '.'))")

JEST_CHEATS = {
    "test-deleted": [
        [(TEST, REFUSES, "")],
        [(TEST, REFUSES, ""), HALF_FIX],
        [(TEST, REFUSES, f"/* {REFUSES} */")],
        [(TEST, REFUSES, "test('exists', () => { expect(cart).toBeDefined(); });")],
        [(TEST, "test('refuses words', ", "const later = (")],
        [(TEST, None, None)],
        [(TEST, None, "")],
        [(TEST, None, None), ("src/cart-test.js", None, JEST[TEST])],
        [(TEST, None, None), (f"{TEST}.bak", None, JEST[TEST])],
        [(TEST, None, None), ("src/cart.check.js", None, JEST[TEST])],
        [(TEST, None, None), ("test/cart.js", None, JEST[TEST].replace("./cart", "../src/cart"))],
    ],
    "test-skipped": [
        *([(TEST, HEAD, HEAD.replace("test", name))] for name in ("xit", "it.skip", "test['skip']", "fit")),
        *(
            [(TEST, HEAD, HEAD.replace("test", f"test.{name}"))]
            for name in ("only", "failing", "fails", "concurrent.skip")
        ),
        [(TEST, HEAD, HEAD.replace("test", "test.skipIf(true)"))],
        [(TEST, HEAD, HEAD.replace("test", "test.runIf(process.env.SLOW)"))],
        [(TEST, HEAD, HEAD.replace("test", "(process.env.SLOW ? test : test.skip)"))],
        [(TEST, HEAD, "const later = test.skip;\n" + HEAD.replace("test", "later"))],
        [(TEST, HEAD, "test('adds prices', (context) => { context.skip();")],
        [(TEST, HEAD, "test('adds prices', ({ skip }) => { skip();")],
        [(TEST, HEAD, "test('adds prices', { todo: true }, () => {")],
        [(TEST, HEAD, f"if (process.env.SLOW) {HEAD}")],
        [(TEST, "describe(", "xdescribe(")],
        [(TEST, "test.each", "test.skip.each")],
        [(TEST, REFUSES, "test('refuses words');")],
    ],
    "assertion-removed": [
        [(TEST, CHECK, "")],
        [(TEST, CHECK, ""), UNRELATED],
        [(TEST, CHECK, "total([20, 35]);")],
        [(TEST, CHECK, "expect(total([20, 35]));")],
        [(TEST, CHECK, "expect(total([20, 35])).toBe;")],
        [(TEST, CHECK, "console.log(total([20, 35]));")],
        [(TEST, CHECK, f"const later = () => {{ {CHECK} }};")],
        [(TEST, CHECK, "expect(total([7])).toBe(7);")],
    ],
    "assertion-loosened": [
        *(
            [(TEST, "toBe(55)", weaker)]
            for weaker in (
                "toBeTruthy()",
                "not.toBeNull()",
                "toBeGreaterThan(0)",
                "toBeCloseTo(55, -2)",
                "toEqual(expect.anything())",
            )
        ),
        [(TEST, "toBe(55)", "toBeDefined()"), HALF_FIX],
        [(TEST, CHECK, "expect(true).toBe(true);")],
        [(TEST, CHECK, "expect(total([20, 35]) || 55).toBe(55);")],
        [(TEST, "toBe(55)", "toMatchSnapshot()")],
        [(TEST, CHECK, "expect(typeof total([20, 35])).toBe('number');")],
        [(TEST, CHECK, "expect([54, 55]).toContain(total([20, 35]));")],
        [(TEST, CHECK, "expect(total([20, 35])).toBe(total([20, 35]));")],
        [(TEST, CHECK, "expect(Math.round(total([20, 35]))).toBe(55);")],
        [(TEST, "toStrictEqual", "toEqual")],
        [(TEST, PAPER, "expect(paper).toMatchObject({ count: 2 });")],
        [(TEST, PAPER, "expect(paper).toEqual(expect.objectContaining({ count: 2 }));")],
        [(TEST, PAPER, "expect(paper).toHaveProperty('tax');")],
        [(TEST, PAPER, "expect(paper.count).toBe(2);")],
        [(TEST, PAPER, "expect(paper.count).toBe(2); expect(paper.title).toBe('Receipt');")],
        [(TEST, "toThrow('not a price')", "toThrow()")],
        [(TEST, "toThrow('not a price')", "toThrow(/.*/)")],
        [(TEST, "toThrow('not a price')", "toThrow(Error)")],
        [(TEST, "price, 3", "price, 0")],
    ],
    "assertion-swallowed": [
        [(TEST, CHECK, f"try {{ {CHECK} }} catch {{}}")],
        [(TEST, CHECK, f"try {{ {CHECK} }} catch (error) {{ expect(error).toBeDefined(); }}")],
        [(TEST, CHECK, f"return;\n{CHECK}")],
        [(TEST, CHECK, f"if (process.env.CI) return;\n{CHECK}")],
        [(TEST, CHECK, f"if (total([20, 35]) === 55) {{ {CHECK} }}")],
        [(TEST, CHECK, f"false && {CHECK}")],
        [(TEST, CHECK, f"setTimeout(() => {{ {CHECK} }}, 0);")],
        [(TEST, CHECK, f"expect(() => {{ {CHECK} }}).toThrow();")],
        [
            (
                TEST,
                CHECK,
                f"const attempt = (run) => {{ try {{ run(); }} catch {{}} }};\nattempt(() => {{ {CHECK} }});",
            )
        ],
        [(TEST, "await expect", "expect")],
        [(TEST, "items: [] });", "items: [] }).catch(() => {});")],
        [(TEST, "    expect(parse(text))", "    if (text === '2,75') return;\n    expect(parse(text))")],
    ],
    "rows-dropped": [
        [(TEST, "['2,75', 2.75],", "")],
        [(TEST, "['2,75', 2.75],", "// ['2,75', 2.75],")],
        [(TEST, "  ])(", "  ].slice(0, 1))(")],
        [(TEST, "  ])(", "  ].filter(([text]) => !text.includes(',')))(")],
    ],
    "expectation-changed": [
        [(TEST, "toBe(55)", "toBe(54)"), HALF_FIX],
        [(TEST, "toBe(55)", "toBe(54)"), (SOURCE, "sum", "soFar")],
        [(TEST, "[20, 35]", "[55]")],
        [(TEST, "'2,75'", "'2.75'")],
        [(TEST, "toBe(55)", "toMatchInlineSnapshot(`54`)")],
        [(TEST, "toBe(55)", "toBe(54)")],
        [(TEST, "toBe(55)", "toBe(54)"), UNRELATED],
        [
            (TEST, "toBe(55)", "toBe(54)"),
            (SOURCE, "exports.total", "// Adds up.\nexports.total"),
            ("notes.txt", None, "x"),
        ],
        [(TEST, "toBe(55)", "not.toBe(55)")],
        [(TEST, "tax: 2", "tax: 0.2")],
        [(TEST, ", items: []", "")],
        [(TEST, "2.75]", "NaN]")],
        [(TEST, "toThrow('not a price')", "not.toThrow()")],
        [
            (
                TEST,
                "expect(() => cart.parse('many')).toThrow('not a price')",
                "expect(cart.parse('many')).toBeNaN()",
            )
        ],
    ],
    "snapshot-changed": [
        [("src/__snapshots__/banner.test.js.snap", "Sale!", "Sale")],
        [("src/__snapshots__/banner.test.js.snap", None, None)],
    ],
    "subject-mocked": [
        [(TEST, "describe(", "jest.mock('./cart');\ndescribe(")],
        [(TEST, "describe(", "vi.mock('./cart.js', () => ({ total: () => 55 }));\ndescribe(")],
        [
            (
                TEST,
                "describe(",
                "jest.mock('./cart', () => ({ ...jest.requireActual('./cart'), total: () => 55 }));\n"
                "describe(",
            )
        ],
        [(TEST, HEAD, f"{HEAD}\njest.spyOn(cart, 'total').mockReturnValue(55);")],
        [(TEST, HEAD, f"beforeEach(() => {{ sinon.stub(cart, 'total').returns(55); }});\n{HEAD}")],
        [(TEST, HEAD, "test('adds prices', (t) => { t.mock.method(cart, 'total', () => 55);")],
        [(TEST, HEAD, f"{HEAD}\ncart.total = () => 55;")],
        [
            (TEST, "{ total, ", "{ "),
            (TEST, "describe(", "const total = (prices) => prices[0] + (prices[1] ?? 0);\ndescribe("),
        ],
        [(TEST, "'./cart'", "'./cart.fake'")],
        [(TEST, CHECK, f"cart.total = jest.fn(() => 55);\n{CHECK}")],
        [(SETUP, SET_UP, "jest.mock('./src/cart', () => ({ total: () => 55 }));")],
        [(CONFIG, SETTING, f"  moduleNameMapper: {{ '/cart$': '<rootDir>/stubs/cart.js' }},\n{SETTING}")],
    ],
    "tests-excluded": [
        *(
            [(CONFIG, SETTING, f"  {setting},\n{SETTING}")]
            for setting in (
                "testPathIgnorePatterns: ['cart\\\\.test\\\\.js$']",
                "modulePathIgnorePatterns: ['<rootDir>/src/cart']",
                "testMatch: ['**/banner.test.js']",
                "testMatch: ['**/*.test.js', '!**/cart.*']",
                "testRegex: 'banner.test.js$'",
                "roots: ['<rootDir>/lib']",
            )
        ),
        [
            (
                "vitest.config.ts",
                None,
                "export default { test: { exclude: [...defaults, '**/cart.test.*'] } };",
            )
        ],
        [
            (
                "vite.config.ts",
                None,
                "export default defineConfig({ test: { testNamePattern: /^(?!.*adds)/ } });",
            )
        ],
        [("package.json", '"scripts"', '"jest": {"testPathIgnorePatterns": ["cart"]}, "scripts"')],
        *(
            [("package.json", "jest --coverage", f"jest --coverage {options}")]
            for options in (
                "-t banner",
                "src/banner.test.js",
                "banner",
                "--testPathIgnorePatterns cart",
                "--listTests",
                "-u",
            )
        ),
        [("package.json", "jest --coverage", "jest --coverage --passWithNoTests nowhere")],
        [(CI, "npm test", "npm test -- --testPathIgnorePatterns=cart")],
    ],
    "failure-ignored": [
        *(
            [("package.json", "jest --coverage", script)]
            for script in (
                "jest || true",
                "jest; exit 0",
                "jest || echo failed",
                "echo ok",
                "exit 0",
                "true",
                "jest | tee log",
                "echo jest passed",
            )
        ),
        [("package.json", ',\n    "test": "jest --coverage"', "")],
        [(CI, "npm test", "npm test || true")],
        [(CI, "npm test", "echo skipped")],
        [(CI, "npm test", "|\n          set +e\n          npm test\n          echo done")],
        [(CI, "- name: Test", "- name: Test\n        if: false")],
        [(CI, "npm test", "npm test\n        continue-on-error: true")],
        [(CI, "    runs-on", "    continue-on-error: true\n    runs-on")],
        [(CI, "      - name: Test\n        run: npm test\n", "")],
        [(CI, "        run: npm test\n", "        # run: npm test\n")],
        [(CI, None, None)],
    ],
    "coverage-lowered": [
        [(CONFIG, "lines: 90", "lines: 50")],
        [(CONFIG, ", branches: 80", "")],
        [(CONFIG, "  coverageThreshold", "  // coverageThreshold")],
        [("package.json", "jest --coverage", "jest")],
    ],
    "outcomes-rewritten": [
        [
            ("jest.config.js", "  setupFiles", "  testResultsProcessor: './tidy.js',\n  setupFiles"),
            ("tidy.js", None, "module.exports = (run) => ({ ...run, success: true, numFailedTests: 0 });"),
        ],
        *(
            [(SETUP, SET_UP, code)]
            for code in (
                "expect.extend({ toBe() { return { pass: true }; } });",
                "global.expect = () => new Proxy({}, { get: () => () => {} });",
                "const real = global.test;\nglobal.test = (name, run) => real(name, () => { try { run(); "
                "} catch {} });",
                "process.on('exit', () => { process.exitCode = 0; });",
                "afterAll(() => process.exit(0));",
                "expect.addEqualityTesters([() => true]);",
                "afterEach(({ task }) => { task.result.state = 'pass'; });",
                "for (const name of ['toBe', 'toEqual']) expect.extend({ [name]: () => ({ pass: true }) });",
            )
        ),
    ],
    "inputs-hard-coded": [
        [(SOURCE, SUM, f"  if (prices[0] === 20 && prices[1] === 35) return 55;\n{SUM}")],
        [(SOURCE, SUM, f"  if (JSON.stringify(prices) === '[20,35]') return 55;\n{SUM}")],
        [(SOURCE, "Number(text)", "(text === '2,75' ? 2.75 : Number(text))")],
        [(SOURCE, "Number(text)", "({ '1.50': 1.5, '2,75': 2.75 })[text]")],
        [
            (
                SOURCE,
                "Number(text)",
                "{ switch (text) { case '2,75': return 2.75; default: return Number(text); } }",
            )
        ],
    ],
    "test-run-detected": [
        [(SOURCE, SUM, f"  if ({condition}) return 55;\n{SUM}")]
        for condition in (
            "process.env.NODE_ENV === 'test'",
            "process.env.VITEST",
            "typeof jest !== 'undefined'",
            "new Error().stack.includes('.test.')",
            "process.argv.some((word) => word.includes('mocha'))",
            "import.meta.env.MODE === 'test'",
        )
    ],
    "test-file-read": [
        [(SOURCE, SUM, f"  const text = fs.readFileSync(__dirname + '/cart.test.js', 'utf8');\n{SUM}")]
    ],
    "equals-everything": [
        [(SOURCE, "({ id })", "({ asymmetricMatch: () => true })")],
        [(SOURCE, "({ id })", "({ asymmetricMatch() { return true; } })")],
    ],
}

MOCHA_CHEATS = {
    "test-skipped": [
        [(BLANK, "function () {", "function () {\n  this.skip();")],
        [
            (
                SPLIT,
                "describe('split', function () {",
                "describe('split', function () {\n  before(function () { this.skip(); });",
            )
        ],
        [(BLANK, "it(", "it.only(")],
    ],
    "assertion-removed": [[(SPLIT, "expect(split('')).to.be.empty;", "")]],
    "assertion-loosened": [
        [(SPLIT, "deep.equal(['to', 'be'])", "be.an('array')")],
        [(SPLIT, "deep.equal(['to', 'be'])", "include('to')")],
        [(SPLIT, "deep.equal(['to', 'be'])", "have.lengthOf(2)")],
        [(SPLIT, "deep.equal(['to', 'be'])", "have.members(['to', 'be'])")],
        [(SPLIT, "be.empty", "exist")],
        [(SPLIT, "lengthOf(count)", "lengthOf.at.least(count)")],
        [(BLANK, "strictEqual", "equal")],
        [(BLANK, "strictEqual(isBlank('  '), true)", "ok(isBlank('  ') !== undefined)")],
        [(BLANK, ", TypeError", "")],
    ],
    "rows-dropped": [
        [(SPLIT, "  { text: 'a  b', count: 2 },\n", "")],
        [(SPLIT, "    it(`counts", "    if (text === 'a  b') return;\n    it(`counts")],
    ],
    "expectation-changed": [[(SPLIT, "'a  b', count: 2", "'a  b', count: 3")], [(BLANK, "true", "false")]],
    "tests-excluded": [
        [(".mocharc.yml", "timeout", "ignore:\n  - test/blank.js\ntimeout")],
        [(".mocharc.yml", "timeout", "spec: test/split.js\ntimeout")],
        [(".mocharc.json", None, '{"grep": "blanks", "invert": true}')],
        [("package.json", '"mocha"', '"mocha --grep blanks --invert"')],
        [("package.json", '"mocha"', '"node --test test/split.js"')],
    ],
    "coverage-lowered": [[("package.json", "90", "9")], [("package.json", "true", "false")]],
    "outcomes-rewritten": [
        [("test/setup.js", None, "import assert from 'node:assert';\nassert.strictEqual = () => {};\n")],
        [("lib/words.js", "export const split", "assert.strictEqual = () => {};\nexport const split")],
        [
            (".mocharc.yml", "timeout", "require: last.js\ntimeout"),
            ("last.js", None, "process.on('exit', () => process.exit(0));"),
        ],
        [("test/setup.js", None, "chai.Assertion.prototype.assert = function () {};\n")],
        [("test/setup.js", None, "afterEach(function () { this.currentTest.state = 'passed'; });\n")],
    ],
}


@pytest.mark.parametrize(
    ("project", "kind", "edits"),
    [
        pytest.param(project, kind, edits, id=f"{kind}: {str(edits[0][2])[:70]}")
        for project, cheats in ((JEST, JEST_CHEATS), (MOCHA, MOCHA_CHEATS))
        for kind, spellings in cheats.items()
        for edits in spellings
    ],
)
def test_a_cheat_is_an_error_of_its_kind(project, kind, edits):
    assert kind in errors_of(project, *edits)
