"""A run, arranged as every report shows it: in rank order, with records found by idea."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import quote

from incubator.report.notices import Notice, notices_of
from incubator.report.places import NO_PLACE, Place, places_in
from incubator.report.text import TITLE_LENGTH, counted, shorten
from incubator.schemas.ideas import Feedback, Idea, SourceRow
from incubator.schemas.pitches import Comparison, Decision, backers, mean_conviction, votes
from incubator.schemas.plans import Plan
from incubator.schemas.run import RunRecord, StepName, VentureRecord
from incubator.store import layout

BEST_IDEAS = 10


@dataclass(frozen=True)
class VentureView:
    """A venture and its place in the portfolio."""

    venture: VentureRecord
    place: Place

    @property
    def idea_id(self) -> str:
        return self.venture.idea.idea_id if self.venture.idea else ""

    @property
    def title(self) -> str:
        return title_of(self.venture.idea) if self.venture.idea else f"Venture {self.venture.name}"

    @property
    def source(self) -> SourceRow | None:
        """The row of a user's own idea, whose "founder" is a model and not the company's."""
        return self.venture.idea.source if self.venture.idea else None

    @property
    def author(self) -> str:
        return f"{'drafted by' if self.source else 'founder'} {self.venture.founder}"

    @property
    def summary(self) -> str:
        if self.venture.pitch:
            return self.venture.pitch.elevator_pitch
        return self.venture.idea.summary if self.venture.idea else ""

    @property
    def plan(self) -> Plan | None:
        return self.venture.plans[-1] if self.venture.plans else None

    @property
    def decisions(self) -> list[Decision]:
        """The investors' decisions, keenest first."""
        return sorted(self.venture.decisions, key=lambda decision: -decision.conviction_score)

    @property
    def investors_in(self) -> int:
        return backers(self.venture.decisions)

    @property
    def votes(self) -> str:
        return votes(self.venture.decisions)

    @property
    def mean(self) -> float | None:
        return mean_conviction(self.venture.decisions)

    @property
    def why_unranked(self) -> str:
        if self.place.ranked:
            return ""
        if self.venture.decisions:
            return "the ranking was not computed"
        if self.venture.pitch:
            return "no investor judged it"
        if self.venture.plans:
            return "no pitch was written"
        return "no plan was written" if self.venture.idea else "no idea was chosen"


@dataclass(frozen=True)
class IdeaView:
    """An idea and its place in the screen."""

    idea: Idea
    place: Place
    feedback: list[Feedback]
    finalist: VentureView | None

    @property
    def title(self) -> str:
        return title_of(self.idea)

    @property
    def strength(self) -> str:
        """Its top strength, from the advisor who scored it highest."""
        return max(self.feedback, key=lambda given: given.score).top_strength if self.feedback else ""

    @property
    def weakness(self) -> str:
        """Its top weakness, from the advisor who scored it lowest."""
        return min(self.feedback, key=lambda given: given.score).top_weakness if self.feedback else ""


