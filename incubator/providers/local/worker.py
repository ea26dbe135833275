"""The child process that holds llama.cpp: one JSON request per line in, one JSON reply per line out.

llama.cpp takes over SIGINT and SIGTERM, logs to the standard streams, cannot be interrupted in a call
and aborts on some damaged files. In a process of its own, none of that reaches the run.
"""

import json
import os
import secrets
import subprocess
import sys
from typing import Any

from incubator.child import Child, end_with_parent, leave

WORKER = "incubator.providers.local.worker"
_ERRORS_ONLY = 1
_PROMPT_CACHE_MIB = 512


def accelerator_memory() -> int:
    """Bytes on the largest GPU that the installed llama.cpp can use, or 0. Asks a child process."""
    try:
        with Child() as child:
            child.start(WORKER, "devices", env=os.environ, stdout=subprocess.PIPE)
            return int(child.process.communicate(timeout=60)[0])
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return 0


def _largest_gpu(llama: Any) -> int:
    gpu = llama.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_GPU
    return max((int(d["memory_total"]) for d in llama.get_device_info() if d["type"] == gpu), default=0)


def _load(llama: Any, path: str, context: int, threads: int) -> Any:
    params = llama.CommonParams()
    params.model.path = path
    params.n_ctx = context
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if not _largest_gpu(llama):
        # On a CPU it slows the writing of a reply far more than it speeds the reading of a prompt.
        params.flash_attn_type = llama.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cache_prompt = True
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    params.enable_reasoning = 0
    params.warmup = False
    params.verbosity = _ERRORS_ONLY
    # The server always listens on a port. Nothing uses it, so nobody is told the key.
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [secrets.token_hex()]
    params.ui = params.endpoint_slots = False
    params.n_threads_http = 1
    return llama.Server(params)


def _main(arguments: list[str]) -> None:
    end_with_parent()
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)

    import xllamacpp  # type: ignore[import-untyped]

    if arguments == ["devices"]:
        print(_largest_gpu(xllamacpp), file=replies, flush=True)
        return
    path, context, threads = arguments
    try:
        server = _load(xllamacpp, path, int(context), int(threads))
    except RuntimeError:
        sys.exit(1)  # llama.cpp has logged the cause, which a traceback would bury.
    print("{}", file=replies, flush=True)
    for request in sys.stdin.buffer:
        try:
            reply = server.handle_chat_completions(_with_grammar(xllamacpp, json.loads(request)))
        except (RuntimeError, ValueError) as error:
            reply = {"error": {"message": str(error)}}
        print(json.dumps(reply), file=replies, flush=True)
    leave()


def _with_grammar(llama: Any, request: dict[str, Any]) -> dict[str, Any]:
    """A grammar of our own, unlike `response_format`, spends no tokens on indentation."""
    if schema := request.pop("schema", None):
        layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        request["grammar"] = llama.json_schema_to_grammar(schema | {"x-guidance": layout})
    return request


if __name__ == "__main__":
    _main(sys.argv[1:])
