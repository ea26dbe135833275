"""Reads a run back from its folder."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from incubator.errors import ConfigError
from incubator.schemas.base import Record
from incubator.schemas.deals import Assessment, DealDecision, DealOutcome, Diligence, default_criteria
from incubator.schemas.evidence import Lookup, latest_lookups
from incubator.schemas.ideas import Feedback, Idea, NearCompany, RepeatCheck, Selection
from incubator.schemas.pitches import Comparison, Decision, Pitch
from incubator.schemas.plans import Deliberation, Plan, Review
from incubator.schemas.ranking import Rankings
from incubator.schemas.run import FORMAT_VERSION, Manifest, Round, RunRecord, VentureRecord, VentureSeat
from incubator.schemas.screen import Neighbours, ScreenRecord
from incubator.store import layout
from incubator.store.folder import read_choices
from incubator.store.lines import read_lines

R = TypeVar("R", bound=Record)


def run_folders(out: Path) -> list[Path]:
    """Oldest first. One that this user may not open is listed too, so that reading it says why."""
    return sorted(filter(_may_be_a_run, out.glob("run_*")))


def run_folder(named: Path) -> Path:
    """The path that people have at hand is often the report's."""
    path = named.expanduser().absolute()
    return path.parent if path.name in (layout.MANIFEST, layout.REPORT) else path


def _may_be_a_run(folder: Path) -> bool:
    try:
        (folder / layout.MANIFEST).stat()
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def read_manifest(folder: Path) -> Manifest:
    path = folder / layout.MANIFEST
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format_version"]
        if version not in (1, FORMAT_VERSION):
            raise ConfigError(
                f"{path} has format version {version!r}, and this incubator reads versions "
                f"1 to {FORMAT_VERSION}. Upgrade incubator to open it."
            )
        manifest = Manifest.model_validate(stored)
        return _from_version_1(manifest) if version == 1 else manifest
    except (FileNotFoundError, NotADirectoryError):
        raise ConfigError(
            f"{folder} is not a run's folder: it has no {layout.MANIFEST}. Name one such as out/run_<id>."
        ) from None
    except ConfigError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None


def _from_version_1(manifest: Manifest) -> Manifest:
    """Version 1 kept the cause of a stop only in words."""
    if not manifest.stop_reason:
        return manifest
    openings = {"The budget ": "budget", "The monthly budget ": "monthly_budget"}
    causes = (cause for words, cause in openings.items() if manifest.stop_reason.startswith(words))
    return manifest.model_copy(update={"stopped_by": next(causes, "other")})


def read_records(path: Path, kind: type[R]) -> list[R]:
    """A file that was never written holds no records."""
    try:
        return [kind.model_validate_json(line) for line in path.read_bytes().splitlines() if line.strip()]
    except FileNotFoundError:
        return []
    except (OSError, ValidationError) as error:
        raise _damaged(path, error) from None


def read_inputs(path: Path, kind: type[R]) -> list[R]:
    """A run's copy of the user's file, without which it cannot be resumed."""
    if records := read_records(path, kind):
        return records
    raise ConfigError(f"{path} is gone. Restore it, or start a new run.")


def read_evidence(folder: Path) -> list[Lookup]:
    return latest_lookups(read_lines(folder / layout.EVIDENCE, Lookup))


def read_run(folder: Path) -> RunRecord:
    manifest = read_manifest(folder)
    selections = read_records(folder / layout.SELECTIONS, Selection)
    ideas = {selection.selected_idea_id: selection.refined_idea for selection in selections}
    pitches = {pitch.idea_id: pitch for pitch in read_records(folder / layout.PITCHES, Pitch)}
    decisions = read_records(folder / layout.DECISIONS, Decision)
    evidence = read_evidence(folder)
    ventures = [
        VentureRecord(
            name=seat.name,
            founder=seat.founder,
            idea=ideas.get(seat.idea_id or ""),
            neighbours=read_records(folder / layout.neighbours(seat.name), NearCompany),
            evidence=[lookup for lookup in evidence if lookup.subject_id == seat.idea_id],
            plans=_plans(folder, seat, manifest.settings.first_version),
            rounds=_rounds(folder, seat),
            pitch=pitches.get(seat.idea_id or ""),
            decisions=[decision for decision in decisions if decision.idea_id == seat.idea_id],
        )
        for seat in manifest.ventures
    ]
    return RunRecord(
        folder=folder,
        manifest=manifest,
        ideas=read_records(folder / layout.IDEAS, Idea),
        repeat_checks=read_records(folder / layout.REPEAT_CHECKS, RepeatCheck),
        feedback=read_records(folder / layout.FEEDBACK, Feedback),
        selections=selections,
        ventures=ventures,
        comparisons=read_records(folder / layout.COMPARISONS, Comparison),
        rankings=_rankings(folder / layout.RANKINGS),
    )


def screens_in(out: Path) -> Iterator[tuple[Path, Manifest]]:
    """Newest first. A damaged one hides no other."""
    for listed in sorted(out.glob(f"run_*/{layout.LISTINGS}"), reverse=True):
        with suppress(ConfigError):
            if (manifest := read_manifest(listed.parent)).settings.kind == "screen":
                yield listed.parent, manifest


def read_screen(folder: Path) -> ScreenRecord:
    """What is shown of each deal. The ranking's notes and the comparisons are left out."""
    manifest = read_manifest(folder)
    return ScreenRecord(
        folder=folder,
        manifest=manifest,
        criteria=manifest.settings.criteria or default_criteria(has_thesis=False),
        outcomes=read_records(folder / layout.DEAL_OUTCOMES, DealOutcome),
        assessments=read_records(folder / layout.ASSESSMENTS, Assessment),
        diligence=read_records(folder / layout.DILIGENCE, Diligence),
        decisions=read_records(folder / layout.DEAL_DECISIONS, DealDecision),
        neighbours={
            one.deal_id: one.near for one in read_records(folder / layout.DEAL_NEIGHBOURS, Neighbours)
        },
        evidence=read_evidence(folder),
        previous_run_id=read_choices(folder).get("screen", {}).get("previous_run_id"),
    )


def _plans(folder: Path, seat: VentureSeat, first: int) -> list[Plan]:
    versions = (read_records(folder / layout.plan(seat.name, version), Plan) for version in count(first))
    return [plans[0] for plans in takewhile(bool, versions)]


def _rounds(folder: Path, seat: VentureSeat) -> list[Round]:
    rounds: list[Round] = []
    while (path := folder / layout.reviews(seat.name, number := len(rounds) + 1)).exists():
        briefs = read_records(folder / layout.deliberation(seat.name, number), Deliberation)
        brief = briefs[0] if briefs else None
        rounds.append(Round(number=number, reviews=read_records(path, Review), deliberation=brief))
    return rounds


def _rankings(path: Path) -> Rankings:
    try:
        return Rankings.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return Rankings()
    except (OSError, ValidationError) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> ConfigError:
    cause = str(error).partition("\n")[0]
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        # A later release may add a setting without a new format version.
        if first["type"] == "extra_forbidden":
            return ConfigError(
                f"{path} has {field}, which this incubator does not know. Upgrade incubator to open it."
            )
        cause = f"{field}: {first['msg']}" if field else first["msg"]
    elif isinstance(error, KeyError):
        cause = f"it has no {error.args[0]}"
    elif isinstance(error, OSError):
        return ConfigError(f"{path} cannot be read ({error.strerror}). Check its permissions.")
    return ConfigError(f"{path} cannot be read ({cause}). Restore it from a backup, or start a new run.")
