"""The job of `screen`: tonight's deals, what is known of them already, and the files that it leaves."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from incubator.config.options import ScreenOptions, each_path
from incubator.config.resolve import Setup
from incubator.deals.answers import ask_of
from incubator.deals.forecast import planned_calls
from incubator.deals.outcomes import outcomes, rank_deals
from incubator.deals.reuse import reusable, with_paid_answers
from incubator.deals.state import ScreenState
from incubator.errors import ConfigError, LedgerError
from incubator.ledger import Ledger
from incubator.ledger.screens import SeenDeal, last_seen, paid_for
from incubator.money.estimate import Planned
from incubator.report import screen
from incubator.run.jobs.base import Job
from incubator.run.run import Run
from incubator.schemas.deals import Assessment, Deal, DealDecision, Diligence, Listing, Mark, Paid
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout
from incubator.store.folder import read_choices
from incubator.store.lines import read_lines
from incubator.store.marks import read_marks
from incubator.store.reading import read_evidence, read_inputs, read_records

ROWS = ["first looks", "more looks", "pairs", "diligence", "decisions"]


@dataclass(frozen=True)
class Inputs:
    listings: list[Listing]
    reused: list[Paid] = field(default_factory=list)
    previous_run_id: str | None = None
    notes: list[str] = field(default_factory=list)
    routine_notes: list[str] = field(default_factory=list)


class ScreenJob(Job):
    reports = screen
    estimate_note = (
        "The low end has terse replies, no thinking and no close call. The high end has long replies, "
        "thinking and many close calls. Opinions that are paid for already are left out."
    )

    def __init__(self, setup: Setup, notify: Callable[[str], None]) -> None:
        super().__init__(setup, notify)
        self.inputs = _stored(setup.resume_dir) if setup.resume_dir else self.read(notify)
        self.state = self._with_saved_work(setup.resume_dir)

    def read(self, notify: Callable[[str], None]) -> Inputs:
        from incubator.deals.reading import read_deals

        setup, options = self.setup, self.setup.options
        assert isinstance(options, ScreenOptions)
        if not options.paths:
            raise ConfigError(
                "Name the deals: a list, a deck or a folder. Or set `pipeline.deals` in the config."
            )
        flow = read_deals([Path(path) for path in each_path(options.paths)], options.columns(), notify)
        if all(deal.unread for deal in flow.deals):
            raise ConfigError("\n".join(["No deal can be read.", *(d.unread or "" for d in flow.deals[:10])]))
        seen, earlier, notes = _remembered(setup, [deal.deal_id for deal in flow.deals], fresh=options.fresh)
        marks = read_marks(setup.out)
        listings = [_listing(deal, seen.get(deal.deal_id), marks.get(deal.deal_id)) for deal in flow.deals]
        reused = reusable(ScreenState.of(setup.settings, listings), earlier, datetime.now(UTC).date())
        changes = Counter(listing.change for listing in listings)
        notify(
            f"{changes['same']:,} unchanged, {changes['new']:,} new, {changes['changed']:,} changed."
            + (f" {len(reused):,} earlier answers are reused." if reused else "")
        )
        previous = max((deal.run_id for deal in seen.values()), default=None)
        return Inputs(listings, reused, previous, [*flow.notes, *notes], flow.routine_notes)

    def planned(self, *, high: bool) -> Iterable[Planned]:
        return planned_calls(self.state, high=high)

    def begin(self, run: Run) -> None:
        if not self.setup.resume_dir:
            run.save(layout.LISTINGS, self.inputs.listings)
            run.save(layout.REUSED, self.inputs.reused)
            run.choose("screen", {"previous_run_id": self.inputs.previous_run_id, "fresh": self._is_fresh})
            for note in self.inputs.notes:
                run.caveat(note)
            run.manifest = run.manifest.model_copy(update={"routine_notes": self.inputs.routine_notes})

    def rows(self, run: Run) -> list[str]:
        return ROWS if self.state.funnel.places else ROWS[:2]

    def rank(self, run: Run, result: ScreenState | None = None) -> ScreenRecord:
        state = result or self._with_saved_work(run.folder.path)
        funnel, answers = state.funnel, state.answers
        ranking = rank_deals(funnel, answers)
        listings = {listing.deal.deal_id: listing for listing in self.inputs.listings}
        results = [
            one.model_copy(update=listings[one.deal.deal_id].model_dump(include={"change", "previous_rank"}))
            for one in outcomes(funnel, answers, ranking)
        ]
        wanted = [one.deal.deal_id for one in results if one.finalist or one.verdict in ("meet", "ask")]
        in_order = sorted(answers.all, key=ask_of)
        record = ScreenRecord(
            folder=run.folder.path,
            manifest=run.manifest,
            criteria=funnel.criteria,
            outcomes=results,
            ranking=ranking,
            assessments=[one for one in in_order if isinstance(one, Assessment)],
            comparisons=sorted(answers.comparisons, key=ask_of),
            diligence=[one for one in in_order if isinstance(one, Diligence)],
            decisions=[one for one in in_order if isinstance(one, DealDecision)],
            neighbours=dict(with_neighbours(run, state, wanted).neighbours),
            evidence=list(state.evidence),
            previous_run_id=self.inputs.previous_run_id,
            reused=sum(bool(paid.judge) for paid in self.inputs.reused),
        )
        run.save(layout.ASSESSMENTS, record.assessments)
        run.save(layout.DEAL_COMPARISONS, record.comparisons)
        run.save(layout.DILIGENCE, record.diligence)
        run.save(layout.DEAL_DECISIONS, record.decisions)
        run.save(layout.DEAL_OUTCOMES, record.outcomes)
        if record.evidence:
            run.save(layout.EVIDENCE, record.evidence)
        return record

    @property
    def _is_fresh(self) -> bool:
        return isinstance(self.setup.options, ScreenOptions) and self.setup.options.fresh

    def _with_saved_work(self, folder: Path | None) -> ScreenState:
        state = ScreenState.of(self.setup.settings, self.inputs.listings)
        if folder is None:
            return with_paid_answers(state, self.inputs.reused)
        bought = read_lines(folder / layout.BOUGHT, Paid)
        return with_paid_answers(state.with_evidence(read_evidence(folder)), [*self.inputs.reused, *bought])


def with_neighbours(run: Run, state: ScreenState, deal_ids: Sequence[str]) -> ScreenState:
    """The companies of the user's file that are nearest to each of these deals."""
    if not run.settings.companies_file:
        return state
    deals = (state.deals[deal_id] for deal_id in deal_ids)
    near = run.neighbours({deal.deal_id: (deal.name, deal.summary) for deal in deals})
    return replace(state, neighbours=near)


