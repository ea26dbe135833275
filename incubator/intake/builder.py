"""Makes one row of cells into a record that is safe to show to a model."""

from incubator.intake import contacts, names, privacy
from incubator.intake.columns import Layout
from incubator.intake.grid import Row, listed, numbered, quoted
from incubator.intake.request import MAX_ROW_CHARACTERS
from incubator.intake.sheet import Note, SheetEntry
from incubator.intake.source import Source, attachments
from incubator.schemas.ideas import Detail, SourceRow

NO_DESCRIPTION = "no description"
_BLANKS = {"", "-", "--", "\u2013", "\u2014", "?", "null", "nan", "\\n"}
_BLANKS |= {"n/a", "#n/a", "#ref!", "#value!", "#name?"}
_PLACEHOLDERS = _BLANKS | {"na", "n.a.", "none", "tbd", "tba", "tbc", "todo", "unknown", "...", "…", "."}
_LONGEST_NAME = 200


class EntryBuilder:
    """Remembers which rows it had to change, for `notes`."""

    def __init__(self, layout: Layout, unit: str) -> None:
        self.layout, self.unit = layout, unit
        self.kept = [*layout.descriptions, *filter(None, [layout.name, layout.id]), *layout.context]
        self.people = [
            source
            for source in layout.withheld_as("contact", "hidden", "dropped")
            if privacy.names_people(source)
            or (layout.withheld[source] == "contact" and source.mostly(contacts.personal_names))
        ]
        self.biographies = [source for source in layout.context if privacy.is_biography(source)]
        self.files = [*layout.withheld_as("attachment"), *layout.descriptions]
        self.labels = _distinct_labels(layout.context)
        # Most context repeats (a sector, a stage), so each value is checked once.
        self.details: dict[tuple[int, str], Detail] = {}
        self.masked: list[int] = []
        self.shifted: list[int] = []

    def without_shifted_cells(self, row: Row) -> Row:
        """A stray separator has shifted some cells, perhaps out of a withheld column and into another."""
        self.shifted.append(row.number)
        needed = [source.index for source in self.layout.descriptions]
        private = self.layout.withheld_as("contact", "trait", "verdict", "hidden", "dropped")
        first = min((source.index for source in private), default=len(row.cells))
        return Row(row.number, [c if i < first or i in needed else "" for i, c in enumerate(row.cells)])

    def build(self, row: Row) -> SheetEntry:
        def cell(source: Source | None) -> str:
            return row.cell(source.index) if source else ""

        layout = self.layout
        name, source_id = " ".join(cell(layout.name).split()), cell(layout.id)
        if source_id.endswith(".0") and source_id[:-2].isdigit():
            source_id = source_id[:-2]  # A data frame turns whole ids into floats when one is missing.
        files = {s: attachments(cell(s)[:MAX_ROW_CHARACTERS]) for s in self.files}
        description, context = "", list[Detail]()
        if sum(len(cell(source)) for source in self.kept) > MAX_ROW_CHARACTERS:
            longest = max(self.kept, key=lambda source: len(cell(source)))
            skipped: str | None = f"more than {MAX_ROW_CHARACTERS:,} characters. Shorten {longest}"
            name, source_id = name[:_LONGEST_NAME], source_id[:_LONGEST_NAME]
        else:
            parts = [cell(source) for source in layout.descriptions if not files[source]]
            description, context = self._safe_text(row, _joined(parts), name)
            skipped = None if description else NO_DESCRIPTION
        safe_name = contacts.mask(name)
        safe_id = (
            contacts.mask(source_id) if "@" in source_id and layout.id not in layout.asked_for else source_id
        )
        if (safe_name, safe_id) != (name, source_id) and row.number not in self.masked[-1:]:
            self.masked.append(row.number)
        return SheetEntry(
            source=SourceRow(
                row=row.number,
                source_id=_filled(safe_id),
                name=_filled(safe_name),
                description=description,
                context=context,
            ),
            skipped=skipped,
            attachments=[file for found in files.values() for file in found],
            status=_filled(cell(layout.status)),
            outcome=cell(layout.outcome) if layout.outcome else None,
        )

    def _safe_text(self, row: Row, description: str, name: str) -> tuple[str, list[Detail]]:
        listed_people = [row.cell(source.index)[:500] for source in self.people]
        people = [person for cell in listed_people for person in contacts.personal_names(cell)]
        told_of = [person for s in self.biographies for person in names.in_biography(row.cell(s.index))]
        people = [person for person in people + told_of if person not in name]
        full_names = [person for person in people if " " in person]
        safe_description = _masked(description, full_names)
        context, changed = [], safe_description != description
        for source in self.layout.context:
            if value := _filled(row.cell(source.index)):
                if source in self.biographies:
                    alone = [cell for cell in listed_people if cell.isalpha() and cell not in name]
                    detail = self._detail(source, names.mask(value, people + alone), [])
                else:
                    detail = self._detail(source, value, full_names)
                context.append(detail)
                changed = changed or detail.value != value
        if changed:
            self.masked.append(row.number)
        return safe_description, context

    def _detail(self, source: Source, value: str, people: list[str]) -> Detail:
        if people and source not in self.layout.asked_for and any(person in value for person in people):
            return Detail(label=self.labels[source], value=_masked(value, people))
        if (detail := self.details.get((source.index, value))) is None:
            safe = "[address]" if contacts.is_address(value) else contacts.mask(value)
            detail = self.details[source.index, value] = Detail(label=self.labels[source], value=safe)
        return detail

    def notes(self) -> list[Note]:
        notes = []
        if self.shifted:
            text = (
                f"More cells than headings in {numbered(self.unit, self.shifted)}, so values may be in the "
                "wrong column, and any that could be private are left out. Put quotes round text "
                "that holds the separator."
            )
            notes.append(Note(text))
        for kind, in_words in privacy.IN_WORDS.items():
            if withheld := [quoted(source.label) for source in self.layout.withheld_as(kind)]:
                notes.append(Note(f"Withheld as {in_words}: {listed(withheld)}.", routine=True))
        if self.masked:
            where = numbered(self.unit, self.masked)
            notes.append(Note(f"Contact details inside the text were masked in {where}.", routine=True))
        return notes


def _filled(value: str) -> str | None:
    return None if value.lower() in _BLANKS else value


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
        if part.lower() not in _PLACEHOLDERS and not any(part in other for other in kept):
            kept = [*(other for other in kept if other.rstrip(".") not in part), part]
    # The full stop keeps the parts apart wherever the text is shown on one line.
    return "\n\n".join([*(part + "." * part[-1].isalnum() for part in kept[:-1]), *kept[-1:]])
