"""Files that were dropped in the workspace. Every screen in that output folder reads them."""

from pathlib import Path

UPLOADS = "uploads"


def uploads_in(out: Path) -> list[Path]:
    """Each has a folder to itself, so that it keeps its name, which may be the company's."""
    return sorted(path for path in out.glob(f"{UPLOADS}/[!.]*/[!.]*") if path.is_file())
