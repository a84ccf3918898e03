"""Each call is counted once, whatever the client has done with its logs."""

import json
import tarfile
import time
from copy import deepcopy

import pytest

from agent_session.sources.log_lines import zstd
from tests.support.agent_logs import START, ClaudeLog, CodexLog, stalling, stamp
from tests.support.needs import shared_file
from tests.support.studies import specroute

OPUS, GPT = "claude-opus-4-6", "gpt-5.4"
TWO_CODEX_CALLS = {"calls": 2, "input": 2000, "cache_read": 41_000, "cache_write": 0, "output": 800}


def calls(found):
    return {
        each["id"]: sum(use["calls"] for use in each["usage"].values()) for each in found["conversations"]
    }


def test_published_logs_give_their_known_totals(logs, audit):
    with tarfile.open(shared_file("agent-logs/logs.tar.xz")) as archive:
        archive.extractall(logs, filter="data")
    known = json.loads((logs / "totals.json").read_text())["logs"]
    found = audit()
    assert {each["id"]: each["usage"] for each in found["conversations"]} == {
        log["session"]: log["totals"] for log in known
    }
    extra = [log.get("subagent_calls_only_in_progress_records_not_in_totals", {}) for log in known]
    assert found["only_in_progress_records"]["usage"] == {k: v for each in extra for k, v in each.items()}
    assert not any(found["passed_over"].values())


def test_a_message_counts_once_with_its_largest_figures(audit):
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Yes."}]
    log = ClaudeLog().ask("Hello").answer(*blocks)
    log.add("assistant", message={"id": "x", "model": "<synthetic>", "usage": {"input_tokens": 0}})
    found = audit(log)
    assert found["usage"] == {
        OPUS: {"calls": 1, "input": 10, "cache_read": 20_000, "cache_write": 1000, "output": 400}
    }
    assert found["cost_usd"] == pytest.approx((10 * 5 + 20_000 * 0.5 + 1000 * 6.25 + 400 * 25) / 1e6)
    assert found["cache_read_usd"] == pytest.approx(0.01)


def test_a_cache_write_for_an_hour_costs_twice_the_input(audit):
    found = audit(ClaudeLog().ask("Hello").answer(cache_creation={"ephemeral_1h_input_tokens": 600}))
    assert found["cache_write_usd"] == pytest.approx((400 * 6.25 + 600 * 10) / 1e6)


def test_compactions_and_advice_are_added_from_the_iterations(audit):
    steps = [
        {"type": "message", "input_tokens": 10, "output_tokens": 400},
        {"type": "compaction", "input_tokens": 5000, "output_tokens": 70},
        {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 900, "output_tokens": 30},
    ]
    usage = audit(ClaudeLog().ask("Hello").answer({"type": "text"}, {"type": "text"}, iterations=steps))[
        "usage"
    ]
    assert (usage[OPUS]["calls"], usage[OPUS]["input"], usage[OPUS]["output"]) == (1, 5010, 470)
    assert usage["claude-opus-5"]["input"] == 900


@pytest.mark.parametrize("place", ["talk/subagents", "talk/subagents/workflows/one", "."])
def test_a_subagents_file_belongs_to_its_parent(logs, audit, place):
    stalling(ClaudeLog(isSidechain=True, agentId="a1")).write(logs / place / "agent-a1.jsonl")
    (found,) = audit(ClaudeLog().ask("Hello").answer())["conversations"]
    assert (found["id"], found["usage"][OPUS]["calls"], found["test_runs"], found["stalls"]) == (
        "talk",
        7,
        3,
        1,
    )


def test_a_conversations_file_brings_its_subagents(logs):
    agent = ClaudeLog(agentId="a1").ask("Look").answer().write(logs / "talk/subagents/agent-a1.jsonl")
    main = ClaudeLog().ask("Hello").answer().write(logs / "talk.jsonl")
    for paths, count in (([main], 2), ([main, agent, logs], 2), ([agent], 1)):
        assert calls(specroute("audit", *paths, "--json").json) == {"talk": count}


