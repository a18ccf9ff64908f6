"""Maximal lotteries: mixtures of agents that no agent beats, and the tiers that they give."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.lp.even import most_even
from hannan.numerics.lp.simplex import simplex_steps
from hannan.numerics.lp.work import finished

_TIED = 1e-9  # payoffs this close are equal, in a table whose largest is about 1
_LEAST_WEIGHT = 1e-9
_EXACT = 1e-13
_FIRST_CANDIDATES = 8
_FEW = 64  # candidates, past which the solver may be better at choosing more

Rows = Callable[[Ints], Floats]  # gives some agents' rows of a table


class Lottery(NamedTuple):
    """The agents that have weight, and their weights."""

    agents: Ints
    weights: Floats


def _lottery(agents: Ints, weights: Floats) -> Lottery:
    played = weights > _LEAST_WEIGHT
    return Lottery(agents[played], weights[played] / weights[played].sum())


class Copies(NamedTuple):
    """The `originals` are the first of each set of equal rows. `source` indexes them by row."""

    originals: Ints
    source: Ints

    def shared(self, weights: Floats) -> Floats:
        """The originals' weights, each split evenly with its copies."""
        return (weights / np.bincount(self.source))[self.source]


def copies_in(table: Floats) -> Copies:
    """Entropy would count a copy as one more choice, so copies are merged before solving."""
    rows = table.round(12) + 0.0  # adding zero turns -0 into 0
    first_seen: dict[bytes, int] = {}
    firsts = [first_seen.setdefault(row.tobytes(), i) for i, row in enumerate(rows)]
    originals = np.array(list(first_seen.values()))
    return Copies(originals, np.searchsorted(originals, firsts))


def maximal_lottery(rows_of: Rows, agents: Ints) -> Lottery:
    """The most even mixture of these agents that none of them beats. Put likely winners first.

    It is solved among a few candidates. Once it beats all the others, no equilibrium has them.
    `rows_of` gives some agents' advantages over everyone, and is asked only about candidates.
    """
    gains = -rows_of(agents[:1])[0][agents]
    if np.count_nonzero(gains >= -_TIED) == 1:
        return Lottery(agents[:1], np.ones(1))
    chosen = np.zeros(len(agents), bool)
    chosen[:_FIRST_CANDIDATES] = True
    while True:
        challengers = np.flatnonzero((gains >= -_TIED) & ~chosen)
        chosen[challengers[: np.count_nonzero(chosen)]] = True
        if np.count_nonzero(chosen) > max(_FEW, len(agents) // 8):
            chosen[:] = True
        candidates = agents[chosen]
        rows = rows_of(candidates)
        weights = _equilibrium(rows.take(candidates, axis=1))
        gains = -(weights @ rows)[agents]
        if gains[~chosen].max(initial=-1.0) < -_TIED:
            return _lottery(candidates, weights)


def _equilibrium(advantages: Floats) -> Floats:
    if len(advantages) <= _FEW:
        # A corner that beats every agent outside it is the only equilibrium, as is usual.
        weights = finished(simplex_steps(advantages))[0]
        gains = advantages @ weights
        if gains.max() < _EXACT and ((weights > _LEAST_WEIGHT) == (gains >= -_TIED)).all():
            return weights
    return most_even(advantages).strategies[0]


def best_on_tasks(rows_of: Rows, agents: Ints) -> Lottery:
    """The most even mixture of these agents whose worst task is as good as can be."""
    return _lottery(agents, most_even(rows_of(agents)).strategies[0])


def hardest_tasks(scores: Floats) -> Floats:
    """The most even mixture of tasks on which the best agent does as badly as can be."""
    return most_even(scores).strategies[1]


def tiers_of(table: Floats, best: Callable[[Rows, Ints], Lottery]) -> Iterator[Lottery]:
    """The `best` mixture of all agents, then of those that it leaves out, and so on."""

    def rows_of(agents: Ints) -> Floats:
        return table.take(agents, axis=0)

    left = np.argsort(-table.sum(axis=1), kind="stable")
    waiting = np.ones(len(table), bool)
    while len(left):
        lottery = best(rows_of, left)
        yield lottery
        waiting[lottery.agents] = False
        left = left[waiting[left]]
