"""One venture, from its idea to the investors' decisions: two mapped tasks, and their subflows."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from incubator.flows.build import build
from incubator.hosting.stages import shows_missing_work, subflow
from incubator.run.progress import concluded
from incubator.run.rounds import was_paid_for
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.evidence import Lookup
from incubator.schemas.pitches import Decision, Pitch
from incubator.schemas.plans import Plan
from incubator.schemas.run import Round
from incubator.schemas.ventures import Outcome, Venture
from incubator.store.reading import read_evidence
from incubator.tasks import founder, investor, searcher
from incubator.tasks.call import map_calls, one_call


@task(name="venture", task_run_name="{venture.name}: venture", cache_policy=NO_CACHE, persist_result=False)
@shows_missing_work
def build_and_pitch(venture: Venture) -> Outcome:
    settings = current_run.get().settings
    if settings.search:
        venture = research(venture)
    built = build(venture, settings.origin)
    deck = pitch(venture, built.final_plan, built.rounds[-1]) if built.final_plan else None
    outcome = Outcome(venture=venture, built=built, pitch=deck)
    return outcome if deck else concluded(outcome)


@task(
    name="investors", task_run_name="{venture.name}: investors", cache_policy=NO_CACHE, persist_result=False
)
@shows_missing_work
def get_decisions(venture: Venture, outcome: Outcome) -> Outcome:
    """Apart from the pitch, so that the comparisons need not wait for it."""
    if not (outcome.built.final_plan and outcome.pitch):
        return outcome
    decisions = decide(outcome.venture, outcome.built.final_plan, outcome.pitch)
    return concluded(outcome.model_copy(update={"decisions": decisions}))


@subflow("{venture.name}: research", tag="founder:{venture.founder}")
def research(venture: Venture) -> Venture:
    """What the web says of its rivals and market. Once a plan is paid for, a resume searches no more."""
    run, idea = current_run.get(), venture.idea

    def saved() -> list[Lookup]:
        return [lookup for lookup in read_evidence(run.folder.path) if lookup.subject_id == idea.idea_id]

    if not was_paid_for(run, venture, steps.PLAN, 0):
        # Its rivals were looked up before it was scored.
        known = {lookup.query.topic for lookup in saved() if lookup.found}
        queries = [q for q in searcher.queries_for(idea) if q.topic not in known]
        map_calls(searcher.look_up(idea.idea_id, query, venture=venture.name) for query in queries)
    return venture.model_copy(update={"evidence": saved()})


@subflow("{venture.name}: pitch", tag="founder:{venture.founder}")
def pitch(venture: Venture, plan: Plan, reviewed: Round) -> Pitch | None:
    """The founder writes a seed pitch from the final plan and its reviews."""
    return one_call(founder.write_pitch(venture, plan, reviewed.reviews))


@subflow("{venture.name}: decide", tag="founder:{venture.founder}")
def decide(venture: Venture, plan: Plan, deck: Pitch) -> list[Decision]:
    """Every investor on the venture's panel reads the pitch and the plan, and decides."""
    return map_calls(investor.decide(name, venture, plan, deck) for name in venture.investors)
