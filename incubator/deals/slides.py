"""With `--vision`, a model's transcript of each slide takes the place of the text that its PDF holds."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from incubator.deals.planted import without_planted
from incubator.deals.state import ScreenState, hash_of
from incubator.intake.decks.page import Span, page_from
from incubator.money.estimate import Planned
from incubator.prompts.loader import Mandate, Prompt, render
from incubator.providers.pictures import USUAL_TOKENS
from incubator.schemas.deals import Deal, Listing, Paid
from incubator.schemas.decks import BY_A_MODEL, BY_OCR, Pdf, mark, unmarked, without_brackets
from incubator.schemas.ideas import Detail
from incubator.schemas.settings import ProviderConfig, Settings
from incubator.schemas.steps import TRANSCRIPT

SLIDES_AT_ONCE = 8
"""Well within every vendor's limits on a request's pictures and bytes, and on the reply's length."""

_USUAL_SLIDE = "word " * 100
_MAY_ERR = mark("where a model read a slide from its picture, an odd word or figure may be its error")
_FIGURE = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)*(?: ?(?:%|[kmb](?![a-z])))?", re.IGNORECASE)
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))| ")
_MOST_FIGURES_NAMED = 8


class Batch(NamedTuple):
    """The slides of one call."""

    deal_id: str
    pdf: Pdf
    pages: range

    @property
    def labels(self) -> list[str]:
        return [self.pdf.labels[page - 1] for page in self.pages]

    @property
    def prompt(self) -> Prompt:
        """The prompt has no thesis or persona, so that nothing private can end in a quote."""
        return render(TRANSCRIPT.name, Mandate(), count=len(self.pages))

    def basis(self, seat: ProviderConfig) -> str:
        return hash_of(self.pdf.sha256, list(self.pages), seat.type, seat.model, vars(self.prompt))


def readers(settings: Settings) -> list[ProviderConfig]:
    """The seats that may be shown pictures, in the order in which they are tried."""
    return [seat for seat in settings.providers if settings.pipeline.vision and seat.type != "local"]


def batches(deals: Iterable[Deal]) -> Iterator[Batch]:
    """None for a deal that is unread for another reason than its pictures."""
    for deal in deals:
        for pdf in (pdf for pdf in deal.pdfs if deal.unread in (None, *pdf.notes)):
            pages = range(1, len(pdf.labels) + 1)
            for start in range(0, len(pages), SLIDES_AT_ONCE):
                yield Batch(deal.deal_id, pdf, pages[start : start + SLIDES_AT_ONCE])


def to_read(
    settings: Settings, deals: Iterable[Deal], own: Sequence[Paid], earlier: Sequence[Paid]
) -> tuple[list[Paid], list[Batch]]:
    """Earlier screens' transcripts that this one needs, and the batches left to buy.

    A deal that this screen has judged keeps the material that it was judged on.
    """
    judged = {paid.deal_id for paid in own if paid.judge}
    ours, theirs = _by_basis(own), _by_basis(earlier)
    wanted = batches(deal for deal in deals if readers(settings) and deal.deal_id not in judged)
    lacking = [(one, _answer(settings, one, theirs)) for one in wanted if not _answer(settings, one, ours)]
    return [paid for _, paid in lacking if paid], [batch for batch, paid in lacking if not paid]


def with_transcripts(settings: Settings, listings: Sequence[Listing], paid: Sequence[Paid]) -> list[Listing]:
    read = _by_basis(paid)

    def transcribed(deal: Deal) -> Deal:
        texts: dict[str, str] = {}
        for batch in batches([deal]):
            if found := _answer(settings, batch, read):
                texts |= zip(batch.labels, (slide["text"] for slide in found.answer["slides"]), strict=True)
        return as_transcribed(deal, texts)

    return [one.model_copy(update={"deal": transcribed(one.deal)}) if read else one for one in listings]


def _by_basis(paid: Iterable[Paid]) -> dict[str, Paid]:
    return {one.basis: one for one in paid if one.step == TRANSCRIPT.name and one.answer["slides"]}


def _answer(settings: Settings, batch: Batch, read: Mapping[str, Paid]) -> Paid | None:
    return next(filter(None, (read.get(batch.basis(seat)) for seat in readers(settings))), None)


