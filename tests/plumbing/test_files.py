import codecs
import os
import random
from unittest.mock import Mock

import pytest

from plumbing.files import MAX_FILE_BYTES, FileError, decode, read_text, replace_file

TEXT = "test('café €', () => {});\r\n"


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        *(TEXT.encode(name) for name in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    ],
)
def test_every_encoding_reads_alike_and_is_written_back_unchanged(data):
    decoded = decode(data)
    assert decoded.text == TEXT
    assert decoded.encode() == data


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\0" * 64, random.Random(1).randbytes(4096)]
)
def test_binary_data_is_refused(data):
    with pytest.raises(FileError, match="binary"):
        decode(data)


def test_a_broken_wide_encoding_is_named():
    with pytest.raises(FileError, match="UTF-16"):
        decode(TEXT.encode("utf-16")[:-1])


def test_errors_name_the_file_and_the_cause(tmp_path):
    with pytest.raises(FileError, match=r"gone\.js: cannot read it: No such file"):
        read_text(tmp_path / "gone.js")
    with open(tmp_path / "huge.js", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(FileError, match="32 MiB"):
        read_text(tmp_path / "huge.js")


def test_replacing_keeps_the_mode_and_the_link(tmp_path):
    file, link = tmp_path / "a.js", tmp_path / "link.js"
    file.write_text("old")
    file.chmod(0o751)
    link.symlink_to(file)
    with file.open() as reader:
        replace_file(link, b"new")
        assert reader.read() == "old"
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "new", 0o751)


def test_replacing_keeps_a_hard_link(tmp_path):
    file, other = tmp_path / "a.js", tmp_path / "b.js"
    file.write_text("old and long")
    other.hardlink_to(file)
    replace_file(file, b"new")
    assert (other.read_text(), other.samefile(file), len(os.listdir(tmp_path))) == ("new", True, 2)


def test_a_failed_write_to_a_hard_link_is_undone(tmp_path, monkeypatch):
    file = tmp_path / "a.js"
    file.write_text("old")
    (tmp_path / "b.js").hardlink_to(file)
    monkeypatch.setattr(os, "fsync", Mock(side_effect=[None, OSError(28, "No space left on device"), None]))
    with pytest.raises(FileError, match="No space left"):
        replace_file(file, b"new and long")
    assert file.read_text() == "old"


def test_a_failed_write_leaves_the_file_and_no_draft(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "a.js"
    file.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(FileError, match="No space left"):
        replace_file(file, b"new")
    assert (file.read_text(), os.listdir(tmp_path)) == ("old", ["a.js"])


def test_shift_jis_is_read_and_the_guess_is_reported(tmp_path, caplog):
    text = "test('カートに商品を追加する', () => {});\r\n"
    (tmp_path / "a.js").write_bytes(text.encode("shift_jis"))
    assert read_text(str(tmp_path / "a.js")) == text
    assert "a.js: read as Shift-JIS" in caplog.text


@pytest.mark.parametrize(
    "text",
    ["BMI: write it", "// ======== é\n" * 9, "\x1b[31m✕ fails\x1b[0m\n" * 30, '<meta charset="big5">é', ""],
)
def test_utf8_is_not_mistaken_for_something_else(text, caplog):
    assert decode(text.encode()).text == text
    assert not caplog.text


@pytest.mark.parametrize("text", ["a\n", "a = '\x01'\n", "\x1b[1ma\x1b[0m\n", "GIF89a = 1\n"])
def test_a_plain_file_takes_new_characters_as_utf8(text):
    assert decode(text.encode()).encode(text + "é") == (text + "é").encode()
