"""How often the ranking finds the best venture, in seeded simulations where the truth is known.

Run with `python -m benchmarks.ranking`. docs/ranking.md describes the worlds and holds the figures.
"""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import numpy as np

from incubator.judging.panels import assign_comparisons, assign_panels
from incubator.judging.rank import Opinion, rank
from incubator.schemas.pitches import Comparison
from incubator.schemas.ranking import Ranking

SEED = 2026
CENTRE = 5.5
INVESTS_FROM = 7


@dataclass(frozen=True)
class World:
    """Every provider judges, and they found the ventures in turn. Ventures' quality has sd 1."""

    name: str
    providers: int = 4
    ventures: int = 4
    panel_size: int | None = None
    bias_sd: float = 1.5
    noise_sd: float = 0.7
    first_position: float = 0
    """Points that every judge adds to whichever venture it is shown first."""
    orders_share_error: bool = False
    echo: float = 0
    """The share of a judge's error variance that stays with a venture, in its score and its comparisons."""
    comparison_noise_sd: float | None = None


STANDARD = World("Standard")
OTHER_WORLDS = [
    World("First position is worth 1 point", first_position=1),
    World("A judge's two orders share their error", orders_share_error=True),
    World("Half of a judge's error stays with the venture", echo=0.5),
    World("Comparisons only repeat the judge's own scores", echo=1),
    World("Comparisons are coin tosses", comparison_noise_sd=1000),
    World("Noise sd 1.5", noise_sd=1.5),
    World("No judge is biased", bias_sd=0),
    World("2 providers", providers=2, ventures=2),
    World("3 providers", providers=3, ventures=3),
    World("12 providers, panel_size 3", providers=12, ventures=12, panel_size=3),
    World("24 ventures, 4 providers, panel_size 1", ventures=24, panel_size=1),
]


@dataclass(frozen=True)
class Trial:
    truth: dict[str, float]
    """The average score that all the judges together would give each venture, without noise."""
    harshest_judges_own: str
    opinions: list[Opinion]
    comparisons: list[Comparison]


def simulate(world: World, random: np.random.Generator) -> Trial:
    judges = [f"judge-{number}" for number in range(world.providers)]
    founder = {f"{random.integers(2**48):x}": judges[n % len(judges)] for n in range(world.ventures)}
    quality = {idea: random.normal() for idea in founder}
    bias = {judge: random.normal(0, world.bias_sd) for judge in judges}
    taste = {(idea, judge): random.normal() for idea in founder for judge in judges}

    def look(idea: str, judge: str, noise_sd: float) -> float:
        error = world.echo**0.5 * taste[idea, judge] + (1 - world.echo) ** 0.5 * random.normal()
        return float(CENTRE + quality[idea] + bias[judge] + noise_sd * error)

    panels = assign_panels(list(founder.values()), judges, world.panel_size)
    opinions = [
        Opinion(idea, judge, min(10, max(1, round(look(idea, judge, world.noise_sd)))))
        for idea, panel in zip(founder, panels, strict=True)
        for judge in panel
    ]
    noise_sd = world.comparison_noise_sd or world.noise_sd
    leads: dict[tuple[str, str, str], float] = {}
    comparisons = []
    for a, b, judge in assign_comparisons(list(founder.items()), judges, world.panel_size):
        if world.orders_share_error and (b, a, judge) in leads:
            leads[a, b, judge] = -leads[b, a, judge]
        else:
            leads[a, b, judge] = look(a, judge, noise_sd) - look(b, judge, noise_sd)
        winner = "A" if leads[a, b, judge] + world.first_position > 0 else "B"
        comparisons.append(
            Comparison(idea_a=a, idea_b=b, investor_provider=judge, winner=winner, rationale="Simulated.")
        )
    harshest = min(judges, key=bias.__getitem__)
    return Trial(
        truth={idea: CENTRE + quality[idea] + fmean(bias.values()) for idea in founder},
        harshest_judges_own=next(idea for idea in founder if founder[idea] == harshest),
        opinions=opinions,
        comparisons=comparisons,
    )


def most_votes(opinions: Sequence[Opinion]) -> list[str]:
    """The leaders by votes to invest, then by mean score."""
    scores = defaultdict(list)
    for opinion in opinions:
        scores[opinion.idea_id].append(opinion.score)
    tally = {idea: (sum(s >= INVESTS_FROM for s in given), fmean(given)) for idea, given in scores.items()}
    return [idea for idea in tally if tally[idea] == max(tally.values())]


