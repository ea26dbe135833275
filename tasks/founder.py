"""A founder's calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from incubator.calls.call import Call
from incubator.deals.quotes import Quotable
from incubator.prompts.loader import angle
from incubator.run.run import current_run
from incubator.schemas import steps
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
from incubator.schemas.notes import dealt, room_for_notes
from incubator.schemas.pitches import Pitch
from incubator.schemas.plans import Citation, DeliberationReply, Plan, PlanReply, ReviewReply, plan_reply
from incubator.schemas.run import Round
from incubator.schemas.ventures import Venture
from incubator.store.reading import run_folders
from incubator.tasks.briefing import (
    new_call,
    quote,
    quote_idea,
    quote_surroundings,
    quote_venture,
    stamped,
    today,
)

_CAP_PER_IDEA, _COVERED_CHARACTERS = 900, 160
_STUDIO_VERDICTS = {"meet": "liked", "pass": "turned down", None: "commented"}


def propose(
    founder: str, count: int, so_far: Sequence[Idea] = (), replacement: int | None = None
) -> Call[list[Idea]]:
    run = current_run.get()
    notes, drafts = _notes_for(founder), DRAFTS_PER_IDEA * count

    def record(answer: dict[str, Any]) -> list[Idea]:
        shown = Quotable(notes)
        return [
            Idea(
                idea_id=new_idea_id(founder, replacement, n, draft["summary"]),
                proposer_provider=founder,
                citations=[_checked(cited, shown) for cited in draft.get("citations", [])[:MOST_CITATIONS]],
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
    return _plan(steps.PLAN, venture, 0, 0, {})


def revise_plan(venture: Venture, plan: Plan, reviewed: Round) -> Call[Plan]:
    material = {
        "plan": quote(plan, PlanReply),
        "brief": quote(reviewed.deliberation, DeliberationReply) if reviewed.deliberation else None,
        "reviews": [
            {"seat": review.advisor_role} | quote(review, ReviewReply) for review in reviewed.reviews
        ],
    }
    return _plan(steps.REVISION, venture, reviewed.number, plan.version + 1, material)


def answer_the_studio(venture: Venture, plan: Plan, points: Sequence[str]) -> Call[Plan]:
    """The new plan's changelog has one entry for each point, in their order."""
    numbered = {f"point_{n}": point for n, point in enumerate(points, start=1)}
    material = {"plan": quote(plan, PlanReply), "points": numbered}
    return _plan(steps.DEVELOPMENT, venture, 0, plan.version + 1, material, len(points))


def write_pitch(venture: Venture, plan: Plan) -> Call[Pitch]:
    material = quote_venture(venture) | {"plan": quote(plan, PlanReply)}
    record = stamped(Pitch, idea_id=venture.idea.idea_id, founder_provider=venture.founder)
    return new_call(steps.PITCH, venture.founder, venture, material, record)


def _notes_for(founder: str) -> list[Detail]:
    """Its share of the field notes. Each run in the output folder moves the shares on."""
    run = current_run.get()
    if not run.setup.notes:
        return []
    earlier = sum(folder.name < run.folder.path.name for folder in run_folders(run.setup.out))
    run.choose("notes", {"night": earlier})
    founders = run.settings.roles.founders
    turn = run.folder.chosen("notes")["night"] * len(founders) + founders.index(founder)
    return dealt(run.setup.notes, room_for_notes(run.settings.provider(founder)), turn)


def _steering(founder: str) -> dict[str, Any]:
    """The studio's marks, and for a founder with no persona an angle that moves on each day."""
    run = current_run.get()
    founders, marks = run.settings.roles.founders, dict(enumerate(run.recall.marked_ideas(), start=1))
    turn = today().toordinal() * len(founders) + founders.index(founder)
    return {
        "marked": {f"idea {n}": f"{m.name}: {m.idea[:_COVERED_CHARACTERS]}" for n, m in marks.items()},
        "verdicts": {
            f"idea {n}": f"{_STUDIO_VERDICTS[m.verdict]}. {m.note}".strip() for n, m in marks.items()
        },
        "angle": "" if run.settings.provider(founder).persona else angle(turn),
    }


def _plan(
    step: steps.Step, venture: Venture, number: int, version: int, answering: dict[str, Any], points: int = 0
) -> Call[Plan]:
    """`number` is the round that it answers."""
    evidence = passages_in(venture.evidence)

    def record(answer: dict[str, Any]) -> Plan:
        known = {"idea_id": venture.idea.idea_id, "founder_provider": venture.founder, "version": version}
        changelog = list(answer["answers"].values()) if points else answer.get("changelog", [])
        citations = [_checked(cited, Quotable(evidence, "")) for cited in answer.get("citations", [])]
        return Plan.model_validate(answer | known | {"changelog": changelog, "citations": citations})

    material = quote_venture(venture) | quote_surroundings(venture) | answering
    reply = plan_reply(step.reply, cited=bool(evidence), points=points)
    label = f"plan v{version}"
    return new_call(step, venture.founder, venture, material, record, number=number, label=label, reply=reply)


def _checked(cited: dict[str, str], evidence: Quotable) -> Citation:
    found = evidence.find(cited["quote"])
    return Citation(claim=cited["claim"], quote=found and found.value, source=found and found.label)