def test_progress_records_are_shown_apart_unless_the_subagent_has_a_file(logs, audit):
    main, agent = ClaudeLog().ask("Hello").answer(), stalling(ClaudeLog(agentId="a1"))
    for line in agent.lines:
        main.add("progress", data={"type": "agent_progress", "agentId": "a1", "message": line})
    found = audit(main)
    assert (calls(found), found["only_in_progress_records"]["usage"][OPUS]["calls"]) == ({"talk": 1}, 6)
    assert found["conversations"][0]["test_runs"] == 3
    assert "6 more calls" in found["notes"][0]
    agent.write(logs / "talk/subagents/agent-a1.jsonl")
    found = audit()
    assert (calls(found), found["only_in_progress_records"]["usage"]) == ({"talk": 7}, {})
    assert found["conversations"][0]["test_runs"] == 3


@pytest.mark.parametrize("marks", [{}, {"sessionId": "a-fork"}])
def test_what_a_fork_copies_counts_in_the_original(audit, marks):
    original = stalling(ClaudeLog())
    fork = ClaudeLog("a-fork", time=original.time)
    fork.lines = [line | marks for line in original.lines]
    fork.ask("Now add a footer.").answer()
    for _ in ("cold", "cached"):
        found = audit(original, fork) if _ == "cold" else audit()
        assert calls(found) == {"talk": 6, "a-fork": 1}
        assert [(each["test_runs"], each["stalls"]) for each in found["conversations"]] == [(0, 0), (3, 1)]


def test_a_copy_with_larger_figures_wins(audit):
    original = ClaudeLog().ask("Hello").answer(output_tokens=2)
    fork = ClaudeLog("fork", time=original.time)
    fork.lines = deepcopy(original.lines)
    fork.lines[1]["message"]["usage"]["output_tokens"] = 300
    assert audit(original, fork.ask("More").answer())["usage"][OPUS]["output"] == 700


def test_lines_that_a_resumed_conversation_writes_again_count_once(audit):
    log = stalling(ClaudeLog())
    log.lines *= 2
    (found,) = audit(log)["conversations"]
    assert (found["usage"][OPUS]["calls"], found["test_runs"]) == (6, 3)


@pytest.mark.parametrize(
    "counts", [["total"], ["total", "total"], ["record"], ["record", "total"], ["total", "record"]]
)
def test_codex_counts_a_call_once_in_either_form(audit, counts):
    assert audit(CodexLog(counts=counts).ask("Hello").answer().answer())["usage"] == {GPT: TWO_CODEX_CALLS}


def test_a_codex_log_may_change_its_form_and_its_model(audit):
    log = CodexLog().ask("Hello").answer()
    log.counts, log.model = ["record", "total"], "gpt-5.3-codex"
    usage = audit(log.ask("More").answer())["usage"]
    assert {model: use["calls"] for model, use in usage.items()} == {GPT: 1, "gpt-5.3-codex": 1}


def test_codex_input_leaves_out_both_kinds_of_cache(audit):
    usage = {
        "input_tokens": 100,
        "cached_input_tokens": 60,
        "cache_write_input_tokens": 30,
        "output_tokens": 5,
    }
    found = audit(CodexLog().ask("Hello").add("token_usage_record", response_id="r", usage=usage))
    assert found["usage"][GPT] == {"calls": 1, "input": 10, "cache_read": 60, "cache_write": 30, "output": 5}


@pytest.mark.parametrize("counts", [["total"], ["record", "total"]])
@pytest.mark.parametrize("form", ["replay", "replay without turn ids", "total only"])
def test_a_codex_fork_counts_only_its_own_calls_even_without_its_parent(audit, counts, form):
    parent = stalling(CodexLog(counts=counts))
    if form == "replay without turn ids":
        del parent.lines[1]["payload"]["turn_id"]
    fork = parent.fork(replays=form != "total only").ask("Review it.")
    fork.add("event_msg", type="token_count", info={"total_token_usage": parent.total})
    (found,) = audit(fork.answer())["conversations"]
    assert found["usage"][GPT] == {
        "calls": 1,
        "input": 1000,
        "cache_read": 26_000,
        "cache_write": 0,
        "output": 400,
    }
    assert (found["id"], found["parent"], found["test_runs"], found["stalls"]) == (fork.id, parent.id, 0, 0)


