"""Quoted text, as both of Gambit's formats spell it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from hannan.base.errors import InputError, brief

STRING = r'"(?:\\[\\"]|[^"])*+"'
_UNPRINTED = re.compile(r"[\s\x00-\x1f\x7f-\x9f]{2,}|[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def unquoted(token: str) -> str:
    return re.sub(r'\\([\\"])', r"\1", token[1:-1]) if "\\" in token else token[1:-1]


def quoted(text: str) -> str:
    if text.endswith("\\"):  # Gambit would miss the closing quote, escaped or not
        raise InputError(f"a label for Gambit cannot end in a backslash, as {brief(text)} does")
    # Gambit keeps a lone backslash as it is, so only those that would start an escape are doubled.
    return '"' + re.sub(r'\\(?=[\\"])|"', r"\\\g<0>", text) + '"'


def quoted_label(label: str) -> str:
    """Gambit refuses a label with a control character, or with doubled or outer spaces."""
    return quoted(_UNPRINTED.sub(" ", label).strip()) if label else '""'


def quoted_labels(labels: Iterable[str]) -> str:
    labels = list(labels)
    written = list(map(quoted_label, labels))
    if len(set(written)) < len(set(labels)):
        raise InputError(
            f"some of the labels {brief(labels)} differ only in spaces or line breaks, which "
            "Gambit does not keep: rename them"
        )
    return " ".join(written)


def described(token: str) -> str:
    """A token as a message names it. The empty one ends the file."""
    return {"": "the end of the file", '"': "a quote that never closes"}.get(token) or brief(token)
