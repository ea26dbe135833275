"""Searches of the web."""

from typing import Any

from incubator.calls.call import Call
from incubator.evidence import idea_queries
from incubator.prompts.loader import Prompt
from incubator.run.run import current_run
from incubator.schemas.evidence import WEB_SEARCH, Lookup, Query, Search
from incubator.schemas.ideas import Idea
from incubator.schemas.steps import SEARCH, steps_after
from incubator.store import layout


def queries_for(idea: Idea) -> list[Query]:
    """The same before an idea is scored and after it is chosen, so that its rivals are looked up once."""
    return idea_queries(f"{idea.summary} {idea.target_customer}")


def look_up(subject_id: str, query: Query, *, venture: str | None = None) -> Call[Lookup]:
    """A search that fails still gives a record, which says so."""
    run = current_run.get()

    def saved(**outcome: Any) -> Lookup:
        lookup = Lookup(subject_id=subject_id, query=query, **outcome)
        run.append(layout.EVIDENCE, lookup)
        return lookup

    def failed(why: str) -> Lookup:
        run.caveat(f"A search of the web failed, and the run went on without it. {why}")
        return saved(failure=why)

    return Call(
        key=layout.call_key(SEARCH.name, subject_id, query.topic),
        label=f"search for its {query.topic}",
        stage=SEARCH.stage if venture else "screen",
        step=SEARCH.name,
        provider=WEB_SEARCH,
        prompt=Prompt(system="", user=query.model_dump_json()),
        reply_type=Search,
        record=lambda answer: saved(found=Search.model_validate(answer)),
        output_cap=SEARCH.output_cap,
        ahead=steps_after(run.settings.pipeline, SEARCH, 0),
        idea_id=subject_id,
        venture=venture,
        doing=SEARCH.doing,
        failed=failed,
    )
