"""Drawing lots: an order that is repeatable, yet unrelated to the config's or the alphabet's."""

from hashlib import sha256


def lot(name: str) -> bytes:
    return sha256(name.encode("utf-8", "surrogatepass")).digest()
