"""Stage 1: ideas, feedback on them, and each founder's choice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from incubator.flows.novelty import keep_new_ideas
from incubator.hosting.stages import subflow
from incubator.run.run import current_run
from incubator.run.ventures import found_ventures
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import Feedback, Idea, Selection
from incubator.schemas.steps import FEEDBACK
from incubator.schemas.ventures import Venture
from incubator.store import layout
from incubator.store.reading import read_evidence
from incubator.tasks import advisor, founder, searcher
from incubator.tasks.call import map_calls


@subflow("ideate")
def ideate() -> list[Venture]:
    """Each founder proposes ideas, the others score them, and it picks one and refines it."""
    run = current_run.get()
    founders, pipeline = run.settings.roles.founders, run.settings.pipeline

    proposals = map_calls(founder.propose(name, pipeline.ideas_per_provider) for name in founders)
    ideas: dict[str, list[Idea]] = {name: [] for name in founders}
    ideas |= {own[0].proposer_provider: own for own in proposals if own}
    if pipeline.novelty:
        ideas = keep_new_ideas(ideas)
    run.save(layout.IDEAS, (idea for own in ideas.values() for idea in own))

    rivals = find_rivals([idea for own in ideas.values() for idea in own])
    feedback = map_calls(
        advisor.give_feedback(judge, idea, rivals[idea.idea_id])
        for name, own in ideas.items()
        for place, idea in enumerate(own)
        for judge in run.cast.feedback_panel(name, place)
    )
    run.save(layout.FEEDBACK, feedback)

    return found_ventures(run, _select(ideas, feedback))


def find_rivals(ideas: Sequence[Idea]) -> dict[str, list[Lookup]]:
    """With --search, one search for each idea. Once a score is paid for, a resume searches no more for it."""
    run = current_run.get()
    found: dict[str, list[Lookup]] = {idea.idea_id: [] for idea in ideas}
    if not run.settings.search:
        return found
    advisors = run.settings.roles.advisors
    map_calls(
        replace(searcher.look_up(idea.idea_id, query), stage="ideate")
        for idea in ideas
        if not any(run.folder.has_answer(layout.call_key(FEEDBACK.name, idea.idea_id, a)) for a in advisors)
        for query in searcher.queries_for(idea)
        if query.topic == "rivals"
    )
    for lookup in read_evidence(run.folder.path):
        if lookup.subject_id in found and lookup.query.topic == "rivals":
            found[lookup.subject_id].append(lookup)
    return found


def _select(ideas: Mapping[str, list[Idea]], feedback: Sequence[Feedback]) -> dict[str, Selection]:
    chosen = map_calls(founder.select(name, own, feedback) for name, own in ideas.items() if len(own) > 1)
    only = [founder.only_choice(name, own[0]) for name, own in ideas.items() if len(own) == 1]
    return {selection.founder_provider: selection for selection in (*chosen, *only)}
