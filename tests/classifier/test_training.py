from dataclasses import replace
from statistics import fmean

import pytest

from classifier.errors import TrainingError
from classifier.examples import Example
from classifier.features import text_features
from classifier.holdout import compare, hold_out_latest
from classifier.model import ModelRef
from classifier.storage import load_shipped
from classifier.tasks import Outcome, Task
from classifier.training import starting_point, train
from tests.support.simulated_outcomes import LOADING, features, simulate, true_chance, until_first_pass

LEVELS = {"weak": -0.3, "middle": 0.3, "strong": 0.9}


def chance(classifier, model, of=None):
    model = ModelRef(model) if isinstance(model, str) else model
    return classifier.predict(of or features(), [model])[model.name].p_pass


def mean_chance(classifier, model, **values):
    return fmean(chance(classifier, model, features(events, **values)) for events in range(10))


def true_rate(level):
    return fmean(true_chance(level, events) for events in range(10))


@pytest.fixture(scope="module")
def examples():
    return simulate(LEVELS, 2000)


@pytest.fixture(scope="module")
def classifier(examples):
    return train(examples)


@pytest.mark.parametrize("events", [0, 3, 9])
@pytest.mark.parametrize("model", LEVELS)
def test_chances_are_calibrated(classifier, model, events):
    expected = true_chance(LEVELS[model], events)
    assert chance(classifier, model, features(events)) == pytest.approx(expected, abs=0.05)


def test_training_is_repeatable(examples):
    assert train(examples[:200]) == train(examples[:200])


def test_importances_name_what_matters_and_which_way(classifier):
    assert list(classifier.importances()) == ["user_events"]
    assert classifier.importances()["user_events"] < 0


@pytest.mark.parametrize("loading", [0.4, 0.9])
def test_loadings_are_recovered(loading):
    classifier = train(simulate(LEVELS, 2000, loading=loading))
    found = fmean(classifier.shared_loading(ModelRef(model)) for model in LEVELS)
    assert found == pytest.approx(loading, abs=0.12)


def test_a_model_that_ran_only_easy_tasks_is_not_taken_for_a_strong_one(examples):
    def with_gaps(example):
        ran = ["middle", "strong"] + ["weak"] * (example.features.values["user_events"] < 3)
        return replace(example, outcomes={model: example.outcomes[model] for model in ran})

    assert mean_chance(train(list(map(with_gaps, examples))), "weak") == pytest.approx(
        true_rate(-0.3), abs=0.06
    )


def test_later_entries_are_not_blamed_for_the_hard_tasks_that_they_were_left(examples):
    escalations = list(map(until_first_pass, examples))
    naive = train([replace(example, escalated=False) for example in escalations])
    corrected = train(escalations)
    assert mean_chance(naive, "strong") < true_rate(0.9) - 0.12
    for model, level in LEVELS.items():
        assert mean_chance(corrected, model) == pytest.approx(true_rate(level), abs=0.06)
    assert corrected.shared_loading(ModelRef("strong")) == pytest.approx(LOADING, abs=0.1)


def test_help_from_failure_messages_is_kept_out_of_the_first_try_chance():
    helped = [
        replace(example, helped=frozenset({"model"})) for example in simulate({"model": 1.5}, 400, seed=1)
    ]
    classifier = train(simulate({"model": 0}, 400) + helped)
    assert mean_chance(classifier, "model") == pytest.approx(true_rate(0), abs=0.06)


def test_an_entry_starts_at_its_prior_and_moves_off_it_with_evidence(examples):
    new = ModelRef("new", prior="strong")
    rates = [
        mean_chance(train(examples[:600] + simulate({"new": -1}, tasks, seed=1), [new]), new)
        for tasks in (0, 3, 30, 600)
    ]
    assert rates == sorted(rates, reverse=True)
    assert rates[1] == pytest.approx(true_rate(0.9), abs=0.15)
    assert rates[-1] == pytest.approx(true_rate(-1), abs=0.06)


def test_a_prior_can_come_from_an_earlier_classifier(classifier):
    few = simulate({"new": 0.3}, 4, seed=2)
    high, low = (
        mean_chance(train(few, [ModelRef("new", prior=prior)], classifier), "new")
        for prior in ("strong", "weak")
    )
    assert high > low + 0.2


def test_an_earlier_classifier_keeps_its_records_and_its_other_head(classifier):
    later = train([Example(text_features("Add 2 and 2."), "sums", {"new": Outcome(1)})], base=classifier)
    assert later.handles_text and not classifier.handles_text
    assert chance(later, "weak") == chance(classifier, "weak")


def test_priors_that_name_each_other_still_train():
    models = [ModelRef("weak", prior="strong"), ModelRef("strong", prior="weak")]
    classifier = train(simulate({"weak": -1, "strong": 1}, 200), models)
    assert chance(classifier, "weak") < 0.4 < 0.6 < chance(classifier, "strong")


