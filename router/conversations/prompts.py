"""Read a prompt as the proxy reads a request that holds nothing else, for evaluation and training."""

from collections.abc import Sequence

from router.conversations.history import Head, History
from router.conversations.linting import FileLinter
from router.conversations.outgoing import outgoing_body
from router.conversations.predicting import routing_task
from router.dialects.encoding import Json
from router.dialects.registry import DIALECTS
from router.planning.predictions import RoutingTask
from router.settings.config import LintSettings


def prompt_body(prompt: str) -> Json:
    return {"messages": [{"role": "user", "content": prompt}]}


def read_prompt(linter: FileLinter, prompt: str) -> History:
    history = History(Head(None, ()), linter)
    history.read(prompt_body(prompt)["messages"])
    return history


def prompt_as_sent(linter: FileLinter, prompt: str) -> str:
    body = outgoing_body(prompt_body(prompt), DIALECTS["chat"], read_prompt(linter, prompt))
    return str(body["messages"][0]["content"])


def task_for_prompt(linter: FileLinter, prompt: str) -> RoutingTask:
    history = read_prompt(linter, prompt)
    return routing_task(history, history.files.subject)


def recorded_tasks(prompts: Sequence[str], lint: LintSettings) -> list[RoutingTask]:
    # An outcome belongs to the prompt as it was recorded. Nobody knows how a rewritten one would have done.
    linter = FileLinter(lint.model_copy(update={"rewrite": "off", "hints": False}))
    return [task_for_prompt(linter, prompt) for prompt in prompts]
