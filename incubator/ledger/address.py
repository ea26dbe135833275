"""Reads INCUBATOR_LEDGER_URL. No message here quotes it, because it holds a password."""

import os
import re
from urllib.parse import unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from incubator.errors import LedgerError

VARIABLE = "INCUBATOR_LEDGER_URL"

_SHAPE = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<login>.*)@)?(?P<place>[^@]*)", re.IGNORECASE)
# Without these, a server that has gone silent would hold a run up for hours.
_TIMEOUTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}


def postgres_address() -> URL | None:
    """None when the ledger is the output folder's own SQLite file."""
    text = os.environ.get(VARIABLE, "").strip()
    if not text:
        return None
    # The login ends at the last @, so a password typed with @, / or # is not mistaken for a host.
    parts = _SHAPE.fullmatch(text)
    if parts is None or re.search(r"\?\w+=", parts["login"] or ""):
        raise _malformed()
    try:
        url = make_url(f"postgresql+psycopg://{parts['place']}")
    except (ArgumentError, ValueError):
        raise _malformed() from None
    user, _, password = (parts["login"] or "").partition(":")
    query = _TIMEOUTS | {name: values[-1] for name, values in url.normalized_query.items()}
    if "ssl" in query:
        # asyncpg's name for it, as found in a Prefect server's URL.
        query["sslmode"] = query.pop("ssl")
    password = query.pop("password", unquote(password))
    return url.set(username=unquote(user) or None, password=password or None, query=query)


def without_password(message: str, url: URL) -> str:
    for secret in (url.password, *url.normalized_query.get("sslpassword", ())):
        if secret:
            message = message.replace(secret, "***")
    return message


def _malformed() -> LedgerError:
    return LedgerError(
        f"{VARIABLE} is not a PostgreSQL address. Write it as postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
        "with any @ or ? in a value as %40 or %3F, or unset it to keep the ledger in the output folder."
    )
