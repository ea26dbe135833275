"""Reads YAML into plain data, remembering the line of every key."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel import yaml
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from incubator.config.typed import CURLY_QUOTED, with_plain_typography
from incubator.errors import ConfigError
from incubator.intake.text import read_text
from incubator.schemas.section import may_be_a_key

MAX_CONFIG_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 20_000

Place = tuple[str | int, ...]

_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_LONGEST_SHOWN = 60


def shown(text: str) -> str:
    """A name from the user, fit to be repeated in an error."""
    return "(hidden, as it may be a key)" if may_be_a_key(text) else text[:_LONGEST_SHOWN]


@dataclass
class Document:
    """Scalars stay text, so that the settings decide what `no` or `3.10` means. Keys are in lower case."""

    path: Path
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    _values: int = 0

    def where(self, place: Place) -> str:
        known = (place[:length] for length in range(len(place), 0, -1) if place[:length] in self.lines)
        nearest = next(known, None)
        return f"{self.path}, line {self.lines[nearest]}" if nearest else str(self.path)

    def _convert(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        # Aliases can multiply a small file, so the limits are checked on what it expands to.
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise _too_big(self.path)
        self.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*place, n), depth + 1) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place, depth + 1)
        if isinstance(node, yaml.ScalarNode) and not node.style and re.fullmatch(CURLY_QUOTED, node.value):
            return node.value[1:-1]
        return None if node.tag == _NULL else node.value

    def _mapping(self, node: yaml.MappingNode, place: Place, depth: int) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            where = f"{self.path}, line {key.start_mark.line + 1}"
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(merged := self._convert(source, place, depth), dict):
                        raise ConfigError(f"{where}: << must point to a set of keys.")
                    inherited = merged | inherited
            elif not isinstance(key, yaml.ScalarNode):
                raise ConfigError(f"{where}: a key must be a plain name, as in `budget: 25`.")
            elif (name := _key_name(key.value)) in own:
                raise ConfigError(f"{where}: {shown(name)} is set twice. Keep one of them.")
            else:
                self.lines[(*place, name)] = key.start_mark.line + 1
                own[name] = self._convert(value, (*place, name), depth)
        return inherited | own


def snake_case(name: str) -> str:
    return re.sub("[- ]", "_", name.lower())


def _key_name(written: str) -> str:
    # Respelling an API key would keep `shown` from knowing it.
    return written if may_be_a_key(written) else snake_case(written)


def read_document(path: Path, what: str = "config file", retype: Callable[[str], str] = str) -> Document:
    """`retype` mends a line in ways that are particular to one kind of file."""
    text = with_plain_typography(read_text(path, what=what, max_bytes=MAX_CONFIG_BYTES))
    text = "\n".join(map(retype, text.split("\n")))
    document = Document(path)
    try:
        _refuse_deep_nesting(path, text)
        root = _parser().compose(text)
    except MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a key.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = " ".join(map(shown, (error.problem or "").split()))
        raise ConfigError(
            f"{path}, line {line}: not valid YAML ({problem}). "
            "Check the indentation, and put quotes around text that holds a colon."
        ) from None
    except YAMLError:
        raise ConfigError(f"{path} holds a control character. Save it again as plain text.") from None
    except ConfigError:
        raise
    except AssertionError:
        raise ConfigError(f"{path} names an unknown version of YAML. Delete its %YAML line.") from None
    except (ValueError, OverflowError):
        raise ConfigError(f"{path} holds a \\U escape that is no character. Use single quotes.") from None
    document.data = document._convert(root, ()) if root else None
    return document


def _parser() -> yaml.YAML:
    """For YAML 1.2, in which a question inside braces needs no quotes."""
    return yaml.YAML(typ="safe", pure=True)


def _refuse_deep_nesting(path: Path, text: str) -> None:
    depth = 0
    for count, event in enumerate(_parser().parse(text)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or count > MAX_VALUES:
            raise _too_big(path)


def _too_big(path: Path) -> ConfigError:
    return ConfigError(
        f"{path} nests deeper than {MAX_DEPTH} levels or holds more than {MAX_VALUES:,} values. "
        "Check that it is the right file, and compare it with examples/pipeline.yaml."
    )
