"""Estimates for the workspace. The command that holds the keys makes them, since the server has none."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener, answer_challenge, deliver_challenge

from incubator.config.options import Common
from incubator.errors import ConfigError
from incubator.run.estimate import Estimate, estimate_run

HOST = "127.0.0.1"


@contextmanager
def answering() -> Iterator[tuple[int, str]]:
    """Gives a port, and the secret that it asks for. A socket's file would be cleared away as it grew old."""
    secret = secrets.token_hex(16)
    with Listener((HOST, 0), backlog=16) as listener:
        threading.Thread(target=_accept, args=[listener, secret.encode()], daemon=True).start()
        yield int(listener.address[1]), secret


def _accept(listener: Listener, secret: bytes) -> None:
    # Closing the listener ends this with an OSError.
    with suppress(OSError):
        while True:
            with suppress(ConnectionError):
                threading.Thread(target=_answer, args=[listener.accept(), secret], daemon=True).start()


def _answer(asker: Connection, secret: bytes) -> None:
    # Not the listener's own check, where one silent caller would hold up all others.
    with suppress(AuthenticationError, EOFError, OSError), asker:
        deliver_challenge(asker, secret)
        answer_challenge(asker, secret)
        asker.send(_estimate_or_refusal(asker.recv()))


def _estimate_or_refusal(options: Common) -> Estimate | str:
    try:
        return estimate_run(options)
    except ConfigError as error:
        return str(error)
    except Exception:
        logging.getLogger("incubator").exception("An estimate failed.")
        return "The estimate failed. The terminal of `incubator serve` has the details."


def ask_for_estimate(port: int, secret: str, options: Common) -> Estimate:
    with Client((HOST, port), authkey=secret.encode()) as command:
        command.send(options)
        answer: Estimate | str = command.recv()
    if isinstance(answer, str):
        raise ConfigError(answer)
    return answer
