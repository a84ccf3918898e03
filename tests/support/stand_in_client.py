"""Takes the place of a coding client on PATH. It notes how it was started, then does what ACT says."""

import json
import os
import signal
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path


def note(name, content):
    Path(f"{name}.part").write_text(json.dumps(content))
    os.replace(f"{name}.part", name)


def ask(key):
    body = {"model": "auto", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
    headers = {"content-type": "application/json", "authorization": f"Bearer {key}"}
    request = urllib.request.Request(
        f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", json.dumps(body).encode(), headers
    )
    try:
        return urllib.request.urlopen(request, timeout=60).status
    except urllib.error.HTTPError as error:
        return error.code


def main():
    act, interrupts = os.environ.get("ACT", ""), []
    signal.signal(signal.SIGINT, lambda *_: interrupts.append(1))
    note("started.json", {"arguments": sys.argv[1:], "environment": dict(os.environ), "pid": os.getpid()})
    while "wait" in act and not interrupts:
        time.sleep(0.02)
    if "ask" in act:
        statuses = [ask("a guess"), ask(os.environ["ANTHROPIC_AUTH_TOKEN"])]
        note("asked.json", {"statuses": statuses, "interrupts": len(interrupts)})
    print("the client's own output")
    return 7


if __name__ == "__main__":
    sys.exit(main())
