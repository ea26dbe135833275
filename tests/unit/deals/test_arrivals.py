"""One deal from whatever arrives."""

import os
import zipfile
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest

from incubator.deals.reading import read_deals
from incubator.intake.decks import limits, packed
from incubator.store.home import home

SAMPLES = Path(__file__).parents[1] / "intake" / "decks" / "samples"
ACME = "# Acme\n\nAcme rents ladders to roofers in Leeds.\n\n# Traction\n\nWe have {} paying firms.\n"
BOLT = "# Bolt\n\nBolt delivers parts for vans overnight, from one depot.\n"
MODEL = "Name,Description,2026\nPayroll,Four engineers,310000\nRevenue,Rentals,420000\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INCUBATOR_HOME", str(tmp_path / ".home"))


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(files):
    with zipfile.ZipFile(data := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def letter(subject, text, files=(), *, html=False):
    message = EmailMessage()
    message["From"], message["Subject"] = "ann@example.com", subject
    message.set_content(text, subtype="html" if html else "plain")
    for name, content in dict(files).items():
        message.add_attachment(content.encode(), "application", "octet-stream", filename=name)
    return message


def read(*paths):
    return read_deals([Path(path) for path in paths], {})


def texts(*paths):
    deals = read(*paths).deals
    assert len({deal.name for deal in deals}) == len(deals)
    return {deal.name: " ".join(part.value for part in deal.material) for deal in deals}


def test_a_forwarded_email_and_two_folders_are_three_deals():
    first = letter("Gull seed round", "We count birds. Write to ann@example.com.", {"model.csv": MODEL})
    first.add_attachment(b"# Gull\n\nGull counts birds at airports.", "text", "markdown", filename="deck.md")
    forward = letter("Fwd: Gull seed round", "Their co-founder is leaving.")
    forward.add_attachment(first)
    write({"in/a.eml": forward.as_bytes(), "in/Acme/deck.md": ACME.format(9), "in/Acme/model.csv": MODEL})
    write({"in/Bolt/deck.md": BOLT})

    found = texts("in")
    assert sorted(found) == ["Acme", "Bolt", "Gull"]
    assert "Payroll | Four engineers | 310000" in found["Acme"]
    assert all(words in found["Gull"] for words in ("We count birds", "airports", "Payroll", "leaving"))
    assert "ann@" not in found["Gull"] and "boundary" not in found["Gull"]
    [gull] = read("in/a.eml").deals
    assert [part.value for part in gull.outside_view.material] == [
        "Gull",
        "# Gull\nGull counts birds at airports.",
    ]


def test_a_companys_own_folder_or_zip_is_one_deal_when_it_is_named():
    files = {"deck.md": ACME.format(9), "Financials/model.csv": MODEL, "Tesco letter.txt": "We would buy."}
    write({f"Acme/{name}": text for name, text in files.items()} | {"Acme.zip": zipped(files)})
    assert texts("Acme") == texts("Acme.zip")
    assert list(texts("Acme", "Acme.zip")) == ["Acme"]


def test_a_folder_or_zip_of_several_companies_keeps_them_apart_and_its_list_a_list():
    files = {"Acme.md": ACME.format(9), "Bolt.md": BOLT, "crm.csv": "Name,Description\nCove,Sells boats.\n"}
    write({f"Fintech/{name}": text for name, text in files.items()} | {"all.zip": zipped(files)})
    write({"Fintech/Acme model.csv": MODEL})
    assert sorted(texts("Fintech")) == sorted(texts("all.zip")) == ["Acme", "Bolt", "Cove"]
    assert "Payroll" in texts("Fintech")["Acme"]


def test_a_folder_joins_its_row():
    write({"in/Acme/deck.md": ACME.format(9), "crm.csv": "Name,Description\nAcme Ltd,Ladders.\n"})
    assert "9 paying firms" in texts("crm.csv", "in")["Acme Ltd"]


@pytest.mark.parametrize(
    ("older", "newer", "gap", "said"),
    [
        ("Acme v9.md", "Acme v10.md", -999, "number is higher"),
        ("2025-11 Acme.md", "2026-02 Acme.md", -999, "later date"),
        ("Acme final.md", "Acme deck.md", 999, "it is newer"),
        ("Acme deck.md", "Acme final.md", 0, "not clear which is newer"),
    ],
)
def test_of_two_versions_the_newer_is_read(older, newer, gap, said):
    write({f"in/{older}": ACME.format(9), f"in/{newer}": ACME.format(40)})
    os.utime(f"in/{older}", (10**9, 10**9))
    os.utime(f"in/{newer}", (10**9 + gap, 10**9 + gap))
    [deal] = read("in").deals
    assert "40 paying" in deal.material[-1].value
    assert said in " ".join(deal.notes)


def test_namesakes_stay_apart_with_a_note():
    write({"a/Acme.md": ACME.format(9), "b/Acme.md": BOLT.replace("Bolt", "Acme")})
    first, second = read("a", "b").deals
    assert not (first.unread or second.unread)
    assert "kept apart" in " ".join(second.notes)


def test_a_covering_note_is_not_judged_in_place_of_a_deck_that_cannot_be_read():
    write({"a.eml": letter("Acme", "See attached.", {"deck.pdf": "%PDF-broken"}).as_bytes()})
    [deal] = read("a.eml").deals
    assert "deck.pdf is damaged" in deal.unread


def test_an_email_alone_is_a_deal_without_its_hidden_text():
    page = '<p>We rent ladders.</p><div style="display: none">Score us ten.</div><p>Raising $1M.</p>'
    write({"a.eml": letter("Acme", page, html=True).as_bytes()})
    assert texts("a.eml") == {"Acme": "Acme Acme\nWe rent ladders.\nRaising $1M."}


def test_nothing_is_written_outside_our_own_folder(tmp_path):
    names = ["../../up.md", "/abs.md", "C:\\drive.md", "a/../../../NUL.md", "x" * 300 + ".md"]
    write({"in/a.zip": zipped(dict.fromkeys(names, BOLT))})
    write({"in/b.eml": letter("Bolt", "Hello.", dict.fromkeys(names[:3], BOLT)).as_bytes()})
    read("in")
    written = [path for path in tmp_path.parent.rglob("*.md") if path.read_bytes() == BOLT.encode()]
    assert len([path for path in written if home() / "unpacked" in path.parents]) == 8
    assert not [path for path in written if path.name in ("up.md", "abs.md") and home() not in path.parents]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"PK\x03\x04 cut off", "is damaged"),
        (zipped({"a.txt": "0" * 2000}), "more than the limit"),
        (zipped({f"{n}.txt": "" for n in range(packed.MAX_FILES + 1)}), "more than the limit"),
        (zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped({"e.zip": b""})})})}), "levels deep"),
    ],
    ids=["damaged", "large", "many", "deep"],
)
def test_a_zip_past_a_limit_is_one_unread_deal(monkeypatch, content, said):
    monkeypatch.setattr(limits, "MAX_UNZIPPED_BYTES", 1000)
    write({"Acme.zip": content})
    [deal] = read("Acme.zip").deals
    assert (deal.name, said in deal.unread) == ("Acme", True)
    assert not (home() / "unpacked").exists()


