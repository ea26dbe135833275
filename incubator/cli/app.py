"""The commands, and how their errors reach the terminal. Each command imports what it needs when it runs."""

import gc
import io
import sys
from contextlib import nullcontext
from typing import Annotated, get_args

import typer

from incubator.cli.check import check
from incubator.cli.flags import gather_roles
from incubator.cli.help import Command, Group
from incubator.cli.history import history
from incubator.cli.ideas import ideas
from incubator.cli.leaderboard import leaderboard
from incubator.cli.mark import mark
from incubator.cli.run import command_for
from incubator.cli.serve import init, serve
from incubator.config.options import AskOptions, BacktestOptions, DevelopOptions, Options, ScreenOptions
from incubator.errors import EXIT_REFUSED, ConfigError, LedgerError
from incubator.report.text import plain
from incubator.run.signals import interrupt_on_signals
from incubator.schemas.kinds import Kind

# A thread whose reply has arrived holds a slot while it waits for its turn, which by default is 5 ms away.
SWITCH_SECONDS = 0.001
# Start-up makes half a million objects that all stay. By default the collector walks them again and again.
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("incubator", version("ai-incubator"))
        raise typer.Exit


@app.callback(cls=Group)
def prepare(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Models from several vendors propose startups, review each other's plans, pitch and invest."""
    if context.invoked_subcommand in ("history", "leaderboard", "mark"):
        from incubator.config.env import load_env

        load_env()


_RUNS = {
    Options: "Run the incubator, from ideas to a ranked report.",
    ScreenOptions: "Screen real companies on their own words, by your fund's rules.",
    DevelopOptions: "Take a venture on from its last plan, by your feedback.",
    AskOptions: "Ask one question about a venture or a deal. It changes no plan, score or verdict.",
    BacktestOptions: "Test the judges on your past deals: would they have found the good ones?",
}
for kind, summary in _RUNS.items():
    # These refuse stray words themselves, since Typer would repeat them and one may be a key.
    app.command(cls=Command, context_settings={"allow_extra_args": True})(command_for(kind, summary))
app.command(cls=Command, context_settings={"allow_extra_args": True})(check)
for command in (mark, ideas, serve, init, history, leaderboard):
    app.command(cls=Command)(command)


def main() -> None:
    tune_interpreter()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A console's code page must not turn a model's emoji into a crash.
            stream.reconfigure(errors="replace")
    try:
        calls_models = any(command in get_args(Kind) for command in sys.argv[1:2])
        with interrupt_on_signals() if calls_models else nullcontext():
            app(gather_roles(sys.argv[1:]), prog_name="incubator")
    except (ConfigError, LedgerError) as error:
        print("Error:", "\n".join(map(plain, str(error).split("\n"))), file=sys.stderr)
        sys.exit(EXIT_REFUSED)


def tune_interpreter() -> None:
    """Speeds up a process that is ours alone. `run_pipeline` leaves its caller's as it is."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 20, 20)
    sys.setswitchinterval(SWITCH_SECONDS)
