"""Concurrency, shown by holding calls in the server and never by timing them."""

import threading

from tests.support.loopback import NAMES
from tests.support.process import GIVE_UP_SECONDS, Meeting
from tests.support.studio import SMALL, manifest


def test_every_fan_out_is_in_flight_at_once(studio):
    sizes = {"preflight": 3, "ideas": 3, "feedback": 12, "selection": 3, "plan": 3, "review": 6}
    sizes |= {"repeat_check": 5, "deliberation": 3, "pitch": 3, "decision": 6, "comparison": 6}
    meetings = {step: Meeting(size) for step, size in sizes.items()}
    studio.configure(NAMES[:3], **SMALL, deliberation=True, head_to_head=True)
    studio.server.fault = lambda call: meetings[call.step].attend()
    studio.run()
    assert {step: meeting.arrived for step, meeting in meetings.items() if meeting.met} == sizes


def test_no_venture_waits_for_another(studio):
    decided, held = threading.Event(), []

    def hold(call):
        if (call.step, call.provider) == ("plan", "openai") and not held:
            held.append(decided.wait(GIVE_UP_SECONDS))
        elif call.step == "decision":
            decided.set()

    studio.configure(NAMES[:2], ideas_per_provider=2, max_iterations=2)
    studio.server.fault = hold
    assert manifest(studio.run())["status"] == "complete"
    assert held == [True]


def test_the_caps_are_reached_and_never_passed(studio):
    full = Meeting(5)
    studio.configure(**SMALL, concurrency=5, providers={"gemini": {"concurrency": 1}})
    studio.server.latency = 0.05
    studio.server.fault = lambda call: full.attend() if call.step == "feedback" else None
    assert manifest(studio.run())["status"] == "complete"
    assert (studio.server.peak(), studio.server.peak("gemini")) == (5, 1)


def test_a_cap_of_one_finishes_with_the_same_records(studio):
    # With novelty, the second run would hear of the first one's ideas.
    studio.configure(NAMES[:3], **SMALL, deliberation=True, novelty=False)
    in_turn = studio.run(concurrency=1)
    assert (manifest(in_turn)["status"], studio.server.peak()) == ("complete", 1)
    studio.server.latency = lambda call: 0.1 if call.provider == NAMES[0] else 0
    at_once = studio.run(concurrency=16)
    written = [{path.name: path.read_bytes() for path in run.glob("stage*")} for run in (in_turn, at_once)]
    assert written[0] == written[1]
    assert len(written[0]) == 17
    assert in_turn.name < at_once.name