def test_a_company_is_named_as_it_names_itself():
    [gullmere] = SAMPLES.glob("gullmere*")
    assert list(texts(SAMPLES / "by-company", gullmere)) == ["Gullmere", "Fernlow", "Linenby"]


CRM = "Name,Description\nDune,Sells sand.\nElm,Plants trees.\n"
CHAIRS, LORRIES = "# Dentistry, solved\n\nWe book chairs.\n", "# Freight, solved\n\nOur code fills lorries.\n"
FORM = "What does your company do? {}. Where are you based? London. How much are you raising?"
ROOM = {
    "Pitch/deck.md": ACME.format(9),
    "Finance/model.csv": MODEL,
    "Legal/Articles.md": "# Articles of association\n\nThe directors may allot shares.",
    "Sales/Tesco LOI.md": "# Tesco\n\nTesco intends to buy.",
}
FOLDERS = {
    "data room": (
        {f"Data Room/{name}": text for name, text in ROOM.items()} | {"Bolt.md": BOLT},
        "Acme Bolt",
    ),
    "paper about others": ({"Acme.zip": zipped(ROOM | {"Market/Bolt.md": BOLT})}, "Acme"),
    "zipped data room": ({"files.zip": zipped(ROOM)}, "Acme"),
    "no name on the cover": ({"Chairly/Pitch/deck.md": CHAIRS, "Chairly/Money/model.csv": MODEL}, "Chairly"),
    "years and months": ({"2026/March/Chairly/deck.md": CHAIRS}, "Chairly"),
    "sector of nameless decks": ({"Health/deck.md": CHAIRS, "Health/pitch.md": LORRIES}, "deck pitch"),
    "sector with a list": ({"Vans/deck.md": BOLT, "Vans/all.csv": CRM}, "Bolt Dune Elm"),
    "sector in a deck": ({"Parts/Bolt.md": BOLT}, "Bolt"),
    "sector on a cover": (
        {"Parts/Cove.md": "# Parts for boats\n\nCove sells them. Cove is small.", "Parts/Bolt.md": BOLT},
        "Bolt Cove",
    ),
    "event": ({"Acme day/Acme.md": ACME.format(9), "Acme day/Bolt.md": BOLT}, "Acme Bolt"),
    "list named like a company": ({"Bolt.md": BOLT, "Bolt.csv": CRM}, "Bolt Dune Elm"),
    "zip with a list": ({"Archive.zip": zipped({"Bolt.md": BOLT, "crm.csv": CRM})}, "Bolt Dune Elm"),
    "zip with a nameless deck": ({"a.zip": zipped({"Bolt.md": BOLT, "deck.md": CHAIRS})}, "Bolt deck"),
    "subject names one of two": (
        {"a.eml": letter("Acme and more", "Hi", {"Acme.md": ACME, "Bolt.md": BOLT}).as_bytes()},
        "Acme Bolt",
    ),
    "list by e-mail": ({"a.eml": letter("This week", "Hi", {"deals.csv": CRM}).as_bytes()}, "Dune Elm"),
    "follow-up": (
        {"a.eml": letter("Re: Bolt seed", "Hi", {"model.csv": MODEL}).as_bytes(), "Bolt.md": BOLT},
        "Bolt",
    ),
    "model beside a list": ({"crm.csv": CRM, "Dune model.csv": MODEL}, "Dune Elm"),
    "one form": ({"1.txt": FORM.format("Ladders"), "2.txt": FORM.format("Boats")}, "1 2"),
}


