"""The end of stage 3: ventures head to head."""

from collections.abc import Sequence

from incubator.hosting.stages import subflow
from incubator.run.run import current_run
from incubator.schemas.pitches import Comparison
from incubator.schemas.ventures import Outcome
from incubator.tasks import investor
from incubator.tasks.call import map_calls


@subflow("compare")
def compare(pitched: Sequence[Outcome]) -> list[Comparison]:
    """Investors who founded neither of two ventures say which is the better, in both orders."""
    by_name = {outcome.venture.name: outcome for outcome in pitched}
    return map_calls(
        investor.compare(judge, by_name[a], by_name[b])
        for a, b, judge in current_run.get().cast.comparisons
        if a in by_name and b in by_name
    )
