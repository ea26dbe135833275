from random import Random

from incubator.deals.identity import deal_of_row, new_deal, with_unique_ids
from incubator.schemas.ideas import SourceRow


def deals(*rows):
    made = [
        SourceRow(row=n, source_id=id, name=name, description=text)
        for n, (id, name, text) in enumerate(rows, 2)
    ]
    return with_unique_ids([deal_of_row(row, "crm.csv, row") for row in made])


def test_a_deal_is_known_by_its_id_else_its_name_else_its_words():
    monday = deals(("7", "Acme", "Old."), (None, "Bolt, Inc.", "Old."), (None, None, "Tools for vets."))
    tuesday = deals((None, None, "Tools  for vets"), (None, "BOLT Inc", "New."), ("7", "Renamed", "New."))
    assert [deal.deal_id for deal in monday] == [deal.deal_id for deal in reversed(tuesday)]
    assert monday[2].name == "Tools for vets."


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