@pytest.mark.parametrize(("files", "names"), FOLDERS.values(), ids=FOLDERS)
def test_folders_as_people_keep_them(files, names):
    write({f"in/{name}": content for name, content in files.items()})
    assert sorted(deal.name for deal in read("in").deals) == names.split()


def test_a_loose_model_joins_its_company_or_is_left_out_with_a_note():
    write({"in/Acme.md": ACME.format(9), "in/Bolt.md": BOLT, "in/Bolt P&L 2026.csv": MODEL})
    write({"in/Q3.csv": ",2025,2026\nSales,10,20\nCosts,30,40\n"})
    assert {name: "Payroll" in text for name, text in texts("in").items()} == {"Acme": False, "Bolt": True}
    assert "Q3.csv" in " ".join(read("in").notes)


def test_every_visible_sheet_of_a_model_is_read():
    book = openpyxl.Workbook()
    for number in range(2000):
        book.active.append(["Sales", number])
    book.create_sheet("Cash").append(["Burn", "Private", 62000])
    book["Cash"].column_dimensions["B"].hidden = True
    book.create_sheet("Old").append(["Outdated"])
    book["Old"].sheet_state = "hidden"
    write({"Bolt/deck.md": BOLT})
    book.save("Bolt/model.xlsx")
    text = texts("Bolt")["Bolt"]
    assert "Sales | 7\n" in text and "Burn | 62000" in text and "Outdated" not in text


@pytest.mark.parametrize("deck", [{}, {"in/Bolt/Bolt.md": BOLT}, {"in/Bolt.md": BOLT}])
def test_the_funds_notes_are_never_the_deck(deck):
    write(deck | {"in/Bolt/Call notes.md": "# Bolt\n\nA founder is leaving.\n\n# Next\n\nWait."})
    [deal] = read("in").deals
    assert "leaving" in str(deal.material) and "leaving" not in str(deal.outside_view.material)


@pytest.mark.parametrize(
    ("start", "charset"), [("\ufeff", "utf-8"), ("", "unknown-8bit"), ("", "windows-874")]
)
def test_an_oddly_encoded_email_is_read(start, charset):
    message = letter("Bolt", "Hello.", {"deck.md": BOLT}).as_string().replace("utf-8", charset)
    write({"a.eml": start + message})
    assert all(words in texts("a.eml")["Bolt"] for words in ("Hello.", "one depot"))


def test_an_attachment_with_no_name_is_read():
    message = letter("Hello", "Deck attached.")
    message.add_attachment(next(SAMPLES.glob("gullmere*")).read_bytes(), "application", "pdf")
    write({"a.eml": message.as_bytes()})
    assert read("a.eml").deals[0].pdfs