def _stored(folder: Path) -> Inputs:
    listings = read_inputs(folder / layout.LISTINGS, Listing)
    previous = read_choices(folder).get("screen", {}).get("previous_run_id")
    return Inputs(listings, read_records(folder / layout.REUSED, Paid), previous)


def _remembered(
    setup: Setup, deal_ids: Sequence[str], *, fresh: bool
) -> tuple[dict[str, SeenDeal], list[Paid], list[str]]:
    """Without the ledger everything would be bought again, so the screen is refused unless that is asked."""
    if not Ledger.exists(setup.out):
        return {}, [], []
    simulated = setup.settings.simulated
    try:
        with Ledger.open(setup.out) as ledger:
            notes = ledger.sync(setup.out)
            earlier = [] if fresh else paid_for(ledger, deal_ids, simulated=simulated)
            return last_seen(ledger, deal_ids, simulated=simulated), earlier, notes
    except LedgerError as error:
        if fresh:
            return {}, [], [f"Every deal counts as new. {error}"]
        raise ConfigError(f"Earlier screens cannot be reused. {error} Or pay again, with --fresh.") from None


def _listing(deal: Deal, seen: SeenDeal | None, mark: Mark | None) -> Listing:
    noted = deal.model_copy(update={"fund_note": mark.note}) if mark else deal
    if seen is None:
        return Listing(deal=noted, mark=mark)
    is_same = seen.fingerprint == deal.fingerprint
    return Listing(deal=noted, mark=mark, change="same" if is_same else "changed", previous_rank=seen.rank)
