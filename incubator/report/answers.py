"""Every form in which the answer to a question is shown, and the list of those that are kept."""

from contextlib import suppress
from pathlib import Path

from incubator.errors import ConfigError
from incubator.report.notices import SIMULATED, Notice, warnings_of, what_is_missing
from incubator.report.outline import Point, Quote, Topic
from incubator.report.pages import render_result
from incubator.report.summary import Line, Summary
from incubator.report.text import counted, day, plain
from incubator.schemas.questions import Answer
from incubator.schemas.run import FolderRecord, Manifest
from incubator.store import layout
from incubator.store.files import write_whole
from incubator.store.reading import read_records


class AnswerRecord(FolderRecord):
    answer: Answer


def answers_on(out: Path, subject_id: str, *, simulated: bool) -> list[Answer]:
    """The questions on one venture or deal, newest first. A damaged file hides no other."""
    found = []
    for path in out.glob(f"run_*/{layout.ANSWER}"):
        with suppress(ConfigError):
            found += read_records(path, Answer)
    own = (one for one in found if (one.subject_id, one.simulated) == (subject_id, simulated))
    return sorted(own, key=lambda one: one.asked_at, reverse=True)


def as_topic(answer: Answer) -> Topic:
    """A question and its answer, for a page."""
    if answer.answer is None:
        return Topic(answer.question, note="The call failed, so there is no answer.")
    quotes = [Quote(one.quote, one.source) for one in answer.citations if one.quote and one.source]
    by = f"{'Simulated' if answer.simulated else answer.model}, {day(answer.asked_at)}."
    if absent := len(answer.citations) - len(quotes):
        by += f" Left out: {counted(absent, 'quote')} that code did not find, so check the answer."
    return Topic(answer.question, points=[Point(answer.answer, quotes=quotes, by=by)])


def write_reports(record: AnswerRecord) -> None:
    shown = {"name": record.answer.name, "topic": as_topic(record.answer)}
    page = render_result("answer.html", record, _notices(record.manifest), **shown)
    write_whole(record.folder / layout.REPORT, page)


def summarise(record: AnswerRecord) -> Summary:
    lines = [Line(plain(record.answer.name), "dim"), Line(plain(record.answer.question), "bold")]
    for point in as_topic(record.answer).points:
        lines.append(Line(plain(point.text)))
        lines += [Line(plain(f"“{quote.words}” ({quote.source})")) for quote in point.quotes]
        lines.append(Line(plain(point.by), "dim"))
    return Summary(record, _notices(record.manifest), lines, [])


def _notices(manifest: Manifest) -> list[Notice]:
    """An answer's notices. The usual ones would speak of a ranking."""
    return [
        *(Notice("No answer.", cause, level="severe") for cause in what_is_missing(manifest, {})),
        *([Notice("Simulated run.", SIMULATED)] if manifest.simulated else []),
        *(Notice("Warning.", warning) for warning in warnings_of(manifest)),
    ]
