"""The inbox, a deal's page, and what goes into the next screen."""

import csv
import os
import re
import zipfile
from io import BytesIO

import pytest
from lxml.html import fromstring

from incubator.config.fund import to_remember
from incubator.config.options import ScreenOptions
from incubator.deals.marks import record_mark
from incubator.errors import ConfigError
from incubator.intake.grid import MAX_BYTES
from incubator.report.screen import write_reports
from incubator.run.jobs.screen import ScreenJob
from incubator.run.opening import resolve
from incubator.schemas.ideas import Detail
from incubator.store.marks import read_marks
from incubator.store.uploads import uploads_in
from tests.support.decks import pdf, words
from tests.support.records import changed
from tests.support.records.screen import build_screen, with_hostile_text, with_outcome, write_screen

INBOX = "/workspace/deals"
HOSTILE = "\"'><script>alert(1)</script>{{ 7*7 }}"


def export(*names):
    rows = [f"{name},{name} sells software that files claims for carriers.,Keen" for name in names]
    return "\n".join(["Company,Description,Sector", *rows]).encode()


def deck(name):
    return pdf(words(name, size=40), words(f"{name} keeps {name}-grade ledgers for dental clinics in Leeds."))


def drop(web, name, content):
    return web.post(f"{INBOX}/uploads", params={"name": name}, content=content)


def next_screen(web, **given):
    return ScreenJob(resolve(ScreenOptions(out=web.here.out, **{"use_mock": True} | given)), lambda _: None)


def names_in(job):
    return sorted(listing.deal.name for listing in job.inputs.listings)


def listed(web, **asked):
    return fromstring(web.get(INBOX, params=asked).text).xpath("//article//h2/a/text()")


def address(record, place):
    return f"{INBOX}/{record.folder.name}/{record.outcomes[place].deal.deal_id}"


@pytest.fixture
def screened(web):
    record = changed(build_screen(web.here.out / "run_2", deals=60, simulated=True), previous_run_id="1")
    record = changed(record, outcomes=[changed(one, change="same") for one in record.outcomes])
    material = [*record.outcomes[20].deal.material, Detail(label="Industry", value="Aquaculture")]
    record = with_outcome(record, 20, deal={"material": material}, change="new")
    write_screen(record)
    return record


def test_with_nothing_screened_the_page_says_what_to_do(web):
    assert "Nothing is screened yet" in web.get(INBOX).text
    assert "add files under Deals" in web.post(f"{INBOX}/screen").text


def test_what_is_new_comes_first_and_all_can_be_found(web, screened):
    names = [one.deal.name for one in screened.outcomes]
    assert listed(web) + listed(web, skip=50) == [names[20], *names[:20], *names[21:]]
    assert listed(web, q="AQUAculture") == listed(web, show="new") == [names[20]]
    assert listed(web, verdict="unread") == names[-1:]
    web.post(address(screened, 3), data={"verdict": "meet", "note": "Zanzibar"})
    assert listed(web, show="meet") == listed(web, q="zanzibar") == [names[3]]
    assert names[3] not in listed(web, show="unmarked")


def test_a_mark_lands_on_the_company_shown(web, screened):
    """A later screen gives its id to another company, and a real one has that id too."""
    shown = screened.outcomes[0].deal
    other = {"name": "Zed", "source_id": "Z", "material": [Detail(label="name", value="Zed")]}
    write_screen(with_outcome(changed(screened, folder=web.here.out / "run_3"), 0, deal=other))
    write_screen(build_screen(web.here.out / "run_4", deals=60))

    answer = web.post(address(screened, 0), data={"verdict": "pass"})

    assert fromstring(answer.text).xpath("//button[@aria-pressed='true']/@value") == ["pass"]
    [mark] = read_marks(web.here.out, simulated=True)
    assert (mark.company, mark.verdict) == (shown.company, "pass")
    assert read_marks(web.here.out, simulated=False) == []
    assert listed(web, show="pass") == []


