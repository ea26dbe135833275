"""How well a folder of decks is read: `python -m benchmarks.decks FOLDER`. It needs the OCR extra."""

import argparse
import os
import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2 as pdfium

from incubator.intake.decks import decks_in, files_in, read_deck
from incubator.intake.decks.child import read_pages
from incubator.intake.decks.ocr import recognise
from incubator.intake.decks.page import Span, words_in
from incubator.intake.decks.pdf import look_at, render
from tests.support.decks import HIDINGS, SECRET, SEEN, hiding

SAMPLE = 25


def reading(paths: list[Path], cache: Path) -> None:
    for ocr in (False, True):
        pages, began = [], sum(os.times()[:4])
        decks = [
            read_deck(p, cache=cache, ocr=ocr, progress=lambda *_, to=pages: to.append(1)) for p in paths
        ]
        seconds = sum(os.times()[:4]) - began
        speed = f"{seconds / len(pages):.2f} CPU seconds a page over {len(pages)}" if pages else "all cached"
        read = sum(not deck.unread for deck in decks)
        print(f"{'With' if ocr else 'Without'} OCR: {read} of {len(decks)} decks read, {speed}", flush=True)


def planted() -> None:
    caught, tried = Counter(), Counter(form for form, _ in HIDINGS)
    for form, kind in HIDINGS:
        [page] = read_pages(hiding(form, kind), False)
        caught[form] += (page.text, page.hidden) == (SEEN, SECRET)
    print("Hidden kinds caught:", ", ".join(f"{form} {caught[form]} of {tried[form]}" for form in tried))


def against_ocr(paths: list[Path]) -> None:
    """OCR of the page as drawn is the second opinion: a dropped word that it finds was there to be seen."""
    documents = [pdfium.PdfDocument(path) for path in paths if path.suffix.lower() == ".pdf"]
    with_text, total, dropped, wrongly = [], 0, 0, 0
    for page in (page for document in documents for page in document):
        if not page.get_textpage().count_chars():
            continue
        drawn = render(page)
        runs = [span for word in look_at(page)[0] for span in word.spans]
        seen, hidden = count(runs), count(runs, seen=False)
        total, dropped = total + seen.total() + hidden.total(), dropped + hidden.total()
        if hidden:
            wrongly += (hidden & (count(recognise(drawn)) - seen)).total()
        if seen.total() >= 10:
            with_text.append((drawn, seen))
    print(
        f"Of {total:,} words in text layers, {dropped} were dropped. OCR sees {wrongly} of those", flush=True
    )
    sample = random.Random(0).sample(with_text, min(SAMPLE, len(with_text)))
    found = sum((seen & count(recognise(drawn))).total() for drawn, seen in sample)
    wanted = sum(seen.total() for _, seen in sample)
    print(f"OCR found {found:,} of {wanted:,} words ({found / max(wanted, 1):.1%}) on {len(sample)} pages")


def count(runs: list[Span], seen: bool = True) -> Counter[str]:
    return Counter(words_in(" ".join(run.text for run in runs if run.seen == seen)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="keep what is read here; cached decks are not timed")
    arguments = parser.parse_args()
    files = decks_in(files_in(arguments.folder))
    planted()
    with TemporaryDirectory() as scratch:
        reading(files, arguments.cache or Path(scratch))
    against_ocr(files)
