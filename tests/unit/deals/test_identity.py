from codecs import BOM_UTF8
from datetime import UTC, datetime
from random import Random

import pytest

from incubator.deals.identity import deal_of_row, new_deal, recognised, with_unique_ids, without_our_facts
from incubator.deals.marks import marks_on
from incubator.errors import ConfigError
from incubator.schemas.deals import Mark
from incubator.schemas.ideas import SourceRow
from incubator.store.marks import add_mark, read_marks
from tests.support.deals import deal


def deals(*rows):
    made = [
        SourceRow(row=n, source_id=id, name=name, description=text)
        for n, (id, name, text) in enumerate(rows, 2)
    ]
    return with_unique_ids([deal_of_row(row, "crm.csv, row") for row in made])


ANVILS, PAYROLL = "Forges anvils for farriers.", "Payroll software for dentists."


def mark_of(marked, **fields):
    fields = {"verdict": "pass", "note": "Fraud.", "marked_at": datetime.now(UTC)} | fields
    return Mark(subject_id=marked.deal_id, name=marked.name, company=marked.company, **fields)


def next_night(marked, tonight):
    """Which of tonight's deals are taken for the marked one, which get its mark, and the doubts."""
    tonight = recognised(tonight, [marked.company])
    marks, doubts = marks_on([one.company for one in tonight], [mark_of(marked)])
    ids = [one.deal_id for one in tonight]
    return [one == marked.deal_id for one in ids], [one in marks for one in ids], len(doubts)


@pytest.mark.parametrize(
    ("monday", "tuesday", "is_same"),
    [
        (("7", "Acme", ANVILS), ("7", "ACME, Inc.", PAYROLL), True),
        (("7", "Acme", ANVILS), ("7", "Renamed", ANVILS), True),
        (("7", "Acme", ANVILS), ("X-9", "Acme", ANVILS), True),
        (("7", "Acme", ANVILS), ("X-9", "Acme", f"{ANVILS} Now in Canada."), True),
        ((None, "Acme", ANVILS), ("7", "Acme Ltd", "Forges anvils and tongs for rural farriers."), True),
        ((None, None, ANVILS), (None, None, "forges  anvils for farriers"), True),
        (("7", None, ANVILS), ("7", None, f"{ANVILS} Now in Canada."), True),
        (("7", "Acme", ANVILS), ("7", "Bolt", PAYROLL), False),
        (("7", "Acme", ANVILS), ("7", "Bolt", "Forges anvils for smiths."), False),
        (("7", None, ANVILS), ("7", None, PAYROLL), False),
        (("7", "Acme", ANVILS), ("8", "Acme", PAYROLL), False),
        ((None, "Acme", ANVILS), (None, "Acme", PAYROLL), False),
        (
            (None, "Acme", "Acme is a platform for vets."),
            (None, "Acme", "Acme is a platform for ships."),
            False,
        ),
        ((None, "Acme", ANVILS), (None, "Bolt", ANVILS), False),
    ],
)
def test_a_mark_follows_its_company_and_a_doubt_is_reported(monday, tuesday, is_same):
    assert next_night(deals(monday)[0], deals(tuesday)) == ([is_same], [is_same], 0 if is_same else 1)


def test_a_mark_stays_with_its_company_beside_a_namesake_or_the_heir_of_its_id():
    for first in (("7", "Bolt", PAYROLL), (None, "Acme", PAYROLL)):
        found = next_night(deals(("7", "Acme", ANVILS))[0], deals(first, (None, "Acme", ANVILS)))
        assert found == ([False, True], [False, True], 0)


def test_a_marked_deck_keeps_its_mark_when_a_row_joins_it():
    slides = {"slide 1": "We repair wooden boats at their moorings."}
    alone = deal("pitch final", **slides)
    joined = deal("Quillon", description=PAYROLL, **slides).model_copy(update={"source_id": "7"})
    assert next_night(alone, [joined]) == next_night(joined, [alone]) == ([True], [True], 0)
    # The row may have been screened before, under an id of its own.
    assert marks_on([joined.company], [mark_of(alone)])[0].keys() == {"Quillon"}


