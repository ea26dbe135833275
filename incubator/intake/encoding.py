"""Works out which encoding a text file was saved in."""

import codecs
import re
import unicodedata
from collections import Counter

# UTF-32's marks come first, because one of them starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Likeliest first, each with the letters that its languages use. A tie goes to the earlier one.
_WESTERN = "àáâãäåæçèéêëíîïñóôõöøùúûüßœ"
_LATIN_PAGES = {
    "cp1252": _WESTERN,
    "mac-roman": _WESTERN,
    "cp1250": "áâăäąćčçďéęěíîĺľłńňóôöőřśšşťţúůüűýźżžđ",
    "cp1254": "âçğ\N{LATIN SMALL LETTER DOTLESS I}İîöşûü",
    "cp850": _WESTERN,
}
_OTHER_PAGES = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gb18030", "cp949", "cp950"]
_JOINERS = "\u2019\u2013\u2014\u2026"
_OPENERS = "\u2018\u201c\u201e«¿¡€£¥§•·±\u00d7°µ"
_CLOSERS = "\u201c\u201d»®™©°²³€•·\u00d7"
_SAMPLE = 100_000


def decode(data: bytes) -> tuple[str, str]:
    """The text and the name of its encoding. Raises UnicodeError if the bytes break their own mark."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding), encoding
    if not data.startswith(codecs.BOM_UTF8) and (wide := _unmarked_wide(data)):
        return data.decode(wide), wide
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode(), "utf-8"
    except UnicodeDecodeError:
        pass
    sample = _lines_beyond_ascii(data)
    if _mostly_utf8(sample):
        # Lines pasted in from an older program: only their bytes are read as Windows text.
        escaped = data.decode(errors="surrogateescape")
        return re.sub("[\udc80-\udcff]+", _as_windows, escaped), "utf-8 mixed with cp1252"
    page = _code_page(sample)
    return data.decode(page, errors="replace"), page


def _unmarked_wide(data: bytes) -> str | None:
    """Without a mark, UTF-16 and UTF-32 show by where their zero bytes fall."""
    head = data[:4096]
    if head.rstrip(b"\0").count(0) < 2 and len(head) > 6:
        return None
    if len(data) % 4 == 0 and head:
        if not any(head[3::4]) and max(head[2::4]) <= 2:
            return "utf-32-le"
        if not any(head[0::4]) and max(head[1::4]) <= 2:
            return "utf-32-be"
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if len(data) % 2 == 0 and max(even, odd) > max(3 * min(even, odd), len(head) // 100):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _lines_beyond_ascii(data: bytes) -> bytes:
    lines = (line for line in data.splitlines() if not line.isascii())
    return b"\n".join(lines)[:_SAMPLE]


def _mostly_utf8(sample: bytes) -> bool:
    text = sample.decode(errors="replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", errors="ignore")) - broken >= max(broken, 1)


def _as_windows(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")


def _code_page(sample: bytes) -> str:
    """Statistical detectors need more than the few accents of an English file, so those are judged here."""
    if sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample))) * 3 > len(re.findall(rb"[\x80-\xff]", sample)):
        from charset_normalizer import from_bytes

        if best := from_bytes(sample, cp_isolation=_OTHER_PAGES).best():
            return best.encoding
    return min(_LATIN_PAGES, key=lambda page: _oddness(sample.decode(page, "replace"), _LATIN_PAGES[page]))


def _oddness(text: str, letters: str) -> int:
    """How unlike writing the text is: rare letters, capitals inside words, symbols between letters."""
    total = 0
    # Dashes and no-break spaces are common between words. In another page they would pass for letters.
    text = re.sub(r"(?<=\w\w)\u2014(?=\w\w|[aI] )|(?<= )\u2014|\u00a0", " ", text)
    places = Counter(re.findall(r"(?s)(?=(.[^\x00-\x7f].))", f" {text} "))
    for (before, char, after), count in places.items():
        if char == "\ufffd":
            odd = 5
        elif unicodedata.category(char) in ("Ll", "Lu") and char != "µ":
            odd = 0 if char in letters or char.lower() in letters else 2
            odd += 3 * (char.isupper() and (before.islower() or after.isupper() != before.isupper()))
            odd -= 3 * (char.isupper() and not before.isalpha() and after.isupper())
            odd += 2 * (char.islower() and after.isupper())
            odd += not before.isalpha() and not after.isalpha()
            odd += 2 * after.isdigit()
        elif char in "ºª":
            odd = 0 if before.isdigit() or before in "nNM" else 3
        elif char in _JOINERS:
            odd = before.isalpha() and after.isalpha() and char != "\u2019"
            odd += not before.isalnum() and after.isalpha()
        else:
            fits = (char in _OPENERS and not before.isalpha()) or (char in _CLOSERS and not after.isalpha())
            odd = 0 if fits else 3
        total += odd * count
    return total
