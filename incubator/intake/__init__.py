"""Reads the files that users bring: ideas, companies and a thesis."""

from incubator.intake.text import read_thesis

__all__ = ["read_thesis"]
