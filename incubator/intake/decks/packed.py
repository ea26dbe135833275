"""Unpacks a zip or an e-mail into a folder of our own, which is then read like any other."""

import hashlib
import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from incubator.intake.decks import limits
from incubator.intake.decks.limits import Unreadable
from incubator.intake.text import as_text, read_bytes, size_in_words
from incubator.store.files import make_private, write_whole
from incubator.store.home import home

PACKED_SUFFIXES = (".zip", ".eml")
LETTER = "e-mail.txt"
"""The file that holds an e-mail's subject and text."""
MAX_FILES, MAX_DEPTH = 1_000, 4

_UNNAMED = {"application/pdf": "deck.pdf"}
_UNSAFE = re.compile(r'[\0-\x1f<>:"|?*\ud800-\udfff]|[. ]+$|^(?i:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)')
_UNSEEN = re.compile(r"(?i)display: *none|visibility: *hidden|(?:font-size|opacity): *0(?![.\d]*[1-9])")


class _File(NamedTuple):
    place: tuple[str, ...]
    data: bytes
    changed: datetime | None


def unpack(path: Path) -> Path:
    """The folder is named by the file's bytes. A zip or an e-mail inside it becomes a folder too."""
    data = read_bytes(path, what="file", max_bytes=limits.MAX_BYTES)
    top = home() / "unpacked" / hashlib.sha256(data).hexdigest()[:16]
    try:
        files = list(_Unpacker().files(_File((path.name,), data, None)))
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, LookupError, ValueError, RecursionError):
        raise Unreadable(limits.DAMAGED) from None
    make_private(top)
    taken: set[str] = set()
    for number, file in enumerate(files):
        target = top.joinpath(*file.place[1:])
        if str(target).casefold() in taken:
            target = target.with_stem(f"{target.stem} ({number})")
        taken.add(str(target).casefold())
        if not target.exists():
            write_whole(target, file.data)
        # The newer of two decks may be told by this.
        changed = file.changed.timestamp() if file.changed else path.stat().st_mtime
        os.utime(target, (changed, changed))
    return top


class _Unpacker:
    """The limits hold for all levels together."""

    def __init__(self) -> None:
        self._size = self._count = 0

    def files(self, packed: _File, depth: int = 1) -> Iterator[_File]:
        if depth > MAX_DEPTH:
            raise Unreadable(f"is packed more than {MAX_DEPTH} levels deep. Unpack it first.")
        is_zip = packed.place[-1].lower().endswith(".zip")
        for file in self._members(packed.data) if is_zip else self._parts(packed.data):
            file = file._replace(place=(*packed.place, *map(safe_name, file.place)))
            if file.place[-1].lower().endswith(PACKED_SUFFIXES) and not file.place[-1].startswith("._"):
                yield from self.files(file, depth + 1)
            else:
                yield file

    def _members(self, data: bytes) -> Iterator[_File]:
        with ZipFile(BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            # A member that is larger than it declares is cut there, and fails its checksum.
            self._allow(len(members), sum(member.file_size for member in members))
            for member in members:
                if member.flag_bits & 1:
                    raise Unreadable(limits.LOCKED)
                place = tuple(re.findall(r"[^/\\]+", member.filename))[-MAX_DEPTH:]
                year, month, day, *time = member.date_time
                changed = datetime(year, month, day, time[0], time[1]) if month and day else None
                yield _File(place, archive.read(member), changed)

    def _parts(self, data: bytes) -> Iterator[_File]:
        message = message_from_bytes(data.removeprefix(BOM_UTF8), policy=policy.default)
        if not (message["from"] or message["subject"]):
            raise Unreadable(limits.DAMAGED)
        sent = message["date"] and message["date"].datetime
        yield _File(
            (LETTER,), f"{message['subject'] or ''}\n\n{_text(message)}".encode(errors="replace"), sent
        )
        for part in _attachments(message):
            is_message = part.get_content_type() == "message/rfc822"
            content = part.get_content().as_bytes() if is_message else part.get_payload(decode=True)
            name = "forwarded.eml" if is_message else part.get_filename(_UNNAMED.get(part.get_content_type()))
            if name and isinstance(content, bytes) and part.get_content_maintype() != "image":
                self._allow(1, len(content))
                yield _File((re.split(r"[/\\]", name)[-1],), content, sent)

    def _allow(self, count: int, size: int) -> None:
        self._count, self._size = self._count + count, self._size + size
        if self._count > MAX_FILES or self._size > limits.MAX_UNZIPPED_BYTES:
            most = f"{MAX_FILES:,} files or {size_in_words(limits.MAX_UNZIPPED_BYTES)}"
            raise Unreadable(f"holds more than the limit of {most}. Unpack it, and keep what matters.")


def _attachments(part: EmailMessage) -> Iterator[EmailMessage]:
    """Some mail programs put them inside the body's own parts."""
    if part.get_content_maintype() != "multipart":
        yield part
        return
    for inner in part.iter_parts():
        assert isinstance(inner, EmailMessage)
        yield from _attachments(inner)


def _text(message: EmailMessage) -> str:
    """The HTML is preferred, since that is what a person saw."""
    import lxml.html

    body = message.get_body(("html", "plain"))
    try:
        text: str = body.get_content() if body else ""
    except LookupError:
        # Mail programs name character sets that Python does not know.
        text = as_text(body.get_payload(decode=True), "The e-mail")[0]  # type: ignore[union-attr, arg-type]
    if not body or body.get_content_subtype() != "html":
        return text
    page = lxml.html.document_fromstring(f"<div>{text}".encode(), lxml.html.HTMLParser(encoding="utf-8"))
    for element in page.xpath("//body//*"):
        if element.tag in ("script", "style", "title") or _UNSEEN.search(element.get("style", "")):
            element.drop_tree()
        elif element.tag in ("br", "p", "div", "li", "tr", "td", "h1", "h2", "h3"):
            element.tail = (" | " if element.tag == "td" else "\u2028") + (element.tail or "")
    return "\n".join(filter(None, (" ".join(line.split()) for line in page.text_content().split("\u2028"))))


def safe_name(name: str) -> str:
    """A name that stays inside its folder, and that Windows allows."""
    stem, dot, suffix = name.rpartition(".")
    return _UNSAFE.sub("_", f"{stem[:50]}{dot}{suffix[:50]}") or "_"
