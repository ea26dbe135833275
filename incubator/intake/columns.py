"""Decides what each column is for."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from incubator.intake import headings, privacy
from incubator.intake.grid import ListFile, Row, listed, quoted
from incubator.intake.sample import Column, sample_columns
from incubator.intake.sheet import ColumnUse, Use, Withheld
from incubator.schemas.deal_replies import FACTS


@dataclass
class Layout:
    all: list[Column]
    descriptions: list[Column] = field(default_factory=list)
    guessed: bool = False
    """Whether the description is known only by its look, and not by its heading."""
    name: Column | None = None
    id: Column | None = None
    context: list[Column] = field(default_factory=list)
    withheld: dict[Column, Withheld] = field(default_factory=dict)
    asked_for: list[Column] = field(default_factory=list)
    """Used at the user's word."""
    status: Column | None = None
    outcome: Column | None = None
    notes: list[str] = field(default_factory=list)

    def withheld_as(self, *kinds: Withheld) -> list[Column]:
        return [column for column in self.all if self.withheld.get(column) in kinds]

    def free(self) -> list[Column]:
        """The columns that hold something and have no use yet."""
        taken = {self.id, self.name, *self.descriptions, *self.withheld}
        return [column for column in self.all if column.sample and column not in taken]

    def columns(self) -> list[ColumnUse]:
        uses: dict[Column | None, Use] = {self.id: "id", self.name: "name"}
        uses |= dict.fromkeys(self.descriptions, "description")
        uses |= dict.fromkeys(self.context, "context")
        uses |= dict.fromkeys(self.withheld, "withheld")
        return [
            ColumnUse(
                number=s.index + 1,
                heading=s.label,
                use=uses.get(s, "empty"),
                withheld_as=self.withheld.get(s),
            )
            for s in self.all
            if s.heading or s.sample
        ]


def merge_branches(header: list[str], rows: list[Row], hidden: set[int], file: ListFile) -> list[str]:
    """A form that branches asks a question in each branch. Moves the answers into its first column."""
    chosen = {file.description_column, file.name_column, file.id_column, file.outcome_column}
    questions, notes = defaultdict(list), []
    for index, heading in enumerate(header):
        if heading and index + 1 not in hidden and heading not in FACTS:
            # Exports tell repeated headings apart as "Pitch.1", "Pitch_2" or "Pitch (2)".
            stem = re.sub(r"[ ._]\(?\d\d?\)?$", "", heading)
            questions[headings.key(stem if stem in header else heading)].append(index)
    for first, *others in questions.values():
        places = [first, *others]
        if not others or any(
            str(index + 1) in chosen or header[index] in chosen - {header[first]} for index in places
        ):
            continue
        answers = [{row.cell(index) for index in places} - {""} for row in rows]
        if all(len(found) < 2 for found in answers):
            for row, found in zip(rows, answers, strict=True):
                if found:
                    row.cells[:] = ["" if index in others else cell for index, cell in enumerate(row.cells)]
                    row.cells[first] = found.pop()
            notes.append(f"The {len(places)} columns of {quoted(header[first])} were read as one.")
            for index in others:
                header[index] = ""
    return notes


def lay_out(header: list[str], rows: list[Row], hidden: set[int], file: ListFile) -> Layout:
    """The user's word comes first, then what must be withheld, and the rest is open to guessing."""
    layout = _as_asked(sample_columns(header, rows, hidden), file)
    counters = (s for s in layout.free() if s not in layout.asked_for and privacy.counts_rows(s))
    layout.withheld |= dict.fromkeys(counters, "key")
    if file.kind == "notes":
        return _as_notes(layout)
    layout.id = layout.id or _id([column for column in layout.free() if column not in layout.asked_for])
    for column in layout.free():
        if column not in layout.asked_for and (kind := privacy.withheld_as(column)):
            layout.withheld[column] = kind
    layout.descriptions = layout.descriptions or _descriptions(layout.free(), layout, file)
    layout.name = layout.name or _name(layout, file)
    verdicts = layout.withheld_as("verdict")
    for column in layout.free():
        if column in layout.asked_for:
            continue
        if privacy.holds_people(column, beside_a_name=layout.name is not None):
            layout.withheld[column] = "contact"
        elif privacy.follows_verdict(column, verdicts, rows):
            layout.withheld[column] = "verdict"
    layout.context = layout.free()
    layout.status = privacy.status_column([s for s in layout.all if s.sample and s is not layout.outcome])
    return layout


