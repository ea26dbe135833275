"""Stage 1 for the user's own ideas: advisors score every row, and the best go to the founders."""

from collections.abc import Sequence

from incubator.flows.ideate import find_rivals
from incubator.flows.novelty import check_for_repeats
from incubator.hosting.stages import subflow
from incubator.run import progress
from incubator.run.finalists import as_ideas, deal_finalists
from incubator.run.run import current_run
from incubator.run.ventures import found_ventures
from incubator.schemas.ideas import Feedback, Idea, RepeatCheck
from incubator.schemas.ventures import Venture
from incubator.store import layout
from incubator.tasks import advisor
from incubator.tasks.call import map_calls


@subflow("ideate")
def choose_finalists() -> list[Venture]:
    """Advisors score each of the user's ideas, and the best are dealt to the founders."""
    run = current_run.get()
    ideas = as_ideas(run.setup.ideas)
    run.save(layout.IDEAS, ideas)

    progress.of_all(run, f"advisors are screening {len(ideas):,} ideas")
    feedback = _score(ideas, run.cast.feedback_panels)
    run.save(layout.FEEDBACK, feedback)

    return found_ventures(run, deal_finalists(run, ideas, feedback))


@subflow("repeats")
def flag_repeats() -> list[RepeatCheck]:
    """The user's own ideas are never dropped. So this comes last, and a short budget buys the plans first."""
    return check_for_repeats(as_ideas(current_run.get().setup.ideas))


def _score(ideas: Sequence[Idea], panels: Sequence[list[str]]) -> list[Feedback]:
    """Every row gets one opinion before any gets a second, so a short budget goes wide. Judges take turns."""
    rivals = find_rivals(ideas)
    rows = list(enumerate(zip(ideas, panels, strict=True)))
    scored = {
        (note.idea_id, note.reviewer_provider): note
        for look in range(max(map(len, panels)))
        for note in map_calls(
            advisor.give_feedback(panel[(row + look) % len(panel)], idea, rivals[idea.idea_id])
            for row, (idea, panel) in rows
            if look < len(panel)
        )
    }
    return [
        note for _, (idea, panel) in rows for judge in panel if (note := scored.get((idea.idea_id, judge)))
    ]
