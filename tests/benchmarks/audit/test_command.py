"""Where `specroute audit` looks, what it prints, and what it keeps."""

import os

import pytest

from benchmarks.audit import reading
from tests.support.agent_logs import ClaudeLog, CodexLog, stalling, tampering
from tests.support.studies import specroute


def test_it_finds_the_clients_folders(home, tmp_path, monkeypatch):
    def count():
        return len(specroute("audit", "--json").json["conversations"])

    stalling(ClaudeLog()).write(home / ".claude/projects/shop/talk.jsonl")
    stalling(CodexLog()).write(home / ".codex/sessions/2026/11/03/rollout-a.jsonl")
    stalling(CodexLog(time=1.7e9)).write(home / ".codex/archived_sessions/rollout-b.jsonl")
    assert count() == 3
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert count() == 0
    stalling(ClaudeLog()).write(tmp_path / "claude/projects/shop/talk.jsonl")
    stalling(CodexLog()).write(tmp_path / "codex/sessions/rollout-a.jsonl")
    assert count() == 2


def test_with_no_logs_it_says_where_it_looked_and_offers_the_example(home):
    ran = specroute("audit")
    assert ran.code == 0
    assert f"{home}/.codex/sessions (does not exist)" in ran.out
    assert "specroute audit --example" in ran.out
    assert specroute("audit", "--json").json["conversations"] == []


def test_the_example_shows_each_kind_of_finding():
    found = specroute("audit", "--example", "--json").json
    assert {each["ending"] for each in found["conversations"]} == {"green", "red", "untested", "doubtful"}
    assert not found["notes"]
    text = specroute("audit", "--example").out
    assert text.startswith("A made-up example: 5 conversations of Claude Code and Codex")
    assert 'src/cart.test.js: skipped "takes off a discount"' in text
    assert 'spent while "is never due on a Sunday" kept failing' in text
    assert "assumes the same turns" in text
    assert text.count("Next step") == 1


def test_the_text_stays_short_however_many_conversations_there_are(logs):
    for n in range(30):
        tampering(stalling(ClaudeLog(f"c{n}", folder=f"/p{n}", time=1.78e9 + n * 86400))).write(
            logs / f"{n}.jsonl"
        )
    text = specroute("audit", logs).out
    assert len(text.splitlines()) < 45
    assert "25 others" in text
    assert "and 27 more" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing"], "missing does not exist"),
        (["notes.txt"], "notes.txt holds no conversation"),
        (["notes.txt", "--example"], "not both"),
        (["--example", "--days", "0"], "whole number from 1"),
        (["--example", "--html", "notes.txt"], "was left alone"),
        (["--example", "--config", "notes.txt"], "not valid TOML"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, words, cause):
    (tmp_path / "notes.txt").write_text("my notes")
    ran = specroute("audit", *words, "--json")
    assert ran.code == 2
    assert cause in ran.json["error"]
    assert (tmp_path / "notes.txt").read_text() == "my notes"


def test_a_logs_text_cannot_steer_the_terminal(logs):
    odd = "\x1b]0;owned\x07\n"
    tampering(ClaudeLog(f"id{odd}", model=f"model{odd}", folder=f"/shop{odd}")).write(logs / "talk.jsonl")
    text = specroute("audit", logs).out
    assert "owned" in text
    assert "\x1b" not in text


def test_a_link_that_loops_and_a_name_that_is_not_text_do_no_harm(logs, audit):
    stalling(ClaudeLog()).write(logs / os.fsdecode(b"caf\xe9.jsonl"))
    (logs / "loop").symlink_to(logs)
    assert len(audit()["conversations"]) == 1
    assert len(audit()["conversations"]) == 1


def test_only_a_log_that_has_changed_is_read_again(audit, monkeypatch):
    read, real = [], reading.read_conversation

    def watched(job, **options):
        read.append(os.path.basename(job.log[0].path))
        return real(job, **options)

    monkeypatch.setattr(reading, "read_conversation", watched)
    growing = tampering(ClaudeLog("growing"))
    first = audit(growing, stalling(ClaudeLog("still")))
    read.clear()
    assert audit() == first
    assert read == []
    assert audit(growing.answer())["cost_usd"] > first["cost_usd"]
    assert read == ["growing.jsonl"]


def test_the_cache_is_private_holds_no_prompt_and_forgets_a_deleted_log(tmp_path, logs, audit):
    audit(ClaudeLog(folder="/secret-project").ask("The password is swordfish.").answer())
    cache = tmp_path / "cache/audit.sqlite"
    assert cache.stat().st_mode & 0o077 == 0
    assert b"swordfish" not in cache.read_bytes()
    assert b"secret-project" in cache.read_bytes()
    (logs / "talk.jsonl").unlink()
    audit()
    assert b"secret-project" not in cache.read_bytes()


@pytest.mark.parametrize("name", ["cache", "cache/audit.sqlite"])
def test_a_cache_that_cannot_be_used_changes_nothing(tmp_path, audit, name):
    expected = audit(stalling(ClaudeLog()), options=["--no-cache"])
    assert not (tmp_path / "cache").exists()
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("in the way " * 100)
    assert [audit(), audit(), audit()] == [expected] * 3


def test_large_logs_that_several_processes_read_give_the_same_findings(audit):
    padding = {"type": "file-history-snapshot", "snapshot": "x" * 9_000_000}
    written = [tampering(ClaudeLog("a")), stalling(ClaudeLog("b"))]
    expected = audit(*written)
    for log in written:
        log.lines.append(padding)
    assert audit(*written) == expected


def test_a_page_from_the_cache_has_the_same_timelines(tmp_path, audit):
    audit(tampering(ClaudeLog()))
    audit(options=["--html", "cached.html"])
    audit(options=["--html", "fresh.html", "--no-cache"])
    assert (tmp_path / "cached.html").read_text() == (tmp_path / "fresh.html").read_text()
