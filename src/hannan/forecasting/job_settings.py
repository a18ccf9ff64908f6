"""What the first table of a daily job settles, and later ones may leave out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.forecasting.aggregator import Aggregator
from hannan.forecasting.columns import listed
from hannan.forecasting.data import TableOptions
from hannan.forecasting.losses import LossLike
from hannan.forecasting.rules import Rules, as_rules

Names = tuple[str, ...]

# Another value of one of these would make it another job.
_FIXED = ("y", "rule", "loss", "quantile", "delay", "block", "gradient")
_FIXED_COLUMNS = ("by", "long", "levels", "issued")
_CHOICES = ("experts", "ignore")


class JobSettings(NamedTuple):
    """The arguments of `aggregate`. From `time` on, a later table may give others."""

    y: str | None = None
    rule: Rules = None
    loss: LossLike = "square"
    quantile: float | None = None
    delay: int | str = 0
    block: int = 1
    gradient: bool = True
    by: Names = ()
    long: Names = ()
    levels: Names = ()
    issued: Names = ()
    time: Names = ()
    dates: str | None = None
    experts: Names = ()
    ignore: Names = ()

    def table_options(self) -> TableOptions:
        """Those that `read_forecasts` takes."""
        return TableOptions(
            by=self.by,
            long=self.long or None,
            levels=self.levels[0] if self.levels else None,
            issued=self.issued[0] if self.issued else None,
            time=self.time,
            dates=self.dates,
            experts=self.experts,
            ignore=self.ignore,
        )


def settings_of(aggregator: Aggregator) -> JobSettings:
    own = {name: value for name, value in aggregator.settings.items() if name != "prior"}
    return _with(JobSettings(y=aggregator.source.target, dates=aggregator.source.order), own)


def settled(earlier: JobSettings | None, arguments: Mapping[str, object]) -> JobSettings:
    """The settings after a call with these arguments, where None stands for one left out."""
    given = {name: _checked(name, value) for name, value in arguments.items() if value is not None}
    if earlier is None:
        first = _with(JobSettings(loss="pinball" if given.get("levels") else "square"), given)
        if first.loss == "pinball" and first.quantile is None and not first.levels:
            return first._replace(quantile=0.5)
        return first
    for name in (*_FIXED, *_FIXED_COLUMNS):
        old = getattr(earlier, name)
        unnamed_target = name == "y" and old is None
        if name in given and _folded(given[name]) != _folded(old) and not unnamed_target:
            what = "target" if name == "y" else name
            had = "" if name == "rule" or not old else f" ({brief(old)})"
            raise InputError(
                f"the state was made with another {what}{had}: repeat that, or start a new state"
            )
    if given.keys() & _CHOICES:  # a new choice of columns replaces the whole of the old one
        earlier = earlier._replace(experts=(), ignore=())
    return _with(earlier, given)


def _with(settings: JobSettings, changes: Mapping[str, object]) -> JobSettings:
    return JobSettings._make(changes.get(name, old) for name, old in settings._asdict().items())


def _checked(name: str, value: object) -> object:
    if name == "rule":
        return as_rules(value)
    if name == "block":
        return inputs.count("block", value)
    if name == "gradient":
        return inputs.flag("gradient", value)
    if name == "delay" and not isinstance(value, str):
        if hasattr(value, "__len__"):
            raise InputError("a daily job takes its delay as a number, or as a column's name")
        return inputs.count("delay", value, least=0)
    if name in ("levels", "issued") and len(listed(value)) != 1:
        raise InputError(f"with a table, {name} is the name of one column, not {brief(value)}")
    if name in (*_FIXED_COLUMNS, *_CHOICES, "time"):
        return tuple(map(str, listed(value)))
    return value


def _folded(value: object) -> object:
    """Columns are found whatever their case."""
    if isinstance(value, tuple):
        return tuple(map(_folded, value))
    return value.lower() if isinstance(value, str) else value