def expected(state: ScreenState, waiting: Sequence[Batch]) -> ScreenState:
    """For the estimate: the state with a text of the usual length on each slide that is to be read."""
    unread = {batch.deal_id for batch in waiting}

    def filled(deal: Deal) -> Deal:
        slides = [Detail(label=label, value=_USUAL_SLIDE) for pdf in deal.pdfs for label in pdf.labels]
        longer = max(slides, deal.material, key=lambda parts: sum(len(part.value) for part in parts))
        return deal.model_copy(update={"material": longer, "unread": None})

    deals = [filled(deal) if deal.deal_id in unread else deal for deal in state.funnel.deals]
    return replace(state, funnel=replace(state.funnel, deals=deals))


def planned_transcripts(settings: Settings, waiting: Iterable[Batch]) -> Iterator[Planned]:
    for batch in waiting:
        step = replace(TRANSCRIPT, tokens=TRANSCRIPT.tokens * len(batch.pages))
        yield readers(settings)[0].name, step, USUAL_TOKENS * len(batch.pages)


def as_transcribed(deal: Deal, texts: Mapping[str, str]) -> Deal:
    """`texts` is by each slide's address. A slide without one keeps the text that its PDF holds."""
    if not any(text.strip() for text in texts.values()):
        return deal
    filed = {part.label: part for part in deal.material}
    slides, flags = [], []
    for label in (label for pdf in deal.pdfs for label in pdf.labels):
        own = [filed.pop(address) for address in (label, label + BY_OCR) if address in filed]
        if not (text := _presentable(texts.get(label, ""), deal, label, has_text=bool(own))):
            slides += own
            continue
        layer = " ".join(unmarked(part.value) for part in own if part.label == label)
        doubt = contradiction(text, layer, label)
        flags += [f"On {label}, {doubt}. Look at the slide."] if doubt else []
        slides.append(Detail(label=label + BY_A_MODEL, value=f"{text}\n{mark(doubt)}" if doubt else text))
    slides[-1:] = [Detail(label=last.label, value=f"{last.value}\n{_MAY_ERR}") for last in slides[-1:]]

    outdated = {note for pdf in deal.pdfs if texts.keys() >= set(pdf.labels) for note in pdf.notes}
    notes = [
        f"A model read {len(texts):,} of its {sum(len(pdf.labels) for pdf in deal.pdfs):,} slides from their "
        "pictures. Quotes from those are checked against that reading, and not against the deck.",
        *flags,
        *(note for note in deal.notes if not any(old in note for old in outdated)),
    ]
    # A deck that is read only in part would be judged as if it said little.
    unread = None if all(texts.keys() >= set(pdf.labels) for pdf in deal.pdfs) else deal.unread
    own_parts = [*(label for label in deal.from_deck if label in filed), *(part.label for part in slides)]
    changes = {"material": [*filed.values(), *slides], "from_deck": own_parts, "notes": notes}
    read = without_planted(deal.model_copy(update=changes | {"unread": unread, "as_filed": deal.company}))
    once = {passage.value: passage for passage in reversed(read.planted)}
    return read.model_copy(update={"planted": list(reversed(once.values()))})


def contradiction(transcript: str, layer: str, label: str = "") -> str:
    """Says so if each has a figure that the other lacks. One that only the model has may be in a picture."""
    read, written = _figures(transcript), _figures(layer)
    added = [read[key] for key in read if key not in written]
    # A model may leave out the slide's own number.
    lost = [written[key] for key in written if key not in read and key != label.rpartition(" ")[2]]
    if not (added and lost):
        return ""
    return f"the model read {_listed(added)}, but the PDF's own text has {_listed(lost)}"


def _figures(text: str) -> dict[str, str]:
    return {_THOUSANDS.sub("", figure).casefold(): figure for figure in _FIGURE.findall(text)}


def _listed(figures: Sequence[str]) -> str:
    return "; ".join(figures[:_MOST_FIGURES_NAMED]) + " and more" * (len(figures) > _MOST_FIGURES_NAMED)


def _presentable(transcript: str, deal: Deal, label: str, *, has_text: bool) -> str:
    """A transcript without contact details, or text that a model can make out and a person cannot."""
    text = shown = page_from([Span(without_brackets(transcript))], "slide", 1, 1).text
    for line in (line for part in deal.hidden if part.label == label for line in part.value.splitlines()):
        if len(words := re.findall(r"\w+", line)) > 1:
            spelling = r"\W+".join(words)
            shown = re.sub(rf"[^\w\s]?\b{spelling}\b[^\w\s]?", "", shown, flags=re.IGNORECASE)
    # All the words of a scan are hidden too, in the layer that makes it searchable.
    is_a_scan = not has_text and len(shown) < len(text) / 2
    return (text if is_a_scan else shown).strip()
