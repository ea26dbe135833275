"""JSON, JSON Lines, text and Markdown."""

import json

import pytest

from incubator.errors import ConfigError
from incubator.intake import read_rows

A = "Schedules repairs for small bakeries and cafés."
B = "Audits invoices for ferry operators and ports."
ITEMS = [{"name": "Acme", "description": A}, {"Name": "Brume", "DESCRIPTION": B}]
LINES = "\n".join(map(json.dumps, ITEMS))
NAMED = [("Acme", A), ("Brume", B)]
UNNAMED = [(None, A), (None, B)]


def sheet_of(tmp_path, text, suffix):
    (path := tmp_path / f"ideas{suffix}").write_text(text, encoding="utf-8")
    return read_rows(path)


def entries(tmp_path, text, suffix):
    return [(row.name, row.description) for row in sheet_of(tmp_path, text, suffix).rows]


@pytest.mark.parametrize("suffix", [".json", ""])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ITEMS),
        json.dumps({"count": 2, "tags": ["q3"], "description": "An export", "results": ITEMS}),
        json.dumps({"data": {"anything": ITEMS}}),
        json.dumps({"records": [{"id": "r", "fields": item} for item in ITEMS]}),
        json.dumps([{"values": {key: [{"value": text}] for key, text in item.items()}} for item in ITEMS]),
        json.dumps({"results": [{"page": n, "hits": [item]} for n, item in enumerate(ITEMS)]}),
        json.dumps({"Acme": A, "Brume": B}),
        json.dumps({"Acme": {"pitch": A, "tags": ["a"]}, "Brume": {"pitch": B, "tags": ["b"]}}),
        json.dumps([["name", "pitch"], ["Acme", A], ["Brume", B]]),
        json.dumps(ITEMS, indent=1).replace("}\n]", "}, // the last\n]"),
        f"```json\n{json.dumps(ITEMS)}\n```",
        LINES,
    ],
)
def test_shapes_of_json(tmp_path, text, suffix):
    assert entries(tmp_path, text, suffix) == NAMED


def test_strings_and_single_objects(tmp_path):
    assert entries(tmp_path, json.dumps({"ideas": [A, B]}), ".json") == UNNAMED
    assert entries(tmp_path, json.dumps(ITEMS[0] | {"tags": ["a"]}), ".jsonl") == NAMED[:1]


def test_json_lines_are_counted_as_in_an_editor(tmp_path):
    sheet = sheet_of(tmp_path, f'\n{LINES}\n\nnull\n{{"name": "Blank"}}\n', ".jsonl")
    assert [row.row for row in sheet.rows] == [2, 3]
    assert [skip.row for skip in sheet.skipped] == [5, 6]


def test_nested_values_become_context_without_contacts(tmp_path):
    founders = [{"name": "Desk Alpha", "email": "a@example.com"}, {"name": "Desk Beta"}]
    item = {
        "id": 12345678901234567890,
        "pitch": "Desk Beta \ud83d repairs",
        "tags": ["b2b", "food"],
        "founders": founders,
    }
    (row,) = sheet_of(tmp_path, json.dumps([item | {"metrics": {"arr": 1.5}}]), ".json").rows
    assert (row.source_id, row.description.split()) == ("12345678901234567890", ["[contact]", "repairs"])
    assert {d.label: d.value for d in row.context} == {"tags": "b2b; food", "metrics.arr": "1.5"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LINES[:-9], "not valid JSON at line 2"),
        (json.dumps({"open": ITEMS, "passed": ITEMS}), 'several lists: "open" and "passed"'),
        ('{"ideas": []}', "is empty"),
        ("[" * 100_000, "nested"),
        (json.dumps(["idea"] * 50_100), "more than 50,000 rows"),
    ],
    ids=lambda value: value[:30],
)
def test_json_refusals(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause):
        sheet_of(tmp_path, text, ".json")


