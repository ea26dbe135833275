"""Decides what each column is for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from incubator.intake import contacts, headings
from incubator.intake.grid import Row, listed, quoted
from incubator.intake.request import Request
from incubator.intake.sheet import Column, Use
from incubator.intake.source import Source, sample_columns


@dataclass
class Layout:
    all: list[Source]
    descriptions: list[Source] = field(default_factory=list)
    name: Source | None = None
    id: Source | None = None
    context: list[Source] = field(default_factory=list)
    withheld: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def columns(self) -> list[Column]:
        uses: dict[Source | None, Use] = {self.id: "id", self.name: "name"}
        uses |= dict.fromkeys(self.descriptions, "description")
        uses |= dict.fromkeys(self.context, "context")
        uses |= dict.fromkeys(self.withheld, "withheld")
        return [
            Column(number=source.index + 1, heading=source.label, use=uses.get(source, "empty"))
            for source in self.all
            if source.heading or source.sample
        ]


def lay_out(header: list[str], rows: list[Row], request: Request) -> Layout:
    layout = Layout(sample_columns(header, rows))
    if request.name_column:
        layout.name = _named(request.name_column, request.flag("name"), layout.all, request)
    if request.description_column:
        layout.descriptions = [
            _named(request.description_column, request.flag("description"), layout.all, request)
        ]
    if layout.name in layout.descriptions:
        raise request.refusal(f"cannot use {layout.name} as both name and description. Name two columns.")

    free = [
        source for source in layout.all if source.sample and source not in (layout.name, *layout.descriptions)
    ]
    layout.id = _best(free, headings.id_rank)
    free = [source for source in free if source is not layout.id]
    layout.withheld = [source for source in free if _holds_contacts(source)]
    free = [source for source in free if source not in layout.withheld]
    layout.descriptions = layout.descriptions or _descriptions(free, layout, request)
    free = [source for source in free if source not in layout.descriptions]
    layout.name = layout.name or _name(free, layout, request)
    for source in free:
        if source is not layout.name:
            (layout.withheld if _holds_people(source, layout.name) else layout.context).append(source)
    layout.withheld.sort(key=lambda source: source.index)
    return layout


def _named(wanted: str, flag: str, sources: list[Source], request: Request) -> Source:
    wanted = str(wanted).strip()
    found = [source for source in sources if source.heading == wanted]
    found = found or [s for s in sources if s.heading and headings.key(s.heading) == headings.key(wanted)]
    found = found or [source for source in sources if str(source.index + 1) == wanted]
    if len(found) > 1:
        raise request.refusal(f"has {_list(found)}. Give {flag} the number of the one you mean.")
    if not found:
        raise request.refusal(
            f"has no column {quoted(wanted)}. It has {_list(sources)}. Give {flag} one of these "
            "headings or numbers."
        )
    return found[0]


def _list(sources: list[Source]) -> str:
    return listed([str(source) for source in sources if source.heading or source.sample], 30)


def _ranked(sources: list[Source], rank: Callable[[str], int | None]) -> list[Source]:
    return sorted((s for s in sources if rank(s.heading) is not None), key=lambda s: rank(s.heading) or 0)


def _best(sources: list[Source], rank: Callable[[str], int | None]) -> Source | None:
    return next(iter(_ranked(sources, rank)), None)


def _holds_contacts(source: Source) -> bool:
    if headings.description_rank(source.heading) is not None or headings.asks_for_description(source.heading):
        return False
    # "What problem does it address?" has the word, but its answers are sentences.
    if headings.is_only_contact(source.heading) or (
        headings.is_contact(source.heading) and not source.mostly(_reads_as_sentence)
    ):
        # "Founders: 2" and "Mobile: yes" reach nobody.
        return not all(re.fullmatch(r"\d\d?|yes|no|true|false", v, re.IGNORECASE) for v in source.values)
    return headings.name_rank(source.heading) is None and source.mostly(contacts.is_contact_detail)


def _reads_as_sentence(value: str) -> bool:
    return sum(word.islower() for word in value.split()) >= 4 and not contacts.is_address(value)


def _holds_people(source: Source, name: Source | None) -> bool:
    if headings.name_rank(source.heading) == headings.PLAIN_NAME and name is not None:
        return True
    if not source.heading:
        return source.mostly(contacts.is_personal_name)
    return source.matches_addresses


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
    if blank := _best([s for s in layout.all if not s.sample], headings.description_rank):
        raise request.refusal(f"has nothing in {blank}. Fill it in, or name another column with {flag}.")

    prose = [source for source in worded if source.is_prose]
    likely = [source for source in worded if headings.asks_for_description(source.heading)]
    if not likely and (stand_ins := _ranked(prose, headings.stand_in_rank)):
        likely, guesses = stand_ins, stand_ins
    else:
        unnamed = [source for source in prose if headings.name_rank(source.heading) is None]
        likely = likely or unnamed or prose or [s for s in worded if len(free) == 1 and not s.heading]
        guesses = likely if len(likely) == 1 else []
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


def _name(free: list[Source], layout: Layout, request: Request) -> Source | None:
    flag = request.flag("name")
    usual = _ranked([source for source in free if source is not layout.name], headings.name_rank)
    if usual:
        usual = [source for source in usual if not source.matches_addresses] or usual
        _refuse_twins(
            [s for s in usual if s.label.casefold() == usual[0].label.casefold()], "name", flag, request
        )
        return usual[0]
    short = [s for s in free if not s.is_prose and s.is_words and not s.matches_addresses]
    first = next((s for s in short if s.index < layout.descriptions[0].index), None)
    if first is None or len(set(first.values)) < 0.9 * len(first.values):
        return None
    if headings.is_known(first.heading) and headings.key(first.heading) != "product":
        return None
    layout.notes.append(f"The names were taken from {first}. {flag} chooses another.")
    return first
