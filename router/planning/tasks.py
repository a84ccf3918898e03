"""Turn an inspected request into what a decision depends on."""

from collections.abc import Sequence

from classifier.features import text_features
from router.dialects.encoding import Json
from router.dialects.registry import DIALECTS
from router.dialects.transcript import Transcript
from router.inspection.request import InspectedFile, Inspector
from router.planning.predictions import RoutingTask
from router.settings.config import LintSettings
from router.upstream.request import CHARACTERS_PER_TOKEN

# The text around a file is counted in coarse steps: clients shuffle it between turns, and a few tokens more
# or less must not tip a conversation to another entry.
_TOKEN_STEP = 500


def prompt_body(prompt: str) -> Json:
    return {"messages": [{"role": "user", "content": prompt}]}


def recorded_tasks(prompts: Sequence[str], lint: LintSettings) -> list[RoutingTask]:
    """The task that the proxy sees when each prompt is a request's only message."""
    # An outcome belongs to the prompt as it was recorded. Nobody knows how a rewritten one would have done.
    inspector = Inspector(lint.model_copy(update={"rewrite": "off", "hints": False}))
    return [task_for_prompt(inspector, prompt) for prompt in prompts]


def task_for_prompt(inspector: Inspector, prompt: str) -> RoutingTask:
    body = prompt_body(prompt)
    transcript = DIALECTS["chat"].transcript(body)
    file = inspector.inspect(body, "chat", transcript).primary
    return file_task(file, transcript) if file else text_task(transcript)


def file_task(file: InspectedFile, transcript: Transcript) -> RoutingTask:
    around = _standing_characters(transcript) + max(0, len(opening_text(transcript)) - len(file.source))
    return RoutingTask(
        file.features, file.features.values["tokens"] + tokens_in_steps(around), file.result.diagnostics
    )


def text_task(transcript: Transcript) -> RoutingTask:
    features = text_features(opening_text(transcript))
    return RoutingTask(
        features, features.values["tokens"] + tokens_in_steps(_standing_characters(transcript))
    )


def unseen_file_tokens(transcript: Transcript) -> int:
    """A request's size once the agent has read a test file of the usual length."""
    return _TOKEN_STEP + tokens_in_steps(_standing_characters(transcript))


def opening_text(transcript: Transcript) -> str:
    """What the user last said before the model's first reply."""
    said = [message for message in transcript.opening if message.role == "user"]
    return said[-1].text if said else ""


def _standing_characters(transcript: Transcript) -> int:
    """The part of a request that is the same on every turn. History is left out, since it grows."""
    instructions = [message.passages for message in transcript.opening if message.role == "system"]
    return transcript.tools_size + sum([len(text) for passages in instructions for _, text in passages])


def tokens_in_steps(characters: int) -> int:
    return characters // (CHARACTERS_PER_TOKEN * _TOKEN_STEP) * _TOKEN_STEP