@pytest.mark.parametrize("suffix", [".md", ".txt"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{A}\n\n\n{B}\n", UNNAMED),
        (f"{A}\n{B}\n", UNNAMED),
        (f"{A}\n---\n{B}\n", UNNAMED),
        (A.replace(" small", "\nsmall"), UNNAMED[:1]),
        (f"{A}\n\n{B}".replace(" and", "\nand"), UNNAMED),
        (f"Q3 inbound ideas\n\n{A}\n\n{B}", UNNAMED),
        (f"---\ntitle: Inbound\n---\n# Inbound\n<!-- draft -->\n\n{A}\n\n{B}", UNNAMED),
        (f"Here is what came in:\n- {A}\n- {B}", UNNAMED),
        (f"We met these in May.\n\n1. {A}\n\n2) {B}", UNNAMED),
        (f"Acme: {A}\n\nBrume \u2014 {B}", NAMED),
        (f"Acme: {A}\n\nEmail assistant: {B}", [NAMED[0], ("Email assistant", B)]),
        (f"- Phone repair - {A}\n- Brume - {B}", [("Phone repair", A), NAMED[1]]),
        (f"Acme: {A}\nWork phone: 2025550143\n\nBrume: {B}", NAMED),
        (f"Acme\n\n{A}\n\n**Brume**\n\n{B}", NAMED),
        (f"Drones\n\n{A}\n\n{B}", [(None, "Drones"), *UNNAMED]),
        (f"Acme\n{A}\n\n**Brume**\n{B}", NAMED),
        (f"* **Acme** - {A}\n* **Brume:** {B}", NAMED),
        (f"\u2022\t[Acme](https://example.com): {A}\n\u2022\tBrume: {B}", NAMED),
        (f"# Inbound\n\nFrom May.\n\n## 1. Acme\n{A}\n\n## 2. Brume ##\n\n{B}", NAMED),
        (f"Acme\n====\n{A}\n\nBrume\n=====\n{B}", NAMED),
        (f"# Acme\n\n{A}", NAMED[:1]),
        (f"# Food\n## Acme\n{A}\n# Ships\n## Brume\n{B}", NAMED),
        (f"## Food\n- Acme: {A}\n- Brume: {B}\n## Empty\n", NAMED),
        (f"Name: Acme\nPitch: {A}\nContact: Desk Alpha\n\nName: Brume\n\nPitch: {B}", NAMED),
        (f"# List\n\n| Name | Pitch |\n|:--|--:|\n| **Acme** | {A} |\n| Brume | {B} |\n\nThanks.", NAMED),
        (f"Name | Pitch\n--- | ---\nAcme | {A}\n\nPitch | Name\n--- | ---\n{B} | Brume", NAMED),
        (f"## Acme\n{A}\n\n{B}\n## Brume\n{B}", [("Acme", f"{A} {B}"), NAMED[1]]),
        (f"Acme: {A}\n- fast\n- cheap\n\nBrume: {B}", [("Acme", f"{A}\n- fast\n- cheap"), NAMED[1]]),
        (f"\t- {A}\n\t- {B}", UNNAMED),
        (f"{A}\x0b{B}\n\n{B}", [(None, f"{A}\n{B}"), (None, B)]),
        (f"Ideas:\n\t- {A}\n\t- {B}", UNNAMED),
        (f"Name | Pitch | Stage\n--|--\nAcme | {A} | Seed\nBrume | {B} | Seed", NAMED),
        (f"- Acme: {A}\n  - fast\n- Brume: {B}", [("Acme", f"{A}\n- fast"), NAMED[1]]),
        (
            f"# Acme\n## Problem\n{A}\n## Solution\n{B}\n# Brume\n## Problem\n{B}",
            [("Acme", f"Problem:\n{A}\nSolution:\n{B}"), ("Brume", f"Problem:\n{B}")],
        ),
    ],
)
def test_shapes_of_prose(tmp_path, text, expected, suffix):
    assert entries(tmp_path, text, suffix) == expected


def test_prose_accounts_for_what_it_leaves_out(tmp_path):
    text = f"# Inbound\n\n## Acme\n{A}\n- Stage: Seed\n- Founder: Desk Alpha\n\n## Blank\n\n## Brume\n{B}"
    sheet = sheet_of(tmp_path, text, ".md")
    assert [(row.row, [d.value for d in row.context]) for row in sheet.rows] == [(3, ["Seed"]), (10, [])]
    assert [(skip.row, skip.reason) for skip in sheet.skipped] == [
        (1, "a title or a remark"),
        (8, "no description"),
    ]
    assert sheet.headings("withheld") == ["Founder"]


def test_a_paragraph_that_joins_the_one_above_is_noted(tmp_path):
    sheet = sheet_of(tmp_path, f"Acme: {A}\n\nMarket: {B}", ".txt")
    assert len(sheet.rows) == 1
    assert "line 3" in sheet.notes[0]