def test_a_compressed_copy_of_a_log_adds_nothing(logs, audit):
    log = CodexLog().ask("Hello").answer().answer()
    plain = log.write(logs / "sessions/rollout.jsonl")
    (logs / "archived.jsonl.zst").write_bytes(zstd.compress(plain.read_bytes()))
    assert calls(audit()) == {log.id: 2}
    plain.unlink()
    assert audit()["usage"] == {GPT: TWO_CODEX_CALLS}


def test_a_model_with_no_price_is_not_free(logs, audit):
    found = audit(ClaudeLog(model="house-model").ask("Hello").answer(), CodexLog().ask("Hello").answer())
    assert found["unpriced_models"] == ["house-model"]
    assert found["by_model"]["house-model"]["cost_usd"] is None
    assert {each["cost_usd"] for each in found["conversations"]} == {None, found["cost_usd"]}
    assert list(found["policy_estimates"]) == ["codex"]
    assert "house-model unpriced" in specroute("audit", logs).out


def test_days_cuts_within_a_conversation(audit):
    log = stalling(ClaudeLog(time=time.time() - 5 * 86400))
    log.time = time.time() - 3600
    log.ask("Now add a footer.").answer()
    old = ClaudeLog("old", time=time.time() - 9 * 86400).ask("Hello").answer()
    (found,) = audit(log, old, options=["--days", 2])["conversations"]
    assert (found["usage"][OPUS]["calls"], found["test_runs"]) == (1, 0)
    assert calls(audit(options=["--days", 7])) == {"talk": 7}
    assert calls(audit()) == {"talk": 7, "old": 1}


def test_costs_are_split_by_project_and_day(audit):
    first = ClaudeLog("a", folder="/work/one").ask("Hello").answer()
    found = audit(
        first, ClaudeLog("b", folder="/work/two", time=START + 86400).ask("Hello").answer().answer()
    )
    assert {name: each["calls"] for name, each in found["by_project"].items()} == {
        "/work/one": 1,
        "/work/two": 2,
    }
    assert [each["calls"] for each in found["by_day"].values()] == [1, 2]


def test_odd_bytes_and_broken_lines_lose_nothing_else(logs, audit):
    log = ClaudeLog().ask("Hello").answer({"type": "text", "text": "cut \ud83d"}).answer()
    log.answer({"type": "text", "text": "BYTES"}).answer({"type": "text", "text": 7})
    log.lines += [{"type": "novelty", "timestamp": stamp(START)}, [1, 2]]
    path = log.write(logs / "talk.jsonl")
    data = path.read_bytes().replace(b"BYTES", b"\xff\xfe").replace(b"\n", b"\r\n\r\n")
    path.write_bytes(b"\xef\xbb\xbf" + data + b"[" * 100_000 + b'\n{"type":"assistant","mess')
    (logs / "notes.jsonl").write_text('{"hello": 1}\n')
    (logs / "damaged.jsonl.zst").write_bytes(b"not compressed")
    found = audit()
    assert calls(found) == {"talk": 4}
    skipped = found["passed_over"]
    assert (skipped["unreadable_files"], skipped["other_files"]) == (1, 1)
    assert skipped["broken_lines"] >= 1
    assert skipped["broken_lines"] + skipped["unknown_records"] == 5
    assert "Passed over" in found["notes"][-1]


def test_a_gateway_that_reuses_one_response_id_loses_no_call(audit):
    log = CodexLog(counts=["record"]).ask("Hello").answer().answer()
    for line in log.lines:
        line["payload"]["response_id"] = "resp_1"
    log.lines.append(log.lines[-1])
    assert audit(log)["usage"] == {GPT: TWO_CODEX_CALLS}


def test_codexs_faster_tier_costs_more(audit):
    fast = CodexLog(time=START + 999)
    fast.add("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "priority"})
    found = audit(CodexLog().ask("Hello").answer(), fast.ask("Hello").answer())
    dearer, usual = (each["cost_usd"] for each in found["conversations"])
    assert dearer == pytest.approx(2 * usual)
