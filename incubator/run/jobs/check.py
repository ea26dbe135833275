"""The job of `check`. What it reports is read back from the run's folder, so a resume counts the same."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from incubator.calls.preflight import lost_seat, preflight
from incubator.config.problems import refusal
from incubator.config.resolve import Setup
from incubator.deals.answers import ask_of
from incubator.deals.check import venture
from incubator.deals.check.deals import asks_of, state_for
from incubator.deals.check.probes import tallies
from incubator.deals.reuse import with_paid_answers
from incubator.errors import ConfigError
from incubator.money.estimate import Planned
from incubator.report import check
from incubator.run.jobs.base import Job
from incubator.run.run import Run
from incubator.schemas import steps
from incubator.schemas.check import CheckRecord, Findings, SeatCheck
from incubator.schemas.settings import Roles, Settings
from incubator.store import layout
from incubator.store.answers import answers_in

INCUBATING = "a venture"
BUDGET_PER_SEAT, PATIENCE = 0.5, 60
_QUOTED_TOKENS = 250
# An attempt that ends in any other way is a failed call, and says nothing of a reply's form.
_WRITTEN = ("complete", "truncated")


class CheckJob(Job):
    reports = check
    estimate_note = (
        "The low end has terse replies and no thinking. The high end has long replies and thinking."
    )

    def __init__(self, setup: Setup, notify: Callable[[str], None] = lambda _: None) -> None:
        super().__init__(
            setup if setup.resume_dir else replace(setup, settings=_small(setup.settings)), notify
        )
        saved = answers_in(setup.resume_dir) if setup.resume_dir else []
        self.state = with_paid_answers(state_for(self.setup.settings), saved)

    def planned(self, *, high: bool) -> Iterator[Planned]:
        for seat in self.setup.settings.providers:
            screening = (steps.SCREEN[ask.step] for asks in asks_of(seat.name).values() for ask in asks)
            yield from ((seat.name, step, _QUOTED_TOKENS) for step in (*venture.STEPS, *screening))

    def begin(self, run: Run) -> None:
        run.manifest = run.manifest.model_copy(update={"settings": run.settings})
        _unseat_the_refused(run)

    def rows(self, run: Run) -> list[str]:
        return [INCUBATING, *asks_of("")]

    def rank(self, run: Run) -> CheckRecord:
        folder = run.folder
        bought = {ask_of(paid): paid.answer for paid in answers_in(folder.path)}
        answers = [self.state.question(ask).record(answer) for ask, answer in bought.items()]
        calls = [folder.read_transcript(path.stem) for path in folder.path.glob(layout.transcript("*"))]
        asked = [provider for provider, _, _ in self.planned(high=False)]
        seats = {}
        for seat in dict.fromkeys(asked):
            own = [call for call in calls if call and call["provider"] == seat]
            answered = [call for call in own if not call["attempts"][-1]["error"]]
            first_try = [sum(one["ending"] in _WRITTEN for one in call["attempts"]) == 1 for call in answered]
            seats[seat] = SeatCheck(
                probes=tallies(seat, answers, first_try),
                answered=len(answered),
                asked=asked.count(seat),
                reply_modes=sorted({call["attempts"][-1]["mode"] for call in answered}),
            )
        return CheckRecord(folder=folder.path, manifest=run.manifest, findings=Findings(seats=seats))


def _small(settings: Settings) -> Settings:
    """Every seat holds every role. Somebody is waiting, so a vendor in trouble is soon given up on."""
    names = [seat.name for seat in settings.providers]
    changes: dict[str, object] = {"ideas_per_provider": 1, "novelty": False}
    if not settings.budget_is_explicit:
        changes["budget"] = BUDGET_PER_SEAT * len(names)
    if "pipeline.patience" not in settings.config_values:
        changes["patience"] = PATIENCE
    roles = Roles(founders=names, advisors=names, investors=names)
    return settings.model_copy(
        update={"pipeline": settings.pipeline.model_copy(update=changes), "roles": roles}
    )


def _unseat_the_refused(run: Run) -> None:
    """Preflight refuses a whole run for one seat, so here each seat goes through it alone."""
    settings, refused = run.settings, {}
    for seat in settings.providers:
        run.settings = settings.model_copy(update={"providers": [seat]})
        try:
            preflight(run, probe=not run.setup.options.skip_preflight, unattended=False)
        except ConfigError as error:
            refused[seat.name] = why = str(error).removeprefix(f"{seat.name}: ")
            run.record_missing(lost_seat(seat.name, why))
    able = [seat for seat in settings.providers if seat.name not in refused]
    if not able:
        raise refusal([f"{name}: {why}" for name, why in refused.items()])
    run.settings = settings.model_copy(update={"providers": able})
