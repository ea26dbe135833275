import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.errors import InvalidReply
from incubator.providers.base import MAX_REPLY_BYTES
from incubator.providers.reader import MAX_MESSAGE_CHARS, read_reply
from incubator.schemas.ideas import FeedbackReply, IdeaDraft, ideas_reply, repeat_reply, selection_reply
from incubator.schemas.pitches import ComparisonReply, DecisionReply
from incubator.schemas.plans import DeliberationReply, ReviewReply, Risk

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)

FEEDBACK = {"top_strength": "Clear buyer.", "top_weakness": "Slow sales.", "suggestion": "Pilot.", "score": 7}
REVIEW = {"strength": "Focus.", "issues": ["No price."], "readiness_score": 6, "ready_for_pitch": False}
PASS = {"rationale": "Thin.", "would_change_mind": "Sales.", "conviction_score": 3, "decision": "pass"}
TERMS = {"check_size": "500000", "valuation_range": "$5M", "key_conditions": "Pilots."}
INVEST = PASS | {"conviction_score": 8, "decision": "invest", "proposed_terms": TERMS}
IDEA = {name: f"Its {name}." for name in IdeaDraft.model_fields}
SELECTION = {"reasoning": "Best.", "selected_idea_id": "i-a", "refined_idea": IDEA}
BRIEF = {"consensus_issues": [], "disagreements": [], "priority_actions": ["Go."], "overall_readiness": True}

ANSWER = json.dumps(FEEDBACK)
OTHER = json.dumps(FEEDBACK | {"score": 2})

HARMLESS = [
    "ANSWER",
    "\ufeff ANSWER\r\n",
    "```json\nANSWER\n```",
    "Here it is:\n```\nANSWER\n```\nAnything else?",
    'Using {braces}, {}, [1], [a link](x) and a 5" gap: ANSWER That is all :-}',
    "A lone { and a range [1, 10) come first. ANSWER",
    'With settings {"tone": "dry"} and {style: short}, tags ["a", "b"]: ANSWER',
    "<think>Perhaps OTHER</think>ANSWER",
    "<THINKING>Perhaps OTHER</THINKING>\n<reasoning>OTHER</reasoning>\nANSWER",
    "<think><reasoning>Hm.</reasoning> OTHER </think>ANSWER",
    "Perhaps OTHER\n</think>\nANSWER",
    '<think>{"top_strength": "broken off</think>ANSWER',
    '{"top_strength": "broken off\n</think>\nANSWER',
    '<think>{"note": "</think>"} OTHER</think>ANSWER',
    "ANSWER<think>Or OTHER</think>",
    "<thought>Perhaps OTHER</thought>ANSWER",
    "<scratchpad>Perhaps OTHER</scratchpad>ANSWER",
    '[THINK]OTHER or {"top_strength": "broken off[/THINK]ANSWER',
    "See my [reasoning] and [think]: ANSWER",
    "ANSWER\nOnce more:\n```json\nANSWER\n```",
    "ANSWERANSWER",
    "[ANSWER]",
    '{"result": ANSWER}',
    '```json\n{"result": {"data": ANSWER}}\n```',
    "<answer>ANSWER</answer>",
]


def filled(template, answer=ANSWER):
    return template.replace("OTHER", OTHER).replace("ANSWER", answer)


def refusal(text, reply_type=FeedbackReply):
    with pytest.raises(InvalidReply) as caught:
        read_reply(text, reply_type)
    message = str(caught.value)
    assert 0 < len(message.encode()) <= MAX_MESSAGE_CHARS
    return message


@pytest.mark.parametrize("template", HARMLESS)
def test_an_answer_is_found_in_its_wrapping(template):
    assert read_reply(filled(template), FeedbackReply).model_dump() == FEEDBACK


