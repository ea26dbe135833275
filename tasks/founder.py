"""A founder's calls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from incubator.calls.call import Call
from incubator.deals.quotes import Quotable
from incubator.prompts.loader import angle
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.deals import Mark
from incubator.schemas.evidence import passages_in
from incubator.schemas.ideas import (
    DRAFTS_PER_IDEA,
    MOST_CITATIONS,
    Detail,
    Feedback,
    FeedbackReply,
    Idea,
    IdeaDraft,
    Selection,
    by_address,
    ideas_reply,
    new_idea_id,
    selection_reply,
)
from incubator.schemas.notes import room_for_notes, share_that_fits
from incubator.schemas.origin import Origin
from incubator.schemas.pitches import Pitch
from incubator.schemas.plans import (
    DeliberationReply,
    Plan,
    PlanReply,
    Result,
    Review,
    RevisedPlanReply,
    plan_reply,
)
from incubator.schemas.run import Round
from incubator.schemas.ventures import Venture
from incubator.store.folder import read_choices
from incubator.store.reading import run_folders
from incubator.tasks.briefing import (
    checked,
    new_call,
    quote,
    quote_decision,
    quote_idea,
    quote_plan,
    quote_reviews,
    quote_surroundings,
    quote_venture,
    stamped,
    today,
)
from incubator.ventures.sums import with_sums

_CAP_PER_IDEA, _COVERED_CHARACTERS = 900, 160
_STUDIO_VERDICTS = {"meet": "liked", "pass": "turned down", None: "commented"}


def propose(
    founder: str, count: int, so_far: Sequence[Idea] = (), replacement: int | None = None
) -> Call[list[Idea]]:
    run = current_run.get()
    notes = _notes_for(founder)
    # Drafts made a small model slower, and its ideas no less alike.
    drafts = 0 if run.settings.provider(founder).type == "local" else DRAFTS_PER_IDEA * count

    def record(answer: dict[str, Any]) -> list[Idea]:
        shown = Quotable(notes)
        return [
            Idea(
                idea_id=new_idea_id(founder, replacement, n, draft["summary"]),
                proposer_provider=founder,
                citations=[checked(cited, shown) for cited in draft.get("citations", [])[:MOST_CITATIONS]],
                **{field: draft[field] for field in IdeaDraft.model_fields},
            )
            for n, draft in enumerate(answer["ideas"][:count])
        ]

    own = [f"{idea.title}: {idea.summary[:_COVERED_CHARACTERS]}" for idea in so_far]
    material = {"count": count, "covered": [*run.recall.covered(), *own]} | _steering(founder)
    material |= {"field_notes": by_address(notes), "drafts": drafts}
    label = "replacement ideas" if replacement else ""
    call = new_call(
        steps.IDEAS,
        founder,
        None,
        material,
        record,
        number=replacement,
        label=label,
        reply=ideas_reply(count, drafts=drafts, cited=bool(notes)),
    )
    return replace(call, output_cap=call.output_cap + _CAP_PER_IDEA * count)


def select(founder: str, ideas: Sequence[Idea], feedback: Sequence[Feedback]) -> Call[Selection]:
    def record(answer: dict[str, Any]) -> Selection:
        chosen = next(idea for idea in ideas if idea.idea_id == answer["selected_idea_id"])
        refined = chosen.model_copy(update=answer["refined_idea"])
        return Selection.model_validate(answer | {"founder_provider": founder, "refined_idea": refined})

    offered = [
        {"idea_id": idea.idea_id}
        | quote_idea(idea)
        | {"feedback": [quote(note, FeedbackReply) for note in feedback if note.idea_id == idea.idea_id]}
        for idea in ideas
    ]
    reply = selection_reply(tuple(idea.idea_id for idea in ideas))
    return new_call(steps.SELECTION, founder, None, {"ideas": offered}, record, reply=reply)


def only_choice(founder: str, idea: Idea) -> Selection:
    reasoning = "The only idea on offer, so no model was asked to choose."
    return Selection(
        founder_provider=founder, selected_idea_id=idea.idea_id, reasoning=reasoning, refined_idea=idea
    )


def write_plan(venture: Venture) -> Call[Plan]:
    return _plan(steps.PLAN, venture, None, 0, {})


def revise_plan(venture: Venture, plan: Plan, reviewed: Round) -> Call[Plan]:
    material = {
        "brief": quote(reviewed.deliberation, DeliberationReply) if reviewed.deliberation else None,
        "reviews": quote_reviews(reviewed.reviews),
        "fixed": _fixed(plan),
    }
    return _plan(steps.REVISION, venture, plan, reviewed.number, material)


def answer_the_studio(venture: Venture, origin: Origin) -> Call[Plan]:
    """The new plan's changelog has one entry for each point, in their order."""
    plan, mark = origin.plan, origin.mark
    scores = [quote(one, FeedbackReply) for one in origin.feedback]
    material = {
        "plan": plan and quote_plan(plan),
        "reviews": quote_reviews(origin.reviews[-1]) if origin.reviews else scores,
        "decisions": list(map(quote_decision, origin.last_decisions)),
        "mark": mark and _in_words(mark),
        "points": {f"point_{n}": point for n, point in enumerate(origin.points, start=1)},
        "experiments": len(plan.experiments) if plan and origin.news else 0,
        "fixed": _fixed(plan),
    }
    return _plan(steps.DEVELOPMENT, venture, plan, 0, material)


