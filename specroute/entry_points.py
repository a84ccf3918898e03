"""The installed commands. They import the rest only once a user's modules are out of its way."""

import gc
import sys

from specroute.shadowing import prefer_ours


def specroute() -> int:
    prefer_ours()
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        # A client waits for this before every edit, and would take argparse's exit code for a refusal.
        from specroute.hooks.entry import main as answer_hook

        return answer_hook()
    from specroute.cli import main

    return main()


def lint_prompt() -> int:
    prefer_ours()
    gc.set_threshold(100_000)  # collections, at start-up and at exit, are a tenth of a short run
    from linter.cli.main import main

    exit_code = main()
    gc.freeze()
    return exit_code
