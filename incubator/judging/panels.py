"""Who judges what. The same arguments always give the same answer, so a resume asks the same judges."""

from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import combinations, islice
from random import Random

ALL_PAIRS_UP_TO = 6
RIVALS = 4
"""How many others each venture meets in a larger field: two neighbours in each of two rings."""

Pair = tuple[int, int]


def lot(name: str) -> bytes:
    """A sort key that is repeatable, yet unrelated to the config's order or the alphabet's."""
    return sha256(name.encode("utf-8", "surrogatepass")).digest()


def assign_panels(
    authors: Sequence[str | None], judges: Sequence[str], panel_size: int | None
) -> list[list[str]]:
    """One panel per piece of work, never with its author, each in the order of `judges`.

    Loads are as even as authorship allows. Panels of two or more overlap so as to link all the
    judges, given enough work to do so.
    """
    if panel_size is None or panel_size >= len(judges):
        return [[judge for judge in judges if judge != author] for author in authors]
    seat = {judge: number for number, judge in enumerate(judges)}
    barred = [None if author is None else seat.get(author) for author in authors]
    panels = _fill_panels(barred, len(judges), panel_size)
    while panel_size > 1 and (
        _link(panels, barred, len(judges), step=1) or _link(panels, barred, len(judges), step=-1)
    ):
        pass
    return [[judges[number] for number in sorted(panel)] for panel in panels]


def assign_comparisons(
    ventures: Sequence[tuple[str, str]], investors: Sequence[str], panel_size: int | None
) -> list[tuple[str, str, str]]:
    """(idea_a, idea_b, investor) for ventures given as (idea_id, founder), each pair in both orders.

    The order of `ventures` and of `investors` has no effect.
    """
    field = sorted(ventures, key=lambda venture: lot(venture[0]))
    judges = sorted(investors, key=lot)

    def neutral(one: int, other: int) -> list[str]:
        return [name for name in judges if name not in (field[one][1], field[other][1])]

    pairs = _pairs(len(field), lambda one, other: bool(neutral(one, other)))
    panels = [neutral(*pair) for pair in pairs]
    if panel_size is not None:
        panels = _share_out(panels, panel_size)
    return [
        (field[first][0], field[second][0], investor)
        for pair, panel in zip(pairs, panels, strict=True)
        for investor in panel
        for first, second in (pair, pair[::-1])
    ]


class _Groups:
    """Which members are linked, directly or through others. Members are numbered from 0."""

    def __init__(self, size: int) -> None:
        self._parent = list(range(size))
        self.count = size

    def of(self, member: int) -> int:
        while self._parent[member] != member:
            self._parent[member] = self._parent[self._parent[member]]
            member = self._parent[member]
        return member

    def join(self, one: int, other: int) -> bool:
        """Links two members. Returns False if they were linked already."""
        one, other = self.of(one), self.of(other)
        if one == other:
            return False
        self._parent[other] = one
        self.count -= 1
        return True


