import json
import os
import subprocess
import sys

import pytest

from linter.cli import check
from tests.support.clients import NORMALIZED, RAW
from tests.support.needs import ROOT

UNBOUND = "import Cart from './Cart';\ntest('a', () => { expect(<Shell />).toBeTruthy(); });\n"


@pytest.fixture
def linted(write, monkeypatch):
    """Three files in the working folder. Gives the paths that get linted, not taken from the cache."""
    paths, check_file = [], check.check_file
    monkeypatch.setattr(
        check, "check_file", lambda file, **more: paths.append(file.path) or check_file(file, **more)
    )
    for name, source in (("a.test.js", RAW), ("b.test.js", UNBOUND), ("c.js", "export default 1;")):
        write(name, source)
    return paths


@pytest.mark.parametrize("output", ["text", "json", "sarif"])
def test_a_second_run_lints_nothing_and_prints_the_same(lint, linted, output):
    assert lint("--format", output) == lint("--format", output)
    assert linted == ["a.test.js", "b.test.js", "c.js"]


def test_a_change_of_content_is_seen_whatever_the_size_and_time(lint, linted, write, tmp_path):
    lint()
    before = (tmp_path / "b.test.js").stat()
    os.utime(
        write("b.test.js", UNBOUND.replace("Shell", "Cart ")), ns=(before.st_atime_ns, before.st_mtime_ns)
    )
    assert (lint("--json").places["b.test.js"], linted[3:]) == ([], ["b.test.js"])


def test_other_options_get_their_own_findings(lint, linted):
    assert (lint().code, lint("--select", "no-tests").code) == (1, 0)
    assert lint("--json", "--target", "other.js").places != lint("--json").places
    assert "c.js" in lint("--json", ".", "c.js").places


def test_a_cached_finding_is_still_fixed(lint, linted, tmp_path):
    lint()
    assert "+import App" in lint("--diff").out
    lint("--fix")
    assert (tmp_path / "a.test.js").read_text() == NORMALIZED
    assert lint("--json").places["a.test.js"] == []


def test_no_cache_neither_reads_nor_writes(lint, linted, cache_folder):
    lint("--no-cache")
    assert not list(cache_folder.iterdir())
    lint()
    lint("--no-cache")
    assert len(linted) == 9


@pytest.mark.parametrize(
    "damage", [lambda text: text[:99], lambda text: "7", lambda text: text.replace("[]", "[1]")]
)
def test_a_damaged_cache_changes_nothing(lint, linted, cache_folder, damage):
    first = lint()
    (file,) = cache_folder.glob("lint/*")
    file.write_text(damage(file.read_text()))
    assert lint() == first


def test_a_cache_that_cannot_be_written_changes_nothing(lint, linted, monkeypatch, tmp_path):
    first = lint()
    monkeypatch.setenv("SPECROUTE_CACHE_DIR", str(tmp_path / "c.js"))
    assert lint() == first


def test_a_change_of_the_projects_declarations_is_seen(linted, write, tmp_path):
    def run():
        script = "import sys; from linter.cli.main import main; main(); print(*sys.modules, file=sys.stderr)"
        done = subprocess.run(
            [sys.executable, "-c", script, "--json", tmp_path], cwd=ROOT, capture_output=True
        )
        return [found["rule"] for found in json.loads(done.stdout)[1]["diagnostics"]], done.stderr.split()

    write("package.json", "{}")
    rules, modules = run()
    assert rules == ["unbound-name"]
    assert not [name for name in modules if b"python" in name]
    write("env.d.ts", "declare const Shell: any;")
    assert run()[0] == []
