"""A value as its number format shows it."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([0#?][0#?,.]*)|(.)')


def as_shown(value: object, number_format: str = "") -> str:
    """Dates are written year first, which reads the same in every country."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format)
    if isinstance(value, datetime):
        return f"{value.date()} {as_shown(value.time())}".removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _number(value: float, number_format: str) -> str:
    pattern = _pattern(number_format)
    if pattern is None or not abs(value) < 1e15:
        # Spreadsheets show 15 digits, which hides the noise of binary fractions.
        return str(int(value)) if abs(value) < 2**53 and value == int(value) else f"{value:.15g}"
    before, digits, after, scale = pattern
    whole, _, fraction = digits.partition(".")
    exact = Decimal(f"{abs(value):.15g}").scaleb(scale)
    text = f"{exact.quantize(Decimal(1).scaleb(-len(fraction)), ROUND_HALF_UP):{',' * (',' in whole)}f}"
    integer, _, decimals = text.partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    text = integer.zfill(whole.count("0")) + f".{decimals}" * bool(decimals)
    return f"{'-' * (value < 0)}{before}{text}{after}".strip()


@lru_cache(maxsize=1024)
def _pattern(number_format: str) -> tuple[str, str, str, int] | None:
    """The text before, the digits, the text after and the power of ten. None for a format beyond these."""
    if re.search(r"\[[<>=]", number_format) or len(number_format) > 255:
        return None
    before = digits = after = ""
    scale = 0
    for literal, escaped, currency, places, other in _TOKEN.findall(number_format):
        if other == ";":
            break
        if (places and digits) or other in ("/", "@") or (other.isalpha() and other not in "KMBkx"):
            return None
        if places:
            digits = places.rstrip(",")
            scale -= 3 * (len(places) - len(digits))
        scale += 2 * (other == "%")
        if digits:
            after += literal + escaped + currency + other
        else:
            before += literal + escaped + currency + other
    return (
        (before, digits, after, scale)
        if digits and len(digits.partition(".")[2]) < 10 and scale < 3
        else None
    )