def write_pitch(venture: Venture, plan: Plan, reviews: Sequence[Review] = ()) -> Call[Pitch]:
    material = quote_venture(venture, plan) | {"reviews": quote_reviews(reviews)}
    record = stamped(Pitch, idea_id=venture.idea.idea_id, founder_provider=venture.founder)
    return new_call(steps.PITCH, venture.founder, venture, material, record)


def _notes_for(founder: str) -> list[Detail]:
    """A founder's share of the field notes. Each run in the output folder moves the shares on."""
    run = current_run.get()
    if not run.setup.notes:
        return []
    if not run.folder.chosen("notes"):
        earlier = sum("notes" in read_choices(folder) for folder in run_folders(run.setup.out))
        run.choose("notes", {"night": earlier})
    founders = run.settings.roles.founders
    turn = run.folder.chosen("notes")["night"] * len(founders) + founders.index(founder)
    return share_that_fits(run.setup.notes, room_for_notes(run.settings.provider(founder)), turn)


def _steering(founder: str) -> dict[str, Any]:
    """The studio's marks, and for a founder with no persona an angle that moves on each day."""
    run = current_run.get()
    founders, marks = run.settings.roles.founders, dict(enumerate(run.recall.marked_ideas(), start=1))
    turn = today().toordinal() * len(founders) + founders.index(founder)
    return {
        "marked": {f"idea {n}": f"{m.name}: {m.idea[:_COVERED_CHARACTERS]}" for n, m in marks.items()},
        "verdicts": {f"idea {n}": _in_words(m) for n, m in marks.items()},
        "angle": "" if run.settings.provider(founder).persona else angle(turn),
    }


def _in_words(mark: Mark) -> str:
    return f"{_STUDIO_VERDICTS[mark.verdict]}. {mark.note}".strip()


def _plan(
    step: steps.Step, venture: Venture, last: Plan | None, number: int, answering: dict[str, Any]
) -> Call[Plan]:
    """`number` is the round that it answers, and `answering` is what its prompt adds to the venture."""
    evidence, version = passages_in(venture.evidence), last.version + 1 if last else 0
    points, experiments = len(answering.get("points", ())), answering.get("experiments", 0)

    def record(answer: dict[str, Any]) -> Plan:
        known = {
            "idea_id": venture.idea.idea_id,
            "founder_provider": venture.founder,
            "version": version,
            "changelog": list(answer["answers"].values()) if points else answer.get("changelog", []),
            "citations": [checked(cited, Quotable(evidence)) for cited in answer.get("citations", [])],
            "results": [*last.results, *_results(last, answer.get("results", {}))] if last else [],
        }
        return Plan.model_validate(with_sums(answer, answering.get("fixed", {})) | known)

    material = quote_venture(venture, last) | quote_surroundings(venture) | answering
    base = RevisedPlanReply if last and not points else PlanReply
    reply = plan_reply(base, cited=bool(evidence), points=points, experiments=experiments)
    label = f"plan v{version}"
    return new_call(step, venture.founder, venture, material, record, number=number, label=label, reply=reply)


def _fixed(last: Plan | None) -> dict[str, float | str]:
    """Another currency would change a fixed sum, so that is held too."""
    origin = current_run.get().settings.origin
    fixed = origin.fixed if origin else {}
    return {"currency": last.numbers.currency} | fixed if fixed and last and last.numbers else fixed


def _results(last: Plan, readings: dict[str, Any]) -> Iterator[Result]:
    """A reading counts only if code finds its quote in what the studio has just reported."""
    run = current_run.get()
    news = Quotable(run.settings.origin.news if run.settings.origin else [])
    for number, experiment in enumerate(last.experiments, start=1):
        if not (reading := readings.get(f"experiment_{number}")):
            continue
        if found := news.find(reading["quote"]):
            yield Result(**reading | {"quote": found.value}, experiment=experiment, source=found.label)
        else:
            run.warn(f"No result is kept for experiment {number}: its founder's quote is not in your report.")
