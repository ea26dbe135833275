import random

import pytest

from incubator.config.options import Options, ScreenOptions
from incubator.config.resolve import resolve_new
from incubator.errors import ConfigError
from incubator.intake.notes import LONGEST_PASSAGE, MAX_PASSAGES, read_notes
from incubator.schemas.ideas import Detail
from incubator.schemas.notes import share_that_fits

CALLS = """# Bakery

We throw away
forty loaves a day.

- Ovens fail at night.
- Write to ines@bakery.example or +44 20 7946 0958.

---
"""


def read(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_bytes(text if isinstance(text, bytes) else text.encode())
    notes = read_notes([folder])
    return {one.label: one.value for one in notes.passages}, notes.remarks


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_prose_is_addressed_by_paragraph_and_masked(tmp_path, encoding):
    assert read(tmp_path, calls_md=CALLS.replace("\n", "\r\n").encode(encoding)) == (
        {
            "calls.md, paragraph 1": "# Bakery\nWe throw away\nforty loaves a day.",
            "calls.md, paragraph 2": "- Ovens fail at night.",
            "calls.md, paragraph 3": "- Write to [e-mail] or [phone].",
        },
        [],
    )


def test_a_list_keeps_all_that_was_said_and_not_who_said_it(tmp_path):
    table = (
        "Name,Email,Complaint,What did you try?,Rating,Result\n"
        "Ines Faro,ines@bakery.example,Too slow,Ines Faro rang the depot all day,2,Paid\n"
        "Tom Reed,tom@shop.example,Wrong parts,We keep a second supplier for that,1,Declined\n"
    )
    passages, remarks = read(tmp_path, survey_csv=table, photo_png=b"\x89PNG")
    assert passages["survey.csv, row 2"] == (
        "Complaint: Too slow\nWhat did you try?: [contact] rang the depot all day\nRating: 2\nResult: Paid"
    )
    assert len(passages) == 2
    assert "photo.png" in remarks[0]
    assert 'Withheld as contact details: "Name" and "Email"' in remarks[1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a_json", '["Parts come a week late.", "Nobody answers the phone."]'),
        ("a_jsonl", '{"text": "Parts come a week late."}\n{"text": "Nobody answers the phone."}'),
        ("a_csv", "Parts come a week late.\nNobody answers the phone."),
    ],
)
def test_each_entry_of_a_plain_list_is_a_passage(tmp_path, name, text):
    first, second = read(tmp_path, **{name: text})[0].values()
    assert first.endswith("Parts come a week late.")
    assert second.endswith("Nobody answers the phone.")


def test_a_long_paragraph_is_cut_without_loss(tmp_path):
    chance = random.Random(1)
    for _ in range(30):
        text = "x" + "".join(
            chance.choices(["word ", "end. ", "line\nnext ", "y" * 900], [90, 5, 2, 1], k=900)
        )
        passages, _ = read(tmp_path, a_md=text)
        assert max(map(len, passages.values())) <= LONGEST_PASSAGE
        assert "".join("".join(passages.values()).split()) == "".join(text.split())


def test_files_of_one_name_are_told_apart_and_none_is_read_twice(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "calls.md").write_text(f"Said in {folder}.", encoding="utf-8")
    notes = read_notes([tmp_path / "a", tmp_path / "b", tmp_path / "a" / "calls.md"])
    assert [one.label for one in notes.passages] == ["calls.md, paragraph 1", "calls.md (2), paragraph 1"]


def test_the_limit_and_empty_notes_are_refused(tmp_path):
    assert len(read(tmp_path, a_md="It broke.\n\n" * MAX_PASSAGES)[0]) == MAX_PASSAGES
    with pytest.raises(ConfigError, match="more than 50,000 passages"):
        read(tmp_path, b_md="One more.")
    with pytest.raises(ConfigError, match="hold no text"):
        read(tmp_path, a_md=" \n", b_md="")
    with pytest.raises(ConfigError, match="does not exist"):
        read_notes([tmp_path / "calls.md"])


def test_dealing_fits_the_room_and_comes_round_to_every_passage():
    chance = random.Random(2)
    for count in (0, 1, 5, 60):
        passages = [Detail(label=str(n), value="x" * chance.randint(1, 90)) for n in range(count)]
        hands = [share_that_fits(passages, 300, turn) for turn in range(count + 1)]
        assert {one.label for hand in hands for one in hand} == {one.label for one in passages}
        for hand in hands:
            assert sum(len(one.label + one.value) for one in hand) <= 300
            assert len({one.label for one in hand}) == len(hand)
    assert hands[0][-1] not in hands[1]


def test_the_config_names_notes_and_a_language(tmp_path):
    (tmp_path / "calls.md").write_text(CALLS, encoding="utf-8")
    config = tmp_path / "pipeline.yaml"
    config.write_text("pipeline: {notes: calls.md, language: German}", encoding="utf-8")
    setup = resolve_new(Options(config=config, use_mock=True, out=tmp_path))
    assert (len(setup.notes), setup.settings.pipeline.language) == (3, "German")
    screen = resolve_new(ScreenOptions(config=config, use_mock=True, out=tmp_path, language="Polish"))
    assert (screen.notes, screen.settings.pipeline.language) == ([], "Polish")