def _as_notes(layout: Layout) -> Layout:
    """All that was said is kept, and not who said it. Here a rating or a result is evidence."""
    for column in layout.free():
        if privacy.holds_people(column, beside_a_name=True):
            layout.withheld[column] = "contact"
        elif (kind := privacy.withheld_as(column)) and kind not in ("verdict", "activity"):
            layout.withheld[column] = kind
    layout.context = layout.free()
    return layout


def _as_asked(columns: list[Column], file: ListFile) -> Layout:
    def one(wanted: str | None, use: str) -> Column | None:
        found = _named(wanted, file.flag(use), columns, file) if wanted else []
        if len(found) > 1:
            raise file.refusal(f"has {_list(found)}. Give {file.flag(use)} the number of the one you mean.")
        return found[0] if found else None

    def every(wanted: Sequence[str], use: str) -> list[Column]:
        return [column for each in wanted for column in _named(each, file.flag(use), columns, file)]

    layout = Layout(columns, name=one(file.name_column, "name"), id=one(file.id_column, "id"))
    layout.descriptions = list(filter(None, [one(file.description_column, "description")]))
    layout.asked_for = [*every(file.keep_column, "keep"), *filter(None, [layout.id])]
    layout.withheld = dict.fromkeys(every(file.drop_column, "drop"), "dropped")
    layout.outcome = one(file.outcome_column, "outcome")
    if layout.outcome:
        layout.withheld[layout.outcome] = "verdict"
    if layout.name in layout.descriptions:
        raise file.refusal(f"cannot use {layout.name} as both name and description. Name two columns.")
    for column in (layout.name, *layout.descriptions, *layout.asked_for):
        if column in layout.withheld:
            raise file.refusal(f"cannot both use and withhold {column}. Name it in one flag only.")
    return layout


def _named(wanted: str, flag: str, columns: list[Column], file: ListFile) -> list[Column]:
    wanted = str(wanted).strip()
    found = [column for column in columns if column.heading == wanted != ""]
    found = found or [s for s in columns if s.heading and headings.key(s.heading) == headings.key(wanted)]
    found = found or [column for column in columns if str(column.index + 1) == wanted]
    if not found:
        raise file.refusal(
            f"has no column {quoted(wanted)}. It has {_list(columns)}. Give {flag} one of these "
            "headings or numbers."
        )
    return found


def _list(columns: list[Column]) -> str:
    return listed([str(column) for column in columns if column.heading or column.sample], 30)


def _ranked(columns: list[Column], rank: Callable[[str], int | None]) -> list[Column]:
    return sorted((s for s in columns if rank(s.heading) is not None), key=lambda s: rank(s.heading) or 0)


def _best(columns: list[Column], rank: Callable[[str], int | None]) -> Column | None:
    return next(iter(_ranked(columns, rank)), None)


def _id(free: list[Column]) -> Column | None:
    """An unfamiliar heading such as "Pipedrive ID" counts where it tells the rows apart."""
    others = (s for s in free if headings.words(s.heading)[-1:] == ("id",) and s.is_unique)
    return _best(free, headings.id_rank) or next((s for s in others if not privacy.is_foreign_id(s)), None)


