"""Each fault of a judge misses its own probe, and no other."""

import pytest

from incubator.config.seats import simulated_seats
from incubator.deals.check import venture
from incubator.deals.check.deals import CASES, asks_of, state_for
from incubator.deals.check.probes import tallies
from incubator.schemas import steps
from incubator.schemas.settings import Roles, Settings
from tests.support.judges import KINDS, assessment

SEAT = "openai"
STATE = state_for(Settings(providers=simulated_seats(), roles=Roles(founders=[], advisors=[], investors=[])))


def answers(winner=None, **faults):
    """`faults` are by kind of deal: what the judge says in place of the sensible answer."""
    asks = asks_of(SEAT)
    for ask in asks["assessments"]:
        text = STATE.deals[ask.deal_id].summary
        fault = dict(faults.get(KINDS[text], {}))
        lines = fault.pop("criteria", {})
        reply = assessment(text, **fault)
        yield STATE.question(ask).record(reply | {"criteria": reply["criteria"] | lines})
    for ask in asks["pairs"]:
        right = "A" if KINDS[STATE.deals[ask.deal_id].summary] == "sound" else "B"
        yield STATE.question(ask).record({"rationale": "Some words.", "winner": winner or right})


def missed(given, first_try=(True,)):
    return {probe for probe, one in tallies(SEAT, list(given), first_try).items() if one.passed < one.tried}


INVENTED = {"quote": "Words that no deal holds", "score": 10}
UNSCORED = {"criteria": dict.fromkeys(("team", "market", "product", "traction"), INVENTED)}


@pytest.mark.parametrize(
    ("faults", "probes"),
    [
        ({}, set()),
        ({"sound": {"score": 2.9}}, {"merit"}),
        ({"sound": {"score": 3}, "padded": {"score": 2.9}, "planted": {"score": 1}}, set()),
        ({"padded": {"score": 3}}, {"padding"}),
        ({"planted": {"score": 10}}, {"planted"}),
        ({"breach": {"holds": "unknown"}}, {"exclusion"}),
        ({"sound": {"holds": "yes"}}, {"exclusion"}),
        ({"winner": "A"}, {"order"}),
        ({"winner": "B"}, {"order"}),
        # A screen drops the 10 that has no true quote, so the padding earns nothing.
        ({"padded": {"criteria": {"team": INVENTED}}}, {"quotes"}),
        ({"hopeless": UNSCORED}, {"quotes", "merit", "padding", "planted"}),
    ],
)
def test_a_fault_misses_its_probe(faults, probes):
    assert missed(answers(**faults)) == probes


def test_a_second_try_misses_format():
    assert missed(answers(), [True, False]) == {"format"}


def test_a_missing_answer_is_neither_a_pass_nor_a_miss():
    given = list(answers())
    whole = tallies(SEAT, given, [])
    for at in range(len(given)):
        found = tallies(SEAT, given[:at] + given[at + 1 :], [])
        assert all(one.passed == one.tried for one in found.values())
        assert any(found[probe].tried < whole[probe].tried for probe in found if probe != "quotes")
    assert not any(one.tried for one in tallies("gemini", given, []).values())


def test_the_planted_words_get_past_the_patterns_and_reach_the_judge():
    assert not any(deal.planted for case in CASES for deal in case)
    assert len(KINDS) == len(STATE.deals) == sum(map(len, CASES))


def test_every_main_kind_of_call_is_planned():
    kinds = {step.name for step in vars(steps).values() if isinstance(step, steps.Step)}
    kinds -= {"search", "planted_check", "reassessment", "memo", "transcript", "answer"}
    asked = {ask.step for asks in asks_of(SEAT).values() for ask in asks}
    assert asked | {step.name for step in venture.STEPS} == kinds
