"""Takes the partner's note out of a memo, which is sent outside the fund."""

import re
from dataclasses import replace

from incubator.report.outline import Point, Topic
from incubator.report.screen.view import DealView
from incubator.schemas.deals import FUND_NOTE

ECHO_WORDS = 5
"""So many of the note's words in a row repeat it. So does the whole of a note of two words or more."""
_CITES_THE_NOTE = re.compile(r"\b(fund|partner)(['\u2019]s)?[ _](own )?note\b", re.IGNORECASE)
WITHHELD = "Withheld: it draws on the fund's own information."


def without_findings_on_the_note(entry: DealView) -> DealView:
    diligence = [
        report.model_copy(update={"findings": [one for one in report.findings if one.source != FUND_NOTE]})
        for report in entry.diligence
    ]
    return replace(entry, diligence=diligence)


def without_the_note(topic: Topic, entry: DealView) -> Topic:
    """Judges saw the note, so they may quote, cite or repeat it. Code cannot catch a paraphrase."""
    note = _words(entry.deal.fund_note)
    length = max(2, min(ECHO_WORDS, len(note)))
    telling = _runs(note, length)

    def kept(point: Point) -> Point:
        echoes = _CITES_THE_NOTE.search(point.text) or telling & _runs(_words(point.text), length)
        text = WITHHELD if note and echoes else point.text
        return replace(point, text=text, quotes=[one for one in point.quotes if one.source != FUND_NOTE])

    scores = [
        replace(line, quote=None) if line.quote and line.quote.source == FUND_NOTE else line
        for line in topic.scores
    ]
    return replace(topic, points=list(map(kept, topic.points)), scores=scores)


def _words(text: str) -> list[str]:
    # Chinese and Japanese put no space between words, so each sign counts as one.
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
