"""A company's deck, as far as a person who opened it could see it."""

from incubator.schemas.base import Record
from incubator.schemas.ideas import Detail


class Deck(Record):
    name: str
    """The company's, going by the file's name."""
    path: str
    parts: list[Detail] = []
    """Labelled "slide 7", "page 2" or "section 3", without contact details. Empty if the deck is unread."""
    notes: list[str] = []
    """For the user: what was left out, and why."""
    hidden: list[Detail] = []
    """Text that a person cannot see. It is for the report, and never for a prompt."""
    unread: str | None = None
    """Why the deck cannot be judged, and the fix."""
