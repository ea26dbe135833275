"""A program, a config and deployments that were written against a release keep working."""

import inspect
import re
from pathlib import Path

import pytest
import yaml

import incubator
from tests.release import program_7c87fc1, program_92f7408
from tests.release.recorded import RECORDED, lost

PARTS = [("7c87fc1", part) for part in program_7c87fc1.PARTS]
PARTS += [("92f7408", part) for part in program_92f7408.PARTS]
FUNCTIONS = [("run_pipeline", RECORDED["7c87fc1"]["run_pipeline"]), *RECORDED["92f7408"]["functions"].items()]
DEPLOYMENTS = [(release, name) for release in sorted(RECORDED) for name in RECORDED[release]["deployments"]]
# Meant, and in the changelog: a development keeps its run's brief.
GAINS = {
    program_92f7408.developments: [
        f"/by {way}/settings/brief was '', and is 'Look at beekeeping.'" for way in ("keywords", "flags")
    ]
}
EXAMPLES = {
    "str": "text",
    "int": 2,
    "float": 2.5,
    "bool": True,
    "None": None,
    "list[str]": ["water", "freight"],
    "dict[str, list[str]]": {"founders": ["openai"]},
}


def changed_defaults(released, function):
    """An empty text and None both leave the choice to the config."""
    today = inspect.signature(function).parameters
    return {
        name: today[name].default
        for name, parameter in released.items()
        if "default" in parameter
        and name in today
        and today[name].default != parameter["default"]
        and not (today[name].default in ("", None) and parameter["default"] in ("", None))
    }


@pytest.mark.parametrize(("release", "part"), PARTS)
def test_the_program_sees_all_that_it_saw_with_the_release(release, server, part):
    changes = lost(RECORDED[release]["program"][part.__name__], part(server))
    assert changes == GAINS.get(part, [])


@pytest.mark.parametrize(("name", "released"), FUNCTIONS)
def test_a_function_keeps_its_keywords_and_their_defaults(name, released):
    function = getattr(incubator, name)
    assert released.keys() <= inspect.signature(function).parameters.keys()
    assert changed_defaults(released, function) == {}


@pytest.mark.parametrize("command", RECORDED["92f7408"]["flags"])
def test_a_command_keeps_its_flags(command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    shown = re.findall(r"--?[a-z-]+", program_7c87fc1.output_of(f"{command} --help"))
    assert {"--help", *RECORDED["92f7408"]["flags"][command]} <= set(shown)


@pytest.mark.parametrize(("release", "name"), DEPLOYMENTS)
def test_a_registered_deployment_finds_its_flow_and_its_parameters(release, name):
    from prefect.flows import load_flow_from_entrypoint

    released = RECORDED[release]["deployments"][name]
    parameters = released["parameters"]
    flow = load_flow_from_entrypoint(released["entrypoint"])

    # The rescue's triggers and the cohorts find their flows by name.
    assert flow.name == released["flow"]
    assert parameters.keys() <= flow.parameters.properties.keys()
    # The changelog has the upgrade step for these.
    now_required = {"run_dir", "venture"} if name == "incubator-develop/on-demand" else set()
    assert changed_defaults(parameters, flow.fn).keys() == now_required
    required = {key: EXAMPLES[value["type"]] for key, value in parameters.items() if "default" not in value}
    required |= dict.fromkeys(now_required, "")
    assert set(flow.parameters.required) <= required.keys()
    for key, parameter in parameters.items():
        for value in map(EXAMPLES.__getitem__, parameter["type"].split(" | ")):
            assert flow.validate_parameters(required | {key: value})[key] == value


def test_prefect_yaml_still_names_each_deployment():
    deployments = yaml.safe_load((Path(__file__).parents[2] / "prefect.yaml").read_bytes())["deployments"]
    today = {(deployment["entrypoint"], deployment["name"]) for deployment in deployments}
    released = RECORDED["92f7408"]["deployments"]
    assert {(released[name]["entrypoint"], name.split("/")[1]) for name in released} <= today
