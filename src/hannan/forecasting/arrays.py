"""Forecasts and outcomes that come as arrays, lists or dicts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.forecasting.losses import Loss, Refusal
from hannan.formats.frames import Frame, as_pandas, is_frame, is_pandas
from hannan.numerics.compiler import compiled

LARGEST = 1e100


def numbers_in(name: str, values: Frame) -> Floats:
    """Floats in which every missing value is NaN. Text is refused with its place."""
    if is_frame(values):
        values = as_pandas(values)
    if is_pandas(values):
        values = values.to_numpy(na_value=np.nan) if _has_gaps(values) else values.to_numpy()
    try:
        return inputs.floats(name, values)
    except InputError:
        cells = np.asarray(values, object)
        if cells.ndim not in (1, 2):
            raise
        for place, cell in np.ndenumerate(cells):
            if isinstance(cell, str):
                where = ", column ".join(map(str, place))
                raise InputError(f"{name}, row {where}: {brief(cell)} is not a number") from None
        raise


def _has_gaps(values: Frame) -> bool:
    kinds = values.dtypes if values.ndim == 2 else [values.dtype]
    return any(not isinstance(kind, np.dtype) or kind.kind == "O" for kind in kinds)


def one_for_each_row(name: str, values: Frame, rows: int, forecasts: Frame) -> Floats:
    """Numbers that go with the rows of the forecasts."""
    found = numbers_in(name, values)
    if found.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"the forecasts have {rows:,} rows, but {name} has shape {found.shape}: "
            "give a number for each row"
        )
    if is_pandas(values) and is_pandas(forecasts) and not forecasts.index.equals(values.index):
        raise InputError(f"{name} and the forecasts have different indexes: align them first")
    return found.ravel()


def as_outcomes(y: object, rows: int, forecasts: object) -> Floats:
    return np.full(rows, np.nan) if y is None else one_for_each_row("y", y, rows, forecasts)


def whole_delays(delays: Floats, place: Callable[[int], str]) -> Ints:
    wrong = ~((delays >= 0) & (delays <= inputs.MOST_ROUNDS) & (delays == np.floor(delays)))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{place(row)}: a delay is a whole number from 0, not {delays[row]:g}")
    return delays.astype(np.int64)


def as_delays(delay: object, rows: int, forecasts: object) -> Ints:
    """A delay for each row, from one number or from one for each."""
    if isinstance(delay, str):
        raise InputError("delay names a column only in a frame or a file")
    if not hasattr(delay, "__len__"):
        return np.full(rows, inputs.count("delay", delay, least=0))
    given = one_for_each_row("delay", delay, rows, forecasts)
    return whole_delays(given, lambda row: f"delay, row {row}")


def require_levels(levels: Floats, place: Callable[[int], str]) -> None:
    wrong = ~((levels > 0) & (levels < 1))
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{place(row)}: a level lies between 0 and 1, but this is {levels[row]:g}")


@compiled
def copy_in(out: Floats, values: Floats) -> int:
    """Returns how many values are too large."""
    wild = 0
    for i in range(len(values)):
        out[i] = values[i]
        wild += abs(values[i]) > LARGEST
    return wild


def checked(values: Floats, loss: Loss, place: Callable[..., str]) -> Floats:
    """A copy of forecasts (T, ..., K) or outcomes (T,) that the loss can take."""
    kept = np.empty(values.shape)
    refusal = loss.refusal(values, outcomes=values.ndim == 1)
    if copy_in(kept.ravel(), np.require(values.ravel(), requirements=["W"])):
        refusal = Refusal(np.abs(values) > LARGEST, f"is not finite, or is over {LARGEST:g}")
    if refusal is not None and refusal.where.any():
        at = inputs.first(refusal.where)
        raise InputError(f"{place(*at)}: {values[at]:g} {refusal.reason}")
    return kept


def is_by_name(values: Frame) -> bool:
    return isinstance(values, Mapping) or (is_pandas(values) and values.ndim == 1)


def by_name(values: Frame, experts: Sequence[object], what: str, missing: float = np.nan) -> object:
    """A dict or a pandas Series as a list in the experts' order. Anything else is left as it is."""
    if not is_by_name(values):
        return values
    given = {str(name): value for name, value in values.items()}
    names = list(map(str, experts))
    unnamed = is_pandas(values) and list(values.index) == list(range(len(experts)))
    if unnamed and given.keys() != set(names):
        return values
    strangers = given.keys() - set(names)
    if strangers:
        raise InputError(f"{what} names {brief(min(strangers))}, who is not among the experts")
    if any(hasattr(value, "__len__") and np.ndim(value) for value in given.values()):
        raise InputError(f"{what} needs one number for each name: give several rounds as a frame")
    return [given.get(name, missing) for name in names]
