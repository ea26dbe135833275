"""The venture that `incubator develop` goes on from, and the user's points on it."""

import re
from dataclasses import replace
from pathlib import Path

from incubator.config.document import shown
from incubator.config.inputs import read_direction
from incubator.config.options import DevelopOptions
from incubator.errors import ConfigError
from incubator.schemas.origin import Origin
from incubator.schemas.run import RunRecord, VentureRecord
from incubator.schemas.settings import Settings
from incubator.store.reading import read_run, run_folder

MAX_POINTS = 20
_LIST_MARK = re.compile(r"^ {0,1}(?:[-*+\u2022\u2013]|\(?\d{1,2}[.)])[ \t]+", re.MULTILINE)
_HEADING = re.compile(r"^#+ .*$", re.MULTILINE)


def read_origin(options: DevelopOptions) -> tuple[Settings, Origin]:
    """With the settings of the run that it is in."""
    if not (options.run_dir and options.venture and options.feedback):
        raise ConfigError(
            "Name a run, one of its ventures and your feedback, "
            "as in: incubator develop out/run_<id> openai --feedback notes.md"
        )
    record = read_run(run_folder(Path(options.run_dir)))
    venture = _find(record, options.venture)
    assert venture.idea
    return record.manifest.settings, Origin(
        run_id=record.manifest.run_id,
        folder=str(record.folder),
        name=venture.name,
        founder=venture.founder,
        idea=venture.idea,
        plan=venture.plans[-1],
        readiness=venture.readiness,
        decisions=venture.decisions,
        evidence=venture.evidence,
        points=points_in(read_direction(options.feedback, "feedback")),
    )


def points_in(feedback: str) -> list[str]:
    """Each list item and each paragraph. A line that only leads into a list is no point."""
    blocks = re.split(r"\n\s*\n", _LIST_MARK.sub("\n\n", _HEADING.sub("", feedback)))
    texts = [text for block in blocks if (text := " ".join(block.split()))]
    points = [text for text in texts if not text.endswith(":")] or [" ".join(feedback.split())]
    if len(points) > MAX_POINTS:
        raise ConfigError(
            f"The feedback has {len(points)} points, and one revision answers at most {MAX_POINTS}. "
            "Keep the most important, and develop the result again with the rest."
        )
    return points


def inherit_run_options(options: DevelopOptions, earlier: Settings) -> DevelopOptions:
    """The new run goes beside the old one and is seated as it was, unless the options say otherwise."""
    kept = earlier.config_path if earlier.config_path and Path(earlier.config_path).exists() else None
    is_local = {seat.type for seat in earlier.providers} == {"local"} and not (options.config or kept)
    return replace(
        options,
        out=run_folder(Path(options.run_dir or "")).parent if str(options.out) == "out" else options.out,
        config=options.config or kept,
        # A simulated plan never passes for a model's.
        use_mock=options.use_mock or earlier.simulated,
        local_model=options.local_model
        or (earlier.providers[0].model if is_local and not options.use_mock else None),
    )


def developed(settings: Settings, earlier: Settings, origin: Origin) -> Settings:
    """One founder and no stage 1, under the old run's sector, and its thesis if there is no other."""
    founders = settings.roles.founders
    founder = origin.founder if origin.founder in founders else founders[0]
    alone = {"sector_focus": earlier.pipeline.sector_focus, "novelty": False, "head_to_head": False}
    return settings.model_copy(
        update={
            "origin": origin,
            "thesis": settings.thesis or earlier.thesis,
            "roles": settings.roles.model_copy(update={"founders": [founder]}),
            "pipeline": settings.pipeline.model_copy(update=alone),
        }
    )


def _find(record: RunRecord, named: str) -> VentureRecord:
    planned = [(venture, venture.idea) for venture in record.ventures if venture.idea and venture.plans]
    if not planned:
        raise ConfigError(f"{record.folder} has no venture with a plan. Name a folder of `incubator run`.")
    wanted = named.strip().casefold()
    found = [one for one, idea in planned if wanted in (one.name.casefold(), idea.idea_id)]
    found = found or [one for one, idea in planned if idea.title.casefold().startswith(wanted)]
    if len(found) != 1:
        on_offer = "; ".join(f"{one.name} ({idea.title[:60]})" for one, idea in planned)
        raise ConfigError(f"{shown(named)} is not one venture with a plan in that run. Name one: {on_offer}.")
    return found[0]
