"""A ranking with its uncertainty, as stored in `ranking.json`."""

from incubator.schemas.base import Record


class Standing(Record):
    """One item's place in a ranking. The rank and the figures are None if nobody scored it."""

    idea_id: str
    opinions: int
    rank: int | None = None
    """Items that the evidence cannot tell apart at all share a rank."""
    score: float | None = None
    """The estimate on the judges' 1 to 10 scale, with leniency fitted out and comparisons folded in."""
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    """The plain mean of the scores given."""
    chance_best: float | None = None
    """The chance that these judges, asked without end, would put it first."""
    too_close_to_next: bool = False
    """True when its lead over the next standing is less sure than `interval_level`."""
    wins: int = 0
    """Comparisons won. Each order of a pair counts as one."""
    losses: int = 0


class Leniency(Record):
    judge: str
    points: float
    """How far above the panel this judge scores the same work."""
    opinions: int


class Ranking(Record):
    standings: list[Standing] = []
    """Every item, best first and the unranked last."""
    adjusted: bool = False
    """False when the panel is too thin to fit leniency out. Scores are still estimates, not plain means."""
    leniency: list[Leniency] = []
    """Each judge's leniency, kindest first. Empty unless `adjusted`."""
    interval_level: float = 0.9
    notes: list[str] = []
    """Plain sentences for the reader, such as why the scores are not adjusted."""


class Rankings(Record):
    portfolio: Ranking = Ranking()
    screen: Ranking = Ranking()
    """The ranking of every idea by stage 1's feedback."""
