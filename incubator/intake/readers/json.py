"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator

from incubator.intake import headings
from incubator.intake.grid import (
    MAX_CELLS,
    MAX_JSON_CONTAINERS,
    Grid,
    ListFile,
    Row,
    from_fields,
    listed,
    quoted,
    tidy,
)


class _Object(tuple[tuple[str, object], ...]):
    """Its pairs in order, so that a repeated key loses nothing."""


# Numbers stay as they were written.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_Object, parse_int=str, parse_float=str, parse_constant=str, strict=False
)
_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e]+|(?://|#).*)*")
# Bounded, since the matcher keeps a record of each repeat.
_STRING = r'("[^"\\]*(?:\\.[^"\\]*){0,99999}"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])", re.DOTALL)
_LISTS = {"ideas", "companies", "startups", "deals"}
_LISTS |= {"data", "results", "records", "items", "rows", "values", "hits"}
_ENVELOPES = {"fields", "properties", "attributes", "values"}
_DEEPEST = 20


def read_json(text: str, file: ListFile) -> Grid:
    # Counted before parsing, since two bytes of "{}" take fifty in memory.
    for marks, what, limit in (
        ("{[", "objects and lists", MAX_JSON_CONTAINERS[file.kind]),
        (",", "values", MAX_CELLS),
    ):
        if sum(map(text.count, marks)) > limit:
            raise file.refusal(f"has more than {limit:,} {what}, which is the limit. Split it.")
    values = _values(text, file)
    notes: list[str] = []
    items = values
    if len(values) == 1:
        file.check_size(len(unwrapped := _unwrap(values[0][1], file, notes)))
        unwrapped = [item for page in unwrapped for item in _page_items(page, file)]
        items = list(enumerate(unwrapped, 1))
    name = "JSON" if len(values) == 1 else "JSON Lines"
    if items and all(
        isinstance(item, list) and not any(isinstance(v, _Object) for v in item) for _, item in items
    ):
        grid = Grid(
            name, [row for number, item in items if any((row := _table_row(number, item, file)).cells)]
        )
    else:
        grid = from_fields(name, ((number, _fields(item, "", file)) for number, item in items), file)
    grid.counted_in, grid.notes = "item" if len(values) == 1 else "line", notes
    return grid


def _values(text: str, file: ListFile) -> list[tuple[int, object]]:
    """Each top-level value with its line. Comments and trailing commas have only one meaning."""
    try:
        try:
            return list(_scan(text, file))
        except json.JSONDecodeError:
            for slip in (_COMMENT, _LAST_COMMA):
                text = slip.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
            return list(_scan(text, file))
    except json.JSONDecodeError as error:
        raise file.refusal(
            f"is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at')}. Correct it there, or export the file again."
        ) from None
    except RecursionError:
        raise file.refusal(
            f"is nested more than {_DEEPEST} levels deep. Use a flat list of objects."
        ) from None


def _scan(text: str, file: ListFile) -> Iterator[tuple[int, object]]:
    end = counted = found = 0
    line = 1
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", counted, gap.end())
        counted, found = gap.end(), found + 1
        value, end = _DECODER.raw_decode(text, gap.end())
        file.check_size(found)
        yield line, value


def _unwrap(value: object, file: ListFile, notes: list[str]) -> list[object]:
    if not isinstance(value, _Object):
        return value if isinstance(value, list) else [value]
    lists = dict(_lists(value, file, 3))
    usual = [name for name in lists if headings.key(name.rpartition(".")[2]) in _LISTS]
    if not usual and _is_record(value, file):
        return [value]
    described = [name for name, items in lists.items() if _is_record(items[0], file)]
    own = [name for name in lists if headings.key(name) == file.kind]
    chosen = own or described or usual or list(lists)
    if len(chosen) > 1:
        raise file.refusal(
            f"holds several lists: {listed([quoted(name) for name in chosen])}. Keep one, or name it "
            f'"{file.kind}".'
        )
    if chosen:
        if others := [quoted(name) for name in lists if name != chosen[0]]:
            notes.append(f"Read the list {quoted(chosen[0])}, and not {listed(others)}.")
        return lists[chosen[0]]
    if any(item == [] for _, item in value):
        return []
    if len(value) == 1 and isinstance(value[0][1], _Object) and headings.key(value[0][0]) in _LISTS:
        return _unwrap(value[0][1], file, notes)
    if any(headings.is_known(name) for name, _ in value):
        return [value]
    file.check_size(len(value))
    return [_keyed(name, item) for name, item in value]


def _page_items(item: object, file: ListFile) -> list[object]:
    """An API's replies may be saved as a list of pages, each with its own list of records."""
    if isinstance(item, _Object) and not _is_record(item, file):
        for name, inner in item:
            if name in _LISTS and isinstance(inner, list) and inner and _is_record(inner[0], file):
                return inner
    return [item]


def _keyed(name: str, item: object) -> _Object:
    """An entry of an object that maps names to descriptions, or ids to records."""
    if not isinstance(item, _Object):
        return _Object([("name", name), ("description", item)])
    named = any(headings.name_rank(label) is not None for label, _ in item)
    return _Object([("key" if named else "name", name), *item])


def _is_record(item: object, file: ListFile) -> bool:
    return isinstance(item, _Object) and any(
        headings.description_rank(label) is not None or label == file.description_column
        for label, value in item
        if isinstance(value, str)
    )


def _lists(value: _Object, file: ListFile, depth: int) -> Iterator[tuple[str, list[object]]]:
    for name, item in value:
        if isinstance(item, list) and item:
            yield name, item
        elif isinstance(item, _Object) and depth and not _is_record(item, file):
            yield from ((f"{name}.{inner}", items) for inner, items in _lists(item, file, depth - 1))


def _table_row(number: int, item: object, file: ListFile) -> Row:
    cells = item if isinstance(item, list) else [item]
    file.check_size(number, len(cells))
    return Row(number, [tidy("; ".join(text for _, text in _fields(cell, "", file))) for cell in cells])


def _fields(value: object, label: str, file: ListFile, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Flattened, so that a nested "founders.email" is judged by its heading like any column."""
    if depth > _DEEPEST:
        raise file.refusal(f"is nested more than {_DEEPEST} levels deep. Use a flat list of objects.")
    if isinstance(value, _Object):
        prefix = f"{label}." if label and label not in _ENVELOPES else ""
        for name, item in value:
            # Some CRMs wrap each field, as in "name": {"value": "Acme"}.
            inner = label if name == "value" and prefix else prefix + name
            if isinstance(item, str):
                yield inner, item
            else:
                yield from _fields(item, inner, file, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, label, file, depth + 1)
    elif value is not None:
        yield label or "description", str(value).upper() if isinstance(value, bool) else str(value)