def test_a_word_on_the_doubted_deal_ends_the_doubt():
    [marked] = deals((None, "Acme", ANVILS))
    [namesake] = recognised(deals((None, "Acme", PAYROLL)), [marked.company])
    cleared = mark_of(namesake, verdict=None, note="")
    assert marks_on([namesake.company], [mark_of(marked), cleared]) == ({}, [])


def test_marks_survive_an_editor_and_a_simulated_one_is_never_real(tmp_path):
    real, simulated = mark_of(deal()), mark_of(deal(), simulated=True, verdict="meet")
    add_mark(tmp_path, real)
    add_mark(tmp_path, simulated)
    saved = (file := tmp_path / "marks.jsonl").read_bytes()
    file.write_bytes(BOM_UTF8 + saved.replace(b"\n", b"\r\n") + b'{"version":2,"sub')
    assert [read_marks(tmp_path, simulated=kind) for kind in (False, True)] == [[real], [simulated]]
    for broken in (saved.replace(b'"pass"', b"pass"), saved.decode().encode("utf-16")):
        file.write_bytes(broken)
        with pytest.raises(ConfigError, match="line 1 of"):
            read_marks(tmp_path, simulated=False)


def test_facts_that_come_back_from_a_crm_are_left_out_and_the_funds_own_stay():
    own = {"description": "Seed stage, in Leeds. $1M ARR.", "Stage": "Seed"}
    known = [deal(**own).company]
    for added, kept in [
        ({"stage": "Seed stage", "AI Location": "in Leeds", "Revenue": "Seed … $1M ARR"}, {}),
        ({"Growth": "20% a month"}, {"Growth": "20% a month"}),
    ]:
        assert without_our_facts([deal(**own, **added)], known) == [deal(**own, **kept)]
    recased = [deal(description=own["description"], STAGE="Seed")]
    assert without_our_facts(recased, known) == recased


def test_a_fact_that_its_company_has_since_changed_is_left_out_with_a_note():
    known = [deal(name, description="$1M ARR.").company for name in "ABC"]
    tonight = [
        deal(name, description=f"${n}M ARR.", revenue="$1M ARR") for name, n in zip("ABC", "112", strict=True)
    ]
    shown = without_our_facts(tonight, known)
    assert [(len(one.material), len(one.notes)) for one in shown] == [(2, 0), (2, 0), (2, 1)]


def test_a_deal_with_no_name_is_called_by_its_words():
    assert deals((None, None, "Tools for vets."))[0].name == "Tools for vets."


def test_a_company_listed_twice_is_read_once_at_its_fullest():
    short, full = deals(("7", "Acme", "Short."), ("7", "Acme", "Much longer."))
    assert (short.unread, full.unread) == ("Listed twice: see crm.csv, row 3.", None)
    assert full.deal_id == deals(("7", "Acme", "Short."))[0].deal_id


def test_namesakes_are_both_read_with_a_note():
    both = deals((None, "Acme", "Anvils."), (None, "Acme", "Payroll."))
    assert [(deal.unread, len(deal.notes)) for deal in both] == [(None, 1)] * 2


def test_ids_are_unique_and_what_is_read_does_not_depend_on_the_order():
    random = Random(0)
    for _ in range(100):
        rows = [
            tuple(map(random.choice, ([None, "1", "2"], [None, "A", "B"], ["x", "yy"]))) for _ in range(8)
        ]
        one, other = deals(*rows), deals(*random.sample(rows, 8))
        assert len({deal.deal_id for deal in one}) == 8
        read = [{deal.deal_id: deal.material for deal in both if not deal.unread} for both in (one, other)]
        assert read[0] == read[1]


def test_a_skipped_row_is_a_deal_too():
    skipped = with_unique_ids(
        [new_deal(None, None, f"row {n}", [], unread="No description.") for n in (2, 3)]
    )
    assert [(deal.name, deal.unread) for deal in skipped] == [(f"row {n}", "No description.") for n in (2, 3)]


def test_a_fact_that_is_out_of_date_is_known_by_the_facts_that_came_back_with_it():
    known = [deal(description="Seed, in Leeds. $1M ARR.").company]
    tonight = deal(description="Seed, in Leeds. $2M ARR.", stage="Seed", location="Leeds", revenue="$1M ARR")
    [shown] = without_our_facts([tonight], known)
    assert "$1M" not in str(shown.material) and '"revenue"' in shown.notes[0]
