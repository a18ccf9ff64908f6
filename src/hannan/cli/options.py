"""Options that several commands share."""

from __future__ import annotations


def whole(text: str) -> int:
    """A count, also as 1e6 or 1_000_000."""
    try:
        return int(text)
    except ValueError:
        if not float(text).is_integer():
            raise
        return int(float(text))
