"""The error that bad input gets."""

from __future__ import annotations

import numpy as np


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the cure."""


def brief(value: object) -> str:
    """A value as it is quoted in a message."""
    shown = repr(value.item() if isinstance(value, np.generic) else value)
    return shown if len(shown) <= 60 else shown[:57] + "..."
