"""One seller's log: each round's price, her demand, and the chance that she gave to every price."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Bools, Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.formats.frames import as_pandas, is_frame
from hannan.formats.headers import may_name_rounds
from hannan.formats.numbers import any_number, number, spelled
from hannan.formats.sources import Reading, opened
from hannan.formats.table import HEADER, Table

if TYPE_CHECKING:
    import pandas as pd

_PRICE_ROUNDING = 1e-6  # relative: single precision, or seven typed digits
_SUM_ROUNDING = 1e-3  # of a round's chances, which a spreadsheet may have cut to four decimals
_ROWS_AT_ONCE = 2**14


class PriceLog(NamedTuple):
    """What `audit_prices` needs to know of one seller.

    Attributes:
        prices: (T,) the price that she asked in each round.
        demands: (T,) how much she then sold.
        propensities: (T, n) the distribution over `grid` that each price was drawn from.
        grid: (n,) the prices that she could ask.
    """

    prices: Floats
    demands: Floats
    propensities: Floats
    grid: Floats

    def to_frame(self) -> pd.DataFrame:
        """A row for each round, as `read_price_log` and `hannan audit-prices` read it."""
        import pandas as pd

        values = np.column_stack([self.prices, self.demands, self.propensities])
        return pd.DataFrame(values, columns=["price", "demand", *spelled(self.grid)])


def read_price_log(
    source: object,
    *,
    price: str = "price",
    demand: str = "demand",
    ignore: str | Sequence[str] = (),
    **reading: Unpack[Reading],
) -> PriceLog:
    """Read a seller's log from a table or a frame, with a row for each round.

    Each price that she could ask heads a column, which holds the chance that she gave to it. A
    column that numbers or dates the rounds is optional.

    Args:
        source: A file's name, or a frame.
        price: The name of the column with the price that was asked.
        demand: The name of the column with the amount that was sold.
        ignore: The names of any other columns.
        reading: `decimal`, `sheet`, `encoding` and `separator`, as for `read_game`.
    """
    ignored = inputs.labels("ignore", [ignore] if isinstance(ignore, str) else ignore)
    with opened(source, **reading) as table:
        named = [table.find(name) for name in (price, demand, *ignored)]
        if len(set(named)) < len(named):
            raise InputError("price, demand and ignore must name different columns")
        chances = _chance_columns(table, named)
        columns = [*named[:2], *chances]
        values = table.numbers(columns)
        grid = _grid_in(table, chances, table.decimal_mark(columns))
        log = PriceLog(values[:, 0], values[:, 1], values[:, 2:], grid)
        positions_on_grid(log, table.place)
    return log


def _chance_columns(table: Table, named: Sequence[int]) -> list[int]:
    columns = []
    for j, name in enumerate(table.names):
        if j in named or j < table.index_levels or may_name_rounds(name):
            continue
        if any_number(name) is None:
            raise table.error(
                HEADER,
                j,
                f"{brief(name)} is not a price: head each column of chances with its price, or "
                "leave this one out with ignore= (--ignore)",
            )
        columns.append(j)
    if not columns:
        raise InputError("it needs a column for each price, with the chance that it had each round")
    return columns


def _grid_in(table: Table, columns: Sequence[int], decimal: str) -> Floats:
    """A header such as 1,500 is read as the cells are. One such as 1.5 has only one meaning."""
    grid = []
    for j in columns:
        value = number(table.names[j], decimal)
        grid.append(any_number(table.names[j]) if value is None else value)
    return inputs.finite("the prices in the header", grid)


def as_price_log(prices: object, demands: object, propensities: object, grid: object) -> PriceLog:
    """From arrays. One distribution may stand for all rounds, and a frame may name its prices."""
    asked = inputs.finite("prices", prices, ndim=1)
    sold = inputs.finite("demands", demands, ndim=1)
    if is_frame(propensities):
        propensities = as_pandas(propensities)
        if grid is None:
            grid = _prices_naming(propensities)
    if grid is None:
        raise InputError("give grid=, the price that each column of propensities stands for")
    choices = inputs.finite("grid", grid, ndim=1)
    if is_frame(propensities):
        chances = _in_order_of(choices, propensities)
    else:
        ordered = inputs.by_label("propensities", propensities, choices.tolist())
        chances = inputs.floats("propensities", ordered)
    shape = len(asked), len(choices)
    if len(sold) != len(asked):
        raise InputError(f"there are {len(asked):,} prices, but {len(sold):,} demands")
    if chances.shape not in (shape, shape[1:]) or chances.shape == (1,):
        raise InputError(
            f"propensities must have shape {shape}, with the chance of every price of the grid in "
            f"every round, but has shape {chances.shape}"
        )
    return PriceLog(asked, sold, np.broadcast_to(chances, shape), choices)


def _prices_naming(frame: pd.DataFrame) -> list[float | None] | None:
    """The prices that head a frame's columns, or None if it only numbers them."""
    if list(frame.columns) == list(range(frame.shape[1])):
        return None
    prices = [any_number(str(name)) for name in frame.columns]
    return None if None in prices else prices


def _in_order_of(grid: Floats, frame: pd.DataFrame) -> Floats:
    chances, named = inputs.floats("propensities", frame), _prices_naming(frame)
    if named is None:
        return chances
    places, is_off = _nearest(grid, np.array(named))
    if is_off.any() or sorted(places) != list(range(len(grid))):
        raise InputError(f"propensities is headed {brief(named)}, but the grid is {brief(grid)}")
    return chances[:, np.argsort(places)]


def _nearest(grid: Floats, prices: Floats) -> tuple[Ints, Bools]:
    """Each price's place on the grid, and whether more than rounding parts it from that place."""
    order = np.argsort(grid)
    ascending = grid[order]
    places = order[np.searchsorted(ascending[:-1] / 2 + ascending[1:] / 2, prices)]
    return places, np.abs(prices - grid[places]) > _PRICE_ROUNDING * np.abs(prices)


def positions_on_grid(log: PriceLog, place: Callable[[int], str] = "row {}".format) -> Ints:
    """Each price's index in the grid. A round that cannot be right is refused with its `place`."""
    if len(log.grid) < 2 or len(np.unique(log.grid)) < len(log.grid):
        raise InputError(f"the grid must be two or more different prices, not {brief(log.grid)}")
    positions = np.empty(len(log.prices), np.int64)
    for top in range(0, len(positions), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        prices, demands, chances = log.prices[rows], log.demands[rows], log.propensities[rows]
        positions[rows], is_off = _nearest(log.grid, prices)
        with np.errstate(all="ignore"):
            totals = np.einsum("ij->i", chances)
        own_chances = chances[np.arange(len(chances)), positions[rows]]
        faults = {
            "the price {price} is none of those that have a chance listed": is_off,
            "the demand {demand:g} is negative": demands < 0,
            "the chances sum to {total:g}, not 1": ~(np.abs(totals - 1) <= _SUM_ROUNDING),
            "the price {price} was asked, but had no chance": own_chances == 0,
        }
        if chances.min() < 0:
            faults["a chance is negative"] = (chances < 0).any(axis=1)
        for problem, is_wrong in faults.items():
            if is_wrong.any():
                i = int(is_wrong.argmax())
                facts = problem.format(price=prices[i], demand=demands[i], total=totals[i])
                raise InputError(f"{place(top + i)}: {facts}")
    return positions
