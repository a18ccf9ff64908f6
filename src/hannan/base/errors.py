"""The error that bad input gets."""

from __future__ import annotations


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the cure."""


def brief(value: object) -> str:
    """A value as it is quoted in a message."""
    import numpy as np  # not above, so that `--help` starts without it

    shown = repr(value.item() if isinstance(value, np.generic) else value)
    return shown if len(shown) <= 60 else shown[:57] + "..."
