"""Makes one row of cells into a record that is safe to show to a model."""

from incubator.intake import contacts
from incubator.intake.columns import Layout
from incubator.intake.grid import Row, listed, numbered, quoted
from incubator.intake.request import MAX_ROW_CHARACTERS, Request
from incubator.intake.source import Source
from incubator.schemas.ideas import Detail, SourceRow

_BLANKS = {
    "",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "n/a",
    "#n/a",
    "null",
    "nan",
    "\\n",
    "#ref!",
    "#value!",
    "#name?",
}
_NO_DESCRIPTION = _BLANKS | {"na", "n.a.", "none", "tbd", "tba", "tbc", "todo", "unknown", "...", "…", "."}


class RowBuilder:
    """Remembers which rows it had to change, for `notes`."""

    def __init__(self, layout: Layout, request: Request, unit: str) -> None:
        self.layout, self.request, self.unit = layout, request, unit
        self.kept = [*layout.descriptions, *filter(None, [layout.name, layout.id]), *layout.context]
        self.people = [source for source in layout.withheld if source.mostly(contacts.personal_names)]
        self.labels = _distinct_labels(layout.context)
        # Most context repeats (a sector, a stage), so each value is checked once.
        self.details: dict[tuple[int, str], Detail] = {}
        self.masked: list[int] = []
        self.too_long: list[int] = []

    def overlong(self, row: Row) -> Row:
        """A stray separator has shifted some cells, perhaps out of a withheld column and into another."""
        self.too_long.append(row.number)
        descriptions = [source.index for source in self.layout.descriptions]
        shifted = min((source.index for source in self.layout.withheld), default=len(row.cells))
        return Row(
            row.number, [c if i < shifted or i in descriptions else "" for i, c in enumerate(row.cells)]
        )

    def build(self, row: Row) -> SourceRow | None:
        layout = self.layout
        cells = row.cells + [""] * (len(layout.all) - len(row.cells))
        self._check_length(row.number, cells)
        description = _joined([cells[source.index] for source in layout.descriptions])
        if not description:
            return None
        name = " ".join(cells[layout.name.index].split()) if layout.name else ""
        source_id = cells[layout.id.index] if layout.id else ""
        if source_id.endswith(".0") and source_id[:-2].isdigit():
            source_id = source_id[:-2]  # A data frame turns whole ids into floats when one is missing.
        people = [p for s in self.people for p in contacts.personal_names(cells[s.index]) if p not in name]
        safe_description, safe_name = _masked(description, people), contacts.mask(name)
        safe_id = contacts.mask(source_id) if "@" in source_id else source_id
        changed = (safe_description, safe_name, safe_id) != (description, name, source_id)
        context = []
        for source in layout.context:
            if (value := cells[source.index]).lower() not in _BLANKS:
                context.append(detail := self._detail(source, value, people))
                changed = changed or detail.value != value
        if changed:
            self.masked.append(row.number)
        return SourceRow(
            row=row.number,
            source_id=None if safe_id.lower() in _BLANKS else safe_id,
            name=None if safe_name.lower() in _BLANKS else safe_name,
            description=safe_description,
            context=context,
        )

    def _detail(self, source: Source, value: str, people: list[str]) -> Detail:
        if people and any(person in value for person in people):
            return Detail(label=self.labels[source], value=_masked(value, people))
        if (detail := self.details.get((source.index, value))) is None:
            safe = "[address]" if contacts.is_address(value) else contacts.mask(value)
            detail = self.details[source.index, value] = Detail(label=self.labels[source], value=safe)
        return detail

    def _check_length(self, number: int, cells: list[str]) -> None:
        if (length := sum([len(cells[source.index]) for source in self.kept])) > MAX_ROW_CHARACTERS:
            longest = max(self.kept, key=lambda source: len(cells[source.index]))
            raise self.request.refusal(
                f"has {length:,} characters in {self.unit} {number}, and the limit is "
                f"{MAX_ROW_CHARACTERS:,}. Shorten its text in {longest}."
            )

    def notes(self) -> list[str]:
        notes = []
        if self.too_long:
            notes.append(
                f"More cells than headings in {numbered(self.unit, self.too_long)}, so values may be in the "
                "wrong column, and any that could be contact details are left out. Put quotes round text "
                "that holds the separator."
            )
        if withheld := [quoted(source.label) for source in self.layout.withheld]:
            notes.append(f"Withheld as contact details: {listed(withheld)}.")
        if self.masked:
            notes.append(
                f"Contact details inside the text were masked in {numbered(self.unit, self.masked)}."
            )
        return notes


def _masked(text: str, people: list[str]) -> str:
    for person in people:
        text = text.replace(person, "[contact]")
    return contacts.mask(text)


def _distinct_labels(sources: list[Source]) -> dict[Source, str]:
    labels: dict[Source, str] = {}
    for source in sources:
        label = contacts.mask(source.label[:200])
        labels[source] = f"{label} (column {source.index + 1})" if label in labels.values() else label
    return labels


def _joined(parts: list[str]) -> str:
    """The short description and then the long one, unless one already holds the other."""
    kept: list[str] = []
    for part in parts:
        if part.lower() not in _NO_DESCRIPTION and not any(part in other for other in kept):
            kept = [*(other for other in kept if other.rstrip(".") not in part), part]
    # The full stop keeps the parts apart wherever the text is shown on one line.
    return "\n\n".join([*(part + "." * part[-1].isalnum() for part in kept[:-1]), *kept[-1:]])
