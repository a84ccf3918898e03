import re
import subprocess
import sys

import pytest

import specroute
from tests.support.needs import ROOT, program


def test_every_export_is_there_and_documented():
    page = (ROOT / "docs/python.md").read_text()
    for name in specroute.__all__:
        assert getattr(specroute, name).__name__ == name
        assert f"`{name}" in page
    with pytest.raises(AttributeError, match="no_such_name"):
        specroute.no_such_name  # noqa: B018


def test_importing_the_package_loads_nothing_else():
    script = "import sys, specroute; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"linter", "classifier", "router"} & set(loaded.split())


def test_the_documented_example_runs(monkeypatch, capsys):
    program("bwrap"), program("npm")
    monkeypatch.chdir(ROOT)
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec(example, {})
    finding, fixed, decision, verdict = capsys.readouterr().out.splitlines()
    assert (finding, fixed, verdict) == ("duplicate-default-import", "True", "passed")
    assert decision in ("claude", "reasoning", "cheap")
