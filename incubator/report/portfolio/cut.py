"""Where a finalist from the user's file holds a place that the stored scores alone would not give it."""

from collections import Counter
from collections.abc import Collection

from incubator.report.text import counted
from incubator.schemas.run import RunRecord


def cut_caveats(record: RunRecord, finalists: Collection[str]) -> dict[str, str]:
    """A sentence for each such finalist, by idea id."""
    if record.manifest.settings.ideas_file is None or not finalists:
        return {}
    ranks = {s.idea_id: s.rank for s in record.rankings.screen.standings if s.rank is not None}
    company = {idea.idea_id: (idea.title.casefold(), idea.summary.casefold()) for idea in record.ideas}
    # A second row of the same company is passed over on purpose, so it lost no place.
    seen = {company.get(idea_id) for idea_id in finalists}
    left_out: Counter[int] = Counter()
    for idea_id, rank in ranks.items():
        if company.get(idea_id) not in seen:
            seen.add(company.get(idea_id))
            left_out[rank] += 1

    caveats = {}
    for idea_id in filter(ranks.__contains__, finalists):
        if ahead := sum(rows for rank, rows in left_out.items() if rank < ranks[idea_id]):
            caveats[idea_id] = (
                "It became a finalist before the last scores came in. "
                f"They put it behind {counted(ahead, 'row')} left out."
            )
        elif level := left_out[ranks[idea_id]]:
            caveats[idea_id] = (
                f"It became a finalist by lot: it ties in the screen with {counted(level, 'row')} left out."
            )
    return caveats
