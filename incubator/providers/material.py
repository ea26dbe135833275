"""Reads back what a prompt quotes, for the models that need code's help: the simulated and the local."""

import json
import re
from collections.abc import Iterator
from textwrap import wrap
from typing import Any

from incubator.schemas.ideas import Detail

_QUOTED = re.compile(r'<(?:material|instruction) name="(\w+)">([^<]*)</')
_PART = re.compile(r"^(\S.*?): (.*(?:\n  .*)*)", re.MULTILINE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n")
_LONGEST_SENTENCE = 200


class Material:
    """Each quotation by its name, as a flat list of labelled texts. One that is absent reads as empty."""

    def __init__(self, prompt: str) -> None:
        self._quoted = dict(_QUOTED.findall(prompt))

    def parts(self, name: str) -> list[Detail]:
        """A quotation is JSON, or lines of the form `label: text` that go on indented."""
        quoted = self._quoted.get(name, "")
        try:
            return list(_flattened(json.loads(quoted)))
        except ValueError:
            parts = _PART.findall(quoted.replace("&lt;", "<"))
            return [Detail(label=label, value=text.replace("\n  ", "\n")) for label, text in parts]

    def first(self, name: str, *labels: str) -> str:
        """The text under the first of `labels` that the quotation has."""
        parts = self.parts(name)
        return next((part.value for label in labels for part in parts if part.label == label), "")

    def records(self, name: str, id_label: str) -> dict[str, list[Detail]]:
        """The parts of each record in a list, by the id that opens it."""
        records: dict[str, list[Detail]] = {}
        current: list[Detail] = []
        for part in self.parts(name):
            if part.label == id_label:
                current = records[part.value] = []
            current.append(part)
        return records

    def sentences(self, *names: str) -> list[Detail]:
        """What a judge could quote, each under its part's label. A company's name alone proves nothing."""
        return [
            Detail(label=part.label, value=line)
            for name in names
            for part in self.parts(name)
            if part.label != "name"
            for sentence in _SENTENCE_BREAK.split(part.value)
            for line in wrap(sentence, _LONGEST_SENTENCE)
        ]


def _flattened(value: Any, label: str = "") -> Iterator[Detail]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _flattened(inner, label)
    elif value is not None:
        yield Detail(label=label, value=str(value))
