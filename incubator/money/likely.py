"""The likely cost of a run, going by the earlier runs in its output folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import fmean

from incubator.errors import ConfigError
from incubator.money.estimate import MIDDLE, Forecast, Planned, assumed_tokens, priced
from incubator.money.journal import Charge, Journal
from incubator.money.prices import Rates
from incubator.schemas.run import Manifest, PlannedStep, Tokens
from incubator.schemas.settings import Settings
from incubator.store import layout
from incubator.store.reading import read_manifest, run_folders

RUNS_LEARNT_FROM, _RUNS_LOOKED_AT = 10, 100
# How far from the fewest calls to the most a run gets. A screen's most are generous.
_USUAL_SHARE, _USUAL_SHARE_OF_A_SCREEN = 0.7, 0.4


def by_step(low: Sequence[Planned], high: Sequence[Planned]) -> dict[str, PlannedStep]:
    fewest, quoted = Counter(step.name for _, step, _ in low), defaultdict(list)
    for _, step, tokens in high:
        quoted[step.name].append(tokens)
    return {
        name: PlannedStep(fewest=fewest[name], most=len(each), quoted_tokens=round(fmean(each)))
        for name, each in quoted.items()
    }


class Experience:
    """How many calls each step came to in the latest runs, and how many tokens each model used on it."""

    def __init__(self, out: Path, settings: Settings) -> None:
        self._settings = settings
        self._used = defaultdict[tuple[str, object, str], list[tuple[Charge, PlannedStep | None]]](list)
        self._more, self._room = Counter[str](), Counter[str]()
        runs = list(islice(_like_runs(out, settings), RUNS_LEARNT_FROM))
        self.runs = len(runs)
        for run, charges in runs:
            seats = {seat.name: seat for seat in run.settings.providers}
            for charge in charges:
                if charge.tokens and (seat := seats.get(charge.provider)):
                    self._used[seat.model, seat.effort, charge.step].append(
                        (charge, run.planned.get(charge.step))
                    )
            made = Counter(charge.step for charge in charges if charge.usable)
            for name, step in run.planned.items() if run.status == "complete" else ():
                self._more[name] += made[name] - step.fewest
                self._room[name] += step.most - step.fewest

    def likely(
        self, low: Sequence[Planned], high: Sequence[Planned], rates: Mapping[str, Rates | None]
    ) -> dict[str, Forecast]:
        steps, counts = by_step(low, high), {}
        for call, most in Counter(high).items():
            _, step, _ = call
            plan = steps[step.name]
            expected = plan.fewest + self._share(step.name) * (plan.most - plan.fewest)
            counts[call] = most * expected / plan.most
        return priced(self._settings, counts, rates, self._tokens)

    def _share(self, step: str) -> float:
        if self._room[step]:
            return max(0, self._more[step] / self._room[step])
        return _USUAL_SHARE_OF_A_SCREEN if self._settings.criteria else _USUAL_SHARE

    def _tokens(self, call: Planned) -> Tokens:
        """The tokens of one answer, with its failed attempts. The prompt grows with what it quotes."""
        provider, step, quoted = call
        seat, assumed = self._settings.provider(provider), assumed_tokens(self._settings, call, MIDDLE)
        used = self._used[seat.model, seat.effort, step.name]
        if not (answers := sum(charge.usable for charge, _ in used)):
            return assumed
        mean = sum((charge.tokens for charge, _ in used if charge.tokens), Tokens()).times(1 / answers)
        then = [plan.quoted_tokens for _, plan in used if plan]
        read = max(mean.input + round(quoted - fmean(then)), quoted // 2) if then else assumed.input
        return mean.model_copy(update={"input": read})


def _like_runs(out: Path, settings: Settings) -> Iterator[tuple[Manifest, list[Charge]]]:
    """Earlier runs of this kind in which one of these models answered, newest first."""
    models = {seat.model for seat in settings.providers}
    for folder in reversed(run_folders(out)[-_RUNS_LOOKED_AT:]):
        with suppress(ConfigError, OSError):
            run = read_manifest(folder)
            answered = {spend.model for spend in run.providers.values() if spend.calls}
            if run.settings.kind == settings.kind and answered & models:
                yield run, Journal(folder / layout.SPEND).read()
