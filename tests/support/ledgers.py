"""Runs on numbered nights."""

from datetime import timedelta

from tests.support.records import STARTED, build_run, changed, write_run

MONTH = f"{STARTED:%Y-%m}"


def night(out, number, **options):
    """Writes the run of that night, which costs $5 unless told otherwise, and returns its record."""
    options = {"seed": number, "started_at": STARTED + timedelta(days=number)} | options
    run = build_run(out / f"run_{number:03}", **options)
    write_run(run)
    return run


def amended(run, **fields):
    """The run with these fields of its manifest changed, on disk too."""
    run = changed(run, manifest=changed(run.manifest, **fields))
    write_run(run)
    return run


def retitled(run, *titles):
    """The run with new titles for its first ideas and their ventures, on disk too."""
    new = {idea.idea_id: changed(idea, title=title) for idea, title in zip(run.ideas, titles, strict=False)}
    run = changed(
        run,
        ideas=[new.get(idea.idea_id, idea) for idea in run.ideas],
        selections=[
            changed(s, refined_idea=new.get(s.selected_idea_id, s.refined_idea)) for s in run.selections
        ],
        ventures=[changed(v, idea=new.get(v.idea.idea_id, v.idea)) for v in run.ventures],
    )
    write_run(run)
    return run
