"""A quote from a PDF names its file, and shows its slide."""

import pytest

from incubator.intake.decks import read_deck
from incubator.report.outline import Point, Quote, Topic
from incubator.report.screen import slides
from incubator.report.screen.view import opening_of
from incubator.report.screen.write import write_reports
from incubator.schemas.deals import Deal
from incubator.schemas.ideas import Detail
from tests.support.browser import chromium, opened
from tests.support.decks import pdf, words
from tests.support.records.screen import build_screen, with_outcome


@pytest.fixture
def deck(tmp_path):
    path = tmp_path / "Hemlark & Co.pdf"
    path.write_bytes(pdf(*(words(f"{tmp_path.name} {n}") for n in range(1, 13))))
    return path, read_deck(path).pdf


def linked(source, *addresses):
    topic = Topic("", points=[Point("", quotes=[Quote("words", address) for address in addresses])])
    [topic] = slides.Slides().linked([topic], [source])
    return [(quote.source, quote.url.rpartition("-")[2]) for quote in topic.points[0].quotes]


def test_only_slides_that_were_drawn_from_the_same_file_are_shown(deck):
    path, source = deck
    assert linked(source, "slide 12, by OCR", "Stage") == [
        (f"{path.name}, slide 12, by OCR", "12"),
        ("Stage", ""),
    ]
    path.write_bytes(pdf(words("A newer deck")))
    assert [picture for _, picture in linked(source, "slide 12", "slide 1")] == ["12", ""]


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_DECKS"])
def test_past_a_limit_a_quote_only_names_its_file(deck, monkeypatch, limit):
    monkeypatch.setattr(slides, limit, 0)
    assert linked(deck[1], "slide 2") == [(f"{deck[0].name}, slide 2", "")]


def test_a_deal_does_not_open_with_our_marks():
    material = [
        Detail(label="slide 1", value="⟦a logo⟧"),
        Detail(label="slide 2", value="Offcuts\n⟦a chart⟧"),
    ]
    deal = Deal(deal_id="a", name="A", origin="", material=material)
    assert opening_of(deal, []) == Detail(label="slide 2", value="Offcuts")


@pytest.mark.slow
def test_a_click_shows_the_slide_in_a_page_that_stands_alone(deck, tmp_path):
    write_reports(with_outcome(build_screen(tmp_path / "run", deals=6), 0, deal={"pdfs": [deck[1]]}))
    alone = (tmp_path / "run" / "report.html").rename(tmp_path / "alone.html")
    with chromium() as browser, opened(browser, alone) as page:
        page.locator("#table summary").first.click()
        source, picture = page.locator("#table cite a:visible").first, page.locator(".slide:visible img")
        assert source.inner_text().startswith(f"{deck[0].name}, slide ") and not picture.count()
        source.evaluate("link => link.scrollIntoView({block: 'center'})")
        place = source.bounding_box()
        source.click()
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") == 1024
        picture.click()
        assert not picture.count() and source.bounding_box() == place
