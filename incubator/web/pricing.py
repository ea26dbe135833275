"""Estimates for the workspace. The command that holds the keys makes them, since the server has none."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener

from incubator.config.options import Common
from incubator.errors import ConfigError
from incubator.run.estimate import Estimate, estimate_run


@contextmanager
def answering() -> Iterator[tuple[str, str]]:
    """Gives the address of a local socket or pipe, and the secret that it asks for."""
    secret = secrets.token_hex(16)
    with Listener(authkey=secret.encode(), backlog=16) as listener:
        threading.Thread(target=_answer, args=[listener], daemon=True).start()
        yield str(listener.address), secret


def _answer(listener: Listener) -> None:
    # Closing the listener ends this with an OSError.
    with suppress(OSError):
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError), listener.accept() as asker:
                asker.send(_estimate_or_refusal(asker.recv()))


def _estimate_or_refusal(options: Common) -> Estimate | str:
    try:
        return estimate_run(options)
    except ConfigError as error:
        return str(error)
    except Exception:
        logging.getLogger("incubator").exception("An estimate failed.")
        return "The estimate failed. The terminal of `incubator serve` has the details."


def ask_for_estimate(address: str, secret: str, options: Common) -> Estimate:
    with Client(address, authkey=secret.encode()) as command:
        command.send(options)
        answer: Estimate | str = command.recv()
    if isinstance(answer, str):
        raise ConfigError(answer)
    return answer
