"""The job of `backtest`: the history as judges may see it, and how far their opinions agree with it."""

from collections.abc import Callable, Iterable
from pathlib import Path

from incubator.config.options import BacktestOptions
from incubator.config.resolve import Setup
from incubator.deals.backtest.agreement import agreement_of, judged_cases, text_of
from incubator.deals.backtest.history import check_resume_options, read_history
from incubator.deals.backtest.panel import planned_looks, state_of
from incubator.deals.reuse import with_paid_answers
from incubator.deals.state import ScreenState
from incubator.memory.embedding import EmbedderUnavailable, Matrix, load_embedder
from incubator.memory.search import searchable
from incubator.memory.vectors import VectorCache
from incubator.money.estimate import Planned
from incubator.report import backtest
from incubator.run.jobs.base import Job
from incubator.run.jobs.screen import ROWS
from incubator.run.run import Run
from incubator.schemas.backtest import BacktestRecord, History
from incubator.store import layout
from incubator.store.answers import answers_in
from incubator.store.reading import read_inputs


class BacktestJob(Job):
    reports = backtest
    estimate_note = (
        "Each judge reads every row. The low end has terse replies and no thinking, and the high end has "
        "long replies and thinking."
    )

    def __init__(self, setup: Setup, notify: Callable[[str], None]) -> None:
        super().__init__(setup, notify)
        options = setup.options
        if setup.resume_dir:
            self.history = read_inputs(setup.resume_dir / layout.HISTORY, History)[0]
            if isinstance(options, BacktestOptions):
                check_resume_options(self.history, options)
        else:
            assert isinstance(options, BacktestOptions)
            self.history = read_history(options)
            for note in self.history.notes:
                notify(note)
        self.state = self._with_saved_work(setup.resume_dir)

    def planned(self, *, high: bool) -> Iterable[Planned]:
        return planned_looks(self.state)

    def begin(self, run: Run) -> None:
        if not self.setup.resume_dir:
            run.save(layout.HISTORY, [self.history])
        for warning in self.history.warnings:
            run.warn(warning)

    def rows(self, run: Run) -> list[str]:
        return ROWS[:2]

    def rank(self, run: Run, result: ScreenState | None = None) -> BacktestRecord:
        state = result or self._with_saved_work(run.folder.path)
        # Whoever has pressed Ctrl-C does not want to wait for a long list to be embedded.
        vectors = None if run.signalled else self._vectors(run)
        judged = judged_cases(self.history, state.funnel, state.answers, vectors)
        run.save(layout.ASSESSMENTS, (one for row in judged for one in row.assessments))
        return BacktestRecord(
            folder=run.folder.path,
            manifest=run.manifest,
            history=self.history,
            judged=judged,
            agreement=agreement_of(self.history, judged, state.funnel, simulated=run.settings.simulated),
        )

    def _with_saved_work(self, folder: Path | None) -> ScreenState:
        bought = answers_in(folder) if folder else []
        return with_paid_answers(state_of(self.setup.settings, self.history), bought)

    def _vectors(self, run: Run) -> Matrix | None:
        try:
            embedder = load_embedder(simulated=run.settings.simulated)
        except EmbedderUnavailable as error:
            run.warn(f"The baseline of nearest neighbours was not measured. {error}")
            return None
        texts = [searchable("", text_of(case.deal)) for case in self.history.cases]
        return VectorCache(embedder, self.setup.out / ".cache").vectors(texts)
