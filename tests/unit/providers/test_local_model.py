import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import gguf
import numpy as np
import psutil
import pytest
from huggingface_hub import constants
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.errors import ProviderDown
from incubator.providers.local import convert, machine, models, prepare
from incubator.providers.local.bounds import bounded_schema, field_guide, longest_reply, tidy
from incubator.providers.local.machine import GIB, Machine
from incubator.providers.local.names import HubName, parse, pick_gguf
from incubator.schemas import ideas, pitches, plans
from incubator.store import hub
from tests.support.hub import downloads, point_hub_at, serving_hub
from tests.support.small_models import DEMO_MODEL, safetensors

GGUF = b"GGUF" + bytes(60)
QUERY_WEIGHTS = np.repeat(np.arange(32, dtype=np.float32)[:, None], 32, axis=1)


def quiet(message):
    pass


# Names and machines


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("Qwen/Qwen3-4B-GGUF", HubName("Qwen/Qwen3-4B-GGUF")),
        ("o/r:q4_k_m", HubName("o/r", quant="q4_k_m")),
        ("hf.co/o/r:Q8_0", HubName("o/r", quant="Q8_0")),
        ("o/r/sub/m.gguf", HubName("o/r", file="sub/m.gguf")),
        ("https://huggingface.co/o/r/", HubName("o/r")),
        ("https://huggingface.co/o/r/resolve/main/m.gguf?download=true", HubName("o/r", file="m.gguf")),
        ("m.gguf", Path("m.gguf").absolute()),
        ("models/m.gguf", Path("models/m.gguf").absolute()),
        ("o/r/../../m.gguf", Path("o/r/../../m.gguf").absolute()),
        ("~/a/b/m.gguf", Path.home() / "a/b/m.gguf"),
    ],
)
def test_name_forms(model, expected):
    assert parse(model) == expected


@pytest.mark.parametrize(
    ("quant", "expected"),
    [(None, "m-Q4_K_M.gguf"), ("q6_k", "m-Q6_K.gguf"), ("F16", None), ("Q4_K", None), ("Q2_K", None)],
)
def test_a_quantisation_is_matched_as_a_whole_word(quant, expected):
    files = ["m-BF16.gguf", "m-Q4_K_M.gguf", "m-Q6_K_L.gguf", "m-Q6_K.gguf", "mmproj-F16.gguf"]
    assert pick_gguf(HubName("o/r", quant=quant), files) == expected


@pytest.mark.parametrize(
    ("cores", "memory", "gpu", "size"),
    [
        (1, 2, 0, "0.6B"),
        (4, 16, 0, "0.6B"),
        (12, 16, 0, "1.7B"),
        (32, 64, 0, "4B"),
        (32, 4, 0, "0.6B"),
        (8, 16, 11, "4B"),
        (8, 8, 5.3, "1.7B"),
        (4, 16, 2, "0.6B"),
    ],
)
def test_the_default_suits_the_machine(cores, memory, gpu, size):
    assert f"-{size}-" in machine.choose(Machine(cores, memory * GIB, gpu * GIB)).name


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({"cpu.max": "250000 100000", "memory.max": str(GIB)}, 2, GIB),
        ({"cpu.max": "max 100000", "memory.max": "max"}, 16, 64 * GIB),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1, 64 * GIB),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16, 64 * GIB),
    ],
)
def test_a_container_has_only_its_share(files, cores, memory, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 16)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GIB))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(32), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert (machine.usable_cores(tmp_path), machine.usable_memory(tmp_path)) == (cores, memory)


def test_importing_loads_nothing_heavy():
    code = "import sys, incubator.providers.local; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"xllamacpp", "numpy", "gguf", "huggingface_hub"} & set(loaded.stdout.split())


# Bounds