def _quotas(limits: list[int], total: int) -> list[int]:
    """Split `total` as evenly as each judge's limit allows."""
    quotas = [0] * len(limits)
    for done, judge in enumerate(sorted(range(len(limits)), key=limits.__getitem__)):
        quotas[judge] = min(limits[judge], total // (len(limits) - done))
        total -= quotas[judge]
    return quotas


def _fill_panels(barred: list[int | None], judges: int, size: int) -> list[list[int]]:
    """Give each piece the judges with the fewest chances to spare, which fills every quota exactly."""
    written = Counter(barred)
    owed = _quotas([len(barred) - written[judge] for judge in range(judges)], len(barred) * size)
    chance = Random(0)
    # The fraction only breaks ties, so that the same judges do not always sit together.
    urgency = [owed[judge] + written[judge] + chance.random() for judge in range(judges)]
    panels = []
    for author in barred:
        queue = sorted(range(judges), key=urgency.__getitem__, reverse=True)
        panel = list(islice((judge for judge in queue if owed[judge] and judge != author), size))
        for judge in panel:
            owed[judge] -= 1
            urgency[judge] = owed[judge] + written[judge] + chance.random()
        if author is not None:
            written[author] -= 1
            urgency[author] -= 1
        panels.append(panel)
    return panels


def _link(panels: list[list[int]], barred: list[int | None], judges: int, step: int) -> bool:
    """Join two groups of judges by swapping a seat that one of them can spare. No load changes.

    Which seats look spare depends on `step`, the direction in which panels are read.
    """
    groups = _Groups(judges)
    idle = judges - len(set().union(*panels))
    spare = []
    for piece, panel in enumerate(panels):
        first, *others = panel[::step]
        spare += [(piece, judge) for judge in others if not groups.join(first, judge)]
        if groups.count - idle == 1:
            return False
    for piece, judge in spare:
        for far_piece, far_panel in enumerate(panels):
            if groups.of(far_panel[0]) != groups.of(judge) and barred[far_piece] != judge:
                far_judge = next(other for other in far_panel if other != barred[piece])
                panels[piece][panels[piece].index(judge)] = far_judge
                far_panel[far_panel.index(far_judge)] = judge
                return True
    return False


def _ring(order: Sequence[int]) -> set[Pair]:
    return {(min(pair), max(pair)) for pair in zip(order, [*order[1:], order[0]], strict=True)}


def _pairs(count: int, can_meet: Callable[[int, int], bool]) -> list[Pair]:
    if count <= ALL_PAIRS_UP_TO:
        return [pair for pair in combinations(range(count), 2) if can_meet(*pair)]
    # One ring connects the field. A second, shuffled, puts every venture a few steps from any other.
    chance = Random(0)
    ring = shuffled = _ring(range(count))
    while ring & shuffled:
        shuffled = _ring(sorted(range(count), key=lambda _: chance.random()))
    pairs = {pair for pair in ring | shuffled if can_meet(*pair)}
    if len(pairs) < 2 * count:
        _replace_lost_pairs(pairs, count, can_meet)
    return sorted(pairs)


def _replace_lost_pairs(pairs: set[Pair], count: int, can_meet: Callable[[int, int], bool]) -> None:
    rivals = Counter(venture for pair in pairs for venture in pair)
    groups = _Groups(count)
    for pair in pairs:
        groups.join(*pair)
    for one in range(count):
        free = [
            other
            for other in range(count)
            if other != one and (min(one, other), max(one, other)) not in pairs and can_meet(one, other)
        ]
        for other in sorted(free, key=rivals.__getitem__):
            if groups.join(one, other) or rivals[one] < RIVALS:
                pairs.add((min(one, other), max(one, other)))
                rivals.update((one, other))


def _share_out(eligible: list[list[str]], size: int) -> list[list[str]]:
    """At most `size` of each pair's eligible investors, with loads as even as they can be."""
    load = Counter({name: 0 for names in eligible for name in names})
    panels = []
    for names in eligible:
        panels.append(set(sorted(names, key=load.__getitem__)[:size]))
        load.update(panels[-1])
    while any(
        _shift_one_seat(level, panels, eligible, load) for level in sorted(set(load.values()), reverse=True)
    ):
        pass
    return [[name for name in names if name in panel] for names, panel in zip(eligible, panels, strict=True)]


def _shift_one_seat(
    level: int, panels: list[set[str]], eligible: list[list[str]], load: Counter[str]
) -> bool:
    """Pass one seat from an investor with this load, along a chain of swaps, to one with two fewer."""
    if level - min(load.values()) < 2:
        return False
    reached = [name for name in load if load[name] == level]
    takes_over: dict[str, tuple[str, int] | None] = dict.fromkeys(reached)
    unseen = dict(enumerate(panels))
    for giver in reached:
        for pair in [pair for pair, panel in unseen.items() if giver in panel]:
            del unseen[pair]
            for taker in eligible[pair]:
                if taker not in panels[pair] and taker not in takes_over:
                    takes_over[taker] = (giver, pair)
                    reached.append(taker)
    name = min(reached, key=load.__getitem__)
    if load[name] > level - 2:
        return False
    load[name] += 1
    while swap := takes_over[name]:
        giver, pair = swap
        panels[pair] ^= {giver, name}
        name = giver
    load[name] -= 1
    return True
