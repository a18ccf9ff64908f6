"""Combining forecasts one round at a time."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.base.savable import Savable
from hannan.forecasting.data import (
    Forecasts,
    by_name,
    checked,
    gathered,
    is_table,
    numbers_in,
    require_order,
)
from hannan.forecasting.ledger import Ledger
from hannan.forecasting.losses import PINBALL, Loss
from hannan.forecasting.rules import as_rules, rule_name
from hannan.forecasting.state import Method, State


class Aggregator(Printable, Savable):
    """Combines forecasts as they come, with exactly the result of `aggregate`.

    Args:
        experts: How many experts there are, or their names.
        rule: `MLPoly()`, `BOA()`, any external-regret learner, or a list of them for ML-Poly to
            combine. The default needs no tuning.
        loss: "square", "absolute", "percentage", "pinball" or "log"; or a convex function
            `loss(forecast, outcome)`; or a pair of it and its derivative in the forecast.
        delay: How many more rounds pass before an outcome may be used. With 0, the next forecast
            uses it.
        block: Learn only after each block of this many rounds, such as a day of 24 hours.
        quantile: The level of the pinball loss; 0.5 by default.
        gradient: Whether to learn from the loss's tangent, which competes with every fixed
            mixture of experts rather than only with the best one.
        prior: A positive weight for each expert, which multiplies the rule's.

    Attributes:
        experts: Their names, or their indices.
    """

    def __init__(
        self,
        experts: int | Sequence[Any],
        rule: Any = None,
        loss: Any = "square",
        delay: int = 0,
        *,
        block: int = 1,
        quantile: float | None = None,
        gradient: bool = True,
        prior: ArrayLike | None = None,
    ) -> None:
        if isinstance(experts, numbers.Number):
            experts = range(inputs.count("experts", experts, most=10**7))
        self.experts = _distinct(inputs.listed("experts", experts))
        self._ledger = Ledger()
        method = Method(
            as_rules(rule),
            Loss(loss, quantile),
            inputs.flag("gradient", gradient),
            _prior(prior, self.experts),
            inputs.count("delay", delay, least=0),
            inputs.count("block", block),
        )
        self._state = State(method)

    @property
    def rounds(self) -> int:
        """How many rounds it has been updated with."""
        return self._state.rounds

    @property
    def weights(self) -> Floats:
        """The weights for the next round, if every expert is present."""
        everyone = np.zeros((1, len(self.experts)))
        return self._state.advance(everyone, np.full(1, np.nan), keep=False)[1][0]

    def predict(self, forecasts: Any) -> Any:
        """The combined forecast for the next round, or the next several. Nothing changes.

        `forecasts` is a row, a dict by name, or a table. An absent expert is NaN or left out.
        """
        return self._step(forecasts, None, keep=False)

    def update(self, forecasts: Any, y: ArrayLike | None) -> Any:
        """Count a round, or several, and return what was forecast. An unknown outcome is NaN."""
        return self._step(forecasts, y, keep=True)

    def add(self, expert: Any, prior: float = 1.0) -> None:
        """Admit an expert, as if she had been absent so far."""
        experts, method = _distinct([*self.experts, expert]), self._state.method
        weights = np.append(method.prior, inputs.real("prior", prior, least=1e-50, most=1e50))
        self._state, self.experts = self._state.widened(replace(method, prior=weights)), experts

    def _step(self, forecasts: Any, y: Any, keep: bool) -> Any:
        forecasts, loss = by_name(forecasts, self.experts, "the row"), self._state.method.loss
        if is_table(forecasts) or (row := numbers_in("the forecasts", forecasts)).ndim != 1:
            data = self._aligned(gathered(forecasts, y, loss, known=self.experts))
            return data.series(self._advance(data.x, data.y, data.dates, keep), "prediction")
        if (outcome := numbers_in("y", np.nan if y is None else y)).size != 1:
            raise InputError(f"one row has one outcome, but y has shape {outcome.shape}")
        x = checked(row[None], loss, lambda _, j: f"forecast {j}")
        self._require_width(x)
        known = checked(outcome.reshape(1), loss, lambda _: "y")
        return float(self._advance(x, known, None, keep)[0])

    def _advance(self, x: Floats, y: Floats, dates: Any, keep: bool) -> Floats:
        ledger = self._ledger
        if keep and dates is not None and ledger.calendar and ledger.dates:
            require_order(np.r_[ledger.through, dates[:1]], lambda _: "row 0 and the last update")
        predictions = self._state.advance(x, y, keep)[0]
        if keep:
            ledger.note(x, y, dates)
        return predictions

    def _require_width(self, x: Floats) -> None:
        if x.shape[1] != len(self.experts):
            raise InputError(f"a row needs {len(self.experts)} forecasts, not {x.shape[1]}")

    def _aligned(self, data: Forecasts) -> Forecasts:
        """The data with a column for each expert, in their order."""
        numbered = self.experts == tuple(range(data.x.shape[1]))
        if data.experts is None or (numbered and set(data.experts) != set(self.experts)):
            self._require_width(data.x)
            return data
        places = by_name(
            {name: j for j, name in enumerate(data.experts)}, self.experts, "the table"
        )
        spare = np.c_[data.x, np.full(len(data.x), np.nan)]
        x = np.ascontiguousarray(spare[:, np.nan_to_num(places, nan=-1).astype(int)])
        return data._replace(x=x, experts=self.experts)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that make it afresh, but for the experts."""
        method = self._state.method
        return {
            "rule": method.rules,
            "loss": method.loss.given,
            "quantile": method.loss.quantile if method.loss.kind == PINBALL else None,
            "prior": method.prior.copy(),
            **{name: getattr(method, name) for name in ("delay", "block", "gradient")},
        }

    def __getstate__(self) -> dict[str, Any]:
        learned = self._state.snapshot()
        known = {"experts": self.experts, "settings": self.settings}
        return known | {"learned": learned, "ledger": self._ledger.parts()}

    def __setstate__(self, parts: dict[str, Any]) -> None:
        Aggregator.__init__(self, parts["experts"], **parts["settings"])
        self._state.restore(parts["learned"])
        self._ledger.restore(parts["ledger"])

    def _report(self) -> Report:
        weights, method = self.weights, self._state.method
        heaviest = np.argsort(-weights, kind="stable")[:12]
        rows = [[str(self.experts[k]), number(weights[k], 3)] for k in heaviest]
        heading = f"{rule_name(method.rules)}, {method.loss.name} loss, after"
        return [
            f"Aggregator: {heading} {counted(self.rounds, 'round')}.",
            Table(["expert", "next weight"], rows, total=len(weights)),
        ]


def _distinct(experts: Sequence[Any]) -> tuple[Any, ...]:
    if not all(isinstance(name, Hashable) for name in experts):
        raise InputError("an expert's name must be text or a number: add one at a time")
    if len(set(map(str, experts))) < len(experts):
        raise InputError("two experts have the same name: each needs her own")
    return tuple(experts)


def _prior(prior: Any, experts: Sequence[Any]) -> Floats:
    given = 1.0 if prior is None else by_name(prior, experts, "prior")
    weights = inputs.each("prior", given, len(experts))
    for end in weights.min(), weights.max():
        inputs.real(
            "each prior weight (to leave an expert out, drop her)", end, least=1e-50, most=1e50
        )
    return weights
