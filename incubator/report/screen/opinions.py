"""The topics that a deal's memo and its entry in the report share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest

from incubator.report.evidence import Sources
from incubator.report.outline import Point, Quote, ScoreLine, Tone, Topic
from incubator.report.places import WIDE_SPREAD
from incubator.report.screen.view import DealView
from incubator.report.text import counted, plain
from incubator.schemas.deals import Criteria, Diligence, Finding, Quoted, Ruling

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


def scorecard(entry: DealView, criteria: Criteria) -> Topic:
    shares = weights(criteria)
    lines = [
        ScoreLine(heading(name), shares.get(name, ""), answer.score, next(iter(_quotes(answer)), None))
        for name, answer in entry.outcome.scorecard.items()
    ]
    return Topic("Scorecard", scores=lines)


def rules(entry: DealView, sentences: Mapping[str, str]) -> Topic:
    """Each ruling. `sentences` state the rules, for a reader who does not have them at hand."""
    points = [_ruling(ruling, sentences.get(ruling.rule, "")) for ruling in entry.outcome.rulings]
    return Topic("Rules", points=points)


def _ruling(ruling: Ruling, sentence: str) -> Point:
    must, label = ruling.kind == "must", heading(ruling.rule)
    tone: Tone
    if ruling.status == "failed":
        text, tone = "Fails this must-have." if must else "Falls under this exclusion.", "bad"
    elif ruling.status == "cleared":
        text, tone = "Meets this must-have." if must else "Clear of this exclusion.", "good"
    elif ruling.against:
        text, tone = f"Unsettled, as {counted(ruling.against, 'judge')} would rule it out.", "warn"
    elif must:
        text, tone = "Does not say if it meets this must-have.", "warn"
    else:
        text, tone = "Nothing points to this exclusion.", ""
    text = f"{text.removesuffix('.')}: {sentence}" if sentence else text
    return Point(text, label, tone=tone, quotes=_quotes(ruling))


def claims(entry: DealView) -> Topic:
    """The claims, contradicted ones first. The same quote, to the same effect, makes one point."""
    web = Sources(entry.evidence)
    same: dict[tuple[str, str], list[tuple[Finding, str]]] = defaultdict(list)
    for report in entry.diligence:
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
    label, tone = _BEARINGS.get(_bearing(finding), ("Quoted" if quotes else "No quote", ""))
    by += "" if quotes else "; not found in the company's material"
    if evidence and evidence.quote and evidence.source:
        quotes.append(web.quote(evidence.quote, evidence.source))
    return Point(finding.claim, label, by, tone=tone, quotes=quotes)


def risks(entry: DealView) -> Topic:
    lists = ([Point(risk, by=_advisor(report)) for risk in report.risks] for report in entry.diligence)
    return Topic("Risks", points=_in_turn(lists))


def questions(entry: DealView) -> Topic:
    lists = [[Point(asked, by=_advisor(report)) for asked in report.questions] for report in entry.diligence]
    lists.append([Point(one.question, by=one.reviewer_provider) for one in entry.assessments])
    return Topic("For the first call", points=_in_turn(lists))


def decisions(entry: DealView) -> Topic:
    """The decisions, the two keenest and two coolest first, so that a shortened list keeps both sides."""
    keenest, rest = entry.decisions[:2], entry.decisions[2:]
    points = [
        Point(
            f"{one.rationale}\nWould change its mind: {one.would_change_mind}",
            f"{one.decision.capitalize()}, {one.conviction_score:g} of 10",
            by=one.investor_provider,
            tone="good" if one.decision == "meet" else "bad",
        )
        for one in keenest + rest[-2:] + rest[:-2]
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
    return f"{report.advisor_role.replace('_', ' ')} ({report.reviewer_provider})"


def _in_turn(lists: Iterable[list[Point]]) -> list[Point]:
    """Everyone's first point, then everyone's second, and nothing twice."""
    points: dict[str, Point] = {}
    for point in filter(None, chain.from_iterable(zip_longest(*lists))):
        points.setdefault(plain(point.text).casefold(), point)
    return list(points.values())
