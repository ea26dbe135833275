"""A package with no wheel for a platform is left out there. What needs it then says so."""

import sys

import pytest

from incubator.errors import LedgerError, ProviderDown
from incubator.ledger import Ledger
from incubator.memory.embedding import EmbedderUnavailable, load_embedder
from incubator.providers.local.models import prepare


def test_a_local_model_is_refused_before_any_download(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ProviderDown, match="xllamacpp"):
        prepare("auto", pytest.fail)


def test_the_embedder_is_unavailable_and_a_simulated_run_needs_none(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    with pytest.raises(EmbedderUnavailable, match="fastembed package"):
        load_embedder(simulated=False)
    assert len(load_embedder(simulated=True).embed(["cold chain"])) == 1


def test_only_a_postgresql_ledger_needs_its_driver(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with Ledger.open(tmp_path):
        assert (tmp_path / "ledger.db").is_file()
    monkeypatch.setenv("INCUBATOR_LEDGER_URL", f"postgresql:///ledger?host={tmp_path}")
    with pytest.raises(LedgerError, match="libpq"), Ledger.open(tmp_path):
        pass
