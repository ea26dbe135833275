"""Stage 2: a venture's plan, through rounds of review."""

from prefect import flow

from incubator.run.run import Run, current_run
from incubator.run.track import Track
from incubator.schemas.ideas import Idea, NearCompany
from incubator.schemas.plans import Plan, mean_readiness
from incubator.schemas.run import Round
from incubator.store import layout
from incubator.tasks import advisor, founder
from incubator.tasks.call import answered, ask, start
from incubator.tasks.runner import ProviderLanes

EARLIEST_STOP_ROUND = 2
READY_MEAN = 7.5


@flow(name="incubator-build", task_runner=ProviderLanes(), persist_result=False)
def build(venture: str) -> None:
    """The founder writes a plan and revises it until the advisors are satisfied or the rounds run out."""
    run = current_run.get()
    track = run.tracks[venture]
    if selection := track.selection.wait():
        _find_neighbours(run, track, selection.refined_idea)
        track.final_plan.give(_iterate(run, track, selection.refined_idea))


def is_ready(heard: Round) -> bool:
    if heard.number < EARLIEST_STOP_ROUND or not heard.reviews:
        return False
    all_ready = all(review.ready_for_pitch for review in heard.reviews)
    agreed = heard.deliberation.overall_readiness if heard.deliberation else all_ready
    # Rounded, since scores such as 7.1 and 7.9 have no exact binary form.
    return agreed and round(mean_readiness(heard.reviews), 9) >= READY_MEAN


def _iterate(run: Run, track: Track, idea: Idea) -> Plan | None:
    last_round = run.settings.pipeline.max_iterations
    answering = None
    for number in range(1, last_round + 1):
        run.progress(track, "build", f"writing plan v{number - 1}", 2 * number + 1)
        [drafting] = start([founder.write_plan(track, idea, answering)])
        if number == last_round:
            track.final_plan.announce()
        if (plan := drafting.result()) is None:
            return None
        run.progress(track, "build", f"round {number} of {last_round}: in review", 2 * number + 2)
        heard = _hold_round(run, track, idea, plan, number)
        if number == last_round or not _goes_on(run, track, idea, heard):
            # A round that was cut short does not make its plan final.
            return plan if not run.gate.stop_reason or _was_pitched(run, track, idea) else None
        answering = (plan, heard)
    raise AssertionError("max_iterations is at least 1")


def _hold_round(run: Run, track: Track, idea: Idea, plan: Plan, number: int) -> Round:
    reviewing = start(advisor.review(name, track, idea, plan, number) for name in track.cast.advisors)
    run.save(layout.plan(track.name, plan.version), [plan])
    reviews = answered(reviewing)
    track.reviews += reviews
    if not reviews:
        return Round(number=number, reviews=[])
    run.save(layout.reviews(track.name, number), reviews)
    brief = None
    if run.settings.pipeline.deliberation:
        run.progress(track, "build", f"round {number}: the advisors deliberate")
        if brief := ask(advisor.deliberate(track.cast.lead(number), track, idea, plan, reviews)):
            run.save(layout.deliberation(track.name, number), [brief])
    return Round(number=number, reviews=reviews, deliberation=brief)


def _goes_on(run: Run, track: Track, idea: Idea, heard: Round) -> bool:
    """On a resume, reviews that were missing may arrive. They do not undo what was built without them."""
    if run.folder.has_answer(layout.call_key("plan", idea.idea_id, track.founder, heard.number)):
        return True
    # A review that failed is not a yes. Only an advisor that has left the run is not waited for.
    silent = set(track.cast.advisors) - {review.reviewer_provider for review in heard.reviews}
    if is_ready(heard) and all(map(run.gate.retired, silent)):
        return False
    if heard.reviews and not _was_pitched(run, track, idea):
        return True
    if not run.gate.stop_reason:
        run.warn(
            f"{track.name} went to the investors after round {heard.number} because reviews were missing, "
            "not because its plan was ready."
        )
    return False


def _was_pitched(run: Run, track: Track, idea: Idea) -> bool:
    return run.folder.has_answer(layout.call_key("pitch", idea.idea_id, track.founder))


def _find_neighbours(run: Run, track: Track, idea: Idea) -> None:
    if not run.settings.companies_file:
        return
    saved = run.folder.chosen("neighbours").get(idea.idea_id)
    if saved is None:
        saved = [near.model_dump() for near in run.recall.neighbours(idea)]
        with run.writing():
            run.folder.choose("neighbours", {idea.idea_id: saved})
    track.neighbours = [NearCompany(**near) for near in saved]
    run.save(layout.neighbours(track.name), track.neighbours)
