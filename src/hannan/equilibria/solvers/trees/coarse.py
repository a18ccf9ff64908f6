"""A coarse equilibrium: the mixture of the rounds in which all players learn at once.

What a player gains by leaving that mixture is her regret, so it tends to 0 in every game.
"""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.engine.counterfactual import (
    Board,
    add_own,
    board_of,
    let_learn,
    take_up_plan,
    take_values,
    tell_losses,
)
from hannan.engine.set_banks import SetBanks
from hannan.equilibria.mixture import Mixture
from hannan.equilibria.solvers.trees.learning import AVERAGING, rounds_at_once
from hannan.games.trees.form import Quotient
from hannan.learners.algorithms.regret_matching import RegretMatching
from hannan.numerics.compiler import compiled

_LEARNER = RegretMatching(plus=True, predictive=True, alpha=1.5)
_BYTES_PER_MOVE = 32  # in each round: as it is kept, in the answer, and in copies of that
_MOST_ROUNDS = 100_000


class Mixing:
    """Plays a few rounds at each `advance`, and keeps them all.

    Attributes:
        gap: The relative gap of the mixture so far.
    """

    def __init__(self, quotient: Quotient) -> None:
        self.quotient, form = quotient, quotient.form
        self._banks = SetBanks.for_all(form, _LEARNER)
        self._board = board_of(form, self._banks.seats)
        self._played: list[Floats] = []
        self._values, self._payoffs = np.zeros(form.size), np.zeros(form.players)
        self._total = 0.0
        self.rounds, self.gap = 0, math.inf
        moves = quotient.whole.size + sum(map(len, quotient.whole.moves))
        self._most_rounds = min(_MOST_ROUNDS, memory_limit() / (_BYTES_PER_MOVE * moves))

    def can_reach(self, tol: float) -> bool:
        """Whether the rounds needed would fit in memory, were the gap to fall as their cube."""
        if not self.rounds:
            return self._most_rounds > 1
        return self.rounds * max(1.0, self.gap / tol) ** (1 / 3) < self._most_rounds

    def advance(self) -> None:
        form = self.quotient.form
        rounds = rounds_at_once(form, self.rounds)
        weights = _weights(self.rounds, self.rounds + rounds)
        played = np.zeros((rounds, form.size))
        _play_together(self._board, self.rounds, weights, played, self._values, self._payoffs)
        self._played += list(played)
        self.rounds += rounds
        self._total += weights.sum()
        gains = form.best_responses(self._values)[0] - self._payoffs
        self.gap = max(0.0, (gains * form.scales).max() / self._total)

    def mixture(self) -> Mixture:
        whole = self.quotient.whole
        strategies = tuple(np.empty((self.rounds, len(moves))) for moves in whole.moves)
        for t, plans in enumerate(self._played):
            by_move = whole.by_move(self.quotient.lifted(plans))
            for rows, own in zip(strategies, by_move, strict=True):
                rows[t] = own
        return Mixture(_weights(0, self.rounds) / self._total, strategies)


def _weights(after: int, last: int) -> Floats:
    return np.arange(after + 1.0, last + 1.0) ** AVERAGING


@compiled
def _play_together(
    board: Board, done: int, weights: Floats, played: Floats, values: Floats, payoffs: Floats
) -> None:
    """A round for each weight. Keep its plans, and add up what they faced and earned."""
    sequences, players = board.sequences, range(len(payoffs))
    for i, weight in enumerate(weights):
        for k in players:
            take_up_plan(board, k)
            add_own(sequences, k, played[i], 1.0, board.plans)
        for k in players:
            take_values(board, k)
            add_own(sequences, k, values, weight, board.values)
            tell_losses(board, k)
            payoffs[k] += weight * board.values[sequences.roots[k]]
            let_learn(board.seats, k, done + i + 1)
