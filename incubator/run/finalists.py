"""Which of the user's own ideas get a plan."""

from collections.abc import Sequence
from textwrap import shorten

from incubator.run.run import Run
from incubator.schemas.ideas import USER, Feedback, Idea, Selection, SourceRow, new_idea_id
from incubator.store import layout

TITLE_CHARACTERS = 70


def as_ideas(rows: Sequence[SourceRow]) -> list[Idea]:
    return [
        Idea(
            idea_id=new_idea_id(USER, place, row.description),
            proposer_provider=USER,
            title=row.name or _opening(row.description),
            summary=row.description,
            source=row,
        )
        for place, row in enumerate(rows)
    ]


def deal_finalists(run: Run, ideas: Sequence[Idea], feedback: Sequence[Feedback]) -> dict[str, Selection]:
    """The finalists by venture name. One whose plan is paid for keeps its place, whatever late scores say."""
    from incubator.judging.rank import Opinion, best, rank

    kept = {
        seat.name: seat.idea_id
        for seat in run.manifest.ventures
        if seat.idea_id and run.folder.has_answer(layout.call_key("plan", seat.idea_id, seat.founder, 0))
    }
    # Scoring that was cut short chooses nobody: rows that were never read would have no chance.
    if run.gate.stop_reason and not kept:
        return {}
    by_id = {idea.idea_id: idea for idea in ideas}
    opinions = [Opinion(note.idea_id, note.reviewer_provider, note.score) for note in feedback]
    ranking = rank(list(by_id), opinions)
    in_line = [] if run.gate.stop_reason else best(ranking, len(ideas))
    copies_last = _copies_last([by_id[idea_id] for idea_id in dict.fromkeys([*kept.values(), *in_line])])
    next_best = (idea.idea_id for idea in copies_last if idea.idea_id not in kept.values())
    places = {standing.idea_id: standing.rank for standing in ranking.standings}
    return {
        seat.name: Selection(
            founder_provider=seat.founder,
            selected_idea_id=idea_id,
            reasoning=f"Placed {places[idea_id]} of {len(ideas):,} in the advisors' screen.",
            refined_idea=by_id[idea_id],
        )
        for seat in run.manifest.ventures
        if (idea_id := kept.get(seat.name) or next(next_best, None))
    }


def _opening(description: str) -> str:
    words = shorten(description[: 4 * TITLE_CHARACTERS], TITLE_CHARACTERS, placeholder="")
    return words or description[:TITLE_CHARACTERS]


def _copies_last(ideas: Sequence[Idea]) -> list[Idea]:
    """A company that is listed twice should not take another's place, nor be paid for twice."""
    firsts: dict[tuple[str, str], Idea] = {}
    copies = [idea for idea in ideas if firsts.setdefault(idea.wording, idea) is not idea]
    return [*firsts.values(), *copies]
