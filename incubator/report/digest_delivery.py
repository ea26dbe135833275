"""Sends a message through Apprise, in a process of its own.

Apprise and urllib3 log the tokens in a URL, and a slow server can hold a socket open for ever.
A child process has logs that nobody reads, and can be ended on time.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

TIMEOUT_SECONDS = 30.0

_SENT = "sent"
_OUTCOME = re.compile(r"^outcome (\d+) (.+?)\r?$", re.MULTILINE)


def deliver(urls: list[str], title: str, body: str) -> str | None:
    """What went wrong, with each URL named only by its position."""
    if not urls:
        return "The digest was not sent: the notification URL is empty."
    silence = "could not be tried, because Apprise did not run; reinstall incubator"
    try:
        output = subprocess.run(
            # -P keeps this folder's modules from shadowing the libraries.
            [sys.executable, "-P", __file__],
            input=json.dumps([urls, title, body]).encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired as late:
        output, silence = late.stdout or b"", f"did not answer within {TIMEOUT_SECONDS:g} s"
    except OSError as error:
        output, silence = b"", f"could not be tried ({error.strerror})"
    outcomes = dict(_OUTCOME.findall(output.decode(errors="replace")))
    problems = [
        f"notification URL {number} of {len(urls)} {outcome}"
        for number in range(1, len(urls) + 1)
        if (outcome := outcomes.get(str(number), silence)) != _SENT
    ]
    return f"The digest was not delivered: {'; '.join(problems)}." if problems else None


def _send_all(urls: list[str], title: str, body: str) -> None:
    from apprise import Apprise, NotifyFormat

    def send(number: int, sender: Apprise) -> None:
        if not sender:
            outcome = "is not one that Apprise knows (write it like slack://TOKENS or json://HOST/PATH)"
        elif result := sender.notify(title=title, body=body, body_format=NotifyFormat.TEXT):
            outcome = _SENT
        elif status := re.search(r"\berror=([1-5]\d\d)\b", " ".join(log.message for log in result.logs())):
            outcome = f"answered with status {status[1]} (check its path and token)"
        else:
            outcome = "could not be reached or refused it (check its host and token)"
        os.write(sys.stdout.fileno(), f"\noutcome {number} {outcome}\n".encode())

    # Side by side, so that one that hangs does not cost the others their message.
    with ThreadPoolExecutor(len(urls)) as pool:
        for number, url in enumerate(urls, 1):
            pool.submit(send, number, Apprise(url))


if __name__ == "__main__":
    _send_all(*json.load(sys.stdin))
