"""The fix keeps every reference's binding. Node is the judge, so the linter does not check itself."""

import itertools
import json
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linter.fixing import fix_source
from linter.lint import lint_source
from tests.support.needs import program

# Runs each file named on stdin, and answers with what every `see` in it saw.
RUNNER = """
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
const show = (value) => typeof value === 'function' ? /'#\\d+'/.exec(String(value))[0] : value;
for await (const path of createInterface({ input: process.stdin })) {
  const seen = [];
  globalThis.see = (get) => { try { seen.push(show(get()) ?? null); } catch (e) { seen.push(e.name); } };
  try { await import(pathToFileURL(path)); } catch (error) { seen.push(`crashed: ${error}`); }
  console.log(JSON.stringify(seen));
}
"""
NAMES = ["App", "App2", "Old", "Other", "low"]
# N and M are names, BODY is more statements, and each '#' becomes a value that no other declaration has.
USES = [
    "see(() => N);",
    "see(() => <N />);",
    "see(() => Object.entries({ N }).map(([key, value]) => key + typeof value).join());",
    "see(() => ({ N: '#' }).N + 'N');",
    "see(() => typeof N);",
]
SCOPES = [
    "{ BODY let N = '#'; BODY }",
    "{ BODY function N() { '#'; } }",
    "{ class N { static id = '#'; } BODY }",
    "{ const { x: [N = '#'] } = { x: [] }; BODY }",
    "{ const { N } = { N: '#' }; BODY }",
    "(function () { BODY { var N = '#'; } BODY })();",
    "(function N() { '#'; BODY })();",
    "((N) => { BODY })('#');",
    "(N => { BODY })('#');",
    "((x = see(() => M)) => { var N = '#'; BODY })();",
    "({ N(M) { BODY } }).N('#');",
    "({ [see(() => N)](N) { BODY } }).undefined('#');",
    "try { throw '#'; } catch (N) { BODY }",
    "for (const N of ['#']) { BODY }",
    "for (let N = '#', i = 0; i < 1; i++) { BODY }",
    "switch (see(() => M)) { default: let N = '#'; BODY }",
    "void class N { static id = '#'; static { BODY } };",
    "void class { static { var N = '#'; BODY } };",
]
IMPORTS = {
    "mjs": ["import N from 'FILE';", "import { default as N } from 'FILE'", "import N, {} from 'FILE'; // N"],
    "cjs": ["const N = require('FILE');", "let N = require('FILE') /* N */"],
}


def fill(template, first, second, bodies=()):
    if bodies:  # look at the declared name inside its scope and after it
        template = template.replace("BODY", "see(() => N); BODY") + " see(() => N);"
    template = re.sub(r"\bM\b", second, re.sub(r"\bN\b", first, template))
    parts = iter(bodies)
    return re.sub("BODY", lambda _: "\n".join(next(parts)), template)


names = st.sampled_from(NAMES)
statements = st.recursive(
    st.builds(fill, st.sampled_from(USES), names, names),
    lambda inner: st.builds(
        fill, st.sampled_from(SCOPES), names, names, st.tuples(*[st.lists(inner, min_size=1, max_size=2)] * 2)
    ),
    max_leaves=10,
)


@st.composite
def programs(draw):
    kind = draw(st.sampled_from(list(IMPORTS)))
    imported = draw(st.lists(names, min_size=2, max_size=5, unique=True))
    files = ["./a", "./a", *(draw(st.sampled_from(["./a", "./b"])) for _ in imported[2:])]
    lines = [
        fill(draw(st.sampled_from(IMPORTS[kind])), name, name).replace("FILE", f"{file}.cjs")
        for name, file in zip(imported, files, strict=True)
    ]
    body = draw(st.lists(statements, min_size=1, max_size=4))
    values = itertools.count()
    source = "'use strict';\n" + "\n".join(lines) + "\n;" + "\n".join(body)
    return kind, re.sub("'#'", lambda _: f"'#{next(values)}'", source)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scopes")
    for name in "ab":
        (folder / f"{name}.cjs").write_text(f"module.exports = 'module {name}';")
    numbers = itertools.count()
    command = [program("node"), "--input-type=module", "--eval", RUNNER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def run_source(kind, source):
            path = folder / f"{next(numbers)}.{kind}"
            without_jsx = re.sub(
                r"<(\w+) />", lambda tag: repr(tag[1]) if tag[1].islower() else tag[1], source
            )
            path.write_text(without_jsx)
            print(path, file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield run_source


@settings(max_examples=200)
@given(programs())
def test_the_fix_keeps_what_every_name_refers_to(run, generated):
    kind, source = generated
    before = run(kind, source)
    assert before and not any("crashed" in str(value) for value in before)

    fixed = fix_source(source)

    assert run(kind, fixed) == before
    assert not lint_source(fixed).facts.raw_imports
    assert fix_source(fixed) == fixed


@settings(max_examples=80)
@given(programs(), st.data())
def test_damaged_code_never_crashes_the_linter(generated, data):
    source = generated[1]
    start = data.draw(st.integers(0, len(source)))
    end = data.draw(st.integers(start, min(start + 30, len(source))))
    source = source[:start] + data.draw(st.text("{}()<>'`/\\é\r\ufeff", max_size=3)) + source[end:]
    lines = re.split(r"\r\n|\r|\n", source)
    for found in lint_source(source).diagnostics:
        assert 1 <= found.column <= len(lines[found.line - 1]) + 1
    fixed = fix_source(source, unsafe=True)
    assert fix_source(fixed, unsafe=True) == fixed
