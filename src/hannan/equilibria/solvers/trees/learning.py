"""Counterfactual regret minimization as a solver, with players who take turns.

Whenever the gap has halved, it starts again from the better of the average and the last play. That
is a heuristic, without proof, which often makes the gap fall geometrically.
"""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats, Ints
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
from hannan.games.trees.form import SequenceForm
from hannan.games.trees.sequences import actions_of
from hannan.learners.algorithms.regret_matching import RegretMatching
from hannan.numerics.compiler import compiled
from hannan.numerics.memory import floats_at

# Discounting leads in poker and dice, and prediction in games of hiding. This has some of each.
_LEARNER = RegretMatching(plus=True, predictive=1 / 3, alpha=1.5)
AVERAGING = 4  # a round counts as this power of its number
_WARM_ROUNDS = 100  # that a warm start counts as, or the first discounts would wipe it out
_WARM_WEIGHT = 30  # its regrets, as a multiple of its gap
_FEWEST_ROUNDS = 10  # between two looks at the gap, each of which costs about three
_WORK_AT_ONCE = 2 * 10**7  # about 0.05 s


def rounds_at_once(form: SequenceForm, since: int) -> int:
    """How many rounds to play before the next look, after `since` that are being averaged."""
    most = max(1, _WORK_AT_ONCE // form.work)
    return min(most, max(_FEWEST_ROUNDS, since // 8))


class Learning:
    """Plays a few rounds at each `advance`.

    Attributes:
        behavior: The best so far.
        gap: Its relative gap.
        halved_at: The round at which the gap last halved.
    """

    def __init__(self, form: SequenceForm, start: Floats | None) -> None:
        self.form = form
        self._banks = SetBanks.for_all(form, _LEARNER)
        self._board = board_of(form, self._banks.seats)
        self._regrets = self._banks.addresses("regrets")
        self._sums = np.zeros(form.size)
        self.rounds = self.halved_at = 0
        self.behavior, self.gap, self._halved_to = self._sums, math.inf, math.inf
        if start is not None:
            self.behavior, self.gap = start, form.relative_gap(start)
            self.rounds = _WARM_ROUNDS
            self._restart(weight=min(1.0, _WARM_WEIGHT * self.gap))

    def advance(self) -> bool:
        """Returns whether the best so far is now better."""
        form, earlier = self.form, self.gap
        rounds = rounds_at_once(form, self.rounds - self.halved_at)
        _take_turns(self._board, self._sums, self.rounds, rounds, self.halved_at)
        self.rounds += rounds
        for plans in self._sums, self._board.plans:
            behavior = form.behavior(plans)
            gap = form.relative_gap(behavior)
            if gap < self.gap:
                self.behavior, self.gap = behavior, gap
        if self.gap < self._halved_to / 2:
            self._restart()
        return self.gap < earlier

    def _restart(self, weight: float = 0.0) -> None:
        """A warm start has no regrets yet, and gets some `weight` so that it is not forgotten."""
        _share_regrets(self._board, self._regrets, self.behavior, weight)
        self._sums[:] = 0.0
        self.halved_at, self._halved_to = self.rounds, self.gap


@compiled
def _take_turns(board: Board, sums: Floats, done: int, rounds: int, restarted: int) -> None:
    players = range(len(board.sequences.roots) - 1)
    for k in players:
        take_up_plan(board, k)
    for t in range(done + 1, done + rounds + 1):
        weight = float(t - restarted) ** AVERAGING
        for k in players:
            take_values(board, k)
            tell_losses(board, k)
            let_learn(board.seats, k, t)
            take_up_plan(board, k)
            add_own(board.sequences, k, sums, weight, board.plans)


@compiled
def _share_regrets(board: Board, regrets_at: Ints, behavior: Floats, added: float) -> None:
    """Play the behavior, with each set's total regret shared out in proportion to it."""
    for choice in range(len(regrets_at)):
        actions, pitch = actions_of(board.sequences, choice), board.seats.pitches[choice]
        strategy = floats_at(board.seats.strategies[choice], len(actions) * pitch)
        regrets = floats_at(regrets_at[choice], len(actions) * pitch)
        total = added
        for a in range(len(actions)):
            total += regrets[a * pitch]
        for a, s in enumerate(actions):
            strategy[a * pitch] = behavior[s]
            regrets[a * pitch] = total * behavior[s]
