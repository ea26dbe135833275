import subprocess
import sys
from collections import Counter
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.judging.panels import assign_comparisons, assign_panels

seeded = settings(derandomize=True, deadline=None, max_examples=200)


def names(count):
    return [f"seat{number}" for number in range(count)]


def steps_from(start, links):
    """How many links away each reachable member is. A link joins all its members."""
    steps, frontier = {start: 0}, {start}
    while frontier:
        frontier = {member for link in links if frontier & set(link) for member in link} - set(steps)
        steps |= dict.fromkeys(frontier, max(steps.values()) + 1)
    return steps


def linked(links):
    members = {member for link in links for member in link}
    return not members or set(steps_from(min(members), links)) == members


def unevenness(panels):
    return sum(load**2 for load in Counter(judge for panel in panels for judge in panel).values())


def least_unevenness(eligible, size):
    return min(map(unevenness, product(*(combinations(seats, min(size, len(seats))) for seats in eligible))))


@st.composite
def workloads(draw, most_judges=12, most_pieces=40):
    judges = names(draw(st.integers(2, most_judges)))
    authors = draw(st.lists(st.sampled_from([*judges, None, "outsider"]), max_size=most_pieces))
    return authors, judges, draw(st.integers(1, len(judges) + 1))


@st.composite
def fields(draw, most_providers=7, most_ventures=30):
    providers = st.sampled_from(names(draw(st.integers(2, most_providers))))
    founders = draw(st.lists(providers, max_size=most_ventures))
    ventures = [(f"idea{number}", founder) for number, founder in enumerate(founders)]
    return ventures, draw(st.lists(providers, min_size=1, unique=True))


def panels_by_pair(comparisons):
    panels = {}
    for a, b, investor in comparisons:
        if a < b:
            panels.setdefault((a, b), []).append(investor)
    return panels


@pytest.mark.parametrize("size", [None, 3, 100])
def test_without_a_binding_cap_everyone_else_judges(size):
    assert assign_panels(["b", None], ["c", "b", "a"], size) == [["c", "a"], ["c", "b", "a"]]


@seeded
@given(workloads())
def test_panels_are_full_ordered_repeatable_and_free_of_the_author(workload):
    authors, judges, size = workload
    panels = assign_panels(authors, judges, size)
    assert panels == assign_panels(authors, judges, size)
    for author, panel in zip(authors, panels, strict=True):
        others = [judge for judge in judges if judge != author]
        assert panel == [judge for judge in others if judge in panel]
        assert len(panel) == min(size, len(others))


@seeded
@given(workloads(most_judges=4, most_pieces=4))
def test_no_other_assignment_has_more_even_loads(workload):
    authors, judges, size = workload
    eligible = [[judge for judge in judges if judge != author] for author in authors]
    assert unevenness(assign_panels(authors, judges, size)) == least_unevenness(eligible, size)


@seeded
@given(workloads())
def test_a_judge_falls_behind_only_when_it_has_judged_all_it_may(workload):
    authors, judges, size = workload
    load = Counter(judge for panel in assign_panels(authors, judges, size) for judge in panel)
    for judge in judges:
        if load[judge] < max(load.values(), default=0) - 1:
            assert load[judge] == len(authors) - authors.count(judge)


@seeded
@given(workloads())
def test_judges_are_linked_whenever_there_is_enough_work(workload):
    authors, judges, size = workload
    if size > 1 and len(judges) > 2 and len(authors) * (size - 1) >= len(judges) - 1:
        assert linked(assign_panels(authors, judges, size))


@pytest.mark.parametrize("count", [*range(3, 20), 40, 100])
def test_one_venture_each_and_panels_of_two_still_link_everyone(count):
    panels = assign_panels(names(count), names(count), 2)
    assert linked(panels)
    assert Counter(judge for panel in panels for judge in panel) == dict.fromkeys(names(count), 2)


def test_judges_do_not_keep_the_same_company():
    panels = assign_panels([None] * 600, names(10), 2)
    assert len({tuple(panel) for panel in panels}) == 45


@seeded
@given(fields(), st.none() | st.integers(1, 4), st.randoms(use_true_random=False))
def test_comparisons_are_neutral_mirrored_and_blind_to_config_order(field, size, random):
    ventures, investors = field
    comparisons, founder = assign_comparisons(ventures, investors, size), dict(ventures)
    assert sorted(comparisons) == sorted({(b, a, investor) for a, b, investor in comparisons})
    for (a, b), panel in panels_by_pair(comparisons).items():
        neutral = set(investors) - {founder[a], founder[b]}
        assert set(panel) <= neutral
        assert len(panel) == min(size or len(neutral), len(neutral))
    shuffled = random.sample(ventures, len(ventures)), random.sample(investors, len(investors))
    assert assign_comparisons(*shuffled, size) == comparisons


@seeded
@given(fields())
def test_pairs_link_every_venture_that_could_be_linked(field):
    ventures, investors = field
    possible = [(a, b) for (a, one), (b, other) in combinations(ventures, 2) if set(investors) - {one, other}]
    pairs = panels_by_pair(assign_comparisons(ventures, investors, None))
    for start, _ in ventures[:4]:
        assert set(steps_from(start, pairs)) == set(steps_from(start, possible))
    assert len(pairs) == len(possible) if len(ventures) <= 6 else len(pairs) <= 4 * len(ventures)


@pytest.mark.parametrize("count", [7, 8, 31, 200])
def test_in_a_larger_field_each_venture_meets_four_others_and_none_is_far_from_any(count):
    ventures = [(f"idea{number}", f"seat{number % 4}") for number in range(count)]
    pairs = panels_by_pair(assign_comparisons(ventures, names(4), None))
    assert Counter(idea for pair in pairs for idea in pair) == {idea: 4 for idea, _ in ventures}
    assert max(steps_from("idea0", pairs).values()) <= 7


def test_a_pair_that_nobody_may_judge_is_replaced():
    ventures = [(f"idea{number}", f"seat{number % 3}") for number in range(30)]
    pairs = panels_by_pair(assign_comparisons(ventures, names(2), None))
    rivals = Counter(idea for pair in pairs for idea in pair)
    assert {rivals[idea] for idea, _ in ventures} <= {4, 5, 6}


@seeded
@given(fields(most_providers=4, most_ventures=4), st.integers(1, 2))
def test_investors_share_comparisons_as_evenly_as_possible(field, size):
    eligible = panels_by_pair(assign_comparisons(*field, None)).values()
    panels = panels_by_pair(assign_comparisons(*field, size)).values()
    assert unevenness(panels) == least_unevenness(eligible, size)


@pytest.mark.parametrize(("providers", "size"), list(product([4, 5, 7, 12], [1, 2, 3])))
def test_comparison_loads_differ_by_one_at_most(providers, size):
    ventures = [(f"idea-{name}", name) for name in names(providers)]
    panels = panels_by_pair(assign_comparisons(ventures, names(providers), size)).values()
    loads = [sum(name in panel for panel in panels) for name in names(providers)]
    assert max(loads) - min(loads) <= 1


def test_planning_panels_does_not_load_numpy():
    code = "import sys, incubator.judging.panels; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
