"""From a name and a question to the settings of `ask`, with all that is known of that venture or deal."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from incubator.config.options import AskOptions
from incubator.config.origin import with_seats_of
from incubator.config.resolve import Setup, resolve_new
from incubator.deals.planted import without
from incubator.errors import ConfigError
from incubator.ledger import Ledger
from incubator.ledger.history import search_ideas
from incubator.ledger.screens import search_deals
from incubator.ledger.subjects import find_subject
from incubator.schemas.deals import Assessment, DealDecision, DealOutcome, Diligence
from incubator.schemas.evidence import passages_in
from incubator.schemas.ideas import Detail
from incubator.schemas.notes import room_for_notes, share_that_fits
from incubator.schemas.questions import Question
from incubator.schemas.run import VentureRecord
from incubator.store import layout
from incubator.store.marks import read_marks
from incubator.store.reading import read_evidence, read_manifest, read_records, read_run

LONGEST_QUESTION = 2_000
_ROOMS = 3
"""A file may be this many times as long as a share of the field notes."""
# Authors, ids, words that address a judge, and what is for the user alone.
_NOT_SHOWN = (
    "_provider",
    "_id",
    "planted",
    "citations",
    "source",
    "quotes_not_found",
    "knows_company",
    "cleaned",
    "not_checked",
)

Part = tuple[str, object]


def resolve_question(options: AskOptions) -> Setup:
    text = (options.question or "").strip()
    if not (options.name_or_id and text):
        raise ConfigError('Name a venture or a deal, and ask, as in: incubator ask Acme "Who pays?"')
    if len(text) > LONGEST_QUESTION:
        raise ConfigError(f"The question has over {LONGEST_QUESTION:,} characters. Ask a shorter one.")
    out = Path(options.out).expanduser()
    subject = find_subject(out, options.name_or_id, own_ideas=True)
    wanted, simulated = subject.subject_id, subject.simulated
    with Ledger.open(out) as ledger:
        if subject.company:
            folder = out / search_deals(ledger, wanted, simulated=simulated)[0].folder
        else:
            folder = out / search_ideas(ledger, wanted, simulated=simulated)[0][0].folder
    manifest = read_manifest(folder)
    earlier = manifest.settings
    # The one call is its own test of the seat.
    setup = resolve_new(replace(with_seats_of(options, earlier), skip_preflight=True))
    settings = setup.settings

    founders = [seat.founder for seat in manifest.ventures if seat.idea_id == wanted]
    seat = min(settings.roles.investors, key=founders.__contains__)
    marks = [mark for mark in read_marks(out, simulated=simulated) if mark.subject_id == wanted]
    parts: list[Part] = [("the fund's mark", mark.model_dump(include={"verdict", "note"})) for mark in marks]
    parts += _of_a_deal(folder, wanted) if subject.company else _of_a_venture(folder, wanted)
    parts += [
        (page.label, page.value)
        for page in passages_in(one for one in read_evidence(folder) if one.subject_id == wanted)
    ]
    known = [Detail(label=label, value=words) for label, part in parts if (words := _in_words(part))]
    shown = share_that_fits(known, _ROOMS * room_for_notes(settings.provider(seat)), 0)

    pipeline = settings.pipeline.model_copy(
        update={"language": settings.pipeline.language or earlier.pipeline.language}
    )
    left_out = f"{seat} has room for {len(shown)} of the {len(known)} passages that are known."
    return replace(
        setup,
        settings=settings.model_copy(update={"thesis": earlier.thesis, "pipeline": pipeline}),
        question=Question(subject_id=wanted, name=subject.name, text=text, known=shown, seat=seat),
        notices=setup.notices + [left_out] * (len(shown) < len(known)),
    )


def _of_a_venture(folder: Path, idea_id: str) -> Iterator[Part]:
    """What matters most comes first. A `develop` that was cut short still has what it began with."""
    run = read_run(folder)
    origin = run.manifest.settings.origin
    built = (venture for venture in run.ventures if venture.idea and venture.idea.idea_id == idea_id)
    venture = next(built, VentureRecord(name="", founder=""))
    ideas = [venture.idea, *run.ideas, *(check.idea for check in run.repeat_checks)]
    idea = next(one for one in ideas if one and one.idea_id == idea_id)
    plan = venture.plans[-1] if venture.plans else origin and origin.plan
    # Once there is a plan, it speaks for the venture.
    if idea.source or not plan:
        yield "its own account" if idea.source else "the idea", [idea, idea.source and idea.source.context]
        yield from (("an advisor's score", one) for one in run.feedback if one.idea_id == idea_id)
    for field, part in plan.model_dump().items() if plan else ():
        yield f"the plan, {field.replace('_', ' ')}", {field: part}
    before = ", on an earlier plan" * (not venture.decisions)
    for number, decision in enumerate(venture.decisions or (origin.decisions if origin else []), 1):
        yield f"investor {number}{before}", decision
    yield from ((f"the studio, {cited.source}", cited.quote) for cited in idea.citations)
    yield from ((f"the studio, {one.label}", one.value) for one in reversed(origin.report if origin else []))
    for held in reversed(venture.rounds):
        yield from ((f"{one.advisor_role.replace('_', ' ')}, round {one.round}", one) for one in held.reviews)
    yield "the pitch", venture.pitch
    yield from (("a company in the fund's records", near.quoted()) for near in venture.neighbours)


def _of_a_deal(folder: Path, deal_id: str) -> Iterator[Part]:
    outcomes = read_records(folder / layout.DEAL_OUTCOMES, DealOutcome)
    outcome = next(one for one in outcomes if one.deal.deal_id == deal_id)
    yield "the screen's result", outcome.model_dump(include={"verdict", "reason", "rank", "score"})
    for part in without(outcome.deal, outcome.planted).material:
        yield f"its own material, {part.label}", part.value
    for name, opinions in (
        ("investor", read_records(folder / layout.DEAL_DECISIONS, DealDecision)),
        ("diligence by advisor", read_records(folder / layout.DILIGENCE, Diligence)),
        ("assessment by judge", read_records(folder / layout.ASSESSMENTS, Assessment)),
    ):
        own = [one for one in opinions if one.deal_id == deal_id]
        yield from ((f"{name} {number}", one) for number, one in enumerate(own, 1))


def _in_words(part: object) -> str:
    """A record as lines that can be quoted."""
    if isinstance(part, BaseModel):
        part = part.model_dump()
    if isinstance(part, dict):
        shown = ((name, _in_words(inner)) for name, inner in part.items() if not name.endswith(_NOT_SHOWN))
        return "\n".join(f"{name.replace('_', ' ')}: {words}" for name, words in shown if words)
    if isinstance(part, list):
        return "\n".join(filter(None, map(_in_words, part)))
    return "" if part is None else f"{round(part, 3):.15g}" if isinstance(part, float) else str(part)
