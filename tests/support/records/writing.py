"""Puts an invented run on disk."""

from incubator.store import layout


def write_run(record):
    """Writes the files that `read_run` reads, and returns their folder."""
    files = {
        layout.MANIFEST: [record.manifest],
        layout.RANKINGS: [record.rankings],
        layout.IDEAS: record.ideas,
        layout.REPEAT_CHECKS: record.repeat_checks,
        layout.FEEDBACK: record.feedback,
        layout.SELECTIONS: record.selections,
        layout.PITCHES: [venture.pitch for venture in record.ventures if venture.pitch],
        layout.DECISIONS: [decision for venture in record.ventures for decision in venture.decisions],
        layout.COMPARISONS: record.comparisons,
    }
    for venture in record.ventures:
        files[layout.neighbours(venture.name)] = venture.neighbours
        for plan in venture.plans:
            files[layout.plan(venture.name, plan.version)] = [plan]
        for held in venture.rounds:
            files[layout.reviews(venture.name, held.number)] = held.reviews
            if held.deliberation:
                files[layout.deliberation(venture.name, held.number)] = [held.deliberation]
    record.folder.mkdir(parents=True, exist_ok=True)
    for name, records in files.items():
        lines = "".join(f"{item.model_dump_json()}\n" for item in records)
        (record.folder / name).write_text(lines, encoding="utf-8")
    return record.folder
