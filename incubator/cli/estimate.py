"""`--estimate-cost`."""

from rich.console import Console

from incubator.config.options import Common
from incubator.report.outline import Table
from incubator.report.terminal import print_table, say
from incubator.report.text import money, plain
from incubator.run.estimate import Line, estimate_run


def print_estimate(options: Common) -> None:
    estimate = estimate_run(options)
    head = ["Provider", "Model", "Calls", "Input tokens", "Output tokens", "Likely", "Range"]
    console = Console()
    if not console.is_terminal:
        console.width = 200
    say(console, f"{estimate.headline}\n", "bold")
    print_table(console, Table(head, list(map(_row, [*estimate.seats, estimate.total]))), wrapping=[0, 1, 6])
    for note in ["", *estimate.notes, "No model was called."]:
        say(console, plain(note))


def _row(line: Line) -> list[str]:
    low, high = line.low, line.high
    pairs = [
        (f"{low.calls:,.0f}", f"{high.calls:,.0f}"),
        (f"{low.tokens.input / 1000:,.0f}k", f"{high.tokens.input / 1000:,.0f}k"),
        (f"{low.tokens.output / 1000:,.0f}k", f"{high.tokens.output / 1000:,.0f}k"),
        (money(low.cost_usd), money(high.cost_usd)),
    ]
    *counts, costs = (least if least == most else f"{least}-{most}" for least, most in pairs)
    return [line.name, plain(line.model), *counts, money(line.likely.cost_usd), costs]
