"""The CSVs, the memos and the terminal summary."""

import csv
import io
import re
import shlex
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from incubator.intake import read_rows
from incubator.report.notices import missing_by_cause
from incubator.report.pages import render
from incubator.report.places import Place, close_calls
from incubator.report.portfolio import summarise
from incubator.report.portfolio.memo import build_memo
from incubator.report.portfolio.view import RunView
from incubator.report.portfolio.write import portfolio_csv, write_reports
from incubator.schemas.plans import Citation
from incubator.schemas.ranking import Rankings, Standing
from incubator.schemas.run import Gap, RunRecord, VentureRecord
from incubator.store import layout
from incubator.store.reading import read_run
from tests.support.exports import messy_export
from tests.support.records import build_run, changed, unjudged, with_memory, with_text_everywhere, write_run
from tests.support.records.screen import PAGE, lookups

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = '=cmd|"x"!A1 <i> [bold]![a](http://x.test) *b*\x1b[2J\u202e\n\n# h\n| a |\n|---|\n```\n==='


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run_20260314"


def read_csv(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def portfolio_rows(record):
    return list(
        csv.DictReader(io.StringIO(portfolio_csv(RunView(record)).removeprefix("\ufeff"), newline=""))
    )


def memo_markdown(record, venture, links=True):
    view = RunView(record)
    memo = build_memo(view, next(one for one in view.entrants if one.venture.name == venture.name))
    return render("memo.md", memo=memo, notices=view.notices(), manifest=record.manifest, links=links)


def printed(record, **options):
    output = io.StringIO()
    summarise(record).print_to(
        Console(file=output, width=80, color_system=None, **{"force_terminal": False} | options)
    )
    return output.getvalue()


def inline_tokens(text):
    return [child for token in GFM.parse(text) for child in token.children or []]


def sections(text):
    """A memo's text under each second-level heading."""
    return dict(part.split("\n", 1) for part in text.split("\n## ")[1:])


def with_standings(record, *changes):
    standings = [changed(s, **c) for s, c in zip(record.rankings.portfolio.standings, changes, strict=True)]
    return changed(
        record, rankings=Rankings(portfolio=changed(record.rankings.portfolio, standings=standings))
    )


def test_the_portfolio_csv_keeps_the_contract_and_opens_in_excel(folder):
    record = read_run(write_run(build_run(folder, own_ideas=True, seed=3)))
    write_reports(record)

    raw = (folder / layout.PORTFOLIO_CSV).read_bytes()
    assert raw.startswith(
        b"\xef\xbb\xbfrank,founder,idea_id,elevator_pitch,investors_in,investors_total,avg_conviction,funding_ask,"
    )
    assert raw.count(b"\r\n") == raw.count(b"\n") == 5
    rows = read_csv(folder / layout.PORTFOLIO_CSV)
    assert [row["idea_id"] for row in rows] == [s.idea_id for s in record.rankings.portfolio.standings]
    for row in rows:
        venture = next(venture for venture in record.ventures if venture.founder == row["founder"])
        scores = [decision.conviction_score for decision in venture.decisions]
        assert int(row["investors_in"]) == sum(score >= 6 for score in scores)
        assert float(row["avg_conviction"]) == round(sum(scores) / 3, 2)
        assert (row["funding_ask"], row["simulated"]) == ("$1.5M", "no")
        source = venture.idea.source
        assert (row["source_id"], row["source_name"]) == (source.source_id, source.name)


def test_an_unjudged_venture_is_unranked_and_has_no_zeroes(folder):
    record = unjudged(build_run(folder), 0)
    *ranked, row = portfolio_rows(record)

    assert [other["rank"] for other in ranked] == ["1", "2", "3"]
    assert (row["founder"], row["status"]) == ("openai", "unranked")
    blank = ["rank", "investors_in", "investors_total", "avg_conviction", "score", "head_to_head_wins"]
    assert {row[column] for column in blank} == {""}
    assert "No investor judged it" in memo_markdown(record, record.ventures[0])
    assert "Unranked: Coldtrail" in printed(record)


def test_ties_and_close_calls_mark_both_sides(folder):
    record = with_standings(
        build_run(folder),
        {"rank": 1, "too_close_to_next": True},
        {"rank": 1, "too_close_to_next": False},
        {"too_close_to_next": False},
        {},
    )
    assert [row["too_close_to_call"] for row in portfolio_rows(record)] == ["yes", "yes", "no", "no"]
    assert [entrant.place.rank for entrant in RunView(record).entrants] == ["=1", "=1", "3", "4"]
    assert "2 ventures share" in RunView(record).headline()
    assert "Too close to call" in printed(record)


@pytest.mark.parametrize("close", [True, False])
def test_the_headline_claims_a_lead_only_when_there_is_one(folder, close):
    record = with_standings(build_run(folder), {"too_close_to_next": close}, {}, {}, {})
    assert ("too close to call" in RunView(record).headline()) == close


def test_every_state_of_a_run_is_reported(folder):
    whole = build_run(folder, status="failed", simulated=True)
    first = whole.ventures[0]
    states = [
        RunRecord(folder=folder, manifest=whole.manifest),
        changed(whole, ventures=[], rankings=Rankings(), feedback=[]),
        changed(whole, rankings=Rankings()),
        changed(whole, ventures=[VentureRecord(name="openai", founder="openai")]),
        unjudged(whole, 0, pitch=None, rounds=[], plans=[]),
        unjudged(whole, 0, pitch=None, rounds=[]),
        unjudged(whole, 0, pitch=None, rounds=[changed(first.rounds[0], reviews=[], deliberation=None)]),
    ]
    for record in states:
        write_reports(record)
        assert len(read_csv(folder / layout.PORTFOLIO_CSV)) == len(record.ventures)
        assert len(read_csv(folder / layout.SCREEN_CSV)) == len(record.ideas)
        memos = [folder / layout.memo(venture.name) for venture in record.ventures]
        texts = [path.read_text(encoding="utf-8") for path in [folder / layout.REPORT, *memos]]
        for text in [*texts, printed(record), printed(record, force_terminal=True)]:
            assert "Failed run." in text
            assert "Simulated run." in text
            assert "None" not in text.replace("None yet", "")
        for name in (layout.PORTFOLIO_CSV, layout.SCREEN_CSV):
            assert all(row["simulated"] == "yes" for row in read_csv(folder / name))


def test_a_run_cut_short_in_the_screen_opens_with_the_screen(folder):
    record = build_run(folder, own_ideas=True, status="partial")
    write_reports(changed(record, ventures=[VentureRecord(name="openai", founder="openai")]))
    page = (folder / layout.REPORT).read_text(encoding="utf-8")
    assert 'id="screen"' in page
    assert not [words for words in ("Venture openai", "went on as finalists") if words in page]


def test_a_large_screen_loses_no_row(folder):
    record = build_run(folder, ventures=30, ideas=600, own_ideas=True)
    write_reports(record)

    rows = read_csv(folder / layout.SCREEN_CSV)
    assert [int(row["rank"]) for row in rows] == list(range(1, 601))
    assert {row["idea_id"] for row in rows if row["finalist"] == "yes"} == {f"i{n:04}" for n in range(30)}
    page = (folder / layout.REPORT).read_text(encoding="utf-8")
    assert all(f"id {idea.source.source_id}<" in page for idea in record.ideas)
    assert page.count("Main doubt:") == 600
    assert len(list((folder / layout.MEMOS).glob("*.md"))) == 30
    assert "And 10 more ventures" in printed(record)


def test_a_memo_puts_each_opinion_where_it_belongs(folder):
    record = with_memory(build_run(folder, thesis="Dull software.", seed=3))
    text = memo_markdown(record, record.ventures[0])
    assert "Judged the same as “Frostclaim” from run 20260301" in text
    assert "**Chillwatch:** Sensors. *(row 41; id C-9; Stage: Seed" in sections(text)["Nearest companies"]

    venture = record.ventures[3]
    assert [(d.investor_provider, d.conviction_score) for d in venture.decisions] == [
        ("openai", 5),
        ("anthropic", 9),
        ("deepseek", 6),
    ]
    memo = sections(memo_markdown(record, venture))
    assert memo["The case for"].count("round 2") == 3
    assert all(one.rationale in memo["What the investors said"] for one in venture.decisions)
    assert "openai, investor" in memo["The case against"]
    assert "2 would invest and 1 passed. Conviction ran from 5 to 9." in memo["What the investors said"]
    assert memo["Terms"].count("offers") == 2
    assert memo["Thesis fit"].count("fits on sector") == 3
    assert memo["Risks the founder names"].lstrip().startswith("- **Critical:**")
    assert "| 1 | v0 | 6.3 | 5, 6, 8 | 1 of 3 | $2M |\n| 2 | v1 | 6.0 (-0.3) |" in memo["Round by round"]
    assert "**Pushed back on:** Market" in memo["Round by round"]
    assert "**Pricing:** v0: 15% of sums recovered  \n  v1: $1,000 a month" in memo["Round by round"]
    assert "  - Price a pilot.\n" in memo["Round by round"]


def test_the_short_memo_keeps_whole_answers_and_the_case_for_holds_no_risk(folder):
    record = build_run(folder, ventures=2, seed=3)
    long = "Shops lose days to this, e.g. in March, and would pay to be rid of it. " * 5
    weighed = "Good margins. The main risk is churn."
    first, second = record.ventures
    first = changed(
        first,
        pitch=changed(first.pitch, elevator_pitch=f"{long}No shop has been asked."),
        plans=[changed(first.plans[-1], problem=f"{long}All of this is assumed.", solution=long * 4)],
        decisions=[changed(d, decision="invest", rationale=weighed) for d in first.decisions],
    )
    record = changed(record, ventures=[first, second])
    write_reports(record)
    sheet = (folder / layout.sheet(first.name)).read_text(encoding="utf-8")
    assert "…" not in sheet
    for whole in (first.pitch.elevator_pitch, first.plans[-1].problem, "more in the full report"):
        assert whole in sheet
    assert weighed in sheet
    assert "main risk" not in sections(memo_markdown(record, first))["The case for"]


def test_a_real_company_s_memo_keeps_its_facts_apart_from_the_model_s(folder):
    record = build_run(folder, own_ideas=True)
    text = memo_markdown(record, record.ventures[0])
    memo = sections(text)
    assert list(memo)[2:4] == ["What you supplied", "The pitch"]
    assert "**Stage:** Pre-seed" in memo["What you supplied"]
    assert "The model's plan asks" in memo["Terms"]
    assert not [words for words in ("founder openai", "founder asks", "founder names") if words in text]


def test_both_memos_tell_a_sourced_figure_from_an_assumption(folder):
    record = build_run(folder, ventures=2)
    assert "Sources and assumptions" not in memo_markdown(record, record.ventures[0])

    first, second = record.ventures
    cited = [
        Citation(claim="Losses are $2B", quote="about $2 billion a year", source=PAGE.url),
        Citation(claim="A third lapse", source="https://unfound.example/"),
    ]
    first = changed(
        first, evidence=lookups("i0000"), plans=[changed(p, citations=cited) for p in first.plans]
    )
    write_reports(changed(record, ventures=[first, second]))
    text, sheet = ((folder / f"memos/memo_openai.{kind}").read_text("utf-8") for kind in ("md", "html"))

    assert [t.attrs["href"] for t in inline_tokens(text) if t.type == "link_open"] == [PAGE.url]
    assert re.findall('<a [^>]*href="([^"]*)"', sheet) == [PAGE.url]
    for memo in (text, sheet):
        said = " ".join(re.sub("<[^>]*>|[*:]", " ", memo).split())
        assert re.search(r"Sourced Losses are \$2B\W+about \$2 billion a year.*fetched 14 March 2026", said)
        assert "Assumption A third lapse" in said
        assert "Search failed What the web says of the market is not known." in said
        assert "not that it is true" in said
    assert "Permitwise" in text
    assert "Permitwise" not in sheet
    assert 'href="memos/memo_openai.html"' in (folder / layout.REPORT).read_text(encoding="utf-8")


def test_a_run_has_a_card_for_its_ranking_and_one_for_each_memo(folder):
    record = build_run(folder, ventures=2, simulated=True)
    top, *memos = summarise(record).cards("file:///report.html")
    assert top[:2] == ("portfolio", "Simulated. The ranking. [Open the report](file:///report.html)")
    assert memos == [
        (f"memo-{n}-{e.venture.name}", f"Simulated. {e.title}", memo_markdown(record, e.venture, links=False))
        for n, e in enumerate(RunView(record).entrants, 1)
    ]


def test_head_to_head_follows_the_venture_through_both_orders(folder):
    record = build_run(folder, ventures=2)
    winner = record.ventures[0].idea.idea_id
    steady = [changed(c, winner="A" if c.idea_a == winner else "B") for c in record.comparisons]
    first, second = (memo_markdown(changed(record, comparisons=steady), v) for v in record.ventures)
    assert "Won 4 of 4 against Permitwise" in first
    assert "Won 0 of 4 against Coldtrail" in second
    assert "order was swapped" not in first

    swayed = changed(record, comparisons=[changed(c, winner="A") for c in record.comparisons])
    assert "2 investors chose differently" in memo_markdown(swayed, record.ventures[0])


def test_a_memo_links_the_transcripts_that_exist(folder):
    record = with_memory(build_run(folder))
    keys = [
        *(
            "ideas_all_openai",
            "selection_all_openai",
            "repeat_check_i0000_anthropic",
            "feedback_i0000_gemini",
        ),
        *("plan_i0000_0_openai", "plan_i0000_1_openai", "review_i0000_2_gemini", "pitch_i0000_openai"),
        *("deliberation_i0000_1_deepseek", "decision_i0000_gemini", "comparison_i0001+i0000_gemini"),
    ]
    (folder / layout.TRANSCRIPTS).mkdir(parents=True)
    for key in keys:
        (folder / layout.transcript(key)).touch()
    write_reports(record)

    text = (folder / layout.memo("openai")).read_text(encoding="utf-8")
    links = {unquote(token.attrs["href"]) for token in inline_tokens(text) if token.type == "link_open"}
    assert links == {f"../transcripts/{key}.json" for key in keys}
    assert "transcript" not in memo_markdown(record, record.ventures[0], links=False)


def test_hostile_text_stays_text(folder):
    gaps = [Gap(what="a", why="b", idea_id="i0000")]
    record = with_memory(build_run(folder, own_ideas=True, status="partial", missing=gaps, warnings=["c"]))
    hostile = with_text_everywhere(record, HOSTILE)
    write_reports(hostile)

    def structure(run):
        tokens = GFM.parse(memo_markdown(run, run.ventures[0]))
        return [token.type for token in tokens]

    assert structure(hostile) == structure(with_text_everywhere(record, "harmless"))
    kinds = {token.type for token in inline_tokens(memo_markdown(hostile, hostile.ventures[0]))}
    assert not kinds & {"html_inline", "link_open", "image"}
    for name in (layout.PORTFOLIO_CSV, layout.SCREEN_CSV):
        cells = [value for row in read_csv(folder / name) for value in row.values() if "cmd" in value]
        assert {value[:5] for value in cells} == {"'=cmd"}
    for output in (printed(hostile), printed(hostile, force_terminal=True)):
        assert "[bold]" in output
        assert not {"\x1b", "\u202e"} & set(output)


def missing(step, why="No credit", calls=1, **fields):
    return Gap(what="words that no report reads", why=why, step=step, calls=calls, **fields)


def test_missing_calls_are_counted_by_step(folder):
    gaps = [missing("decision", "Stopped.", provider=seat) for seat in "abcd"]
    gaps += [missing("comparison", "Stopped.", calls=12, provider=seat) for seat in "ab"]
    held = {"decision": 8, "comparison": 0}
    record = build_run(folder, status="partial", stop_reason="Stopped.", missing=gaps, answers=held)
    write_reports(record)
    page = (folder / layout.REPORT).read_text(encoding="utf-8")
    for text in (page, printed(record), summarise(record).digest().body):
        assert "4 of 12 decisions and all 24 comparisons are missing." in text
        assert text.count("Stopped.") == 1

    uncounted = changed(record.manifest, missing=[*gaps, missing("comparison", "Stopped.", calls=0)])
    assert "4 of 12 decisions and 24 comparisons are" in printed(changed(record, manifest=uncounted))


def test_hundreds_of_gaps_are_grouped_by_cause(folder):
    gaps = [missing("pitch", f"HTTP {500 + n}") for n in range(20)]
    gaps += [missing("review", f"No credit (request req_{n:012x}1)") for n in range(500)]
    [notice] = RunView(build_run(folder, status="partial", missing=gaps)).notices()

    assert len(notice.lines) == 9
    assert re.match("No credit.*500 reviews", notice.lines[0])
    assert re.match("HTTP 500.*1 pitch is", notice.lines[1])
    assert "13 more" in notice.lines[-1]


def test_missing_work_names_a_seat_or_a_company_only_if_all_of_it_is_theirs():
    one = missing("deal_decision", provider="gemini", idea_id="d1")
    others = [changed(one, provider="openai"), changed(one, idea_id="d2"), Gap(what="a venture", why=one.why)]
    lines = [missing_by_cause([one, other], {"d1": "Acme"})[0] for other in others]
    assert [("gemini" in line, "Acme" in line, "a venture" in line) for line in lines] == [
        (False, True, False),
        (True, False, False),
        (True, True, True),
    ]


def test_only_a_note_of_something_lost_is_a_warning(folder, tmp_path):
    messy_export(path := tmp_path / "export.csv", rows=5)
    sheet = read_rows(path)
    notes = [*sheet.notes, "Skipped row 9: no description."]
    settings = build_run(folder, own_ideas=True).manifest.settings
    file = changed(settings.ideas_file, notes=notes, routine_notes=sheet.routine_notes)
    settings = changed(settings, ideas_file=file)
    record = build_run(folder, settings=settings, warnings=[f"export.csv: {note}" for note in notes])
    [notice] = RunView(record).notices()
    assert [line for line in notice.lines if "was read as" not in line] == [f"export.csv: {notes[-1]}"]
    write_reports(record)
    assert "Withheld as contact details" in (folder / layout.REPORT).read_text(encoding="utf-8")


def test_seats_that_share_a_model_are_named(folder):
    record = build_run(folder)
    assert RunView(record).notices() == []

    settings = record.manifest.settings
    models = ["big", "other", "Vendor/BIG", "small"]
    providers = [changed(seat, model=model) for seat, model in zip(settings.providers, models, strict=True)]
    [notice] = RunView(build_run(folder, settings=changed(settings, providers=providers))).notices()
    [line] = notice.lines
    assert "openai, deepseek" in line


@pytest.mark.parametrize("terminal", [True, False])
def test_the_terminal_leads_with_trouble_and_ends_with_the_remedy(tmp_path, terminal):
    folder = tmp_path / "a folder with spaces and a very long name" / "run_1"
    stop = {"stop_reason": "The budget ran out", "stopped_by": "budget"}
    record = build_run(folder, status="partial", cost_usd=None, **stop)
    lines = printed(record, force_terminal=terminal).splitlines()

    assert lines[0].startswith("Partial run. The budget ran out.")
    assert shlex.split(lines[-1].rpartition(": ")[2])[:5] == [
        "incubator",
        "run",
        "--resume",
        str(folder),
        "--budget",
    ]
    assert any("cost unknown" in line for line in lines)
    assert any("─" in line for line in lines) == terminal
    if terminal:
        assert max(map(len, lines[:-2])) <= 80


def test_a_complete_run_offers_no_resume(folder):
    assert "--resume" not in printed(build_run(folder))


def test_output_that_is_not_utf8_still_gets_the_result(folder):
    output = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    summarise(with_text_everywhere(build_run(folder), "東京 desk")).print_to(
        Console(file=output, force_terminal=True)
    )
    assert b"?? desk" in output.buffer.getvalue()


def test_close_neighbours_are_joined_into_chains():
    pairs = [(1, 1), (2, None), (3, 4), (5, 6), (6, 7), (7, 7), (7, 9)]
    places = [Place(Standing(idea_id="", opinions=1, rank=rank), close_to_rank=to) for rank, to in pairs]
    assert close_calls(places) == "the tie at rank 1; ranks 3 and 4; each step from rank 5 to 9"
