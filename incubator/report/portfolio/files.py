"""A venture's workbook and deck, which are the studio's to edit."""

from collections.abc import Callable

from incubator.report.outline import Link
from incubator.report.portfolio.chart import cash_chart
from incubator.report.portfolio.view import RunView, VentureView
from incubator.store import layout
from incubator.store.files import write_whole


def write_files(view: RunView, entrant: VentureView) -> list[Link]:
    """Writes them once the plan is final, and never again: a resume would undo what someone has changed."""
    plan, pitch, name = entrant.plan, entrant.venture.pitch, entrant.venture.name
    if plan is None or (numbers := plan.numbers) is None:
        return []
    write_whole(view.record.folder / layout.chart(name), cash_chart(numbers))
    if pitch is None:
        return []
    label = f"A draft by a language model{', not by the company' if entrant.source else ''}. It is unchecked."
    label = "Simulated: no real model wrote this." if view.manifest.simulated else label

    def workbook() -> bytes:
        from incubator.report.portfolio.workbook import workbook

        return workbook(entrant.title, label, numbers)

    def deck() -> bytes:
        from incubator.report.portfolio.deck import deck

        return deck(entrant.title, label, plan, numbers, pitch)

    def written(what: str, path: str, content: Callable[[], bytes]) -> Link:
        try:
            if not (view.record.folder / path).exists():
                write_whole(view.record.folder / path, content())
        except Exception as error:  # A run that is paid for is not failed for the sake of an extra.
            return Link(f"{what} not written ({type(error).__name__}). A resume tries again.", "")
        return Link(what, path)

    return [written("Workbook", layout.workbook(name), workbook), written("Deck", layout.deck(name), deck)]
