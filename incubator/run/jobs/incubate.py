"""The jobs in which founders write plans: `run` and `develop`."""

from collections.abc import Iterable

from incubator.errors import ConfigError
from incubator.judging.cast import Cast, assign_ventures
from incubator.judging.forecast import venture_calls
from incubator.money.estimate import Planned
from incubator.report import portfolio
from incubator.run.jobs.base import Job
from incubator.run.run import Run
from incubator.schemas.run import Gap, RunRecord
from incubator.schemas.ventures import Portfolio
from incubator.store import layout
from incubator.store.files import remove
from incubator.store.reading import read_evidence, read_run


class IncubateJob(Job):
    reports = portfolio
    estimate_note = (
        "The low end has terse replies, no thinking and an early stop. The high end has long replies, "
        "thinking, every round and every repeat check. Retries and replacement ideas come on top."
    )

    def planned(self, *, high: bool) -> Iterable[Planned]:
        settings, ideas = self.setup.settings, self.setup.ideas
        cast = Cast(settings, assign_ventures(settings, len(ideas), settings.roles.founders), len(ideas))
        return venture_calls(cast, ideas, self.setup.notes, high=high)

    def begin(self, run: Run) -> None:
        settings, ideas = run.settings, self.setup.ideas
        run.seat_ventures(
            run.manifest.ventures or assign_ventures(settings, len(ideas), settings.roles.founders)
        )
        if settings.ideas_file and not self.setup.resume_dir:
            run.save(layout.SOURCE_ROWS, ideas)
        if self.setup.notes and not self.setup.resume_dir:
            run.save(layout.NOTES, self.setup.notes)

    def after_preflight(self, run: Run) -> None:
        """The user's best ideas are not dealt to a founder that is known to be out."""
        able = [founder for founder in run.settings.roles.founders if not run.gate.retired(founder)]
        run.seat_ventures(assign_ventures(run.settings, len(self.setup.ideas), able))

    def rows(self, run: Run) -> list[str]:
        return [seat.name for seat in run.manifest.ventures]

    def rank(self, run: Run, result: Portfolio | None = None) -> RunRecord:
        """Saves and ranks the result. Without one, what an earlier attempt wrote stays."""
        from incubator.judging.rank import rank_run

        if result or not self.setup.resume_dir:
            _save(run, result or Portfolio())
        with run.writing():
            remove(run.folder.path / layout.RANKINGS)
        record = _read_back(run)
        rankings = rank_run(record)
        with run.writing():
            run.folder.write_json(layout.RANKINGS, rankings.model_dump(mode="json"))
        return record.model_copy(update={"rankings": rankings})


class DevelopJob(IncubateJob):
    def planned(self, *, high: bool) -> Iterable[Planned]:
        return (call for call in super().planned(high=high) if call[1].stage != "ideate")


def _save(run: Run, portfolio: Portfolio) -> None:
    outcomes = portfolio.outcomes
    rounds = [reviewed for outcome in outcomes for reviewed in outcome.built.rounds]
    run.save(layout.FINAL_PLANS, filter(None, (outcome.built.final_plan for outcome in outcomes)))
    run.save(layout.ALL_REVIEWS, (review for reviewed in rounds for review in reviewed.reviews))
    run.save(layout.PITCHES, filter(None, (outcome.pitch for outcome in outcomes)))
    run.save(layout.DECISIONS, (decision for outcome in outcomes for decision in outcome.decisions))
    run.save(layout.COMPARISONS, portfolio.comparisons)
    if portfolio.flagged:
        run.save(layout.REPEAT_CHECKS, portfolio.flagged)
    if evidence := read_evidence(run.folder.path):
        run.save(layout.EVIDENCE, evidence)


def _read_back(run: Run) -> RunRecord:
    try:
        return read_run(run.folder.path)
    except ConfigError as error:
        run.record_missing(Gap(what="the report's records", why=str(error)))
        return RunRecord(folder=run.folder.path, manifest=run.manifest)