def test_aliases_and_spellings_are_one_model():
    examples = [
        example
        for seed, name in enumerate(["Model-3.5", "model-3-5", "nickname"])
        for example in simulate({name: 0}, 10, seed)
    ]
    records = train(examples, [ModelRef("model-3.5", aliases=("nickname",))]).files.records
    assert [record.tasks for record in records.values()] == [30]


@pytest.fixture(scope="module")
def both_kinds():
    single = simulate({"holds": 1.5, "drops": 1.5, "new": 1.5}, 800)
    return single + simulate({"holds": 0.9, "drops": 0.0}, 800, seed=1, tests=4, combined=1)


@pytest.mark.parametrize(("prior", "level"), [("holds", 0.9), ("drops", 0.0)])
def test_combined_tasks_are_predicted_from_single_ones_by_the_priors_gap(both_kinds, prior, level):
    classifier = train(both_kinds, [ModelRef("new", prior=prior)])
    gap = true_rate(level) - true_rate(1.5) ** 2
    assert classifier.files.records[prior].gap == pytest.approx(gap, abs=0.05)
    expected = mean_chance(classifier, "new") ** 2 + gap
    assert mean_chance(classifier, "new", tests=4, combined=1) == pytest.approx(expected, abs=0.05)


def test_the_gap_carries_over_to_a_training_on_single_tasks_alone(both_kinds):
    base = train(both_kinds)
    classifier = train(simulate({"later": 1.2}, 300, seed=3), [ModelRef("later", prior="drops")], base)
    expected = mean_chance(classifier, "later") ** 2 + base.files.records["drops"].gap
    assert mean_chance(classifier, "later", tests=4, combined=1) == pytest.approx(expected, abs=0.03)


def test_a_published_raw_rate_sets_the_mean_chance_until_raw_files_are_measured():
    combined = simulate({"claude-3.5-sonnet": 1}, 300, tests=4, combined=1)
    raw = {"tests": 4, "combined": 1, "raw_imports": 1}
    assert mean_chance(train(combined), "claude-3.5-sonnet", **raw) == pytest.approx(0.32, abs=0.03)
    measured = train(combined + simulate({"claude-3.5-sonnet": 1}, 300, seed=1, **raw))
    assert mean_chance(measured, "claude-3.5-sonnet", **raw) == pytest.approx(true_rate(1), abs=0.06)


def test_each_model_can_have_a_subject_of_its_own():
    examples = [
        Example(
            text_features(f"Write {subject} number {number}."),
            str(number),
            {"poet": Outcome(subject == "poem"), "coder": Outcome(subject == "code")},
        )
        for number in range(60)
        for subject in ("poem", "code")
    ]
    classifier = train(examples)
    poem = text_features("Write poem number 77.")
    assert chance(classifier, "poet", poem) > chance(classifier, "coder", poem) + 0.3


@pytest.mark.parametrize("values", [{}, {"unpassable": 1}, {"raw_imports": 1}, {"combined": 1}])
@pytest.mark.parametrize("passed", [0.0, 1.0])
def test_one_task_is_enough_and_makes_nothing_certain(passed, values):
    classifier = train([Example(features(**values), "only", {"model": Outcome(passed)})])
    assert 0.01 < chance(classifier, "model") < 0.99


def test_no_outcomes_is_an_error():
    with pytest.raises(TrainingError, match="nothing to train on"):
        train([Example(features(), "group", {})])


def test_a_training_task_is_known_by_its_prompt():
    task = Task("a", "g", "Add 2 and 2.", {"model": Outcome(1)})
    classifier = train([Example.from_task(task, text_features(task.prompt))])
    assert classifier.was_trained_on(replace(task, task_id="b", prompt="Add 2\r\nand 2.\n"))
    assert not classifier.was_trained_on(replace(task, prompt="Add 2 and 3."))


def test_the_shipped_weights_are_no_starting_point_for_their_own_outcomes():
    shipped = load_shipped()
    known = min(shipped.fingerprints)
    assert starting_point(shipped, [Example(features(), "g", {"o1-mini": Outcome(1)}, known)]) is None
    assert starting_point(shipped, [Example(features(), "g", {"new": Outcome(1)}, known)]) is shipped


def test_held_out_records_tell_better_from_worse_from_unclear(classifier):
    swapped = train(simulate({"weak": 0.9, "middle": 0.3, "strong": -0.3}, 500))
    held_out = list(map(until_first_pass, simulate(LEVELS, 400, seed=5)))
    assert compare(swapped, classifier, held_out, []).verdict == "better"
    assert compare(classifier, swapped, held_out, []).verdict == "worse"
    assert compare(classifier, classifier, held_out, []).verdict == "unclear"
    assert compare(swapped, classifier, held_out[:5], []) is None


def test_the_latest_groups_are_held_out_unless_the_current_classifier_knows_them(classifier):
    examples = [Example(features(), group, {}, number) for number, group in enumerate("abcdefgha")]
    earlier, held_out = hold_out_latest(examples, replace(classifier, fingerprints=frozenset({6})))
    assert [example.group for example in held_out] == ["h"]
    assert len(earlier) == 8
