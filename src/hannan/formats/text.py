"""Text files: from bytes to text, and from lines to a file."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

import webencodings

from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory

_BYTES_PER_BYTE = 12  # the memory that parsing may take for each byte of a file
_WESTERN = "cp1252"
_SPREADSHEET_ENCODINGS = [f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))]
_SPREADSHEET_ENCODINGS += ["mac_roman", "gb18030", "big5hkscs"]
_SAMPLE = 2**16  # bytes
# In Mac Roman and in Turkish, the bytes of these rare letters are common ones, such as é and ş.
_DOUBTFUL = "ŠšŽžŸÐðÝýÞþ".encode(_WESTERN)
_NAME_IT = (
    "save it as UTF-8, or name its encoding, as encoding='windows-1252' (--encoding windows-1252) "
    "for a Western European or American spreadsheet"
)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text, with Unix line ends. A byte order mark overrules `encoding`."""
    require_memory(_BYTES_PER_BYTE * path.stat().st_size, "reading this file")
    data, name = path.read_bytes(), encoding or "utf-8"
    try:
        "".encode(name)  # refuses codecs that are not for text
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text, _ = webencodings.decode(data, codec, errors="strict")
    except (LookupError, TypeError):
        raise InputError(f"unknown encoding {brief(encoding)}") from None
    except UnicodeDecodeError as error:
        if encoding is None and _is_western(data, error.start):
            return read_text(path, _WESTERN)
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not text in {name}: {_NAME_IT}") from None
    if "\0" in text:
        raise InputError(f"this is not text in {name}: {_NAME_IT}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _is_western(data: bytes, start: int) -> bool:
    """Whether chardet puts Windows-1252 ahead of each encoding that would give another text.

    It sees only the cells that are not ASCII, from `start` on: numbers would drown them out.
    """
    import chardet

    partly_utf8 = not data.decode("utf-8", "ignore").isascii()
    if partly_utf8 or any(letter in data for letter in _DOUBTFUL):
        return False
    cells = re.split(rb'[\r\n\t,;"]', data[max(start - 80, 0) : start + _SAMPLE])
    words = b" ".join(cell for cell in dict.fromkeys(cells) if not cell.isascii())
    western = words.decode(_WESTERN, "replace")
    ranked = chardet.detect_all(
        words,
        ignore_threshold=True,
        include_encodings=_SPREADSHEET_ENCODINGS,
        no_match_encoding=None,
        empty_input_encoding=None,
    )
    leaders = [x["encoding"] for x in ranked if x["confidence"] == ranked[0]["confidence"]]
    return all(name and words.decode(name, "ignore") == western for name in leaders)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for line in lines:
            if "\r" in line or "\0" in line:
                raise InputError("a text file cannot hold a label with a carriage return or a NUL")
            file.write(line + "\n")
