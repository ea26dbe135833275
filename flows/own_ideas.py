"""Stage 1 for the user's own ideas: advisors screen every row, and the best go to the founders."""

from collections.abc import Sequence
from textwrap import shorten

from incubator.flows.novelty import flag_repeats
from incubator.run.run import Run
from incubator.schemas.ideas import USER, Feedback, Idea, Selection, SourceRow, new_idea_id
from incubator.store import layout
from incubator.tasks import advisor
from incubator.tasks.call import Pending, answered, start

TITLE_CHARACTERS = 70
# Rows handed to Prefect ahead of those being collected, which bounds memory and the time to stop.
ROWS_PER_BATCH = 500


def screen_own_ideas(run: Run) -> tuple[list[Idea], list[Feedback]]:
    ideas = [_as_idea(place, row) for place, row in enumerate(run.setup.ideas)]
    for track in run.tracks.values():
        run.progress(track, "ideate", f"advisors are screening {len(ideas):,} ideas", 1)
    run.recall.warm_up()
    feedback = _screen(run, ideas)
    _deal(run, ideas, feedback)
    if run.settings.pipeline.novelty:
        flag_repeats(run, ideas)
    return ideas, feedback


def _as_idea(place: int, row: SourceRow) -> Idea:
    opening = (
        shorten(row.description[: 4 * TITLE_CHARACTERS], TITLE_CHARACTERS, placeholder="") or row.description
    )
    return Idea(
        idea_id=new_idea_id(USER, place, row.description),
        proposer_provider=USER,
        title=row.name or opening[:TITLE_CHARACTERS],
        summary=row.description,
        source=row,
    )


def _screen(run: Run, ideas: Sequence[Idea]) -> list[Feedback]:
    rows = list(zip(ideas, run.cast.feedback_panels, strict=True))
    feedback: list[Feedback] = []
    in_hand: list[Pending[Feedback]] = []
    for first in range(0, len(rows), ROWS_PER_BATCH):
        batch = rows[first : first + ROWS_PER_BATCH]
        following = start(advisor.give_feedback(judge, idea) for idea, panel in batch for judge in panel)
        feedback += answered(in_hand)
        in_hand = following
    return feedback + answered(in_hand)


def _deal(run: Run, ideas: Sequence[Idea], feedback: Sequence[Feedback]) -> None:
    """A finalist whose plan is already paid for keeps its place, whatever late opinions say."""
    from incubator.judging.rank import Opinion, best, rank

    by_id = {idea.idea_id: idea for idea in ideas}
    ranking = rank(
        list(by_id), [Opinion(note.idea_id, note.reviewer_provider, note.score) for note in feedback]
    )
    kept = {
        seat.name: seat.idea_id
        for seat in run.manifest.ventures
        if seat.idea_id and run.folder.has_answer(layout.call_key("plan", seat.idea_id, seat.founder, 0))
    }
    # A screen that was cut short chooses nobody: rows that were never read would have no chance.
    in_line = [] if run.gate.stop_reason else best(ranking, len(ideas))
    copies_last = _copies_last([by_id[idea_id] for idea_id in dict.fromkeys([*kept.values(), *in_line])])
    next_best = (idea.idea_id for idea in copies_last if idea.idea_id not in kept.values())
    finalists = {name: kept.get(name) or next(next_best, None) for name in run.tracks}
    # Saved before any plan is paid for, so that a resume knows whose plan it is.
    run.save_manifest(
        ventures=[seat.model_copy(update={"idea_id": finalists[seat.name]}) for seat in run.manifest.ventures]
    )
    places = {standing.idea_id: standing.rank for standing in ranking.standings}
    for track in run.tracks.values():
        selection = None
        if idea_id := finalists[track.name]:
            selection = Selection(
                founder_provider=track.founder,
                selected_idea_id=idea_id,
                reasoning=f"Placed {places[idea_id]} of {len(ideas):,} in the advisors' screen.",
                refined_idea=by_id[idea_id],
            )
        track.selection.give(selection)


def _copies_last(ideas: Sequence[Idea]) -> list[Idea]:
    """A company that is listed twice should not take another's place, nor be paid for twice."""
    firsts: dict[tuple[str, str], Idea] = {}
    copies = [
        idea
        for idea in ideas
        if firsts.setdefault((idea.title.casefold(), idea.summary.casefold()), idea) is not idea
    ]
    return [*firsts.values(), *copies]
