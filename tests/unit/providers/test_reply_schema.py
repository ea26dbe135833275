"""What a model is asked for, and what counts as its answer."""

import json
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import Field, create_model

from incubator.errors import InvalidReply
from incubator.prompts.loader import __file__ as loader_file
from incubator.providers.reader import read_reply
from incubator.providers.reply_schema import anthropic_schema, format_note, strict_schema
from incubator.schemas.base import Record, Score
from incubator.schemas.ideas import repeat_reply, selection_reply
from incubator.schemas.pitches import INVEST_FROM, Decision, DecisionReply, ThesisDecisionReply
from incubator.schemas.plans import Market, PlanReply, plan_reply
from tests.unit.providers.test_reader import IDEA, INVEST

MARKET = {"tam": "1", "sam": "2", "som": "3", "growth_rate": "4"}


@pytest.mark.parametrize("module", ["ideas", "plans", "pitches", "deals"])
def test_no_model_is_asked_for_its_reasoning(module):
    defined = vars(import_module(f"incubator.schemas.{module}"))
    replies = [kind for name, kind in defined.items() if name.endswith("Reply")]
    assert replies
    assert [kind for kind in replies if "reasoning" in format_note(kind)] == []


@pytest.mark.parametrize(
    "said",
    [{"basis": "Sum."}, {"Basis": "Sum."}, {"reasoning": "Sum."}, {"reasoning": "Hm.", "basis": "Sum."}],
)
def test_the_answer_is_kept_under_the_stored_name(said):
    stored = read_reply(json.dumps(said | MARKET), Market).model_dump()
    assert stored == {"reasoning": "Sum."} | MARKET == Market.model_validate(stored).model_dump()


def test_a_correction_uses_the_name_that_was_asked_for():
    with pytest.raises(InvalidReply, match=r"^basis: Field required"):
        read_reply(json.dumps(MARKET), Market)


@pytest.mark.parametrize("reply", [selection_reply, repeat_reply])
def test_anthropic_gets_one_schema_whatever_the_ids(reply):
    assert anthropic_schema(reply(("a",))) == anthropic_schema(reply(("b", "c")))
    assert '"enum": ["b", "c"]' in json.dumps(strict_schema(reply(("b", "c"))))
    assert "x-" not in json.dumps(strict_schema(reply(("a",))))


def test_an_id_that_is_not_on_offer_is_refused_here():
    answer = {"justification": "Best.", "selected_idea_id": "z", "refined_idea": IDEA}
    with pytest.raises(InvalidReply, match="'a' or 'b'"):
        read_reply(json.dumps(answer), selection_reply(("a", "b")))


def test_fields_that_a_user_names():
    line = create_model("Line", __base__=Record, quote=(str, ...), score=(Score | None, ...))
    names = ("title", "properties", "Go to market", "équipe")
    fields = {f"line_{n}": (line, Field(alias=name)) for n, name in enumerate(names)}
    reply = create_model("Reply", __base__=Record, criteria=(create_model("Lines", **fields), ...))

    asked = anthropic_schema(reply)["properties"]["criteria"]
    assert tuple(asked["properties"]) == tuple(asked["required"]) == names
    scored, silent = asked["properties"]["title"]["properties"]["score"]["anyOf"]
    assert (scored["enum"], silent) == (list(range(1, 11)), {"type": "null"})
    scores = zip(("Title", "properties", "go_to_market", "équipe"), (3, "n/a", "7/10", None), strict=True)
    text = json.dumps({"criteria": {name: {"quote": "", "score": score} for name, score in scores}})
    assert [line.score for _, line in read_reply(text, reply).criteria] == [3, None, 7, None]


@pytest.mark.parametrize(("decision", "conviction"), [("invest", 2), ("invest", 6.5), ("pass", 7)])
@pytest.mark.parametrize("reply_type", [DecisionReply, ThesisDecisionReply])
def test_a_decision_against_the_rubric_is_no_reply_but_a_stored_one_opens(reply_type, decision, conviction):
    said = INVEST | {"decision": decision, "conviction_score": conviction, "thesis_fit": "Fits."}
    with pytest.raises(InvalidReply, match="invest at 7 or above"):
        read_reply(json.dumps(said), reply_type)
    assert Decision(**said, idea_id="a", investor_provider="b").conviction_score == conviction


def test_the_rubric_in_the_prompt_is_the_one_enforced():
    rubric = Path(loader_file).with_name("decision.md").read_text(encoding="utf-8")
    assert f"Invest at {INVEST_FROM} or above" in rubric


def test_the_largest_plan_is_within_the_vendors_limits():
    """Anthropic compiles 16 unions and no bounds. OpenAI takes 5,000 properties, nested 10 deep."""
    largest = plan_reply(PlanReply, cited=True, points=20, experiments=3)

    def depths(node, depth):
        inner = [*node.get("anyOf", []), *filter(None, [node.get("items")])]
        found = [each for option in inner for each in depths(option, depth)]
        for field in node.get("properties", {}).values():
            found += [depth, *depths(field, depth + 1)]
        return found

    fields, text = depths(strict_schema(largest), 1), json.dumps(anthropic_schema(largest))
    assert 150 < len(fields) < 5000 and max(fields) <= 10
    assert text.count('"anyOf"') <= 16
    assert not any(f'"{bound}"' in text for bound in ("minimum", "maximum", "maxItems", "pattern"))
