from dataclasses import replace

import pytest

from incubator.config.criteria import default_criteria
from incubator.deals import briefs
from incubator.deals.answers import Answers
from incubator.deals.funnel import Funnel
from incubator.deals.outcomes import outcomes, rank_deals
from incubator.deals.rules import rulings
from incubator.deals.scorecard import checked_assessment, checked_diligence
from incubator.prompts.loader import Mandate, render
from incubator.providers import connect
from incubator.providers.base import Request
from incubator.providers.reader import read_reply
from incubator.schemas.deals import DealDecision, DealDecisionReply, assessment_reply, diligence_reply
from incubator.schemas.ideas import Detail
from incubator.schemas.pitches import ComparisonReply
from incubator.schemas.settings import ProviderConfig
from tests.support.deals import CRITERIA, assessment, deal, marks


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
    + [decision("refused", "a", "pass"), decision("weak", "a", "meet")]
)


def results(**changes):
    funnel = replace(FUNNEL, **changes)
    return {one.deal.name: one for one in outcomes(funnel, HEARD, rank_deals(funnel, HEARD))}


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
    found = results(places=3, marks=marks(met="pass", weak="meet", armed="meet", silent="pass"))
    assert {name for name, one in found.items() if one.finalist} == {"vague", "refused", "undecided", "weak"}
    assert [found[name].verdict for name in ("met", "weak", "armed")] == ["pass", "meet", "excluded"]
    assert {name for name, one in found.items() if one.differs_from_mark} == {"met", "armed"}


def simulated(step, reply_type, values):
    prompt = render(step, Mandate(thesis="We back dull software."), **values)
    adapter = connect(ProviderConfig(name="seat", type="simulated", model="simulated"), timeout=1)
    completion = adapter.send(Request("key", step, prompt.system, prompt.user, reply_type, 8000))
    assert "Simulated" in completion.text
    return read_reply(completion.text, reply_type).model_dump()


def simulated_look(company):
    criteria = CRITERIA.model_copy(update={"scorecard": default_criteria(has_thesis=True).scorecard})
    reply_type = assessment_reply(criteria, noted=bool(company.fund_note))
    reply = simulated("assessment", reply_type, briefs.for_assessment(company, criteria))
    return checked_assessment(reply, company, criteria, "seat")


DENTAL = deal(description="Billing for dental clinics. The founders are dentists.", Location="Leeds, UK")


def test_simulated_judges_quote_the_material_and_respond_to_rules_and_notes():
    plain = simulated_look(DENTAL)
    assert [rule.holds for rule in plain.rules.values()] == ["yes", "unknown"]
    assert (plain.criteria["team"].quote, plain.criteria["traction"].score) == (
        "The founders are dentists",
        None,
    )
    assert plain.quotes_not_found == 0
    armed = simulated_look(deal(description="Drones for the military.", Location="Paris, France"))
    assert [rule.holds for rule in armed.rules.values()] == ["no", "yes"]
    good, bad = (
        simulated_look(DENTAL.model_copy(update={"fund_note": note}))
        for note in ("A fine call.", "The CTO quit.")
    )
    assert good.score > bad.score
    assert "lowers" in bad.note_answer


@pytest.mark.parametrize(
    "web", [[], [Detail(label="https://example.com", value="No dental clinics use it.")]]
)
def test_the_later_steps_render_and_are_answered(web):
    unsure = rulings([assessment("Acme", "a", geography="unknown")], CRITERIA)
    values = briefs.for_diligence(DENTAL, CRITERIA, "financial_advisor", unsure, evidence=web)
    reply = simulated("diligence", diligence_reply(with_evidence=bool(web)), values)
    report = checked_diligence(reply, DENTAL, "a-vendor", "financial_advisor", web)
    assert [finding.checked for finding in report.findings] == [True] * 3
    assert any(one.evidence and one.evidence.bearing == "contradicts" for one in report.findings) == bool(web)
    assert CRITERIA.must["geography"] in report.questions[0]
    values = briefs.for_decision(DENTAL, CRITERIA, [report])
    assert "a-vendor" not in str(values)
    assert "after 1 " in simulated("deal_decision", DealDecisionReply, values)["rationale"]
    values = briefs.for_comparison(DENTAL, deal("Bolt"), CRITERIA)
    assert "Bolt" in simulated("deal_comparison", ComparisonReply, values)["rationale"]
