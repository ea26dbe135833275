"""Sets aside ideas that repeat earlier ones, before feedback on them is paid for."""

from collections import Counter
from collections.abc import Mapping, Sequence

from incubator.run import repeats
from incubator.run.run import current_run
from incubator.schemas.ideas import Idea, RepeatCheck
from incubator.tasks import advisor, founder
from incubator.tasks.call import map_calls

MAX_REPLACEMENTS = 2


def keep_new_ideas(proposed: Mapping[str, list[Idea]]) -> dict[str, list[Idea]]:
    """Each founder's ideas, with repeats replaced. A founder whose every idea repeats keeps one."""
    run = current_run.get()
    fresh = [idea for own in proposed.values() for idea in own]
    kept: list[Idea] = []
    aside: list[Idea] = []
    checks: list[RepeatCheck] = []
    for replacement in range(1, MAX_REPLACEMENTS + 2):
        checks += check_for_repeats(fresh, also=kept)
        new, repeated = repeats.sort_out(run, fresh, checks)
        kept, aside = kept + new, aside + repeated
        if not repeated or replacement > MAX_REPLACEMENTS:
            break
        fresh = _replace(repeated, kept + aside, replacement)

    going_on = {name: _of(name, kept) or _of(name, aside)[:1] for name in proposed}
    repeats.save_checks(run, checks, [idea for own in going_on.values() for idea in own])
    return going_on


def check_for_repeats(ideas: Sequence[Idea], also: Sequence[Idea] = ()) -> list[RepeatCheck]:
    """An advisor reads each idea beside its nearest earlier ones. A word-for-word copy needs no call."""
    shortlists, copies = repeats.shortlists(current_run.get(), ideas, also)
    asked = map_calls(advisor.check_repeat(*shortlist) for shortlist in shortlists)
    checks = {check.idea_id: check for check in (*copies, *asked)}
    return [checks[idea.idea_id] for idea in ideas if idea.idea_id in checks]


def _replace(repeated: Sequence[Idea], so_far: Sequence[Idea], replacement: int) -> list[Idea]:
    """A founder whose call fails goes on with fewer ideas, and a resume does not ask again."""
    run = current_run.get()
    short = Counter(idea.proposer_provider for idea in repeated)
    calls = [founder.propose(name, count, _of(name, so_far), replacement) for name, count in short.items()]
    wanted = [call for call in calls if not repeats.was_given_up(run, call)]
    fresh = [idea for ideas in map_calls(wanted, optional=True) for idea in ideas]
    for call in calls:
        if not _of(call.provider, fresh):
            repeats.give_up(run, call)
    return fresh


def _of(name: str, ideas: Sequence[Idea]) -> list[Idea]:
    return [idea for idea in ideas if idea.proposer_provider == name]
