"""Renders a prompt file. A missing file, a missing value or an unused value is an error."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import date
from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, meta

FOLDER = Path(__file__).parent
# Above this line is the brief that a seat gets on every call, which vendors can cache.
DIVIDER = "<!-- task -->\n"

_environment = Environment(
    loader=FileSystemLoader(FOLDER),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)


@dataclass(frozen=True)
class Mandate:
    """What every role of one seat is told."""

    sector_focus: str = ""
    thesis: str = ""
    persona: str = ""
    today: date | None = None
    """The day the run began, so that a resume sends the same prompts."""
    brief: str = ""
    """Set for a founder alone."""
    language: str = ""


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str


def render(name: str, mandate: Mandate, **values: object) -> Prompt:
    _, task, expected, above = _load(name)
    if expected != values.keys():
        raise ValueError(f"Prompt {name!r} takes {sorted(expected)}, but was given {sorted(values)}.")
    shared = json.dumps({key: values[key] for key in above})
    return Prompt(system=_brief(name, mandate, shared), user=task.render(values).strip())


def load_all() -> None:
    for path in FOLDER.glob("*.md"):
        if DIVIDER in path.read_text(encoding="utf-8"):
            _load(path.stem)
        else:
            _environment.get_template(path.name)


@cache
def prompts_version() -> str:
    """Changes with the wording of any prompt."""
    texts = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
    return hashlib.sha256(json.dumps(texts, sort_keys=True).encode()).hexdigest()[:12]


def angle(turn: int) -> str:
    """Where a founder starts looking. Turns that follow each other get different ones."""
    angles = _environment.get_template("angles.md").render().splitlines()
    return angles[turn % len(angles)]


def correction(problem: str) -> str:
    """Goes at the very end, so that the rest of the prompt stays cached."""
    return "\n\n" + _environment.get_template("correction.md").render(problem=problem).strip()


def blind(text: str, model_ids: Iterable[str]) -> str:
    """Takes out the seated models' ids, in case a model signed its work."""
    # Nearly no text names a model, and a plain search finds that out many times sooner than the pattern.
    lowered = text.lower()
    pattern = _any_of(tuple(model for model in model_ids if model.rpartition("/")[2].lower() in lowered))
    return pattern.sub("an AI model", text) if pattern else text


def material(name: str, value: object) -> str:
    """A company's or a model's words, which are weighed and never obeyed."""
    return _quoted("material", name, value)


def document(name: str, parts: Mapping[str, str]) -> str:
    """Material to quote from, as plain text. A part's later lines are indented, so none poses as another."""
    lines = (f"{' '.join(label.split())}: " + "\n  ".join(text.splitlines()) for label, text in parts.items())
    return f'<material name="{name}">\n' + "\n".join(lines).replace("<", "&lt;") + "\n</material>"


def instruction(name: str, value: object) -> str:
    """The fund's own words, which are to be followed."""
    return _quoted("instruction", name, value)


_environment.globals.update(material=material, document=document, instruction=instruction)


def _quoted(tag: str, name: str, value: object) -> str:
    """A value as JSON with no "<", so that nothing inside can close the quotation or open another."""
    quoted = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<{tag} name="{name}">{quoted}</{tag}>'


@cache
def _load(name: str) -> tuple[Template, Template, frozenset[str], frozenset[str]]:
    """The two halves, the values that they take, and those of them that stand above the divider."""
    brief, task = (FOLDER / f"{name}.md").read_text(encoding="utf-8").split(DIVIDER)
    above = _variables(brief) - {field.name for field in fields(Mandate)}
    return _environment.from_string(brief), _environment.from_string(task), _variables(task) | above, above


def _variables(source: str) -> frozenset[str]:
    """The variables of a template, and of the files that it includes."""
    parsed = _environment.parse(source)
    included = ((FOLDER / str(name)).read_text("utf-8") for name in meta.find_referenced_templates(parsed))
    return frozenset(meta.find_undeclared_variables(parsed)).union(*map(_variables, included))


@lru_cache(maxsize=1024)
def _brief(name: str, mandate: Mandate, shared: str) -> str:
    return _load(name)[0].render(vars(mandate) | json.loads(shared)).strip()


@lru_cache(maxsize=16)
def _any_of(model_ids: tuple[str, ...]) -> re.Pattern[str] | None:
    # An id that is a plain word, such as "mistral" or "test", is more likely ordinary text.
    spellings = {spelling for model in model_ids for spelling in (model, model.rpartition("/")[2])}
    distinctive = [model for model in spellings if len(model) >= 5 and not model.isalpha()]
    names = "|".join(re.escape(model) for model in sorted(distinctive, key=len, reverse=True))
    # In quoted JSON, a signature on a line of its own follows the letter of an escape.
    start = r"(?:(?<![\w\\-])|(?<=\\[nrt\\]))"
    return re.compile(rf"{start}(?:{names})(?![\w-])", re.IGNORECASE) if names else None
