"""Reads decks. One file is one company, and only what a person can see in it counts."""

from incubator.intake.decks.deck import kept_pictures, read_deck, slide_pictures
from incubator.intake.decks.finding import decks_in, files_in, is_deck
from incubator.intake.decks.joining import CrmRow, join_decks

__all__ = [
    "CrmRow",
    "decks_in",
    "files_in",
    "is_deck",
    "join_decks",
    "kept_pictures",
    "read_deck",
    "slide_pictures",
]
