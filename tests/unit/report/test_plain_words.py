"""What the page, the terminal, the digest and the Markdown ranking say when the news is not good."""

import html
import io
import re
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from incubator.judging.rank import rank_run
from incubator.report.advice import advice
from incubator.report.portfolio import summarise
from incubator.report.portfolio.view import RunView, cut_caveats
from incubator.report.portfolio.write import write_reports
from incubator.schemas.run import VentureRecord
from incubator.store.reading import read_manifest
from tests.support.command import invoke
from tests.support.ledgers import retitled
from tests.support.records import build_run, changed, unjudged, with_text_everywhere, write_run

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my_out [1]" / "run_1"


def shown(record):
    write_reports(record)
    summarise(record).print_to(Console(file=(terminal := io.StringIO()), force_terminal=False))
    return SimpleNamespace(
        page=html.unescape((record.folder / "report.html").read_text(encoding="utf-8")),
        terminal=terminal.getvalue(),
        digest=summarise(record).digest().body,
        artifact=html.unescape(GFM.render(summarise(record).cards("x")[0].markdown)),
    )


def passed_on(record, ids):
    def passed(venture):
        return changed(venture, decisions=[changed(d, decision="pass") for d in venture.decisions])

    return changed(record, ventures=[passed(v) if v.idea.idea_id in ids else v for v in record.ventures])


def screened_as(record, scores):
    """Every advisor gives the nth idea the nth score."""
    given = {idea.idea_id: score for idea, score in zip(record.ideas, scores, strict=False)}
    feedback = [changed(note, score=given[note.idea_id]) for note in record.feedback if note.idea_id in given]
    record = changed(record, feedback=feedback)
    return changed(record, rankings=rank_run(record))


def test_when_nobody_would_invest_nothing_ranks_first(folder):
    record = build_run(folder)
    record = passed_on(record, [idea.idea_id for idea in record.ideas])
    for text in vars(shown(record)).values():
        assert "No investor would invest" in text
        assert "ranks first" not in text
    write_run(record)
    assert "no investor would invest" in invoke("history", "--out", folder.parent, columns=300).stdout


def test_a_first_place_that_nobody_backs_is_not_called_a_winner(folder):
    record = build_run(folder)
    record = passed_on(record, [record.rankings.portfolio.standings[0].idea_id])
    assert "no investor" in RunView(record).headline()
    assert "ranks first" not in RunView(record).headline()


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([9, 7, 6, 5], {}),
        ([9, 9, 6, 6], {}),
        ([9, 7, 7, 7], {"i0001": "with 2 rows"}),
        ([9, 6, 8, 6], {"i0001": "behind 1 row"}),
    ],
)
def test_a_place_by_lot_or_before_late_scores_is_said(folder, scores, expected):
    record = screened_as(build_run(folder, ventures=2, ideas=4, own_ideas=True), scores)
    assert RunView(record).cut_caveats.keys() == expected.keys()
    texts = shown(record)
    memo = (folder / "memos" / f"memo_{record.ventures[1].name}.md").read_text(encoding="utf-8")
    for words in expected.values():
        assert all(words in text for text in (texts.page, texts.terminal, texts.artifact, memo))


def test_neither_a_second_row_of_a_finalist_nor_a_founders_choice_is_a_lot(folder):
    record = screened_as(build_run(folder, ventures=2, ideas=3, own_ideas=True), [9, 7, 9])
    first, second, third = record.ideas
    assert cut_caveats(record, ["i0000", "i0001"])
    twice = changed(record, ideas=[first, second, changed(first, idea_id=third.idea_id)])
    assert cut_caveats(twice, ["i0000", "i0001"]) == {}
    assert RunView(screened_as(build_run(folder, ventures=2, ideas=4), [5, 5, 9, 9])).cut_caveats == {}


def test_a_screen_that_stopped_early_shows_its_best_rows_and_keeps_the_rest_off_the_page(folder):
    record = build_run(folder, ideas=150, own_ideas=True, status="partial", stop_reason="Interrupted.")
    empty_seats = [VentureRecord(name=venture.name, founder=venture.founder) for venture in record.ventures]
    record = screened_as(changed(record, ventures=empty_seats, selections=[], comparisons=[]), [3, 9, 6])
    texts = shown(record)
    titles = [record.ideas[n].title for n in (1, 2, 0)]
    for text in vars(texts).values():
        assert "3 of 150 rows" in text
        assert sorted(titles, key=text.index) == titles
        assert record.ideas[149].title not in text
        assert "no idea was chosen" not in text
    assert "147 ideas" in texts.page
    assert len((folder / "screen_report.csv").read_bytes().splitlines()) == 151


def test_the_markdown_ranking_has_all_that_the_reports_ranking_has(folder):
    record = retitled(build_run(folder, simulated=True, status="partial"), "[Simulated] X")
    record = unjudged(record, 3)
    page = shown(record).artifact
    rows = [re.findall(r"<td[^>]*>(.*)</td>", row) for row in page.split("<tr>")[2:]]
    for cells, entrant in zip(rows, RunView(record).ranked, strict=True):
        standing = entrant.place.standing
        score = [f"{standing.score:.1f}", f"{standing.low:.1f} to {standing.high:.1f}"]
        assert cells[:6] == [
            str(standing.rank),
            entrant.title,
            entrant.venture.founder,
            *score,
            entrant.votes,
        ]
    assert ("Too close to call" in page) == bool(RunView(record).close_calls())
    assert "no investor judged it" in page
    for words in ("<td>[Simulated] X</td>", "(partial run)", f"<code>{folder / 'report.html'}\n"):
        assert words in page
    assert "\\[" not in summarise(record).cards("x")[0].markdown


def test_hostile_text_stays_text_in_the_markdown_ranking(folder):
    hostile = "[Simulated] (x) [Simulated](http://x.test) <i> *b* |\n# h"
    record = with_text_everywhere(build_run(folder, status="partial", stop_reason="x"), hostile)
    page = GFM.render(summarise(record).cards("x")[0].markdown)
    assert re.findall("<a [^>]*>|<i>", page) == ['<a href="x">']
    assert (page.count("<td"), page.count("<h1")) == (4 * 7, 1)


def test_a_stop_that_was_not_for_money_needs_a_plain_resume_whatever_its_words(folder):
    record = build_run(folder, status="partial", stop_reason="The budget ran out.", stopped_by="other")
    given = advice(record.manifest, folder)
    assert (given.command, given.budget) == (f"incubator run --resume '{folder}'", None)


def test_every_place_gives_the_same_advice_and_asks_for_a_missing_price(folder):
    record = build_run(folder, status="partial", stop_reason="No more.", stopped_by="budget")
    given = advice(record.manifest, folder)
    assert given.command.endswith(" --budget 50")
    assert "Give openai, anthropic, deepseek, gemini a `price`" in given.words
    assert all(given.command in text for text in vars(shown(record)).values())


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("The budget of $25.00 ran out: $24.90 is counted against it.", "budget"),
        ("The monthly budget of $8.00 ran out: $9.00 is spent.", "monthly_budget"),
        ("Cannot write to /srv/budget: No space left.", "other"),
        (None, None),
    ],
)
def test_a_stop_that_version_1_kept_in_words_gets_its_cause(folder, reason, cause):
    write_run(build_run(folder, status="partial", stop_reason=reason, format_version=1))
    assert read_manifest(folder).stopped_by == cause
