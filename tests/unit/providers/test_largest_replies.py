"""Every reply type, at its largest, is one that the vendors accept."""

import inspect
from importlib import import_module
from pkgutil import iter_modules

import pytest

from incubator import schemas
from incubator.config.criteria import MOST_LINES
from incubator.config.feedback import MAX_POINTS
from incubator.providers.reader import read_reply
from incubator.schemas.deal_replies import MemoReply
from incubator.schemas.deals import Criteria, Criterion
from incubator.schemas.plans import RevisedPlanReply
from tests.support.loopback_seats import PROTOCOLS, ask, seat_fixture, server_fixture  # noqa: F401
from tests.support.loopback_wire import native_schema, past_anthropics_limits


def names(kind):
    odd = ["Équipe", "Go to market", "市場", "a/b", "long " * 20]
    return [f"{odd[n % len(odd)]} {kind} {n}" for n in range(MOST_LINES)]


# By the name of a parameter. Any other is a switch, and is turned on.
LARGEST = {
    "criteria": Criteria(
        must=dict.fromkeys(names("must"), "So."),
        exclude=dict.fromkeys(names("exclude"), "So."),
        scorecard=dict.fromkeys(names("line"), Criterion(weight=1, ask="So?")),
    ),
    "points": MAX_POINTS,
    "count": 50,
    "drafts": 50,
    "experiments": 5,
    "pictures": 20,
    "ids": tuple(f"idea-{n}" for n in range(50)),
}
BASES = {"plan_reply": RevisedPlanReply, "diligence_reply": MemoReply}


def largest(name, make):
    def value(parameter):
        if parameter.name == "base":
            return BASES[name]
        return True if parameter.annotation is bool else LARGEST[parameter.name]

    return make(**{key: value(one) for key, one in inspect.signature(make).parameters.items()})


def reply_types():
    for module in iter_modules(schemas.__path__):
        for name, found in vars(import_module(f"incubator.schemas.{module.name}")).items():
            if name.endswith("Reply") and found.model_fields:
                yield name, found
            elif name.endswith("_reply") and not name.startswith("_"):
                yield name, largest(name, found)


REPLIES = dict(reply_types())


@pytest.mark.parametrize("name", PROTOCOLS)
def test_no_vendor_refuses_a_schema(server, seat, name):
    assert {"assessment_reply", "plan_reply", "DecisionReply"} <= REPLIES.keys()
    adapter = seat(name)
    for reply_type in REPLIES.values():
        assert adapter.send(ask(reply_type, cap=128_000)).mode == "json_schema"
    assert all(native_schema(call.protocol, call.body) for call in server.calls)


def test_an_answer_to_the_largest_criteria_file_is_read_under_the_users_names(server, seat):
    reply_type = REPLIES["assessment_reply"]
    answer = read_reply(seat("anthropic").send(ask(reply_type, cap=128_000)).text, reply_type)
    assert list(answer.model_dump()["criteria"]) == names("line")


@pytest.mark.parametrize(
    ("properties", "required", "said"),
    [
        ({f"a{n}": {"anyOf": [{"type": "string"}, {"type": "null"}]} for n in range(17)}, True, "union"),
        ({f"a{n}": {"type": "string"} for n in range(25)}, False, "optional"),
        ({"équipe": {"type": "string"}}, True, "key"),
    ],
)
def test_the_loopback_server_knows_anthropics_limits(properties, required, said):
    def nested(fields):
        inner = {"type": "object", "properties": fields, "required": list(fields) * required}
        return {"properties": {"all": {"type": "array", "items": inner}}, "required": ["all"]}

    assert said in past_anthropics_limits(nested(properties))
    assert past_anthropics_limits(nested(dict(list(properties.items())[1:]))) is None
