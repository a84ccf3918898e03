"""The runner on a loopback provider and real Jest, which all of these tests share."""

import pytest

from benchmarks.compose.composing import compose
from benchmarks.journal import ResumableLog
from benchmarks.paid_calls import CallSettings
from benchmarks.run.checking import AnswerToCheck, local_checker
from benchmarks.run.planning import choose_tasks, plan_run
from benchmarks.run.runner import Runner
from benchmarks.run.summary import summarize
from benchmarks.suites.loading import STARTER, load_suites
from classifier.outcomes import read_outcomes
from classifier.run_log import read_run_log
from plumbing.errors import SpecrouteError
from router.settings.config import Config, VerifySettings
from router.settings.pool import Entry
from router.verify.verdict import Verdict
from tests.support.benching import reference, starter_task, write_files
from tests.support.clients import UNPASSABLE
from tests.support.upstreams import Fail, FakeProvider, Say
from tests.support.verifying import COUNTER_TEST, RIGHT_COUNTER, WRONG_COUNTER, need_verifier


@pytest.fixture(scope="module")
def checker():
    need_verifier()
    with local_checker(VerifySettings(workers=1)) as checker:
        yield checker


class Bench:
    def __init__(self, folder, provider, checker):
        self.folder, self.provider, self.checker = folder, provider, checker
        self.log = folder / "run.jsonl"
        self.write({"Counter.test.js": COUNTER_TEST})

    def write(self, files):
        write_files(self.folder / "suite", files)

    def prepare(self, samples=1, corrections=0, temperature=None, lint=None, **fields):
        self.config = Config(models=[Entry(**self.provider.entry("a", **fields))], lint=lint or {})
        tasks = load_suites([self.folder / "suite"]).tasks
        plan = plan_run(tasks, self.config.models, self.config.lint, ["rewritten"], samples)
        self.journal = ResumableLog(self.log, {"temperature": temperature})
        return Runner(self.config, plan.jobs, self.journal, corrections)

    def run(self, budget_usd=5.0, checker=None, **options):
        runner = self.prepare(**options)
        with self.journal.writing():
            runner.run(
                CallSettings(budget_usd, max_tokens=100, concurrency=1, retries=0), checker or self.checker
            )
        return runner

    @property
    def samples(self):
        return read_run_log(self.log).samples


@pytest.fixture
def bench(tmp_path, checker):
    with FakeProvider() as provider:
        provider.default = Say(RIGHT_COUNTER)
        yield Bench(tmp_path, provider, checker)


def test_a_providers_error_is_no_wrong_answer_and_is_tried_again(bench):
    bench.provider.script(Say(WRONG_COUNTER, cut_short=True), Fail(500, "Overloaded."), Say(RIGHT_COUNTER))
    runner = bench.run(samples=3)
    wrong, error, right = bench.samples
    assert [(test.title, test.passed) for test in wrong.tests] == [
        ("starts at zero", True),
        ("counts a click", False),
    ]
    assert (wrong.verdict, wrong.failure_types) == ("failed", ("text-mismatch",))
    assert (error.verdict, error.error, error.answer) == ("error", "Overloaded.", None)
    assert (right.verdict, right.input_tokens, right.cost_usd) == ("passed", 11, pytest.approx(25e-6))
    [task] = read_outcomes([bench.log])
    assert (task.outcomes["a"].passed, task.outcomes["a"].runs) == (0.5, 2)
    summary = summarize(runner.samples, []).to_json()
    assert (summary["results"][0]["pass_rate"], summary["results"][0]["errors"]) == (0.5, 1)
    assert "cut short" in summary["notes"][0]
    assert (len(runner.unfinished()), list(runner.problems)) == (1, ["a: Overloaded."])

    assert bench.run(samples=3).unfinished() == []
    assert (len(bench.provider.requests), bench.samples[1].verdict, bench.samples[1].error) == (
        4,
        "passed",
        None,
    )


def test_an_answer_that_could_not_be_verified_is_not_bought_again(bench):
    bench.run(checker=lambda checks: ((at, Verdict("error", error="No Node.")) for at in range(len(checks))))
    assert bench.samples[0].verdict == "error"
    bench.run()
    assert (len(bench.provider.requests), bench.samples[0].verdict, bench.samples[0].error) == (
        1,
        "passed",
        None,
    )


