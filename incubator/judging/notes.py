"""What a reader should know before trusting a ranking. The sentences suit ventures and ideas alike."""

from collections.abc import Sequence


def panel_notes(opinions_per_entry: Sequence[int], judges: int, judge_groups: int) -> list[str]:
    entries, alone = len(opinions_per_entry), opinions_per_entry.count(1)
    thin = "The panel is too thin to adjust for leniency"
    allowance = (
        "A kind judge and a strong entry then look alike, so the scores assume that every judge drew "
        "work of much the same quality, and the intervals are wider."
    )
    if entries == 1:
        return [f"{thin}: only one entry was scored. Its score is the plain mean."]
    if judges == 1:
        return [f"{thin}: one judge gave every score, so the intervals rest on an assumed level of noise."]
    if alone == entries:
        return [f"{thin}: each entry was scored by one judge only. {allowance}"]
    notes = []
    if judge_groups > 1:
        notes.append(f"{thin}: the judges form {judge_groups} groups with no entry in common. {allowance}")
    elif sum(opinions_per_entry) < entries + judges:
        notes.append(
            "The judges overlap only just enough to adjust for leniency, "
            "so the intervals rest on an assumed level of noise."
        )
    if alone:
        notes.append(f"{_entries(alone)} scored by one judge only.")
    return notes


def comparison_notes(verdicts: int, draws: int) -> list[str]:
    if not draws:
        return []
    return [
        f"In {draws:,} of {verdicts:,} head-to-head verdicts the judge changed its pick when the "
        "order was swapped. That counts as a draw."
    ]


def unranked_notes(count: int) -> list[str]:
    return [f"{_entries(count)} not scored by any judge. Unranked does not mean last."] if count else []


def _entries(count: int) -> str:
    return "1 entry was" if count == 1 else f"{count:,} entries were"
