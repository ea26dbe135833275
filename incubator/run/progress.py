"""Tells whoever watches where each venture or stage is, and where a venture was lost."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

from incubator.calls.call import Call
from incubator.run.run import Run, current_run
from incubator.schemas.pitches import votes
from incubator.schemas.run import Gap, ProgressEvent, Stage
from incubator.schemas.steps import chain
from incubator.schemas.ventures import Outcome, Team

R = TypeVar("R")

# Another round may follow, so a row is not full until it has ended.
_ROUND_SHARE = 0.9
_FEWEST_TOLD = 10


def of_call(run: Run, call: Call[object]) -> None:
    if call.venture and call.doing:
        length = len(chain(run.settings.pipeline))
        _tell(run, call.venture, call.stage, call.doing, (length - 1 - call.ahead) / length)


def of_all(run: Run, message: str) -> None:
    for seat in run.manifest.ventures:
        _tell(run, seat.name, "ideate", message)


def tracked(run: Run, row: str, total: int, calls: Iterable[Call[R]]) -> Iterator[Call[R]]:
    """The same calls, which move `row` on as their answers come, a tenth at a time."""
    answers = count(1)

    def record(call: Call[R], answer: dict[str, Any]) -> R:
        if (done := next(answers)) % max(_FEWEST_TOLD, total // 10) == 0 and done < total:
            _tell(run, row, call.stage, f"{done:,} of {total:,} answered", _ROUND_SHARE * done / total)
        return call.record(answer)

    _tell(run, row, "screen", f"asking for {total:,}")
    return (replace(call, record=partial(record, call)) for call in calls)


def ended(run: Run, row: str) -> None:
    if run.gate.stop_reason:
        _tell(run, row, "report", "stopped")
    else:
        _tell(run, row, "screen", "done", 1)


def concluded(outcome: Outcome) -> Outcome:
    run, decisions = current_run.get(), outcome.decisions
    if decisions:
        _tell(run, outcome.venture.name, "pitch", f"done: {votes(decisions)} would invest", 1)
    else:
        lacks = "decision" if outcome.pitch else "pitch" if outcome.built.final_plan else "final plan"
        lost(run, outcome.venture, lacks, outcome.venture.idea.idea_id)
    return outcome


def lost(run: Run, team: Team, lacks: str, idea_id: str | None = None) -> None:
    role = team.investors if lacks == "decision" else [team.founder]
    causes = [gap.why for gap in run.gaps if gap.provider in role and gap.idea_id in (None, idea_id)]
    why = run.gate.stop_reason or min(causes, default="An earlier step gave it nothing to work on.")
    what = f"the venture {team.name}, which has no {lacks}"
    run.record_missing(Gap(what=what, why=why, provider=team.founder, idea_id=idea_id))
    _tell(run, team.name, "report", f"stopped, with no {lacks}")


def _tell(run: Run, name: str, stage: Stage, message: str, fraction: float = 0) -> None:
    last = run.events.latest_progress.get(name)
    if last and last.message == message:
        return
    seat = next((seat for seat in run.manifest.ventures if seat.name == name), None)
    data = {"venture": name, "fraction": max(fraction, last.data["fraction"] if last else 0)}
    about = {"provider": seat.founder, "idea_id": seat.idea_id} if seat else {}
    run.events.emit(ProgressEvent(type="venture_progress", stage=stage, message=message, data=data, **about))
