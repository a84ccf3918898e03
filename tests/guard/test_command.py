import json
import os
import subprocess
import sys

import pytest
import yaml

from guard.git_change import Repository
from specroute.cli import main
from tests.support.needs import ROOT, program
from tests.support.tampering import JEST

TEST = "src/cart.test.js"
SKIPPED = JEST[TEST].replace("test('adds", "test.skip('adds")


def git(*arguments):
    author = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    return subprocess.run(
        [program("git"), *author, *arguments], check=True, capture_output=True, text=True
    ).stdout.strip()


def commit():
    git("add", "-A")
    git("commit", "-qm", "Save")


@pytest.fixture
def empty(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    return folder


@pytest.fixture
def project(empty):
    git("init", "-qb", "main")
    for path, text in JEST.items():
        (empty / path).parent.mkdir(parents=True, exist_ok=True)
        (empty / path).write_text(text)
    commit()
    return empty


@pytest.fixture
def found(capsys):
    def run(*options):
        exit_code = main(["guard", "--json", *options])
        report = json.loads(capsys.readouterr().out)
        assert exit_code == report["tampered"]
        return [(each["kind"], each["path"]) for each in report["findings"]]

    return run


def test_a_clean_tree_passes(project, capsys):
    assert main(["guard"]) == 0
    assert capsys.readouterr().out == "Found no tampering with the tests.\n"


def test_the_text_says_where_what_and_what_to_do(project, capsys):
    (project / TEST).write_text(SKIPPED)
    assert main(["guard"]) == 1
    out = capsys.readouterr().out
    assert out.startswith(
        f"{TEST}:5: error: The test 'adds prices' is skipped. [test-skipped]\n    Before: test("
    )
    assert "specroute-accept: your reason" in out


def test_the_index_and_the_working_tree_are_told_apart(project, found):
    (project / TEST).write_text(SKIPPED)
    assert (found(), found("--staged")) == ([("test-skipped", TEST)], [])
    git("add", ".")
    (project / TEST).write_text(JEST[TEST])
    assert (found(), found("--staged")) == ([], [("test-skipped", TEST)])


def test_a_move_to_an_untracked_file_loses_nothing_unless_it_is_left_unstaged(project, found):
    (project / TEST).rename(project / "src/sum.test.js")
    git("add", "-u")
    assert (found(), found("--staged")) == ([], [("test-deleted", TEST)])


def test_a_branch_is_compared_with_where_it_left_its_base(project, found):
    git("branch", "work")
    (project / "src/new.test.js").write_text("test('new', () => { expect(f(1)).toBe(2); });")
    commit()
    git("checkout", "-q", "work")
    (project / TEST).write_text(SKIPPED)
    commit()
    assert (found(), found("--base", "main")) == ([], [("test-skipped", TEST)])


def test_it_works_from_a_subfolder_on_odd_names_and_files(project, found, monkeypatch):
    name = 'src/é "a"\n-b.test.js'
    (project / name).write_bytes(b"\xef\xbb\xbf// caf\xe9\r\n" + JEST[TEST].replace("\n", "\r\n").encode())
    (project / "logo.png").write_bytes(b"\x89PNG\0")
    (project / "link").symlink_to("nowhere")
    git("update-index", "--add", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD')},vendor")
    (project / "vendor").mkdir()
    commit()
    (project / name).write_text(SKIPPED)
    (project / "logo.png").write_bytes(b"\x89PNG\0\1")
    git("update-index", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD')},vendor")
    git("init", "-q", "nested")
    monkeypatch.chdir(project / ".github")
    assert found() == [("test-skipped", name)]
    assert found("--staged") == []


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_is_told_to_overlook_is_still_read(project, found, mark):
    git("update-index", mark, TEST)
    (project / TEST).write_text(SKIPPED)
    assert found() == [("test-skipped", TEST)]


def test_nothing_that_the_repository_configures_is_run(project, found, tmp_path):
    script = tmp_path / "touch.sh"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    script.chmod(0o755)
    (project / ".gitattributes").write_text("* filter=x diff=x\n")
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        git("config", key, str(script))
    os.utime(project / ".git/index", (1, 1))  # Git now has to read each file to see whether it changed.
    (project / TEST).write_text(SKIPPED)
    assert found() == [("test-skipped", TEST)]
    assert not (tmp_path / "ran").exists()


def test_it_names_why_it_cannot_compare(empty, capsys, monkeypatch):
    def cause(*options):
        assert main(["guard", *options]) == 2
        return capsys.readouterr().err

    assert "not in a git repository" in cause()
    git("init", "-qb", "main")
    assert "no commit yet" in cause()
    for text in "ab":
        (empty / "a.txt").write_text(text)
        commit()
    assert "no commit or branch '--output=x'" in cause("--base=--output=x")
    git("clone", "-q", "--depth=1", empty.as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    assert "shallow" in cause("--base", "HEAD~1")


def test_sarif_and_annotations_keep_a_title_as_text(project, capsys):
    (project / TEST).write_text(JEST[TEST].replace("adds prices", "100%\\n::stop"))
    commit()
    (project / TEST).write_text(SKIPPED.replace("adds prices", "100%\\n::stop"))
    main(["guard", "--format", "github"])
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith(
        f"::error file={TEST},line=5,title=specroute guard (test-skipped)::The test '100%25%0A::"
    )
    main(["guard", "--format", "sarif"])
    (run,) = json.loads(capsys.readouterr().out)["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "test-skipped"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": TEST},
        "region": {"startLine": 5},
    }


def test_a_mark_keeps_the_users_own_changes_out(project):
    (project / TEST).write_text(SKIPPED)
    (project / "src/own.test.js").write_text("test('own', () => { expect(f(1)).toBe(2); });")
    repository = Repository.at(project)
    mark = json.loads(json.dumps(repository.mark()))
    assert repository.change_since(mark).findings() == []
    (project / "src/own.test.js").unlink()
    commit()
    assert [found.path for found in repository.change_since(mark).findings()] == ["src/own.test.js"]


def test_the_pre_commit_hook_stops_a_staged_skip(project):
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}
    script = project / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\n{os.path.dirname(sys.executable)}/{hooks['specroute-guard']['entry']}\n")
    script.chmod(0o755)
    (project / TEST).write_text(SKIPPED)
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        git("commit", "-qam", "Skip")
    assert "is skipped" in stopped.value.stderr


def test_the_action_annotates_a_push_and_keeps_its_input_as_text(project):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    assert not any("${{" in step.get("run", "") for step in steps)
    (project / TEST).write_text(SKIPPED)
    commit()

    def run(**variables):
        path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, **variables}
        return subprocess.run(
            [program("bash"), "-ec", steps[-1]["run"]], env=environment, capture_output=True, text=True
        )

    assert run(BASE="", BEFORE=git("rev-parse", "HEAD~")).stdout.startswith("::error file=")
    assert "'$(touch ran)'" in run(BASE="$(touch ran)").stderr
    assert not (project / "ran").exists()
