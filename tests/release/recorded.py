"""What each release answered, and a comparison that allows additions."""

import json
import math
from pathlib import Path

FIXTURES = Path(__file__).parent
RECORDED = {path.parent.name: json.loads(path.read_bytes()) for path in FIXTURES.glob("*/recorded.json")}


def lost(released, today, place=""):
    """Where `today` lacks or changes something of `released`. Any object in it may have more fields."""
    if isinstance(released, dict) and isinstance(today, dict):
        gone = [f"{place}/{key} is gone" for key in released if key not in today]
        kept = (key for key in released if key in today)
        return gone + [loss for key in kept for loss in lost(released[key], today[key], f"{place}/{key}")]
    if isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        return lost(dict(enumerate(released)), dict(enumerate(today)), place)
    # Counted from draws, which follow the processor's own linear algebra.
    if "chance" in place and released and today and abs(float(released) - float(today)) < 0.02:
        return []
    if isinstance(released, float) and isinstance(today, float) and math.isclose(released, today):
        return []
    return [] if released == today else [f"{place} was {released!r}, and is {today!r}"]
