"""The calls that a run of founders and judges will make, for its estimate."""

from collections.abc import Iterator, Sequence

from incubator.judging.cast import Cast
from incubator.money.estimate import CHARACTERS_PER_TOKEN, Planned, context_tokens
from incubator.schemas.evidence import QUERIES_PER_IDEA, WEB_SEARCH
from incubator.schemas.ideas import Detail, SourceRow
from incubator.schemas.notes import room_for_notes
from incubator.schemas.steps import (
    EARLIEST_STOP_ROUND,
    FEEDBACK,
    IDEAS,
    REPEAT_CHECK,
    REVIEW,
    SEARCH,
    SELECTION,
    chain,
)

# In tokens: the quotes that an idea carries, and what one search finds.
_CITATIONS, _RIVALS = 120, 1_000


def venture_calls(
    cast: Cast, own_ideas: Sequence[SourceRow], notes: Sequence[Detail] = (), *, high: bool
) -> Iterator[Planned]:
    """The low end stops at the first round allowed. The high end has every round and repeat check."""
    settings, pipeline = cast.settings, cast.settings.pipeline
    count = pipeline.ideas_per_provider
    characters = sum(len(row.description) + sum(detail.size for detail in row.context) for row in own_ideas)
    idea = max(IDEAS.tokens, characters // CHARACTERS_PER_TOKEN // max(len(own_ideas), 1))
    idea += _CITATIONS * bool(notes)
    if origin := settings.origin:
        # Every role reads the studio's report, and its own last words on the venture.
        reported = sum(part.size for part in origin.report)
        idea += reported // CHARACTERS_PER_TOKEN + REVIEW.tokens * len(origin.reviews)
    if settings.search:
        # Each idea's rivals are looked up before it is scored, and not again for its venture.
        scored = (
            len(cast.teams) if settings.origin else len(own_ideas) or count * len(settings.roles.founders)
        )
        yield from [(WEB_SEARCH, SEARCH, 0)] * (scored + (QUERIES_PER_IDEA - 1) * len(cast.teams))
    noted = sum(passage.size for passage in notes)
    skipped = {
        IDEAS: bool(settings.ideas_file),
        SELECTION: bool(settings.ideas_file) or count == 1,
        REPEAT_CHECK: not high,
    }
    # How many answers of a step there are to quote, where that is not one.
    answers = {"ideas": count, "feedback": count * len(cast.feedback_panels[0])}
    answers["review"] = len(cast.teams[0].advisors)
    steps = chain(pipeline, None if high else min(EARLIEST_STOP_ROUND, pipeline.max_iterations))
    written = {step.name: step.tokens * answers.get(step.name, 1) for step, _ in steps}
    for step, number in steps:
        quoted = idea + sum(written[name] for name in step.reads)
        quoted += context_tokens(settings) * (step.stage != "ideate")
        quoted += len(settings.brief) // CHARACTERS_PER_TOKEN * (step.role == "founder")
        quoted += _RIVALS * bool(settings.search and step is FEEDBACK)
        for provider in [] if skipped.get(step) else cast.asked(step, number):
            share = min(noted, room_for_notes(settings.provider(provider))) if step is IDEAS else 0
            yield provider, step, quoted * (2 if step.role == "pairs" else 1) + share // CHARACTERS_PER_TOKEN
