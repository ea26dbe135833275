"""`deals.csv`, which goes back into a CRM by the user's own id."""

from incubator.report.csv_files import Row, csv_of
from incubator.report.screen.view import Entry, ScreenView
from incubator.report.text import cell

COLUMNS = [
    *("id", "name", "verdict", "rank", "score", "score_low", "score_high", "opinions", "change"),
    *("previous_rank", "failed_rules", "unknown_rules", "reason", "question", "mark", "memo"),
]


def deals_csv(view: ScreenView) -> str:
    columns = COLUMNS + [_column(name) for name in view.record.criteria.scorecard]
    # The columns are fixed, so a trial's rows carry their label where a person will read it.
    label = "[Simulated] " if view.manifest.simulated else ""
    return csv_of(columns, (_row(entry, label) for entry in view.entries))


def _column(criterion: str) -> str:
    return cell(f"score_{criterion}")


def _row(entry: Entry, label: str) -> Row:
    outcome = entry.outcome
    scores: Row = {_column(name): line.score for name, line in outcome.scorecard.items()}
    return scores | {
        "id": entry.deal.source_id,
        "name": entry.deal.name,
        "verdict": outcome.verdict,
        "rank": outcome.rank,
        "score": outcome.score,
        "score_low": outcome.score_low,
        "score_high": outcome.score_high,
        "opinions": outcome.opinions,
        "change": outcome.change,
        "previous_rank": outcome.previous_rank,
        "failed_rules": "; ".join(outcome.failed_rules),
        "unknown_rules": "; ".join(outcome.unknown_rules),
        "reason": label + outcome.reason,
        "question": outcome.question,
        "mark": outcome.mark.verdict if outcome.mark else None,
        "memo": entry.memo,
    }
