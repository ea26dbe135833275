"""Finds contact details by their look, and leaves figures alone."""

import re

_EMAIL = re.compile(
    r"(?<![\w.+-])(?:mailto:)?[\w.+-][\w.+'%-]{0,63}(?:@| ?[\[(]at[\])] ?)"
    r"(?:[\w-]{1,63}(?:\.| ?[\[(]dot[\])] ?)){1,8}[^\W\d_]{2,24}"
)
_PROFILE = re.compile(r"(?:https?://)?(?:\w{2,3}\.)?linkedin\.com/(?:in|pub)/[\w%/?=&-]+", re.IGNORECASE)
_SEVEN_DIGITS = re.compile(r"\d(?:[ ()./\u2010-\u2013-]{0,3}\d){6}")
_GAP = r"[ .\u2010-\u2013-]"
_PHONE = re.compile(
    rf"""(?<![\w$€£¥+])(?<!\d[.,-])(?<!\w/)(?:
        (?P<abroad>\(?\+\ ?[1-9]\d{{0,14}}\)?(?:(?:\ ?\(\d{{1,4}}\)\ ?|{_GAP}|/)\d{{1,10}}){{0,6}})
      | (?P<american>(?:1{_GAP})?(?:\([2-9]\d\d\){_GAP}?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}})
      | (?P<national>(?<!\d\ )(?:\(0\d{{1,4}}\)\ ?\d{{2,8}}|00?[1-9]\d{{0,12}})
            (?:(?:{_GAP}|\ ?/\ ?)\d{{2,8}}){{0,5}})
    )(?![\d%a-df-wyz]|e(?!xt)|[.,:]\d)""",
    re.VERBOSE,
)
_ANNOUNCED = re.compile(
    r"\b((?:(?:tele)?phone|tel|ph|fax|whatsapp|call|(?:mobile|cell)(?=[:.]| n))"
    r"(?: (?:me|us|number|no|is|at|on)\b){0,3}[.:# ]{0,3})(\(?\d(?:[ ().-]{0,2}\d){6,14})(?![\d%])",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?<![\d.-])(?:\d\d?([./-])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./](?:19|20)\d\d"
    r"|(?:19|20)\d\d[\u2013-](?:19|20)\d\d|\d\d/\d\d/\d\d|\d\d\.\d\d\.\d\d(?![.\d]))(?!\d)"
)
_DECIMALS = re.compile(r"\d\.\d\d? \d+\.\d")
_DIALLED = re.compile(r"\d{7,}|(?:1 )?[2-9]\d\d \d{3} \d{4}|.*[(.-].*")
_THOUSANDS = re.compile(r"\+? ?\d{1,3}(?:[ .]\d{3})+")
_UNIT = re.compile(r" ?(?:[$€£¥]|(?:USD|EUR|GBP|CHF|ARR|MRR|users|customers|units|downloads)\b)")
_STREET = re.compile(
    r"(?:(?:Suite|Unit|Flat|Floor) \w+, )?\d{1,5}[a-z]?,? (?:[\w.'-]+ ){1,4}"
    r"(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Way|Court|Ct|Place|Square|Parkway)"
    r"\.?(?:,|\n|$| Suite| Apt| #| [NS][EW]\b)"
    r"|\d{1,4},? (?:rue|avenue|boulevard) |(?:Calle|Via|Rua|Avenida) [\w' ]{3,40},? \d{1,4}\b"
    r"|[\w .-]{0,30}(?:stra(?:ß|ss)e|str\.|weg|platz|allee|straat|gatan) \d{1,4}\w?(?:,|\n|$)"
    r"|P\.? ?O\.? Box \d",
    re.IGNORECASE,
)
_PERSONAL_NAME = re.compile(r"(?:[^\W\d_][^\W\d_'.-]*[ '.-]{1,2}){1,3}[^\W\d_]{2,}")
_PARTICLE = re.compile(r"(?<= )(?:v[ao]n|de[lnr]?|d[aiu]|dos|la|le|bin|al) |\b(?:Ma?c|De|Di|Le)(?=[A-Z])")
_MASK = re.compile(r"\[(?:e-mail|phone|profile)\]")


def mask(text: str) -> str:
    """The text with e-mail addresses, phone numbers and LinkedIn profiles replaced by a word in brackets."""
    if "@" in text or "at]" in text or "at)" in text:
        text = _EMAIL.sub("[e-mail]", text)
    if "/in/" in text or "/pub/" in text:
        text = _PROFILE.sub("[profile]", text)
    if _SEVEN_DIGITS.search(text):
        text = _ANNOUNCED.sub(_mask_announced, _PHONE.sub(_mask_phone, text))
    return text


def _mask_phone(match: re.Match[str]) -> str:
    number = match[0]
    digits = sum(map(str.isdigit, number))
    if _DATE.match(number) or _UNIT.match(match.string, match.end()):
        return number
    if _DECIMALS.search(number):
        return number
    if match["american"] and re.fullmatch(r"[\d ]+", number):
        # A row of figures looks the same, so this needs a word or an address that announces it.
        is_phone = bool(_MASK.search(match.string, max(0, match.start() - 15), match.end() + 15))
    elif match["american"]:
        # Price tiers such as 250-500-1000 have the same shape.
        is_phone = "(" in number or not all(group.endswith("0") for group in re.findall(r"\d+", number))
    elif match["abroad"]:
        gain = _THOUSANDS.fullmatch(number) and (digits < 10 or number.endswith("000"))
        is_phone = digits >= 9 and not gain and not re.fullmatch(r"\+\d+\.\d+", number)
        is_phone = is_phone and not (digits < 12 and _DATE.search(number))
    else:
        is_phone = digits >= (10 if number.isdigit() else 9)
    return "[phone]" if is_phone else number


def _mask_announced(match: re.Match[str]) -> str:
    is_figure = _DATE.match(match[2]) or _UNIT.match(match.string, match.end()) or match[2].endswith(" 000")
    # After a bare "Phone", as in a table of sales by device, spaced groups are figures.
    is_row = _DECIMALS.search(match[2]) or (match[1].strip().isalpha() and not _DIALLED.fullmatch(match[2]))
    return match[0] if is_figure or is_row else f"{match[1]}[phone]"


def is_address(value: str) -> bool:
    return 8 < len(value) < 200 and _STREET.match(value) is not None


def is_contact_detail(value: str) -> bool:
    """The value is a way to reach someone and little else, such as a name with an address after it."""
    if len(value) > 300:
        return False
    rest, found = _MASK.subn("", mask(value))
    if found:
        return sum(word.islower() for word in rest.split()) <= 1 and len(rest.split()) <= 4 * found
    return is_address(value) or ("linkedin.com/" in value.lower() and " " not in value)


def is_personal_name(value: str) -> bool:
    if len(value) >= 60 or " " not in value:
        return False
    return _PARTICLE.sub("", value).istitle() and bool(_PERSONAL_NAME.fullmatch(value))


def personal_names(value: str) -> list[str]:
    """The full names in a cell that may list several people."""
    parts = re.split(r"[,;&/()<\n]| and ", value[:500])
    return [name for part in parts if is_personal_name(name := part.strip())]


def owns_address(value: str, cells: list[str]) -> bool:
    """The value reads as a name, and part of it opens one of the row's e-mail addresses."""
    if not is_personal_name(value):
        return False
    addresses = [
        found.lower().partition("@") for cell in cells if "@" in cell for found in _EMAIL.findall(cell)
    ]
    parts = [part for part in value.lower().split() if len(part) > 2]
    return any(part in user and part not in host for user, _, host in addresses for part in parts)