def test_a_verdict_and_a_note_leave_each_other_alone(web, screened):
    def after(**form):
        web.post(address(screened, 0), data=form)
        return [(mark.verdict, mark.note) for mark in read_marks(web.here.out, simulated=True)]

    record_mark(web.here.out, screened.outcomes[0].deal.deal_id, note="Two\nlines")
    assert (
        after(verdict="meet") == after(note="Two lines", shown_note="Two lines") == [("meet", "Two\nlines")]
    )
    assert after(note="Call Ann", shown_note="Two lines") == [("meet", "Call Ann")]
    assert after(verdict="clear") == after(note="x" * 2001) == [(None, "Call Ann")]
    assert after(shown_note="Call Ann") == [(None, "")]


def test_the_download_is_the_saved_table_with_todays_marks(web, screened):
    write_reports(screened)
    saved = list(csv.DictReader((screened.folder / "deals.csv").read_text("utf-8").splitlines()))
    web.post(address(screened, 1), data={"verdict": "meet"})
    saved[1]["mark"] = "meet"
    assert list(csv.DictReader(web.get(f"{INBOX}/run_2/deals.csv").text.splitlines())) == saved


def test_a_deals_page_has_its_analysis_and_prices_a_question(web, screened):
    page = web.get(address(screened, 0)).text
    assert "Both founders ran a claims desk" in page
    subject = re.search(r'name="subject" value="(.*?)"', page)[1]
    assert "Likely cost" in web.post("/workspace/ask", data={"subject": subject, "question": "Who?"}).text
    assert web.get(f"{INBOX}/run_2/absent").status_code == web.get(f"{INBOX}/%2e%2e/x").status_code == 404


def test_text_stays_text(web):
    record = with_hostile_text(build_screen(web.here.out / "run_1", deals=6, simulated=True), HOSTILE)
    write_screen(record)
    pages = [web.post(address(record, 0), data={"note": HOSTILE}), web.get(INBOX, params={"q": HOSTILE})]
    pages.append(drop(web, f"{HOSTILE}.pdf", b"no"))
    assert [page.text.count("<script>") for page in pages] == [0, 0, 0]


def test_uploads_join_every_screen_until_they_are_removed(web, tmp_path):
    (tmp_path / "own.csv").write_bytes(export("Hemlark"))
    for name in ("Brinwick", "Tarnmere"):
        assert drop(web, "deck.pdf", deck(name)).status_code == 204
    drop(web, "CRM.csv", export("Gone"))
    drop(web, "crm.csv", export("Coldtrail"))
    drop(web, "mail.eml", b"From: a@b.example\nSubject: Ossgate\n\nOssgate insures grain traders.")

    assert names_in(next_screen(web, paths="own.csv")) == [
        "Brinwick",
        "Coldtrail",
        "Hemlark",
        "Ossgate",
        "Tarnmere",
    ]
    assert "With 4 files from the workspace" in web.post(f"{INBOX}/screen").text
    for key in ["..", *fromstring(web.get(INBOX).text).xpath("//button[@name='key']/@value")]:
        web.post(f"{INBOX}/uploads/remove", data={"key": key})
    assert names_in(next_screen(web, paths="own.csv")) == ["Hemlark"]


