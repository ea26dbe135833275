"""What was said of a deal, as topics for its entry in the report or for its memo."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from incubator.report.evidence import Sources
from incubator.report.outline import Point, Quote, ScoreLine, Tone, Topic
from incubator.report.places import WIDE_SPREAD
from incubator.report.screen.view import DealView
from incubator.report.text import counted, plain
from incubator.schemas.deals import Assessment, Criteria, Diligence, Finding, Quoted, Ruling
from incubator.schemas.evidence import Lookup

_BEARINGS: dict[str, tuple[str, Tone]] = {
    "contradicts": ("Contradicted", "bad"),
    "supports": ("Supported", "good"),
    "open": ("Left open", "warn"),
}


def heading(name: str) -> str:
    """A rule's or a criterion's name, such as thesis_fit, as a person would write it."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def weights(criteria: Criteria) -> dict[str, str]:
    total = sum(line.weight for line in criteria.scorecard.values()) or 1
    return {name: f"{line.weight / total:.0%}" for name, line in criteria.scorecard.items()}


def facts(found: Mapping[str, Quoted]) -> Topic:
    points = [Point("", heading(name), quotes=_quotes(fact)) for name, fact in found.items()]
    return Topic("At a glance", points=points)


def scorecard(entry: DealView, criteria: Criteria) -> Topic:
    shares = weights(criteria)
    lines = [
        ScoreLine(
            heading(name),
            shares.get(name, ""),
            answer.score,
            next(iter(_quotes(answer)), None),
            "not checked" if answer.not_checked else "does not say",
        )
        for name, answer in entry.outcome.scorecard.items()
    ]
    return Topic("Scorecard", scores=lines)


def rules(entry: DealView) -> Topic:
    return Topic("Rules", points=list(map(_ruling, entry.outcome.rulings)))


def _ruling(ruling: Ruling) -> Point:
    must, label = ruling.kind == "must", heading(ruling.rule)
    tone: Tone
    if ruling.status == "failed":
        text, tone = "Fails this must-have." if must else "Falls under this exclusion.", "bad"
    elif ruling.status == "cleared":
        text, tone = "Meets this must-have." if must else "Clear of this exclusion.", "good"
    elif ruling.against:
        text, tone = f"Unsettled, as {counted(ruling.against, 'judge')} would rule it out.", "warn"
    elif ruling.not_checked:
        text, tone = "Not checked: the words that a judge quoted were not found.", "warn"
    elif must:
        text, tone = "Does not say if it meets this must-have.", "warn"
    else:
        text, tone = "Nothing points to this exclusion.", ""
    return Point(text, label, tone=tone, quotes=_quotes(ruling))


def claims(readings: Sequence[Diligence], evidence: Sequence[Lookup]) -> Topic:
    """The claims, contradicted ones first. The same quote, to the same effect, makes one point."""
    web = Sources(evidence)
    same: dict[tuple[str, str], list[tuple[Finding, str]]] = defaultdict(list)
    for report in readings:
        for finding in report.findings:
            words = finding.quote if finding.checked and finding.quote else finding.claim
            same[plain(words).casefold(), _bearing(finding)].append((finding, _advisor(report)))

    def weight(group: list[tuple[Finding, str]]) -> tuple[int, bool, int]:
        finding = group[0][0]
        return [*_BEARINGS, ""].index(_bearing(finding)), not finding.checked, -len(group)

    points = [_claim(group, web) for group in sorted(same.values(), key=weight)]
    if not any(bearing for _, bearing in same):
        return Topic("Claims", "Not checked against the web." if points else "", points=points)
    labels = [point.label for point in points]
    tally = ", ".join(f"{labels.count(label)} {label.lower()}" for label, _ in _BEARINGS.values())
    return Topic("Claims and evidence", f"{tally}. {web.caution}".strip(), points=points)


def _bearing(finding: Finding) -> str:
    if finding.evidence is None:
        return ""
    return finding.evidence.bearing if finding.evidence.quote and finding.evidence.source else "open"


def _claim(group: list[tuple[Finding, str]], web: Sources) -> Point:
    finding, evidence = group[0][0], group[0][0].evidence
    quotes = _quotes(finding) if finding.checked else []
    advisors = {advisor for _, advisor in group}
    by = counted(len(advisors), "advisor") if len(advisors) > 1 else group[0][1]
    label, tone = _BEARINGS.get(_bearing(finding), ("Quoted" if quotes else "Not checked", ""))
    by = by if quotes else f"{by}; not found in the company's material".removeprefix("; ")
    if evidence and evidence.quote and evidence.source:
        quotes.append(web.quote(evidence.quote, evidence.source))
    return Point(finding.claim, label, by, tone=tone, quotes=quotes)


def risks(readings: Sequence[Diligence]) -> Topic:
    lists = ([Point(risk, by=_advisor(report)) for risk in report.risks] for report in readings)
    return Topic("Risks", points=_in_turn(lists))


def questions(readings: Sequence[Diligence], assessments: Sequence[Assessment] = ()) -> Topic:
    lists = [[Point(asked, by=_advisor(report)) for asked in report.questions] for report in readings]
    lists.append([Point(one.question, by=one.reviewer_provider) for one in assessments])
    return Topic("For the first call", points=_in_turn(lists))


def decisions(entry: DealView) -> Topic:
    points = [
        Point(
            f"{one.rationale}\nWould change its mind: {one.would_change_mind}",
            f"{one.decision.capitalize()}, {one.conviction_score:g} of 10",
            by=one.investor_provider,
            tone="good" if one.decision == "meet" else "bad",
        )
        for one in entry.decisions
    ]
    return Topic("Investors' decisions", points=points)


def disagreements(entry: DealView) -> Topic:
    points = []
    if len({one.decision for one in entry.decisions}) > 1:
        points.append(Point(f"The investors split: {entry.votes} would meet.", "The meeting"))
    for ruling in entry.outcome.rulings:
        if ruling.against and ruling.in_favour:
            text = f"{counted(ruling.against, 'judge')} would rule it out, and {ruling.in_favour} would not."
            points.append(Point(text, heading(ruling.rule)))
    for name in entry.outcome.scorecard:
        given = sorted(
            (line.score, one.reviewer_provider)
            for one in entry.assessments
            if (line := one.criteria.get(name)) and line.score is not None
        )
        if given and given[-1][0] - given[0][0] >= WIDE_SPREAD:
            (low, harsh), (high, kind) = given[0], given[-1]
            points.append(Point(f"Scores ran from {low:g} ({harsh}) to {high:g} ({kind}).", heading(name)))
    if len(entry.assessments) < 2:
        return Topic(
            "Disagreements", "Only one judge scored it, so there is no second opinion.", points=points
        )
    agreed = f"None on a rule or the meeting, and no criterion's scores are {WIDE_SPREAD} or more apart."
    return Topic("Disagreements", "" if points else agreed, points=points)


def _quotes(quoted: Quoted) -> list[Quote]:
    return [Quote(quoted.quote, quoted.source)] if quoted.quote and quoted.source else []


def _advisor(report: Diligence) -> str:
    """Nothing for a memo, which has one writer."""
    return report.advisor_role and f"{report.advisor_role.replace('_', ' ')} ({report.reviewer_provider})"


def _in_turn(lists: Iterable[list[Point]]) -> list[Point]:
    """Everyone's first point, then everyone's second, and nothing twice."""
    points: dict[str, Point] = {}
    for point in filter(None, chain.from_iterable(zip_longest(*lists))):
        points.setdefault(plain(point.text).casefold(), point)
    return list(points.values())
