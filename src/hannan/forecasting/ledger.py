"""What an aggregator remembers of the rounds it has counted, to know them again in a file."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from hannan.base.arrays import Floats

# How many of the latest are kept.
ROUNDS = 64
DATES = 2000


class Ledger:
    """Rounds are pairs of forecasts and an outcome.

    Attributes:
        opening: The first round, in a list that is empty until there is one.
        latest: The last rounds.
        dates: Those of the last rounds, since the last one without: microseconds, or numbers.
        calendar: Whether they are dates, rather than round numbers.
        first: The first round's date, if it is known.
        read: Where the last round stood in the file or table that it came in.
        target: The column that `hannan aggregate` forecasts.
        order: The order of the day and month in its files, once one has shown it.
    """

    def __init__(self) -> None:
        self.opening: list[tuple[Floats, float]] = []
        self.latest: deque[tuple[Floats, float]] = deque(maxlen=ROUNDS)
        self.dates: deque[float] = deque(maxlen=DATES)
        self.first: float | None = None
        self.target: str | None = None
        self.order: str | None = None
        self.calendar = False
        self.read = 0

    def note(self, x: Floats, y: Floats, dates: np.ndarray | None = None) -> None:
        if dates is None or self.calendar != (dates.dtype.kind == "M"):
            self.dates.clear()
            self.first = None
        if dates is not None:
            self.calendar = dates.dtype.kind == "M"
            self.dates.extend(dates[-DATES:].astype(float).tolist())
            self.first = self.first if self.opening else float(dates[:1].astype(float)[0])
        if not self.opening:
            self.opening.append((x[0].copy(), float(y[0])))
        for t in range(max(0, len(x) - ROUNDS), len(x)):
            self.latest.append((x[t].copy(), float(y[t])))
        self.read = len(x)

    @property
    def through(self) -> np.datetime64 | float | None:
        """The last round's date, or None."""
        if not self.dates:
            return None
        return np.datetime64(int(self.dates[-1]), "us") if self.calendar else self.dates[-1]

    def table(self, experts: int) -> Floats:
        """The first round and then the latest, with the outcomes in a last column."""
        rows = np.full((len(self.opening) + len(self.latest), experts + 1), np.nan)
        for row, (x, y) in zip(rows, [*self.opening, *self.latest], strict=True):
            row[: len(x)], row[-1] = x, y
        return rows

    def parts(self) -> dict[str, object]:
        return vars(self) | {"latest": list(self.latest), "dates": np.array(self.dates, float)}

    def restore(self, parts: dict[str, Any]) -> None:
        self.latest.extend(parts["latest"])
        self.dates.extend(parts["dates"].tolist())
        for name in "opening", "first", "target", "order", "calendar", "read":
            setattr(self, name, parts[name])
