"""What the cards on a run's Artifacts tab have in common."""

import re
from typing import NamedTuple

from incubator.report.text import markdown
from incubator.schemas.run import Manifest


class Card(NamedTuple):
    key: str
    """Prefect takes only lower-case letters, digits and dashes."""
    description: str
    markdown: str


def top_card(key: str, manifest: Manifest, report_link: str, text: str) -> Card:
    return Card(key, f"{_label(manifest)}The ranking. [Open the report]({report_link})", text)


def titled_card(key: str, manifest: Manifest, title: str, text: str) -> Card:
    return Card(key, _label(manifest) + markdown(title), text)


def memo_key(place: int, digits: int, name: str) -> str:
    return f"memo-{place:0{digits}}-{re.sub('[^a-z0-9]', '-', name.lower())}"


def _label(manifest: Manifest) -> str:
    return "Simulated. " if manifest.simulated else ""