REPLY_TYPES = [
    ideas.ideas_reply(1),
    ideas.ideas_reply(5),
    ideas.FeedbackReply,
    ideas.selection_reply(("i-1",)),
    ideas.selection_reply(("i-1", "i-2")),
    ideas.repeat_reply(("i-1",)),
    ideas.repeat_reply(("i-1", "i-2")),
    plans.PlanReply,
    plans.RevisedPlanReply,
    pitches.decision_reply(thesis=True, again=True),
    plans.ReviewReply,
    plans.DeliberationReply,
    pitches.PitchReply,
    pitches.DecisionReply,
    pitches.ThesisDecisionReply,
    pitches.ComparisonReply,
]


def replies(schema):
    """What the grammar allows, leaning to the extremes."""
    if "anyOf" in schema:
        return st.one_of(*map(replies, schema["anyOf"]))
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "object":
        return st.fixed_dictionaries(
            {name: replies(schema["properties"][name]) for name in schema["required"]}
        )
    if schema["type"] == "array":
        return st.lists(replies(schema["items"]), min_size=schema["minItems"], max_size=schema["maxItems"])
    sizes = (schema["minLength"], schema["maxLength"])
    texts = [(start + fill * size)[:size] for size in sizes for start in "a$ \u3000," for fill in ' x."\n']
    return st.sampled_from([text for text in texts if re.fullmatch(schema["pattern"], text)])


@pytest.mark.parametrize("reply_type", REPLY_TYPES)
@pytest.mark.parametrize("cap", [2000, 16_000])
def test_whatever_the_grammar_allows_is_valid_and_fits(reply_type, cap):
    # At one character a token, the fields of a plan with its numbers alone need more than 2,000.
    cap = max(cap, 3000) if issubclass(reply_type, plans.PlanReply) else cap
    schema = bounded_schema(reply_type, cap)
    assert longest_reply(schema) < cap

    @given(replies(schema))
    @settings(derandomize=True, deadline=None, max_examples=12, database=None)
    def check(reply):
        assert len(json.dumps(reply)) <= longest_reply(schema)
        reply_type.model_validate(tidy(reply, schema))

    check()


def test_a_plan_that_answers_twenty_points_fits():
    reply = plans.plan_reply(plans.PlanReply, cited=True, points=20, experiments=3)
    assert longest_reply(bounded_schema(reply, 16_000)) < 16_000


def test_fifty_ideas_are_shortened_to_fit():
    schema = bounded_schema(ideas.ideas_reply(50), 16_000)
    assert longest_reply(schema) < 16_000
    assert schema["properties"]["ideas"]["minItems"] == 50


def test_the_guide_names_nested_fields_choices_and_limits():
    guide = field_guide(bounded_schema(pitches.ThesisDecisionReply, 8000))
    for part in ('"invest" or "pass"', "  - check_size (under 5 words)", "thesis_fit", "1 to 10"):
        assert part in guide


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Short and unpunctuated", "Short and unpunctuated"),
        ("Farms pay monthly. Co-ops pay year", "Farms pay monthly."),
        ("Farms pay monthly, co-ops annually", "Farms pay monthly, co-ops…"),
        ("Farms pay monthly, and we raise $1.", "Farms pay monthly, and we raise…"),
        ("Farms pay monthly, e.g. for dairies", "Farms pay monthly, e.g. for…"),
        ("It lacks the ", "It lacks the…"),
        ("x" * 34, "x" * 33 + "…"),
    ],
)
def test_a_cut_string_ends_tidily(text, expected):
    assert tidy(text, {"type": "string", "maxLength": 34}) == expected


# The hub


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "this_machine", lambda: Machine(2, 8 * GIB))
    monkeypatch.setenv("INCUBATOR_HOME", str(tmp_path / "home"))
    with serving_hub(tmp_path / "hub", monkeypatch) as server:
        yield server


