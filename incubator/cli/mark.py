"""`incubator mark`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from incubator.cli.listing import Out
from incubator.config.checks import checked_path
from incubator.errors import ConfigError


def mark(
    name_or_id: Annotated[str, typer.Argument(help="A deal's name or your id of it; an idea's title or id.")],
    meet: Annotated[bool, typer.Option("--meet", help="You would meet it, or like the idea.")] = False,
    pass_: Annotated[bool, typer.Option("--pass", help="You pass on it.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Take back your verdict and your note.")] = False,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="What you know, or why.")] = None,
    out: Out = Path("out"),
) -> None:
    """Store your own verdict or note on a deal or a generated idea, for the next run to go by."""
    from incubator.deals.marks import record_mark
    from incubator.report.text import plain

    if meet + pass_ + clear > 1:
        raise ConfigError("Give only one of --meet, --pass and --clear.")
    if not (meet or pass_ or clear or note is not None):
        raise ConfigError("Say what to store: --meet, --pass, --note TEXT or --clear.")
    verdict: Literal["meet", "pass"] | None = "meet" if meet else "pass" if pass_ else None
    subject = record_mark(checked_path("--out", out), name_or_id, verdict=verdict, note=note, clear=clear)

    verdict, words = subject.verdict, subject.note
    stored = " with ".join(filter(None, [verdict and f"marked {verdict}", words and "a note"])) or "no mark"
    effect = (
        "Later founders will be shown it; judges will not." if subject.idea else "The next screen goes by it."
    )
    typer.echo(plain(f"{subject.name}: {stored}. {effect if verdict or words else ''}".strip()))
