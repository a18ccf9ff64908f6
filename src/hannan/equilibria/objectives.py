"""What `maximize` and `minimize` can ask for."""

from __future__ import annotations

import numbers
from typing import Any, NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.finite.table import Game


class Objective(NamedTuple):
    """Solvers maximize `worth`, which lies in [0, 1]; the user's value is `origin + scale * worth`.

    For entropy, `worth` is None.
    """

    name: str
    worth: Floats | None = None
    origin: float = 0.0
    scale: float = 1.0

    def value(self, joint: Floats) -> float:
        assert self.worth is not None
        return self.origin + self.scale * float(np.vdot(self.worth, joint))


def objective(game: Game, wanted: Any, sign: int) -> Objective:
    if isinstance(wanted, str) and wanted not in ("welfare", "entropy") and wanted in game.players:
        if game.players.count(wanted) > 1:
            raise InputError(f"several players are named {wanted!r}: give the player's index")
        wanted = game.players.index(wanted)
    if isinstance(wanted, str):
        inputs.choice("objective", wanted, ["welfare", "entropy", *game.players])
        if wanted == "entropy" and sign < 0:
            raise InputError(
                "entropy can be maximized only; minimize takes welfare, a player or an array"
            )
        if wanted == "entropy":
            return Objective("entropy")
        with np.errstate(over="ignore"):
            name, table = "welfare", game.payoffs.sum(axis=0)
        if game.is_constant_sum:  # all else is rounding
            table = np.full(game.shape, table.flat[0])
    elif isinstance(wanted, numbers.Number):
        k = inputs.count("a player's index", wanted, least=0, most=len(game.shape) - 1)
        name, table = f"payoff of {game.players[k]}", game.payoffs_to(k)
    elif (
        table := inputs.finite(
            "the objective", inputs.by_label("the objective", wanted, *game.actions)
        )
    ).shape == game.shape:
        name = "objective"
    else:
        raise InputError(f"an objective needs the game's shape {game.shape}, not {table.shape}")
    low, high = float(table.min()), float(table.max())
    span = inputs.real(f"the range of the {name}", high - low) or 1.0
    origin, scale = (low, span) if sign > 0 else (high, -span)
    return Objective(name, (table - origin) / scale, origin, scale)
