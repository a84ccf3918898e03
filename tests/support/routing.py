"""A small pool, and a classifier whose chances a test sets itself."""

from classifier.model import Chance
from router.conversations.prompts import recorded_tasks
from router.planning.decision import choose
from router.planning.predictions import extrapolation, predict
from router.settings.config import Config, LintSettings
from router.settings.pool import Entry
from tests.support.needs import ROOT

CART = (ROOT / "examples/cart.test.js").read_text()
GREETING = (ROOT / "examples/greeting.test.js").read_text()
UNPASSABLE = (ROOT / "examples/unpassable.test.js").read_text()


def prompt_features(prompt):
    return recorded_tasks([prompt], LintSettings())[0].features


def decide(config, classifier, task, policy):
    far_out = extrapolation(classifier, task)
    return choose(config, task, predict(config, classifier, task), policy, extrapolation=far_out)


def entry(name, price, model=None, **fields):
    """An entry whose usual answer costs `price` dollars. Nothing listens at its address."""
    usual = {"api_base": f"http://127.0.0.1:9/{name}", "input_price": 0, "output_tokens": 1000}
    return Entry(name=name, model=model or f"openai/{name}", output_price=price * 1000, **usual | fields)


def pool(**tables):
    models = (entry("cheap", 0.001), entry("claude", 0.01, "anthropic/claude"), entry("thinker", 0.1))
    return Config.model_validate({"models": models} | tables)


class ChancesByTestCount:
    """With `auto`, two tests go to cheap and four to claude; `auto-best` takes thinker."""

    handles_text = False

    def predict(self, features, models):
        easy = features.values["tests"] <= 2
        chances = {
            "cheap": 0.9 if easy else 0.4,
            "claude": 0.9 if easy else 0.7,
            "thinker": 0.92 if easy else 0.72,
        }
        return {model.name: Chance(chances[model.name]) for model in models}

    def extrapolation(self, features):
        return None

    def shared_loading(self, model):
        return 0.7
