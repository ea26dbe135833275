"""The least time that a run could have taken, from the calls that the server saw."""

from collections import defaultdict
from collections.abc import Sequence

from tests.support.loopback import Call

Level = tuple[int, int, int]
_ORDER = {"ideas": 0, "repeat_check": 1, "feedback": 2, "selection": 3, "plan": 4, "review": 4, "pitch": 5}
# A comparison needs the pitches and not the decisions, although a run makes it wait for those too.
_ORDER |= {"decision": 6, "comparison": 6}


def span(calls: Sequence[Call]) -> float:
    """From the start of the first call to the end of the last."""
    return max(call.finished or 0 for call in calls) - min(call.started for call in calls)


def limit(calls: Sequence[Call], cap: int) -> float:
    """The longest chain of dependent calls, or all call time divided by the cap if that is more."""
    slowest: dict[str, dict[Level, float]] = defaultdict(lambda: defaultdict(float))
    for call, (founder, level) in zip(calls, places(calls), strict=True):
        slowest[founder][level] = max(slowest[founder][level], _seconds(call))
    longest_chain = max(sum(levels.values()) for levels in slowest.values())
    return max(longest_chain, sum(map(_seconds, calls)) / cap)


def places(calls: Sequence[Call]) -> list[tuple[str, Level]]:
    """Whose venture each call is about, and how far along. A level waits for the whole level before it."""
    authors: dict[str, str] = {}
    plans: dict[str, int] = defaultdict(int)
    found = []
    for call in calls:
        answer = call.answer or {}
        if call.step in ("ideas", "selection"):
            founder = call.provider
            authors |= {idea["title"]: founder for idea in answer.get("ideas") or [answer["refined_idea"]]}
        elif call.step == "comparison":
            founder = authors[call.material("venture_a")[0]["idea"]["title"]]
        else:
            founder = authors[call.material("idea")[0]["title"]]
        plans[founder] += call.step == "plan"
        in_round = (plans[founder], call.step == "review") if call.step in ("plan", "review") else (0, 0)
        found.append((founder, (_ORDER[call.step], *in_round)))
    return found


def _seconds(call: Call) -> float:
    return (call.finished or call.started) - call.started
