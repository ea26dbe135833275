"""A reply type as a small model can answer it: every string and list has a limit, so every reply ends."""

import json
import re
from typing import Any

from pydantic import BaseModel

from incubator.providers.material import Material
from incubator.providers.reply_schema import Schema
from incubator.schemas.deal_replies import QUOTE_OR_EMPTY
from incubator.schemas.ideas import Detail
from incubator.schemas.pitches import INVEST_FROM, DecisionReply

# In characters. These set the length of a first run, since a CPU writes a few words a second.
_PROSE = 150
_LENGTHS = {
    "answer": 500,
    **dict.fromkeys(["check_size", "cost", "growth_rate", "valuation_range"], 40),
    **dict.fromkeys(["basis", "competitor", "section", "title", "topic"], 60),
    **dict.fromkeys(["mitigation", "our_advantage", "pricing", "risk", "strength", "weakness"], 100),
    **dict.fromkeys(["assumption", "pass_mark", "test"], 100),
    **dict.fromkeys(["elevator_pitch", "problem", "rationale", "solution", "summary"], 220),
}
_LONGEST_FIGURE = 60
# A grammar cannot bound a number, so it offers round ones. Offered 0, a small model mostly takes it.
_SHARES = [twentieths / 20 for twentieths in range(21)]
_AMOUNTS = [step * 10**power for power in range(9) for step in (1, 2, 3, 5, 8)]
_CURRENCIES = ["USD", "EUR", "GBP", "CHF", "CAD", "AUD", "INR", "JPY", "CNY", "BRL"]
_SHORTEST_PROSE = 12
_SHORTEST_LIMIT = 20
_LIST_ITEMS = 2
_CHARACTERS_PER_WORD = 8

# Starts with a letter, a digit or a currency, and holds nothing that JSON would have to escape.
_TEXT = r'^[^\s\x00-#%-/:-@\[-`{-\xa0][^\x00-\x1f"\\{}\x7f-\x9f]*$'
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\d)[.!?](?=\s|$)|(?<=\d)[.!?](?=\s)|[。！？]")  # noqa: RUF001


def bounded_schema(reply_type: type[BaseModel], max_tokens: int) -> Schema:
    """A schema whose longest reply fits `max_tokens` even at one character a token."""
    source = reply_type.model_json_schema()
    for tenths in range(10, 0, -1):
        schema = _bound(source, "", source.get("$defs", {}), tenths / 10)
        if issubclass(reply_type, DecisionReply):
            schema = _invest_or_pass(schema)
        if longest_reply(schema) < max_tokens:
            break
    return schema


def longest_reply(schema: Schema) -> int:
    """The length of the longest reply that a schema allows, in characters of JSON."""
    if "anyOf" in schema:
        return max(map(longest_reply, schema["anyOf"]))
    if "enum" in schema:
        return max(len(json.dumps(value)) for value in schema["enum"])
    if schema["type"] == "object":
        return 2 + sum(len(name) + 6 + longest_reply(field) for name, field in schema["properties"].items())
    if schema["type"] == "array":
        return 2 + int(schema["maxItems"]) * (2 + longest_reply(schema["items"]))
    return 2 + int(schema["maxLength"])


def _bound(node: Schema, name: str, definitions: Schema, scale: float) -> Schema:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    bounded: Schema
    if "anyOf" in node:
        bounded = {"anyOf": [_bound(option, name, definitions, scale) for option in node["anyOf"]]}
    elif values := _CURRENCIES if name == "currency" else _choices(node):
        bounded = {"enum": values}
    elif node["type"] == "object":
        fields = {key: _bound(field, key, definitions, scale) for key, field in node["properties"].items()}
        bounded = {
            "type": "object",
            "properties": fields,
            "required": list(fields),
            "additionalProperties": False,
        }
    elif node["type"] == "array":
        fewest = node.get("minItems", 0)
        most = max(fewest, min(_LIST_ITEMS, node.get("maxItems", _LIST_ITEMS)))
        items = _bound(node["items"], name, definitions, scale)
        bounded = {"type": "array", "items": items, "minItems": fewest, "maxItems": most}
    elif node["type"] == "string":
        usual = _LENGTHS.get(name, _PROSE)
        longest = min(max(_SHORTEST_LIMIT, int(usual * scale)), node.get("maxLength", usual))
        shortest = min(longest, 2 if usual <= _LONGEST_FIGURE else _SHORTEST_PROSE)
        bounded = {"type": "string", "pattern": _TEXT, "minLength": shortest, "maxLength": longest}
    else:
        raise TypeError(f"The field {name!r} has no bounds that a grammar can hold: {node}")
    return bounded | ({"description": node["description"]} if name and "description" in node else {})


