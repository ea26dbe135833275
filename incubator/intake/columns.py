"""Decides what each column is for."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from incubator.intake import headings, privacy
from incubator.intake.grid import Row, listed, quoted
from incubator.intake.request import Request
from incubator.intake.sheet import Column, Use, Withheld
from incubator.intake.source import Source, sample_columns


@dataclass
class Layout:
    all: list[Source]
    descriptions: list[Source] = field(default_factory=list)
    name: Source | None = None
    id: Source | None = None
    context: list[Source] = field(default_factory=list)
    withheld: dict[Source, Withheld] = field(default_factory=dict)
    asked_for: list[Source] = field(default_factory=list)
    """Used at the user's word."""
    status: Source | None = None
    outcome: Source | None = None
    notes: list[str] = field(default_factory=list)

    def withheld_as(self, *kinds: Withheld) -> list[Source]:
        return [source for source in self.all if self.withheld.get(source) in kinds]

    def free(self) -> list[Source]:
        """The columns that hold something and have no use yet."""
        taken = {self.id, self.name, *self.descriptions, *self.withheld}
        return [source for source in self.all if source.sample and source not in taken]

    def columns(self) -> list[Column]:
        uses: dict[Source | None, Use] = {self.id: "id", self.name: "name"}
        uses |= dict.fromkeys(self.descriptions, "description")
        uses |= dict.fromkeys(self.context, "context")
        uses |= dict.fromkeys(self.withheld, "withheld")
        return [
            Column(
                number=s.index + 1,
                heading=s.label,
                use=uses.get(s, "empty"),
                withheld_as=self.withheld.get(s),
            )
            for s in self.all
            if s.heading or s.sample
        ]


def merge_branches(header: list[str], rows: list[Row], hidden: set[int], request: Request) -> list[str]:
    """A form that branches asks a question in each branch. Moves the answers into its first column."""
    chosen = {request.description_column, request.name_column, request.id_column, request.outcome_column}
    questions, notes = defaultdict(list), []
    for index, heading in enumerate(header):
        if heading and index + 1 not in hidden:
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


def lay_out(header: list[str], rows: list[Row], hidden: set[int], request: Request) -> Layout:
    """The user's word comes first, then what must be withheld, and the rest is open to guessing."""
    layout = _as_asked(sample_columns(header, rows, hidden), request)
    layout.id = layout.id or _id([source for source in layout.free() if source not in layout.asked_for])
    for source in layout.free():
        if source not in layout.asked_for and (kind := privacy.withheld_as(source)):
            layout.withheld[source] = kind
    layout.descriptions = layout.descriptions or _descriptions(layout.free(), layout, request)
    layout.name = layout.name or _name(layout, request)
    verdicts = layout.withheld_as("verdict")
    for source in layout.free():
        if source in layout.asked_for:
            continue
        if privacy.holds_people(source, beside_a_name=layout.name is not None):
            layout.withheld[source] = "contact"
        elif privacy.follows_verdict(source, verdicts, rows):
            layout.withheld[source] = "verdict"
    layout.context = layout.free()
    layout.status = privacy.status_column([s for s in layout.all if s.sample and s is not layout.outcome])
    return layout


def _as_asked(sources: list[Source], request: Request) -> Layout:
    def one(wanted: str | None, use: str) -> Source | None:
        found = _named(wanted, request.flag(use), sources, request) if wanted else []
        if len(found) > 1:
            raise request.refusal(
                f"has {_list(found)}. Give {request.flag(use)} the number of the one you mean."
            )
        return found[0] if found else None

    def every(wanted: Sequence[str], use: str) -> list[Source]:
        return [source for each in wanted for source in _named(each, request.flag(use), sources, request)]

    layout = Layout(sources, name=one(request.name_column, "name"), id=one(request.id_column, "id"))
    layout.descriptions = list(filter(None, [one(request.description_column, "description")]))
    layout.asked_for = [*every(request.keep_column, "keep"), *filter(None, [layout.id])]
    layout.withheld = dict.fromkeys(every(request.drop_column, "drop"), "dropped")
    layout.outcome = one(request.outcome_column, "outcome")
    if layout.outcome:
        layout.withheld[layout.outcome] = "verdict"
    if layout.name in layout.descriptions:
        raise request.refusal(f"cannot use {layout.name} as both name and description. Name two columns.")
    for source in (layout.name, *layout.descriptions, *layout.asked_for):
        if source in layout.withheld:
            raise request.refusal(f"cannot both use and withhold {source}. Name it in one flag only.")
    return layout


