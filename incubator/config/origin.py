"""The venture that `incubator develop` goes on from, with all that it has gathered."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from incubator.config.document import shown
from incubator.config.feedback import read_fixed, read_points
from incubator.config.options import Common, DevelopOptions
from incubator.errors import ConfigError
from incubator.schemas.ideas import Detail
from incubator.schemas.notes import room_for_notes, share_that_fits
from incubator.schemas.origin import Origin
from incubator.schemas.run import RunRecord, VentureRecord
from incubator.schemas.settings import Settings
from incubator.store import layout
from incubator.store.marks import read_marks
from incubator.store.reading import read_records, read_run, run_folder

T = TypeVar("T", bound=Common)

_NAMED_IN_AN_ERROR = 12


def read_origin(options: DevelopOptions) -> tuple[Settings, Origin]:
    """The settings of the run that the venture is in, and the venture as that run left it."""
    if not (options.run_dir and options.venture and (options.feedback or options.notes or options.set)):
        raise ConfigError(
            "Name a run, one of its ideas, and your feedback, --notes or --set, "
            "as in: incubator develop out/run_<id> openai --feedback notes.md"
        )
    record = read_run(run_folder(Path(options.run_dir)))
    venture = _find(record, options.venture)
    assert venture.idea
    idea, run_id, before = venture.idea, record.manifest.run_id, record.manifest.settings.origin
    reviews = [held.reviews for held in venture.rounds if held.reviews]
    marks = read_marks(record.folder.parent, simulated=record.manifest.simulated)
    mark = next((one for one in marks if one.subject_id == idea.idea_id), None)
    origin = Origin(
        run_id=run_id,
        folder=str(record.folder),
        earlier_runs=[run_id],
        name=venture.name,
        founder=venture.founder,
        idea=idea,
        feedback=[] if venture.plans else [one for one in record.feedback if one.idea_id == idea.idea_id],
        plan=venture.plans[-1] if venture.plans else None,
        reviews=reviews,
        readiness=venture.readiness,
        decisions=venture.decisions,
        last_decisions=venture.decisions,
        evidence=venture.evidence,
        mark=mark if mark and not mark.is_blank else None,
        fixed=read_fixed(options),
        points=read_points(options.feedback),
    )
    return record.manifest.settings, _after(before, origin) if before else origin


def _after(before: Origin, origin: Origin) -> Origin:
    """A venture that was developed before keeps all that it had then, even if that run was cut short."""
    latest = {
        one.investor_provider: one for one in before.decisions + before.last_decisions + origin.decisions
    }
    kept = {
        "earlier_runs": [*(before.earlier_runs or [before.run_id]), origin.run_id],
        "reviews": before.reviews + origin.reviews,
        "last_decisions": list(latest.values()),
        "fixed": before.fixed | origin.fixed,
        "earlier_points": before.earlier_points + before.addressed_points,
    }
    unchanged = () if origin.plan else ("feedback", "plan", "readiness", "decisions")
    return origin.model_copy(update=kept | {name: getattr(before, name) for name in unchanged})


def earlier_notes(earlier: Settings, origin: Origin) -> list[Detail]:
    """The notes of earlier developments. A first run's were for all its founders, so they stay behind."""
    return read_records(Path(origin.folder, layout.NOTES), Detail) if earlier.origin else []


def with_notes(origin: Origin, old: Sequence[Detail], new: Sequence[Detail], settings: Settings) -> Origin:
    """Every role reads the same passages. If not all fit, old and new take turns, nearest the plan first."""
    words = set(re.findall(r"\w{4,}", (origin.plan or origin.idea).model_dump_json().casefold()))

    def distance(passage: Detail) -> float:
        own = set(re.findall(r"\w{4,}", passage.value.casefold()))
        return -len(own & words) / math.sqrt(len(own) + 1)

    in_turn = zip_longest(sorted(new, key=distance), sorted(old, key=distance))
    ranked = [passage for pair in in_turn for passage in pair if passage]
    fitting = set(share_that_fits(ranked, min(map(room_for_notes, settings.providers)), 0))
    chosen = {
        "earlier_notes": [passage for passage in old if passage in fitting],
        "notes": [passage for passage in new if passage in fitting],
        "notes_left_out": len(ranked) - len(fitting),
    }
    return origin.model_copy(update=chosen)