def _refuse_twins(columns: list[Column], what: str, flag: str, file: ListFile) -> None:
    for column in columns:
        twins = [other for other in columns if other.label.casefold() == column.label.casefold()]
        if any(other.values != column.values for other in twins):
            raise file.refusal(
                f"has more than one column that could be the {what}: {_list(twins)}. Choose one by its "
                f"number, as in {flag} {column.index + 1}."
            )


def _descriptions(free: list[Column], layout: Layout, file: ListFile) -> list[Column]:
    flag = file.flag("description")
    worded = [column for column in free if column.is_words]
    if usual := _ranked(worded, headings.description_rank) or _ranked(free, headings.description_rank):
        _refuse_twins(usual, "description", flag, file)
        # Beside a description, a column of short "Idea" values holds their titles.
        titles = [
            s for s in usual if headings.key(s.heading) == "idea" and not _best(free, headings.name_rank)
        ]
        if (
            titles
            and len(usual) > len(titles)
            and layout.name is None
            and titles[0].mostly(lambda v: len(v) < 60)
        ):
            layout.name = titles[0]
        return [column for column in usual if column is not layout.name]
    blank = _best([s for s in layout.all if not s.sample], headings.description_rank)
    if blank and file.needs_description:
        raise file.refusal(f"has nothing in {blank}. Fill it in, or name another column with {flag}.")
    if hidden := _best(layout.withheld_as("hidden"), headings.description_rank):
        raise file.refusal(
            f"has its description in {hidden}, which is hidden. Unhide it, or name it with {flag}."
        )

    prose = [column for column in worded if column.is_prose]
    prose = [column for column in prose if not privacy.is_biography(column)] or prose
    likely = [column for column in worded if headings.asks_for_description(column.heading)]
    if not likely and (stand_ins := _ranked(prose, headings.stand_in_rank)):
        likely, guesses = stand_ins, stand_ins
    else:
        unnamed = [column for column in prose if headings.name_rank(column.heading) is None]
        layout.guessed = not likely and len(layout.all) > 1
        likely = likely or unnamed or prose or [s for s in worded if len(free) == 1 and not s.heading]
        guesses = likely if len(likely) == 1 else []
    if not file.needs_description and (blank or not likely):
        return []
    if not guesses:
        why = f"{_list(likely)} could each be it" if likely else f"none of {_list(layout.all)} reads like one"
        raise file.refusal(
            f"has no heading such as Description, Summary or Pitch, and {why}. Name the column by heading or "
            f"number, as in {flag} {(likely or worded or layout.all)[0].index + 1}."
        )
    if len(layout.all) > 1:
        layout.notes.append(
            f"No column has a usual heading for a description, so it was taken from {_list(guesses)}. "
            f"{flag} chooses another."
        )
    elif guesses[0].heading and not headings.is_known(guesses[0].heading):
        layout.notes.append(
            f"{quoted(guesses[0].heading)} was taken for a heading. If it is an entry, put the heading "
            "Description above it."
        )
    return guesses


def _name(layout: Layout, file: ListFile) -> Column | None:
    flag, free = file.flag("name"), layout.free()
    # The user may have made the names the ids too.
    if usual := _ranked([*free, *filter(None, [layout.id])], headings.name_rank):
        # A column headed "Company" may hold the numbers of another table's rows.
        usual = [column for column in usual if column.is_words and not column.is_keys] or usual
        usual = [column for column in usual if not column.matches_addresses] or usual
        _refuse_twins(
            [s for s in usual if s.label.casefold() == usual[0].label.casefold()], "name", flag, file
        )
        return usual[0]
    short = [s for s in free if not s.is_prose and s.is_words and not s.matches_addresses]
    first = next((s for s in short if all(s.index < other.index for other in layout.descriptions[:1])), None)
    if first is None or not first.is_unique:
        return None
    if headings.is_known(first.heading) and headings.key(first.heading) != "product":
        return None
    layout.notes.append(f"The names were taken from {first}. {flag} chooses another.")
    return first
