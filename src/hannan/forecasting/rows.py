"""A table's rows, as the rounds that they describe."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.forecasting import arrays, panels
from hannan.forecasting.columns import Roles, find_columns, listed
from hannan.forecasting.forecasts import Column, Forecasts
from hannan.formats.dates import read_dates
from hannan.formats.forecasts import NOT_AN_EXPERT
from hannan.formats.frames import as_pandas, is_frame
from hannan.formats.table import Table

_ZONE = re.compile(r":\d\d(?:\.\d*)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$")


def require_order(dates: np.ndarray, place: Callable[[int], str], cure: str = "") -> None:
    backward = ~(dates[1:] >= dates[:-1])
    if backward.any():
        i = int(backward.argmax()) + 1
        raise InputError(
            f"{place(i)}: the dates are out of order; {cure or 'give the oldest first'}"
        )


def _require_comparable(table: Table, first: int, second: int) -> None:
    """A date without a zone counts as UTC, which beside local times would be hours off."""
    for zoned, plain in (first, second), (second, first):
        zone = _ZONE.search(table.columns[zoned].text(0))
        is_local = zone is not None and re.search("[1-9]", zone[1]) is not None
        if is_local and not _ZONE.search(table.columns[plain].text(0)):
            raise InputError(
                f"the column {brief(table.names[zoned])} has a time zone, but "
                f"{brief(table.names[plain])} has none: give both one, or neither"
            )


class Rows:
    """A table's columns by role, with a value for each row."""

    def __init__(
        self,
        source: object,
        table: Table,
        y: object,
        delay: object,
        roles: Roles,
        known: Sequence[object],
    ) -> None:
        self.source, self.table, self.roles = source, table, roles
        outcomes = None if isinstance(y, str) else arrays.as_outcomes(y, len(table), source)
        self.columns = columns = find_columns(table, y, outcomes, delay, roles, known)
        if outcomes is None and columns.target is not None:
            numbers = table.numbers([*columns.forecasts, columns.target], True, NOT_AN_EXPERT)
            self.values, self.outcomes = numbers[:, :-1], numbers[:, -1]
        else:
            self.values = table.numbers(columns.forecasts, True, NOT_AN_EXPERT)
            self.outcomes = cast(Floats, outcomes)
        self.delays: Floats | None = None
        if columns.delay is not None:
            self.delays = table.numbers([columns.delay])[:, 0]
        elif delay is not None:
            self.delays = arrays.as_delays(delay, len(table), source).astype(float)

    def _place(self, row: int, j: int | None) -> str:
        where = f"y, row {row}" if j is None else self.table.place(row, j)
        return where if is_frame(self.source) else f"{self.source}: {where}"

    def _column_names(self) -> tuple[object, ...]:
        """The experts' names, as a frame has them."""
        table, chosen = self.table, self.columns.forecasts
        if not is_frame(self.source):
            return tuple(table.names[j] for j in chosen)
        own = list(as_pandas(self.source).columns)
        return tuple(own[table.positions[j] - table.index_levels] for j in chosen)

    def _whole(self, delays: Floats | None, row_of: Callable[[int], int]) -> Ints | None:
        if delays is None:
            return None
        return arrays.whole_delays(
            delays, lambda t: self.table.place(row_of(t), self.columns.delay)
        )

    def as_rounds(self) -> Forecasts:
        """Each row is a round, and they are in order."""
        table, columns = self.table, self.columns
        timeline, times = columns.timeline, columns.timeline.times
        if times is not None:
            cure = (
                "name their column with time= (--time) to have the rows sorted, and give by= "
                "(--by) for several series, or long= (--long) for a row for each expert"
            )
            require_order(times, lambda i: table.place(i, timeline.columns[0]), cure)

        def place(t: int, k: int | None = None) -> str:
            return self._place(t, columns.target if k is None else columns.forecasts[k])

        return Forecasts(
            self.values,
            self.outcomes,
            self._column_names(),
            index=as_pandas(self.source).index if is_frame(self.source) else times,
            dates=times,
            order=timeline.order,
            time=tuple(
                Column(table.names[j] or "row", table.columns[j].as_given())
                for j in timeline.columns
            ),
            target="y" if columns.target is None else table.names[columns.target],
            place=place,
            delays=self._whole(self.delays, int),
        )

    def regrouped(self) -> Forecasts:
        """The rows are sorted by their keys, and those of one round are brought together."""
        table, columns = self.table, self.columns
        by = [
            panels.label_ranks(table, j, table.labels(j).mapped(panels.series_key))[0]
            for j in columns.by
        ]
        issued = self._issued()
        rounds = self._rounds(by, issued)
        rows = rounds.some_rows()
        data = self._spread(rounds)
        outcomes = panels.one_for_each_round(
            table, columns.target, self.outcomes, rounds, "outcome"
        )
        delays = self.delays
        if delays is not None:
            delays = panels.one_for_each_round(table, columns.delay, delays, rounds, "delay")
        times = columns.timeline.times
        time = tuple(panels.cells_at(table, j, rows) for j in columns.timeline.columns)
        data = data._replace(
            y=outcomes,
            dates=None if times is None else times[rows],
            order=columns.timeline.order,
            time=time,
            target="y" if columns.target is None else table.names[columns.target],
            delays=self._whole(delays, lambda t: int(rows[t])),
        )
        if issued is not None:
            data = data._replace(issued=Column(issued.name, issued.cells[rows]))
        if by:
            series = panels.joined([panels.Ranks(key.of_row[rows], key.distinct) for key in by])
            labels = tuple(panels.cells_at(table, j, rows[series.some_rows()]) for j in columns.by)
            data = data._replace(series=series.of_row, by=labels)
        return data._replace(index=self._time_index(data, rows), regrouped=True)

    def _time_index(self, data: Forecasts, rows: Ints) -> object:
        import pandas as pd

        if data.dates is None:
            return as_pandas(self.source).index[rows] if is_frame(self.source) else pd.Index(rows)
        own_cells = is_frame(self.source) and len(data.time) == 1
        return pd.Index(data.time[0].cells if own_cells else data.dates, name=data.time[0].name)

    def _issued(self) -> Column | None:
        j, timeline = self.columns.issued, self.columns.timeline
        if j is None or timeline.times is None:
            return None
        table, name = self.table, self.table.names[j]
        if timeline.times.dtype.kind != "M":
            if len(timeline.columns) > 1:
                raise InputError(
                    f"{brief(name)} cannot be compared with a time of several numbers: give both "
                    "as dates, or give delay= (--delay) in place of issued"
                )
            return Column(name, table.numbers([j])[:, 0])
        _require_comparable(table, timeline.columns[0], j)
        order = self.roles.get("dates") or timeline.order
        return Column(name, read_dates(table, j, order).instants)

    def _rounds(self, by: list[panels.Ranks], issued: Column | None) -> panels.Ranks:
        columns, times = self.columns, self.columns.timeline.times
        in_order = panels.Ranks(np.arange(len(self.table)), len(self.table))
        if times is None:
            # The order of the rows may stand for the time, unless the index might.
            index = [j for j in range(self.table.index_levels) if self.table.header[j]]
            unexplained = set(index) - {*columns.by, *columns.timeline.columns}
            if unexplained or self._key_columns() != columns.by:
                raise InputError(
                    "the rounds need dates or numbers: name their column with time= (--time)"
                )
            return panels.joined([*by, in_order])
        keys = [*by, panels.ranks_of(times)]
        if issued is not None:
            keys.append(panels.ranks_of(issued.cells))
        if not self._key_columns():  # the rounds of a lone series may share a time
            keys.append(in_order)
        return panels.joined(keys)

    def _key_columns(self) -> list[int]:
        columns = self.columns
        keys = *columns.by, columns.issued, columns.level, columns.expert
        return [j for j in keys if j is not None]

    def _spread(self, rounds: panels.Ranks) -> Forecasts:
        """Put each row's forecasts in their place."""
        table, columns = self.table, self.columns
        places, levels, names = rounds.of_row, None, self._column_names()
        shape = [rounds.distinct, 1, 1]  # of the places
        if columns.level is not None:
            level_of_row = table.numbers([columns.level])[:, 0]
            arrays.require_levels(level_of_row, lambda row: table.place(row, columns.level))
            ranks = panels.ranks_of(level_of_row)
            levels, shape[1] = level_of_row[ranks.some_rows()], ranks.distinct
            places = places * ranks.distinct + ranks.of_row
        if columns.expert is not None:
            ranks, texts = panels.label_ranks(table, columns.expert, table.labels(columns.expert))
            names, shape[2] = tuple(texts), ranks.distinct
            places = places * ranks.distinct + ranks.of_row
        size = shape[0] * shape[1] * shape[2]
        keys = [*columns.timeline.columns, *self._key_columns()]
        given = panels.require_distinct(table, places, size, keys).reshape(shape)
        require_memory(32.0 * size * self.values.shape[1], "a forecast at each level of each round")
        by_place = np.full((size, self.values.shape[1]), np.nan)
        by_place[places] = self.values
        x = by_place.reshape(shape[0], shape[1], len(names))
        chosen = list(range(len(names)))
        if columns.expert is not None and listed(self.roles.get("experts")):
            wanted = dict.fromkeys(map(str, listed(self.roles.get("experts"))))
            chosen = [names.index(inputs.choice("expert", name, texts)) for name in wanted]
            x, given = x[:, :, chosen], given[:, :, chosen]

        def place(t: int, *within: int) -> str:
            if not within:
                known = (rounds.of_row == t) & ~np.isnan(self.outcomes)
                return self._place(int(known.argmax()), columns.target)
            level, k = within if levels is not None else (0, within[0])
            wide = columns.expert is None
            at = np.ravel_multi_index((t, level, 0 if wide else chosen[k]), shape)
            return self._place(int((places == at).argmax()), columns.forecasts[k if wide else 0])

        return Forecasts(
            x[:, 0] if levels is None else x,
            self.outcomes,
            tuple(names[k] for k in chosen),
            place=place,
            levels=levels,
            given=given if self._key_columns() else None,
        )
