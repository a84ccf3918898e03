"""Whatever valid outcomes a user has, the reports are complete and consistent."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.outcomes import row, spec_prompt, write_rows
from tests.support.studies import specroute

PROMPTS = st.sampled_from(["What is 2 + 2?", "é", spec_prompt("a"), spec_prompt("b", 4, "Missing")])
OUTCOMES = st.dictionaries(
    st.sampled_from(["auto", "o1-preview", "claude", "模型"]),
    st.fixed_dictionaries(
        {"passed": st.sampled_from([0, 1, 0.5])},
        optional={"runs": st.sampled_from([1, 2, 10]), "cost_usd": st.sampled_from([0, 1e-7, 0.01, 40])},
    ),
    min_size=1,
)
TASKS = st.lists(st.tuples(PROMPTS, st.sampled_from(["", "g", "h"]), OUTCOMES), min_size=2, max_size=6)


@settings(max_examples=12)
@given(TASKS)
def test_small_sets_with_gaps_and_odd_costs(tmp_path_factory, tasks):
    folder = tmp_path_factory.mktemp("any")
    rows = [
        row(f"t{n}", f"{n}. {prompt}", group, **outcomes) for n, (prompt, group, outcomes) in enumerate(tasks)
    ]
    options = ["--outcomes", write_rows(folder / "in.jsonl", rows), "--json", "--html", folder / "out.html"]
    report = specroute("eval", *options).json
    models = {model for _, _, outcomes in tasks for model in outcomes}
    assert (report["tasks"], set(report["auc"])) == (len(tasks), models)
    for policy in report["policies"].values():
        low, high = policy["pass_rate_interval"]
        assert 0 <= low <= policy["pass_rate"] <= high <= 1
        assert policy["cost_usd"] >= 0
    assert all(report["policies"][name]["regret"] >= 0 for name in ("auto", "auto-cheap", "auto-best"))
    assert {item["entry"] for item in specroute("bench", "report", *options).json["pass_at_k"]} == models
