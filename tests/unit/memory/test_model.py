"""The real embedding model: what it finds, and how it is downloaded."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from incubator.memory.embedding import (
    DEFAULT_MODEL,
    MODEL_VARIABLE,
    POOLING,
    WEIGHTS,
    EmbedderUnavailable,
    load_embedder,
    locate,
)
from incubator.memory.search import CompanyIndex, IdeaMemory
from incubator.schemas.ideas import PastIdea, SourceRow
from tests.support.hub import downloads, serving_hub

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("memory_model")]

REWORDINGS = {
    "ClaimPilot: Software that files and appeals denied insurance claims for dental clinics.": (
        "Molar Money: Dentists get paid after a payer rejects their bill, with no paperwork."
    ),
    "BackHaul: A marketplace that fills empty return trips of trucks with freight.": (
        "Deadhead Zero: Matches lorry drivers heading home unloaded with shippers who have cargo."
    ),
    "CropEye: Drones photograph fields to detect plant disease early.": (
        "BlightWatch: Aerial imagery warns farmers of fungal infection before the harvest suffers."
    ),
    "LeaseLens: Reads commercial leases and flags risky clauses for tenants.": (
        "FinePrint: Reviews office rental contracts so that renters spot bad terms before signing."
    ),
}
NEW = [
    "Choirly: Sheet music and rehearsal recordings for amateur singers.",
    "Qubit Cool: Compact dilution refrigerators for quantum computing labs.",
]


def ideas(run_id, texts):
    parts = (text.partition(": ") for text in texts)
    return [PastIdea(run_id=run_id, idea_id=title, title=title, summary=rest) for title, _, rest in parts]


@pytest.fixture(scope="module")
def embedder():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(MODEL_VARIABLE, raising=False)
        try:
            return load_embedder(simulated=False)
        except EmbedderUnavailable as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(str(error))


@pytest.fixture(scope="module")
def model_folder(embedder):
    return locate(DEFAULT_MODEL)


def test_the_second_night_finds_reworded_repeats_and_passes_new_ideas(embedder, tmp_path):
    first_night = ideas("first", REWORDINGS)
    memory = IdeaMemory(embedder, tmp_path, first_night)
    shortlists = memory.shortlists(ideas("second", [*REWORDINGS.values(), *NEW]))
    assert [shortlist[:1] for shortlist in shortlists] == [*([idea] for idea in first_night), [], []]


def test_a_competitor_is_found_in_other_words(embedder, tmp_path):
    rows = [
        SourceRow(row=n, name=idea.title, description=idea.summary)
        for n, idea in enumerate(ideas("file", [*REWORDINGS, *NEW]))
    ]
    index = CompanyIndex(embedder, tmp_path, rows)
    near = index.nearest("Full Load", "Finds cargo for hauliers who would otherwise drive back empty.")
    assert [found.company.name for found in near] == ["BackHaul"]


def test_vectors_have_unit_length_for_any_text_from_any_thread(embedder):
    texts = ["", "dental billing", "half a pair \ud83d", "歯科\x00", "word " * 60]
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(embedder.embed, [texts, texts])
    assert first.dtype == np.float32
    assert np.allclose(np.linalg.norm(first, axis=1), 1, atol=1e-5)
    assert np.array_equal(first, second)
    assert embedder.embed([]).shape == (0, embedder.dimensions)


def test_a_local_folder_can_hold_the_model_and_set_its_pooling(embedder, model_folder, tmp_path, monkeypatch):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(model_folder / name)
    (tmp_path / "model.onnx").symlink_to(model_folder / WEIGHTS)
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path))
    mean = load_embedder(simulated=False)
    assert np.allclose(mean.embed(NEW), embedder.embed(NEW), atol=1e-5)

    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / POOLING).write_text('{"pooling_mode_cls_token": true}')
    first_token = load_embedder(simulated=False)
    assert first_token.name != mean.name
    assert not np.allclose(first_token.embed(NEW), mean.embed(NEW), atol=1e-2)


def test_damaged_weights_name_their_folder_quietly(model_folder, tmp_path, monkeypatch, capfd):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(model_folder / name)
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path))
    with pytest.raises(EmbedderUnavailable) as raised:
        load_embedder(simulated=False)
    assert f"replace the files in {tmp_path}" in str(raised.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "cause"), [("missing", "neither a folder nor"), ("", "model.onnx")])
def test_a_wrong_folder_is_explained_and_does_not_touch_simulated_runs(
    hub, tmp_path, monkeypatch, name, cause
):
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path / name))
    with pytest.raises(EmbedderUnavailable, match=cause):
        load_embedder(simulated=False)
    assert len(load_embedder(simulated=True).embed(NEW)) == len(NEW)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setenv(MODEL_VARIABLE, "o/r")
    with serving_hub(tmp_path / "hub", monkeypatch) as server:
        yield server


def test_the_model_is_downloaded_once_and_then_needs_no_network(hub, capfd):
    needed = ["tokenizer_config.json", "tokenizer.json", WEIGHTS]
    hub.repos["o/r"] = {name: name.encode() for name in (*needed, POOLING, "model.safetensors")}
    folder = locate("o/r")
    assert downloads(hub) == ["config.json", "tokenizer_config.json", "tokenizer.json", "model.onnx"]
    assert all((folder / name).read_text() == name for name in (*needed, POOLING))
    assert not any("agent/" in agent or "torch/" in agent for agent in hub.agents)
    hub.seen.clear()
    assert (locate("o/r"), hub.seen, capfd.readouterr()) == (folder, [], ("", ""))


def test_a_hub_that_is_down_is_asked_once(hub):
    hub.refusal = 503
    with pytest.raises(EmbedderUnavailable, match=f"the model hub answered 503.*{MODEL_VARIABLE}"):
        load_embedder(simulated=False)
    assert len(hub.seen) == 1
