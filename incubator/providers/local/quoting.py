"""A small model paraphrases when asked to quote, so its grammar offers only the sentences shown."""

import json
import re
from textwrap import wrap

from incubator.providers.local.bounds import Schema

_QUOTABLE = re.compile(r'<(?:material|instruction) name="(?:deal|evidence|fund_note)">([^<]*)</')
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n")
_LONGEST_SENTENCE = 200


def with_quotes_from(prompt: str, schema: Schema) -> Schema:
    """The schema with each field called `quote` made a choice."""
    sentences = _sentences(prompt)
    return _offer(schema, sentences) if sentences else schema


def _sentences(prompt: str) -> list[str]:
    texts: list[str] = []
    for quoted in map(json.loads, _QUOTABLE.findall(prompt)):
        texts += (
            [quoted] if isinstance(quoted, str) else [quoted[label] for label in quoted if label != "name"]
        )
    sentences = (sentence for text in texts for sentence in _SENTENCE_BREAK.split(text))
    return list(dict.fromkeys(line for sentence in sentences for line in wrap(sentence, _LONGEST_SENTENCE)))


def _offer(node: Schema, sentences: list[str]) -> Schema:
    if "items" in node:
        return node | {"items": _offer(node["items"], sentences)}
    if "properties" not in node:
        return node
    fields = {name: _offer(field, sentences) for name, field in node["properties"].items()}
    # A criterion may be called "quote" too.
    if "quote" in fields and "properties" not in fields["quote"]:
        fields["quote"] = {"enum": [*sentences, None] if "anyOf" in fields["quote"] else sentences}
    return node | {"properties": fields}
