"""The whole process. `incubator run`, `run_pipeline` and the deployments all run this flow."""

from prefect import task, unmapped
from prefect.cache_policies import NO_CACHE

from incubator.config.options import RunParameters
from incubator.flows.build import build
from incubator.flows.compare import compare
from incubator.flows.ideate import ideate
from incubator.flows.own_ideas import choose_finalists, flag_repeats
from incubator.flows.pitch import pitch
from incubator.flows.research import research
from incubator.hosting.stages import finished, shows_missing_work
from incubator.hosting.top_flow import top_flow
from incubator.run.progress import concluded
from incubator.schemas.settings import Settings
from incubator.schemas.ventures import Outcome, Portfolio, Venture


@top_flow("incubator", RunParameters)
def incubator_flow(settings: Settings) -> Portfolio:
    """Models propose startups, review each other's plans, pitch and invest. The result is a ranked report."""
    ventures = choose_finalists() if settings.ideas_file else ideate()  # subflow: propose, score, select
    outcomes = finished(carry.map(ventures, unmapped(settings)))  # no venture waits for another
    pitched = [outcome for outcome in outcomes if outcome.pitch]
    has_pairs = settings.pipeline.head_to_head and len(pitched) > 1
    comparisons = compare(pitched) if has_pairs else []  # subflow: investors compare pairs
    flagged = flag_repeats() if settings.ideas_file and settings.pipeline.novelty and outcomes else []
    return Portfolio(outcomes=outcomes, comparisons=comparisons, flagged=flagged)  # to be ranked and reported


@task(name="venture", task_run_name="{venture.name}: venture", cache_policy=NO_CACHE, persist_result=False)
@shows_missing_work
def carry(venture: Venture, settings: Settings) -> Outcome:
    if settings.search:
        venture = research(venture)  # subflow: search for rivals and the market
    built = build(venture, settings.origin)  # subflow: plan, review, revise
    if not built.final_plan:
        return concluded(Outcome(venture=venture, built=built))
    deck, decisions = pitch(venture, built.final_plan)  # subflow: pitch, decide
    return concluded(Outcome(venture=venture, built=built, pitch=deck, decisions=decisions))
