"""Sends a message through Apprise, in a process of its own for each URL.

Apprise and urllib3 log the tokens in a URL, and a slow server can hold a socket open for ever.
A child process has logs that nobody reads, and can be ended on time.
"""

import json
import logging
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

TIMEOUT_SECONDS = 30.0

_SENT = "sent"


def deliver(urls: list[str], title: str, body: str) -> str | None:
    """What went wrong, with each URL named only by its position."""
    if not urls:
        return "The digest was not sent: the notification URL is empty."
    # Side by side, so that one that hangs does not cost the others their message.
    with ThreadPoolExecutor(len(urls)) as pool:
        outcomes = enumerate(pool.map(_send_in_a_child, ([url, title, body] for url in urls)), 1)
    problems = [
        f"notification URL {n} of {len(urls)} {outcome}" for n, outcome in outcomes if outcome != _SENT
    ]
    return f"The digest was not delivered: {'; '.join(problems)}." if problems else None


def _send_in_a_child(arguments: list[str]) -> str:
    command = [sys.executable, "-P", __file__]  # -P keeps this folder's modules from shadowing the libraries.
    message = json.dumps(arguments).encode()
    try:
        child = subprocess.run(command, input=message, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"did not answer within {TIMEOUT_SECONDS:g} s"
    except OSError as error:
        return f"could not be tried ({error.strerror})"
    if child.returncode:
        return "could not be tried, because Apprise did not run; reinstall incubator"
    return child.stdout.decode(errors="replace").strip().rpartition("\n")[2]


def _send(url: str, title: str, body: str) -> str:
    from apprise import Apprise, LogCapture, NotifyFormat

    if not (sender := Apprise(url)):
        return "is not one that Apprise knows (write it like slack://TOKENS or json://HOST/PATH)"
    with LogCapture(level=logging.WARNING) as log:  # type: ignore[no-untyped-call]
        if sender.notify(title=title, body=body, body_format=NotifyFormat.TEXT):
            return _SENT
        if status := re.search(r"\berror=([1-5]\d\d)\b", log.getvalue()):
            return f"answered with status {status[1]} (check its path and token)"
    return "could not be reached or refused it (check its host and token)"


if __name__ == "__main__":
    print(_send(*json.load(sys.stdin)))