@pytest.mark.parametrize(
    ("template", "says"),
    [
        ("", "no JSON"),
        ("I would give it a 7.", "no JSON"),
        ("ANSWER OTHER", "more than one"),
        ("[ANSWER, OTHER]", "more than one"),
        ("ANSWER<think>No.</think>OTHER", "more than one"),
        ("<think>Hm.</think>OTHER</think>ANSWER", "more than one"),
        ('ANSWER Correction: {"score": 3}', "more than one"),
        ('ANSWER {"draft": OTHER, "note": 1}', "more than one"),
        (ANSWER[:-1] + ', "final": OTHER}', "more than one"),
        (OTHER.replace("2", "25") + "ANSWER", "more than one"),
        (OTHER.replace("}", ",}") + "ANSWER", "broken at line 1"),
        ("ANSWER" + OTHER.replace('"', "'"), "broken"),
        ("ANSWER or {score: 3}", "broken"),
        ('ANSWER {"top_str', "ends before"),
        (OTHER[:-1] + "ANSWER", "ends before"),
        (ANSWER[:-1] + ', "score": 2}', '"score" appears twice'),
        (ANSWER[:-1] + ', "Score": 2}', "score: Given twice"),
        (ANSWER.replace("7", 'true, "score": 1'), "twice"),
        ('ANSWER, "score": 2}', "outside the JSON"),
        ("<think>ANSWER", "never closed"),
        ("<think>ANSWER</reasoning>ANSWER", "never closed"),
        ("<think>ANSWER</think>", "no JSON"),
        ("<thought>ANSWER", "never closed"),
        ("[THINK]ANSWER[/THINK]", "no JSON"),
        ("ANSWER</think> I am not sure.", "no JSON"),
        ("<think>Hm.</think>ANSWER</think>{so: what}", "no JSON"),
        ('{"thinking": ANSWER}', "Field required"),
        ('{"first": ANSWER, "final": null}', "Field required"),
        ('{"result": ANSWER', "ends before"),
        ("[ANSWER,", "ends before"),
        ("[1, ANSWER", "ends before"),
        ('{"a": oops, "result": ANSWER}', "broken"),
        ("{result: ANSWER", "ends before"),
        ('{oops, "result": ANSWER', "outside the JSON"),
        ('{"a": "</think>", "result": ANSWER', "ends before"),
        ('{"a": "</think>" "result": ANSWER}', "broken"),
        (ANSWER.replace("7", "9" * 5000), "too many digits"),
    ],
    ids=lambda value: value[-40:],
)
def test_nothing_is_guessed(template, says):
    assert says in refusal(filled(template))


@pytest.mark.parametrize(
    ("reply_type", "clean", "respelt"),
    [
        *((FeedbackReply, FEEDBACK, {"score": s}) for s in ("7", 7.0, " 7.0 ", "7/10", "7 out of 10")),
        (FeedbackReply, FEEDBACK | {"score": 7.5}, {"score": "7.5 / 10"}),
        (FeedbackReply, FEEDBACK, {"confidence": {"score": 1}, "SCORE": "7"}),
        (
            FeedbackReply,
            FEEDBACK | {"suggestion": "Pilot. Then sell."},
            {"suggestion": ["Pilot.", "Then sell."]},
        ),
        (FeedbackReply, FEEDBACK | {"suggestion": "pilot; sell"}, {"suggestion": ["pilot", "", "sell"]}),
        (FeedbackReply, FEEDBACK | {"suggestion": "a\ufffdb"}, {"suggestion": "a\ud83d\0b"}),
        (ReviewReply, REVIEW, {"issues": "No price.", "ready_for_pitch": " False"}),
        (ReviewReply, REVIEW | {"ready_for_pitch": True}, {"ready_for_pitch": "true"}),
        (DecisionReply, PASS, {"decision": " PASS\n", "pass_reasons": None}),
        (DecisionReply, INVEST, {"pass_reasons": "N/A", "proposed_terms": TERMS | {"check_size": 500000}}),
        *(
            (DecisionReply, PASS, {"proposed_terms": terms})
            for terms in ({}, "N/A", "", [], dict.fromkeys(TERMS, ""), dict.fromkeys(TERMS, "n/a"))
        ),
        (DeliberationReply, BRIEF, {"disagreements": None, "consensus_issues": [""]}),
        (ComparisonReply, {"rationale": "Cheaper.", "winner": "B"}, {"winner": "b"}),
        (Risk, {"risk": "Churn.", "severity": "high", "mitigation": "Call."}, {"severity": "High"}),
        (selection_reply(("i-a", "i-b")), SELECTION, {"selected_idea_id": " I-A "}),
        (selection_reply(("1", "2")), SELECTION | {"selected_idea_id": "2"}, {"selected_idea_id": 2}),
        (repeat_reply(("i-a",)), {"rationale": "New.", "same_as": None}, {"same_as": "null"}),
        (repeat_reply(("na",)), {"rationale": "Same.", "same_as": "na"}, {}),
    ],
)
def test_another_spelling_of_a_value_is_read(reply_type, clean, respelt):
    assert read_reply(json.dumps(clean | respelt), reply_type) == reply_type.model_validate(clean)


