"""Decoding a user's text file, and the thesis."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from itertools import product

import pytest

from incubator.errors import ConfigError
from incubator.intake import read_thesis
from incubator.intake.text import read_text
from tests.support import ROOT

# Long enough for a code page to be guessed. A line or two can be misread.
WESTERN = (ROOT / "examples/thesis.md").read_text(encoding="utf-8") + (
    "We back dull software for small firms, such as the café chains of Zürich and São Paulo.\n"
    "We don\u2019t lead rounds outside Europe, and the founder\u2019s view matters most.\n"
    "Our cheques start at €500,000 \u2013 what the partners call “a first look”.\n"
)


def read(tmp_path, data, max_bytes=10_000):
    path = tmp_path / "pipeline.yaml"
    path.write_bytes(data)
    return read_text(path, what="config file", max_bytes=max_bytes)


UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [
        *product([*UNICODE, "mac-roman"], ["\n", "\r\n", "\r", "\r\r\n"]),
        # With an old Mac's line ends, chardet takes Windows text for a Mac's.
        *product(["cp1252"], ["\n", "\r\n", "\r\r\n"]),
    ],
)
def test_every_way_of_saving_reads_the_same(tmp_path, encoding, line_end):
    assert read(tmp_path, WESTERN.replace("\n", line_end).encode(encoding)) == WESTERN


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Skaičiuoja jūros paukščius prie vėjo jėgainių ir rengia leidimų ataskaitas.", "cp1257"),
        ("Платформа для малого бизнеса, которая снижает расходы на доставку", "koi8-r"),
        ("中小企業向けの請求書管理サービスです。", "euc-jp"),
        ("a+b-c +AGE- ~{ab~}", "utf-8"),
        ("Platforma dla małych sklepów w Łodzi, która obniża koszty", "cp1250"),
        ("Платформа для малого бизнеса, которая снижает расходы на доставку", "cp1251"),
        ("中小企業向けの請求書管理サービスです。", "cp932"),
        ("name,description\n云账,面向中小企业的发票管理服务", "utf-16-le"),
    ],
)
def test_code_pages_are_told_apart(tmp_path, text, encoding):
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_far_down_a_file_is_read(tmp_path, encoding):
    text = "Acme,Repairs ovens\n" * 20_000 + "Brume,a café"
    assert read(tmp_path, text.encode(encoding), max_bytes=1_000_000) == text


def test_padding_and_stray_marks_are_dropped(tmp_path):
    assert read(tmp_path, f"\ufeff{WESTERN}\ufeff{WESTERN}\x1a".encode()) == WESTERN * 2
    assert read(tmp_path, f"{WESTERN}\x1a".encode()) == WESTERN


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"%PDF-1.7 ...", "is a PDF"),
        (b"PK\x03\x04...", "Word"),
        (b"{\\rtf1 hello}", "rich text"),
        (bytes(range(256)) * 4, "binary"),
        ("cut off".encode("utf-16")[:-1], "cut off"),
        (b"x" * 10_001, "limit of 10 kB"),
    ],
    ids=["pdf", "word", "rtf", "binary", "cut", "large"],
)
def test_what_is_not_text_is_refused_by_name(tmp_path, data, cause):
    with pytest.raises(ConfigError, match=rf"The config file .*pipeline\.yaml .*{cause}"):
        read(tmp_path, data)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"nowhere\.yaml does not exist"):
        read_text(tmp_path / "nowhere.yaml", what="config file", max_bytes=10)
    with pytest.raises(ConfigError, match="is a folder"):
        read_text(tmp_path, what="config file", max_bytes=10)


def test_a_file_that_cannot_be_opened_is_refused(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    with pytest.raises(ConfigError, match="cannot be read"):
        read_text(loop, what="config file", max_bytes=10)


def test_an_endless_pipe_is_refused(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    def pour():
        with suppress(BrokenPipeError), pipe.open("wb") as out:
            while True:
                out.write(b"x" * 4096)

    threading.Thread(target=pour, daemon=True).start()
    with pytest.raises(ConfigError, match="limit"):
        read_text(pipe, what="config file", max_bytes=10_000)


def test_a_thesis_is_neither_empty_nor_endless(tmp_path):
    path = tmp_path / "thesis.md"
    path.write_text("\r\n# Thesis\r\nDull industries.\r\n", encoding="utf-16")
    assert read_thesis(path) == "# Thesis\nDull industries."
    for text, cause in ((" \n", "is empty"), ("x" * 20_001, "limit is 20,000")):
        path.write_text(text)
        with pytest.raises(ConfigError, match=cause):
            read_thesis(path)


def test_decoding_loads_no_heavy_library():
    code = "import sys, incubator.intake.text; print({'pydantic', 'chardet'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
