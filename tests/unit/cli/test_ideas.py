"""`incubator ideas`, and the example files."""

import json

import pytest

from incubator.errors import ConfigError
from incubator.intake import read_rows, read_thesis
from tests.support import ROOT
from tests.support.command import invoke
from tests.support.exports import CONTACT_TRACES, HTML_NAME, messy_export

EXAMPLES = ROOT / "examples"


def run(*arguments, charset="utf-8"):
    return invoke("ideas", *arguments, charset=charset)


def test_it_shows_how_the_file_is_read(tmp_path):
    messy_export(path := tmp_path / "export.csv")
    shown = run(path).stdout
    for part in (
        "200 ideas, 3 skipped",
        "cp1252, separated by semicolons, headings in row 4",
        "E-mail (7)",
        HTML_NAME,
    ):
        assert part in shown
    assert "180 more" in shown
    assert not [trace for trace in CONTACT_TRACES if trace in shown]


def test_json_holds_every_row(tmp_path):
    expected = messy_export(path := tmp_path / "export.csv", 30)
    printed = json.loads(run(path, "--json").stdout)
    assert printed["format_version"] == 1
    assert printed["rows"] == [row.model_dump() for row in expected]


def test_text_stays_text_in_any_terminal(tmp_path):
    (path := tmp_path / "ideas.csv").write_text("A,B\n[bold]Acme[/],\x1b]0;x\x07Repairs 漢", encoding="utf-8")
    shown = run(path, "--name-column", "A", "--description-column", "B", charset="cp1252").stdout
    assert "row 2: [bold]Acme[/]" in shown
    assert "Repairs ?" in shown
    assert "\x1b" not in shown


def test_columns_can_be_chosen(tmp_path):
    (path := tmp_path / "ideas.csv").write_text("Code,Pitch,Status,Memo,Aside\nk1,Repairs,Passed,Weak,Dull")
    flags = ["--id-column", "Code", "--keep-column", "Status", "--drop-column", "memo", "--drop-column", "5"]
    (row,) = json.loads(run(path, "--json", *flags).stdout)["rows"]
    assert (row["source_id"], row["context"]) == ("k1", [{"label": "Status", "value": "Passed"}])


def test_a_refusal_is_left_to_the_main_command(tmp_path):
    with pytest.raises(ConfigError):
        run(tmp_path / "missing.csv")


def test_the_examples_read_cleanly():
    sheet = read_rows(EXAMPLES / "ideas.csv")
    assert (len(sheet.rows), sheet.headings("withheld")) == (12, ["Contact email"])
    assert sheet.notes == sheet.routine_notes
    companies = read_rows(EXAMPLES / "companies.csv", kind="companies")
    assert (len(companies.rows), companies.headings("withheld")) == (8, ["Relationship"])
    assert "What we avoid" in read_thesis(EXAMPLES / "thesis.md")