def _named(wanted: str, flag: str, sources: list[Source], request: Request) -> list[Source]:
    wanted = str(wanted).strip()
    found = [source for source in sources if source.heading == wanted != ""]
    found = found or [s for s in sources if s.heading and headings.key(s.heading) == headings.key(wanted)]
    found = found or [source for source in sources if str(source.index + 1) == wanted]
    if not found:
        raise request.refusal(
            f"has no column {quoted(wanted)}. It has {_list(sources)}. Give {flag} one of these "
            "headings or numbers."
        )
    return found


def _list(sources: list[Source]) -> str:
    return listed([str(source) for source in sources if source.heading or source.sample], 30)


def _ranked(sources: list[Source], rank: Callable[[str], int | None]) -> list[Source]:
    return sorted((s for s in sources if rank(s.heading) is not None), key=lambda s: rank(s.heading) or 0)


def _best(sources: list[Source], rank: Callable[[str], int | None]) -> Source | None:
    return next(iter(_ranked(sources, rank)), None)


def _id(free: list[Source]) -> Source | None:
    """An unfamiliar heading such as "Pipedrive ID" counts where it tells the rows apart."""
    others = (s for s in free if headings.words(s.heading)[-1:] == ("id",) and s.is_unique)
    return _best(free, headings.id_rank) or next((s for s in others if not privacy.is_foreign_id(s)), None)


def _refuse_twins(sources: list[Source], what: str, flag: str, request: Request) -> None:
    for source in sources:
        twins = [other for other in sources if other.label.casefold() == source.label.casefold()]
        if any(other.values != source.values for other in twins):
            raise request.refusal(
                f"has more than one column that could be the {what}: {_list(twins)}. Choose one by its "
                f"number, as in {flag} {source.index + 1}."
            )


def _descriptions(free: list[Source], layout: Layout, request: Request) -> list[Source]:
    flag = request.flag("description")
    worded = [source for source in free if source.is_words]
    if usual := _ranked(worded, headings.description_rank) or _ranked(free, headings.description_rank):
        _refuse_twins(usual, "description", flag, request)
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
        return [source for source in usual if source is not layout.name]
    blank = _best([s for s in layout.all if not s.sample], headings.description_rank)
    if blank and request.needs_description:
        raise request.refusal(f"has nothing in {blank}. Fill it in, or name another column with {flag}.")
    if hidden := _best(layout.withheld_as("hidden"), headings.description_rank):
        raise request.refusal(
            f"has its description in {hidden}, which is hidden. Unhide it, or name it with {flag}."
        )

    prose = [source for source in worded if source.is_prose]
    prose = [source for source in prose if not privacy.is_biography(source)] or prose
    likely = [source for source in worded if headings.asks_for_description(source.heading)]
    if not likely and (stand_ins := _ranked(prose, headings.stand_in_rank)):
        likely, guesses = stand_ins, stand_ins
    else:
        unnamed = [source for source in prose if headings.name_rank(source.heading) is None]
        likely = likely or unnamed or prose or [s for s in worded if len(free) == 1 and not s.heading]
        guesses = likely if len(likely) == 1 else []
    if not request.needs_description and (blank or not likely):
        return []
    if not guesses:
        why = f"{_list(likely)} could each be it" if likely else f"none of {_list(layout.all)} reads like one"
        raise request.refusal(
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


def _name(layout: Layout, request: Request) -> Source | None:
    flag, free = request.flag("name"), layout.free()
    # The user may have made the names the ids too.
    if usual := _ranked([*free, *filter(None, [layout.id])], headings.name_rank):
        # A column headed "Company" may hold the numbers of another table's rows.
        usual = [source for source in usual if source.is_words and not source.is_keys] or usual
        usual = [source for source in usual if not source.matches_addresses] or usual
        _refuse_twins(
            [s for s in usual if s.label.casefold() == usual[0].label.casefold()], "name", flag, request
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
