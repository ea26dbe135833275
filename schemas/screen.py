"""Everything in a screen's folder that its reports and the ledger are made from."""

from incubator.schemas.base import Record
from incubator.schemas.deals import Assessment, Criteria, DealDecision, DealMemo, DealOutcome, Diligence
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import NearCompany
from incubator.schemas.pitches import Comparison
from incubator.schemas.ranking import Ranking
from incubator.schemas.run import FolderRecord


class Neighbours(Record):
    deal_id: str
    near: list[NearCompany]


class ScreenRecord(FolderRecord):
    criteria: Criteria
    outcomes: list[DealOutcome] = []
    """An outcome for each row or deck given, best first."""
    ranking: Ranking = Ranking()
    """The ranking, for its notes, each judge's leniency, and which neighbours are too close to call."""
    assessments: list[Assessment] = []
    comparisons: list[Comparison] = []
    diligence: list[Diligence] = []
    decisions: list[DealDecision] = []
    memos: list[DealMemo] = []
    neighbours: dict[str, list[NearCompany]] = {}
    """The user's nearest companies, by deal_id."""
    evidence: list[Lookup] = []
    previous_run_id: str | None = None
    """The last screen in this output folder, against which `change` and `previous_rank` are told."""
    left: list[str] = []
    """The last screen's best deals that are no longer listed, each with where it stood."""
    reused: int = 0
    """How many of the opinions were paid for by earlier screens."""

    @property
    def has_results(self) -> bool:
        return bool(self.assessments)
