"""What the role modules share: building a call from its step, and quoting records without their authors."""

from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, TypeVar

from pydantic import BaseModel

from incubator.calls.call import Call
from incubator.prompts.loader import Mandate, render
from incubator.run.run import current_run
from incubator.schemas.base import Record
from incubator.schemas.evidence import passages_in
from incubator.schemas.ideas import USER, Idea, IdeaDraft, by_address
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


def quote(record: Record, as_written: type[Record]) -> dict[str, Any]:
    """Only what a model wrote, so no prompt can say who wrote it."""
    return record.model_dump(mode="json", include=set(as_written.model_fields))


def quote_idea(idea: Idea) -> dict[str, Any]:
    written = {field: text for field, text in quote(idea, IdeaDraft).items() if text}
    details = [f"{detail.label}: {detail.value}" for detail in idea.source.context] if idea.source else []
    found = [cited.model_dump() for cited in idea.citations if cited.quote]
    return written | {name: more for name, more in (("context", details), ("field_notes", found)) if more}


def quote_venture(venture: Venture) -> dict[str, Any]:
    return {"idea": quote_idea(venture.idea), "real_company": venture.idea.source is not None}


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
