"""Stage 1: ideas, feedback on them, and each venture's choice."""

from collections.abc import Sequence

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from incubator.flows.novelty import keep_new_ideas
from incubator.flows.own_ideas import screen_own_ideas
from incubator.run.run import Run, current_run
from incubator.run.track import Track
from incubator.schemas.ideas import Feedback, Idea, Selection
from incubator.store import layout
from incubator.tasks import advisor, founder
from incubator.tasks.call import Pending, answered, ask, start
from incubator.tasks.runner import ProviderLanes


class Slate:
    """One founder's ideas, on their way to a selection."""

    def __init__(self, track: Track, proposal: Pending[list[Idea]]) -> None:
        self.track = track
        self.proposal = proposal
        self.ideas: list[Idea] | None = None
        self.feedback: list[Feedback] = []


@flow(name="incubator-ideate", task_runner=ProviderLanes(), persist_result=False)
def ideate() -> None:
    run = current_run.get()
    ideas, feedback = screen_own_ideas(run) if run.settings.ideas_file else _generate(run)
    run.save(layout.IDEAS, ideas)
    run.save(layout.FEEDBACK, feedback)
    run.save(layout.SELECTIONS, filter(None, (track.selection.peek() for track in run.tracks.values())))
    run.save_manifest()


def _generate(run: Run) -> tuple[list[Idea], list[Feedback]]:
    tracks, count = run.tracks.values(), run.settings.pipeline.ideas_per_provider
    covered = run.recall.covered()
    proposals = start(founder.propose(track.founder, count, covered) for track in tracks)
    slates = [Slate(track, proposal) for track, proposal in zip(tracks, proposals, strict=True)]
    for track in tracks:
        run.progress(track, "ideate", "proposing ideas")
    run.recall.warm_up()
    if run.settings.pipeline.novelty:
        # The one place where founders wait for each other: any of them may repeat another.
        proposed = {slate.track.founder: slate.proposal.result() or [] for slate in slates}
        for track in tracks:
            run.progress(track, "ideate", "checking its ideas for repeats")
        kept = keep_new_ideas(run, proposed)
        for slate in slates:
            slate.ideas = kept[slate.track.founder]
    choose_idea.map(slates).result()
    ideas = [idea for slate in slates for idea in slate.ideas or []]
    return ideas, [note for slate in slates for note in slate.feedback]


@task(name="choose idea", task_run_name="{slate.track.name}: choose an idea", cache_policy=NO_CACHE)
def choose_idea(slate: Slate) -> None:
    run, track = current_run.get(), slate.track
    if slate.ideas is None:
        slate.ideas = slate.proposal.result() or []
    if not slate.ideas:
        track.selection.give(None)
        return
    pending = start(
        advisor.give_feedback(judge, idea)
        for place, idea in enumerate(slate.ideas)
        for judge in run.cast.feedback_panel(track.founder, place)
    )
    run.progress(track, "ideate", "advisors are scoring its ideas", 1)
    track.selection.announce()
    slate.feedback = answered(pending)
    run.progress(track, "ideate", "choosing an idea", 2)
    track.selection.give(_select(track.founder, slate.ideas, slate.feedback))


def _select(name: str, ideas: Sequence[Idea], feedback: Sequence[Feedback]) -> Selection | None:
    if len(ideas) > 1:
        return ask(founder.select(name, ideas, feedback))
    only = ideas[0]
    reasoning = "The only idea on offer, so no model was asked to choose."
    return Selection(
        founder_provider=name, selected_idea_id=only.idea_id, reasoning=reasoning, refined_idea=only
    )
