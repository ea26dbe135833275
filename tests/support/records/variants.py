"""A run with something changed, added or taken away."""

import re

from pydantic import BaseModel

from incubator.schemas.ideas import (
    Citation,
    Detail,
    NearCompany,
    PastIdea,
    RepeatCheck,
    SourceRow,
)
from incubator.schemas.origin import Origin
from incubator.schemas.plans import Experiment, Result
from incubator.ventures.sums import compute
from tests.support.numbers import numbers
from tests.support.records.parts import build_ranking


def changed(record, **fields):
    return record.model_copy(update=fields)


def unjudged(record, position, **fields):
    """The run without the decisions on one venture. `fields` replace more of that venture."""
    lost = record.ventures[position]
    ventures = [changed(v, decisions=[], **fields) if v is lost else v for v in record.ventures]
    comparisons = [c for c in record.comparisons if lost.idea.idea_id not in (c.idea_a, c.idea_b)]
    scores = [(d.idea_id, d.conviction_score) for venture in ventures for d in venture.decisions]
    portfolio = build_ranking(scores, list(record.manifest.providers), comparisons)
    rankings = changed(record.rankings, portfolio=portfolio)
    return changed(record, ventures=ventures, comparisons=comparisons, rankings=rankings)


def with_numbers(record, **values):
    """Every plan gains numbers and two experiments. Each last plan has a higher price, and `values`."""
    experiments = [
        Experiment(
            assumption=f"{who} will pay before the product exists.",
            test="Offer a paid pilot to 20 of them by phone.",
            pass_mark="3 of 20 pay EUR 500.",
            cost="EUR 800",
            days=14,
        )
        for who in ("Distributors", "Brokers")
    ]

    def numbered(plan, **values):
        given = numbers(**values)
        return changed(plan, numbers=given, computed=compute(given), experiments=experiments)

    ventures = [
        changed(
            one, plans=[*map(numbered, one.plans[:-1]), numbered(one.plans[-1], **{"price": 5400} | values)]
        )
        for one in record.ventures
    ]
    return changed(record, ventures=ventures)


def developed(record):
    """The first venture of a run with numbers, after a result and a second look by its investors."""
    first = record.ventures[0]
    earlier = first.plans[0]
    result = Result(
        experiment=earlier.experiments[0],
        outcome="failed",
        explanation="Two paid, and the mark was three.",
        quote="Two shops have paid EUR 500 each",
        source="feedback 1, point 1",
    )
    origin = Origin(
        run_id="20260301",
        folder=str(record.folder.with_name("run_20260301")),
        **{name: getattr(first, name) for name in ("name", "founder", "idea", "readiness", "decisions")},
        plan=earlier,
        points=["Two shops have paid EUR 500 each for a pilot."],
    )
    cited = [
        Citation(claim="Claims lapse.", quote="we just write them off", source="calls.md, paragraph 4"),
        Citation(claim="Everyone hates it."),
    ]
    venture = changed(
        first,
        idea=changed(first.idea, citations=cited),
        plans=[changed(first.plans[-1], results=[result], fixed=["price"])],
        decisions=[
            changed(d, conditions_met="partly", conditions_note="Two, not five.") for d in first.decisions
        ],
    )
    settings = changed(record.manifest.settings, kind="develop", origin=origin)
    return changed(record, ventures=[venture], manifest=changed(record.manifest, settings=settings))


def with_memory(record):
    """The first venture gains a near company and repeats an earlier idea; another repeat is set aside."""
    first, *others = record.ventures
    context = [Detail(label="Stage", value="Seed")]
    company = SourceRow(row=41, source_id="C-9", name="Chillwatch", description="Sensors.", context=context)
    checks = [
        RepeatCheck(
            idea_id=idea.idea_id,
            same_as="old",
            rationale="Same buyer and product.",
            checker_provider=others[0].founder,
            idea=idea,
            repeats=PastIdea(run_id="20260301", idea_id="old", title="Frostclaim", summary="Claims."),
            set_aside=idea is not first.idea,
        )
        for idea in (first.idea, changed(first.idea, idea_id="again", title="Icebox", source=None))
    ]
    first = changed(first, neighbours=[NearCompany(company=company, similarity=0.71)])
    return changed(record, ventures=[first, *others], repeat_checks=checks)


_SET_BY_CODE = re.compile(
    r"folder|.*_provider|(.*_)?idea_id|idea_[ab]|same_as|lead_advisor|judge|founders?|advisors|investors"
    r"|kind|status|step|type|decision|winner|severity|action|provider|currency|outcome|conditions_met|fixed"
)


def with_text_everywhere(record, text):
    """Every piece of text that a user, a model or a vendor could have written becomes `text`."""
    seats = {*record.manifest.providers, *(venture.name for venture in record.ventures)}

    def replaced(value):
        if isinstance(value, BaseModel):
            return changed(value, **{k: replaced(v) for k, v in value if not _SET_BY_CODE.fullmatch(k)})
        if isinstance(value, list):
            return [replaced(item) for item in value]
        return text if isinstance(value, str) and value not in seats else value

    return replaced(record)
