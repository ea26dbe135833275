"""The job of `screen`: tonight's deals, what is known of them already, and the files that it leaves."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from incubator.config.fund import to_remember
from incubator.config.options import ScreenOptions, each_path
from incubator.config.resolve import Setup
from incubator.deals import slides
from incubator.deals.answers import ask_of
from incubator.deals.forecast import planned_calls
from incubator.deals.identity import recognised, without_our_facts
from incubator.deals.marks import marks_on
from incubator.deals.outcomes import outcomes, rank_deals
from incubator.deals.reuse import reusable, with_paid_answers
from incubator.deals.state import ScreenState
from incubator.deals.window import notes_on_cuts
from incubator.errors import ConfigError, LedgerError
from incubator.ledger import Ledger
from incubator.ledger.screens import SeenDeal, last_seen, with_company
from incubator.money.estimate import Planned
from incubator.report import screen
from incubator.report.screen.view import TOP
from incubator.report.text import counted, shorten
from incubator.run.jobs.base import Job
from incubator.run.run import Run
from incubator.schemas.deals import WORTH_MEETING, Change, Deal, DealDecision, Diligence, Listing, Mark, Paid
from incubator.schemas.screen import Neighbours, ScreenRecord
from incubator.store import layout
from incubator.store.answers import SharedAnswers, answers_in
from incubator.store.folder import read_choices
from incubator.store.lines import read_lines
from incubator.store.marks import read_marks
from incubator.store.reading import read_evidence, read_inputs, read_manifest, read_records
from incubator.store.uploads import uploads_in

ROWS = ["first looks", "more looks", "pairs", "diligence", "decisions"]
SLIDES_ROW = "slides"


@dataclass(frozen=True)
class Inputs:
    listings: list[Listing]
    fresh: bool = False
    previous_run_id: str | None = None
    left: list[str] = field(default_factory=list)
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
        stored = read_manifest(setup.resume_dir) if setup.resume_dir else None
        self.began = stored.started_at if stored else datetime.now(UTC)
        self._is_complete = bool(stored and stored.status == "complete")
        self._recall(setup.resume_dir)
        if self.reused:
            notify(f"{len(self.reused):,} earlier answers are reused.")

    def read(self, notify: Callable[[str], None]) -> Inputs:
        from incubator.deals.reading import read_deals

        setup, options = self.setup, self.setup.options
        assert isinstance(options, ScreenOptions)
        uploads = uploads_in(setup.out)
        if not (options.paths or uploads):
            raise ConfigError(
                "Name the deals: a list, a deck or a folder. Or set `pipeline.deals` in the config, "
                "or add files under Deals in the workspace."
            )
        paths = [Path(path) for path in each_path(options.paths)]
        if uploads:
            notify(f"With {counted(len(uploads), 'file')} from the workspace.")
        flow = read_deals(paths, options.columns(), notify, uploads)
        pictured = slides.readers(setup.settings) and any(slides.batches(flow.deals))
        if all(deal.unread for deal in flow.deals) and not pictured:
            raise ConfigError("\n".join(["No deal can be read.", *(d.unread or "" for d in flow.deals[:10])]))
        known, reached, marks, notes = _remembered(setup, fresh=options.fresh)
        companies = [seen.company for seen in sorted(known, key=lambda seen: seen.run_id, reverse=True)]
        deals = recognised(flow.deals, companies + [m.company for m in marks if m.company and m.version > 1])
        deals = without_our_facts(deals, companies)
        marked, doubts = marks_on([deal.company for deal in deals], marks)
        listings = [_listing(deal, reached.get(deal.deal_id), marked.get(deal.deal_id)) for deal in deals]
        changes = Counter(listing.change for listing in listings)
        notify(f"{changes['same']:,} unchanged, {changes['new']:,} new, {changes['changed']:,} changed.")
        previous, left = _last_screen(reached, {deal.deal_id for deal in deals})
        return Inputs(
            listings, options.fresh, previous, left, flow.notes + notes + doubts, flow.routine_notes
        )

    def planned(self, *, high: bool) -> Iterable[Planned]:
        # A search that finds something has its finalist read again.
        searched = {deal_id for deal_id, _ in self.state.searches_to_make()}
        state = slides.expected(self.state.before_the_search_on(searched), self.unread_slides)
        yield from slides.planned_transcripts(state.settings, self.unread_slides)
        yield from planned_calls(state, high=high)

    def begin(self, run: Run) -> None:
        self._keep_reused(run)
        if run.settings.pipeline.vision and not slides.readers(run.settings):
            run.warn("No slide is read from its picture, since a local model takes none.")
        if not self.setup.resume_dir:
            run.choose("memos", {"own_calls": True})
            run.choose("given", to_remember(self.setup.options))
            run.save(layout.LISTINGS, self.inputs.listings)
            kept = ("fresh", "previous_run_id", "left")
            run.choose("screen", {name: getattr(self.inputs, name) for name in kept})
            cuts = notes_on_cuts(self.state.funnel.deals, self.state.settings.providers)
            for note in [*self.inputs.notes, *cuts]:
                run.caveat(note)
            run.manifest = run.manifest.model_copy(update={"routine_notes": self.inputs.routine_notes})

    def rows(self, run: Run) -> list[str]:
        return [SLIDES_ROW] * bool(self.unread_slides) + (ROWS if self.state.funnel.places else ROWS[:2])

    def after_reading_slides(self, run: Run) -> ScreenState:
        """The state with the transcripts, and with the earlier opinions that hold for them."""
        if not run.gate.stop_reason:
            self._recall(run.folder.path, slides_are_read=True)
            self._keep_reused(run)
        return self._with_saved_work(run.folder.path)

    def rank(self, run: Run, result: ScreenState | None = None) -> ScreenRecord:
        state = result or self._with_saved_work(run.folder.path)
        funnel, answers = state.funnel, state.answers
        ranking = rank_deals(funnel, answers)
        listings = {listing.deal.deal_id: listing for listing in self.inputs.listings}
        since = {"change", "previous_rank", "previous_verdict"}
        results = [
            one.model_copy(update=listings[one.deal.deal_id].model_dump(include=since))
            for one in outcomes(funnel, answers, ranking)
        ]
        wanted = [one.deal.deal_id for one in results if one.finalist or one.verdict in WORTH_MEETING]
        in_order = sorted(answers.all, key=ask_of)
        record = ScreenRecord(
            folder=run.folder.path,
            manifest=run.manifest,
            criteria=funnel.criteria,
            outcomes=results,
            ranking=ranking,
            assessments=[one for _, own in sorted(answers.assessments.items()) for one in own],
            comparisons=sorted(answers.comparisons, key=ask_of),
            diligence=[one for one in in_order if isinstance(one, Diligence)],
            decisions=[one for one in in_order if isinstance(one, DealDecision)],
            memos=list(answers.memos.values()),
            neighbours=dict(with_neighbours(run, state, wanted).neighbours),
            evidence=list(state.evidence),
            previous_run_id=self.inputs.previous_run_id,
            left=self.inputs.left,
            reused=sum(bool(paid.judge) for paid in read_lines(run.folder.path / layout.REUSED, Paid)),
        )
        run.save(layout.ASSESSMENTS, record.assessments)
        run.save(layout.DEAL_COMPARISONS, record.comparisons)
        run.save(layout.DILIGENCE, record.diligence)
        run.save(layout.DEAL_DECISIONS, record.decisions)
        run.save(layout.DEAL_MEMOS, record.memos)
        run.save(layout.DEAL_OUTCOMES, record.outcomes)
        if near := [Neighbours(deal_id=key, near=found) for key, found in record.neighbours.items()]:
            run.save(layout.DEAL_NEIGHBOURS, near)
        if record.evidence:
            run.save(layout.EVIDENCE, record.evidence)
        return record

    def _recall(self, folder: Path | None, *, slides_are_read: bool = False) -> None:
        """Finds what this screen and earlier ones have paid for."""
        settings = self.setup.settings
        deals = [] if self._is_complete else [listing.deal for listing in self.inputs.listings]
        shared = SharedAnswers(self.setup.out, simulated=settings.simulated)
        since = self.began if self.inputs.fresh else None
        earlier = [paid for paid in shared.about(deal.deal_id for deal in deals) if paid.is_newer_than(since)]
        transcripts, self.unread_slides = slides.to_read(
            settings, deals, answers_in(folder) if folder else [], earlier
        )
        waiting = set() if slides_are_read else {batch.deal_id for batch in self.unread_slides}
        state = self._with_saved_work(folder, transcripts)
        opinions = reusable(state, [paid for paid in earlier if not {paid.deal_id, paid.rival} & waiting])
        self.reused, self.state = [*transcripts, *opinions], with_paid_answers(state, opinions)

    def _keep_reused(self, run: Run) -> None:
        """Copies the reused answers into the run's folder, so that it is whole wherever it is moved."""
        run.save(layout.REUSED, [*read_records(run.folder.path / layout.REUSED, Paid), *self.reused])

    def _with_saved_work(self, folder: Path | None, transcripts: Sequence[Paid] = ()) -> ScreenState:
        settings, saved = self.setup.settings, answers_in(folder) if folder else []
        listings = slides.with_transcripts(settings, self.inputs.listings, [*saved, *transcripts])
        state = replace(ScreenState.of(settings, listings), began=self.began)
        if folder is None:
            return state
        state = replace(state, funnel=replace(state.funnel, has_memos="memos" in read_choices(folder)))
        return with_paid_answers(state.with_evidence(read_evidence(folder)), saved)


