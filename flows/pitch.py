"""Stage 3: the pitch, the investors' decisions, and comparisons between ventures."""

from concurrent.futures import as_completed

from prefect import flow

from incubator.run.run import current_run
from incubator.run.track import Track
from incubator.schemas.pitches import Comparison
from incubator.tasks import founder, investor
from incubator.tasks.call import Pending, answered, ask, start
from incubator.tasks.investor import Deck
from incubator.tasks.runner import ProviderLanes


@flow(name="incubator-pitch", task_runner=ProviderLanes(), persist_result=False)
def pitch(venture: str) -> None:
    """The founder pitches, and every investor on the venture's panel decides."""
    run = current_run.get()
    track = run.tracks[venture]
    if not ((plan := track.final_plan.wait()) and (selection := track.selection.wait())):
        return
    run.progress(track, "pitch", "writing the pitch", -3)
    track.pitch.give(ask(founder.write_pitch(track, selection.refined_idea, plan)))
    if deck := _deck(track):
        deciding = start(investor.decide(name, deck) for name in track.cast.investors)
        run.progress(track, "pitch", "investors are deciding", -2)
        track.decisions = answered(deciding)


@flow(name="incubator-compare", task_runner=ProviderLanes(), persist_result=False)
def compare() -> None:
    """Investors compare each pair of ventures as soon as both have pitched."""
    run = current_run.get()
    wanted = run.cast.comparisons
    tracks = {track.pitch.future: track for track in run.tracks.values()}
    decks: dict[str, Deck] = {}
    pending: dict[tuple[str, str, str], Pending[Comparison]] = {}
    for pitched in as_completed(tracks):
        if deck := _deck(tracks[pitched]):
            decks[deck.track.name] = deck
            due = [(a, b, by) for a, b, by in wanted if deck.track.name in (a, b) and {a, b} <= decks.keys()]
            started = start(investor.compare(by, decks[a], decks[b]) for a, b, by in due)
            pending |= zip(due, started, strict=True)
    run.comparisons = answered(pending[comparison] for comparison in wanted if comparison in pending)


def _deck(track: Track) -> Deck | None:
    selection, plan, pitched = track.selection.peek(), track.final_plan.peek(), track.pitch.peek()
    return Deck(track, selection.refined_idea, plan, pitched) if selection and plan and pitched else None
