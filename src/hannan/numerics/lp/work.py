"""Long work on arrays, in steps between which its caller can look at the clock."""

from __future__ import annotations

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Work = Generator[None, None, Result]


def finished(work: Work[Result]) -> Result:
    """Do some work without pausing."""
    try:
        while True:
            next(work)
    except StopIteration as stop:
        return stop.value
