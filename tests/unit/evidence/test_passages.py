"""What a query may hold, and what becomes of a result."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incubator.evidence import deal_queries, idea_queries
from incubator.evidence.passages import MAX_PASSAGE_CHARACTERS, Result, may_be_a_namesake, passages_of

MATERIAL = (
    "Offcuts are waste. We match garment offcuts from factories with makers. Garment factories such as "
    "Northloom pay us $40k. Write to [e-mail] or see https://hemlark.example/private-room."
)
COMPANY = deal_queries("Hemlark, Inc.", MATERIAL, "https://www.hemlark.example/")[0]


def passages(*results):
    return passages_of(list(results), COMPANY, date(2026, 5, 1))


def test_queries_hold_a_name_and_a_few_ordinary_words():
    assert [(query.topic, query.text) for query in deal_queries("Hemlark", MATERIAL)] == [
        ("company", '"Hemlark" offcuts garment'),
        ("rivals", "offcuts garment factories waste startups competitors"),
        ("market", "offcuts garment factories waste market size"),
    ]
    assert idea_queries(MATERIAL) == deal_queries("Hemlark", MATERIAL)[1:]
    assert not {"northloom", "mail", "private", "room"} & {*COMPANY.trade_words}
    assert [query.text for query in deal_queries("!!g Hemlark a@b.example", "")] == ['"g Hemlark"']


@given(st.text(), st.text(), st.text())
def test_no_query_is_long_or_a_command(name, material, website):
    for query in deal_queries(name, material, website):
        assert len(query.text) < 400 and len(query.text.split()) <= 8
        assert not {"!", ":", "<"} & {*query.text}


@pytest.mark.parametrize(
    ("url", "text", "doubtful"),
    [
        ("https://news.example", "HEMLARK sells a garment maker's offcuts.", False),
        ("https://blog.hemlark.example/a", "We raised a round.", False),
        ("https://news.example", "Hemlark, the dental insurer, cut waste.", True),
        ("https://nothemlark.example", "Hemlark raised $90M.", True),
        ("https://news.example", "Hemlarkson buys garment offcuts.", True),
    ],
)
def test_a_name_alone_does_not_tie_a_page_to_the_company(url, text, doubtful):
    assert may_be_a_namesake(passages(Result(url, "", text))[0], COMPANY) == doubtful


def test_a_profile_on_a_shared_host_is_not_the_companys_site():
    assert deal_queries("Hemlark", MATERIAL, "directory.example/hemlark")[0].website is None


def test_only_web_links_are_kept_once_each_and_cannot_break_out():
    bad = ["javascript:alert(1)", "file:///a", "//a.example", "https://", "https://a.example@b.example", ""]
    good = ['https://a.example/x")<b>'] * 2 + [f"http://a.example/{n}" for n in range(9)]
    urls = [passage.url for passage in passages(*(Result(url, "", "Text") for url in bad + good))]
    assert urls == ["https://a.example/x%22%29%3Cb%3E", *good[2:6]]


def test_a_long_page_is_cut_to_where_it_speaks_of_the_company():
    fact = "Hemlark raised $2,000,000 to trade garment offcuts."
    [passage] = passages(Result("https://a.example", "", f"{'Menu ' * 900}{fact}\U000e0041 {'Legal ' * 900}"))
    assert f"{fact} Legal" in passage.text and len(passage.text) <= MAX_PASSAGE_CHARACTERS


@given(
    st.lists(st.sampled_from(["Hemlark", "$1,250,000", "garment", "a"]), min_size=1, max_size=9),
    st.integers(1, 300),
)
def test_a_passage_is_an_unbroken_stretch_of_whole_words(words, times):
    page = " ".join(words * times)
    [passage] = passages(Result("https://a.example", "", page))
    assert f" {passage.text} " in f" {page} " and len(passage.text) <= MAX_PASSAGE_CHARACTERS


@pytest.mark.parametrize(
    ("text", "day"), [("Wed, 04 Mar 2026 10:00:00 GMT", date(2026, 3, 4)), ("last week", None), ("", None)]
)
def test_a_date_is_read_or_left_unknown(text, day):
    assert passages(Result("https://a.example", "", "Text", text))[0].published == day