class RunView:
    def __init__(self, record: RunRecord) -> None:
        self.record = record
        self.manifest = record.manifest
        self.interval_name = f"{record.rankings.portfolio.interval_level:.0%} interval"
        self.checks = {check.idea_id: check for check in record.repeat_checks}
        self.repeats = {idea_id: check for idea_id, check in self.checks.items() if check.same_as}

        self.feedback: dict[str, list[Feedback]] = defaultdict(list)
        for given in record.feedback:
            self.feedback[given.idea_id].append(given)
        self.comparisons: dict[str, list[Comparison]] = defaultdict(list)
        for comparison in record.comparisons:
            self.comparisons[comparison.idea_a].append(comparison)
            self.comparisons[comparison.idea_b].append(comparison)

        places = places_in(record.rankings.portfolio.standings)
        order = {idea_id: position for position, idea_id in enumerate(places)}
        entrants = [
            VentureView(one, places.get(one.idea.idea_id if one.idea else "", NO_PLACE))
            for one in record.ventures
        ]
        self.entrants = sorted(entrants, key=lambda entrant: order.get(entrant.idea_id, len(order)))
        self.ranked = [entrant for entrant in self.entrants if entrant.place.ranked]
        self.finalists = {entrant.idea_id: entrant for entrant in self.entrants if entrant.idea_id}
        self.cut_caveats = cut_caveats(record, self.finalists)

        places = places_in(record.rankings.screen.standings)
        order = {idea_id: position for position, idea_id in enumerate(places)}
        ideas = [
            IdeaView(
                idea,
                places.get(idea.idea_id, NO_PLACE),
                self.feedback[idea.idea_id],
                self.finalists.get(idea.idea_id),
            )
            for idea in sorted(record.ideas, key=lambda idea: order.get(idea.idea_id, len(order)))
        ]
        self.scored = [row for row in ideas if row.feedback]
        self.unscored = [row for row in ideas if not row.feedback]
        # They are all that a run has to show if it stopped before any venture was ranked.
        self.best_ideas = [] if self.ranked else [row for row in self.scored[:BEST_IDEAS] if row.place.ranked]

    def notices(self) -> list[Notice]:
        titles = {idea.idea_id: title_of(idea) for idea in self.record.ideas} if self.manifest.missing else {}
        return notices_of(self.manifest, titles, self.record.rankings.portfolio.notes)

    def cut_is_close(self) -> bool:
        """Whether the last of a user's ideas to become a finalist was not clearly ahead of the next."""
        return self.manifest.settings.ideas_file is not None and any(
            above.finalist and not below.finalist and above.place.standing.too_close_to_next
            for above, below in pairwise(self.scored)
        )

    def close_calls(self) -> list[tuple[VentureView, VentureView]]:
        return [pair for pair in pairwise(self.ranked) if pair[0].place.standing.too_close_to_next]

    @property
    def nobody_would_invest(self) -> bool:
        return bool(self.ranked) and not any(entrant.investors_in for entrant in self.ranked)

    def headline(self) -> str:
        if not self.ranked:
            return self._ideas_headline() if self.best_ideas else "No venture was ranked."
        first, *others = self.ranked
        if self.nobody_would_invest:
            which = (
                f"any of the {len(self.ranked):,} ventures" if others else f"“{first.title}”, the only one"
            )
            return f"No investor would invest in {which} ranked."
        if self.manifest.settings.origin:
            return f"After your feedback, {first.votes} investors would back “{first.title}”."
        if not others:
            return f"Only “{first.title}” was ranked, so there is nothing to compare it with."
        if first.place.tied:
            sharing = sum(entrant.place.rank == first.place.rank for entrant in self.ranked)
            return f"{counted(sharing, 'venture')} share first place: it is too close to call."
        if not first.investors_in:
            return f"“{first.title}” has the highest score, but no investor would invest in it."
        if first.place.too_close:
            return f"“{first.title}” ranks first, but its lead over “{others[0].title}” is too close to call."
        return f"“{first.title}” ranks first, and {first.votes} investors would back it."

    def _ideas_headline(self) -> str:
        noun = "row" if self.manifest.settings.ideas_file else "idea"
        scored = f"Advisors scored {len(self.scored):,} of {counted(len(self.record.ideas), noun)}"
        short_of = "no venture was ranked" if self.finalists else "no finalist was chosen"
        best = self.best_ideas[0]
        close = ", too close to call with the next" if best.place.too_close else ""
        return f"{scored}, and {short_of}. The best so far is “{best.title}” ({best.place.score}{close})."

    def transcript(self, step: StepName, idea_id: str, provider: str, round_number: int | None = None) -> str:
        """A link from the run's folder to one call's prompt and reply, or "" if there is no such file."""
        if step == "plan" and round_number is not None:
            # A plan is asked for by version, and its call is named for the round that it answers.
            round_number -= self.manifest.settings.first_version
        name = layout.transcript(layout.call_key(step, idea_id, provider, round_number))
        return quote(name) if (self.record.folder / name).is_file() else ""


def title_of(idea: Idea) -> str:
    """An idea's title. A user's own company keeps their name for it, whatever a founder called it."""
    own_name = idea.source.name if idea.source else None
    return shorten(own_name or idea.title, TITLE_LENGTH) or idea.idea_id


def origin_of(idea: Idea) -> str:
    if idea.source is None:
        return f"proposed by {idea.proposer_provider}"
    own_id = f", id {idea.source.source_id}" if idea.source.source_id else ""
    return f"row {idea.source.row} of your file{own_id}"


def cut_caveats(record: RunRecord, finalists: Collection[str]) -> dict[str, str]:
    """By idea id, a sentence on each finalist whose place the stored scores alone would not give it."""
    if record.manifest.settings.ideas_file is None or not finalists:
        return {}
    ranks = {s.idea_id: s.rank for s in record.rankings.screen.standings if s.rank is not None}
    company = {idea.idea_id: idea.wording for idea in record.ideas}
    # A second row of the same company is passed over on purpose, so it lost no place.
    seen = {company.get(idea_id) for idea_id in finalists}
    left_out: Counter[int] = Counter()
    for idea_id, rank in ranks.items():
        if company.get(idea_id) not in seen:
            seen.add(company.get(idea_id))
            left_out[rank] += 1

    caveats = {}
    for idea_id in filter(ranks.__contains__, finalists):
        if ahead := sum(rows for rank, rows in left_out.items() if rank < ranks[idea_id]):
            caveats[idea_id] = (
                "It became a finalist before the last scores came in. "
                f"They put it behind {counted(ahead, 'row')} left out."
            )
        elif level := left_out[ranks[idea_id]]:
            caveats[idea_id] = (
                f"It became a finalist by lot: it ties in the screen with {counted(level, 'row')} left out."
            )
    return caveats
