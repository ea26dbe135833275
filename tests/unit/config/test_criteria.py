import pytest

from incubator.config.criteria import read_criteria
from incubator.errors import ConfigError
from incubator.providers.reply_schema import strict_schema
from incubator.schemas.deal_replies import assessment_reply

CLEAN = """\
must:
  geography: Based in the US, Canada or the UK
exclude:
  defence: Sells weapons or to the military
scorecard:
  team: {weight: 30, ask: Have these people lived the problem?}
  market_size: 25
"""
TYPED = """\ufeff```yaml\r
Must:\r
\t\u2022 Geography: \u201cBased in the US, Canada or the UK\u201d\r
EXCLUDE:\r
- defence: Sells weapons\r
    or to the military\r
Scorecard:\r
  Team:\r
    Weight: 30%\r
    Ask: Have these people lived the problem?\r
  Market size:\u00a025.0\r
```"""


@pytest.fixture
def read(tmp_path):
    def read(text, has_thesis=False):
        (tmp_path / "criteria.yaml").write_bytes(text.encode())
        return read_criteria(tmp_path / "criteria.yaml", has_thesis=has_thesis)

    return read


def test_a_file_as_people_type_it_reads_like_a_clean_one(read):
    criteria = read(CLEAN)
    assert criteria.must == {"geography": "Based in the US, Canada or the UK"}
    assert criteria.scorecard["team"].model_dump() == {
        "weight": 30,
        "ask": "Have these people lived the problem?",
    }
    assert read(TYPED) == criteria


@pytest.mark.parametrize("marks", ['“”""', '""""', [""] * 4])
def test_a_sentence_may_hold_any_punctuation(read, marks):
    text = (
        "must:\n  stage: {}Early: seed or A{}\nscorecard:\n  team: {{ask: {}Who, and why: now?{}, weight: 2}}"
    )
    criteria = read(text.format(*marks))
    assert criteria.must == {"stage": "Early: seed or A"}
    assert criteria.scorecard["team"].model_dump() == {"weight": 2, "ask": "Who, and why: now?"}


def test_defaults(read):
    assert list(read_criteria(None, has_thesis=False).scorecard) == ["team", "market", "product", "traction"]
    assert "thesis_fit" in read_criteria(None, has_thesis=True).scorecard
    assert read("# Nothing yet.\nmust:\n", has_thesis=True) == read_criteria(None, has_thesis=True)
    own = read("scorecard:\n  market: 1", has_thesis=True).scorecard
    assert {name: line.weight for name, line in own.items()} == {"market": 1, "team": 0}


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("must:\n  a: B c\nexcludes:\n  d: E", "line 3: excludes: unknown key. Did you mean 'exclude'"),
        ("must:\n  - Based in the US", "line 2: must.0.: give each line a name"),
        ("must:\n  geography:Based in the US", "line 1: must: give each line a name, a colon and a space"),
        ("must:\n  geography: [US, UK]", "line 2: must.geography: must be one sentence"),
        ("exclude:\n  crypto: yes", "line 2: exclude.crypto: must be one sentence"),
        ("must:\n  a: B\nexclude:\n  a: C", "line 4: exclude.a: is also the name of a must-have"),
        (
            "scorecard:\n  team: 3\n  market: -1",
            "line 3: scorecard.market.weight: must be a number from 0 up",
        ),
        ("scorecard:\n  team: nan", "line 2: .*must be a number"),
        ("scorecard:\n  team: {weight: 3, asks: Who}", "line 2: .*unknown key. Did you mean 'ask'"),
        ("%YAML 1.7\n---\nmust:", "Delete its %YAML line"),
        ("scorecard:\n  team: 0", "line 1: scorecard: every weight is 0"),
        ("scorecard:\n  low: 5", "line 2: .*the name low is taken"),
        ("scorecard:\n  model_config: 5", "line 2: .*is taken"),
        ("scorecard:\n  team: 1\n  Team: 2", "line 3: team is set twice"),
        ("scorecard:\n" + "".join(f"  c{n}: 1\n" for n in range(31)), "the limit is 30"),
        ("We like dull software.", "line 1: start each part with must:"),
    ],
)
def test_an_error_has_the_line_and_the_fix(read, text, error):
    with pytest.raises(ConfigError, match=error):
        read(text)


def test_the_reply_has_a_closed_field_for_each_line_with_the_quote_before_the_answer(read):
    fields = strict_schema(assessment_reply(read(CLEAN + "  _B2B / SaaS?: 5\n  équipe: 5")))["properties"]
    lines = fields["criteria"]["properties"]
    assert list(lines) == ["team", "market_size", "b2b_saas", "equipe"]
    assert lines["team"]["required"] == ["quote", "score"]
    assert fields["rules"]["properties"]["defence"]["required"] == ["quote", "holds"]
    assert "rules" not in assessment_reply(read("")).model_fields
