"""Sets aside ideas that repeat earlier ones, before feedback on them is paid for.

Each choice is saved as it is made. A resume follows the saved ones, whatever the ledger holds by then.
"""

from collections.abc import Mapping, Sequence

from incubator.run.run import Run
from incubator.schemas.ideas import Idea, PastIdea, RepeatCheck
from incubator.schemas.run import RunRecord
from incubator.store import layout
from incubator.tasks import advisor, founder
from incubator.tasks.call import answered, start

MAX_REPLACEMENTS = 2
# With its space, this is no provider's name.
NO_MODEL = "text match"


def keep_new_ideas(run: Run, proposed: Mapping[str, list[Idea]]) -> dict[str, list[Idea]]:
    """Each founder's ideas, with repeats replaced. A founder whose every idea repeats keeps one."""
    kept: dict[str, list[Idea]] = {name: [] for name in proposed}
    aside: dict[str, list[Idea]] = {name: [] for name in proposed}
    checks: list[RepeatCheck] = []
    fresh = dict(proposed)
    for replacement in range(1, MAX_REPLACEMENTS + 2):
        candidates = [idea for ideas in fresh.values() for idea in ideas]
        verdicts = _check(run, candidates, also=[idea for ideas in kept.values() for idea in ideas])
        checks += verdicts
        repeats = _settle(run, candidates, verdicts)
        for idea in candidates:
            (aside if idea.idea_id in repeats else kept)[idea.proposer_provider].append(idea)
        short = {name: sum(idea.idea_id in repeats for idea in ideas) for name, ideas in fresh.items()}
        if replacement > MAX_REPLACEMENTS or not any(short.values()):
            break
        fresh = _replace(run, {name: n for name, n in short.items() if n}, kept, aside, replacement)

    kept = {name: ideas or aside[name][:1] for name, ideas in kept.items()}
    going_on = [idea for ideas in kept.values() for idea in ideas]
    ids = {idea.idea_id for idea in going_on}
    checks = [check.model_copy(update={"set_aside": check.idea_id not in ids}) for check in checks]
    run.save(layout.REPEAT_CHECKS, checks)
    # Runs that start from now on see these ideas as taken.
    run.ledger.record(
        RunRecord(folder=run.folder.path, manifest=run.manifest, ideas=going_on, repeat_checks=checks)
    )
    return kept


def flag_repeats(run: Run, ideas: Sequence[Idea]) -> None:
    """The user's own ideas are never dropped."""
    run.save(layout.REPEAT_CHECKS, _check(run, ideas, also=[]))


def _check(run: Run, ideas: Sequence[Idea], also: Sequence[Idea]) -> list[RepeatCheck]:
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
        with run.writing():
            run.folder.choose("shortlists", saved)
    assigned = [(idea, choice) for idea in ideas if (choice := saved.get(idea.idea_id))]
    asked = start(
        advisor.check_repeat(choice["checker"], idea, [PastIdea(**past) for past in choice["earlier"]])
        for idea, choice in assigned
        if "checker" in choice
    )
    copies = [
        _copy_of(PastIdea(**choice["copy_of"]), idea) for idea, choice in assigned if "copy_of" in choice
    ]
    checks = {check.idea_id: check for check in (*copies, *answered(asked))}
    return [checks[idea.idea_id] for idea in ideas if idea.idea_id in checks]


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


def _settle(run: Run, ideas: Sequence[Idea], checks: Sequence[RepeatCheck]) -> set[str]:
    """An idea that went on unchecked stays in, even if a resume's check calls it a repeat."""
    repeats = {check.idea_id for check in checks if check.same_as}
    verdicts = {idea.idea_id: idea.idea_id in repeats for idea in ideas}
    if not run.gate.stop_reason:
        with run.writing():
            run.folder.choose("set_aside", verdicts)
    return {idea_id for idea_id, aside in (verdicts | run.folder.chosen("set_aside")).items() if aside}


def _replace(
    run: Run,
    short: Mapping[str, int],
    kept: Mapping[str, list[Idea]],
    aside: Mapping[str, list[Idea]],
    replacement: int,
) -> dict[str, list[Idea]]:
    """A founder whose call fails goes on with fewer ideas, and a resume does not ask again."""
    covered = run.recall.covered()
    calls = {
        name: founder.propose(name, count, [*covered, *map(_line, kept[name] + aside[name])], replacement)
        for name, count in short.items()
    }
    given_up = run.folder.chosen("not_replaced")
    asked = start(call for call in calls.values() if call.key not in given_up)
    fresh = {pending.call.provider: pending.result(optional=True) or [] for pending in asked}
    for name, call in calls.items():
        if not fresh.get(name) and (call.key in given_up or not run.gate.stop_reason):
            run.warn(f"{name} could not replace its repeated ideas, and went on with fewer.")
            with run.writing():
                run.folder.choose("not_replaced", {call.key: True})
    return fresh


def _past(run: Run, idea: Idea) -> PastIdea:
    return PastIdea(run_id=run.manifest.run_id, idea_id=idea.idea_id, title=idea.title, summary=idea.summary)


def _line(idea: Idea) -> str:
    return f"{idea.title}: {idea.summary[:160]}"
