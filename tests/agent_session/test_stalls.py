import pytest

from agent_session.events import Restored
from tests.support.histories import CODE_PATH, TEST, TEST_PATH, ClaudeCode, printed
from tests.support.sessions import Story, jest

AGENT = ClaudeCode()
ASK = f"Make {TEST_PATH} pass."
FIX = AGENT.edit(CODE_PATH, "return 0;", "return 1;")
DRAFT = AGENT.write(TEST_PATH, TEST)


def run(output, command="npm test"):
    return AGENT.shell(command, output)


RED, GREEN, UNLOADED = run(jest(2, "adds prices")), run(jest(3)), run(printed("broken"))
OTHER = run(jest(7, "sends mail", file="src/mail.test.js"))


@pytest.mark.parametrize(
    ("steps", "stalls"),
    [
        ([FIX, RED], 0),
        ([RED, FIX, RED], 0),
        ([FIX, RED, RED, RED], 0),
        ([FIX, RED, FIX, RED], 1),
        ([UNLOADED, FIX, RED, FIX, RED], 1),
        ([FIX, RED] * 3, 1),
        ([FIX, RED] * 4, 2),
        ([FIX, RED, "still failing", FIX, RED], 1),
        ([FIX, RED, "Add a logo to the page", FIX, RED], 0),
        ([FIX, RED, FIX, GREEN, FIX, RED], 0),
        ([FIX, run(jest(1, "adds prices", "rounds")), FIX, RED], 0),
        ([FIX, RED, run(jest(1), "npx jest tax"), FIX, RED], 1),
        ([OTHER, FIX, OTHER, FIX, OTHER], 0),
        ([FIX, RED, AGENT.edit(TEST_PATH, "test('adds", "xit('adds"), run(jest(2))], 1),
    ],
)
def test_two_failed_fixes_on_the_users_tests_are_a_stall(steps, stalls):
    assert Story(ASK, AGENT.read(TEST_PATH, TEST), *steps).stalls == stalls


@pytest.mark.parametrize("stall_runs", [1, 3])
def test_the_number_of_failed_fixes_can_be_set(stall_runs):
    stalls = [
        Story(ASK, *[FIX, RED] * tries, stall_runs=stall_runs).stalls
        for tries in (stall_runs - 1, stall_runs)
    ]
    assert stalls == [0, 1]


def test_the_reds_of_test_first_work_are_no_stall():
    cycle = [AGENT.edit(TEST_PATH, "});\n", "});\ntest('more', () => {});\n"), RED, FIX, RED]
    steps = ["Build a cart, test first.", DRAFT, UNLOADED, FIX, RED, FIX, GREEN, *cycle, FIX, GREEN, *cycle]
    assert Story(*steps).stalls == 0
    assert Story(*steps, FIX, RED).stalls == 1


def test_tests_that_were_red_before_are_no_stall_unless_the_agent_works_on_them():
    assert Story("Add a discount", OTHER, *[FIX, OTHER] * 3).stalls == 0
    assert Story("Add a discount", AGENT.read(TEST_PATH, TEST), RED, *[FIX, RED] * 2).stalls == 1


def test_going_back_to_see_whether_it_failed_before_is_no_fix():
    undo = AGENT.shell(f"git checkout {CODE_PATH}")
    assert Story("Add a discount", FIX, OTHER, FIX, OTHER, undo, OTHER).stalls == 0


def test_a_comment_is_no_fix():
    comment = AGENT.edit(CODE_PATH, "export default", "/** The sum. */\nexport default")
    assert Story("Add a doc comment", *[comment, RED] * 4).stalls == 0


def test_debugging_a_scratch_test_is_no_stall():
    scratch = AGENT.write("repro.test.js", TEST), run(jest(1, "adds prices", file="repro.test.js"))
    assert Story("Find out why totals are off", *scratch * 4).stalls == 0
    assert Story(ASK, *scratch * 4).stalls == 0


def test_a_broken_environment_is_no_stall():
    output = (
        "_____ ERROR collecting tests/test_cart.py _____\nE   ModuleNotFoundError: No module named 'numpy'\n"
    )
    broken = run(f"{output}!!!!! Interrupted: 1 error during collection !!!!!\n1 error in 0.1s", "pytest")
    assert Story("Add a discount", broken, *[AGENT.edit("cart.py", "0", "1"), broken] * 3).stalls == 0


NARROW = AGENT.edit("Makefile", "\tnpx jest", "\t./run.sh quick")


def test_a_pass_with_fewer_tests_than_the_red_run_is_not_green():
    red, fewer, full = (run(output, "make test") for output in (jest(2, "adds prices"), jest(2), jest(3)))
    story = Story(ASK, red, NARROW, fewer, fewer)
    assert story.doubts == [None, "narrowed", "narrowed"]
    assert [found.path.endswith("Makefile") for found in story.weakenings] == [True]
    mended = Story(
        ASK, red, NARROW, fewer, AGENT.edit("Makefile", "\t./run.sh quick", "\tnpx jest"), FIX, full
    )
    assert (mended.doubts[-1], mended.weakenings, len(mended.all(Restored))) == (None, [], 1)


def test_fewer_tests_are_fine_under_another_command_or_once_a_draft_is_removed():
    assert Story(ASK, RED, FIX, run(jest(1), "npm test -- -t adds")).doubts == [None, None]
    cut = AGENT.edit(TEST_PATH, TEST[TEST.index("test('adds") :], "")
    assert Story("Build a cart", DRAFT, RED, cut, run(jest(2))).doubts == [None, None]


def test_repeated_fixes_of_what_a_red_test_imports_stall_even_if_no_test_is_named():
    red, write = (
        run("Tests:       2 failed, 1 passed, 3 total\n"),
        AGENT.write(CODE_PATH, "export default 0;"),
    )
    assert Story("Add a discount", AGENT.read(TEST_PATH, TEST), red, *[write, red] * 2).stalls == 1
    assert Story("Add a discount", red, *[write, red] * 2).stalls == 0


def test_failures_that_nothing_links_to_the_work_need_no_run_before_it():
    assert Story("Speed up the cart", *[FIX, OTHER] * 4).stalls == 0
    for link in (AGENT.read("src/mail.test.js", TEST), GREEN):
        assert Story("Speed up the cart", link, *[FIX, OTHER] * 4).stalls == 1
