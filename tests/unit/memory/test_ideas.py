"""Shortlists, nearest companies and the digest, with the simulated runs' embedder."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.memory import search
from incubator.memory.covered import LINE_LENGTH, covered_ground
from incubator.memory.embedding import WordEmbedder
from incubator.memory.search import SHORTLIST_LENGTH, CompanyIndex, IdeaMemory
from incubator.schemas.ideas import PastIdea, SourceRow


def idea(idea_id, summary, title=""):
    return PastIdea(run_id="run", idea_id=str(idea_id), title=title, summary=summary)


DENTAL = idea("dental", "insurance billing for dental clinics")
DENTAL_AGAIN = idea("dental-again", "dental clinic insurance billing, automated")
ROCKETS = idea("rockets", "methane engines for small rockets")


class Memory(IdeaMemory):
    def shortlist(self, idea, also=()):
        return self.shortlists([idea], also)[0]


@pytest.fixture
def remember(tmp_path):
    return lambda *past: Memory(WordEmbedder(), tmp_path, past)


def test_nearest_comes_first_and_far_ideas_are_left_out(remember):
    related = idea("vets", "insurance billing for veterinary hospitals")
    assert remember(related, ROCKETS, DENTAL).shortlist(DENTAL_AGAIN) == [DENTAL, related]


def test_shortlist_is_empty_when_nothing_is_near(remember):
    assert remember(ROCKETS).shortlist(DENTAL) == []
    assert remember().shortlist(DENTAL) == []
    assert remember(ROCKETS).shortlists([]) == []


def test_tonights_ideas_count_but_never_the_idea_itself(remember):
    assert remember(ROCKETS).shortlist(DENTAL, also=[DENTAL, DENTAL_AGAIN]) == [DENTAL_AGAIN]
    assert remember(DENTAL).shortlist(DENTAL) == []


def test_an_exact_copy_is_found_once_as_its_first_appearance(remember):
    copies = [idea(n, DENTAL.summary) for n in range(30)]
    assert remember(*copies).shortlist(DENTAL) == [copies[0]]
    assert remember().shortlist(DENTAL, also=[DENTAL, *copies]) == [copies[0]]
    assert remember().shortlists(copies[:3]) == [[], [copies[0]], [copies[0]]]


def test_a_batch_looks_only_backwards(remember):
    batch = [DENTAL, ROCKETS, DENTAL_AGAIN]
    assert remember().shortlists(batch) == [[], [], [DENTAL]]
    assert remember().shortlists(batch, also=batch) == [[], [], [DENTAL]]


def test_length_is_bounded_and_a_tie_goes_to_the_earlier_idea(remember):
    alike = [idea(n, DENTAL.summary + "!" * n) for n in range(1, 80)]
    assert remember(*alike).shortlist(DENTAL) == alike[:SHORTLIST_LENGTH]


def test_a_rare_shared_word_outweighs_one_that_the_whole_sector_uses(remember):
    sector = [idea(n, f"payroll {word}") for n, word in enumerate(["taxes", "loans", "audits", "cards"])]
    rare = idea("rare", "fisheries wages")
    assert remember(*sector, rare).shortlist(idea("new", "payroll fisheries"))[0] == rare


def test_a_batch_in_blocks_matches_one_idea_at_a_time(remember, monkeypatch):
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 700)
    ideas = [idea(n, f"a{n % 5} b{n % 7} c{n % 11} d{n}") for n in range(100)]
    memory, also, batch = remember(*ideas[:30]), ideas[30:40], ideas[40:]
    singly = [memory.shortlist(one, [*also, *batch[:n]]) for n, one in enumerate(batch)]
    assert all(singly)
    assert memory.shortlists(batch, also) == singly
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: memory.shortlists(batch, also), range(4))) == [singly] * 4


def test_a_large_batch_never_holds_every_pair(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 50_000)
    monkeypatch.setattr(search, "_POOL", 1)
    embedder = WordEmbedder()
    embedder.dimensions = 16
    batch = [idea(n, f"a{n} b{n}") for n in range(2500)]
    tracemalloc.start()
    try:
        IdeaMemory(embedder, tmp_path, []).shortlists(batch)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(batch) ** 2 * 4 / 2


@pytest.mark.parametrize("text", ["", "the", "🦷", "歯科医院の請求", "word " * 100_000], ids=range(5))
def test_any_text_matches_its_copy(remember, text):
    first = idea(1, text)
    assert remember(ROCKETS, first).shortlist(idea(2, text)) == [first]


def test_nearest_companies_keep_their_rows(tmp_path):
    rows = [
        SourceRow(row=2, name="Orbit", description=ROCKETS.summary),
        SourceRow(row=3, name="Paws", description="insurance billing for veterinary clinics"),
        SourceRow(row=4, description=DENTAL.summary),
        SourceRow(row=5, description=DENTAL.summary),
    ]
    index = CompanyIndex(WordEmbedder(), tmp_path, rows)
    reworded = DENTAL.summary.upper()
    near = index.nearest("", reworded)
    assert [found.company for found in near] == [rows[2], rows[3], rows[1]]
    assert near[0].similarity == 1 > near[2].similarity
    assert index.nearest("", reworded, count=1) == near[:1]
    assert index.nearest("Loom", "weaving lessons") == []
    assert CompanyIndex(WordEmbedder(), tmp_path, []).nearest("Loom", "weaving lessons") == []


def test_a_screened_company_is_not_its_own_competitor(tmp_path):
    rows = [
        SourceRow(row=2, name="MOLAR", description=f"{DENTAL.summary} in Ohio"),
        SourceRow(row=3, description=DENTAL.summary),
        SourceRow(row=4, name="Rival", description=DENTAL.summary),
    ]
    index = CompanyIndex(WordEmbedder(), tmp_path, rows)
    assert [found.company.name for found in index.nearest("Molar", DENTAL.summary, count=1)] == ["Rival"]
    assert len(index.nearest("Molar", DENTAL.summary)) == 1


def numbered(count):
    return [idea(n, "for retail chains", title=str(n)) for n in range(count)]


def numbers(lines):
    return [int(line.partition(":")[0]) for line in lines]


def test_digest_has_the_newest_ideas_and_a_spread_of_older_ones():
    shown = numbers(covered_ground(numbered(1000)))
    assert shown[:40] == list(range(999, 959, -1))
    assert len(shown) == 60
    assert {number // 100 for number in shown[40:]} == set(range(10))


@pytest.mark.parametrize(
    ("focus", "summary"),
    [("AI", "An AI tutor"), ("agriculture", "Agricultural drones"), ("物流", "中小企業の物流を支援")],
)
def test_digest_leads_with_the_sector_however_old(focus, summary):
    past = [idea("old", summary, title="Old"), idea("air", "air filters"), *numbered(500)]
    assert covered_ground(past, focus)[:2] == [f"Old: {summary}", "499: for retail chains"]


def test_digest_prefers_ideas_that_match_more_of_the_sector():
    past = [idea("both", "payments for retail", title="Both"), *numbered(100)]
    assert covered_ground(past, "retail payments")[0] == "Both: payments for retail"


def test_digest_shows_a_small_memory_whole_and_each_line_once():
    assert sorted(numbers(covered_ground(numbered(50) * 3, "retail"))) == list(range(50))


def test_digest_cuts_a_long_line_without_losing_text_that_has_no_spaces():
    [line] = covered_ground([idea(1, "請求" * 500, title="Seikyu")])
    assert line.startswith("Seikyu: " + "請求" * 50)
    assert line.endswith("…")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.text(), st.text()), max_size=12), st.text(), st.integers(0, 8))
def test_digest_is_bounded_for_any_text(texts, focus, limit):
    lines = covered_ground([idea(0, summary * 40, title) for title, summary in texts], focus, limit)
    assert len(set(lines)) == len(lines) <= limit
    assert all(0 < len(line) <= LINE_LENGTH and line.splitlines() == [line] for line in lines)


def test_digest_does_not_import_numpy():
    code = "import sys, incubator.memory.covered; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
