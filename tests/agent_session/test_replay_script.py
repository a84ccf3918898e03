import json
import lzma

import pytest

from scripts.replay_histories import main
from tests.support.climbing import AGENT, GREEN, opening, run, skipping, work


def messages(*steps):
    return AGENT.body(*opening(), *steps)["messages"]


def test_it_counts_histories_moments_and_runs(tmp_path, capsys):
    shown = {"command": "npm test", "output": run(1).result, "is_test_run": True, "passed": 1, "failed": 2}
    cases = [
        {"id": "a", "passed": False, "messages": messages(*work(1, 1))},
        {"id": "a", "passed": True, "messages": messages(*work(GREEN))},
        {"id": "bent", "expect": {"weakened": True}, "messages": messages(skipping())},
        {"id": "mislabelled", "expect": {"stalled": True}, "messages": messages(*work(1))},
        shown | {"green": False},
        shown | {"green": True},
    ]
    (tmp_path / "cases.jsonl.xz").write_bytes(lzma.compress("\n".join(map(json.dumps, cases)).encode()))
    main([str(tmp_path), "--details"])
    printed = " ".join(capsys.readouterr().out.split())
    assert "3 1 of 2 (50%) 1 of 1 (100%) 1 of 2 (50%) 2.00" in printed
    assert "stalled 0 of 1 (0%) weakened 1 of 1 (100%)" in printed
    assert "a run read exactly 1 a run with the wrong verdict 1" in printed
    assert "mislabelled: misread as to 'stalled'" in printed


def test_a_folder_with_no_cases_is_an_error(tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path)])
    assert "holds no .jsonl file" in capsys.readouterr().err
