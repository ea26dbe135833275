"""Bytes to text. chardet decides, but a few accents in an English file are too few for its statistics."""

import codecs
import re

import chardet

# What spreadsheets and editors save.
_ENCODINGS = [
    *["ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"],
    *[f"cp{page}" for page in (850, 874, 932, 949, *range(1250, 1259))],
    *["mac-roman", "koi8-r", "koi8-u", "euc-jp", "gb18030", "big5"],
]
_WESTERN = ("cp1252", "mac-roman", "cp850")
# Of chardet's confidence. With less over the Western pages, the way that each of them reads decides.
_CLEAR_LEAD = 0.03
_SAMPLE_BYTES = 100_000
_SMALL = "àáâãäåæçèéêëíîïñóôõöøùúûüßœ"
_CAPITAL = _SMALL.replace("ß", "").upper()
_MARKS = "\u00a0\u2018\u2019\u201c\u201d\u201e\u2013\u2014\u2026\u00d7«»¿¡€£¥§•·±°µºª®™©²³"
_UNLIKE_WESTERN_WRITING = re.compile(
    rf"""[^\0-\x7f{_SMALL}{_CAPITAL}{_MARKS}]
    | [a-z][{_CAPITAL}] | [A-Z][{_CAPITAL}][a-z] | [{_SMALL}][A-Z0-9]  # the wrong case for its place
    | \b[{_CAPITAL}]\b | \d[{_SMALL}] | [a-mo-z][ºª]
    | [a-zA-Z](?![\u00a0\u2019\u2014])[{_MARKS}][a-z]  # a mark inside a word
    | \b\w\u2014\w | \w\u2014[b-z]\b""",
    re.VERBOSE,
)


def decode(data: bytes) -> tuple[str, str]:
    """The text and the name of its encoding. Bytes that do not fit it become U+FFFD."""
    data = data.removeprefix(codecs.BOM_UTF8)
    # Some programs pad a file with zeros. Elsewhere, zeros are the sign of UTF-16 and UTF-32.
    unpadded = data.rstrip(b"\0") if data.endswith(bytes(4)) else data
    # English would drown out a few rows in another language.
    accented = b"\n".join(line for line in unpadded.splitlines() if not line.isascii())[:_SAMPLE_BYTES]
    sample = unpadded[:_SAMPLE_BYTES] if b"\0" in unpadded else accented
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS)
    confidence = {codecs.lookup(guess["encoding"] or "cp1252").name: guess["confidence"] for guess in guesses}
    best = next(iter(confidence))
    if not best.startswith(("utf-16", "utf-32")):
        if _is_mostly_utf8(accented):
            # Lines pasted in from an older program: only their bytes are read as Windows text.
            text, strays = re.subn("[\udc80-\udcff]+", _as_windows, data.decode(errors="surrogateescape"))
            return text, "utf-8 mixed with cp1252" if strays else "utf-8"
        if confidence[best] - max(confidence.get(page, 0) for page in _WESTERN) < _CLEAR_LEAD:
            best = min((*_WESTERN, best), key=lambda page: _oddities(accented.decode(page, "replace")))
    return data.decode(best, "replace"), best


def _is_mostly_utf8(lines: bytes) -> bool:
    text = lines.decode(errors="replace")
    return 2 * text.count("\ufffd") <= sum(not character.isascii() for character in text)


def _as_windows(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")


def _oddities(text: str) -> int:
    return len(_UNLIKE_WESTERN_WRITING.findall(text))
