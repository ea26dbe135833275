"""What `develop` takes from a venture's earlier runs, with no flow."""

from incubator.config.origin import _after, with_notes
from incubator.deals.check.venture import IDEA, PLAN, REVIEW
from incubator.schemas.ideas import Detail
from incubator.schemas.notes import ROOM
from incubator.schemas.origin import Origin
from incubator.schemas.pitches import Decision
from incubator.schemas.settings import ProviderConfig, Roles, Settings


def origin(run_id, **given):
    bare = {"folder": "", "name": "a", "founder": "a", "idea": IDEA, "plan": None, "readiness": None}
    return Origin(**bare | {"run_id": run_id, "decisions": [], "points": []} | given)


def passed(investor, why):
    said = {"rationale": why, "would_change_mind": "Pilots.", "conviction_score": 4, "decision": "pass"}
    return Decision(idea_id=IDEA.idea_id, investor_provider=investor, **said)


BEFORE = origin(
    "one",
    plan=PLAN,
    reviews=[[REVIEW]],
    readiness=5,
    decisions=[passed("b", "Early."), passed("c", "Early.")],
    points=["Two paid."],
    fixed={"price": 10, "buyers": 5},
)


def test_a_run_that_wrote_no_plan_loses_nothing():
    after = _after(BEFORE, origin("two", points=["Three paid."], fixed={"price": 20}))
    assert (after.plan, after.reviews, after.decisions) == (PLAN, [[REVIEW]], BEFORE.decisions)
    assert (after.earlier_runs, after.fixed) == (["one", "two"], {"price": 20, "buyers": 5})
    assert [(part.label, part.value) for part in after.report] == [
        ("feedback 1, point 1", "Two paid."),
        ("feedback 2, point 1", "Three paid."),
    ]


def test_an_investor_who_missed_a_run_keeps_its_decision_from_the_one_before():
    after = _after(BEFORE, origin("two", plan=PLAN, decisions=[passed("b", "Dear.")]))
    assert [one.rationale for one in after.last_decisions] == ["Dear.", "Early."]
    assert [one.rationale for one in after.decisions] == ["Dear."]


def test_of_notes_that_do_not_fit_those_nearest_the_plan_are_shown_old_and_new():
    def notes(file, telling):
        texts = [f"Customer {n} disliked the canteen's soup." for n in range(5000)] + [telling]
        return [Detail(label=f"{file}, paragraph {n}", value=text) for n, text in enumerate(texts)]

    old, new = notes("old.md", "Lift mechanics lose an hour."), notes("new.md", "Shafts have no signal.")
    seat = ProviderConfig(name="a", type="simulated", model="stand-in")
    settings = Settings(providers=[seat], roles=Roles(founders=["a"], advisors=["a"], investors=["a"]))
    shown = with_notes(BEFORE, old, new, settings)
    assert old[-1] in shown.earlier_notes and new[-1] in shown.notes
    both = shown.earlier_notes + shown.notes
    assert 0.99 * ROOM < sum(len(part.label + part.value) for part in both) <= ROOM
    assert len(both) + shown.notes_left_out == 10_002
