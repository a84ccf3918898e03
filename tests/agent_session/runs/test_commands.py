import pytest

from agent_session.runs.commands import may_run_tests


@pytest.mark.parametrize(
    "command",
    [
        "npm test",
        "cd shop && go test ./... 2>&1 | tail -20",
        "bin/test sympy/core",
        "./check.sh",
        "git add -A && git commit -m 'Add the cart'",
        "cat cart.js && npx vitest run",
        "pytest > log; tail log",
        "git diff --stat; ./gradlew build",
        "sed -i s/a/b/ cart.py && python cart.py",
        "git stash && ./run.sh; git stash pop",
        "rtk test bun run test",
    ],
)
def test_a_program_may_run_tests(command):
    assert may_run_tests(command)


@pytest.mark.parametrize(
    "command",
    [
        "cat test.log",
        "test -f test.log && tail test.log | grep Tests",
        "gh run view 7 --log-failed",
        "docker logs tests",
        "git stash show -p; node build.js",
        "npm run build; cat test.log",
        "rtk git log",
        "git commit -m 'Add a test' && git log",
        "echo 'Tests: 3 passed, 3 total'",
        "cat > test.sh <<EOF\npytest\nEOF",
        "",
    ],
)
def test_a_log_that_is_only_shown_is_no_run(command):
    assert not may_run_tests(command)
