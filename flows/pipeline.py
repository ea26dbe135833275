"""The whole process. `incubator run`, `run_pipeline` and the deployments all run this flow."""

from collections.abc import Sequence
from typing import Any

from prefect import State

from incubator.config.options import Options
from incubator.flows.ideate import ideate
from incubator.flows.own_ideas import choose_finalists, flag_repeats
from incubator.flows.venture import build_and_pitch, get_decisions
from incubator.hosting.stages import finished, subflow, when_finished
from incubator.hosting.top_flow import Launch, final_state, top_flow
from incubator.run.closing import report
from incubator.run.jobs.incubate import IncubateJob
from incubator.run.run import current_run
from incubator.schemas.pitches import Comparison
from incubator.schemas.ventures import Outcome, Portfolio
from incubator.tasks import investor
from incubator.tasks.call import map_calls


@top_flow("incubator", form=Options)
def incubator_flow(launch: Launch) -> State[Any]:
    """Models propose startups, review each other's plans, pitch and invest. The result is a ranked report."""
    job = IncubateJob(launch.setup)
    with launch.open_run(job) as run:
        own_ideas, pipeline = run.settings.ideas_file, run.settings.pipeline
        ventures = choose_finalists() if own_ideas else ideate()  # subflow: propose, score, select

        pitching = build_and_pitch.map(ventures)  # no venture waits for another
        deciding = get_decisions.map(ventures, when_finished(pitching))
        pitched = [outcome for outcome in finished(pitching) if outcome.pitch]
        comparisons = compare(pitched) if pipeline.head_to_head and len(pitched) > 1 else []  # subflow
        outcomes = finished(deciding)

        flagged = flag_repeats() if own_ideas and pipeline.novelty and outcomes else []  # subflow
        report(run, job.rank(run, Portfolio(outcomes=outcomes, comparisons=comparisons, flagged=flagged)))
    return final_state(run)


@subflow("compare")
def compare(pitched: Sequence[Outcome]) -> list[Comparison]:
    """Investors who founded neither of two ventures say which is the better, in both orders."""
    by_name = {outcome.venture.name: outcome for outcome in pitched}
    return map_calls(
        investor.compare(judge, by_name[a], by_name[b])
        for a, b, judge in current_run.get().cast.comparisons
        if a in by_name and b in by_name
    )
