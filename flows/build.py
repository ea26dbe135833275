"""Stage 2: a venture's plan, through rounds of review."""

from collections.abc import Sequence

from incubator.hosting.stages import subflow
from incubator.run.rounds import is_final, needs_revision
from incubator.run.run import current_run
from incubator.schemas.origin import Origin
from incubator.schemas.plans import Plan
from incubator.schemas.run import Round
from incubator.schemas.ventures import Build, Venture
from incubator.store import layout
from incubator.tasks import advisor, founder
from incubator.tasks.call import map_calls, one_call


@subflow("{venture.name}: build", tag="founder:{venture.founder}")
def build(venture: Venture, origin: Origin | None = None) -> Build:
    """The founder writes a plan and revises it until the advisors are satisfied or the rounds run out."""
    run = current_run.get()
    rounds: list[Round] = []
    first = founder.answer_the_studio(venture, origin) if origin else founder.write_plan(venture)
    plan = one_call(first)
    while plan:
        run.save(layout.plan(venture.name, plan.version), [plan])
        rounds.append(reviewed := _hold_round(venture, plan, rounds))
        if not needs_revision(run, venture, reviewed):
            return Build(rounds=rounds, final_plan=plan if is_final(run, venture) else None)
        plan = one_call(founder.revise_plan(venture, plan, reviewed))
    return Build(rounds=rounds)


def _hold_round(venture: Venture, plan: Plan, earlier: Sequence[Round]) -> Round:
    """Each advisor reviews the plan. With deliberation, one of them then merges the reviews into a brief."""
    run, number = current_run.get(), len(earlier) + 1
    reviews = map_calls(advisor.review(name, venture, plan, earlier) for name in venture.advisors)
    brief = None
    if reviews:
        run.save(layout.reviews(venture.name, number), reviews)
        if run.settings.pipeline.deliberation:
            brief = one_call(advisor.deliberate(venture.lead(number), venture, plan, reviews))
    if brief:
        run.save(layout.deliberation(venture.name, number), [brief])
    return Round(number=number, reviews=reviews, deliberation=brief)
