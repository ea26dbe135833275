"""The environment of a Prefect server that the incubator starts."""

import os
from pathlib import Path

# A server needs nothing else, and so it never holds a vendor's key or the user's Prefect settings.
_INHERITED = (
    "PATH",
    "HOME",
    "LANG",
    "LC_",
    "TZ",
    "TMP",
    "TEMP",
    "PYTHON",
    "LD_",
    "SSL_",
    "SYSTEMROOT",
    "USERPROFILE",
)


def server_environment(prefect_home: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)}
    return inherited | {
        "PREFECT_HOME": str(prefect_home),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
