"""The public Python API. A name's module is imported when the name is first used."""

TYPE_CHECKING = False  # Importing `typing` would double the time of a call of `specroute hook`.
if TYPE_CHECKING:
    from classifier.examples import Example as Example
    from classifier.model import Classifier as Classifier
    from classifier.outcomes import read_outcomes as read_outcomes
    from classifier.storage import load_classifier as load_classifier
    from classifier.storage import save_classifier as save_classifier
    from classifier.training import train as train
    from linter.diagnostics import Diagnostic as Diagnostic
    from linter.fixing import fix_source as fix_source
    from linter.lint import LintResult as LintResult
    from linter.lint import lint_source as lint_source
    from plumbing.errors import SpecrouteError as SpecrouteError
    from router.litellm_hook import LiteLLMHook as LiteLLMHook
    from router.planning.decision import Decision as Decision
    from router.service import Router as Router
    from router.settings.config import Config as Config
    from router.settings.config import load_config as load_config
    from router.settings.pool import Entry as Entry
    from router.verify.verdict import Verdict as Verdict
    from router.verify.verifier import Verifier as Verifier

_HOMES = {
    "Classifier": "classifier.model",
    "Config": "router.settings.config",
    "Decision": "router.planning.decision",
    "Diagnostic": "linter.diagnostics",
    "Entry": "router.settings.pool",
    "Example": "classifier.examples",
    "LintResult": "linter.lint",
    "LiteLLMHook": "router.litellm_hook",
    "Router": "router.service",
    "SpecrouteError": "plumbing.errors",
    "Verdict": "router.verify.verdict",
    "Verifier": "router.verify.verifier",
    "fix_source": "linter.fixing",
    "lint_source": "linter.lint",
    "load_classifier": "classifier.storage",
    "load_config": "router.settings.config",
    "read_outcomes": "classifier.outcomes",
    "save_classifier": "classifier.storage",
    "train": "classifier.training",
}

if not TYPE_CHECKING:
    # The hook imports litellm, which takes seconds, so `import *` leaves it out.
    __all__ = [name for name in _HOMES if name != "LiteLLMHook"]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        from specroute.shadowing import require_ours

        require_ours(_HOMES[name])
        globals()[name] = getattr(import_module(_HOMES[name]), name)
        return globals()[name]
