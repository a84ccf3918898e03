import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.errors import OutcomesError
from classifier.outcomes import read_outcomes, write_outcomes
from classifier.readers import lines
from classifier.tasks import Outcome, Task

PROMPT = 'Café, "quoted";\nsecond line'
TASKS = [
    Task("t1", "g1", PROMPT, {"small": Outcome(0.5), "gpt-4.1": Outcome(1)}),
    Task("t2", "g2", "plain", {"gpt-4.1": Outcome(0)}),
]
HEADER = ["task_id", "group", "prompt", "small", "gpt-4.1"]
ROWS = [["t1", "g1", PROMPT, "0.5", "1"], ["t2", "g2", "plain", "", "0"]]


def sheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


WIDE = sheet([HEADER, *ROWS])
JSON = json_lines(
    {
        "task_id": "t1",
        "group": "g1",
        "prompt": PROMPT,
        "outcomes": {"small": {"passed": 0.5}, "gpt-4.1": True},
    },
    {
        "task_id": "t2",
        "group": "g2",
        "prompt": "plain",
        "outcomes": {"small": None, "gpt-4.1": {"passed": 0}},
    },
)
SAME_TASKS = {
    "json": JSON,
    "json with NaN": JSON.replace("null", '{"passed": NaN}'),
    "json with other headings": JSON.replace("task_id", "Task ID").replace("passed", "Passed"),
    "json with blank lines": "\n" + JSON.replace("\n", "\r\n\r\n"),
    "csv": WIDE,
    "csv with CRLF in cells": WIDE.replace(";\n", ";\r\n"),
    "semicolons": "sep=;\n"
    + sheet(
        [HEADER, ["t1", "g1", PROMPT, "0,5", "WAHR"], ["t2", "g2", "plain", "#N/A", "FALSCH"]], delimiter=";"
    ),
    "tabs": sheet([HEADER, *ROWS], delimiter="\t"),
    "all quoted": sheet([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "title and empty rows": sheet([["Results, May"], [], HEADER, ROWS[0], [""] * 5, HEADER, ROWS[1]]),
    "index and empty columns": sheet([["", *HEADER, ""], ["0", *ROWS[0], ""], ["1", *ROWS[1], ""]]),
    "headings as typed": sheet([["Task ID", " Group", "PROMPT ", "small", "gpt-4.1.passed"], *ROWS]),
    "percentages": sheet([HEADER, ["t1", "g1", PROMPT, "50 %", "TRUE"], ["t2", "g2", "plain", "-", "fail"]]),
    "a row for each model": sheet(
        [
            ["task_id", "group", "prompt", "model", "passed"],
            ["t1", "g1", PROMPT, "small", "0.5"],
            ["t2", "g2", "plain", "gpt-4.1", "0"],
            ["t1", "", "", "gpt-4.1", "1"],
        ]
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "outcomes"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_outcomes([path])

    return read


@pytest.mark.parametrize("form", SAME_TASKS)
def test_every_layout_gives_the_same_tasks(read, form):
    assert read(SAME_TASKS[form]) == TASKS


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", [JSON, WIDE], ids=["json", "csv"])
def test_every_encoding_gives_the_same_tasks(read, text, encoding, pack):
    assert read(pack(text.encode(encoding))) == TASKS


def test_shift_jis_is_not_garbled(read):
    (task,) = read("prompt,a\nカートに商品を追加する,1\n".encode("shift_jis"))
    assert task.prompt == "カートに商品を追加する"


def test_too_much_text_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_BYTES", 100)
    with pytest.raises(OutcomesError, match="over 100 bytes"):
        read(gzip.compress(b"prompt,a\n" + b"x,1\n" * 50))


def test_runs_costs_and_other_columns(read):
    (task,) = read("prompt,a,a.runs,a cost_usd,difficulty,#year\nx,0.7,10,$0.25,1,2024\n")
    assert task.outcomes == {"a": Outcome(0.7, 10, 0.25)}
    assert task.extras == {"difficulty": "1", "#year": "2024"}


def test_a_column_of_remarks_is_no_model(read):
    tasks = read("prompt,a,author\nx,1,Ada\ny,0,Bo\n")
    assert [(list(task.outcomes), task.extras["author"]) for task in tasks] == [(["a"], "Ada"), (["a"], "Bo")]


def test_without_ids_each_prompt_is_a_task_and_its_repeats_are_pooled(read):
    first, second = read("prompt,a\nx,1\ny,1\nx,0\n")
    assert first.outcomes == {"a": Outcome(0.5, 2)}
    assert first.group == first.task_id != second.group


def test_files_are_joined_by_task_and_one_given_twice_counts_once(tmp_path):
    (tmp_path / "a.csv").write_text("id,prompt,a\n1,x,1\n")
    (tmp_path / "b.csv").write_text("id,prompt,b\n1,x,0\n")
    (task,) = read_outcomes(tmp_path / name for name in ("a.csv", "b.csv", "a.csv"))
    assert task.outcomes == {"a": Outcome(1), "b": Outcome(0)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WIDE + "t3,g,x,maybe,1\n", r":5: small: passed must be .*'maybe'"),
        (WIDE + "t3,g,x,1,7\n", r":5: gpt-4.1: passed must be"),
        (WIDE + "t3,g,x,y,1,1\n", ":5: 6 cells under 5 headings"),
        (WIDE + 't3,g,"never closed,1,1\nmore\n', ":5: a quote is unclosed"),
        (WIDE + "t3,g,,1,1\n", ":5: the prompt is empty"),
        (WIDE + "t2,g,other,1,1\n", ":5: task t2 has another prompt on line 4"),
        ("prompt,a,a\nx,1,1\n", ":1: the column 'a' appears twice"),
        ("prompt,passed\nx,1\n", ':1: .*needs a "model" column'),
        ("prompt,model,passed,runs\nx,a,1,0\n", ":2: a: runs must be"),
        ("prompt,model,passed,cost\nx,a,1,-1\n", ":2: a: cost_usd must be"),
        ("question,a\nx,1\n", ':1: .*"prompt" column'),
        ("No.,prompt,a\n1,x,1\n2,y,0\n", ":3: No.: .*start its heading with #"),
        ('[{"prompt": "x", "outcomes": {"a": 1}}]', ":1: this is a JSON array"),
        ('{\n  "prompt": "x"\n}\n', ":1: .*indented JSON"),
        ("prompt,a\n", "no task has a pass or a fail"),
        (JSON + '{"prompt": \n', ":3: not valid JSON"),
        (JSON + "[1]\n", ":3: expected one JSON object"),
        (JSON + '{"prompt": 1, "outcomes": {}}\n', ':3: "prompt" is missing'),
        (JSON + '{"prompt": "x"}\n', ':3: "outcomes" must be'),
        (JSON + '{"prompt": "x", "outcomes": {"a": {"score": 1}}}\n', ':3: a: the outcome has no "passed"'),
        (JSON + "[" * 100_000 + "\n", ":3: the JSON is nested too deeply"),
        ("\n", "the file is empty"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (b"\x7fELF\x02\x01\x00\x00", ":1: binary data"),
        (gzip.compress(JSON.encode())[:-12], "gzip file is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_bad_input_is_named_by_file_and_line(read, content, message):
    with pytest.raises(OutcomesError, match=f"outcomes.*{message}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(OutcomesError, match=r"absent\.csv: No such file"):
        read_outcomes([tmp_path / "absent.csv"])


def test_an_endless_line_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_CHARACTERS", 100)
    with pytest.raises(OutcomesError, match=":2: longer than 100 characters"):
        read("prompt,a\n" + "x" * 200)


@given(prompt=st.text(min_size=1).filter(str.strip), name=st.sampled_from(["o.jsonl", "o.jsonl.gz"]))
def test_what_is_written_reads_back(tmp_path_factory, prompt, name):
    tasks = [Task("t", "g", prompt, {"a": Outcome(0.3, 10, 0.02)}, {"difficulty": "hard"})]
    path = tmp_path_factory.getbasetemp() / name
    write_outcomes(tasks, path)
    assert read_outcomes([path]) == tasks
