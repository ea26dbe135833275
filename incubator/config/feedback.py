"""What the studio tells `incubator develop`: its points, and the numbers that it sets."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from textwrap import dedent

from pydantic import ValidationError

from incubator.config.checks import check_text, checked_path
from incubator.config.document import shown
from incubator.config.inputs import read_direction
from incubator.config.options import DevelopOptions, FileOrText
from incubator.errors import ConfigError
from incubator.intake.contacts import mask
from incubator.intake.text import MAX_THESIS_CHARACTERS
from incubator.schemas.numbers import LARGEST, Figure, Numbers, Share

MAX_POINTS = 20
_LIST_MARK = r" ?(?:[-*+\u2022\u2013]|\(?\d{1,2}[.)])[ \t]+"
# A list item or a heading opens a block, and a heading or a blank line ends one. Indented lines stay inside.
_BLOCK = re.compile(rf"^#+ .*|^.*\S.*(?:\n(?!{_LIST_MARK}|#+ )(?:.*\S.*|\s*(?:  |\t)\S.*))*", re.MULTILINE)
_FILE_NAME = re.compile(r"\S+|.*\.[a-z]\w{0,7}|(?:~|\.{0,2}|[a-z]:)[/\\].*|.*\\.*", re.IGNORECASE)
_SENTENCE_END = (".", "!", "?", "\u3002", "\uff01", "\uff1f")
# "5.400" is five thousand to some and five to others.
_NUMBER = re.compile(r"(?![1-9]\d{0,2}\.\d{3}$)([1-9]\d{0,2}(?:,\d{3})+|\d*)(\.\d+)? ?(%?)", re.ASCII)


def read_points(feedback: FileOrText) -> list[str]:
    if not feedback:
        return []
    if isinstance(feedback, str):
        check_text("--feedback", feedback)
    if not isinstance(feedback, str) or os.path.exists(os.path.expanduser(feedback)):  # noqa: PTH110, PTH111
        return points_in(mask(read_direction(checked_path("--feedback", feedback), "feedback")))
    text = feedback.strip()
    if len(text) > MAX_THESIS_CHARACTERS or not text:
        raise ConfigError(
            f"--feedback takes 1 to {MAX_THESIS_CHARACTERS:,} characters. Give more as --notes."
        )
    if _names_a_file(text):
        raise ConfigError(
            f"--feedback: the file {shown(text)} does not exist, seen from {Path.cwd()}. Check the path. "
            "If it is the feedback itself, end it with a full stop."
        )
    return points_in(mask(feedback))


def _names_a_file(text: str) -> bool:
    if "\n" in text or text.endswith(_SENTENCE_END):
        return False
    path = Path(text)
    # Windows hides a file's ending, so people leave it out.
    with suppress(OSError):
        beside = [file.stem for file in path.parent.iterdir()]
        if path.name != text or get_close_matches(text, beside, cutoff=0.8):
            return True
    return bool(_FILE_NAME.fullmatch(text))


def points_in(feedback: str) -> list[str]:
    """Each list item and each paragraph. A heading, or words that end in a colon, open what follows them."""
    points, lead, is_led = [], "", False
    for block in _BLOCK.findall(dedent(feedback.replace("\r\n", "\n"))):
        item = re.match(_LIST_MARK, block)
        text = _unwrapped(block[item.end() :] if item else block)
        if is_led and not item:
            lead, is_led = "", False
        if not item and (re.match("#+ ", block) or text.endswith(":")):
            lead += f"{text.lstrip('# ').removesuffix(':')}: "
        elif text:
            points.append(lead + text)
            lead, is_led = (lead, True) if item else ("", False)
    if lead and not is_led:
        points.append(lead.removesuffix(": "))
    if len(points) > MAX_POINTS:
        raise ConfigError(
            f"The feedback has {len(points)} points, and one revision answers at most {MAX_POINTS}. "
            "Keep the most important, and give what you have seen or heard as --notes."
        )
    return points


def _unwrapped(block: str) -> str:
    """The block on one line, but for the items nested in it."""
    lines = [line.rstrip() for line in block.splitlines() if line.strip()]
    nested = re.compile(rf"\s*{_LIST_MARK}")
    return "".join(f"\n{line}" if nested.match(line) else f" {line.strip()}" for line in lines).strip()


def read_fixed(options: DevelopOptions) -> dict[str, float | str]:
    given = options.set or []
    if isinstance(given, Mapping):
        # With its full six decimals, a float cannot be taken for thousands.
        given = [
            f"{name}={value:f}" if type(value) is float else f"{name}={value}"
            for name, value in given.items()
        ]
    fixed: dict[str, float | str] = {}
    for assignment in given if isinstance(given, list | tuple) else [given]:
        name, _, text = (part.strip() for part in str(assignment).partition("="))
        name = name.lower().replace("-", "_")
        if name not in Numbers.model_fields:
            raise ConfigError(
                f"--set: {shown(name)} is not one of a plan's numbers. Write price=5400, with any of "
                f"{', '.join(Numbers.model_fields)}."
            )
        value = _value(name, text)
        if fixed.setdefault(name, value) != value:
            raise ConfigError(f"--set: {name} is given two values. Keep one.")
    return fixed


def _value(name: str, text: str) -> float | str:
    if name == "currency":
        if re.fullmatch("[A-Za-z]{3}", text):
            return text.upper()
        raise ConfigError("--set: currency must be a code of three letters, such as EUR.")
    kind = Share if Numbers.model_fields[name].annotation is Share else Figure
    if (found := _NUMBER.fullmatch(text)) and (found[1] or found[2]) and (kind is Share or not found[3]):
        value = float(found[1].replace(",", "") + (found[2] or "")) / (100 if found[3] else 1)
        with suppress(ValidationError):
            return kind(basis=name, value=value).value
    wanted = "a share, such as 0.74 or 74%" if kind is Share else f"a plain number up to {LARGEST:.0e}"
    raise ConfigError(f"--set: {name} must be {wanted}." + " Write 5400 or 49.50." * (kind is Figure))
