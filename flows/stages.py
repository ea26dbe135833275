"""The three stages, with no venture waiting for another."""

import logging
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextvars import copy_context
from typing import Any

import httpx
from prefect import Flow, task
from prefect.cache_policies import NO_CACHE

from incubator.flows.build import build
from incubator.flows.ideate import ideate
from incubator.flows.pitch import compare, pitch
from incubator.flows.subflow import run_stage
from incubator.run.run import Run, current_run
from incubator.run.track import Handover, Track
from incubator.schemas.run import Gap

SIGNAL_CHECK_SECONDS = 0.05


def run_stages(run: Run) -> None:
    """Off the main thread, where a subflow would put Prefect's SIGTERM handler in place of the run's own."""
    with ThreadPoolExecutor(1) as aside:
        working = aside.submit(copy_context().run, _in_order, run)
        # A signal that lands on another thread is handled only once this one wakes.
        while wait([working], SIGNAL_CHECK_SECONDS).not_done:
            pass
    working.result()


def _in_order(run: Run) -> None:
    ventures = carry_venture.map(list(run.tracks.values()))
    try:
        _run_guarded(run, ideate, "ideate")
    finally:
        for track in run.tracks.values():
            track.selection.give(None)
    pitches = as_completed(track.pitch.future for track in run.tracks.values())
    if run.cast.comparisons and any(pitched.result() for pitched in pitches):
        _run_guarded(run, compare, "compare")
    ventures.result()
    run.replayed = not run.lost_server


@task(name="venture", task_run_name="{track.name}: venture", cache_policy=NO_CACHE)
def carry_venture(track: Track) -> None:
    """Each stage's subflow opens while the last calls of the stage before it are in flight."""
    run = current_run.get()
    with ThreadPoolExecutor(1) as ahead:
        pitching = ahead.submit(copy_context().run, _stage, run, track, pitch, track.final_plan, track.pitch)
        _stage(run, track, build, track.selection, track.final_plan)
        pitching.result()
    if track.decisions:
        investing = sum(decision.decision == "invest" for decision in track.decisions)
        run.progress(track, "pitch", f"done: {investing} of {len(track.decisions)} would invest", -1)
    else:
        _report_loss(run, track)


def _stage(
    run: Run, track: Track, stage: Flow[..., None], takes: Handover[Any], gives: Handover[Any]
) -> None:
    try:
        if takes.is_coming():
            name = f"{track.name}: {stage.fn.__name__}"
            _run_guarded(run, stage, name, [f"founder:{track.founder}"], venture=track.name)
    finally:
        gives.give(None)


def _run_guarded(
    run: Run, stage: Flow[..., None], name: str, tags: list[str] | None = None, **parameters: str
) -> None:
    """A stage that breaks leaves the other ventures to finish."""
    try:
        run_stage(stage, name, tags or [], **parameters)
    except httpx.HTTPError as error:
        run.lost_server = True
        run.gate.stop(server_failure(error))
    except Exception as error:
        logging.getLogger("incubator").debug("%s broke off.", name, exc_info=True)
        run.gaps.append(Gap(what=f"the end of {name}", why=f"Unexpected {type(error).__name__}: {error}"))


def server_failure(error: httpx.HTTPError) -> str:
    """Without the error's own text, which may hold the server's address and password."""
    failed = isinstance(error, httpx.HTTPStatusError) and f"answered HTTP {error.response.status_code}"
    return f"The Prefect server {failed or 'stopped answering'}."


def _report_loss(run: Run, track: Track) -> None:
    handovers: dict[str, Handover[Any]] = {
        "idea": track.selection,
        "final plan": track.final_plan,
        "pitch": track.pitch,
    }
    lacks = next((name for name, handover in handovers.items() if handover.wait() is None), "decision")
    role = track.cast.investors if lacks == "decision" else [track.founder]
    causes = [gap.why for gap in run.gaps if gap.provider in role and gap.idea_id in (None, track.idea_id)]
    why = run.gate.stop_reason or min(causes, default="An earlier step gave it nothing to work on.")
    what = f"the venture {track.name}, which has no {lacks}"
    run.gaps.append(Gap(what=what, why=why, provider=track.founder, idea_id=track.idea_id))
    run.progress(track, "report", f"stopped, with no {lacks}")
