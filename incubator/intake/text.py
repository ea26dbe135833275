"""The one place where a user's file becomes text."""

import codecs
import re
from pathlib import Path

from incubator.errors import ConfigError

MAX_THESIS_CHARACTERS = 20_000

ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_NOT_TEXT = {
    b"%PDF-": "a PDF",
    ZIP: "a Word, Excel or zip file",
    OLD_OFFICE: "a Word or Excel file",
    b"{\\rtf": "a rich text (RTF) document",
    b"\x1f\x8b": "a compressed (gzip) file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
# What spreadsheets and editors save. Offered every page it knows, chardet reads a lone "£" as DOS text.
_ENCODINGS = [
    *["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"],
    *[f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))],
    *["mac-roman", "koi8-r", "koi8-u", "euc-jp", "gb18030", "big5"],
]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def read_text(path: Path, *, what: str, max_bytes: int) -> str:
    """The file's text with LF line ends, however it was saved. `what` names it in errors: "config file"."""
    return as_text(read_bytes(path, what=what, max_bytes=max_bytes), f"The {what} {path}")[0]


def read_thesis(path: Path) -> str:
    """A fund's thesis. It is part of every prompt, so its length is paid for on every call."""
    if path.suffix.lower() in (".pdf", ".docx", ".pptx"):
        from incubator.intake.decks.deck import read_whole

        thesis = read_whole(path, what="thesis file")
    else:
        thesis = read_text(path, what="thesis file", max_bytes=1_000_000).strip()
    if not thesis:
        raise ConfigError(f"The thesis file {path} is empty. Write the thesis in it, or leave --thesis out.")
    if len(thesis) > MAX_THESIS_CHARACTERS:
        raise ConfigError(
            f"The thesis file {path} has {len(thesis):,} characters, and the limit is "
            f"{MAX_THESIS_CHARACTERS:,} because it goes into every prompt. Shorten it to what the fund "
            "looks for and avoids."
        )
    return thesis


def read_bytes(path: Path, *, what: str, max_bytes: int) -> bytes:
    """Never reads more than the limit, so an endless pipe is refused like a large file."""
    subject = f"The {what} {path}"
    try:
        if path.is_dir():
            raise ConfigError(f"{subject} is a folder. Name a file inside it.")
        with path.open("rb") as file:
            data = None if path.stat().st_size > max_bytes else file.read(max_bytes + 1)
    except (FileNotFoundError, NotADirectoryError):
        start = "" if path.is_absolute() else f", which starts from {Path.cwd()}"
        raise ConfigError(f"{subject} does not exist. Check the path{start}.") from None
    except OSError as error:
        raise ConfigError(
            f"{subject} cannot be read: {error.strerror}. Check its path and permissions, and close any "
            "program that has it open."
        ) from None
    if data is None or len(data) > max_bytes:
        raise ConfigError(
            f"{subject} is larger than the limit of {size_in_words(max_bytes)}. Check that it is the right "
            "file, or make it smaller."
        )
    return data


def as_text(data: bytes, subject: str) -> tuple[str, str]:
    """The text and its encoding. `subject` opens any error message."""
    import chardet

    fix = "Save it as plain text (UTF-8)."
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise ConfigError(f"{subject} is {kind}, not plain text. {fix}")
    # Some programs pad a file with zeros or end it with Ctrl-Z.
    unpadded = data.rstrip(b"\0") if data.endswith(bytes(4)) else data
    found = chardet.detect(unpadded, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    encoding = codecs.lookup(found["encoding"] or "utf-8").name.replace("ascii", "utf-8")
    text = data.decode(encoding, errors="replace")
    if text.endswith("\ufffd") and encoding.startswith(("utf-16", "utf-32")):
        raise ConfigError(f"{subject} is cut off or is not text. {fix}")
    # Joined files repeat the byte-order mark.
    text = text.rstrip("\0\x1a").replace("\ufeff", "")
    head = text[:10_000]
    if len(_CONTROL.findall(head)) > len(head) // 20 + 1:
        raise ConfigError(f"{subject} holds binary data, not text. {fix}")
    text = text.replace("\0", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"), encoding


def size_in_words(size: int) -> str:
    for unit, scale in (("MB", 1_000_000), ("MiB", 1 << 20), ("kB", 1_000), ("KiB", 1 << 10)):
        if size % scale == 0:
            return f"{size // scale:,} {unit}"
    return f"{size:,} bytes"
