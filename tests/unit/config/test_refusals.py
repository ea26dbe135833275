"""A bad config is refused with its place and a fix, and a key in it is never repeated."""

from contextlib import suppress

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from incubator.config.env import load_env
from incubator.config.file import read_config
from incubator.config.options import Options
from incubator.config.resolve import resolve_new
from incubator.errors import ConfigError

TWO = """\
providers:
  - {name: a, type: openai_responses, model: m}
  - name: b
    type: anthropic_messages
    model: m
"""
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
MERGE_BOMB = "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12))
KEYS = ["sk-proj-Zq81-xWv", "AIzaSyZq81_xWv-abcdefgh", "gsk_Zq81xWv0abcdefgh1234", "Zq81" + "0f" * 14]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(folder, text):
    (folder / "pipeline.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError) as refused:
        resolve_new(Options())
    return str(refused.value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("pipeline:\n  budgit: 5", "line 2: pipeline.budgit: unknown key. Did you mean 'budget'?"),
        ("pipeline:\n  budgit:", "line 2: pipeline.budgit: unknown key."),
        ("pipeline: {budget:5}", "line 1: pipeline.budget: unknown key. Put a space after the colon."),
        ("budget: 5", "line 1: budget: unknown key. Move it under `pipeline:`."),
        (
            "pipeline:\n  advisor_roles: [a]",
            "line 2: pipeline.advisor_roles: unknown key. Move it to the top",
        ),
        ("pipeline:\n  budget: 5\n  Budget: 6", "line 3: budget is set twice"),
        ("pipeline:\n  budget: 1,500", "line 2: pipeline.budget: must be a number"),
        ("pipeline:\n  budget: inf", "line 2: pipeline.budget: must be a number"),
        ("pipeline:\n  budget: 0", "line 2: pipeline.budget: must be above 0."),
        ("pipeline:\n  max_iterations: 21", "line 2: pipeline.max_iterations: must be at most 20."),
        ("pipeline:\n  concurrency: 2.5", "line 2: pipeline.concurrency: must be a whole number"),
        ("pipeline:\n  novelty: maybe", "line 2: pipeline.novelty: must be true or false."),
        (
            'pipeline:\n  sector_focus: "\\ud800"',
            "line 2: pipeline.sector_focus: holds bytes that are not text",
        ),
        ('pipeline:\n  sector_focus: "\\UFFFFFFFF"', "escape that is no character"),
        ("pipeline:\n  sector_focus: a: b", "line 2: not valid YAML"),
        ("pipeline: {budget: 0, retry_max: 0}", "2 problems:"),
        ("just words", "the file: must be a set of `key: value` lines."),
        ("version: 2\nnew_key: 1", "line 1: this incubator reads config version 1. Upgrade"),
        ("providers: [{name: a, type: local, model: auto}]", "line 1: providers: list 2 to 100"),
        (TWO.replace("name: b", "name: A"), "a names 2 providers"),
        (TWO.replace("name: b", "name: ../b"), "line 3: providers[1].name: is used in file names"),
        (
            TWO.replace("anthropic_messages", "claude"),
            "line 4: providers[1].type: must be 'openai_responses'",
        ),
        (
            TWO.replace("anthropic_messages", "openai_compatible_chat"),
            "line 3: providers[1]: type openai_comp",
        ),
        (TWO.replace("    model: m\n", ""), "line 3: providers[1].model: is missing."),
        (TWO + "    base_url: localhost:11434", "line 6: providers[1].base_url: must start with http://"),
        (TWO + "    price: {input: 1}", "line 6: providers[1].price.output: is missing."),
        (
            TWO + "    price: 0",
            "providers[1].price: must be a set of `key: value` lines, with input, output.",
        ),
        ("providers: [openai, gemini]", "lines, with name, type, model."),
        (TWO + "    price: {input: 3e-6, output: 15}", "price.input: looks like a price per token."),
        (TWO + "    max_output_token: 9000", "Did you mean 'max_output_tokens'?"),
        (TWO + "    budget: 5", "line 6: providers[1].budget: unknown key. Move it under `pipeline:`."),
        ("pipeline:\n  ideas: fund.md", "give --ideas on the command line."),
        (
            TWO.replace("anthropic_messages", "local") + "    base_url: http://localhost:11434/v1",
            "line 3: providers[1]: type local loads the model itself and takes no address.",
        ),
        (TWO + "roles:\n  founders: [c]", "line 7: roles.founders: c is not a provider. Choose from: a, b."),
        (TWO + "roles:\n  advisors: [a]", "line 7: roles.advisors: the founder a would have no advisor"),
        (TWO + "roles:\n  investors: b", "line 7: roles.investors: the founder b would have no investor"),
        (TWO + "roles:\n  investors: []", "line 7: roles.investors: is empty."),
        (
            TWO + "advisor_roles: [financial_adviser]",
            "line 6: advisor_roles: financial_adviser is not a built",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, said):
    message = refusal(tmp_path, text)
    assert "pipeline.yaml" in message
    assert said in message


@pytest.mark.parametrize(
    "text",
    [
        "# padding\n" * 30_000,
        "[" * 100_000,
        "- " * 5_000,
        f"[{'a,' * 30_000}]",
        "&a [*a]",
        ALIAS_BOMB,
        MERGE_BOMB,
    ],
    ids=["size", "brackets", "dashes", "values", "cycle", "aliases", "merges"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, text):
    assert "Check that it is the right file" in refusal(tmp_path, text)


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    "line",
    [
        "    api_key: KEY",
        "    api_key_env: KEY",
        "    api_key_env:KEY",
        "    api_key_env: *KEY",
        "    api_key_env: 'KEY",
        "    base_url: KEY",
        "    base_url: https://me:KEY@example.com",
        "    base_url: https://example.com?key=KEY",
        "    base_url: https://[KEY]/v1",
        "    concurrency: KEY",
        "    price: {KEY}",
        "    price: {api_key:KEY}",
        "KEY: 1\nKEY: 2",
        "roles: {founders: [KEY]}",
    ],
)
def test_a_key_in_the_config_is_refused_and_not_repeated(tmp_path, line, key):
    assert "zq81" not in refusal(tmp_path, TWO + line.replace("KEY", key)).lower()


@pytest.mark.parametrize("line", ["KEY", "OPENAI_API_KEY: KEY", "OPENAI_API_KEY KEY", 'A="KEY', "'A=B'=KEY"])
def test_a_bad_line_of_the_env_file_is_named_and_not_repeated(tmp_path, line):
    (tmp_path / ".env").write_text("UNSET\n\n" + line.replace("KEY", KEYS[0]))
    with pytest.raises(ConfigError, match=r"\.env, line 3: cannot be read\. Write it as NAME=value\.$"):
        load_env()


reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
PIECES = [
    *TWO.splitlines(keepends=True),
    "pipeline:",
    "roles:",
    "budget",
    "founders",
    "<<",
    "&a ",
    "*a",
    "!!set ",
]
PIECES += [*":-[]{},\"'\n\t#|?%=\\\u201c\u201d\0", ": ", "  ", "1e999", "~", "---", "version"]


@reusing_the_folder
@given(st.lists(st.sampled_from(PIECES), max_size=15).map(lambda p: "".join(p).encode()) | st.binary())
def test_any_file_is_read_or_refused(tmp_path, content):
    for name in ("pipeline.yaml", ".env"):
        (tmp_path / name).write_bytes(content)
    with suppress(ConfigError):
        load_env()
    try:
        assert len(resolve_new(Options()).settings.providers) >= 2
    except ConfigError as error:
        assert "pipeline.yaml" in str(error)


@reusing_the_folder
@given(
    st.fixed_dictionaries(
        {},
        optional={
            "budget": st.floats(0.001, 1e20),
            "max_iterations": st.integers(1, 20),
            "novelty": st.booleans(),
            "sector_focus": st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])).map(str.strip),
        },
    ),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_what_a_yaml_library_writes_is_read_back(tmp_path, pipeline, inline, encoding):
    path = tmp_path / "pipeline.yaml"
    path.write_text(yaml.safe_dump({"pipeline": pipeline}, default_flow_style=inline), encoding=encoding)
    assert read_config(path).pipeline.model_dump(exclude_unset=True) == pipeline