def checkpoint(splitter=("Digits", "ByteLevel"), **changes):
    config = {
        "model_type": "llama",
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 4,
        "num_hidden_layers": 1,
        "max_position_embeddings": 64,
        "rms_norm_eps": 1e-5,
        "vocab_size": 3,
    }
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": step} for step in splitter]},
        "model": {"vocab": {"a": 0, "aa": 1}, "merges": ["a a"]},
        "added_tokens": [],
    }
    bfloat16 = (QUERY_WEIGHTS.view(np.uint32) >> 16).astype("<u2")
    query = safetensors("model.layers.0.self_attn.q_proj.weight", "BF16", bfloat16)
    return {
        "config.json": json.dumps(config | changes).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b'{"chat_template": "{{ messages }}"}',
        "model-00001-of-00002.safetensors": query,
        "model-00002-of-00002.safetensors": safetensors("model.norm.weight", "F16", np.full(32, 0.5, "<f2")),
    }


def test_the_size_is_said_first_and_the_cache_then_needs_no_hub(mock_hub, capsys):
    mock_hub.repos["o/r"] = {"m-Q4_K_M.gguf": GGUF + bytes(3_000_000), "m-Q8_0.gguf": GGUF}
    said = []
    first = prepare("o/r", lambda message: said.append((message, downloads(mock_hub))))
    [(message, downloaded_by_then)] = said
    assert "3 MB" in message and downloaded_by_then == []
    assert capsys.readouterr() == ("", "")
    assert (first.name, first.warning) == ("o/r/m-Q4_K_M.gguf", None)

    mock_hub.seen.clear()
    assert [prepare(name, said.append) for name in (first.name, "o/r", "o/r:q4_k_m")] == [first] * 3
    assert mock_hub.seen == [] and len(said) == 1


def test_every_part_of_a_split_model_is_fetched(mock_hub):
    files = [f"m-Q8_0-0000{part}-of-00002.gguf" for part in (1, 2)]
    mock_hub.repos["o/r"] = {file: GGUF + file.encode() for file in files}
    model = prepare("o/r:Q8_0", quiet)
    assert (model.path.name, downloads(mock_hub)) == (files[0], files)
    model.path.with_name(files[1]).unlink()
    assert prepare(model.name, quiet).path.with_name(files[1]).exists()


def test_auto_takes_the_default(mock_hub):
    mock_hub.repos["Qwen/Qwen3-0.6B-GGUF"] = {"Qwen3-0.6B-Q8_0.gguf": GGUF}
    model = prepare("auto", quiet)
    assert (model.name, model.warning) == ("Qwen/Qwen3-0.6B-GGUF/Qwen3-0.6B-Q8_0.gguf", None)


def test_auto_falls_back_and_says_why(mock_hub):
    mock_hub.repos[DEMO_MODEL] = checkpoint()
    model = prepare("auto", quiet)
    assert model.name == DEMO_MODEL
    assert re.search("only demonstrates the process.*Qwen3-0.6B.*404", model.warning)
    resumed = prepare(model.name, quiet)
    assert resumed.path == model.path and "only demonstrates the process" in resumed.warning


@pytest.mark.parametrize(
    ("cores", "memory", "gpu", "size", "warning"),
    [
        (2, 64, 0, "135M", "only demonstrates"),
        (16, 2, 0, "135M", "only demonstrates"),
        (4, 8, 0, "360M", "only demonstrates"),
        (8, 64, 0, "360M", "only demonstrates"),
        (16, 6, 0, "360M", "only demonstrates"),
        (16, 8, 0, "1.7B", "a weak judge"),
        (2, 16, 8, "1.7B", "a weak judge"),
    ],
)
def test_the_fallback_suits_the_machine(mock_hub, monkeypatch, cores, memory, gpu, size, warning):
    monkeypatch.setattr(models, "this_machine", lambda: Machine(cores, memory * GIB, gpu * GIB))
    mock_hub.repos = {fallback.name: checkpoint() for fallback in machine.FALLBACKS}
    model = prepare("auto", quiet)
    assert f"-{size}-" in model.name
    assert re.search(f"{warning}.*Qwen3.*404", model.warning)
    assert warning in prepare(model.name, quiet).warning