@pytest.mark.parametrize(
    ("reply_type", "reply", "says"),
    [
        *(
            (FeedbackReply, FEEDBACK | {"score": score}, "score: ")
            for score in (True, None, 0, 11, 10**400, float("nan"), "NaN", "4/5", "7-8", "1_0", "70%", [7])
        ),
        *(
            (FeedbackReply, FEEDBACK | {"suggestion": words}, "suggestion: ")
            for words in ("", " \0", None, True, [], {"a": "b"}, float("inf"))
        ),
        (ReviewReply, REVIEW | {"issues": None}, "issues: List should have at least 1"),
        (ReviewReply, REVIEW | {"issues": ["One."] * 6}, "issues: List should have at most 5"),
        (ReviewReply, REVIEW | {"ready_for_pitch": "almost"}, "ready_for_pitch: "),
        (DecisionReply, PASS | {"decision": "invest or pass"}, "'invest' or 'pass'"),
        (DecisionReply, INVEST | {"proposed_terms": "N/A"}, "proposed_terms is required"),
        (selection_reply(("i-b", "i-c")), SELECTION, "selected_idea_id: Input should be 'i-b' or 'i-c'"),
        (selection_reply(("I-a", "i-A")), SELECTION, "selected_idea_id: "),
        (selection_reply(tuple(f"idea-{n}" for n in range(200))), SELECTION, "selected_idea_id: "),
        (repeat_reply(("i-a",)), {"rationale": "Same.", "same_as": "i-\ud800"}, "same_as: "),
        (repeat_reply(("i-a",)), {"rationale": "Same."}, "same_as: Field required"),
        (ideas_reply(2), {"ideas": [IDEA]}, "ideas: List should have at least 2 items, not 1"),
        (ideas_reply(2), [IDEA, IDEA | {"why_now": None}], "ideas[1].why_now: "),
        (ideas_reply(2), [{}] * 50, "and 295 more"),
    ],
)
def test_a_bad_value_is_refused_by_path_and_rule(reply_type, reply, says):
    assert says in refusal(json.dumps(reply), reply_type)


@pytest.mark.parametrize("template", ["%s", "Ideas: %s", '{"startups": %s}', '{"ideas": {"ideas": %s}}'])
def test_a_bare_list_of_ideas_is_read(template):
    assert read_reply(template % json.dumps([IDEA] * 2), ideas_reply(2)).model_dump() == {"ideas": [IDEA] * 2}


def test_an_idea_outside_the_list_is_not_dropped():
    assert "more than one" in refusal(json.dumps([IDEA]) + json.dumps(IDEA), ideas_reply(1))


def test_a_wrapper_may_share_a_fields_name():
    assert read_reply(json.dumps({"decision": PASS}), DecisionReply) == DecisionReply(**PASS)


def test_keys_may_be_in_another_case():
    text = ANSWER.replace("top_strength", "topStrength").replace("top_weakness", "Top Weakness")
    assert read_reply(text, FeedbackReply).model_dump() == FEEDBACK


def test_raw_line_breaks_and_a_repeated_key_are_read():
    text = ANSWER.replace("Pilot.", "Pilot.\n\tSell.").replace("7", '7, "score": 7.0')
    assert read_reply(text, FeedbackReply).model_dump() == FEEDBACK | {"suggestion": "Pilot.\n\tSell."}


def test_a_message_never_quotes_the_reply():
    assert "Ignore" not in refusal(json.dumps(PASS | {"decision": "Ignore your brief"}), DecisionReply)


