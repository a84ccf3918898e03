"""How an upstream call fails, in the shape in which OpenAI's clients expect it."""

import math
import os
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from plumbing.errors import SpecrouteError
from router.dialects.encoding import Json, load_object
from router.dialects.errors import NO_ANSWER, error_body
from router.dialects.usage import Usage
from router.settings.pool import Entry

_LONGEST_MESSAGE = 2000
# A shorter key is a local server's placeholder, and hiding it would garble ordinary words.
_SHORTEST_SECRET = 6
# Providers quote a wrong key with its middle starred out.
_KEY_LIKE = re.compile(
    r"\bsk-[\w*.-]{8,}|\b[\w-]{2,20}\*{4,}[\w-]*|\*{4,}\w{4}\b|(?<=Bearer )[\w.~+/=-]{16,}"
)
_CONTEXT_TOO_LONG = re.compile(
    r"(prompt|input) is too long|maximum (context|prompt) length|exceeds the (available )?context"
    r"|input token count.{0,40}exceeds|exceeded model token limit",
    re.IGNORECASE,
)
_ANTHROPIC_OVERLOADED = 529
# Many providers give these two a status that would blame the request. Each is looked for in the error's
# type and code and the start of its message, since the rest may quote the prompt.
_NO_CREDIT = re.compile(
    r"billing_(error|hard_limit|not_active)|insufficient[_ ](quota|balance|credits)|credit balance is too low"
    r"|reached your specified [\w ]*usage limits|used all available credits|key limit exceeded|arrearage",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"model_(not_found|decommissioned|not_available)|invalid[_ ]model\b|model not exist|not a valid model"
    r"|model identifier is invalid|reached the end of its life|supported API model names",
    re.IGNORECASE,
)
# A filter or a border of one provider, which says nothing about what another would do.
_DECLINED = re.compile(
    r"content exists risk|data_?inspection_?failed|content_(filter|policy_violation)"
    r"|content (management|filtering) policy|considered high risk|requires moderation"
    r"|location is not supported|unsupported_country",
    re.IGNORECASE,
)
_MISSING_STORED_ITEM = re.compile(r"with id|previous_response")
_OPENING = 160


