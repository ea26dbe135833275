"""The stopping rule of stage 2. On a resume, late reviews do not undo what was built without them."""

from incubator.run.run import Run
from incubator.schemas import steps
from incubator.schemas.plans import mean_readiness
from incubator.schemas.run import Round
from incubator.schemas.ventures import Venture
from incubator.store.layout import call_key

READY_MEAN = 7.5


def is_ready(reviewed: Round) -> bool:
    if reviewed.number < steps.EARLIEST_STOP_ROUND or not reviewed.reviews:
        return False
    all_ready = all(review.ready_for_pitch for review in reviewed.reviews)
    agreed = reviewed.deliberation.overall_readiness if reviewed.deliberation else all_ready
    # Rounded, since scores such as 7.1 and 7.9 have no exact binary form.
    return agreed and round(mean_readiness(reviewed.reviews), 9) >= READY_MEAN


def needs_revision(run: Run, venture: Venture, reviewed: Round) -> bool:
    if reviewed.number == run.settings.pipeline.max_iterations:
        return False
    if was_paid_for(run, venture, steps.REVISION, reviewed.number):
        return True
    # A review that failed is not a yes. Only an advisor that has left the run is not waited for.
    silent = set(venture.advisors) - {review.reviewer_provider for review in reviewed.reviews}
    if is_ready(reviewed) and all(map(run.gate.retired, silent)):
        return False
    if reviewed.reviews and not was_paid_for(run, venture, steps.PITCH):
        return True
    if not run.gate.stop_reason:
        run.warn(
            f"{venture.name} went to the investors after round {reviewed.number} because reviews were "
            "missing, not because its plan was ready."
        )
    return False


def is_final(run: Run, venture: Venture) -> bool:
    """A round that was cut short does not make its plan final."""
    return not run.gate.stop_reason or was_paid_for(run, venture, steps.PITCH)


def was_paid_for(run: Run, venture: Venture, step: steps.Step, number: int | None = None) -> bool:
    return run.folder.has_answer(call_key(step.name, venture.idea.idea_id, venture.founder, number))
