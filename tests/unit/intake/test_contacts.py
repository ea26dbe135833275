"""Contact details stay out of the rows, and figures stay in."""

import pytest

from incubator.intake import read_rows
from incubator.intake.contacts import mask
from incubator.intake.headings import is_contact


@pytest.mark.parametrize(
    "number",
    [
        "+1 202 555 0143",
        "+1 (202) 555-0143",
        "+12025550143",
        "(202) 555-0143",
        "202-555-0143",
        "202.555.0143",
        "1-800-555-0143",
        "+44 (0)20 7946 0958",
        "020 7946 0958",
        "07700 900123",
        "07700900123",
        "0044 20 7946 0958",
        "+49 30 23125-123",
        "030/23125123",
        "(02) 5550 1234",
        "01 99 00 12 34",
        "01.99.00.12.34",
        "+34 600 000 123",
    ],
)
def test_phone_numbers_are_masked(number):
    assert mask(f"Ask on {number}. ARR is $1,200,000.") == "Ask on [phone]. ARR is $1,200,000."


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to deals+q3@mail.example.com.", "Write to [e-mail]."),
        ("<büro@example.com>", "<[e-mail]>"),
        ("deals [at] example [dot] com", "[e-mail]"),
        ("Tel: 2025550143, any time", "Tel: [phone], any time"),
        ("Phone 202 555 0143", "Phone [phone]"),
        ("Mobile: 98765 43210", "Mobile: [phone]"),
        ("WhatsApp 9876543210", "WhatsApp [phone]"),
        ("deals@example.com | 202 555 0143", "[e-mail] | [phone]"),
        ("202-555-0143x12", "[phone]x12"),
        ("call us at 555-0143", "call us at [phone]"),
        ("See https://uk.linkedin.com/in/example-1/ too", "See [profile] too"),
    ],
)
def test_other_details_are_masked(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Revenue 1200000000, or 1 200 000 000, or 1.200.000.000, or $1,200,000,000",
        "+1 200 000 this year, +12.500.000 next, +120 000 000 later",
        "+150% in 2023-2024, +0.123456789 and +12.34567891",
        "2024-03-14 10:30, 01.02.2024 10:30, 03/04/2024, 01-02-2024, 01/2023-06/2024, 01/02/24 10 30",
        "Tiers of 250-500-1000 seats; 2021 2022 2023; (2023) 500 000",
        "1 050 000 000 rows, pi 3.0141592653, company number 01234567, ISO 27001:2022",
        "https://example.com/logos/0123456789.png and the hash 0123456789ab",
        "500 seats @ $12.50, 10@5.00, follow @acme",
        "mobile 12 000 000 users, we call 1 200 000 customers",
        "ARR 450 975 2100",
        "Mobile phone 22.4 47.3 91.8 164.0",
        "Phone 120 340 560 900 and Tel 12 45 130 410",
        "Stores\n212 480 1150\nGrowth +12 +45 +130",
        "Margin 05.2 11.4 18.9 24.0, change +22.4 47.3 91.8 164.0",
    ],
)
def test_figures_are_left_alone(text):
    assert mask(text) == text


def test_headings_of_contact_details():
    contact = (
        "E-mail;Founder Email;emailAddress;Phone 2;Mobile;Tel.;LinkedIn;linkedin_url;Street;ZIP;Postal Code;"
        "HQ Address;Contact;Contact Name;First Name;last_name;Founders;Co-founder 2;CEO;Deal Owner;"
        "Referred by;founders.name;Point of contact;Your name;What's your name?;Who referred you?;"
        "Best number to reach you;team.first_name;Geschäftsführer;Telefonnummer;Телефон;Контактное лицо;"
        "联系人;联系电话;担当者;メールアドレス;住所"
    )
    other = (
        "Addressable market;Founder background;Number of founders;Mobile app;Last contact date;Web address;"
        "Team size;Team;Twitter followers;Country;Lead investor;What problem do you address?"
    )
    assert [heading for heading in contact.split(";") if not is_contact(heading)] == []
    assert [heading for heading in other.split(";") if is_contact(heading)] == []


def test_columns_are_withheld_by_their_values_too(tmp_path):
    (path := tmp_path / "ideas.csv").write_text(
        "Name;Company;Pitch;A;B;C;D;Who;Revenue;Notes\n"
        "Desk Alpha;Acme;Desk Alpha built it for bakeries;alpha@example.com;202-555-0143;"
        "linkedin.com/company/a;12 Sample Street, Exampleton;Night Alpha;2025550143;"
        "Met twice, write to a@example.com about the round\n"
        "Desk Beta;Brume;Audits invoices;beta@example.com;+44 20 7946 0958;linkedin.com/in/b;"
        "Musterstraße 5, Berlin;Night Beta;1200000000;Strong team\n",
        encoding="utf-8",
    )
    sheet = read_rows(path)
    assert sheet.headings("withheld") == ["Name", "A", "B", "C", "D", "Who"]
    first = sheet.rows[0]
    assert (first.name, first.description) == ("Acme", "[contact] built it for bakeries")
    assert [d.value for d in first.context] == ["2025550143", "Met twice, write to [e-mail] about the round"]
    assert "Contact details inside the text were masked in row 2." in sheet.notes


def test_a_name_that_owns_the_address_gives_way_to_the_title(tmp_path):
    (path := tmp_path / "ideas.csv").write_text(
        "Name,Title,Pitch,Email\nDesk Alpha,Acme,Repairs,alpha@example.com"
    )
    assert [(row.name, row.context) for row in read_rows(path).rows] == [("Acme", [])]


def test_answers_are_kept_though_their_question_has_a_contact_word(tmp_path):
    (path := tmp_path / "ideas.csv").write_text(
        "Pitch;What problem does your product address?;What is your office address?\n"
        "Repairs;Ovens break down in the night;Sample House, Exampleton"
    )
    assert read_rows(path).headings("withheld") == ["What is your office address?"]


@pytest.mark.parametrize("person", ["Desk van der Alpha", "Desk McAlpha", "Desk O'Alpha"])
def test_a_name_with_a_particle_is_masked(tmp_path, person):
    (path := tmp_path / "ideas.csv").write_text(f"Pitch,Founder\n{person} repairs ovens,{person}")
    assert read_rows(path).rows[0].description == "[contact] repairs ovens"
