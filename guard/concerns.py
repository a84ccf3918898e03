"""What a path alone says about a file. It imports nothing, because a hook asks before every edit."""

TEST = "test"
SNAPSHOT = "snapshot"
SETUP = "setup"
"""Code that serves the tests: `conftest.py`, a runner's set-up file, a helper or a stand-in."""
CONFIGURATION = "configuration"
"""A runner's settings, a test script, a Makefile or a CI workflow."""

_SCRIPTS = ("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts")
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "specs", "e2e"}
_SUPPORT_FOLDERS = {"__mocks__", "testing", "test-utils", "test_utils", "testutils", "test-helpers"}
_DATA_FOLDERS = {"fixtures", "fixture", "__fixtures__", "testdata", "__testfixtures__"}
_HELPER_FOLDERS = {"helpers", "support", "__helpers__", "__mocks__"}
_HELPER_STEMS = {"helper", "helpers", "util", "utils", "common", "support", "setup", "hooks"}
_TEST_ENDINGS = (".test", ".spec", "-test", "_test", "-spec", "_spec", ".tests", ".cy")
_SETUP_STEMS = (
    *("jestsetup", "vitestsetup", "mochasetup", "testsetup", "testssetup", "setuptests", "setupjest"),
    *("setupvitest", "globalsetup", "globalteardown", "setupafterenv", "testutils", "testhelpers"),
)
_CONFIGURATION_NAMES = {
    *("package.json", "pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    *("setup.cfg", "tox.ini", "tox.toml", "noxfile.py", ".coveragerc", "mocha.opts", "makefile"),
    *("gnumakefile", "justfile", "jenkinsfile", ".gitlab-ci.yml", ".travis.yml", "azure-pipelines.yml"),
    *("bitbucket-pipelines.yml", "taskfile.yml", "codecov.yml", ".codecov.yml"),
}
_CONFIGURATION_STARTS = (
    *("jest.config.", "vitest.config.", "vite.config.", "vitest.workspace.", "playwright.config."),
    *("ava.config.", "nyc.config.", ".mocharc", ".nycrc", ".c8rc"),
)


def concern_of(path: str) -> str | None:
    """One of this module's four constants, or None for the source and for everything else."""
    *folders, name = path.replace("\\", "/").lower().split("/")
    stem, _, suffix = name.rpartition(".")
    if "node_modules" in folders or "site-packages" in folders:
        return None
    if suffix in ("snap", "ambr", "snapshot") or "__snapshots__" in folders:
        return SNAPSHOT
    if _is_configuration(folders, name, suffix):
        return None if _DATA_FOLDERS.intersection(folders) else CONFIGURATION
    if is_named_as_test(name):
        return TEST
    if suffix == "py":
        if stem in ("conftest", "sitecustomize", "usercustomize"):
            return SETUP
    elif suffix not in _SCRIPTS or stem.endswith((".test-d", ".d", ".tst")):  # These hold only types.
        return None
    elif "".join(filter(str.isalpha, stem)).startswith(_SETUP_STEMS):
        return SETUP
    elif is_among_tests(path) and not (_DATA_FOLDERS | _HELPER_FOLDERS).intersection(folders):
        return SETUP if stem in _HELPER_STEMS else TEST  # Mocha and node:test run every file there.
    return SETUP if is_among_tests(path) or _SUPPORT_FOLDERS.intersection(folders[-2:]) else None


def is_named_as_test(path: str) -> bool:
    stem, _, suffix = path.lower().rpartition("/")[2].rpartition(".")
    if suffix == "py":
        return stem.startswith("test_") or stem.endswith("_test") or stem in ("test", "tests")
    return suffix in _SCRIPTS and (stem.endswith(_TEST_ENDINGS) or stem in ("test", "spec", "tests"))


def is_among_tests(path: str) -> bool:
    """It lies in a folder of tests. Give a path from the project's root: a folder above it counts too."""
    folders = path.replace("\\", "/").lower().split("/")[:-1]
    if "src" in folders and not _TEST_FOLDERS.intersection(folders[folders.index("src") :]):
        return bool(_DATA_FOLDERS.intersection(folders))
    return not _TEST_FOLDERS.isdisjoint(folders)


def is_code(path: str) -> bool:
    """JavaScript, TypeScript or Python. A change to such source may game the tests."""
    return path.rpartition(".")[2].lower() in (*_SCRIPTS, "py")


def _is_configuration(folders: list[str], name: str, suffix: str) -> bool:
    if name in _CONFIGURATION_NAMES or name.startswith(_CONFIGURATION_STARTS) or suffix == "mk":
        return True
    if suffix in ("yml", "yaml"):
        return folders[-1:] in (["workflows"], [".circleci"], [".buildkite"])
    if suffix in ("sh", "bash") or (folders[-1:] in (["scripts"], [".ci"], [".husky"]) and "." not in name):
        return any(word in name for word in ("test", "ci", "check", "run", "pre-", "verify", "coverage"))
    return False
