from dataclasses import replace

import pytest

from incubator.deals.answers import Answers, Ask
from incubator.deals.funnel import Funnel
from incubator.deals.outcomes import outcomes, rank_deals
from incubator.deals.scorecard import rulings
from incubator.prompts.loader import Mandate, render
from incubator.schemas.deals import (
    CriterionAnswer,
    DealDecision,
    Diligence,
    RuleAnswer,
)
from tests.support.deals import CRITERIA, assessment, deal, marks, question


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("yes", "failed"),
        ("yes yes", "failed"),
        ("yes unknown", "unknown"),
        ("yes no", "unknown"),
        ("yes no yes", "failed"),
        ("yes no no", "cleared"),
        ("yes yes no no", "unknown"),
        ("unknown no", "cleared"),
        ("unknown", "unknown"),
    ],
)
def test_an_exclusion_needs_a_second_judge_wherever_a_second_has_read_the_deal(said, status):
    looks = [assessment("d", f"judge {n}", defence=holds) for n, holds in enumerate(said.split())]
    assert rulings(looks, CRITERIA)[1].status == status


def decision(name, judge, choice):
    words = {"rationale": f"I would {choice}.", "would_change_mind": "-"}
    return DealDecision(deal_id=name, investor_provider=judge, decision=choice, conviction_score=6, **words)


SCORES = {"armed": 10, "met": 10, "vague": 9, "refused": 8, "undecided": 8, "weak": 3, "silent": None}
HOLDS = {"armed": {"defence": "yes"}, "vague": {"geography": "unknown"}}
DEALS = [*map(deal, [*SCORES, "unreached"]), deal("locked").model_copy(update={"unread": "Encrypted."})]
FUNNEL = Funnel(DEALS, CRITERIA, 4, "ab", "ab", ["role"])
HEARD = Answers(
    [
        assessment(name, judge, score, **HOLDS.get(name, {}))
        for name, score in SCORES.items()
        for judge in "ab"
    ]
    + [decision("met", "a", "meet"), decision("met", "b", "pass"), decision("vague", "a", "meet")]
    + [decision("refused", "a", "pass"), decision("weak", "a", "pass")]
)


def results(heard=(), **changes):
    funnel, answers = replace(FUNNEL, **changes), HEARD.plus((), heard)
    return {one.deal.name: one for one in outcomes(funnel, answers, rank_deals(funnel, answers))}


def test_the_verdict_table():
    found = results()
    assert {name: (one.verdict, one.rank) for name, one in found.items()} == {
        "met": ("meet", 1),
        "vague": ("ask", 2),
        "refused": ("pass", 3),
        "undecided": ("unread", 3),
        "weak": ("pass", 5),
        "silent": ("pass", None),
        "armed": ("excluded", None),
        "locked": ("unread", None),
        "unreached": ("unread", None),
    }
    assert list(found)[4:] == ["weak", "silent", "armed", "locked", "unreached"]
    assert found["armed"].reason == 'Falls under the exclusion defence: "its words" (slide 2).'
    assert (found["armed"].failed_rules, found["vague"].unknown_rules) == (["defence"], ["geography"])
    assert found["met"].reason == "1 of 2 investors would meet. I would meet."
    assert [line.score for line in found["weak"].scorecard.values()] == [3, None]


def test_without_places_seven_is_the_bar():
    verdicts = {name: one.verdict for name, one in results(places=0).items()}
    assert [verdicts[name] for name in ("refused", "vague", "weak", "armed")] == [
        "meet",
        "ask",
        "pass",
        "excluded",
    ]


def test_marks_stand_beside_the_models_verdicts():
    marked = marks(met="pass", weak="meet", armed="meet", silent="pass")
    found = results([decision("weak", "b", "meet")], places=3, marks=marked)
    assert {name for name, one in found.items() if one.finalist} == {"vague", "refused", "undecided", "weak"}
    assert [found[name].verdict for name in ("met", "weak", "armed")] == ["pass", "meet", "excluded"]
    assert {name for name, one in found.items() if one.differs_from_mark} == {"met", "armed"}


def test_a_deal_that_investors_would_meet_keeps_its_verdict_when_it_loses_its_place():
    found = results(places=1, heard=[decision("weak", "b", "meet")])
    assert [found[name].verdict for name in ("vague", "refused", "weak")] == ["ask", "pass", "meet"]
    assert [name for name, one in found.items() if one.finalist] == ["met"]


def test_a_pass_is_near_the_cut_if_it_could_score_as_high_as_a_finalist():
    near = {n: {name for name, one in results(places=n).items() if one.near_cut} for n in (2, 3)}
    # "refused" and "undecided" tie for the third place, and only the one without it is a near miss.
    assert near[2] == set() and len(near[3]) == 1 and near[3] < {"refused", "undecided"}


def test_a_judge_is_shown_no_weights_at_first_and_later_no_other_judges_name():
    looks = [assessment("Acme", "a-vendor", geography="unknown")]
    report = Diligence(
        deal_id="Acme",
        reviewer_provider="a-vendor",
        advisor_role="x",
        findings=[],
        risks=["Thin."],
        questions=[],
    )

    def prompt(step, **rest):
        asked = question(Ask(step, "Acme", "b", **rest), [deal(), deal("Bolt")], [*looks, report])
        return " ".join(vars(render(step, Mandate(), **asked.material)).values())

    assert '"weight"' not in prompt("assessment")
    assert '"weight"' in prompt("deal_comparison", rival="Bolt")
    assert CRITERIA.must["geography"] in prompt("diligence", role="financial_advisor")
    assert "Thin." in prompt("deal_decision")
    assert "a-vendor" not in prompt("deal_decision")


def test_a_quote_that_was_not_found_is_never_taken_for_silence_or_for_a_pass():
    lost = {"rules": dict.fromkeys(CRITERIA.rules, RuleAnswer(not_checked=True)), "quotes_not_found": 2}
    looks = [assessment(name, "a", score).model_copy(update=lost) for name, score in (("x", 9), ("y", None))]
    funnel, heard = Funnel([deal("x"), deal("y")], CRITERIA, 0, "a", "a", []), Answers(looks)
    assert [(one.verdict, one.reason) for one in outcomes(funnel, heard, rank_deals(funnel, heard))] == [
        ("ask", "Not checked: geography, defence. Strong."),
        ("unread", "Not checked: no judge's quotes were found in its material."),
    ]


def test_a_line_that_was_not_checked_does_not_pull_down_a_whole_score():
    lost = {"criteria": {"team": CriterionAnswer(not_checked=True)}, "quotes_not_found": 1}
    whole, partial = assessment("x", "a", 9), assessment("x", "b", 5).model_copy(update=lost)
    assert [one.score for one in Answers([whole, partial]).scores("x")] == [9]
    assert [one.score for one in Answers([partial]).scores("x")] == [5]