def with_neighbours(run: Run, state: ScreenState, deal_ids: Sequence[str]) -> ScreenState:
    """The companies of the user's file that are nearest to each of these deals."""
    if not run.settings.companies_file:
        return state
    deals = (state.deals[deal_id] for deal_id in deal_ids)
    near = run.neighbours({deal.deal_id: (deal.name, deal.summary) for deal in deals})
    return replace(state, neighbours=near)


def _stored(folder: Path) -> Inputs:
    chosen = read_choices(folder).get("screen", {})
    return Inputs(read_inputs(folder / layout.LISTINGS, Listing), **chosen)


def _remembered(
    setup: Setup, *, fresh: bool
) -> tuple[list[SeenDeal], dict[str, SeenDeal], list[Mark], list[str]]:
    """Every deal of earlier screens, those that were reached, the marks, and notes for the user."""
    simulated = setup.settings.simulated
    marks = [mark for mark in read_marks(setup.out, simulated=simulated) if not mark.idea]
    if not Ledger.exists(setup.out):
        return [], {}, marks, []
    try:
        with Ledger.open(setup.out) as ledger:
            notes = ledger.sync(setup.out)
            reached = {seen.deal_id: seen for seen in last_seen(ledger, simulated=simulated, reached=True)}
            marks = [with_company(ledger, mark) for mark in marks]
            return last_seen(ledger, simulated=simulated), reached, marks, notes
    except LedgerError as error:
        if fresh:
            return [], {}, marks, [f"Every deal counts as new. {error}"]
        raise ConfigError(f"Earlier screens cannot be reused. {error} Or pay again, with --fresh.") from None