def measure(world: World, trials: int, seed: int = SEED) -> dict[str, dict[str, float]]:
    """Per method, each measure's mean. A first place shared by k ventures counts 1/k for each."""
    random = np.random.default_rng(seed)
    seen: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(trials):
        trial = simulate(world, random)
        ids = list(trial.truth)
        _note_leaders(seen["votes"], trial, most_votes(trial.opinions))
        _note_ranking(seen["adjusted"], trial, rank(ids, trial.opinions))
        _note_ranking(seen["compared"], trial, rank(ids, trial.opinions, trial.comparisons))
    return {method: {name: fmean(values) for name, values in seen[method].items()} for method in seen}


def _note_leaders(seen: dict[str, list[float]], trial: Trial, leaders: list[str]) -> None:
    seen["best_first"].append((max(trial.truth, key=trial.truth.__getitem__) in leaders) / len(leaders))
    seen["harshest_wins"].append((trial.harshest_judges_own in leaders) / len(leaders))


def _note_ranking(seen: dict[str, list[float]], trial: Trial, ranking: Ranking) -> None:
    standings, truth = ranking.standings, trial.truth
    _note_leaders(seen, trial, [standing.idea_id for standing in standings if standing.rank == 1])
    seen["claimed_best"].append(standings[0].chance_best or 0)
    for standing in standings:
        assert standing.low is not None and standing.high is not None
        seen["covered"].append(standing.low <= min(10, max(1, truth[standing.idea_id])) <= standing.high)
    for ahead, behind in pairwise(standings):
        seen["called"].append(not ahead.too_close_to_next)
        outcome = "close_right" if ahead.too_close_to_next else "called_right"
        seen[outcome].append(truth[ahead.idea_id] > truth[behind.idea_id])


MEASURES = {
    "best_first": "Best venture is first",
    "harshest_wins": "Harshest judge's venture is first",
    "covered": "90% interval holds the truth",
    "claimed_best": "Leader's stated chance of being best",
    "called": "Leads that are called",
    "called_right": "Called leads that are right",
    "close_right": "Leads too close to call that are right",
}


def _print_table(headings: list[str], rows: Sequence[tuple[str, Sequence[float | None]]]) -> None:
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for name, shares in rows:
        print(f"| {name} | {' | '.join('-' if share is None else f'{share:.1%}' for share in shares)} |")
    print(flush=True)


def report_standard(trials: int) -> None:
    result = measure(STANDARD, trials)
    print(f"Standard world, {trials:,} trials\n")
    rows = [(label, [method.get(name) for method in result.values()]) for name, label in MEASURES.items()]
    _print_table(["", "Counting votes", "Adjusted", "With comparisons"], rows)


def report_other_worlds(trials: int) -> None:
    rows = []
    for world in OTHER_WORLDS:
        result = measure(world, trials)
        shares = [result["compared"].get(name) for name in ("covered", "called_right")]
        rows.append((world.name, [method["best_first"] for method in result.values()] + shares))
    print(f"Other worlds, {trials:,} trials each\n")
    _print_table(["World", "Votes", "Adjusted", "With comparisons", "Covered", "Called leads right"], rows)


def report_speed() -> None:
    random = np.random.default_rng(SEED)
    print("| Field | Seconds | Peak memory of the process, input included |\n|---|---|---|")

    def timed(name: str, ids: list[str], opinions: list[Opinion], comparisons: list[Comparison]) -> None:
        started = time.process_time()
        rank(ids, opinions, comparisons)
        seconds = time.process_time() - started
        import resource  # Windows lacks it, and the tests import this module.

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"| {name} | {seconds:.1f} | {peak / 1e6:.0f} MB |", flush=True)

    trial = simulate(World("Large", providers=100, ventures=200), random)
    name = f"200 ventures, 100 judges, {len(trial.comparisons):,} comparisons"
    timed(name, list(trial.truth), trial.opinions, trial.comparisons)
    del trial
    ids, bias = [f"idea-{n}" for n in range(50_000)], {f"j{n}": random.normal(0, 1.5) for n in range(100)}
    for size in (3, 100):
        opinions = []
        for idea, panel in zip(ids, assign_panels([None] * len(ids), list(bias), size), strict=True):
            seen = random.normal(CENTRE + random.normal(), 0.7, size) + [bias[judge] for judge in panel]
            scores = seen.round().clip(1, 10).astype(int).tolist()
            opinions += [Opinion(idea, judge, score) for judge, score in zip(panel, scores, strict=True)]
        timed(f"50,000 ideas, 100 judges, {size} per idea", ids, opinions, [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20_000, help="other worlds get a tenth each")
    trials = max(parser.parse_args().trials, 10)
    report_standard(trials)
    report_other_worlds(trials // 10)
    report_speed()


if __name__ == "__main__":
    main()
