"""What a simulated call is about: an idea or a company, with its words and its hidden merit."""

import re
from functools import cache
from importlib.resources import files
from itertools import product
from random import Random
from textwrap import wrap
from typing import Any, NamedTuple

import yaml

from incubator.providers.material import Material

BAD_NEWS = re.compile(
    r"\b(?:no|not|never|lost|left|quit|churn\w*|lawsuit|sued|weak|worr\w+)\b", re.IGNORECASE
)


class Subject(NamedTuple):
    merit: float
    """What every judge half sees, on the scale of a score."""
    words: dict[str, Any]
    """What a sample's $words stand for."""


def dice(*seed: str) -> Random:
    return Random("\0".join(seed).encode(errors="replace"))


@cache
def samples() -> dict[str, Any]:
    return dict(yaml.safe_load((files(__package__) / "templates/samples.yaml").read_text(encoding="utf-8")))


@cache
def _sample_ideas() -> dict[str, dict[str, str]]:
    """The words of every idea that the samples can make, by its title."""
    ideas = {}
    for sector in samples()["sectors"]:
        choices = sector["chores"].items(), samples()["products"].items(), sector["buyers"].split(", ")
        for (chore, pain), (kind, does), buyers in product(*choices):
            ideas[f"{chore.capitalize()} {kind} for {buyers}"] = {
                "keywords": sector["keywords"],
                "name": f"the {chore} {kind}",
                "buyers": buyers,
                "pain": pain,
                "offer": f"Our {kind} {does}.",
                "lead": f"{buyers.capitalize()} {pain}. Our {kind} {does}.",
            }
    return ideas


def new_ideas(count: int, focus: str, prompt: str, roll: Random) -> list[Subject]:
    """Ideas that the prompt does not name, in the sectors that the focus names if the samples have any."""
    ideas = _sample_ideas()
    named = {
        sector["keywords"] for sector in samples()["sectors"] if re.search(sector["keywords"], focus, re.I)
    }
    titles = [title for title, words in ideas.items() if not named or words["keywords"] in named]
    drawn = roll.sample(titles, min(len(titles), 6 * count))
    return [idea(title) for title in sorted(drawn, key=lambda title: title in prompt)[:count]]


def idea(title: str, summary: str = "") -> Subject:
    """The idea with this title. One that is not from the samples is described in its own words."""
    title = title.removeprefix("[Simulated]").strip() or "Untitled idea"
    name = wrap(title, 70)[0]
    offer = f"{name}: {(wrap(summary, 200) or [name])[0].rstrip('.')}."
    own = {
        "name": name,
        "buyers": "customers",
        "pain": "make do with workarounds",
        "offer": offer,
        "lead": offer,
    }
    words = {"title": title} | _sample_ideas().get(title, own)
    roll = dice("idea", title)
    for rows in samples()["words"]:
        words |= roll.choice(rows)
    return Subject(roll.triangular(2.5, 8.5), words)


def shown_idea(material: Material, name: str) -> Subject:
    return idea(material.first(name, "title"), material.first(name, "summary"))


def shown_deal(material: Material, side: str = "") -> Subject:
    """The company that a prompt shows. Its merit is drawn from its name, then moved by the fund's note."""
    merit = dice("deal", material.first(f"deal{side}", "name", "description")).gauss(6.3, 1.4)
    if note := " ".join(part.value for part in material.parts(f"fund_note{side}")):
        merit += -2 if BAD_NEWS.search(note) else 1.5
    name = material.first(f"deal{side}", "name")[:60] or "the company"
    return Subject(merit, {"name": name, "title": name})