def _last_screen(reached: dict[str, SeenDeal], listed: set[str]) -> tuple[str | None, list[str]]:
    """The last screen of any of these deals, and its best deals that are gone. Else the last screen."""
    shared = max((seen.run_id for seen in reached.values() if seen.deal_id in listed), default=None)
    gone = [seen for seen in reached.values() if seen.run_id == shared and seen.deal_id not in listed]
    left = [
        f"{shorten(seen.name, 60)} (was {seen.verdict}, rank {seen.rank:,})"
        for seen in sorted(gone, key=lambda seen: seen.rank or 0)
        if seen.rank and (seen.rank <= TOP or seen.verdict in WORTH_MEETING)
    ]
    return shared or max((seen.run_id for seen in reached.values()), default=None), left


def _listing(deal: Deal, seen: SeenDeal | None, mark: Mark | None) -> Listing:
    noted = deal.model_copy(update={"fund_note": mark.note}) if mark else deal
    if seen is None:
        return Listing(deal=noted, mark=mark)
    is_same = seen.fingerprint == deal.fingerprint or seen.company.content == deal.company.content
    change: Change = "same" if is_same else "changed"
    return Listing(
        deal=noted, mark=mark, change=change, previous_rank=seen.rank, previous_verdict=seen.verdict
    )
