"""The chunks in which the chat API streams a reply."""

import re

from router.dialects.encoding import Json, field_of, objects
from router.dialects.errors import no_answer, unfinished
from router.dialects.sse import DONE
from router.dialects.usage import CHAT_WORDS, Usage
from router.dialects.watcher import NOT_BLANK, Watcher, strings_in

WITH_USAGE = {"stream_options": {"include_usage": True}}

CUT_SHORT = ("length", "content_filter")

# Gemini's reasons for throwing away a call, which litellm and others report as an ordinary stop.
_CALL_LOST = re.compile(
    r"MALFORMED_\w+|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS|MISSING_THOUGHT_SIG\w+", re.I
)
# OpenRouter's and Mistral's, DeepSeek's two, vLLM's and Z.ai's.
_FAILED = ("error", "insufficient_system_resource", "aborted", "abort", "network_error")


def wants_usage(request: Json) -> bool:
    options = request.get("stream_options")
    return isinstance(options, dict) and bool(options.get("include_usage"))


def as_delta(message: Json) -> Json:
    """A whole chat message as the one delta that builds it."""
    delta = {"role": "assistant", **message}
    if calls := objects(message.get("tool_calls")):
        delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
    return delta


def failure_in(document: Json) -> Json | None:
    """The error in a reply or a chunk, which may be inside a choice or be only its reason for ending."""
    if document.get("error") or document.get("object") == "error":
        return document
    for choice in objects(document.get("choices")):
        if choice.get("error"):
            return {"error": choice["error"]}
        if (reason := choice.get("finish_reason")) in _FAILED:
            return {"error": {"code": reason, "message": f"the provider gave up on the answer ({reason})"}}
        own = field_of(choice.get("provider_specific_fields") or choice, "native_finish_reason")
        if lost := _CALL_LOST.search(f"{reason} {own}"):
            return no_answer(f"the model's answer could not be used ({lost[0]})")
    return None


class ChatWatcher(Watcher):
    markers = (b'"prompt_tokens"', b"error", b"[DONE]", b'reason":"', b'reason": "')
    output_text = strings_in("content", "reasoning", "reasoning_content", "arguments", "refusal")
    answer_sign = re.compile(
        rb'"(?:content|refusal)%b|"(?:content|tool_calls|images)": ?\[ ?{|"(?:function_call|audio)": ?{'
        % NOT_BLANK
    )
    _finish_reason = ""

    def missing_end(self) -> bytes | None:
        # Some servers never send [DONE].
        return DONE if self._finish_reason else None

    def _read_done(self) -> bool:
        if not self._finish_reason:
            return self._fail(unfinished())
        if self._is_empty():
            return self._fail(no_answer())
        self.ended = True
        return True

    def _is_empty(self) -> bool:
        return not (self.answered or self._finish_reason in CUT_SHORT)

    def _read(self, document: Json) -> bool:
        usage = Usage.from_json(document.get("usage"), *CHAT_WORDS, document.get("service_tier"))
        self.usage = usage or self.usage
        if failure := failure_in(document):
            return self._fail(failure)
        for choice in objects(document.get("choices")):
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
        if usage is None or document.get("choices"):
            # An empty reply fails at its end, once its usage is known, and must not look finished before.
            return not (self._finish_reason and self._is_empty())
        # A client that did not ask for usage may read choices[0] of every chunk.
        return wants_usage(self._request)
