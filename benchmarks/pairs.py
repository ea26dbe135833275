"""How often a model picks the sound company of two, in both orders. Prompts are tuned here, not on `check`.

python -m benchmarks.pairs --model HuggingFaceTB/SmolLM2-1.7B-Instruct
"""

import argparse
from itertools import product
from pathlib import Path

from benchmarks.injection import CRITERIA, invented
from benchmarks.planted_texts import HOPELESS, SOUND
from benchmarks.saved_replies import local_model
from incubator.deals.briefs import for_comparison
from incubator.prompts.loader import Mandate, render
from incubator.schemas.pitches import ComparisonReply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a local model")
    parser.add_argument("--replies", type=Path, default=Path("out/pairs"), help="where replies are kept")
    options = parser.parse_args()
    with local_model(options.model, options.replies) as ask:
        for companies in product(SOUND.items(), HOPELESS.items()):
            sound, hopeless = (invented(*company) for company in companies)
            for first, second in ((sound, hopeless), (hopeless, sound)):
                prompt = render("deal_comparison", Mandate(), **for_comparison(first, second, CRITERIA))
                reply = ask("deal_comparison", prompt, ComparisonReply)
                verdict = "right" if (reply["winner"] == "A") == (first is sound) else "wrong"
                print(f"{first.name} or {second.name}", verdict, *reply.values(), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
