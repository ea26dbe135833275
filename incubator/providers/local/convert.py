"""Turns a SmolLM checkpoint (safetensors, Llama layout) into an 8-bit GGUF file, one tensor at a time."""

import json
import struct
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from incubator.errors import ModelUnavailable

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0
_USE_GGUF = "only SmolLM-family checkpoints can be converted, so name a GGUF build of this model"


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self) -> NDArray[np.float32]:
        count = int(np.prod(self.shape))
        stored = np.fromfile(self.file, _STORED_AS[self.dtype], count, offset=self.offset)
        if self.dtype == "BF16":
            # A bfloat16 is the upper half of a float32.
            stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
        return stored.astype(np.float32, copy=False).reshape(self.shape)


def check(folder: Path) -> None:
    config = _read(folder / "config.json")
    if config.get("model_type") != "llama":
        raise ModelUnavailable(
            f"it has no GGUF file and is of type {config.get('model_type')!r}; {_USE_GGUF}"
        )
    plain_rope = _rope(config).get("rope_type", "default") == "default" and not config.get("rope_scaling")
    if not plain_rope or config.get("quantization_config"):
        raise ModelUnavailable(f"it has no GGUF file and is quantised or scales its positions; {_USE_GGUF}")
    # llama.cpp knows each way of splitting text by name, and a wrong one would garble every prompt.
    splitter = _read(folder / "tokenizer.json").get("pre_tokenizer") or {}
    if [step.get("type") for step in splitter.get("pretokenizers", [])] != ["Digits", "ByteLevel"]:
        raise ModelUnavailable(f"it has no GGUF file and has an unfamiliar tokenizer; {_USE_GGUF}")
    if not _chat_template(folder):
        raise ModelUnavailable("it has no chat template, so name the model's Instruct version")


def convert(folder: Path, weights: list[str], target: Path) -> None:
    check(folder)
    try:
        config = _read(folder / "config.json")
        tensors = [tensor for file in weights for tensor in _tensors(folder / file)]
        with closing(gguf.GGUFWriter(target, "llama")) as writer:
            _describe_network(writer, config)
            _describe_tokenizer(writer, config, folder)
            _write_tensors(writer, config, tensors)
    except (KeyError, TypeError, ValueError, struct.error) as error:
        raise ModelUnavailable(f"its files in {folder} are damaged or unusual ({error!r})") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError):
        raise ModelUnavailable(f"{path} is not a JSON object") from None


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    return config.get("rope_parameters") or config


def _chat_template(folder: Path) -> str | None:
    if (file := folder / "chat_template.jinja").exists():
        return file.read_text(encoding="utf-8")
    return _read(folder / "tokenizer_config.json").get("chat_template")


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _tensors(file: Path) -> Iterator[_Tensor]:
    with file.open("rb") as stream:
        (length,) = struct.unpack("<Q", stream.read(8))
        header = json.loads(stream.read(min(length, file.stat().st_size)))
    for name, entry in header.items():
        if name != "__metadata__" and not name.endswith(".inv_freq"):
            offset = 8 + length + entry["data_offsets"][0]
            yield _Tensor(name, file, offset, entry["dtype"], tuple(entry["shape"]))


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope(config).get("rope_theta", 10_000))


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    known = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        known[added["id"]] = (added["content"], kind)
    # The embedding table may be padded beyond the tokenizer.
    tokens = [known.get(n, (f"[PAD{n}]", gguf.TokenType.UNUSED)) for n in range(config["vocab_size"])]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True, n_vocab=len(tokens)).add_to_gguf(writer, quiet=True)


def _write_tensors(writer: gguf.GGUFWriter, config: dict[str, Any], tensors: list[_Tensor]) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ValueError(f"unknown tensor {tensor.name}")
        kind = _precision(tensor)
        size = int(np.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind)))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for tensor in tensors:
        values = tensor.read()
        if ".q_proj." in tensor.name or ".k_proj." in tensor.name:
            values = values[_paired_rows(len(values), _head_size(config))]
        writer.write_tensor_data(gguf.quantize(values, _precision(tensor)))


def _precision(tensor: _Tensor) -> gguf.GGMLQuantizationType:
    block, _ = gguf.GGML_QUANT_SIZES[_EIGHT_BIT]
    fills_blocks = len(tensor.shape) == 2 and tensor.shape[1] % block == 0
    return _EIGHT_BIT if fills_blocks else gguf.GGMLQuantizationType.F32


def _paired_rows(rows: int, head_size: int) -> list[int]:
    """Within a head, the checkpoint rotates row i with row i + half; llama.cpp wants them side by side."""
    half = head_size // 2
    return [
        head + i + shift for head in range(0, rows, head_size) for i in range(half) for shift in (0, half)
    ]
