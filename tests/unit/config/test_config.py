"""From files, flags and keys to a run's settings. Nothing here calls a model."""

import os
import re
import shutil
from pathlib import Path

import pytest

from incubator.config.env import load_env
from incubator.config.options import Options
from incubator.config.seats import vendors
from incubator.errors import ConfigError
from incubator.money.prices import rates_for
from incubator.run.opening import resolve
from incubator.schemas.settings import PipelineConfig, Price, ProviderConfig
from tests.support import ROOT

VENDORS = ["openai", "anthropic", "deepseek", "gemini", "openrouter"]
CONFIG = """\
providers:
  - name: a
    type: openai_responses
    model: "3.10"
    price: {input: 0.5, output: 2}
    persona: "Café owner: it's #1"
  - name: b
    type: openai_compatible_chat
    model: no
    base_url: http://127.0.0.1:1/v1
pipeline:
  deliberation: true
  max_iterations: 2
  budget: 12.5
roles:
  founders: ["a"]
advisor_roles: [market_strategist, Counsel]
"""
ENV = '# Café keys\nOPENAI_API_KEY=sk-one\nGEMINI_API_KEY="two #2"\n'
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def curly(text):
    return re.sub('"(.*?)"', "\u201c\\1\u201d", text)


RETYPINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "curly quotes": curly,
    "curly single quotes": lambda text: re.sub('"(.*?)"', "\u2018\\1\u2019", text),
    "code fence": lambda text: f"```yaml\n{text}```\n",
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "trailing tabs": lambda text: text.replace("\n", " \t\n"),
}
YAML_RETYPINGS = {
    "tabs": lambda text: re.sub(r"(?m)^([ -]*\w+:) ", "\\1\t", text).replace("  ", "\t"),
    "capitals": lambda text: re.sub(r"(?m)^[ -]*\w+:|true|openai_\w+", lambda word: word[0].upper(), text),
    "spelled out": lambda text: text.replace("max_i", "Max-i").replace("market_s", "Market S"),
    "a name in another case": lambda text: text.replace('["a"]', "A"),
    "dashes": lambda text: text.replace("- ", "\u2013 "),
    "dollars": lambda text: text.replace("12.5", "$12.50"),
    "empty keys": lambda text: text.replace("  budget", "  panel_size:\n  patience: null\n  budget"),
    "anchors": lambda text: text.replace("- name: a", "- <<: &base {name: a, model: other}"),
}
ENV_RETYPINGS = {
    "export": lambda text: re.sub(r"(?m)^(?=\w)", "export ", text),
    "cmd": lambda text: re.sub(r"(?m)^(?=\w)", "set ", text),
    "powershell": lambda text: re.sub(r"(?m)^(\w+)=", r"$env:\1 = ", text),
    "lower case": str.lower,
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def settings(**options):
    return resolve(Options(**options)).settings


def saved_forms(text, retypings):
    retyped = [pytest.param(retype(text).encode(), id=name) for name, retype in retypings.items()]
    return retyped + [pytest.param(text.encode(encoding), id=encoding) for encoding in ENCODINGS]


@pytest.mark.parametrize("content", saved_forms(CONFIG, RETYPINGS | YAML_RETYPINGS))
def test_a_config_reads_the_same_however_it_was_saved(content):
    Path("pipeline.yaml").write_bytes(content)
    read = settings()
    assert [(seat.name, seat.model) for seat in read.providers] == [("a", "3.10"), ("b", "no")]
    assert (read.providers[0].persona, read.providers[0].price.input) == ("Café owner: it's #1", 0.5)
    assert dict(read.pipeline) == dict(PipelineConfig(deliberation=True, max_iterations=2, budget=12.5))
    assert dict(read.roles) == {"founders": ["a"], "advisors": ["a", "b"], "investors": ["a", "b"]}
    assert read.advisor_roles == ["market_strategist", "Counsel"]


@pytest.mark.parametrize("content", saved_forms(ENV, RETYPINGS | ENV_RETYPINGS))
def test_an_env_file_reads_the_same_however_it_was_saved(content):
    Path(".env").write_bytes(content)
    load_env()
    assert (os.environ["OPENAI_API_KEY"], os.environ["GEMINI_API_KEY"]) == ("sk-one", "two #2")


@pytest.mark.parametrize(
    ("config", "env"),
    [("pipeline.yml", ".env.txt"), ("Pipeline.YAML", ".ENV"), ("pipeline.yaml.txt", ".env")],
)
def test_files_are_found_under_the_names_that_editors_give_them(config, env):
    Path(config).write_text("pipeline: {budget: 3}")
    Path(env).write_text(ENV, encoding="utf-8")
    read = settings()
    assert (read.pipeline.budget, read.providers[0].name) == (3, "openai")


def test_the_exact_name_wins_and_two_others_are_ambiguous():
    Path(".env").mkdir()
    for budget, name in enumerate(("pipeline.yaml", "pipeline.yml", "pipeline.yaml.txt"), 1):
        Path(name).write_text(f"pipeline: {{budget: {budget}}}")
    assert settings().pipeline.budget == 1
    Path("pipeline.yaml").unlink()
    with pytest.raises(ConfigError, match=r"Rename the one you mean to pipeline\.yaml"):
        settings()


def test_the_environment_beats_the_env_file(monkeypatch):
    Path(".env").write_text(ENV, encoding="utf-8")
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    assert resolve(Options()).notices == [
        "OPENAI_API_KEY has one value in .env and another in the environment, which wins."
    ]
    assert os.environ["OPENAI_API_KEY"] == "mine"


def test_a_key_pasted_above_the_examples_empty_line_counts():
    Path(".env").write_text("GEMINI_API_KEY=mine\n" + (ROOT / ".env.example").read_text())
    assert settings().providers[0].name == "gemini"


def test_a_process_that_lives_on_follows_edits_to_the_env_file():
    Path(".env").write_text("OPENAI_API_KEY=wrong\nGEMINI_API_KEY=unwanted\nDEEPSEEK_API_KEY=one")
    load_env()
    os.environ["DEEPSEEK_API_KEY"] = "the caller's"
    Path(".env").write_text("OPENAI_API_KEY=right\nDEEPSEEK_API_KEY=two")
    assert load_env() == ["DEEPSEEK_API_KEY"]
    keys = [os.environ.get(f"{name}_API_KEY") for name in ("OPENAI", "GEMINI", "DEEPSEEK")]
    assert keys == ["right", None, "the caller's"]


def test_flags_beat_the_file_and_the_file_beats_the_defaults():
    Path("other.yaml").write_text(CONFIG, encoding="utf-8")
    read = settings(config="other.yaml", deliberation_enabled=False, roles_config={"founders": ["b"]})
    assert (read.pipeline.deliberation, read.pipeline.max_iterations, read.pipeline.retry_max) == (
        False,
        2,
        3,
    )
    assert read.roles.founders == ["b"]


@pytest.mark.parametrize(
    ("keys", "seats"),
    [
        (["anthropic"], ["anthropic", "anthropic-2", "anthropic-3", "anthropic-4"]),
        (["openai", "openrouter"], ["openai", "openrouter", "openai-2", "openrouter-2"]),
        (VENDORS[1:4], VENDORS[1:4]),
        (VENDORS[:4], VENDORS[:4]),
        (VENDORS, VENDORS[:4]),
    ],
)
def test_vendors_with_a_key_are_seated(monkeypatch, keys, seats):
    for vendor in keys:
        monkeypatch.setenv(f"{vendor.upper()}_API_KEY", "a-key")
    setup = resolve(Options())
    seated = setup.settings.providers
    assert [seat.name for seat in seated] == seats
    assert len({(seat.model, seat.persona) for seat in seated}) == len(seats)
    assert all(rates_for(seat) for seat in seated)
    assert any("openrouter has a key too" in notice for notice in setup.notices) == (len(keys) == 5)


def test_no_key_seats_the_local_model_and_never_the_mock(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    shutil.copy(ROOT / ".env.example", ".env")
    setup = resolve(Options(max_iterations=2))
    assert [(seat.type, seat.model) for seat in setup.settings.providers] == [("local", "auto")] * 3
    pipeline = setup.settings.pipeline
    assert (pipeline.ideas_per_provider, pipeline.novelty, pipeline.max_iterations) == (2, False, 2)
    assert "No key is set" in setup.notices[0]


def test_a_title_that_only_resembles_a_built_in_role_is_kept():
    titles = ["ethical_advisor", "Mechanical advisor", "marketing strategist"]
    Path("pipeline.yaml").write_text(f"advisor_roles: {titles}")
    assert settings().advisor_roles == titles


@pytest.mark.parametrize("size", [1, 2])
def test_a_panel_of_one_is_warned_of_before_the_run(size):
    notices = resolve(Options(use_mock=True, panel_size=size)).notices
    assert any("leniency" in notice for notice in notices) == (size == 1)


def test_the_mock_takes_the_seats_of_a_config_and_keeps_its_process():
    Path("pipeline.yaml").write_text(CONFIG, encoding="utf-8")
    read = settings(use_mock=True)
    assert [(seat.name, seat.type) for seat in read.providers] == [
        (name, "simulated") for name in VENDORS[:4]
    ]
    assert (read.roles.founders, read.pipeline.max_iterations) == (VENDORS[:4], 2)


def test_the_example_config_states_the_defaults_and_its_comments_are_valid():
    example = (ROOT / "examples/pipeline.yaml").read_text(encoding="utf-8")
    read = settings(config=ROOT / "examples/pipeline.yaml")
    assert dict(read.pipeline) == dict(PipelineConfig())
    assert [(p.model, p.base_url) for p in read.providers] == [(p.model, p.base_url) for p in vendors()[:4]]
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    Path("pipeline.yaml").write_text(re.sub(r"(?m)^( *)# (?= *[a-z_]+:)", r"\1", example))
    read = settings()
    assert (read.roles.founders, read.pipeline.panel_size, read.providers[3].price.output) == (
        ["anthropic"],
        3,
        2,
    )


def test_the_example_env_names_only_variables_that_the_manual_explains():
    example = (ROOT / ".env.example").read_text(encoding="utf-8")
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    names = re.findall(r"(?m)^(?:# )?([A-Z_]+)=", example)
    assert {vendor.api_key_env for vendor in vendors()} < set(names)
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_manual_covers_every_key_and_its_examples_load():
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    words = [*PipelineConfig.model_fields, *ProviderConfig.model_fields, *Price.model_fields]
    words += [*Options.__dataclass_fields__, *(vendor.model for vendor in vendors())]
    assert [word for word in words if f"`{word}`" not in manual] == []
    examples = re.findall(r"(?s)```yaml\n(.*?)```", manual)
    assert examples
    for example in examples:
        Path("pipeline.yaml").write_text(example)
        assert settings().config_path
