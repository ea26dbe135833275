"""Finds the JSON in a reply, outside the model's thinking, in one pass.

Every pattern here is possessive, atomic or bounded, so that hostile text takes linear time.
"""

import json
import re
from typing import NamedTuple

from incubator.errors import InvalidReply

_MAX_PIECES = 5000

THINKING_NAMES = ("think", "thinking", "thought", "thoughts", "reasoning", "scratchpad")
# Mistral's models write [THINK]. Any other word in square brackets is prose.
_TAG = (
    r"(?P<tag>(?:<|\[(?=/?THINK\]))(?P<closing>/?)"
    rf"(?P<name>(?i:{'|'.join(THINKING_NAMES)}))\s{{0,8}}[>\]])"
)
_QUOTED_KEY = r'"\w{1,64}+"\s*+:'
_IN_PROSE = re.compile(
    # The look-ahead lets the search skip plain text quickly.
    rf"""(?=[<{{\[,])(?:
        {_TAG}
      | (?P<json> \{{\s*+" | \[ [\s\[]{{0,64}}+ (?>(?:[\w.-]++\s*+,\s*+)*) (?:"|\{{\s*+["}}]) )
      | (?P<lookalike> \{{\s*+ (?:['\u201c]|/[/*]|\w++\s*+:) )
      | (?P<orphan> ,\s*+{_QUOTED_KEY} )
    )""",
    re.VERBOSE,
)
# A string counts only if a delimiter follows it. A draft that breaks off inside a string therefore
# cannot hide the tag that ends the thinking.
_IN_JSON = re.compile(
    rf"""(?=["\\<{{}}\[\]])(?:
        "(?>(?:[^"\\]++|\\.)*)"(?=\s*+(?:[,:"\]}}]|\Z)) | \\. | {_TAG} | (?P<open>[{{\[]) | (?P<close>[}}\]])
    )""",
    re.VERBOSE | re.DOTALL,
)


class Piece(NamedTuple):
    """A stretch of the reply that is JSON, or looks as if it was meant to be."""

    text: str
    value: object = None
    fault: str = ""
    cut_off: bool = False
    maybe_draft: bool = False
    """It can contradict the answer, but cannot be the answer."""


class _Conflict(ValueError):
    """One object gives a key two different values."""


def find_pieces(text: str) -> list[Piece]:
    if text.lstrip().startswith("{") and not (whole := _parse(text)).fault:
        return [whole]
    pieces: list[Piece] = []
    open_block = ""
    thought_before = False
    drafts = position = 0
    while found := _IN_PROSE.search(text, position):
        position = found.end()
        if not found["tag"]:
            position, closed = _extent(text, found.start(), depth=1 if found["orphan"] else 0)
            if not open_block:
                pieces.append(_piece(text[found.start() : position], found, closed))
            if len(pieces) > _MAX_PIECES:
                raise InvalidReply("The reply holds thousands of bits of JSON. Send exactly one JSON object.")
        elif open_block:
            if found["closing"] and found["name"].lower() == open_block:
                open_block = ""
        elif not found["closing"]:
            open_block, thought_before = found["name"].lower(), True
        else:
            # Some chat templates put the opening tag in the prompt. That explains one lone closing
            # tag; what stands before a second one may be a draft or an answer, so it stays a rival.
            if not thought_before:
                pieces.clear()
            thought_before, drafts = True, len(pieces)
    if open_block:
        raise InvalidReply(f"The {open_block} block is never closed. Send the answer as one JSON object.")
    return [piece._replace(maybe_draft=True) for piece in pieces[:drafts]] + pieces[drafts:]


def _extent(text: str, start: int, depth: int) -> tuple[int, bool]:
    """Where the brackets opened at `start` end, and whether they were closed."""
    for token in _IN_JSON.finditer(text, start):
        kind = token.lastgroup
        if kind == "open":
            depth += 1
        elif kind == "close":
            depth -= 1
            if depth == 0:
                return token.end(), True
        elif kind == "tag":
            return token.start(), False
    return len(text), False


def _piece(text: str, opening: re.Match[str], closed: bool) -> Piece:
    if opening["orphan"]:
        return Piece(text, fault="A field stands outside the JSON object.")
    if not closed:
        return Piece(text, fault="The JSON ends before its brackets close.", cut_off=bool(opening["json"]))
    return _parse(text)


def _parse(text: str) -> Piece:
    try:
        return Piece(text, _DECODER.decode(text))
    except json.JSONDecodeError as error:
        fault = f"The JSON is broken at line {error.lineno}, column {error.colno}: {error.msg}."
    except _Conflict as error:
        fault = str(error)
    except ValueError:
        fault = "The JSON holds a number with too many digits."
    except RecursionError:
        fault = "The JSON is nested too deeply."
    return Piece(text, fault=fault)


def same_json(left: object, right: object) -> bool:
    """Equality at any depth, except that true is not 1."""
    pairs = [(left, right)]
    while pairs:
        left, right = pairs.pop()
        if isinstance(left, dict) and isinstance(right, dict):
            if left.keys() != right.keys():
                return False
            pairs += zip(left.values(), map(right.get, left), strict=True)
        elif isinstance(left, list) and isinstance(right, list) and len(left) == len(right):
            pairs += zip(left, right, strict=True)
        elif left != right or isinstance(left, bool) != isinstance(right, bool):
            return False
    return True


def _without_conflicts(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if value is not members[key] and not same_json(value, members[key]):
                raise _Conflict(f"The key {json.dumps(key[:40])} appears twice with different values.")
    return members


# strict=False admits raw line breaks and tabs inside strings, and nothing else.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts)
