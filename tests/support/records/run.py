"""An invented run, whole."""

import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from incubator.schemas.ideas import (
    Feedback,
    Selection,
)
from incubator.schemas.pitches import Comparison
from incubator.schemas.ranking import Rankings
from incubator.schemas.run import Manifest, ProviderSpend, RunRecord, Tokens, VentureSeat
from incubator.schemas.settings import Settings
from tests.support.records.parts import STRENGTHS, WEAKNESSES, build_idea, build_ranking, build_venture

PROVIDERS = ("openai", "anthropic", "deepseek", "gemini")
STARTED = datetime(2026, 3, 14, 2, 0, tzinfo=UTC)


def build_run(
    folder,
    *,
    ventures=4,
    ideas=12,
    own_ideas=False,
    simulated=False,
    thesis="",
    seed=0,
    providers=PROVIDERS,
    **manifest,
):
    """A complete run. Further arguments replace fields of its manifest, such as `status` or `cost_usd`."""
    chance = random.Random(seed)
    pool = [build_idea(n, providers, own_ideas) for n in range(max(ideas, ventures))]
    feedback = [
        Feedback(
            idea_id=idea.idea_id,
            reviewer_provider=judge,
            score=chance.randint(3, 9),
            top_strength=chance.choice(STRENGTHS),
            top_weakness=chance.choice(WEAKNESSES),
            suggestion="Pre-sell three pilots before building.",
        )
        for idea in pool
        for judge in providers
        if judge != idea.proposer_provider
    ]
    built = [build_venture(n, pool[n], providers, ventures, thesis, chance) for n in range(ventures)]
    comparisons = [
        Comparison(
            idea_a=a.idea.idea_id,
            idea_b=b.idea.idea_id,
            investor_provider=judge,
            winner=chance.choice("AB"),
            rationale="The winner has a clearer path to its first ten customers.",
        )
        for pair in pairwise(built)
        for a, b in (pair, pair[::-1])
        for judge in providers
        if judge not in (a.founder, b.founder)
    ]
    decisions = [(d.idea_id, d.conviction_score) for venture in built for d in venture.decisions]
    return RunRecord(
        folder=folder,
        manifest=_manifest(folder, built, providers, own_ideas, simulated, thesis, manifest),
        ideas=pool,
        feedback=feedback,
        selections=[
            Selection(
                founder_provider=venture.founder,
                selected_idea_id=venture.idea.idea_id,
                reasoning="It has the clearest buyer and the cheapest first test.",
                refined_idea=venture.idea,
            )
            for venture in built
        ],
        ventures=built,
        comparisons=comparisons,
        rankings=Rankings(
            portfolio=build_ranking(decisions, providers, comparisons),
            screen=build_ranking([(f.idea_id, f.score) for f in feedback], providers, []),
        ),
    )


def _manifest(folder, ventures, providers, own_ideas, simulated, thesis, overrides):
    names = list(providers)
    kind = "simulated" if simulated else "openai_responses"
    tokens = Tokens(input=96_400, output=31_250, cached=22_000, thinking=9_800)
    spend = {
        name: ProviderSpend(model=f"{name}-large", calls=39, seconds=700, tokens=tokens, cost_usd=0.5 * n)
        for n, name in enumerate(names, 1)
    }
    cost = sum(provider.cost_usd for provider in spend.values())
    started = overrides.get("started_at", STARTED)
    fields = {
        "run_id": folder.name.removeprefix("run_"),
        "status": "complete",
        "simulated": simulated,
        "started_at": started,
        "finished_at": started + timedelta(minutes=11, seconds=20),
        "cost_usd": cost,
        "spend_by_month": {f"{started:%Y-%m}": overrides.get("cost_usd", cost) or 0},
        "tokens": sum((provider.tokens for provider in spend.values()), Tokens()),
        "providers": spend,
        "ventures": [VentureSeat(name=v.name, founder=v.founder, idea_id=v.idea.idea_id) for v in ventures],
        "settings": Settings(
            providers=[{"name": name, "type": kind, "model": f"{name}-large"} for name in names],
            roles={"founders": names, "advisors": names, "investors": names},
            pipeline={"max_iterations": 2, "deliberation": True},
            thesis=thesis,
            ideas_file={"path": "inbound.csv", "sha256": "0" * 64} if own_ideas else None,
        ),
    }
    return Manifest(**fields | overrides)
