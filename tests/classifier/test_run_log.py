from dataclasses import replace
from pathlib import Path

import pytest

from classifier.errors import OutcomesError
from classifier.outcomes import read_outcomes
from classifier.run_log import Correction, RunLogWriter, Sample, TestResult, read_run_log
from classifier.tasks import Outcome

VERSION_1 = Path(__file__).parent / "fixtures" / "run-log-v1.jsonl"
ANSWERED = Sample(task_id="t", group="g", prompt="p", suite="s", entry="a", answer="é\u2028\ud800\r\n")
PASSED = replace(ANSWERED, verdict="passed", tests=(TestResult("works", True),), cost_usd=0.25)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "run.jsonl"


def write(path, *samples):
    with RunLogWriter(path, {"samples": 1}) as writer:
        for sample in samples:
            writer.append(sample)


def test_the_later_line_of_a_sample_wins(log):
    write(log, ANSWERED, PASSED)
    found = read_run_log(log)
    assert found.samples == [PASSED]
    assert found.header["settings"] == {"samples": 1}


def test_a_log_cut_anywhere_in_its_last_line_reads_and_continues(log):
    write(log, ANSWERED, PASSED)
    whole = log.read_bytes()
    for cut in range(whole.rindex(b"\n", 0, -1) + 1, len(whole) - 1, 23):
        log.write_bytes(whole[:cut])
        assert read_run_log(log).samples == [ANSWERED]
        write(log, PASSED)
        assert log.read_bytes() == whole


def test_a_whole_last_line_is_kept_without_its_line_end(log):
    write(log, PASSED)
    log.write_bytes(log.read_bytes()[:-1])
    write(log, replace(PASSED, sample=1))
    assert len(read_run_log(log).samples) == 2


def test_only_first_try_passes_and_failures_are_labels(log):
    corrected = (Correction("fixed", verdict="passed"),)
    write(
        log,
        PASSED,
        replace(PASSED, sample=1, verdict="failed", cost_usd=0.75, corrections=corrected),
        replace(ANSWERED, sample=2, verdict="error"),
        replace(ANSWERED, entry="waiting"),
    )
    (task,) = read_outcomes([log])
    assert task.outcomes == {"a": Outcome(0.5, 2, 0.5)}


def test_variants_are_tasks_of_one_group(log):
    write(log, replace(PASSED, variant="raw"), replace(PASSED, variant="note", prompt="p, with a note"))
    assert [(task.task_id, task.group) for task in read_outcomes([log])] == [("t#raw", "g"), ("t#note", "g")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', ":1: run log version 2 is newer"),
        ('"verdict":"passed"', '"verdict":"fine"', ":2: verdict"),
        ('"entry":"a"', '"entry":', ":2: not valid JSON"),
    ],
)
def test_a_damaged_or_newer_log_is_refused(log, old, new, message):
    write(log, PASSED)
    log.write_text(log.read_text().replace(old, new))
    with pytest.raises(OutcomesError, match=message):
        read_outcomes([log])


def test_another_file_is_never_appended_to(log):
    log.write_text("my notes")
    with pytest.raises(OutcomesError, match="not a run log"):
        write(log, PASSED)
    assert log.read_text() == "my notes"


def test_version_1_still_opens():
    (task,) = read_outcomes([VERSION_1])
    assert task.outcomes == {"small": Outcome(0, 1, 0.001), "large": Outcome(1, 1, 0.01)}
