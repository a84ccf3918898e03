"""Tell the user of each move once. Every hook call comes through here, so nothing is loaded up front."""

import os

from specroute.launching import FOLDER_VARIABLE

_THIS_MACHINE = ("//127.", "//localhost", "//[::1]")


def announcement(call: dict[str, object]) -> str | None:
    """The moves that the session of this hook call has not been told of."""
    session = call.get("session_id")
    may_be_routed = (
        FOLDER_VARIABLE in os.environ
        or any(host in os.environ.get("ANTHROPIC_BASE_URL", "") for host in _THIS_MACHINE)
        or str(call.get("model")).startswith("auto")
    )
    if not (may_be_routed and session and isinstance(session, str)):
        return None
    from specroute.launching.moves import untold_moves

    return "\n".join(untold_moves(session)) or None
