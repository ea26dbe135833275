"""A file becomes a deck, or says why not, through the child process and the cache."""

import json
import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from PIL import Image

from incubator.errors import ConfigError
from incubator.intake import read_thesis
from incubator.intake.decks import decks_in, files_in, limits, read_deck, slide_pictures
from incubator.intake.decks.child import read_pages
from incubator.intake.decks.deck import CACHE_VERSION, INSTALL_OCR
from incubator.intake.decks.limits import Unreadable
from incubator.schemas.decks import MARK, unmarked
from tests.support import decks
from tests.support.decks import SECRET, SEEN, pdf, saved, words

EXAMPLES = Path(__file__).parents[4] / "examples"
OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(500)
UNREAD_PICTURE = "⟦a picture, chart or logo here was not read⟧"
PASSWORD = f"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>"


@pytest.fixture
def read(tmp_path):
    def read(data, name="Hemlark deck v3.pdf", **options):
        (tmp_path / name).write_bytes(data)
        return read_deck(tmp_path / name, cache=tmp_path / "cache", **options)

    return read


def parts(deck):
    return {part.label: part.value for part in deck.parts}


def scan(*more_pages):
    return pdf(decks.WHOLE_PAGE_IMAGE, *more_pages, image=decks.picture(SEEN))


def test_slides_keep_their_numbers_and_what_is_left_out_is_said(read):
    file, told = decks.slides("One", "Two", "Three"), []
    file.slides[1].element.set("show", "0")
    file.slides[0].notes_slide.notes_text_frame.text = "Do not mention churn"
    decks.text_box(file.slides[2], colour="FFFFFF")
    deck = read(saved(file), "Hemlark deck v3.pptx", progress=lambda *step: told.append(step))
    assert (deck.name, deck.unread, parts(deck)) == ("Hemlark", None, {"slide 1": "One", "slide 3": "Three"})
    assert [(found.label, found.value) for found in deck.hidden] == [("slide 3", SECRET)]
    assert deck.notes == [
        "Text that a person cannot see was left out: slide 3.",
        "Hidden slides were left out: slide 2.",
        "Speaker notes were left out: slide 1.",
    ]
    assert told == [(1, 3), (2, 3), (3, 3)]


def test_prose_is_one_company(read):
    deck = read(f"# Hemlark\n<!-- {SECRET} -->\n{SEEN}\n## Team\nTwo, at a@b.example".encode(), "Hemlark.md")
    assert parts(deck) == {"section 1": f"# Hemlark\n{SEEN}", "section 2": "## Team\nTwo, at [e-mail]"}
    assert deck.hidden[0].value == SECRET


def test_without_ocr_pictures_are_named_and_a_scan_is_unread(read):
    whole = read(scan(decks.WHOLE_PAGE_IMAGE + words("2")), ocr=False)
    assert not whole.parts and f"no text on slides 1-2. {INSTALL_OCR}" in whole.unread
    partly = read(scan(words(SEEN)), ocr=False)
    assert parts(partly) == {"slide 1": UNREAD_PICTURE, "slide 2": SEEN}
    assert partly.notes[0] == f"Unread, for want of OCR: slide 1. {INSTALL_OCR}"
    assert (whole.pdf.labels, partly.pdf.notes) == (["slide 1", "slide 2"], partly.notes)


@pytest.mark.slow
def test_a_scan_is_read_again_once_there_is_ocr(read):
    assert read(scan(), ocr=False).unread
    for deck in (read(scan()), read(scan(), ocr=False)):
        [part] = deck.parts
        assert (part.label, unmarked(part.value), deck.headline) == ("slide 1, by OCR", SEEN, SEEN)
        assert "OCR" in MARK.match(part.value)[0] and "Read by OCR" in deck.notes[0]


def test_the_same_bytes_are_read_once_in_each_version_of_the_cache(read, tmp_path):
    def pages_read(name):
        told = []
        deck = read(pdf(words(SEEN)), f"{name}.pdf", progress=lambda *step: told.append(step))
        assert (deck.name, parts(deck)) == (name, {"slide 1": SEEN})
        return len(told)

    assert (pages_read("Hemlark"), pages_read("Renamed")) == (1, 0)
    [entry] = (tmp_path / "cache").iterdir()
    for stale in (json.dumps({"version": CACHE_VERSION + 1, "pages": []}), "{"):
        entry.write_text(stale)
        assert pages_read("Hemlark") == 1


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf(words(SEEN), trailer=PASSWORD), "locked with a password"),
        (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        (OLD_OFFICE, "Save it as PDF"),
        (b"", "damaged"),
        (b"<html>Sign in to see this deck</html>", "damaged"),
        (pdf(*[""] * 301), "301 pages, and the limit is 300"),
    ],
    ids=["locked pdf", "locked office", "old office", "empty", "web page", "long"],
)
def test_a_file_that_cannot_be_read_says_why(data, reason):
    with pytest.raises(Unreadable, match=reason):
        list(read_pages(data, False))


