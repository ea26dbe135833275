"""A fresh database on the PostgreSQL server that INCUBATOR_TEST_POSTGRES names."""

import os
import secrets
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest

VARIABLE = "INCUBATOR_TEST_POSTGRES"


@contextmanager
def postgres_url():
    """Yields the postgresql:// URL of an empty database, and drops the database afterwards."""
    admin = os.environ.get(VARIABLE)
    if not admin:
        reason = f"needs PostgreSQL: set {VARIABLE} to an admin URL, as .ci/run does"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    name = f"incubator_test_{secrets.token_hex(6)}"
    with psycopg.connect(admin, autocommit=True, connect_timeout=10) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(admin)._replace(scheme="postgresql", path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
