"""How often the shortlist holds the right idea, and how long it takes.

    python -m benchmarks.shortlist recall batches/*.json   # JSON from github.com/yc-oss/api
    python -m benchmarks.shortlist speed

A company's description plays the stored idea, and its one-liner the same idea in other words.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from incubator.memory.covered import covered_ground
from incubator.memory.embedding import Embedder, Matrix, load_embedder
from incubator.memory.search import SHORTLIST_LENGTH, IdeaMemory, searchable
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import PastIdea

SAMPLE_SIZE = 1000
FIRST_HELD_OUT = 2
"""The method and its weight were chosen on the samples before this one."""
THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4)
MEMORY_SIZES = (20, 100, 800)

T = TypeVar("T")


@dataclass(frozen=True)
class Company:
    names: tuple[str, ...]
    one_liner: str
    description: str

    def without_names(self) -> "Company":
        longest_first = sorted(self.names, key=len, reverse=True)
        names = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)
        one_liner, description = (
            " ".join(names.sub(" ", text).split()) for text in (self.one_liner, self.description)
        )
        return Company((), one_liner, description)

    @property
    def quotes_itself(self) -> bool:
        return self.one_liner.casefold().strip(" .…") in self.description.casefold()


def read_sample(paths: Sequence[Path], number: int) -> list[Company]:
    listed = {entry["id"]: entry for path in paths for entry in json.loads(path.read_bytes())}
    companies = [
        Company(
            tuple(filter(None, map(str.strip, [entry["name"], *entry.get("former_names", [])]))),
            entry["one_liner"],
            entry["long_description"],
        )
        for _, entry in sorted(listed.items())
        if (entry.get("one_liner") or "").strip() and (entry.get("long_description") or "").strip()
    ]
    random.Random(0).shuffle(companies)
    sample = companies[number * SAMPLE_SIZE : (number + 1) * SAMPLE_SIZE]
    if len(sample) < SAMPLE_SIZE:
        raise SystemExit(f"{len(companies)} usable companies are too few for sample {number}. Add files.")
    print(f"Sample {number}: {SAMPLE_SIZE} of {len(companies)} companies with both texts")
    return sample


def as_ideas(run_id: str, texts: Sequence[str]) -> list[PastIdea]:
    return [PastIdea(run_id=run_id, idea_id=str(n), title="", summary=text) for n, text in enumerate(texts)]


class Trial:
    def __init__(self, embedder: Embedder, cache: Path, companies: Sequence[Company]) -> None:
        self.embedder, self.cache = embedder, cache
        self.stored = as_ideas("stored", [company.description for company in companies])
        self.reworded = as_ideas("reworded", [company.one_liner for company in companies])

    def found_by_cosine(self, length: int) -> np.ndarray:
        reworded, stored = (
            VectorCache(self.embedder, self.cache).vectors([searchable("", idea.summary) for idea in ideas])
            for ideas in (self.reworded, self.stored)
        )
        cosines = reworded @ stored.T
        return (cosines > cosines.diagonal()[:, None]).sum(axis=1) < length

    def found(self, length: int = SHORTLIST_LENGTH, **threshold: float) -> np.ndarray:
        memory = IdeaMemory(self.embedder, self.cache, self.stored, **threshold)
        pairs = zip(self.stored, self.reworded, strict=True)
        return np.array([original in memory.shortlists([idea])[0][:length] for original, idea in pairs])

    def skipped(self, memory_size: int, near: float) -> float:
        """The share of new ideas that need no call. They are whole descriptions, as long as real ideas."""
        memory = IdeaMemory(self.embedder, self.cache, self.stored[:memory_size], near=near)
        new = self.stored[max(MEMORY_SIZES) :]
        return float(np.mean([not memory.shortlists([idea])[0] for idea in new]))


def recall(companies: Sequence[Company], cache: Path) -> None:
    embedder = load_embedder(simulated=False)
    nameless = [company.without_names() for company in companies]
    published, masked = Trial(embedder, cache, companies), Trial(embedder, cache, nameless)
    everyone = np.ones(len(companies), bool)
    unquoted = np.array([not company.quotes_itself for company in nameless])
    print("texts | queries | cosine, top 5 | ours, top 5 | gained/lost | as shipped")
    for label, trial, asked in (
        ("as published", published, everyone),
        ("names removed", masked, everyone),
        ("names removed, one-liner not quoted", masked, unquoted),
    ):
        cosine, ours = trial.found_by_cosine(5)[asked], trial.found(5, near=-1)[asked]
        changes = f"{(ours & ~cosine).sum()}/{(cosine & ~ours).sum()}"
        shipped = trial.found()[asked].mean()
        print(
            f"{label} | {asked.sum()} | {cosine.mean():.1%} | {ours.mean():.1%} | {changes} | {shipped:.1%}"
        )

    print(f"\nthreshold | recall, names removed | calls skipped with {MEMORY_SIZES} stored")
    for near in (-1, *THRESHOLDS):
        skipped = " | ".join(f"{masked.skipped(size, near):.1%}" for size in MEMORY_SIZES)
        print(f"{near} | {masked.found(near=near).mean():.1%} | {skipped}")


class RandomVectors:
    """Fills the real model's cache without running it."""

    def __init__(self, model: Embedder) -> None:
        self.name, self.dimensions = model.name, model.dimensions
        self._random = np.random.default_rng(0)

    def embed(self, texts: Sequence[str]) -> Matrix:
        vectors = self._random.standard_normal((len(texts), self.dimensions), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def invented_ideas(run_id: str, count: int) -> list[PastIdea]:
    words = re.findall(
        r"\w+",
        """clinic freight payroll audit farm sensor invoice claim tenant battery school permit loan fleet
        software tracks predicts sells small regional monthly fee for the and with teams that lose hours""",
    )
    choose = random.Random(run_id).choices
    return [
        PastIdea(
            run_id=run_id,
            idea_id=str(n),
            title=" ".join(choose(words, k=6)),
            summary=" ".join(choose(words, k=70)),
        )
        for n in range(count)
    ]


def timed(label: str, work: Callable[[], T]) -> T:
    wall, processor = time.perf_counter(), time.process_time()
    result = work()
    print(f"{label}: {time.perf_counter() - wall:.2f} s ({time.process_time() - processor:.2f} s of CPU)")
    return result


def speed(stored: int, batch: int, cache: Path) -> None:
    embedder = timed("import and load the model", lambda: load_embedder(simulated=False))
    past, upload = invented_ideas("past", stored), invented_ideas("upload", batch)
    tonight, sample = invented_ideas("tonight", 20), invented_ideas("sample", 200)
    IdeaMemory(RandomVectors(embedder), cache, [*past, *upload])
    print(f"cache: {sum(path.stat().st_size for path in cache.iterdir()) // (stored + batch)} bytes a text")

    timed("digest, no sector", lambda: covered_ground(past))
    timed("digest, with a sector", lambda: covered_ground(past, "software for freight"))
    memory = timed(f"open {stored:,} stored ideas", lambda: IdeaMemory(embedder, cache, past))
    timed("embed and shortlist 20 ideas", lambda: memory.shortlists(tonight))
    timed("embed 200 ideas of 76 words", lambda: IdeaMemory(embedder, cache, sample))
    empty = IdeaMemory(embedder, cache, [])
    timed(f"shortlist {batch:,} embedded ideas against each other", lambda: empty.shortlists(upload))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recall_options = commands.add_parser("recall")
    recall_options.add_argument("files", nargs="+", type=Path, help="JSON lists of companies")
    recall_options.add_argument("--sample", type=int, default=FIRST_HELD_OUT, help="which thousand to use")
    recall_options.add_argument("--cache", type=Path, help="a folder that keeps the vectors for next time")
    speed_options = commands.add_parser("speed")
    speed_options.add_argument("--stored", type=int, default=100_000)
    speed_options.add_argument("--batch", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.command == "recall":
            recall(read_sample(options.files, options.sample), options.cache or Path(scratch))
        else:
            speed(options.stored, options.batch, Path(scratch))


if __name__ == "__main__":
    main()
