"""Reads `--criteria`: the fund's must-haves, exclusions and scorecard."""

import json
import re
from pathlib import Path
from typing import Any

from incubator.config.document import Document, Place, read_document, shown
from incubator.config.problems import dotted, refusal, suggestion
from incubator.schemas.base import Record
from incubator.schemas.deals import USUAL_CRITERIA, Criteria, Criterion, default_criteria

MOST_LINES = 30
"""In each of the three parts."""
LONGEST_SENTENCE = 1000
LONGEST_NAME = 40

_EXAMPLES = {
    "must": "geography: Based in the US",
    "exclude": "defence: Sells weapons",
    "scorecard": "market: 25",
}
# deals.csv has score_low and score_high already, and some models refuse a field called reasoning.
_TAKEN = {"low", "high", "reasoning", *dir(Record)}
_WEIGHT = re.compile(r"(\d{1,6}(?:\.\d+)?|\.\d+) ?%?")
# YAML stumbles over a comma inside braces, and over a second colon in a line.
_ASK_IN_BRACES = re.compile(r"""(?i)([{,] ?ask: )(?![ "'\u201c])([^{}]+?)(?=(?:, ?weight: [^,{}]*)?\})""")
_SENTENCE_WITH_COLON = re.compile(r"""^( +(?:- )?\w[\w -]*: )(?![ "'{\[]|(?i:weight|ask):)([^#:]*: [^#]*)$""")


def read_criteria(path: Path | None, *, has_thesis: bool) -> Criteria:
    """A scorecard without `team` gets it with a weight of 0: the team is always asked about."""
    usual = default_criteria(has_thesis=has_thesis)
    if path is None:
        return usual
    file = _CriteriaFile(read_document(path.expanduser(), "criteria file", _with_quotes))
    must, exclude = (
        {name: file.sentence(text, place) for name, (text, place) in file.lines(part).items()}
        for part in ("must", "exclude")
    )
    for name in sorted(must.keys() & exclude.keys()):
        file.refuse(("exclude", name), "is also the name of a must-have. Rename one of them.")
    scorecard = {name: file.criterion(name, *line) for name, line in file.lines("scorecard").items()}
    if scorecard and not file.problems and not any(line.weight for line in scorecard.values()):
        file.refuse(("scorecard",), "every weight is 0. Give at least one criterion a weight.")
    if file.problems:
        raise refusal(file.problems)
    if scorecard:
        scorecard.setdefault("team", Criterion(weight=0, ask=USUAL_CRITERIA["team"].ask))
    return Criteria(must=must, exclude=exclude, scorecard=scorecard or usual.scorecard)


def _with_quotes(line: str) -> str:
    for sentence in (_ASK_IN_BRACES, _SENTENCE_WITH_COLON) if len(line) < 2 * LONGEST_SENTENCE else ():
        line = sentence.sub(lambda found: found[1] + json.dumps(found[2], ensure_ascii=False), line)
    return line


class _CriteriaFile:
    """Gathers every problem, so that one run shows them all."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.problems: list[str] = []
        self._parts = document.data or {}
        if not isinstance(self._parts, dict):
            raise refusal([f"{document.path}, line 1: start each part with must:, exclude: or scorecard:."])
        for key in self._parts:
            if key not in _EXAMPLES:
                self.refuse((key,), f"unknown key. {suggestion(key, _EXAMPLES)} Indent the lines under each.")

    def refuse(self, place: Place, problem: str) -> None:
        self.problems.append(f"{self._document.where(place)}: {dotted(place)}: {problem}")

    def lines(self, part: str) -> dict[str, tuple[Any, Place]]:
        """A part's values by name, with their places. Its lines may start with dashes."""
        written = self._parts.get(part) or {}
        groups: list[tuple[Any, Place]] = [(written, (part,))]
        if isinstance(written, list):
            groups = [(item, (part, number)) for number, item in enumerate(written)]
        lines: dict[str, tuple[Any, Place]] = {}
        for group, place in groups:
            if not isinstance(group, dict):
                self.refuse(place, f"give each line a name, a colon and a space, as in `{_EXAMPLES[part]}`.")
                continue
            for key, value in group.items():
                name = re.sub(r"[\W_]+", "_", key).strip("_")
                if not 0 < len(name) <= LONGEST_NAME:
                    self.refuse((*place, key), f"needs a name of 1 to {LONGEST_NAME} letters or digits.")
                elif name in lines or name in _TAKEN:
                    self.refuse((*place, key), f"the name {shown(name)} is taken. Choose another.")
                else:
                    lines[name] = value, (*place, key)
        if len(lines) > MOST_LINES:
            self.refuse((part,), f"has {len(lines)} lines, and the limit is {MOST_LINES}. Merge some.")
        return lines

    def sentence(self, value: object, place: Place) -> str:
        if not isinstance(value, str) or value.strip().lower() in ("", "yes", "no", "true", "false"):
            self.refuse(place, "must be one sentence about the company, such as `Based in the US or the UK`.")
        elif len(value) > LONGEST_SENTENCE:
            self.refuse(
                place, f"is over {LONGEST_SENTENCE:,} characters long. Move the detail to the thesis."
            )
        return " ".join(str(value).split())

    def criterion(self, name: str, value: object, place: Place) -> Criterion:
        fields = value if isinstance(value, dict) else {"weight": value}
        for key in fields:
            if key not in ("weight", "ask"):
                self.refuse((*place, key), f"unknown key. {suggestion(key, ('weight', 'ask'))}")
        weight = _WEIGHT.fullmatch(str(fields.get("weight")).strip())
        if not weight:
            example = "`25` or `{weight: 25, ask: Is the market large?}`"
            self.refuse((*place, "weight"), f"must be a number from 0 up. Write {example}.")
        usual = (
            USUAL_CRITERIA[name].ask
            if name in USUAL_CRITERIA
            else f"How strong is it on {name.replace('_', ' ')}?"
        )
        ask = self.sentence(fields["ask"], (*place, "ask")) if fields.get("ask") else usual
        return Criterion(weight=float(weight[1]) if weight else 0, ask=ask)
