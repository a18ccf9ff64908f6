"""Running a study."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import hannan as hn
from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.base.paths import PathName, as_path, resolved
from hannan.base.reports import Printable, Report, counted
from hannan.studies import store
from hannan.studies.cells import Failure
from hannan.studies.cluster import Cluster
from hannan.studies.design import Cell, Study, read_study
from hannan.studies.measures import GAPS, MEASURES
from hannan.studies.summary import (
    Summary,
    as_cell,
    axis_named,
    by_game,
    panels_of,
    printed_table,
    summary_columns,
    summary_rows,
)
from hannan.studies.tidy import write_results
from hannan.studies.workers import Threads, Workers, finished

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_FAILURES = 100  # that are described; all are counted
_MOST_PRINTED = 10  # games, and failures


def sweep(
    study: PathName | Mapping[str, object],
    output: PathName,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    heat_map: Sequence[str] | None = None,
    progress: Callable[[float], object] | None = None,
) -> Sweep:
    """Play every combination of games, learners, parameters and seeds.

    Finished cells are kept in `output`, so running again plays only what is new or has changed.

    Args:
        study: A TOML file, or a dict with the same keys, which may also hold games, learners
            and functions for `statistics`.
        output: The folder for `results.parquet`, `summary.csv` and `comparison.png`.
        scheduler: The address of a Dask scheduler. By default, this machine does the work.
        workers: How many cells this machine plays at once; one for each core by default.
        heat_map: Two parameters and a measure, to draw in `heat_map.png`; see `Sweep.heat_map`.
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
    outputs = [store.RESULTS, store.SUMMARY, store.PLOT]
    drawn = None
    if heat_map is not None:
        drawn = _checked_heat_map(heat_map, plan)
        outputs.append(store.HEAT_MAP)
    with store.opened(folder, plan.files, outputs) as kept:
        with closing(Cluster(scheduler) if scheduler else Threads(workers)) as place:
            tally = _play_unfinished(plan, kept, place, progress)
        measured = write_results(plan, kept)
        result = Sweep(
            folder,
            tally.played,
            tally.skipped,
            tally.failed,
            tally.failures,
            _summary=measured,
            _statistics=list(plan.statistics.value),
            _outputs=outputs,
            _results=resolved(folder / store.RESULTS),
            _results_digest=store.digest_of(folder / store.RESULTS),
        )
        with kept.writing(store.SUMMARY) as draft:
            hn.write_table(result.summary, draft)
        with kept.writing(store.PLOT) as draft:
            result.plot(draft)
        if drawn:
            with kept.writing(store.HEAT_MAP) as draft:
                result.heat_map(*drawn, path=draft)
    return result


def _checked_heat_map(given: object, study: Study) -> tuple[str, str, str]:
    """So that a typing error is found before anything is played."""
    x, y, measure = inputs.labels("heat_map (two parameters and a measure)", given, 3)
    settings = [cell.setting for cell in study.settings()]
    panels_of(settings, axis_named(x, settings), axis_named(y, settings))
    return x, y, inputs.choice("measure", measure, [*MEASURES, *study.statistics.value])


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
    _summary: Summary
    _statistics: list[str]
    _outputs: list[str]
    _results: Path
    _results_digest: str

    @property
    def summary(self) -> pd.DataFrame:
        """Means with 95% intervals. Regrets are the worst player's, per round."""
        import pandas as pd

        return pd.DataFrame(summary_rows(self._summary), columns=summary_columns(self._summary))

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

        return comparison(by_game(self._summary), GAPS, path)

    def heat_map(
        self, x: str, y: str, measure: str = "welfare", path: PathName | None = None
    ) -> Figure:
        """A measure's mean over two swept parameters, with a panel for each other setting.

        Args:
            x: The parameter across: a game's or a learner's, `rounds`, or an option of `play`.
            y: The parameter up the side.
            measure: One of those in `summary`, such as a statistic's name.
            path: Where to save the figure, if anywhere.
        """
        from hannan.plots.comparison import heat_map

        settings = [setting for setting, _ in self._summary]
        across, up = axis_named(x, settings), axis_named(y, settings)
        measure = inputs.choice("measure", measure, [*MEASURES, *self._statistics])
        maps: dict[str, dict[tuple[object, object], float]] = {}
        for title, positions in panels_of(settings, across, up).items():
            squares = maps[title] = {}
            for setting, measures in (self._summary[i] for i in positions):
                place = as_cell(setting.choices[across]), as_cell(setting.choices[up])
                squares[place] = measures[measure].mean if measure in measures else math.nan
        return heat_map(maps, x, y, measure, path)

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan sweep --json` prints them."""
        return {
            "folder": str(self.folder),
            "played": self.played,
            "skipped": self.skipped,
            "failed": self.failed,
            "failures": self.failures,
            "summary": summary_rows(self._summary),
        }

    def _report(self) -> Report:
        tables: Report = []
        for game, learners in list(by_game(self._summary).items())[:_MOST_PRINTED]:
            tables += printed_table(game, learners, self._statistics)
        failures = [f"FAILED: {cell}. {reason}" for cell, reason in self.failures.items()]
        shown = "Gaps and statistics" if self._statistics else "Gaps"
        *first_files, last_file = self._outputs
        return [
            f"{counted(self.played, 'cell')} played, {self.skipped:,} already finished, "
            f"{self.failed:,} failed. {shown}, as means with 95% intervals:",
            *tables,
            *failures[:_MOST_PRINTED],
            f"All results are in {self.folder}: {', '.join(first_files)} and {last_file}.",
        ]
