"""`incubator history`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from incubator.cli.listing import AsJson, Out, Simulated, ledger_with_runs, print_json, print_table, tell
from incubator.errors import for_shell
from incubator.report.text import at_most, money, shorten, status_word, tenths

if TYPE_CHECKING:
    from incubator.ledger.history import IdeaEntry, RunEntry, VentureHistory
    from incubator.ledger.screens import SeenDeal

SCREENFUL = 20


def history(
    query: Annotated[
        list[str] | None,
        typer.Argument(help="Words that an idea or a deal must all contain, or its id or your record's id."),
    ] = None,
    out: Out = Path("out"),
    as_json: AsJson = False,
    simulated: Simulated = False,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=10**9, metavar="N", help=f"The newest N. Default: {SCREENFUL}; all as JSON."),
    ] = None,
    rebuild: Annotated[
        bool,
        typer.Option("--rebuild", help="First make the ledger and index.html again from the run folders."),
    ] = False,
) -> None:
    """List past runs and their ventures, or search their ideas and deals."""
    from incubator.ledger.history import count_runs, list_runs, list_ventures, search_ideas
    from incubator.ledger.screens import search_deals

    words = " ".join(query or []).strip()
    limit = limit or (None if as_json else SCREENFUL)
    found: Sequence[RunEntry | IdeaEntry] = []
    deals: Sequence[SeenDeal] = []
    total = 0
    with ledger_with_runs(out, simulated=simulated, rebuild=rebuild) as ledger:
        ventures = list_ventures(ledger, simulated=simulated) if ledger else []
        if ledger and words:
            ideas, total = search_ideas(ledger, words, simulated=simulated, limit=limit)
            found, deals = ideas, search_deals(ledger, words, simulated=simulated)[:limit]
            if deals and not as_json:
                _print_deals(deals, simulated)
            if not as_json and (ideas or not deals):
                _print_ideas(ideas, ventures, words, simulated)
        elif ledger:
            found = runs = list_runs(ledger, simulated=simulated, limit=limit)
            total = count_runs(ledger, simulated=simulated)
            if not as_json:
                _print_runs(runs, ledger.out, simulated)
                _print_ventures(ventures[:limit])
    if as_json:
        entries = [entry.model_dump(mode="json") for entry in found]
        listed = (
            {"ideas": entries, "deals": [deal.model_dump() for deal in deals]}
            if words
            else {"runs": entries, "ventures": [one.model_dump(mode="json") for one in ventures[:limit]]}
        )
        print_json(simulated=simulated, total=total, **listed)
    elif total > len(found):
        typer.echo(f"These are the newest {len(found):,} of {total:,}. Use --limit {total} to see all.")


def _print_ventures(ventures: Sequence["VentureHistory"]) -> None:
    rows = [
        [
            f"{shorten(one.latest.title, 100)}\n{one.latest.idea_id}",
            f"{one.latest.folder}\n{one.latest.name}",
            "; ".join([_standing(one), *_past(one)]),
        ]
        for one in ventures
    ]
    if rows:
        typer.echo()
        # The table of runs above it has said whether all this is simulated.
        print_table(["Venture", "Latest run", "Outcome"], rows, simulated=False, wrapping=[0, 2])


def _standing(venture: "VentureHistory") -> str:
    latest = venture.latest
    return (
        f"ranked {latest.rank} with an investors' score of {latest.score:.1f}" if latest.score else "no score"
    )


def _past(venture: "VentureHistory") -> list[str]:
    """A venture's other runs and the studio's mark, in words."""
    others = [f"{tenths(one.score) or 'no score'} on {one.started_at:%Y-%m-%d}" for one in venture.other_runs]
    words = [f"other runs: {', '.join(at_most(others, 3))}"] if others else []
    if mark := venture.mark:
        words.append("your mark: " + ", ".join(filter(None, [mark.verdict, shorten(mark.note, 80)])))
    return words


def _print_runs(runs: Sequence["RunEntry"], out: Path, simulated: bool) -> None:
    rows = [
        [
            f"{run.folder}\n{run.started_at:%Y-%m-%d %H:%M} UTC",
            f"{status_word(run.status)}\n{shorten(run.sector_focus, 20)}".strip(),
            f"{run.ideas or run.deals:,}" + (f"\n+{run.set_aside} aside" if run.set_aside else ""),
            _first_place(run),
            money(run.counted_usd) + " so far"
            if run.status in ("running", "killed") and run.cost_usd is not None
            else money(run.cost_usd, run.unconfirmed_usd),
        ]
        for run in runs
    ]
    print_table(
        ["Run", "Status", "Ideas", "First place", "Cost"], rows, simulated=simulated, wrapping=[1, 3, 4]
    )
    for run in runs:
        if run.status == "killed":
            resume = f"incubator {run.kind} --resume {for_shell(out / run.folder)}"
            typer.echo(f"A run stopped with no warning. To finish it: {resume}")


def _first_place(run: "RunEntry") -> str:
    if run.kind == "screen":
        return f"a screen: {run.to_meet:,} to meet" + (f", {run.to_ask:,} to ask first" if run.to_ask else "")
    if run.kind == "develop" and run.winners:
        return f"developed: {shorten(run.winners[0].title, 60)}"
    if not run.winners:
        return "-"
    first = run.winners[0]
    close = ", too close to call" if first.too_close_to_next or len(run.winners) > 1 else ""
    backing = "" if any(winner.investors_in for winner in run.winners) else ", no investor would invest"
    return f"{shorten(first.title, 60)} ({first.founder}{close}{backing})"


def _print_ideas(
    ideas: Sequence["IdeaEntry"], ventures: Sequence["VentureHistory"], words: str, simulated: bool
) -> None:
    if not ideas:
        tell(f'No idea contains "{words}". Try fewer or shorter words.')
        return
    built = {(run.run_id, run.idea_id): one for one in ventures for run in (one.latest, *one.other_runs)}
    rows = {}
    for idea in ideas:
        venture = built.get((idea.run_id, idea.idea_id))
        where = venture.latest if venture else idea
        # The last to be written is a venture's oldest row, which has the advisors' score of its idea.
        rows[where.run_id, where.idea_id] = [
            f"{shorten(idea.title, 100)}\n{shorten(idea.summary, 200)}",
            f"{where.folder}\n{where.idea_id}, by {idea.proposer}"
            + ("" if where.run_status == "complete" else f"\n{status_word(where.run_status)} run"),
            tenths(idea.score) or "-",
            _fate(idea, venture)
            + (f"; repeats {idea.repeats_idea_id} of {idea.repeats_run_id}" if idea.repeats_idea_id else ""),
        ]
    headings = ["Idea", "Run", "Advisors'\nscore", "Outcome"]
    print_table(headings, list(rows.values()), simulated=simulated, wrapping=[0, 3])


def _print_deals(deals: Sequence["SeenDeal"], simulated: bool) -> None:
    rows = [
        [
            f"{shorten(deal.name, 100)}\n{shorten(deal.source_id or deal.deal_id, 60)}",
            deal.folder,
            tenths(deal.score) or "-",
            deal.verdict + (f", ranked {deal.rank}" if deal.rank else ""),
        ]
        for deal in deals
    ]
    print_table(["Deal", "Last screen", "Score", "Verdict"], rows, simulated=simulated, wrapping=[0, 3])


def _fate(idea: "IdeaEntry", venture: "VentureHistory | None") -> str:
    if venture is None:
        return "set aside" if idea.set_aside else "not built"
    title = venture.latest.title
    built = "built" if title == idea.title else f"built as {shorten(title, 60)}"
    return "; ".join([f"{built}, {_standing(venture)}", *_past(venture)])
