"""What the role modules share: building a call, and quoting records without their authors."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from incubator.calls.attempt import Call
from incubator.prompts.loader import Mandate, Prompt, render
from incubator.providers.base import BULK_STEPS
from incubator.run.run import current_run
from incubator.schemas.base import Record
from incubator.schemas.ideas import Idea, IdeaDraft, NearCompany, SourceRow
from incubator.schemas.run import Stage, Step
from incubator.store.layout import call_key

R = TypeVar("R")
M = TypeVar("M", bound=Record)

_STAGES: dict[Step, Stage] = {
    **dict.fromkeys(("ideas", "repeat_check", "feedback", "selection"), "ideate"),
    **dict.fromkeys(("plan", "review", "deliberation"), "build"),
    **dict.fromkeys(("pitch", "decision", "comparison"), "pitch"),
}
_LONG_ANSWER_CAP, _SHORT_ANSWER_CAP, _TOKENS_PER_IDEA = 16_000, 8_000, 600
_COMPANY_CHARACTERS = 600


def prompt_for(provider: str, name: str, **values: object) -> Prompt:
    settings, today = current_run.get().settings, current_run.get().manifest.started_at.date()
    persona = settings.provider(provider).persona
    mandate = Mandate(settings.pipeline.sector_focus, settings.thesis, persona, today)
    return render(name, mandate, **values)


def new_call(
    step: Step,
    provider: str,
    *,
    label: str,
    prompt: Prompt,
    reply_type: type[BaseModel],
    record: Callable[[dict[str, Any]], R],
    founder: str | None,
    idea_id: str | None = None,
    number: int | None = None,
) -> Call[R]:
    """`number` is a plan's version, a review's round, or which call for replacement ideas this is."""
    caps = {
        "plan": _LONG_ANSWER_CAP,
        "ideas": _SHORT_ANSWER_CAP
        + _TOKENS_PER_IDEA * current_run.get().settings.pipeline.ideas_per_provider,
    }
    return Call(
        key=call_key(step, idea_id or "all", provider, number),
        label=label,
        stage=_STAGES[step],
        step=step,
        provider=provider,
        founder=founder,
        idea_id=idea_id,
        prompt=prompt,
        reply_type=reply_type,
        record=record,
        # Nothing waits for the check of a user's own idea, which is only ever flagged.
        ahead=-1 if step == "repeat_check" and not founder else _calls_ahead(step, number or 0),
        output_cap=caps.get(step, _SHORT_ANSWER_CAP),
        bulk=step in BULK_STEPS,
    )


def stamped(kind: type[M], **known: object) -> Callable[[dict[str, Any]], M]:
    return lambda answer: kind.model_validate(answer | known)


def quote(record: Record, as_written: type[Record]) -> dict[str, Any]:
    """Only what a model wrote, so no prompt can say who wrote it."""
    return record.model_dump(mode="json", include=set(as_written.model_fields))


def quote_idea(idea: Idea) -> dict[str, Any]:
    written = {field: text for field, text in quote(idea, IdeaDraft).items() if text}
    return written | _context(idea.source)


def quote_companies(neighbours: list[NearCompany]) -> list[dict[str, Any]]:
    return [
        {"name": near.company.name or f"row {near.company.row}"}
        | {"description": near.company.description[:_COMPANY_CHARACTERS]}
        for near in neighbours
    ]


def _context(source: SourceRow | None) -> dict[str, Any]:
    details = [f"{detail.label}: {detail.value}" for detail in source.context] if source else []
    return {"context": details} if details else {}


def _calls_ahead(step: Step, number: int) -> int:
    pipeline = current_run.get().settings.pipeline
    per_round = 2 + pipeline.deliberation
    after_round = (pipeline.max_iterations - number) * per_round + 2
    whole_build = pipeline.max_iterations * per_round + 2
    return {
        "ideas": whole_build + 3,
        "repeat_check": whole_build + 2,
        "feedback": whole_build + 1,
        "selection": whole_build,
        "plan": after_round - 1,
        "review": after_round + pipeline.deliberation,
        "deliberation": after_round,
        "pitch": 1,
        "decision": 0,
        # Nothing waits for either, but when money is short a ranking needs the decisions first.
        "comparison": -1,
    }[step]
