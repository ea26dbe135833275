"""Telling, on a resume, whether a user's file has changed."""

import pytest

from incubator.config.inputs import has_changed, read_companies, read_ideas, reread_companies
from incubator.config.options import Options
from incubator.schemas.settings import InputFile

PLAIN = "Id,Name,Pitch,Sector\n7,Acme,Repairs ovens,Food\n"
JUDGED = "Name,Pitch,Status\nAcme,Repairs ovens,Passed\n"
LEADS = "Lead ID,Name,Pitch\nL-1,Acme,Repairs ovens\n"
# As 7c87fc1 stored them.
RELEASED = {
    PLAIN: "90c31f22ee855dc76c4f7fcdcb53a7d33d2787ee366d00d670f7fee8fc1cfec5",
    LEADS: "64101433c4b4c41c8e321b28c1318a743daf8b21a65a821a18237061b68205b9",
    JUDGED: "ab3127e4d47d30aa22f6782b8bd1ed436ffc72d7639df161c0dcbe2368754099",
}


@pytest.mark.parametrize(
    ("then", "now", "changed"),
    [
        (PLAIN, PLAIN, "no"),
        (PLAIN, PLAIN.replace("ovens", "boats"), "yes"),
        (JUDGED, JUDGED, "perhaps"),
        (LEADS, LEADS, "perhaps"),
    ],
)
def test_a_file_that_the_release_read_differently_is_not_taken_for_changed(tmp_path, then, now, changed):
    (path := tmp_path / "companies.csv").write_text(now)
    stored = InputFile(path=str(path), sha256=RELEASED[then])
    assert has_changed(stored, reread_companies(stored)) == changed


def test_an_edit_is_a_change_and_a_new_save_or_reader_is_not(tmp_path):
    (path := tmp_path / "companies.csv").write_text(JUDGED)
    stored = read_companies(Options(companies=path)).file
    assert has_changed(stored.model_copy(update={"sha256": "other rows"}), reread_companies(stored)) == "no"
    assert has_changed(stored, read_companies(Options(companies=path, companies_name_column="3"))) == "yes"
    path.write_text(JUDGED.replace(",", ";"))
    assert has_changed(stored, reread_companies(stored)) == "no"
    path.write_text(JUDGED.replace("ovens", "boats"))
    assert has_changed(stored, reread_companies(stored)) == "yes"


def test_a_run_reads_and_remembers_the_chosen_columns(tmp_path):
    (path := tmp_path / "ideas.csv").write_text("Code,Pitch,Status,Memo\nk1,Repairs,Passed,Weak")
    read = read_ideas(Options(ideas=path, id_column="Code", keep_column=["Status"], drop_column=["Memo"]))
    assert (read.rows[0].source_id, [d.label for d in read.rows[0].context]) == ("k1", ["Status"])
    assert (read.file.keep_column, read.file.drop_column) == (["Status"], ["Memo"])
