"""What an agent and a replay share: one learner alone, facing losses within declared bounds."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.engine.plan import Plan, Seat
from hannan.games.stage import Stage
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.schedule import Amount
from hannan.learners.contract.setting import Setting

UNIT_BOUNDS = (0.0, 1.0)


def checked_bounds(bounds: object) -> tuple[float, float]:
    if bounds is UNIT_BOUNDS:
        return UNIT_BOUNDS
    ends = inputs.finite("bounds", bounds)
    low, high = ends.tolist() if ends.shape == (2,) else (0, 0)
    if not 1e-200 < high - low < 1e200:
        raise InputError(f"bounds must be (low, high) with low < high, not {brief(bounds)}")
    return low, high


def outside(what: str, value: float, bounds: tuple[float, float]) -> InputError:
    if not np.isfinite(value):
        return InputError(f"{what} is {value}: every value must be finite")
    return InputError(
        f"{what} is {float(value)!r}, outside the bounds [{bounds[0]:g}, {bounds[1]:g}]: "
        "declare bounds that cover it"
    )


def require_within(table: Floats, bounds: tuple[float, float], place: Callable[..., str]) -> None:
    if table.size and not bounds[0] <= table.min() <= table.max() <= bounds[1]:
        at = inputs.first(~((table >= bounds[0]) & (table <= bounds[1])))
        raise outside(place(*at), table[at], bounds)


def solo_plan(
    learner: Learner, stage: Stage, feedback: str, span: float, deviation_rows: int = 1
) -> Plan:
    """A plan whose payoffs run from `-span` to 0: minus the loss above its lower bound."""
    if learner.listens:
        raise InputError(f"{learner.spec} listens to the other players: seat it in play")
    n = int(stage.sizes[0])
    seat = Seat(learner.prepared(Setting(n)), n, bandit=learner.feedback == "bandit")
    low, high, rows = np.array([-span]), np.zeros(1), np.array([deviation_rows])
    return Plan(stage, [seat], feedback, low, high, rows, always_draws=True)


def solo_bound(learner: Learner, n: int, seen: Seen, span: float, basis: str = "mixed") -> Amount:
    """The learner's bound on its own kind of regret, in the user's units; NaN if it has none."""
    if learner.guarantee is None:
        return np.nan * seen.rounds
    seen = seen._replace(best_loss=np.maximum(seen.best_loss, 0) / span)
    return span * learner.implied_bound(Setting(n), seen, learner.guarantee.regret, basis)
