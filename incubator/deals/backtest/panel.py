"""Who reads what: each judge every row, so that each has a figure of its own."""

from collections.abc import Iterator
from itertools import islice, product

from incubator.deals.answers import Answers, Ask
from incubator.deals.forecast import planned_calls
from incubator.deals.funnel import MOST_LOOKS, Funnel
from incubator.deals.state import ScreenState
from incubator.money.estimate import Planned
from incubator.schemas.backtest import History
from incubator.schemas.settings import Settings


class EveryJudge(Funnel):
    def more_looks(self, answers: Answers) -> list[Ask]:
        """One more assessment of each row, so money that runs short is spread evenly."""
        return self.follow_ups(answers) or self._looks(self.readable, answers, most=len(self.advisors))


def state_of(settings: Settings, history: History) -> ScreenState:
    assert settings.criteria
    judges = settings.roles.advisors[: settings.pipeline.panel_size or MOST_LOOKS]
    deals = [case.deal for case in history.cases]
    funnel = EveryJudge(deals, settings.criteria, places=0, advisors=judges, investors=[], advisor_roles=[])
    return ScreenState(settings, funnel)


def planned_looks(state: ScreenState) -> Iterator[Planned]:
    """The assessments to come, each as long as a screen's first look."""
    funnel = state.funnel
    for _, step, tokens in islice(planned_calls(state, high=False), 1):
        for deal, judge in product(funnel.readable, funnel.advisors):
            if Ask(step.name, deal, judge) not in state.answers.tried:
                yield judge, step, tokens