@pytest.mark.parametrize(("age", "read"), [(-3600, "Uploaded"), (3600, "Configured")])
def test_of_two_exports_with_one_name_the_newer_is_read(web, tmp_path, age, read):
    (tmp_path / "pipeline.yaml").write_text("pipeline: {deals: [crm.csv]}")
    (own := tmp_path / "crm.csv").write_bytes(export("Configured"))
    os.utime(own, (own.stat().st_mtime + age,) * 2)
    drop(web, "crm.csv", export("Uploaded"))
    assert names_in(next_screen(web)) == [read]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("deck.pdf", b"%PDF-1.4 torn", "damaged"),
        ("all.zip", b"PK", "damaged"),
        ("old.ppt", b"x", "old.ppt"),
        ("crm.csv", b"", "empty"),
        ("", b"\0\1\2", "_"),
        ("big.csv", b"x" * 2000, "over the limit of 1 kB"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_not_kept(web, monkeypatch, name, content, cause):
    monkeypatch.setitem(MAX_BYTES, "ideas", 1000)
    answer = drop(web, name, iter([content]))
    said = fromstring(answer.text).xpath("string(//*[@role='alert'][not(@hidden)])")
    assert (answer.status_code, cause in said, str(web.here.out) in said) == (400, True, False), said
    assert list((web.here.out / "uploads").iterdir()) == []


@pytest.mark.parametrize("name", ["../../a.csv", "C:\\x\\..\\a.csv", "/tmp/a.csv", ".a.csv"])
def test_a_name_is_no_path(web, name):
    drop(web, name, export("Hemlark"))
    assert [path.name for path in uploads_in(web.here.out)] == ["a.csv"]


def test_an_upload_that_this_screen_cannot_read_does_not_stop_it(web, tmp_path):
    (tmp_path / "own.csv").write_bytes(export("Hemlark").replace(b"Sector", b"Gossip"))
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        archive.writestr("inner.csv", export("Inner"))
    drop(web, "crm.csv", export("Coldtrail"))
    drop(web, "lists.zip", packed.getvalue())
    job = next_screen(web, paths="own.csv", drop_column=["Gossip"])
    assert names_in(job) == ["Hemlark"]
    assert sum("was left out" in note for note in job.inputs.notes) == 2


def last_screen(web, **given):
    record = build_screen(web.here.out / "run_1", deals=3, simulated=given.get("use_mock", False))
    return record, to_remember(ScreenOptions(out=web.here.out, **given))


def test_the_last_screens_files_are_read_again_with_its_columns(web, tmp_path):
    (tmp_path / "own.csv").write_bytes(export("Hemlark"))
    (tmp_path / "thesis.md").write_text("Dull software.")
    given = {"paths": ["own.csv", "gone.pdf"], "thesis": "thesis.md", "drop_column": ["Sector"]}
    write_screen(*last_screen(web, use_mock=True, **given))
    job = next_screen(web)
    assert [part.label for part in job.inputs.listings[0].deal.material] == ["name", "description"]
    assert job.setup.settings.thesis == "Dull software."
    assert "gone.pdf, which the last screen read, is gone." in job.setup.notices


def test_what_stayed_on_this_machine_is_not_sent_to_a_vendor(web, tmp_path, monkeypatch):
    (tmp_path / "own.csv").write_bytes(export("Hemlark"))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    record, given = last_screen(web, paths="own.csv")
    write_screen(record, given)
    assert names_in(next_screen(web, use_mock=False)) == ["Hemlark"]
    seats = [changed(seat, type="local") for seat in record.manifest.settings.providers]
    settings = changed(record.manifest.settings, providers=seats)
    write_screen(changed(record, manifest=changed(record.manifest, settings=settings)), given)
    with pytest.raises(ConfigError, match="Name the deals"):
        next_screen(web, use_mock=False)


def test_the_thesis_and_criteria_are_typed_unless_the_config_names_them(web, tmp_path):
    drop(web, "crm.csv", export("Hemlark"))
    must = ["Based in: the US, Canada or the United Kingdom", "Based in: the US, Canada or the United States"]
    form = {"thesis": "Dull software.", "must": "\r\n".join(must), "exclude": "Sells weapons"}
    web.post(f"{INBOX}/criteria", data=form | {"weight": [50, 25, 0, 25, 10]})
    assert "every weight is 0" in web.post(f"{INBOX}/criteria", data={"weight": [0] * 5}).text

    settings = next_screen(web).setup.settings
    assert (settings.thesis, list(settings.criteria.rules.values())) == (
        "Dull software.",
        [*must, "Sells weapons"],
    )
    assert [line.weight for line in settings.criteria.scorecard.values()] == [50, 25, 0, 25, 10]
    shown = fromstring(web.get(f"{INBOX}/criteria").text)
    assert shown.xpath("//textarea/text()") == ["Dull software.", "\n".join(must), "Sells weapons"]

    (tmp_path / "own.md").write_text("Robots.")
    (tmp_path / "pipeline.yaml").write_text("pipeline: {thesis: own.md}")
    assert next_screen(web).setup.settings.thesis == "Robots."
    assert "own.md is used, and not the thesis typed" in web.post(f"{INBOX}/screen").text
