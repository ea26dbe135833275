"""The choices of the repeat check. A resume follows the saved ones, whatever the ledger holds by then."""

from collections.abc import Sequence
from typing import NamedTuple

from incubator.calls.call import Call
from incubator.run.run import Run
from incubator.schemas.ideas import Idea, PastIdea, RepeatCheck
from incubator.schemas.run import RunRecord
from incubator.store import layout

# With its space, this is no provider's name.
NO_MODEL = "text match"


class Shortlist(NamedTuple):
    checker: str
    idea: Idea
    earlier: list[PastIdea]


def shortlists(
    run: Run, ideas: Sequence[Idea], also: Sequence[Idea]
) -> tuple[list[Shortlist], list[RepeatCheck]]:
    """What to ask a model about, and the copies. An idea with nothing near it is in neither."""
    saved = run.folder.chosen("shortlists")
    # Of two alike, the later one is the repeat. Ids are in no founder's favour; rows keep the user's order.
    ordered = sorted(ideas, key=lambda idea: (idea.source.row if idea.source else 0, idea.idea_id))
    unseen = [idea for idea in ordered if idea.idea_id not in saved]
    if unseen and not run.gate.stop_reason:
        known = [*also, *(idea for idea in ordered if idea.idea_id in saved)]
        found = run.recall.shortlists(
            [_past(run, idea) for idea in unseen], [_past(run, idea) for idea in known]
        )
        for n, idea in enumerate(unseen):
            saved[idea.idea_id] = _assignment(run, idea, found[n], n) if found else {}
        run.choose("shortlists", saved)
    assigned = [(idea, choice) for idea in ideas if (choice := saved.get(idea.idea_id))]
    return (
        [
            Shortlist(choice["checker"], idea, _shareable(run, choice["earlier"]))
            for idea, choice in assigned
            if "checker" in choice
        ],
        [_copy_of(PastIdea(**choice["copy_of"]), idea) for idea, choice in assigned if "copy_of" in choice],
    )


def sort_out(run: Run, ideas: Sequence[Idea], checks: Sequence[RepeatCheck]) -> tuple[list[Idea], list[Idea]]:
    """The new ideas and the repeats. One that went on unchecked stays, even if a resume calls it a repeat."""
    repeated = {check.idea_id for check in checks if check.same_as}
    verdicts = {idea.idea_id: idea.idea_id in repeated for idea in ideas}
    if not run.gate.stop_reason:
        run.choose("set_aside", verdicts)
    aside = verdicts | run.folder.chosen("set_aside")
    new = [idea for idea in ideas if not aside[idea.idea_id]]
    return new, [idea for idea in ideas if aside[idea.idea_id]]


def was_given_up(run: Run, replacement: Call[object]) -> bool:
    return replacement.key in run.folder.chosen("not_replaced")


def give_up(run: Run, replacement: Call[object]) -> None:
    if was_given_up(run, replacement) or not run.gate.stop_reason:
        run.warn(f"{replacement.provider} could not replace its repeated ideas, and went on with fewer.")
        run.choose("not_replaced", {replacement.key: True})


def save_checks(run: Run, checks: Sequence[RepeatCheck], going_on: list[Idea]) -> None:
    ids = {idea.idea_id for idea in going_on}
    marked = [check.model_copy(update={"set_aside": check.idea_id not in ids}) for check in checks]
    run.save(layout.REPEAT_CHECKS, marked)
    # Runs that start from now on see these ideas as taken.
    run.ledger.record(
        RunRecord(folder=run.folder.path, manifest=run.manifest, ideas=going_on, repeat_checks=marked)
    )


def _copy_of(earlier: PastIdea, idea: Idea) -> RepeatCheck:
    return RepeatCheck(
        idea_id=idea.idea_id,
        same_as=earlier.idea_id,
        rationale="The title and summary are the same word for word, so no model was asked.",
        checker_provider=NO_MODEL,
        idea=idea,
        repeats=earlier,
    )


def _assignment(run: Run, idea: Idea, shortlist: Sequence[PastIdea], turn: int) -> dict[str, object]:
    """Names no checker for a copy, or when nothing is near, which saves the call."""
    for past in shortlist:
        if (past.title, past.summary) == (idea.title, idea.summary):
            return {"copy_of": past.model_dump()}
    others = [name for name in run.settings.roles.advisors if name != idea.proposer_provider]
    able = [name for name in others if not run.gate.retired(name)] or others
    earlier = [past.model_dump() for past in shortlist]
    return {"checker": able[turn % len(able)], "earlier": earlier} if earlier else {}


def _shareable(run: Run, saved: list[dict[str, str]]) -> list[PastIdea]:
    """Version 0.1 saved other runs' own rows among them. Their ids stay, since an answer may name one."""
    earlier = [PastIdea(**past) for past in saved]
    withheld = {"title": "(withheld)", "summary": "(withheld)"}
    return [
        past
        if past.run_id == run.manifest.run_id or not run.recall.is_confidential(past)
        else past.model_copy(update=withheld)
        for past in earlier
    ]


def _past(run: Run, idea: Idea) -> PastIdea:
    return PastIdea(run_id=run.manifest.run_id, idea_id=idea.idea_id, title=idea.title, summary=idea.summary)
