"""What the role modules share: building a call from its step, and quoting records without their authors."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypeVar

from pydantic import BaseModel

from incubator.calls.call import Call
from incubator.deals.quotes import Quotable
from incubator.prompts.loader import Mandate, render
from incubator.run.run import current_run
from incubator.schemas.base import Record
from incubator.schemas.evidence import passages_in
from incubator.schemas.ideas import USER, Detail, Idea, IdeaDraft, by_address
from incubator.schemas.pitches import Decision
from incubator.schemas.plans import Citation, Plan, PlanReply, Review, ReviewReply
from incubator.schemas.steps import EACH_ROUND, Step, steps_after
from incubator.schemas.ventures import Venture
from incubator.store.layout import call_key

R = TypeVar("R")
M = TypeVar("M", bound=Record)


def today() -> date:
    """The day on which the run began, so that a resume asks the same."""
    return current_run.get().manifest.started_at.date()


def new_call(
    step: Step,
    provider: str,
    about: Venture | Idea | str | None,
    material: Mapping[str, object],
    record: Callable[[dict[str, Any]], R],
    *,
    number: int | None = None,
    label: str = "",
    reply: type[BaseModel] | None = None,
) -> Call[R]:
    """`about` is None for a founder's call on its own ideas, and an id for what belongs to no founder.

    `material` fills the prompt. `number` is the round, or whatever else tells two such calls apart.
    `reply` narrows the step's reply type, as to the ids that are on offer.
    """
    run = current_run.get()
    settings, pipeline = run.settings, run.settings.pipeline
    idea_id, founder, venture = _subject(about, provider)
    brief = settings.brief if step.role == "founder" else ""
    persona = settings.provider(provider).persona
    mandate = Mandate(pipeline.sector_focus, settings.thesis, persona, today(), brief, pipeline.language)
    in_round = f"round {number}: " if step in EACH_ROUND else ""
    return Call(
        key=call_key(step.name, idea_id or "all", provider, number),
        label=f"{label or in_round + step.name.replace('_', ' ')} by {provider}",
        stage=step.stage,
        step=step.name,
        provider=provider,
        prompt=render(step.prompt or step.name, mandate, **material),
        reply_type=reply or step.reply,
        record=record,
        output_cap=step.output_cap,
        ahead=steps_after(pipeline, step, number or 0),
        bulk=step.bulk,
        idea_id=idea_id,
        founder=founder,
        venture=venture,
        doing=step.doing.format(round=number, rounds=pipeline.max_iterations),
    )


def stamped(kind: type[M], **known: object) -> Callable[[dict[str, Any]], M]:
    return lambda answer: kind.model_validate(answer | known)


def checked(cited: dict[str, str], evidence: Quotable) -> Citation:
    found = evidence.find(cited["quote"])
    return Citation(claim=cited["claim"], quote=found and found.value, source=found and found.label)


def quote(record: Record, as_written: type[Record]) -> dict[str, Any]:
    """The fields of a record that a model wrote, so that no prompt can say who wrote it."""
    return record.model_dump(mode="json", include=set(as_written.model_fields))


def quote_idea(idea: Idea) -> dict[str, Any]:
    written = {field: text for field, text in quote(idea, IdeaDraft).items() if text}
    details = [f"{detail.label}: {detail.value}" for detail in idea.source.context] if idea.source else []
    found = [cited.model_dump() for cited in idea.citations if cited.quote]
    return written | {name: more for name, more in (("context", details), ("field_notes", found)) if more}


def quote_venture(venture: Venture, plan: Plan | None) -> dict[str, Any]:
    """Once there is a plan, it speaks for the venture. Only a real company's own account stays beside it."""
    idea, origin = venture.idea, current_run.get().settings.origin
    is_real = idea.source is not None
    cited = [Detail(label=one.source, value=one.quote) for one in idea.citations if one.source and one.quote]
    report = by_address(list(dict.fromkeys(cited + (origin.report if origin else []))))
    if origin and origin.notes_left_out:
        report["not shown"] = f"{origin.notes_left_out} more passages, which may bear out what these do not."
    shown = {
        "idea": quote_idea(idea) if is_real or not plan else {"title": idea.title},
        "real_company": is_real,
        "studio_report": report,
    }
    return shown | ({"plan": quote_plan(plan)} if plan else {})


def quote_plan(plan: Plan, *, changelog: bool = False) -> dict[str, Any]:
    fields = {*PlanReply.model_fields, "fixed", "results", *["changelog"] * changelog}
    shown = {name: part for name, part in plan.model_dump(mode="json", include=fields).items() if part}
    if plan.numbers and plan.computed:
        given = plan.numbers.values()
        selling = [given["acquisition_cost"] * given[f"new_customers_{year}"] for year in (1, 2, 3)]
        computed = dict(plan.computed) | {"cost_of_winning_customers_by_year": selling}
        shown["computed"] = json.loads(json.dumps(computed), parse_float=_rounded)
    return shown


def _rounded(figure: str) -> float:
    return round(float(figure), 2 if abs(float(figure)) < 100 else None)


def quote_reviews(reviews: Sequence[Review]) -> list[dict[str, Any]]:
    return [{"seat": review.advisor_role} | quote(review, ReviewReply) for review in reviews]


def quote_decision(decision: Decision) -> dict[str, Any]:
    return decision.model_dump(mode="json", exclude={"idea_id", "investor_provider"}, exclude_none=True)


def quote_surroundings(venture: Venture) -> dict[str, Any]:
    """Founder, advisors and investors all see the same."""
    companies = [near.quoted() for near in venture.neighbours]
    return {"companies": companies, "evidence": by_address(passages_in(venture.evidence))}


def _subject(about: Venture | Idea | str | None, provider: str) -> tuple[str | None, str | None, str | None]:
    """The idea's id, its founder and the venture's name. In stage 1 a venture has its founder's name."""
    if isinstance(about, Venture):
        return about.idea.idea_id, about.founder, about.name
    if isinstance(about, Idea):
        founder = None if about.proposer_provider == USER else about.proposer_provider
        return about.idea_id, founder, founder
    return (about, None, None) if about else (None, provider, provider)
