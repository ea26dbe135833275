"""Whether founders repeat each other less when each gets an angle, and when they list drafts first.

python -m benchmarks.angles --model HuggingFaceTB/SmolLM2-1.7B-Instruct --nights 2 --repeat-check
"""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.saved_replies import Asker, local_model
from incubator.memory.covered import covered_ground
from incubator.memory.embedding import Embedder, load_embedder
from incubator.memory.search import IdeaMemory, searchable
from incubator.prompts.loader import Mandate, angle, render
from incubator.schemas.ideas import DRAFTS_PER_IDEA, PastIdea, ideas_reply, new_idea_id, repeat_reply

FOUNDERS, IDEAS_EACH = 4, 2
WAYS = {"plain": "The same prompt", "angles": "With angles", "drafts": "With angles and drafts"}
ALIKE = 0.7
"""A cosine. It was chosen before any idea was seen."""


def propose(ask: Asker, nights: int, *, with_angles: bool, with_drafts: bool) -> list[PastIdea]:
    """As in a run, founders read the ground that earlier nights covered, and not each other's ideas."""
    ideas: list[PastIdea] = []
    for night in range(nights):
        shown = {"count": IDEAS_EACH, "covered": covered_ground(ideas), "marked": {}, "verdicts": {}}
        shown |= {"field_notes": {}, "drafts": DRAFTS_PER_IDEA * IDEAS_EACH * with_drafts}
        for turn in range(night * FOUNDERS, (night + 1) * FOUNDERS):
            prompt = render("ideas", Mandate(), **shown, angle=angle(turn) if with_angles else "")
            reply = ideas_reply(IDEAS_EACH, drafts=shown["drafts"])
            written = ask("ideas", prompt, reply, str(turn))["ideas"]
            ideas += [
                PastIdea(run_id=str(night), idea_id=new_idea_id(turn, n), **draft)
                for n, draft in enumerate(written)
            ]
    return ideas


def cosines_to_earlier(ideas: list[PastIdea], embedder: Embedder) -> list[list[float]]:
    """For each idea but the first, its cosine to each one before it."""
    vectors = embedder.embed([searchable(idea.title, idea.summary) for idea in ideas])
    return [(vectors[:n] @ vectors[n]).tolist() for n in range(1, len(ideas))]


def is_repeat(ask: Asker, idea: PastIdea, shortlist: list[PastIdea]) -> bool:
    """The product's check: no call for a copy, or when nothing is near."""
    if not shortlist or any((past.title, past.summary) == (idea.title, idea.summary) for past in shortlist):
        return bool(shortlist)
    earlier = [past.model_dump(exclude={"run_id"}) for past in shortlist]
    shown = {"idea": idea.model_dump(include={"title", "summary"}), "earlier_ideas": earlier}
    reply = repeat_reply(tuple(past.idea_id for past in shortlist))
    return bool(ask("repeat_check", render("repeat_check", Mandate(), **shown), reply)["same_as"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="a local model")
    parser.add_argument("--nights", type=int, default=2)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--repeat-check", action="store_true", help="also ask the model which are repeats")
    parser.add_argument("--replies", type=Path, default=Path("out/angles"), help="where replies are kept")
    options = parser.parse_args()
    embedder = load_embedder(simulated=False)
    with local_model(options.model, options.replies) as ask:
        for way in options.ways:
            ideas = propose(ask, options.nights, with_angles=way != "plain", with_drafts=way == "drafts")
            pairs = cosines_to_earlier(ideas, embedder)
            cosines = list(map(max, pairs))
            print(f"{WAYS[way]}, {len(ideas)} ideas")
            print(f"  mean cosine of all pairs: {fmean(cosine for row in pairs for cosine in row):.2f}")
            print(f"  mean cosine to the nearest earlier idea: {fmean(cosines):.2f}")
            print(f"  at {ALIKE} or more: {sum(cosine >= ALIKE for cosine in cosines)}", flush=True)
            if options.repeat_check:
                shortlists = IdeaMemory(embedder, options.replies, []).shortlists(ideas)
                repeats = sum(is_repeat(ask, *pair) for pair in zip(ideas, shortlists, strict=True))
                print(f"  set aside: {repeats} of the {sum(map(bool, shortlists))} with an idea near them")


if __name__ == "__main__":
    main()
