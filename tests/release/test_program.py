"""A program, a config and deployments that were written against the release keep working."""

import inspect
from pathlib import Path

import pytest
import yaml

from incubator import run_pipeline
from tests.release import program
from tests.release.recorded import RECORDED, lost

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


@pytest.mark.parametrize("part", program.PARTS, ids=lambda part: part.__name__)
def test_the_program_sees_all_that_it_saw_with_the_release(server, part):
    assert lost(RECORDED["program"][part.__name__], part(server)) == []


def test_run_pipeline_keeps_its_defaults():
    assert changed_defaults(RECORDED["run_pipeline"], run_pipeline) == {}


@pytest.mark.parametrize("name", RECORDED["deployments"])
def test_a_registered_deployment_finds_its_flow_and_its_parameters(name):
    from prefect.flows import load_flow_from_entrypoint

    released = RECORDED["deployments"][name]
    parameters = released["parameters"]
    flow = load_flow_from_entrypoint(released["entrypoint"])

    # The rescue's triggers and the cohorts find their flows by name.
    assert flow.name == released["flow"]
    assert parameters.keys() <= flow.parameters.properties.keys()
    assert changed_defaults(parameters, flow.fn) == {}
    required = {key: EXAMPLES[value["type"]] for key, value in parameters.items() if "default" not in value}
    assert set(flow.parameters.required) <= required.keys()
    for key, parameter in parameters.items():
        for value in map(EXAMPLES.__getitem__, parameter["type"].split(" | ")):
            assert flow.validate_parameters(required | {key: value})[key] == value


def test_prefect_yaml_still_names_each_deployment():
    deployments = yaml.safe_load((Path(__file__).parents[2] / "prefect.yaml").read_bytes())["deployments"]
    assert RECORDED["deployments"].keys() <= {deployment["name"] for deployment in deployments}
