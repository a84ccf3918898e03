"""Tell from what came back whether an edit was made."""

import re

_HEAD = 600

_IN_ANY_RESULT = re.compile(
    r"verification failed|Failed to (?:find|read|write|apply)|[Ii]nvalid (?:patch|hunk|[Cc]ontext)"
    r"|(?:corrupt|malformed) patch|patch (?:failed|rejected|does not apply)|Hunk #\d+ FAILED|file to patch"
    r"|apply_patch: (?:command )?not found|Read-only file system|Operation not permitted|(?:sed|rm|mv): can"
    r"|(?:rejected|denied|aborted|blocked) by |[Pp]ermission (?:was )?(?:denied|declined)|was blocked"
    r"|requires? approval|(?:requested|rejected) permission|Permission to use|want to proceed"
    r"|rule which prevents|Operation Cancelled|<tool_use_error>"
)
_IN_A_FIRST_LINE = re.compile(
    r"\b(?:error|failed|cannot|could ?n[o']t|unable|invalid|denied|declined|rejected|refused|blocked|aborted"
    r"|cancell?ed|interrupted|must|multiple|permissions?|no (?:such|changes?|match)|found \d+ matches"
    r"|not (?:found|been|allowed|permitted|unique|exist|applied|available)|has been modified since)\b"
    r'|(?-i:\bE[A-Z]{4,6}:)|success"?: ?false|exit[ _]code"?:? ?[1-9]',
    re.IGNORECASE,
)
_PATH_OR_NO_ERROR = re.compile(r'[\w.@-]*+[/\\][^\s"]*+|[\w-]++\.\w[\w.]*+|"error": ?(?:null|false|"")')


def tool_refused(result: str) -> bool:
    first_line = result[:_HEAD].strip().partition("\n")[0].partition("\\n")[0]
    if "uccessfully" in (sentence := first_line.partition(". ")[0]):
        first_line = sentence  # What follows is about the new code, such as a linter's errors.
    if _IN_A_FIRST_LINE.search(_PATH_OR_NO_ERROR.sub("", first_line)):
        return True
    return shell_refused(result) and "uccess" not in result[:_HEAD] and "updated" not in first_line


def shell_refused(result: str) -> bool:
    """An exit code says little here: the tests may have run after the edit, and failed."""
    return _IN_ANY_RESULT.search(result, 0, _HEAD) is not None
