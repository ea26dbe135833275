"""The `incubator` command."""

from incubator.cli.app import main

__all__ = ["main"]
