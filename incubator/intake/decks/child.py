"""The process that opens one deck, and writes a line of JSON for each page. `watch.py` starts it.

PDFium is not thread-safe, and a bad file can crash any of the libraries or keep it busy for ever.
"""

import base64
import json
import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from incubator.child import end_with_parent
from incubator.intake.decks import limits
from incubator.intake.decks.limits import Unreadable
from incubator.intake.decks.page import Page
from incubator.intake.text import OLD_OFFICE, ZIP, size_in_words

_OTHER_FORMAT = "is in a format that is not read. Save it as PDF, PPTX or DOCX."


def read_pages(data: bytes, ocr: bool) -> Iterator[Page]:
    """Goes by what the file holds, since names are often wrong."""
    if data.startswith(OLD_OFFICE):
        # Office wraps an encrypted file in its old format.
        raise Unreadable(limits.LOCKED if "EncryptedPackage".encode("utf-16-le") in data else _OTHER_FORMAT)
    if not data.startswith(ZIP):
        from incubator.intake.decks.pdf import read_pdf

        return read_pdf(data, ocr)
    members = ZipFile(BytesIO(data)).infolist()
    if sum(member.file_size for member in members) > limits.MAX_UNZIPPED_BYTES:
        limit = size_in_words(limits.MAX_UNZIPPED_BYTES)
        raise Unreadable(f"unzips to more than the limit of {limit}. Save it as PDF.")
    folders = {member.filename.partition("/")[0] for member in members}
    if "ppt" in folders:
        from incubator.intake.decks.powerpoint import read_pptx

        return read_pptx(data, ocr)
    if "word" in folders:
        from incubator.intake.decks.word import read_docx

        return read_docx(data, ocr)
    raise Unreadable(_OTHER_FORMAT)


def _read(data: bytes, ocr: str) -> Iterator[dict[str, Any]]:
    characters = 0
    for page in read_pages(data, ocr == "True"):
        characters += len(page.text) + len(page.by_ocr) + len(page.hidden)
        if characters > limits.MAX_CHARACTERS:
            raise Unreadable(limits.TOO_MUCH_TEXT)
        yield page.model_dump()


def _draw(data: bytes, side: str, *numbers: str) -> Iterator[dict[str, Any]]:
    from incubator.intake.decks.pdf import open_pdf

    for number, page in enumerate(open_pdf(data), 1):
        if str(number) in numbers or not numbers:
            picture = page.render(scale=int(side) / max(page.get_size())).to_pil()
            picture.convert("RGB").save(jpeg := BytesIO(), "JPEG", quality=80, optimize=True)
            yield {"number": number, "jpeg": base64.b64encode(jpeg.getvalue()).decode()}
        page.close()


def main(deck: str, output: str, job: str, *options: str) -> None:
    end_with_parent()
    with Path(output).open("a", encoding="utf-8", buffering=1) as lines:
        try:
            for page in (_draw if job == "draw" else _read)(Path(deck).read_bytes(), *options):
                print(json.dumps(page), file=lines)
        except ImportError as error:
            reason = f"needs a library that does not load ({error}). Install the incubator again."
            print(json.dumps({"unreadable": reason}), file=lines)
        except Unreadable as refusal:
            print(json.dumps({"unreadable": str(refusal)}), file=lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