def differs(options: DevelopOptions, origin: Origin | None) -> bool:
    """Whether a resume is told something that the run was not."""
    points, fixed = (origin.points, origin.fixed) if origin else ([], {})
    has_other_points = read_points(options.feedback) not in ([], points)
    return has_other_points or not read_fixed(options).items() <= fixed.items()


def inherit_run_options(options: DevelopOptions, earlier: Settings) -> DevelopOptions:
    """The new run goes beside the old one, unless the options say otherwise."""
    out = run_folder(Path(options.run_dir or "")).parent if str(options.out) == "out" else options.out
    return replace(with_seats_of(options, earlier), out=out)


def with_seats_of(options: T, earlier: Settings) -> T:
    """The options with an earlier run's seats, so that what stayed on this machine still does."""
    kept = earlier.config_path if earlier.config_path and Path(earlier.config_path).exists() else None
    is_local = {seat.type for seat in earlier.providers} == {"local"} and not (options.config or kept)
    return replace(
        options,
        config=options.config or kept,
        # A simulated plan never passes for a model's.
        use_mock=options.use_mock or earlier.simulated,
        local_model=options.local_model
        or (earlier.providers[0].model if is_local and not options.use_mock else None),
    )


def developed(settings: Settings, earlier: Settings, origin: Origin) -> Settings:
    """The settings of `develop`: one founder, the old sector, and by default its language and thesis."""
    founders = settings.roles.founders
    founder = origin.founder if origin.founder in founders else founders[0]
    alone = {"sector_focus": earlier.pipeline.sector_focus, "novelty": False, "head_to_head": False}
    alone["language"] = settings.pipeline.language or earlier.pipeline.language
    return settings.model_copy(
        update={
            "origin": origin,
            "thesis": settings.thesis or earlier.thesis,
            "brief": earlier.brief,
            "roles": settings.roles.model_copy(update={"founders": [founder]}),
            "pipeline": settings.pipeline.model_copy(update=alone),
        }
    )


def _find(record: RunRecord, named: str) -> VentureRecord:
    """A name or an id beats a title. An idea that was refined goes by both its titles."""
    ventures = {venture.idea.idea_id: venture for venture in record.ventures if venture.idea}
    ideas = [venture.idea for venture in ventures.values() if venture.idea]
    ideas += record.ideas + [check.idea for check in record.repeat_checks]
    if not ideas:
        raise ConfigError(f"{record.folder} has no ideas. Name a folder of `incubator run`.")
    wanted = named.strip().casefold()
    found = [idea_id for idea_id, venture in ventures.items() if venture.name.casefold() == wanted]
    found = found or [idea.idea_id for idea in ideas if wanted in (idea.idea_id, idea.title.casefold())]
    found = found or [
        idea.idea_id
        for idea in ideas
        if idea.title.casefold().removeprefix("[simulated] ").startswith(wanted.removeprefix("[simulated] "))
    ]
    by_id = {idea.idea_id: idea for idea in reversed(ideas)}
    if len(set(found)) != 1:
        on_offer = list(dict.fromkeys(found or [idea.idea_id for idea in ideas]))[:_NAMED_IN_AN_ERROR]
        listed = "; ".join(
            f"{ventures[one].name if one in ventures else one} ({by_id[one].title[:60]})" for one in on_offer
        )
        raise ConfigError(
            f"{shown(named)} is not one idea of that run. Name one: {listed}. {layout.SCREEN_CSV} lists all."
        )
    idea = by_id[found[0]]
    author = idea.proposer_provider
    return ventures.get(idea.idea_id) or VentureRecord(name=author, founder=author, idea=idea)