def test_slides_are_drawn_whole_or_by_number(tmp_path):
    (path := tmp_path / "Hemlark.pdf").write_bytes(pdf(words(SEEN), "0 g 0 0 720 405 re f"))
    drawn = {number: Image.open(BytesIO(jpeg)) for number, jpeg in slide_pictures(path).items()}
    assert {n: (one.format, one.size, one.getpixel((5, 5))) for n, one in drawn.items()} == {
        1: ("JPEG", (1280, 720), (255, 255, 255)),
        2: ("JPEG", (1280, 720), (0, 0, 0)),
    }
    assert list(slide_pictures(path, [2, 9])) == [2]
    path.write_bytes(b"Sign in")
    with pytest.raises(ConfigError, match=r"Hemlark\.pdf is damaged"):
        slide_pictures(path)


def test_a_zip_bomb_is_not_unzipped(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNZIPPED_BYTES", 10**6)
    with ZipFile(tmp_path / "bomb.pptx", "w", ZIP_DEFLATED) as bomb:
        bomb.writestr("ppt/presentation.xml", bytes(10**6 + 1))
    with pytest.raises(Unreadable, match="unzips to more than the limit of 1 MB"):
        read_pages((tmp_path / "bomb.pptx").read_bytes(), False)


def test_a_failure_is_an_unread_deck(read, tmp_path):
    assert "Hemlark.pptx is damaged" in read(saved(decks.slides(SEEN))[:5000], "Hemlark.pptx").unread
    assert "is locked" in read(pdf(words(SEEN), trailer=PASSWORD)).unread
    assert "no text that a person could see" in read(pdf(words(SECRET, state="1 g"))).unread
    assert "does not exist" in read_deck(tmp_path / "gone.pdf").unread
    os.mkfifo(tmp_path / "pipe.pdf")
    assert "not an ordinary file" in read_deck(tmp_path / "pipe.pdf").unread


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("MAX_BYTES", 1000, "larger than the limit of 1 kB"),
        ("MAX_MEMORY_BYTES", 10**7, "limit of 0.01 GB of memory"),
        ("MAX_PAGE_SECONDS", 0.5, "a page that takes over 0.5 s"),
        ("MAX_DECK_SECONDS", 0, "takes over 0 minutes"),
    ],
)
def test_a_heavy_file_is_stopped_at_the_limit(read, tmp_path, monkeypatch, limit, value, reason):
    monkeypatch.setattr(limits, limit, value)
    assert reason in read(pdf(decks.WHOLE_PAGE_IMAGE * 50_000)).unread
    assert not (tmp_path / "cache").exists()


def test_a_script_with_no_main_guard_runs_once_and_reads_the_example(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import pathlib, sys\nfrom incubator.intake.decks import read_deck\n"
        "deck = read_deck(pathlib.Path(sys.argv[1]))\nprint(deck.name, len(deck.parts), deck.hidden)"
    )
    [example] = decks_in(files_in(EXAMPLES / "decks"))
    assert subprocess.check_output([sys.executable, script, example], text=True) == "Frostledger 7 []\n"


def test_a_folder_holds_decks_and_prose_but_not_tables_or_lock_files(tmp_path):
    wanted = {"a.PDF": "", "b/c.pptx": "", "d.txt": "Hemlark, of Leeds\n\nWe match offcuts.", "e.md": "# E"}
    others = {"~$c.pptx": "", ".git/f.md": "", "crm.csv": "", "crm.txt": "Name\tPitch\nHemlark\tOffcuts."}
    for name, text in (wanted | others).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert decks_in(files_in(tmp_path)) == [tmp_path / name for name in wanted]


def test_a_thesis_may_be_a_pdf_or_a_word_file(tmp_path):
    for form in ("pdf", "docx"):
        (path := tmp_path / f"thesis.{form}").write_bytes(decks.hiding(form, "tiny"))
        assert read_thesis(path) == SEEN
    path.write_bytes(OLD_OFFICE)
    with pytest.raises(ConfigError, match=r"thesis file cannot be used.*Save it as PDF"):
        read_thesis(path)
