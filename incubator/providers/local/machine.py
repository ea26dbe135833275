"""What this machine can run, and the default model that suits it."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from incubator.providers.local.worker import accelerator_memory

GIB = 2**30
_CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Machine:
    cores: int
    memory: int
    accelerator_memory: int = 0

    def __str__(self) -> str:
        accelerator = ", a GPU" if self.accelerator_memory else ""
        return f"{self.cores} core{'s' * (self.cores != 1)}, {self.memory / GIB:.0f} GiB{accelerator}"


@dataclass(frozen=True)
class Default:
    name: str
    cores: int
    """How many it takes, without an accelerator, to finish a first run in about ten minutes."""
    memory: float
    """Weights, context and prompt cache."""


# Best first. All are Apache-2.0 and published as GGUF by their makers.
DEFAULTS = (
    Default("Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf", cores=24, memory=5 * GIB),
    Default("Qwen/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q8_0.gguf", cores=8, memory=3.5 * GIB),
    Default("Qwen/Qwen3-0.6B-GGUF/Qwen3-0.6B-Q8_0.gguf", cores=1, memory=2.25 * GIB),
)
# For when the default cannot be had. Their cores are extrapolated from calls timed on two cores.
FALLBACKS = (
    Default("HuggingFaceTB/SmolLM2-1.7B-Instruct", cores=10, memory=3.5 * GIB),
    Default("HuggingFaceTB/SmolLM2-360M-Instruct", cores=3, memory=1.5 * GIB),
    Default("HuggingFaceTB/SmolLM2-135M-Instruct", cores=1, memory=1 * GIB),
)


def choose(machine: Machine) -> Default:
    return suiting(machine, DEFAULTS)[0]


def suiting(machine: Machine, models: Sequence[Default]) -> list[Default]:
    """The models that suit a machine, best first. The last of `models` suits any machine."""

    def suits(model: Default) -> bool:
        fast_enough = machine.cores >= model.cores or machine.accelerator_memory >= model.memory
        # Half of the memory stays with Prefect and whatever else is open.
        return fast_enough and model.memory <= machine.memory / 2

    return [*filter(suits, models[:-1]), models[-1]]


def this_machine() -> Machine:
    return Machine(usable_cores(), usable_memory(), accelerator_memory())


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """Physical cores, within the process's affinity, a container's quota and OMP_NUM_THREADS."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    quota = _numbers(cgroup / "cpu.max") or [
        *_numbers(cgroup / "cpu/cpu.cfs_quota_us"),
        *_numbers(cgroup / "cpu/cpu.cfs_period_us"),
    ]
    if len(quota) == 2:
        limits.append(math.floor(quota[0] / quota[1]))
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        limits.append(int(threads))
    return max(1, min(limits))


def usable_memory(cgroup: Path = _CGROUP) -> int:
    """Installed memory, not free memory, so that the choice of model is the same every night."""
    limits = _numbers(cgroup / "memory.max") + _numbers(cgroup / "memory/memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *limits])


def _numbers(path: Path) -> list[int]:
    """The positive numbers in a cgroup file. "No limit" is written as max or -1."""
    try:
        return [int(word) for word in path.read_bytes().split() if word.isdigit() and int(word)]
    except OSError:
        return []