def test_the_budget_covers_the_whole_log(bench):
    bench.provider.default = Say(RIGHT_COUNTER, output_tokens=100)
    for _ in range(2):
        runner = bench.run(budget_usd=0.015, samples=2, input_price=0.0, output_price=100.0)
        assert (len(bench.provider.requests), len(runner.unfinished())) == (1, 1)


def test_corrections_resume_and_leave_the_first_verdict_alone(bench):
    bench.provider.script(Say(WRONG_COUNTER), Fail(500), Say("No idea."), Say(RIGHT_COUNTER))
    assert len(bench.run(corrections=3).unfinished()) == 1
    assert bench.run(corrections=3).unfinished() == []
    [sample] = bench.samples
    assert [attempt.verdict for attempt in (sample, *sample.corrections)] == ["failed", "failed", "passed"]
    messages = bench.provider.requests[-1].body["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "user", "assistant", "user"]
    assert "Count: 1" in messages[2]["content"]
    assert bench.journal.spent_usd == pytest.approx(3 * 25e-6)


def test_an_unpassable_task_is_never_corrected_and_may_be_rejected(bench):
    bench.write({"Counter.test.js": UNPASSABLE})
    assert bench.run(corrections=2).unfinished() == []
    assert len(bench.provider.requests) == 1
    with pytest.raises(SpecrouteError, match="no answer can pass"):
        bench.prepare(lint={"on_unpassable": "reject"})


@pytest.mark.parametrize(
    ("folder", "line", "cause"),
    [
        ("", "import 'no-such-package';", "needs no-such-package"),
        ("", "startServer();", "does not load"),
        ("tests/react/", "import Other from '../Counter';", "needs ./Counter"),
    ],
    ids=["package", "set-up", "second module in a checkout"],
)
def test_a_task_that_cannot_be_verified_is_dropped_before_it_is_paid_for(bench, folder, line, cause):
    files = {"a/Counter.test.js": f"{line}\n{COUNTER_TEST}", "b/Counter.test.js": COUNTER_TEST}
    bench.write({folder + name: source for name, source in files.items()})
    runner = bench.prepare()
    [reason] = runner.drop_unverifiable(bench.checker)
    assert cause in reason
    assert sorted(job.task.folder for job in runner.jobs) == ["", "b"]


def test_a_log_is_not_continued_with_another_set_up(bench):
    bench.run(input_price=None, output_price=None)
    assert bench.samples[0].cost_usd is None
    for change, message in [
        ({"model": "openai/b"}, "another model"),
        ({"reasoning_effort": "high"}, "another model or effort"),
        ({"temperature": 1.0}, "the default temperature"),
    ]:
        with pytest.raises(SpecrouteError, match=message):
            bench.prepare(**change)
    bench.write({"Counter.test.js": COUNTER_TEST.replace("Add", "Plus")})
    with pytest.raises(SpecrouteError, match="another prompt for suite/Counter"):
        bench.prepare()


def test_two_runs_cannot_share_a_log(tmp_path):
    first, early = ResumableLog(tmp_path / "log", {}), ResumableLog(tmp_path / "log", {})
    with (
        first.writing(),
        pytest.raises(SpecrouteError, match="another run"),
        ResumableLog(first.path, {}).writing(),
    ):
        pass
    with pytest.raises(SpecrouteError, match="another run"), early.writing():
        pass


def test_a_higher_limit_extends_the_choice_of_tasks():
    tasks = load_suites([STARTER]).tasks
    assert choose_tasks(tasks, 8)[:5] == choose_tasks(tasks[::-1], 5) != tasks[:5]


@pytest.mark.parametrize("raw", [False, True])
def test_a_composed_task_passes_with_an_answer_that_has_both_features(checker, raw):
    tasks = [starter_task("renewLoan"), starter_task("searchCatalogue")]
    [(path, source)] = compose(tasks, 2, 1, 0, raw).files.items()
    answers = [reference(starter_task("renewLoan_searchCatalogue")), reference(tasks[0])]
    verdicts = dict(checker([AnswerToCheck(source, answer, path.name, None) for answer in answers]))
    assert [verdicts[position].tests_passed for position in (0, 1)] == [4, 2]
