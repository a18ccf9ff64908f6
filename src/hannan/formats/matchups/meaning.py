"""What the user says a table of results means."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property

from hannan.base import inputs
from hannan.base.errors import InputError, brief

Names = tuple[str, ...]


@dataclass(frozen=True)
class Meaning:
    """The options of `rank` that describe its data. One that is not given keeps its default."""

    sides: Names = ()
    spellings: str | None = None
    winner: str | None = None
    outcomes: Names = ()
    scores: Names | bool = ()
    record: Names = ()
    rate: str | None = None
    games: object = None
    cluster: str | None = None
    out_of: float | None = None
    counts: bool = False
    margins: bool = False
    separate: bool = False
    tasks: bool | str = False
    lower: Names = ()
    missing: str | None = None
    ignore: Names = ()
    labels: str | None = None

    @cached_property
    def given(self) -> list[str]:
        values = ((option.name, getattr(self, option.name)) for option in fields(self))
        return [name for name, value in values if _is_given(value)]

    def require_only(self, what: str, *allowed: str) -> None:
        for name in self.given:
            if name not in allowed:
                raise InputError(f"{name} does not apply to {what}")


def _is_given(value: object) -> bool:
    if isinstance(value, tuple | bool):
        return bool(value)
    return value is not None


def names_in(option: str, value: object, least: int = 0, most: int | None = None) -> Names:
    """An option's names. One name need not be in a list."""
    if value is None:
        return ()
    is_list = isinstance(value, Iterable) and not isinstance(value, str)
    names = inputs.labels(option, value if is_list else [value])
    if len(names) < least or (most is not None and len(names) > most):
        wanted = f"at least {least}" if most is None else f"{least} to {most}"
        wanted = str(least) if least == most else wanted
        raise InputError(f"{option} needs {wanted} names, not {brief(value)}")
    if len(set(names)) < len(names):
        raise InputError(f"{option} has the same name twice: {brief(value)}")
    return names
