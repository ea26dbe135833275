"""A CRM export as untidy as real ones, and what it should read as."""

import csv
import io
import random
from pathlib import Path

from incubator.schemas.ideas import Detail, SourceRow

FORMULA_NAME = '=HYPERLINK("https://example.com","Open")'
HTML_NAME = "<script>alert(1)</script> & Co"
CONTACT_TRACES = ("@example.com", "555-01", "Desk Alpha", "Desk Beta", "linkedin.com")
"""Found in the file's contact details, and so in nothing that is made from the file."""

_HEADINGS = [
    "Record ID",
    "ORGANIZATION NAME",
    " Company Description ",
    "Sector",
    "ARR",
    "Primary Contact",
    "E-mail",
    "Direct",
    "LinkedIn URL",
]
_STEMS = ["Brume", "Café", "Düne", "Ember", "Fjäll", "Grain", "Haló", "Ingot", "Jetty", "Kelp"]
_ENDINGS = ["works", "ledger", "path", "signal", "loop"]
_JOBS = ["Schedules repairs", "Forecasts demand", "Audits invoices", "Tracks permits", "Prices insurance"]
_BUYERS = {
    "bakeries": "Food",
    "dental clinics": "Healthcare",
    "ferry operators": "Transport",
    "dairy farms": "Agriculture",
    "foundries": "Manufacturing",
    "water utilities": "Water",
    "roofers": "Construction",
}
_ASIDES = ["", "", '\nCustomers call it "the night shift".', "\nPilots: Zürich; Málaga; Lyon."]


def messy_export(path: Path, rows: int = 200, *, seed: int = 0, encoding: str = "cp1252") -> list[SourceRow]:
    """Writes `rows` companies, among titles, blank rows and a total. Try "utf-8-sig" for a BOM."""
    chance = random.Random(seed)
    table = [["Inbound deals \u2013 third quarter"], ["Exported on 2026-10-01", ""], [], _HEADINGS]
    expected = []
    for index in range(rows):
        if chance.random() < 0.06:
            table.append(chance.choice([[], [""] * len(_HEADINGS)]))
        name = f"{chance.choice(_STEMS)}{chance.choice(_ENDINGS)} {index + 1}"
        name = {1: FORMULA_NAME, 2: HTML_NAME}.get(index, name)
        buyer = chance.choice(list(_BUYERS))
        text = f"{chance.choice(_JOBS)} for {buyer}, at €{40 + index} a month.{chance.choice(_ASIDES)}"
        written, read = text, text
        if index % 25 == 3:
            written += f" Write to deals{index}@example.com or call (202) 555-01{index % 100:02}."
            read += " Write to [e-mail] or call [phone]."
        source_id, revenue = f"{index + 1:05}", f"€{chance.randrange(10, 990)}.000"
        contact = [
            chance.choice(["Desk Alpha", "Desk Beta"]),
            f"office{index}@example.com",
            f"+1 202-555-01{index % 100:02}",
            f"https://www.linkedin.com/in/example-{index}",
        ]
        table.append([source_id, f" {name} ", written, _BUYERS[buyer], revenue, *contact])
        context = [Detail(label="Sector", value=_BUYERS[buyer]), Detail(label="ARR", value=revenue)]
        expected.append(
            SourceRow(row=len(table), source_id=source_id, name=name, description=read, context=context)
        )
    table += [[], ["Total", str(rows)]]
    out = io.StringIO()
    csv.writer(out, delimiter=";").writerows(table)
    path.write_bytes(f"sep=;\r\n{out.getvalue()}".encode(encoding))
    return expected
