"""With `--search`: what the web says of a venture's rivals and market, before its plan is written."""

from incubator.evidence import idea_queries
from incubator.hosting.stages import stage
from incubator.run.rounds import was_paid_for
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.ventures import Venture
from incubator.store.reading import read_evidence
from incubator.tasks import searcher
from incubator.tasks.call import answered


@stage("{venture.name}: research", tag="founder:{venture.founder}")
def research(venture: Venture) -> Venture:
    """Once a plan is paid for, a resume keeps the evidence that its founder saw, failed searches and all."""
    run, idea = current_run.get(), venture.idea
    if not was_paid_for(run, venture, steps.PLAN, 0):
        queries = idea_queries(f"{idea.summary} {idea.target_customer}")
        answered(searcher.look_up(idea.idea_id, query, venture=venture.name) for query in queries)
    saved = [lookup for lookup in read_evidence(run.folder.path) if lookup.subject_id == idea.idea_id]
    return venture.model_copy(update={"evidence": saved})
