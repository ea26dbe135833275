"""GGUF files for llama.cpp: the real demonstration model, and a toy of random weights that runs at once."""

import json
import os
import shutil

import numpy as np
import pytest

from incubator.errors import ModelUnavailable
from incubator.providers.local import convert
from incubator.providers.local.machine import FALLBACKS
from incubator.store import hub

DEMO_MODEL = FALLBACKS[-1].name
TOKENIZER = ["config.json", "tokenizer.json", "tokenizer_config.json"]
WIDTH = 32


def demo_files(files):
    """Where there is no hub the test is skipped, except in CI."""
    for folder, cached in hub.cached_snapshots(DEMO_MODEL):
        if cached.issuperset(files):
            return folder
    try:
        hub.list_files(DEMO_MODEL)
        return hub.download(DEMO_MODEL, files)
    except ModelUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def safetensors(name, dtype, values):
    entry = {"dtype": dtype, "shape": values.shape, "data_offsets": [0, values.nbytes]}
    header = json.dumps({"__metadata__": {}, name: entry}).encode()
    return len(header).to_bytes(8, "little") + header + values.tobytes()


def toy_model(folder):
    """One narrow layer with the demonstration model's tokenizer. Only a grammar makes its replies valid."""
    source = demo_files(TOKENIZER)
    for name in TOKENIZER:
        shutil.copyfile(source / name, folder / name)
    config = json.loads((folder / "config.json").read_bytes()) | {
        "num_hidden_layers": 1,
        **dict.fromkeys(("hidden_size", "intermediate_size", "head_dim"), WIDTH),
        **dict.fromkeys(("num_attention_heads", "num_key_value_heads"), 1),
    }
    (folder / "config.json").write_text(json.dumps(config))
    matrices = [f"self_attn.{part}" for part in "qkvo"] + [f"mlp.{part}" for part in ("gate", "up", "down")]
    shapes = {
        "embed_tokens": (config["vocab_size"], WIDTH),
        **dict.fromkeys(("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"), WIDTH),
        **{f"layers.0.{matrix}_proj": (WIDTH, WIDTH) for matrix in matrices},
    }
    chance = np.random.default_rng(0)
    for name, shape in shapes.items():
        values = chance.normal(0, 0.1, shape).astype("<f4")
        (folder / name).write_bytes(safetensors(f"model.{name}.weight", "F32", values))
    convert.convert(folder, list(shapes), target := folder / "toy-smollm2-135m.gguf")
    return target
