"""A venture's or a deal's place in its ranking, in words."""

from collections.abc import Iterable
from dataclasses import dataclass

from incubator.report.outline import Figure
from incubator.report.text import tenths
from incubator.schemas.ranking import Standing

WIDE_SPREAD = 3
"""Points between judges' scores that count as disagreement, even when they vote alike."""


@dataclass(frozen=True)
class Place:
    """A standing, with what its neighbours in the ranking say about it."""

    standing: Standing
    tied: bool = False
    too_close_to_previous: bool = False
    close_to_rank: int | None = None
    """The next one's rank, if the two are too close to call."""

    @property
    def ranked(self) -> bool:
        return self.standing.rank is not None

    @property
    def too_close(self) -> bool:
        return self.too_close_to_previous or self.standing.too_close_to_next

    @property
    def rank(self) -> str:
        return f"{'=' if self.tied else ''}{self.standing.rank}" if self.ranked else "unranked"

    def among(self, ranked: int) -> str:
        return f"Rank {self.rank} of {ranked:,}" if self.ranked else "Unranked"

    @property
    def score(self) -> str:
        return tenths(self.standing.score)

    @property
    def interval(self) -> str:
        low, high = self.standing.low, self.standing.high
        return "" if low is None or high is None else f"{low:.1f} to {high:.1f}"

    @property
    def score_and_interval(self) -> str:
        return f"{self.score} ({self.interval})" if self.interval else self.score

    def figure(self, interval_name: str) -> Figure:
        return Figure("Score", self.score, f"{interval_name} {self.interval}" if self.interval else "")


NO_PLACE = Place(Standing(idea_id="", opinions=0))


def places_in(standings: list[Standing]) -> dict[str, Place]:
    ranked = [standing for standing in standings if standing.rank is not None]
    places = {}
    for before, standing, after in zip([None, *ranked], ranked, [*ranked[1:], None], strict=False):
        places[standing.idea_id] = Place(
            standing,
            tied=any(other is not None and other.rank == standing.rank for other in (before, after)),
            too_close_to_previous=before is not None and before.too_close_to_next,
            close_to_rank=after.rank if after and standing.too_close_to_next else None,
        )
    return places


def close_calls(places: Iterable[Place]) -> str:
    """Joins a chain of close neighbours, without saying that its two ends are close."""
    chains: list[list[int | None]] = []
    for upper, lower in (
        (place.standing.rank, place.close_to_rank) for place in places if place.close_to_rank
    ):
        if not chains or chains[-1][-1] != upper:
            chains.append([upper])
        if lower != upper:
            chains[-1].append(lower)
    words = {1: "the tie at rank {0}", 2: "ranks {0} and {1}"}
    return "; ".join(words.get(len(c), "each step from rank {0} to {1}").format(c[0], c[-1]) for c in chains)
