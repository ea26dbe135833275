from benchmarks.limit import limit, span

SECONDS = {"ideas": 3, "feedback": 1, "selection": 2, "plan": 5, "review": 2, "pitch": 3, "decision": 2}


def test_the_limit_is_the_longest_chain_or_the_shared_time(studio):
    studio.configure(novelty=False, head_to_head=False)
    studio.run()
    calls = studio.calls()
    for call in calls:
        call.started, call.finished = 10, 10 + SECONDS[call.step]

    assert limit(calls, cap=64) == 3 + 1 + 2 + 3 * (5 + 2) + 3 + 2
    assert limit(calls, cap=4) == (4 * 3 + 60 * 1 + 4 * 2 + 12 * 5 + 36 * 2 + 4 * 3 + 12 * 2) / 4
    assert span(calls) == 5

    # Slow calls in two ventures are on different chains, and slow calls in two rounds of one add up.
    first, second = (call for call in studio.calls("pitch")[:2])
    first.finished += 10
    second.finished += 10
    assert limit(calls, cap=64) == 42
    for call in [call for call in studio.calls("plan") if call.provider == first.provider][:2]:
        call.finished += 4
    assert limit(calls, cap=64) == 50
