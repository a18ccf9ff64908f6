"""Text files: from bytes to text, and from lines to a file."""

from __future__ import annotations

import codecs
from collections.abc import Iterable
from pathlib import Path

import webencodings

from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory

_BYTES_PER_BYTE = 12  # the memory that parsing may take for each byte of a file
_NAME_IT = (
    "save it as UTF-8, or name its encoding, as encoding='windows-1252' (--encoding windows-1252) "
    "for a Western European or American spreadsheet"
)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text, with Unix line ends. A byte order mark overrules `encoding`."""
    require_memory(_BYTES_PER_BYTE * path.stat().st_size, "reading this file")
    try:
        name = encoding or "utf-8"
        "".encode(name)  # refuses codecs that are not for text
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text, _ = webencodings.decode(path.read_bytes(), codec, errors="strict")
    except (LookupError, TypeError):
        raise InputError(f"unknown encoding {brief(encoding)}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not text in {name}: {_NAME_IT}") from None
    if "\0" in text:
        raise InputError(f"this is not text in {name}: {_NAME_IT}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for line in lines:
            if "\r" in line or "\0" in line:
                raise InputError("a text file cannot hold a label with a carriage return or a NUL")
            file.write(line + "\n")
