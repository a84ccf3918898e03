"""Run a client as if the shell had started it: the terminal, the signals and the exit code are its own."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

_TYPED = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_TYPED, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


class Foreground:
    def __init__(self) -> None:
        self._pid: int | None = None
        self._early: list[int] = []

    @contextmanager
    def passing_signals(self) -> Iterator[None]:
        """Within this no signal ends the launcher, so it always gets to clean up."""
        numbers = [getattr(signal, name) for name in _PASSED_ON]
        # What `nohup` ignores stays ignored, for the client too.
        heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, self._pass_on) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def run(
        self, command: Sequence[str], environment: Mapping[str, str], started: Callable[[int], None]
    ) -> int:
        """Return the exit code as a shell gives it."""
        has_terminal = _terminal_group() is not None
        # With no terminal to share, a group of its own keeps a signal to ours from reaching it twice.
        client = subprocess.Popen(
            command, env=environment, close_fds=False, process_group=None if has_terminal else 0
        )
        self._pid = client.pid
        started(client.pid)
        for number in self._early:
            os.kill(client.pid, number)
        while os.WIFSTOPPED(status := os.waitpid(client.pid, os.WUNTRACED)[1]):
            if has_terminal:  # The client has suspended itself, and the shell watches only this process.
                os.kill(os.getpid(), signal.SIGTSTP)
                os.kill(client.pid, signal.SIGCONT)
        self._pid, client.returncode = None, os.waitstatus_to_exitcode(status)
        return client.returncode if client.returncode >= 0 else 128 - client.returncode

    def _pass_on(self, number: int, _frame: object) -> None:
        if self._pid is None:
            self._early.append(number)
        # The terminal has sent a typed signal to the client too, and a second Ctrl-C would end it.
        elif not (signal.Signals(number).name in _TYPED and _terminal_group() == os.getpgrp()):
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)


def _terminal_group() -> int | None:
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno())
    except OSError:
        return None
