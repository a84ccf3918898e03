"""Python as the linter sees it. The rules stand in the order of the reference."""

from linter.languages import Language
from linter.python.reading import read_module
from linter.python.rules import (
    duplicate_aliased_import,
    duplicate_test,
    mostly_skipped,
    no_assertions,
    no_tests,
    syntax_error,
    unbound_name,
    unknown_fixture,
    vacuous_assertion,
)

LANGUAGE = Language(
    read=read_module,
    rules=(
        duplicate_aliased_import.RULE,
        unbound_name.RULE,
        duplicate_test.RULE,
        vacuous_assertion.RULE,
        unknown_fixture.RULE,
        syntax_error.RULE,
        no_tests.RULE,
        mostly_skipped.RULE,
        no_assertions.RULE,
    ),
)
