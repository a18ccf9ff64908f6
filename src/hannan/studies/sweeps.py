"""Running a study."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.formats.rows import write_rows
from hannan.studies import store, tidy
from hannan.studies.design import Cell, Study
from hannan.studies.workers import finished

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_COLUMNS = ["game", "learners", "feedback", "rounds", "measure", "runs", "mean", "low", "high"]
_MOST_FAILURES = 100  # that are described; all are counted


def sweep(
    study: str | os.PathLike[str] | Mapping[str, Any],
    output: str | os.PathLike[str],
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Callable[[float], Any] | None = None,
) -> Sweep:
    """Play every combination of games, learners, parameters and seeds.

    Finished cells are kept in `output`, so running again plays only what is new or has changed.

    Args:
        study: A TOML file, or a dict with the same keys, which may also hold games and learners.
        output: The folder for `results.parquet`, `summary.csv` and `comparison.png`.
        scheduler: The address of a Dask scheduler. By default, this machine does the work.
        workers: How many cells this machine plays at once; one for each core by default.
        progress: Called with the share of the cells that are done.
    """
    if scheduler is not None and (workers is not None or not isinstance(scheduler, str)):
        raise InputError("scheduler is an address, and the cluster decides the number of workers")
    workers = None if workers is None else inputs.count("workers", workers, most=4096)
    inputs.watcher(progress)
    plan, played, skipped, failed = Study(study), 0, 0, 0
    failures: dict[str, str] = {}
    with store.opened(output) as kept:

        def unfinished() -> Iterator[Cell]:
            nonlocal skipped
            for cell in plan.cells():
                skipped += (done := plan.key(cell) in kept)
                if not done:
                    yield cell

        with closing(finished(plan, unfinished(), scheduler, workers)) as outcomes:
            for cell, outcome in outcomes:
                if isinstance(outcome, bytes):
                    kept.put(plan.key(cell), outcome)
                    played += 1
                elif (failed := failed + 1) <= _MOST_FAILURES:
                    failures[plan.name(cell)] = f"{type(outcome).__name__}: {outcome}"
                if progress:
                    progress((played + skipped + failed) / plan.size)
        result = Sweep(
            kept.folder, played, skipped, failed, failures, tidy.write_results(plan, kept)
        )
        with kept.writing(store.SUMMARY) as draft:
            write_rows(draft, [_COLUMNS, *([row[x] for x in _COLUMNS] for row in result._summary)])
        with kept.writing(store.PLOT) as draft:
            result.plot(draft)
    return result


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Printable):
    """A finished study.

    Attributes:
        folder: Where its files are.
        played: How many cells were played this time.
        skipped: How many had been finished before.
        failed: How many raised an error.
        failures: The errors of the first hundred, by cell.
    """

    folder: Path
    played: int
    skipped: int
    failed: int
    failures: dict[str, str]
    _summary: list[dict[str, Any]]

    @property
    def summary(self) -> pd.DataFrame:
        """Means with 95% intervals. Regrets are the worst player's, per round."""
        import pandas as pd

        return pd.DataFrame(self._summary, columns=_COLUMNS)

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell, run and player."""
        import pandas as pd

        return pd.read_parquet(self.folder / store.RESULTS)

    def _by_setting(self) -> dict[tuple[str, str], dict[str, Any]]:
        varied = [x for x in ("rounds", "feedback") if len({row[x] for row in self._summary}) > 1]
        found: dict[tuple[str, str], dict[str, Any]] = {}
        for row in self._summary:
            game = ", ".join([row["game"], *(str(row[name]) for name in varied)])
            found.setdefault((game, row["learners"]), {})[row["measure"]] = row
        return found

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Each learner's gaps in each game, with 95% intervals. Saved if given a path."""
        from hannan.plots.comparison import comparison

        return comparison(self._by_setting(), ["coarse_gap", "correlated_gap", "nash_gap"], path)

    def to_dict(self) -> dict[str, Any]:
        """The results by name, as `hannan sweep --json` prints them."""
        names = "played", "skipped", "failed", "failures"
        return {
            "folder": str(self.folder),
            **{x: getattr(self, x) for x in names},
            "summary": self._summary,
        }

    def _report(self) -> Report:
        def interval(row: Any) -> str:
            return (
                f"{number(row['mean'], 3)} ± {number(row['high'] - row['mean'], 2)}" if row else "-"
            )

        games: dict[str, list[list[str]]] = {}
        for (game, learners), rows in self._by_setting().items():
            gaps = [interval(rows.get(f"{x}_gap")) for x in ("coarse", "correlated", "nash")]
            games.setdefault(game, []).append([learners, *gaps])
        tables = [
            Table([game, "coarse", "correlated", "nash"], rows) for game, rows in games.items()
        ]
        return [
            f"{counted(self.played, 'cell')} played, {self.skipped:,} already finished, "
            f"{self.failed:,} failed. Gaps, as means with 95% intervals:",
            *tables[:10],
            *(f"FAILED: {cell}. {error}" for cell, error in list(self.failures.items())[:10]),
            f"All results are in {self.folder}: {store.RESULTS}, {store.SUMMARY} and {store.PLOT}.",
        ]