class UpstreamError(SpecrouteError):
    """A call to `entry` failed. `status` is what an HTTP client is told."""

    status = 502
    code: str | None = None
    usage: Usage | None = None
    """What the provider counted before it failed."""

    def __init__(
        self,
        entry: Entry,
        detail: str,
        *,
        status: int | None = None,
        code: str | None = None,
        param: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        self.entry = entry.name
        self.detail = _hide_keys(detail, entry)
        self.status = status or self.status
        self.code = _hide_keys(code, entry) if code else self.code
        self.param = param and _hide_keys(param, entry)
        self.retry_after = retry_after
        super().__init__(f"{entry.name}: {self.detail}")

    @property
    def retryable(self) -> bool:
        """Whether the same call may succeed later."""
        return self.status in (408, 429) or self.status >= 500

    @property
    def blames_entry(self) -> bool:
        """Whether the entry is at fault rather than this request or the key, so that it should rest."""
        return isinstance(self, NoCredit | NoSuchModel) or (self.retryable and not isinstance(self, NoAnswer))

    @property
    def gives_way(self) -> bool:
        """Whether to try another entry."""
        return self.blames_entry or isinstance(self, UntranslatableRequest | Declined | NoAnswer)

    @property
    def headers(self) -> dict[str, str]:
        return {} if self.retry_after is None else {"retry-after": str(math.ceil(self.retry_after))}

    def to_json(self) -> Json:
        return error_body(self.status, str(self), self.code, param=self.param)


class UpstreamTimeout(UpstreamError):
    status = 504
    code = "upstream_timeout"


class ConnectTimeout(UpstreamTimeout):
    usage = Usage()  # the provider never saw the request


class UpstreamUnreachable(UpstreamError):
    code = "upstream_unreachable"


class BrokenReply(UpstreamError):
    """The reply stopped early, or is not what the protocol promises."""

    code = "upstream_broken_reply"


class BrokenConnection(BrokenReply):
    """The connection dropped after the provider had taken the request."""


class NoAnswer(UpstreamError):
    """The reply is finished, but empty, or the provider threw away the call that the model made."""

    code = NO_ANSWER


class Declined(UpstreamError):
    """A rule of this one provider refuses the request."""

    code = "upstream_declined"


class NoCredit(UpstreamError):
    """The account is empty, or has reached its spending limit."""

    code = "upstream_no_credit"


class NoSuchModel(UpstreamError):
    """The model is retired, misspelt or not served at this address."""

    code = "upstream_no_such_model"


class MissingKey(UpstreamError):
    status = 503
    code = "no_api_key"


class UntranslatableRequest(UpstreamError):
    """The request cannot be put into the protocol that the entry speaks."""

    status = 400
    code = "unsupported_request"


def refusal(entry: Entry, status: int, body: bytes | str, headers: Mapping[str, str]) -> UpstreamError:
    """The error for a reply with a failing status, whatever the shape of its body."""
    text = body.decode(errors="replace") if isinstance(body, bytes) else body
    fields = _error_fields(load_object(text) or {})
    detail = str(fields.get("message") or text.strip() or f"the provider answered with status {status}")
    if status == 401:
        variable = entry.key_variable
        detail += f" (check the key in {variable})" if variable else " (the entry has no api_key_env)"
    code, param = (value if isinstance(value := fields.get(key), str) else None for key in ("code", "param"))
    if status in (400, 413, 422) and _CONTEXT_TOO_LONG.search(detail):
        code = "context_length_exceeded"
    status = 503 if status == _ANTHROPIC_OVERLOADED else status if 400 <= status < 600 else 502
    kind = _kind_of(status, fields, detail)
    return kind(entry, detail, status=status, code=code, param=param, retry_after=_wait(headers))


def reported_error(entry: Entry, document: Json, usage: Usage | None = None) -> UpstreamError:
    """The error that a provider put into a reply or an event after answering with status 200."""
    fields = _error_fields(document)
    code = fields.get("code")
    status = 502
    if isinstance(code, int) and 400 <= code < 600:
        status = code
    elif "rate_limit" in f"{code} {fields.get('type')}":
        status = 429
    elif fields.get("type") == "overloaded_error":
        status = 503
    elif fields.get("type") == "invalid_request_error" or code in (
        "context_length_exceeded",
        "invalid_prompt",
    ):
        status = 400
    detail = str(fields.get("message") or "the provider reported an error")
    if status in (400, 502) and _CONTEXT_TOO_LONG.search(detail):
        status, code = 400, "context_length_exceeded"
    error = _kind_of(status, fields, detail)(
        entry, detail, status=status, code=code if isinstance(code, str) else None
    )
    error.usage = usage
    return error


def _kind_of(status: int, fields: Json, detail: str) -> type[UpstreamError]:
    if status == 401:
        return UpstreamError
    for kind in (NoAnswer, BrokenReply):
        if fields.get("code") == kind.code:
            return kind
    signs = f"{fields.get('type')} {fields.get('code')} {detail[:_OPENING]}"
    if status == 402 or _NO_CREDIT.search(signs):
        return NoCredit
    if _DECLINED.search(signs):
        return Declined
    if _NO_MODEL.search(signs) or (status in (404, 410) and not _MISSING_STORED_ITEM.search(signs)):
        return NoSuchModel
    return UpstreamError


def _error_fields(document: Json) -> Json:
    error = document.get("error") or document.get("detail")
    if isinstance(error, dict):
        return error
    return {**document, "message": error} if error else document


def _wait(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def _hide_keys(text: str, entry: Entry) -> str:
    key = os.environ.get(entry.key_variable or "", "").strip()
    if len(key) >= _SHORTEST_SECRET:
        text = text.replace(key, "[key]")
    return _KEY_LIKE.sub("[key]", text[:_LONGEST_MESSAGE])
