"""Profiles that no correlated equilibrium plays.

If action b pays at least as much as a in every profile that is left, then a player who is told a
obeys only if she never faces a profile in which b pays more. Removing those may expose others.
Games with many ties, such as auctions and price grids, are slow to solve without this.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.games.finite.table import Game
from hannan.numerics.compiler import compiled


@compiled
def _rule_out(payoffs: Floats, possible: Any, stride: int, witnesses: Ints) -> int:
    """`witnesses[a, b]` is the first play of the others in which b may still pay less than a."""
    n, removed = len(witnesses), 0
    others = len(payoffs) // n
    for a in range(n):
        for b in range(n):
            at, shift = witnesses[a, b], (b - a) * stride
            if at == others or a == b:
                continue
            while at < others:
                cell = (at // stride * n + a) * stride + at % stride
                if possible[cell] and payoffs[cell + shift] < payoffs[cell]:
                    break
                at += 1
            witnesses[a, b] = at
            for every in range(others if at == others else 0):
                cell = (every // stride * n + a) * stride + every % stride
                if possible[cell] and payoffs[cell + shift] > payoffs[cell]:
                    possible[cell] = False
                    removed += 1
    return removed


def possible_profiles(game: Game) -> Any:
    """A flat mask. Payoffs are compared as they are, so that no rounding can lose a profile."""
    possible = np.ones(int(game.cells), bool)
    players = [
        (table.ravel(), possible, math.prod(game.shape[k + 1 :]), np.zeros((n, n), np.int64))
        for k, (table, n) in enumerate(zip(game.payoffs, game.shape, strict=True))
    ]
    while sum(_rule_out(*player) for player in players):
        pass
    return possible
