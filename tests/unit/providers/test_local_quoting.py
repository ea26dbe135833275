from incubator.deals.answers import Ask
from incubator.prompts.loader import Mandate, material, render
from incubator.providers.local.bounds import bounded_schema, with_quotes_from
from incubator.schemas.deal_replies import DiligenceReply, assessment_reply
from incubator.schemas.plans import PlanReply, plan_reply
from tests.support.deals import CRITERIA, deal, question


def test_a_quote_is_a_choice_among_the_sentences_that_the_model_was_shown():
    noted = deal(description='We sell "anvils" <here>. Smiths pay.').model_copy(
        update={"fund_note": "Met them."}
    )
    prompt = render(
        "assessment", Mandate(), **question(Ask("assessment", "Acme", "a"), [noted]).material
    ).user
    sentences = ['We sell "anvils" <here>.', "Smiths pay.", "Met them."]

    fields = with_quotes_from(prompt, bounded_schema(assessment_reply(CRITERIA), 8000))["properties"]
    assert fields["criteria"]["properties"]["team"]["properties"]["quote"] == {"enum": [*sentences, ""]}
    assert fields["facts"]["properties"]["stage"] == {"enum": [*sentences, ""]}
    fields = with_quotes_from(prompt, bounded_schema(DiligenceReply, 8000))["properties"]
    assert fields["findings"]["items"]["properties"]["quote"] == {"enum": sentences}


def test_a_founder_cites_the_sentences_of_the_evidence():
    prompt = '<material name="evidence">{"https://a.example": "Anvils cost $90. Few are sold."}</material>'
    fields = with_quotes_from(prompt, bounded_schema(plan_reply(PlanReply, cited=True), 8000))["properties"]
    quote = fields["citations"]["items"]["properties"]["quote"]
    assert quote == {"enum": ["Anvils cost $90.", "Few are sold."]}


def test_a_result_quotes_the_studio_and_a_citation_the_web():
    prompt = material("points", {"point_1": "Two paid."}) + material(
        "evidence", {"https://a.test": "Rivals."}
    )
    schema = bounded_schema(plan_reply(PlanReply, cited=True, experiments=1), 8000)
    fields = with_quotes_from(prompt, schema)["properties"]
    result, _ = fields["results"]["properties"]["experiment_1"]["anyOf"]
    assert result["properties"]["quote"] == {"enum": ["Two paid."]}
    assert fields["citations"]["items"]["properties"]["quote"] == {"enum": ["Rivals."]}
