import pytest

from agent_session.events import Ask
from agent_session.records import Passage, UserText
from agent_session.session import Session
from router.policies import cheap_first
from tests.support.histories import TEST

PYTHON_TEST = "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"


def starts_cheap(words):
    events = Session().feed(UserText((Passage((0, 0), words),)))
    return cheap_first.applies(next(event for event in events if isinstance(event, Ask)))


@pytest.mark.parametrize(
    "words",
    [
        "Make src/cart.test.js pass.",
        "make the tests pass",
        "make the tests pass src/cart.test.js",
        "Please get `tests/test_cart.py` passing, and don't modify the tests.",
        "Fix the failing tests",
        "Can you make the failing test in @src/cart.test.ts pass? Thanks!",
        "write the component that passes this test src/Counter.test.jsx",
        "Implement src/cart.js so that src/cart.test.js passes. Run npm test to check.",
        "Implement the slugify function to make slug.test.ts pass without changing the test.",
        "src/cart.test.js is failing. Fix it.",
        "Make npm test pass",
        "Write the component for src/Counter.test.jsx",
        "src/cart.test.js is failing, please fix src/cart.js",
        "I've written failing tests in tests/test_cart.py. Implement the code to make them pass.",
        "Make src/cart.test.js pass by editing src/cart.js. Keep going until they are green.",
        "Make src/cart.test.js pass. Only change src/cart.js.",
        "I wrote some tests in tests/test_cart.py. Make them pass.",
        "The tests in src/cart.test.ts are failing. Fix the code, don't touch the tests.",
        "src/cart.test.js is red, make it green",
        "Implement cart.js so that the tests in src/cart.test.ts pass",
        f"Here's my test, write the implementation.\n```js\n{TEST}```",
        TEST,
        f"Make this pass:\n\n{TEST}",
        f"Make this test pass:\n```js\n{TEST}```",
        f"Write the code that passes these tests.\n\n{PYTHON_TEST}",
    ],
    ids=lambda words: words[:40],
)
def test_tests_that_are_the_whole_task_start_cheap(words):
    assert starts_cheap(words)


@pytest.mark.parametrize(
    "words",
    [
        "Redesign the auth module to use sessions, and make sure the tests pass.",
        "Rewrite the retry logic. Don't touch src/cart.test.ts",
        "Make src/cart.test.js pass, then add caching to the API.",
        "Add OAuth so that the tests pass",
        "Write tests for the cart.",
        "Write a failing test for the cart and make it pass.",
        "Why is src/cart.test.js failing?",
        "Review src/cart.test.js",
        "Write documentation for src/cart.test.js",
        "Add more cases for src/cart.test.js",
        "Create a benchmark for these tests",
        "Fix the flaky tests",
        "Make src/cart.test.js pass by redesigning the storage",
        "src/cart.test.js",
        "Migrate to Vitest and get the tests passing",
        "Fix the race condition; cart.test.js shows one symptom.",
        "Haz que pase src/cart.test.js y rediseña el módulo.",
        f"Explain what this does:\n```js\n{TEST}```",
        "Add a discount to the cart.",
        f"Make this test pass.\n- also redesign the storage (keep the API)\n\n{TEST}",
        "Update the dependencies and make sure the tests pass.",
    ],
    ids=lambda words: words[:40],
)
def test_anything_more_or_anything_doubtful_starts_strong(words):
    assert not starts_cheap(words)
