"""Whom to ask next: every deal once, then only where an answer could change who is a finalist.

Each step is a function of the answers so far, and of nothing else: no row order, no count of rounds.
So a resume chooses the same calls, and a screen that has finished asks for nothing on the next night.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, product
from math import hypot, inf

from incubator.deals.answers import Answers, Ask, ask_of
from incubator.deals.planted import agreed
from incubator.deals.scorecard import is_excluded, needs_confirming, rulings
from incubator.judging.panels import lot
from incubator.judging.rank import scores_with_sd
from incubator.schemas.deals import Criteria, Deal, Mark

MEETS_FROM = 7
"""The lowest score that gets `meet` when there are no finalists."""
MOST_LOOKS = 4
"""The most assessments of one deal."""
MOST_PAIRS = 18
"""The most pairs for one deal, but for a rival's first."""
LOOK_WITHIN = 1.3
"""How many sds from the cut a deal's score is still in doubt."""
PAIR_WITHIN = 1.3
"""How many sds of their difference a deal's lead over another is still in doubt."""
_MOST_TIED = 200

Figures = dict[str, tuple[float, float]]
"""Each deal's score and its sd, best first."""


def contenders_for(places: int) -> int:
    """How many of the best by score go on to pairs."""
    return 2 * places + 10


@dataclass(frozen=True)
class Funnel:
    """The steps of a screen. Repeat each until it asks for nothing, then go on to the next."""

    deals: Sequence[Deal]
    criteria: Criteria
    places: int
    """The most finalists, from `--finalists`."""
    advisors: Sequence[str]
    """The judges who assess, and do the diligence."""
    investors: Sequence[str]
    """The judges who compare, and decide."""
    advisor_roles: Sequence[str]
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """The user's marks, by deal_id."""
    panel_size: int | None = None
    has_memos: bool = True
    """False in a screen from before memos had their own calls. Its resume buys only what it set out to."""

    @cached_property
    def readable(self) -> list[str]:
        """The ids of the deals to read, in order: those marked `meet`, then the rest by lot."""
        ids = [deal.deal_id for deal in self.deals if not deal.unread]
        return sorted(ids, key=lambda deal: (self._marked(deal) != "meet", lot(deal)))

    def first_looks(self, answers: Answers) -> list[Ask]:
        """A call for each deal with no assessment. One whose call failed goes to the next judge."""
        return self._looks([deal for deal in self.readable if deal not in answers.assessments], answers)

    def more_looks(self, answers: Answers) -> list[Ask]:
        """The next assessments. No deal gets a second while another could still get a first."""
        if first := self.first_looks(answers) or self.follow_ups(answers):
            return first
        figures = self._in_the_running(answers, with_pairs=False)
        in_doubt = self._in_doubt(figures)
        # No place rests on one judge, whether it is won or lost.
        leading = [deal for deal in self._leading(figures) if len(answers.assessments[deal]) == 1]
        unconfirmed = [deal for deal in self.readable if self._is_unconfirmed(deal, answers)]
        return self._looks(list(dict.fromkeys([*leading, *in_doubt, *unconfirmed])), answers)

    def follow_ups(self, answers: Answers) -> list[Ask]:
        """What assessments left open: a quote that was not found, and text that may be planted."""
        asks = []
        for deal in self.readable:
            counted = answers.assessments.get(deal, [])
            again = [
                ask_of(one)._replace(role=", ".join(one.not_checked))
                for one in counted
                if one.quotes_not_found and not one.asked_again
            ]
            swayed = {one.reviewer_provider for one in answers.looks.get(deal, [])}
            swayed -= {one.reviewer_provider for one in counted}
            asks += (
                _still_to_ask(again, answers)
                or self._second_opinions(deal, answers)
                or _still_to_ask([Ask("reassessment", deal, judge) for judge in sorted(swayed)], answers)
            )
        return asks

    def _second_opinions(self, deal: str, answers: Answers) -> list[Ask]:
        """Another judge for each passage that only one has pointed out. A lone seat is asked afresh."""
        asks = {}
        for judge, passage in answers.suspicions(deal):
            checked = any((one.deal_id, one.passage) == (deal, passage.value) for one in answers.checks)
            if not checked and not any(agreed(passage, one) for one in answers.planted(deal)):
                others = [other for other in _in_turn(self.advisors, deal) if other != judge] or [judge]
                turns = [Ask("planted_check", deal, other, role=passage.value) for other in others]
                asks[passage.value] = _still_to_ask(turns, answers)[:1]
        return [ask for turn in asks.values() for ask in turn]

    def pairs(self, answers: Answers) -> list[Ask]:
        """The next comparisons, in both orders: only of two deals that could swap sides of the cut."""
        if not (contenders := self._contenders(answers)):
            return []
        if lost := self._missing_orders(contenders, answers):
            return lost
        free, asks = set(contenders), []
        for inside, outside in self._close_calls(contenders, answers):
            if {inside, outside} <= free and (both_orders := self._pair(inside, outside, answers)):
                asks += both_orders
                free -= {inside, outside}
        return asks

    def finalists(self, answers: Answers) -> list[str]:
        """The best deals, then those marked `meet`, which take no other's place."""
        if not self.places:
            return []
        best = self._leading(self._in_the_running(answers, with_pairs=True))
        wanted = [
            deal for deal in self.readable if self._marked(deal) == "meet" and deal in answers.assessments
        ]
        return list(dict.fromkeys([*best, *wanted]))

    def diligence(self, answers: Answers) -> list[Ask]:
        """The diligence still to ask for. Where advisors are fewer than roles, they take a second seat."""
        asks, roles = [], self.advisor_roles
        for deal in self.finalists(answers):
            panel = self._panel(self.advisors, deal, answers)
            seats = [(advisor, roles[seat % len(roles)]) for seat, advisor in panel]
            taken = {role for _, role in seats} | {one.advisor_role for one in answers.diligence(deal)}
            empty = [role for role in roles if role not in taken and self.has_memos]
            seats += zip(cycle([advisor for _, advisor in panel]), empty, strict=False)
            asks += [Ask("diligence", deal, advisor, role=role) for advisor, role in seats]
        return _still_to_ask(asks, answers)

    def memos(self, answers: Answers) -> list[Ask]:
        """A writer for each finalist's memo. One whose call failed hands it to the next."""
        asks = []
        finalists = self.finalists(answers) if self.has_memos else []
        # A name alone gives a writer nothing to go on.
        told = {one.deal_id for one in self.deals if one.deal_id in finalists and one.outside_view.summary}
        for deal in filter(told.__contains__, finalists):
            turns = [Ask("memo", deal, advisor) for advisor in _in_turn(self.advisors, deal)]
            asks += [] if deal in answers.memos else _still_to_ask(turns, answers)[:1]
        return asks

    def decisions(self, answers: Answers) -> list[Ask]:
        asks = [
            Ask("deal_decision", deal, investor)
            for deal in self.finalists(answers)
            for _, investor in self._panel(self.investors, deal, answers)
        ]
        return _still_to_ask(asks, answers)

    def _panel(self, judges: Sequence[str], deal: str, answers: Answers) -> list[tuple[int, str]]:
        """A deal's judges, each with its number in the turn, which a retirement does not change."""
        seated = [seat for seat in enumerate(_in_turn(judges, deal)) if seat[1] not in answers.retired]
        return seated[: self.panel_size]

    def _marked(self, deal: str) -> str | None:
        return self.marks[deal].verdict if deal in self.marks else None

    def _is_unconfirmed(self, deal: str, answers: Answers) -> bool:
        """Whether one judge would rule the deal out, or its only judge scored nothing or misquoted."""
        own = answers.assessments.get(deal, [])
        found = rulings(own, self.criteria)
        unscored = len(own) == 1 and (own[0].score is None or own[0].quotes_not_found > 0)
        return self._marked(deal) != "pass" and (unscored or needs_confirming(found))

    def _in_the_running(self, answers: Answers, *, with_pairs: bool) -> Figures:
        """The scores of deals not passed on or excluded. The rest still help to fit judges' leniency."""
        figures = scores_with_sd(answers.scores(self.readable), answers.comparisons if with_pairs else ())
        return {
            deal: figure
            for deal, figure in figures.items()
            if self._marked(deal) != "pass"
            and not is_excluded(rulings(answers.assessments[deal], self.criteria))
        }

    def _leading(self, figures: Figures) -> list[str]:
        if self.places:
            return list(figures)[: self.places]
        return [deal for deal, (score, _) in figures.items() if score >= MEETS_FROM]

    def _in_doubt(self, figures: Figures) -> list[str]:
        """The deals near the cut, nearest first."""
        scores = [score for score, _ in figures.values()]
        cut: float = MEETS_FROM
        if self.places:
            cut = sum(scores[self.places - 1 : self.places + 1]) / 2 if len(scores) > self.places else -inf
        distance = {deal: abs(score - cut) / sd for deal, (score, sd) in figures.items()}
        return sorted((deal for deal in figures if distance[deal] < LOOK_WITHIN), key=distance.__getitem__)

    def _contenders(self, answers: Answers) -> list[str]:
        """The best by score, and all who tie with the last place: a call decides among them, not a lot."""
        figures = self._in_the_running(answers, with_pairs=False)
        ids = list(figures)
        if not 0 < self.places < len(ids):
            return []
        last_place = figures[ids[self.places - 1]][0]
        level = sum(score >= last_place for score, _ in figures.values())
        return ids[: max(contenders_for(self.places), min(level, self.places + _MOST_TIED))]

    def _missing_orders(self, contenders: Sequence[str], answers: Answers) -> list[Ask]:
        """The other order of each pair that an interrupt left with one, which rewards the position."""
        mirrored = [
            ask._replace(deal_id=ask.rival, rival=ask.deal_id)
            for ask in answers.tried
            if ask.rival and ask.judge in self.investors and {ask.deal_id, ask.rival} <= {*contenders}
        ]
        return _still_to_ask(sorted(mirrored), answers)

    def _close_calls(self, contenders: Sequence[str], answers: Answers) -> list[tuple[str, str]]:
        """The pairs in doubt: first those not met, then the closest. A tie at the cut is on both sides."""
        figures = self._in_the_running(answers, with_pairs=True)
        last_in, first_out = [score for score, _ in figures.values()][self.places - 1 : self.places + 1]
        inside = [deal for deal in contenders if figures[deal][0] >= last_in]
        outside = [deal for deal in contenders if figures[deal][0] <= first_out]
        met = Counter(ask.deal_id for ask in answers.tried if ask.rival)
        meetings = Counter((ask.deal_id, ask.rival) for ask in answers.tried)
        # A wide tie shares out what the usual number of contenders would get.
        most = max(2, int(MOST_PAIRS * min(1, contenders_for(self.places) / len(contenders))))
        close = {}
        for one, other in product(inside, outside):
            (score, sd), (rival, rival_sd) = figures[one], figures[other]
            lead = (score - rival) / hypot(sd, rival_sd)
            has_turn = max(met[one], met[other]) < most or not min(met[one], met[other])
            if one != other and lead < PAIR_WITHIN and has_turn:
                close[one, other] = meetings[one, other], lead
        return sorted(close, key=close.__getitem__)

    def _looks(self, deals: Sequence[str], answers: Answers, most: int = MOST_LOOKS) -> list[Ask]:
        """The next judge for each deal that has one left."""
        asks = []
        for deal in deals:
            step = "reassessment" if answers.planted(deal) else "assessment"
            heard = {one.reviewer_provider for one in answers.assessments.get(deal, [])}
            turns = [Ask(step, deal, judge) for judge in _in_turn(self.advisors, deal) if judge not in heard]
            if len(heard) + sum(ask in answers.tried for ask in turns) < most:
                asks += _still_to_ask(turns, answers)[:1]
        return asks

    def _pair(self, one: str, other: str, answers: Answers) -> list[Ask]:
        """Both orders, for the next judge who has not compared the two."""
        judges = _in_turn(self.investors, min(one, other) + max(one, other))
        turns = _still_to_ask([Ask("deal_comparison", one, judge, other) for judge in judges], answers)
        return [turns[0], turns[0]._replace(deal_id=other, rival=one)] if turns else []


def _in_turn(judges: Sequence[str], subject: str) -> list[str]:
    """The judges by lot, so that each gets a fair sample of deals and its leniency can be fitted out."""
    return sorted(judges, key=lambda judge: lot(f"{subject} {judge}"))


def _still_to_ask(asks: Sequence[Ask], answers: Answers) -> list[Ask]:
    return [ask for ask in asks if ask not in answers.tried and ask.judge not in answers.retired]
