"""One call across its attempts, through a real SDK and with no Prefect."""

from types import SimpleNamespace

import pytest

from incubator.calls.attempt import Attempts
from incubator.calls.events import Events
from incubator.config.options import Options
from incubator.errors import CallError
from incubator.run.jobs.incubate import IncubateJob
from incubator.run.opening import open_run, resolve
from incubator.tasks.founder import propose
from tests.support.loopback import CORRECTION, Fault
from tests.support.night import PAIR, TINY

PRICE = {"input": 3, "output": 15}


@pytest.fixture(params=PAIR)
def ask(request, studio):
    """Asks a seat for an idea, meeting these faults in turn. The waits are noted, and not waited."""

    def ask(*faults, **pipeline):
        studio.configure(PAIR, providers={"price": PRICE}, novelty=False, **TINY, **pipeline)
        planned = iter(faults)
        studio.server.fault = lambda _: next(planned, None)
        seen = SimpleNamespace(answer=None, why=None, waits=[], sent=studio.server.calls)
        with open_run(IncubateJob(resolve(Options(skip_preflight=True))), Events()) as run:
            attempts = Attempts(run, propose(request.param, 1))
            while not (seen.answer or seen.why):
                try:
                    with attempts.slot:
                        seen.answer = attempts.attempt()
                except CallError as error:
                    if (wait := attempts.wait_before_retry(error)) is None:
                        seen.why = attempts.final_words(error)
                    else:
                        seen.waits.append(wait)
            attempts.slot.close()
            seen.totals, seen.retired = run.meter.totals(), run.gate.retired(request.param)
        return seen

    return ask


def test_an_answer_in_a_fence_is_used_as_it_came(ask):
    seen = ask("fence")
    [sent] = seen.sent
    assert seen.answer["ideas"][0]["title"] == sent.answer["ideas"][0]["title"]


@pytest.mark.parametrize("fault", ["missing_field", "two_answers"])
def test_an_unusable_reply_is_asked_for_again_with_a_correction(ask, fault):
    seen = ask(fault)
    first, second = seen.sent
    assert seen.answer and seen.waits == [0]
    assert second.user.startswith(first.user + CORRECTION)
    assert fault != "missing_field" or "ideas" in second.user.removeprefix(first.user)


def test_a_reply_that_was_cut_off_gets_twice_the_room_and_the_same_prompt(ask):
    seen = ask("truncated", "truncated")
    caps = [call.max_output_tokens for call in seen.sent]
    assert seen.answer and caps == [caps[0], 2 * caps[0], 4 * caps[0]]
    assert len({call.user for call in seen.sent}) == 1


def test_only_unusable_replies_count_against_retry_max_and_each_is_paid_for(ask, studio):
    seen = ask("overloaded", "missing_field", "server_error", "missing_field", retry_max=2)
    assert (seen.answer, len(seen.sent)) == (None, 4)
    assert "retry_max" in seen.why
    assert seen.totals["cost_usd"] == pytest.approx(studio.server.billed_usd)


@pytest.mark.parametrize("fault", ["refusal", "context_too_long", "bad_key", "no_credit"])
def test_what_another_attempt_cannot_mend_is_tried_once(ask, fault):
    seen = ask(fault)
    assert (seen.answer, len(seen.sent)) == (None, 1)
    assert bool(seen.retired) == (fault in ("bad_key", "no_credit"))


def test_a_dropped_call_keeps_its_worst_case_in_the_books(ask):
    seen = ask(Fault("drop", billed=True))
    dropped, answered = seen.sent
    assert seen.totals["cost_usd"] == pytest.approx(answered.cost_usd)
    assert seen.totals["unconfirmed_usd"] > dropped.cost_usd > 0


def test_a_reply_cut_off_by_the_last_of_the_budget_is_not_bought_again(ask, studio):
    studio.server.script = lambda _: {"ideas": ["word " * 20_000]}
    seen = ask(retry_max=1, budget=0.1)
    assert (seen.answer, len(seen.sent)) == (None, 1)
    assert "budget" in seen.why and studio.server.billed_usd <= 0.1