def _choices(node: Schema) -> list[Any]:
    """Every value of a field that has only a few."""
    if "const" in node:
        return [node["const"]]
    if node.get("type") == "integer" and {"minimum", "maximum"} <= node.keys():
        return list(range(node["minimum"], node["maximum"] + 1))
    if node.get("type") == "number" and node.get("minimum") == 0:
        return list(_SHARES if node.get("maximum") == 1 else _AMOUNTS)
    by_type: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
    return list(node.get("enum") or by_type.get(node.get("type", ""), []))


def _invest_or_pass(schema: Schema) -> Schema:
    """Validators tie terms and conviction to the decision, which the type's own schema does not show."""
    fields = schema["properties"]
    terms = next(option for option in fields["proposed_terms"]["anyOf"] if "properties" in option)
    invest = {
        "conviction_score": {"enum": list(range(INVEST_FROM, 11))},
        "decision": {"enum": ["invest"]},
        "proposed_terms": terms,
        "pass_reasons": fields["pass_reasons"] | {"maxItems": 0},
    }
    decline = {
        "conviction_score": {"enum": list(range(1, INVEST_FROM))},
        "decision": {"enum": ["pass"]},
        "proposed_terms": {"enum": [None]},
        "pass_reasons": fields["pass_reasons"] | {"minItems": 1},
    }
    branches = [schema | {"properties": fields | branch} for branch in (invest, decline)]
    return {"anyOf": branches, "$comment": schema}


def field_guide(schema: Schema) -> str:
    """The reply's fields in words, since the model cannot see the grammar."""
    lines = _guide_lines(_fields(schema), "")
    return "\n".join(["Reply with one JSON object. Be brief and specific. Its fields:", *lines])


def _guide_lines(fields: Schema, indent: str) -> list[str]:
    lines = []
    for name, field in fields.items():
        lines.append(f"{indent}- {name} ({_form(field)}) {field.get('description', '')}".rstrip())
        lines += _guide_lines(_fields(field), indent + "  ")
    return lines


def _fields(schema: Schema) -> Schema:
    """The fields of an object, of a list's items, or of the option that is an object."""
    if "$comment" in schema:
        return _fields(schema["$comment"])
    if "anyOf" in schema:
        return next(filter(None, map(_fields, schema["anyOf"])), {})
    return _fields(schema["items"]) if "items" in schema else dict(schema.get("properties", {}))


def _form(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_form, schema["anyOf"]))
    if values := schema.get("enum"):
        return "number" if type(values[0]) in (int, float) else " or ".join(map(json.dumps, values))
    if schema["type"] == "array":
        up_to = "" if schema["minItems"] == schema["maxItems"] else "up to "
        return f"list of {up_to}{schema['maxItems']}, each {_form(schema['items'])}"
    if schema["type"] == "object":
        return "an object"
    return f"under {schema['maxLength'] // _CHARACTERS_PER_WORD} words"


def tidy(value: Any, schema: Schema) -> Any:
    """End each string that ran into its limit at its last whole sentence, or else its last whole word."""
    if isinstance(value, dict):
        fields = _fields(schema)
        return {name: tidy(item, fields[name]) for name, item in value.items()}
    if isinstance(value, list):
        return [tidy(item, schema["items"]) for item in value]
    limit = max(option.get("maxLength", 0) for option in schema.get("anyOf", [schema]))
    if not isinstance(value, str) or not limit:
        return value
    # A string that ends in a space was closed by what the model meant as an opening quotation mark.
    if len(value) < limit and not value.endswith(" "):
        return value
    sentence_ends = [match.end() for match in _SENTENCE_END.finditer(value)]
    if sentence_ends and sentence_ends[-1] >= len(value) // 3:
        return value[: sentence_ends[-1]]
    whole_words = value.rpartition(" ")[0] or value[:-1]
    return whole_words.rstrip(" ,;:(-") + "…"


def with_quotes_from(prompt: str, schema: Schema) -> Schema:
    """The schema with each `quote` a choice among the sentences shown, since a small model paraphrases."""
    material = Material(prompt)
    offered = _offer(schema, material.sentences("deal", "fund_note", "evidence", "field_notes"))
    if results := schema.get("properties", {}).get("results"):
        reported = _offer(results, material.sentences("points", "studio_report"))
        return offered | {"properties": offered["properties"] | {"results": reported}}
    return offered


def _offer(node: Schema, shown: list[Detail]) -> Schema:
    if not shown:
        return node
    sentences = list(dict.fromkeys(sentence.value for sentence in shown))
    if "items" in node:
        return node | {"items": _offer(node["items"], shown)}
    if node.get("description") == QUOTE_OR_EMPTY:
        return {"enum": [*sentences, ""]}
    if "anyOf" in node:
        return node | {"anyOf": [_offer(option, shown) for option in node["anyOf"]]}
    if "properties" not in node:
        return node
    fields = {name: _offer(field, shown) for name, field in node["properties"].items()}
    # A criterion may be called "quote" too.
    if "quote" in fields and not fields["quote"].keys() & {"properties", "enum"}:
        fields["quote"] = {"enum": [*sentences, None] if "anyOf" in fields["quote"] else sentences}
    return node | {"properties": fields}
