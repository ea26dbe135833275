"""Which members are linked, directly or through others."""


class Groups:
    """Members are numbered from 0, and each starts in a group of its own."""

    def __init__(self, size: int) -> None:
        self._parent = list(range(size))
        self.count = size

    def of(self, member: int) -> int:
        while self._parent[member] != member:
            self._parent[member] = self._parent[self._parent[member]]
            member = self._parent[member]
        return member

    def join(self, one: int, other: int) -> bool:
        """False if they were linked already."""
        one, other = self.of(one), self.of(other)
        if one == other:
            return False
        self._parent[other] = one
        self.count -= 1
        return True