def test_offline_a_large_machine_takes_the_fallback_that_it_has(mock_hub, monkeypatch):
    mock_hub.repos[DEMO_MODEL] = checkpoint()
    prepare(DEMO_MODEL, quiet)
    monkeypatch.setattr(models, "this_machine", lambda: Machine(32, 64 * GIB))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert prepare("auto", quiet).name == DEMO_MODEL


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("o/missing", "404"),
        ("o/r:Q2_K", "one of these files: m-Q8_0.gguf"),
        ("o/r/other.gguf", "one of these files: m-Q8_0.gguf"),
        ("o/page", "is not a GGUF file"),
        ("o/empty", "neither a GGUF file nor safetensors"),
        ("o/gemma", "of type 'gemma'"),
        ("o/scaled", "scales its positions"),
        ("o/tokenizer", "unfamiliar tokenizer"),
        ("llama3", "none of auto, owner/repo"),
        ("./missing.gguf", "there is no file"),
        (".", "is a folder"),
    ],
)
def test_a_named_model_is_never_swapped(mock_hub, model, cause):
    mock_hub.repos = {
        DEMO_MODEL: checkpoint(),
        "o/r": {"m-Q8_0.gguf": GGUF},
        "o/page": {"m.gguf": b"<html>"},
        "o/empty": {"README.md": b"-"},
        "o/gemma": checkpoint(model_type="gemma"),
        "o/scaled": checkpoint(rope_scaling={"factor": 2}),
        "o/tokenizer": checkpoint(splitter=("Split", "ByteLevel")),
    }
    with pytest.raises(ProviderDown, match=f"{cause}.*API key.*GGUF file.*--use-mock"):
        prepare(model, quiet)
    assert not any(file.endswith(".safetensors") for file in downloads(mock_hub))


def test_a_local_file_is_named_by_its_full_path(tmp_path, monkeypatch):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/m.gguf").write_bytes(GGUF)
    monkeypatch.chdir(tmp_path)
    assert prepare("a/b/m.gguf", quiet).name == str(tmp_path / "a/b/m.gguf")


@pytest.mark.parametrize("listening", [False, True], ids=["refuses", "never answers"])
def test_a_hub_out_of_reach_is_an_error(mock_hub, monkeypatch, listening):
    monkeypatch.setattr(hub, "ANSWER_SECONDS", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        point_hub_at(f"http://me:hunter2@127.0.0.1:{port.getsockname()[1]}", monkeypatch)
        with pytest.raises(ProviderDown, match=r"could not be reached.*--use-mock") as raised:
            prepare("auto", quiet)
    assert "hunter2" not in str(raised.value)


def test_offline_mode_is_named_as_the_cause(mock_hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ProviderDown, match="HF_HUB_OFFLINE"):
        prepare("o/r", quiet)


def test_conversion_keeps_the_weights_and_pairs_the_rotary_rows(mock_hub):
    mock_hub.repos["o/r"] = checkpoint()
    reader = gguf.GGUFReader(prepare("o/r", quiet).path)
    tensors = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in reader.tensors}
    assert tensors["blk.0.attn_q.weight"][:10, 0].round().tolist() == [0, 4, 1, 5, 2, 6, 3, 7, 8, 12]
    assert tensors["output_norm.weight"].tolist() == [0.5] * 32
    assert reader.get_field("tokenizer.ggml.tokens").contents() == ["a", "aa", "[PAD2]"]


def test_a_failed_conversion_leaves_nothing_and_rivals_convert_once(mock_hub, monkeypatch, tmp_path):
    def disk_fills(folder, weights, target):
        target.write_bytes(GGUF)
        raise OSError(28, "No space left on device")

    mock_hub.repos["o/r"] = checkpoint()
    with monkeypatch.context() as patch, pytest.raises(ProviderDown, match="No space left"):
        patch.setattr(convert, "convert", disk_fills)
        prepare("o/r", quiet)
    assert {path.suffix for path in (tmp_path / "home/models").iterdir()} <= {".lock"}

    said = []
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: prepare("o/r", said.append).path, range(4)))
    assert len(paths) == len(said) == 1
