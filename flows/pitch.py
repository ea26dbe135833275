"""Stage 3: the pitch, and the investors' decisions."""

from incubator.hosting.stages import stage
from incubator.schemas.pitches import Decision, Pitch
from incubator.schemas.plans import Plan
from incubator.schemas.ventures import Venture
from incubator.tasks import founder, investor
from incubator.tasks.call import answered, ask


@stage("{venture.name}: pitch", tag="founder:{venture.founder}")
def pitch(venture: Venture, plan: Plan) -> tuple[Pitch | None, list[Decision]]:
    """The founder pitches, and every investor on the venture's panel decides."""
    deck = ask(founder.write_pitch(venture, plan))
    if not deck:
        return None, []
    return deck, answered(investor.decide(name, venture, plan, deck) for name in venture.investors)