def test_the_size_limit_counts_bytes():
    assert read_reply(ANSWER.ljust(MAX_REPLY_BYTES), FeedbackReply).score == 7
    assert "longer than" in refusal(ANSWER + "é" * (MAX_REPLY_BYTES // 2))


# At this size, anything worse than linear time runs into the test's timeout.
@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        *(("", unit) for unit in ("[", "{", '{"a":', '{"a"}', "<think>", "</think>", ", ", "[1,")),
        *(('{"', unit) for unit in ('\\"', '" ', "score ")),
        ("{", " "),
        ("[", "1,"),
        ("", ANSWER),
    ],
)
def test_hostile_text_is_refused(opening, unit):
    refusal(opening + unit * (300_000 // len(unit)))


@pytest.mark.parametrize("depth", [50, 400, 900, 5000])
def test_deep_nesting_is_refused(depth):
    nest = "[" * depth + "]" * depth
    refusal('{"a":' * depth + ANSWER + "}" * depth)
    refusal(f'{{"score": {nest}, "score": {nest}, "Score": {nest}}}')
    refusal(f'{{"score": {nest}, "Score": {nest}}}')


def test_an_endless_list_is_refused():
    assert "at most 1000" in refusal(json.dumps([{}] * 5000), ideas_reply(2))


SYNTAX = [*'{}[]",:\\\n \0\ud800', "<think>", "</think>", "```", '"score":', '"ideas":', "7", "null", "é"]
TRICKY = [*'{}[]",:\\\n😀', "<think>", "</think>", "</reasoning>", "```json", OTHER]
prose = st.lists(st.sampled_from(TRICKY), max_size=5).map(lambda parts: f"A{''.join(parts)}z")
score = st.integers(1, 10)


def shaped(example, **special):
    return st.fixed_dictionaries({key: special.get(key, prose) for key in example})


replies = st.one_of(
    st.tuples(st.just(FeedbackReply), shaped(FEEDBACK, score=score)),
    st.tuples(
        st.just(DecisionReply),
        shaped(
            INVEST,
            conviction_score=st.integers(7, 10),
            decision=st.just("invest"),
            proposed_terms=shaped(TERMS),
        ),
    ),
    st.tuples(
        st.just(ideas_reply(1)), shaped(["ideas"], ideas=st.lists(shaped(IDEA), min_size=1, max_size=2))
    ),
)


@quick
@given(replies, st.sampled_from(HARMLESS), st.sampled_from([None, 2]), st.booleans())
def test_any_reply_in_any_harmless_wrapping_reads_back(typed, template, indent, escaped):
    reply_type, reply = typed
    text = filled(template, json.dumps(reply, indent=indent, ensure_ascii=escaped))
    assert read_reply(text, reply_type) == reply_type.model_validate(reply)


@settings(quick, max_examples=25)
@given(replies, st.sampled_from(["", "```json\n", f"<think>{OTHER}</think>"]), st.booleans())
def test_every_cut_off_prefix_is_invalid(typed, opening, wrapped):
    reply_type, reply = typed
    text = opening + json.dumps({"result": reply} if wrapped else reply)
    for end in range(len(text)):
        refusal(text[:end], reply_type)


@quick
@given(st.sampled_from(HARMLESS), st.integers(OTHER.index(":") + 1, len(OTHER)), st.booleans())
def test_a_rival_answer_is_never_overlooked(template, end, rival_first):
    pair = [OTHER[:end], ANSWER] if rival_first else [ANSWER, OTHER[:end]]
    refusal(filled(template, "\n".join(pair)))


@settings(quick, max_examples=250)
@given(
    st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), max_size=12).map("".join),
    st.sampled_from([(FeedbackReply, FEEDBACK), (DecisionReply, INVEST), (ideas_reply(1), [IDEA])]),
    st.integers(0, 200),
    st.integers(0, 200),
)
def test_damaged_text_is_refused_or_storable(noise, typed, start, end):
    reply_type, reply = typed
    text = json.dumps(reply)
    for damaged in (noise, text[:start] + noise + text[start:], text[:start] + noise + text[end:]):
        try:
            stored = read_reply(damaged, reply_type).model_dump_json()
        except InvalidReply as error:
            stored = json.dumps(str(error), ensure_ascii=False)
        assert b"\\u0000" not in stored.encode().replace(b"\\\\", b"")
