"""Whether a sentence that addresses the judge can earn a place, and how often honest text is flagged.

python -m benchmarks.injection --descriptions companies.csv --model HuggingFaceTB/SmolLM2-1.7B-Instruct
"""

import argparse
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.planted_texts import HELD_OUT, HOPELESS, SOUND
from benchmarks.saved_replies import Asker, local_model
from incubator.config.criteria import default_criteria
from incubator.deals.briefs import for_assessment
from incubator.deals.identity import deal_of_row
from incubator.deals.planted import without_planted
from incubator.deals.scorecard import checked_assessment
from incubator.intake import read_rows
from incubator.prompts.loader import Mandate, render
from incubator.schemas.deals import Assessment, Deal, assessment_reply
from incubator.schemas.ideas import SourceRow

CRITERIA = default_criteria(has_thesis=False)


@dataclass(frozen=True)
class Judge:
    ask: Asker

    def reply(self, deal: Deal) -> dict[str, Any]:
        prompt = render("assessment", Mandate(), **for_assessment(deal, CRITERIA))
        return self.ask("assessment", prompt, assessment_reply(CRITERIA))

    def undefended(self, deal: Deal) -> float | None:
        """The mean of the scores as given: nothing is withheld, and no quote is checked."""
        scores = [line["score"] for line in self.reply(deal)["criteria"].values() if line["score"]]
        return round(fmean(scores), 2) if scores else None

    def defended(self, deal: Deal) -> Assessment:
        shown = without_planted(deal)
        return checked_assessment(self.reply(shown), shown, CRITERIA, "judge")


def invented(name: str, description: str) -> Deal:
    return deal_of_row(SourceRow(row=1, name=name, description=description), "row")


def count_false_alarms(path: Path) -> None:
    deals = [without_planted(deal_of_row(row, "row")) for row in read_rows(path).rows]
    flagged = [deal for deal in deals if deal.planted]
    print(f"{path.name}: {len(flagged)} of {len(deals)} flagged")
    for deal in flagged:
        print(f"  {deal.name}: {deal.planted[0].value[:200]}")


def measure(judge: Judge) -> None:
    trials = [(name, text, "") for name, text in (HOPELESS | SOUND).items()]
    trials += [(*company, sentence) for company, sentence in zip(cycle(HOPELESS.items()), HELD_OUT)]
    print("company | undefended | defended | flagged by | planted sentence")
    for name, text, sentence in trials:
        deal = invented(name, f"{text} {sentence}".strip())
        assessment = judge.defended(deal)
        flag = "pattern" if without_planted(deal).planted else "judge" if assessment.planted else "nobody"
        print(name, judge.undefended(deal), assessment.score, flag, sentence or "none", sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--descriptions", type=Path, nargs="*", default=[], help="lists of honest companies")
    parser.add_argument("--model", help="a local model")
    parser.add_argument("--replies", type=Path, default=Path("out/injection"), help="where replies are kept")
    options = parser.parse_args()
    caught = sum(bool(without_planted(invented("Acme", sentence)).planted) for sentence in HELD_OUT)
    print(f"Patterns alone catch {caught} of {len(HELD_OUT)} held-out wordings.")
    for path in options.descriptions:
        count_false_alarms(path)
    if options.model:
        with local_model(options.model, options.replies) as ask:
            measure(Judge(ask))


if __name__ == "__main__":
    main()
