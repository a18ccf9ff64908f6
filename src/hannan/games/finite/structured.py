"""What the finite games that need no table have in common."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import Game

LARGEST_PAYOFF = 1e100  # sums of payoffs are kept in the user's units, and must not overflow


class StructuredGame(FiniteGame):
    """A finite game whose kernel computes payoffs, so that it can have many players."""

    kind = "structured"

    def _limit(self, low: Floats, high: Floats) -> None:
        """State a structured game's payoff ranges."""
        if not max(np.abs(low).max(), np.abs(high).max()) <= LARGEST_PAYOFF:
            raise InputError(f"payoffs must stay within {LARGEST_PAYOFF:g}: use larger units")
        self.low, self.high = low, high

    def tabulate(self) -> Game:
        """The same game as a table."""
        players = len(self.shape)
        instead = "use the game as it is: play, check, audit and solve need no table"
        self.require_table("the payoff table", 3 * players, instead)
        table, stage = np.empty((players, int(self.cells))), self.stage(expected=False)
        for top in range(0, table.shape[1], 2**14):
            cells = np.arange(top, min(top + 2**14, table.shape[1]))
            profiles = np.column_stack(np.unravel_index(cells, self.shape))
            for k, payoffs in enumerate(stage.evaluate(actions=profiles)):
                table[k, cells] = payoffs[cells - top, profiles[:, k]]
        game = Game(table.reshape(players, *self.shape), self.players, self.actions, self.title)
        game.action_values = self.action_values
        return game
