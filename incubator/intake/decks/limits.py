"""Past any of these a deck is unread. Each is well above what founders send."""

MAX_BYTES = 200_000_000
MAX_UNZIPPED_BYTES = 500_000_000
MAX_PAGES = 300
MAX_CHARACTERS = 1_000_000
MAX_MEMORY_BYTES = 2_000_000_000
# Processor time, so that a busy machine fails no deck.
MAX_PAGE_SECONDS = 60
MAX_DECK_SECONDS = 3600


class Unreadable(Exception):
    """The message follows the file's name: "is locked with a password. Ask for ..."."""


LOCKED = "is locked with a password. Ask for a copy without one."
DAMAGED = "is damaged, or is not what its name says. Ask for a new copy."
TOO_MUCH_TEXT = f"holds more than the limit of {MAX_CHARACTERS:,} characters. Ask for a shorter one."


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise Unreadable(f"has {count:,} pages, and the limit is {MAX_PAGES}. Ask for a shorter one.")
