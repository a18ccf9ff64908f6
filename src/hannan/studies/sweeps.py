"""Running a study."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.base.paths import PathName, as_path, resolved
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.formats.rows import write_rows
from hannan.studies import store
from hannan.studies.cells import Failure
from hannan.studies.cluster import Cluster
from hannan.studies.design import Cell, Study, read_study
from hannan.studies.tidy import Interval, write_results
from hannan.studies.workers import Threads, Workers, finished

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CONCEPTS = "coarse", "correlated", "nash"
_MOST_FAILURES = 100  # that are described; all are counted
_MOST_PRINTED = 10  # games, and failures


def sweep(
    study: PathName | Mapping[str, object],
    output: PathName,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Callable[[float], object] | None = None,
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
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler):
        raise InputError(f"scheduler must be an address, not {brief(scheduler)}")
    if scheduler and workers is not None:
        raise InputError("give scheduler or workers, as a cluster decides the number of workers")
    workers = None if workers is None else inputs.count("workers", workers, most=4096)
    inputs.watcher(progress)
    folder = as_path(output)
    plan = read_study(study)
    with store.opened(folder, plan.files) as kept:
        with closing(Cluster(scheduler) if scheduler else Threads(workers)) as place:
            tally = _play_unfinished(plan, kept, place, progress)
        summary = write_results(plan, kept)
        result = Sweep(
            folder,
            tally.played,
            tally.skipped,
            tally.failed,
            tally.failures,
            _summary=summary,
            _results=resolved(folder / store.RESULTS),
            _results_digest=store.digest_of(folder / store.RESULTS),
        )
        with kept.writing(store.SUMMARY) as draft:
            write_rows(draft, [Interval._fields, *summary])
        with kept.writing(store.PLOT) as draft:
            result.plot(draft)
    return result


@dataclass
class _Tally:
    played: int = 0
    skipped: int = 0
    failed: int = 0
    failures: dict[str, str] = field(default_factory=dict)


def _play_unfinished(
    study: Study, kept: store.Store, workers: Workers, progress: Callable[[float], object] | None
) -> _Tally:
    tally = _Tally()

    def unfinished() -> Iterator[Cell]:
        for cell in study.cells():
            if cell.key in kept:
                tally.skipped += 1
            else:
                yield cell

    for cell, outcome in finished(workers, unfinished()):
        if isinstance(outcome, Failure):
            tally.failed += 1
            if tally.failed <= _MOST_FAILURES:
                tally.failures[cell.name] = outcome.reason
        else:
            kept.put(cell.key, outcome)
            tally.played += 1
        if progress:
            progress((tally.played + tally.skipped + tally.failed) / study.size)
    return tally


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Printable):
    """A finished study.

    Attributes:
        folder: Where its files are.
        played: How many cells were played this time.
        skipped: How many had been finished before.
        failed: How many raised an error, or killed their process.
        failures: The errors of the first hundred, by cell.
    """

    folder: Path
    played: int
    skipped: int
    failed: int
    failures: dict[str, str]
    _summary: list[Interval]
    _results: Path
    _results_digest: str

    @property
    def summary(self) -> pd.DataFrame:
        """Means with 95% intervals. Regrets are the worst player's, per round."""
        import pandas as pd

        return pd.DataFrame(self._summary, columns=Interval._fields)

    def to_frame(self) -> pd.DataFrame:
        """A row for each cell, run and player."""
        import pandas as pd

        if store.digest_of(self._results) != self._results_digest:
            raise InputError(
                f"{self._results} has been replaced since this sweep: run this study again"
            )
        return pd.read_parquet(self._results)

    def plot(self, path: PathName | None = None) -> Figure:
        """Each learner's gaps in each game, with 95% intervals. Saved if given a path."""
        from hannan.plots.comparison import comparison

        settings = {
            setting: {name: interval._asdict() for name, interval in measures.items()}
            for setting, measures in self._by_setting().items()
        }
        return comparison(settings, [f"{concept}_gap" for concept in _CONCEPTS], path)

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan sweep --json` prints them."""
        return {
            "folder": str(self.folder),
            "played": self.played,
            "skipped": self.skipped,
            "failed": self.failed,
            "failures": self.failures,
            "summary": [interval._asdict() for interval in self._summary],
        }

    def _by_setting(self) -> dict[tuple[str, str], dict[str, Interval]]:
        """Measures by game and learners. A game is named with the other settings that vary."""
        varied = [
            name
            for name in ("rounds", "feedback")
            if len({getattr(row, name) for row in self._summary}) > 1
        ]
        found: dict[tuple[str, str], dict[str, Interval]] = {}
        for row in self._summary:
            game = ", ".join([row.game, *(str(getattr(row, name)) for name in varied)])
            found.setdefault((game, row.learners), {})[row.measure] = row
        return found

    def _report(self) -> Report:
        games: dict[str, list[list[str]]] = {}
        for (game, learners), measures in self._by_setting().items():
            gaps = [_shown(measures.get(f"{concept}_gap")) for concept in _CONCEPTS]
            games.setdefault(game, []).append([learners, *gaps])
        tables = [Table([game, *_CONCEPTS], rows) for game, rows in games.items()]
        failures = [f"FAILED: {cell}. {reason}" for cell, reason in self.failures.items()]
        return [
            f"{counted(self.played, 'cell')} played, {self.skipped:,} already finished, "
            f"{self.failed:,} failed. Gaps, as means with 95% intervals:",
            *tables[:_MOST_PRINTED],
            *failures[:_MOST_PRINTED],
            f"All results are in {self.folder}: {store.RESULTS}, {store.SUMMARY} and {store.PLOT}.",
        ]


def _shown(interval: Interval | None) -> str:
    if interval is None:
        return "-"
    return f"{number(interval.mean, 3)} ± {number(interval.high - interval.mean, 2)}"
