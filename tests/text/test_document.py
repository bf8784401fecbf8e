import gzip
import io
import random
import sqlite3
import struct
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.text.document import Document, is_binary, is_mixed, read_lines
from gitmem.text.plain import raw, tidy, visible, well_formed

CONTROLS = st.lists(st.sampled_from([0, 0, 0, 1, 2, 8, 0x1C, 0x7F]), min_size=1).map(bytes)
NOTES = ["- a\n", "- Café\n", "# Shop\n- Tea\n", "# 店\r\n- 抹茶\r\n", "# Shop\n- no last line end"]


def test_no_encoding_is_guessed():
    data = "crème\n".encode("cp1252") + "抹茶\n".encode("gbk") + "ひみつ\n".encode("cp932")
    assert [raw(line) for line in read_lines(data)] == data.splitlines()
    assert read_lines("a\n".encode("utf-16-le")) == ["a\0", "\0"]


@given(st.sampled_from(NOTES), CONTROLS, st.integers(0, 30))
def test_a_note_with_stray_bytes_anywhere_is_text_and_keeps_them(note, stray, at):
    at = min(at, len(note) - 1) if note.endswith("\n") else max(at, 1)
    data = note[:at].encode() + stray + note[at:].encode()
    assert not is_binary(data)
    assert any(stray in raw(line) for line in read_lines(data))
    document = Document(data)
    assert document.rewritten([*document.lines, "- More"]).startswith(data)


@pytest.mark.parametrize(
    "data",
    [
        b"- cart\x1c\0\0.js",
        b"- caf\xe9\0\0\n",
        b"# Shop\n- caf\xe9\0\0 and no line end",
        b"- tea" + b"\0" * 4000,
        b"\0" * 4096 + b"- tea\n",
        b"- tea\n" + "- 抹茶 é\r\n".encode("utf-16-le"),
    ],
)
def test_damaged_notes_are_text(data):
    assert not is_binary(data)


def test_real_binaries_have_no_lines(tmp_path):
    note = b"# Shop\n- Tea\n"
    with sqlite3.connect(tmp_path / "db") as database:
        database.execute("CREATE TABLE notes AS SELECT 'Tea' || char(10) AS text")
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("a.md", note)
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("a.md")
        member.size = len(note)
        archive.addfile(member, io.BytesIO(note))
    noise = random.Random(1).randbytes(5000)
    files = {
        "nuls": b"\0" * 50,
        "database": (tmp_path / "db").read_bytes(),
        "png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + noise + b"IEND\xaeB`\x82",
        "jpeg": b"\xff\xd8\xff\xe0\0\x10JFIF\0" + noise + b"\xff\xd9",
        "gif": b"GIF89a\x20\0\x20\0" + noise + b"\0;",
        "pdf": b"%PDF-1.7\nstream\n" + noise + b"\nendstream\n%%EOF\n",
        "zip": zipped.getvalue(),
        "tar": tarred.getvalue(),
        "gzip": gzip.compress(note, mtime=0),
        "vectors": struct.pack("100f", *(n / 7 for n in range(100))),
    }
    assert [name for name, data in files.items() if not is_binary(data) or read_lines(data)] == []


def test_bytes_pass_through_a_utf16_file_and_back():
    legacy, wide = Document(b"- caf\xe9\n"), Document("- tea\n".encode("utf-16"))
    both = Document(wide.rewritten([*wide.lines, *legacy.lines], legacy))
    assert Document(b"x\n").rewritten(both.lines) == b"- tea\n- caf\xe9\n"


def test_half_a_pair_in_utf16_stays_there_and_can_be_written_elsewhere():
    data = "\ufeff- \ud83d\n".encode("utf-16-le", "surrogatepass")
    document = Document(data)
    assert document.rewritten([*document.lines, "x"]).startswith(data)
    assert Document(b"x\n").rewritten(document.lines) == "- \ufffd\n".encode()


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"caf\xe9\ntea\n", False),
        (b"caf\xe9\n" + "thé\n".encode(), True),
        ("a\nb\n".encode("utf-16-le"), False),
        ("a\n".encode("utf-16-le") + b"\ntea\n", True),
    ],
)
def test_a_note_is_mixed_when_no_one_encoding_reads_it(data, expected):
    assert is_mixed(data) == expected


def test_a_byte_is_stored_as_it_is_and_shown_by_its_number():
    (line,) = read_lines(b"caf\xe9\x1b\n")
    assert raw(tidy(line)) == b"caf\xe9\\x1b"
    assert (visible(line), well_formed(line)) == ("caf\\xe9\\x1b", "caf\ufffd\x1b")
