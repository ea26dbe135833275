"""The one place where a user's file becomes text."""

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


def read_text(path: Path, *, what: str, max_bytes: int) -> str:
    """The file's text with LF line ends, however it was saved. `what` names it in errors: "config file"."""
    return as_text(read_bytes(path, what=what, max_bytes=max_bytes), f"The {what} {path}")[0]


def read_thesis(path: Path, what: str = "thesis") -> str:
    """A thesis, a brief or feedback. It is part of many prompts, so its length is paid for on each."""
    if path.suffix.lower() in (".pdf", ".docx", ".pptx"):
        from incubator.intake.decks.deck import read_whole

        text = read_whole(path, what=f"{what} file")
    else:
        text = read_text(path, what=f"{what} file", max_bytes=1_000_000).strip()
    if not text:
        raise ConfigError(f"The {what} file {path} is empty. Write the {what} in it, or leave --{what} out.")
    if len(text) > MAX_THESIS_CHARACTERS:
        raise ConfigError(
            f"The {what} file {path} has {len(text):,} characters, and the limit is "
            f"{MAX_THESIS_CHARACTERS:,} because it goes into every prompt. Shorten it to what the fund "
            "looks for and avoids."
        )
    return text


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
    saved_today = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
    guess = chardet.detect(data, encoding_era=saved_today, max_bytes=len(data) + 1, compat_names=False)
    if not (encoding := guess["encoding"]):
        raise ConfigError(f"{subject} holds binary data, not text. {fix}")
    text = data.decode(encoding, "replace")
    if text.endswith("\ufffd") and encoding.startswith(("utf-16", "utf-32")):
        raise ConfigError(f"{subject} is cut off or is not text. {fix}")
    # Some programs pad a file with zeros or end it with Ctrl-Z. Joined files repeat the byte-order mark.
    text = text.replace("\0", "").rstrip("\x1a").replace("\ufeff", "")
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"), encoding


def size_in_words(size: int) -> str:
    return f"{size / 1_000_000:g} MB" if size >= 1_000_000 else f"{size / 1_000:g} kB"
