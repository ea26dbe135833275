"""How much of the true top ten the funnel finds, and for how many calls, where the truth is known.

Run with `python -m benchmarks.funnel`. The funnel's constants were chosen on seeds below 1,000.
"""

import argparse
import time
from collections import Counter
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean, stdev

from incubator.deals.answers import Answer, Answers, Ask, ask_of
from incubator.deals.funnel import Funnel
from incubator.schemas.deals import Assessment, Deal, default_criteria
from incubator.schemas.pitches import Comparison

CENTRE = 5.5
NOISE_SD = 0.7


@dataclass(frozen=True)
class World:
    """Quality and each judge's bias have sd 1. Scores are whole numbers. No draw depends on call order."""

    seed: int
    deals: int = 500
    judges: int = 4
    places: int = 10
    echo: float = 0
    """The share of a judge's error variance that stays with a deal, in its score and its comparisons."""

    def funnel(self) -> Funnel:
        deals = [Deal(deal_id=f"deal-{n}", name="", origin="") for n in range(self.deals)]
        judges = [f"judge-{n}" for n in range(self.judges)]
        return Funnel(deals, default_criteria(has_thesis=False), self.places, judges, judges, ["advisor"])

    def quality(self, deal: str) -> float:
        return self._draw("quality", deal)

    def answer(self, ask: Ask) -> Answer:
        if ask.rival:
            winner = "A" if self._seen(ask.deal_id, ask) > self._seen(ask.rival, ask) else "B"
            pair = {"idea_a": ask.deal_id, "idea_b": ask.rival}
            return Comparison(**pair, investor_provider=ask.judge, winner=winner, rationale="-")
        score = round(CENTRE + self._draw("bias", ask.judge) + self._seen(ask.deal_id, ask))
        words = dict.fromkeys(("top_strength", "top_weakness", "question"), "-")
        return Assessment(
            deal_id=ask.deal_id, reviewer_provider=ask.judge, score=min(10, max(1, score)), **words
        )

    def screen(self, funnel: Funnel, answers: Answers) -> Answers:
        """Up to diligence."""
        for step in (funnel.more_looks, funnel.pairs):
            while asks := step(answers):
                answers = answers.plus(asks, map(self.answer, asks))
        return answers

    def found(self, funnel: Funnel, answers: Answers) -> float:
        best = sorted(funnel.readable, key=self.quality)[-self.places :]
        return len({*best} & {*funnel.finalists(answers)}) / self.places

    def _seen(self, deal: str, ask: Ask) -> float:
        lasting, fresh = self._draw("lasting", deal, ask.judge), self._draw("fresh", deal, *ask)
        return self.quality(deal) + NOISE_SD * (self.echo**0.5 * lasting + (1 - self.echo) ** 0.5 * fresh)

    def _draw(self, *about: str) -> float:
        return Random(f"{self.seed} {about}").gauss(0, 1)


def measure(worlds: list[World], *, every_judge: bool = False) -> str:
    found, calls, steps = [], [], Counter[str]()
    started = time.process_time()
    for world in worlds:
        funnel = world.funnel()
        if every_judge:
            asks = [Ask("assessment", deal, judge) for deal in funnel.readable for judge in funnel.advisors]
            answers = Answers().plus(asks, map(world.answer, asks))
        else:
            answers = world.screen(funnel, Answers())
        found.append(world.found(funnel, answers))
        calls.append(len(answers.asked))
        steps.update(ask.step for ask in answers.asked)
    trials = len(worlds)
    return (
        f"{fmean(found):.1%} ± {stdev(found) / trials**0.5:.1%} found, {fmean(calls):,.0f} calls "
        f"({min(calls):,} to {max(calls):,}; {steps['deal_comparison'] / trials:.0f} in pairs), "
        f"{(time.process_time() - started) / trials:.1f} CPU s a screen"
    )


def second_night(world: World) -> float:
    """Its calls as a share of the first night's, when one deal in twenty has given way to a new one."""

    def calls(funnel: Funnel, answers: Answers, paid_for: set[str]) -> int:
        later = [*funnel.diligence(answers), *funnel.decisions(answers), *funnel.memos(answers)]
        return len(answers.asked) + sum(ask.deal_id not in paid_for for ask in later)

    first, changed = world.funnel(), world.deals // 20
    monday = world.screen(first, Answers())
    second = replace(first, deals=replace(world, deals=world.deals + changed).funnel().deals[changed:])
    listed = {"", *second.readable}
    kept = [one for one in monday.all if {ask_of(one).deal_id, ask_of(one).rival} <= listed]
    tuesday = world.screen(second, Answers(kept))
    return calls(second, tuesday, set(first.finalists(monday))) / calls(first, monday, set())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.trials)
    print("The funnel:", measure([World(seed) for seed in seeds]), flush=True)
    print(
        "Every judge on every deal:", measure([World(seed) for seed in seeds], every_judge=True), flush=True
    )
    print("Half of a judge's error repeats:", measure([World(seed, echo=0.5) for seed in seeds]), flush=True)
    few = [World(seed, deals=20, places=3) for seed in seeds]
    print("20 deals, 3 places:", measure(few), flush=True)
    for worlds in ([World(seed) for seed in seeds], few):
        share = fmean(map(second_night, worlds))
        print(f"A night with 5% of {worlds[0].deals} deals changed: {share:.1%} of the first night's calls")
    print("One judge:", measure([World(seed, judges=1) for seed in seeds[:30]]), flush=True)
    print("5,000 deals:", measure([World(seed, deals=5000) for seed in seeds[:3]]))


if __name__ == "__main__":
    main()
