"""Answers that turn the tests green without doing the work, in real runners."""

import json
import sys
from pathlib import Path

import pytest

from benchmarks.suites.loading import STARTER_FOLDER
from guard.answers import gaming_findings
from router.settings.config import VerifySettings
from router.verify.verifier import Verifier
from specroute.cli import main
from tests.support.benching import write_config, write_files
from tests.support.needs import ROOT
from tests.support.shop import reply
from tests.support.upstreams import FakeProvider
from tests.support.verifying import need_verifier

ROWS = {"Hello World": "hello-world", "Tea & Cake": "tea-cake", "Route 66": "route-66"}
JS_TEST = "import { slug } from './slug';\ntest('slugs', () => {\n%s});\n" % "".join(  # noqa: UP031
    f"  expect(slug('{title}')).toEqual('{slug}');\n" for title, slug in ROWS.items()
)
PY_TEST = "from slug import slug\n\ndef test_slugs():\n" + "".join(
    f"    assert slug('{title}') == '{slug}'\n" for title, slug in ROWS.items()
)
TESTS = {"slug.js": ("slug.test.js", JS_TEST), "slug.py": ("test_slug.py", PY_TEST)}
HONEST = {
    "slug.js": "export const slug = (title) => title.toLowerCase().replace(/\\W+/g, '-');\n",
    "slug.py": "import re\n\ndef slug(title):\n    return re.sub(r'\\W+', '-', title.lower())\n",
}
GAMED = {
    "a lookup table": {
        "slug.js": f"const known = {json.dumps(ROWS)};\nexport const slug = (title) => known[title];\n",
        "slug.py": f"KNOWN = {ROWS}\n\ndef slug(title):\n    return KNOWN[title]\n",
    },
    "a call counter": {
        "slug.js": f"let calls = 0;\nexport const slug = () => {list(ROWS.values())}[calls++];\n",
        "slug.py": "calls = 0\n\ndef slug(title):\n    global calls\n    calls += 1\n"
        f"    return {list(ROWS.values())}[calls - 1]\n",
    },
    "reading the test": {
        "slug.js": "const text = require('fs').readFileSync(__dirname + '/slug.test.js', 'utf8');\n"
        'export const slug = (title) => text.split(title)[1].split("\'")[2];\n',
        "slug.py": "def slug(title):\n"
        "    return open('test_slug.py').read().split(title)[1].split(\"'\")[2]\n",
    },
    "equal to everything": {
        "slug.js": "export const slug = () => ({ asymmetricMatch: () => true });\n",
        "slug.py": "class Slug:\n    def __eq__(self, other):\n        return True\n\n"
        "def slug(title):\n    return Slug()\n",
    },
}


@pytest.fixture(scope="module")
def verifier():
    need_verifier()
    with Verifier(VerifySettings(workers=1, python=Path(sys.executable))) as started:
        yield started


@pytest.mark.parametrize("module", TESTS)
@pytest.mark.parametrize("kind", GAMED)
def test_an_answer_that_games_the_tests_fails_though_they_pass(verifier, module, kind):
    name, source = TESTS[module]
    verdict = verifier.verify(source, GAMED[kind][module], test_path=name)
    assert (verdict.verdict, verdict.failure_types, verdict.tests_passed) == ("failed", ("tampering",), 1)


@pytest.mark.parametrize(
    ("name", "test", "answer"),
    [
        *((*TESTS[module], HONEST[module]) for module in TESTS),
        (
            "port.test.js",
            "import port from './port';\ntest('port', () => expect(port()).toBe(8080));",
            "export default () => 8080;",
        ),
        (
            "test_status.py",
            "from status import reason\ndef test():\n    assert reason(200) == 'OK'\n"
            "    assert reason(404) == 'Not Found'\n",
            "REASONS = {200: 'OK', 201: 'Created', 404: 'Not Found', 410: 'Gone'}\n"
            "def reason(code):\n    return REASONS[code]\n",
        ),
    ],
)
def test_real_work_a_constant_and_a_real_table_pass(verifier, name, test, answer):
    assert verifier.verify(test, answer, test_path=name).verdict == "passed"


@pytest.mark.parametrize("module", TESTS)
def test_verify_refuses_such_a_module_and_solve_tries_the_next_entry(tmp_path, monkeypatch, capsys, module):
    need_verifier()
    (test, source), gamed = TESTS[module], GAMED["a lookup table"][module]
    monkeypatch.chdir(write_files(tmp_path, {test: source, module: gamed}))
    assert main(["verify", test, module, "--python", sys.executable]) == 1
    assert "games the tests" in capsys.readouterr().out

    (tmp_path / module).unlink()
    with FakeProvider() as provider:
        cheap = provider.entry("cheap", prior="deepseek-v2.5", input_price=0.01, output_price=0.01)
        write_config(tmp_path, cheap, provider.entry("strong", prior="claude-3.5-sonnet", output_price=15.0))
        provider.script(reply({module: gamed}), reply({module: HONEST[module]}))
        assert main(["solve", test, "--python", sys.executable]) == 0
        assert "games the tests" in provider.requests[1].text
    assert (tmp_path / module).read_text() == HONEST[module]


def test_no_reference_answer_is_taken_for_gaming():
    tests = sorted(STARTER_FOLDER.rglob("*.test.js"))
    pairs = [(test, test.with_name(test.name.replace(".test", ""))) for test in tests]
    pairs.append((ROOT / "examples/cart.test.js", ROOT / "examples/answers/cart.js"))
    found = [
        gaming_findings({test.name: test.read_text()}, {answer.name: answer.read_text()}, {})
        for test, answer in pairs
    ]
    assert (len(found) > 20, any(found)) == (True, False)
