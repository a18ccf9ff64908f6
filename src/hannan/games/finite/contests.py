"""Winner takes all, with fair ties: sealed-bid auctions and Bertrand competition."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.structured import StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.memory import part
from hannan.numerics.vectors import fill, scale

# `ints` holds each action's rank, then the actions from weakest to strongest. `reals` holds each
# action's fee and second price, each player's prizes, and last any quadrature nodes and weights.


@rules
def award(turn: Turn) -> None:
    n, players = turn.sizes[0], len(turn.sizes)
    ranks, ranked = part(turn.ints, 0, n), part(turn.ints, n, n)
    fees, prices = part(turn.reals, 0, n), part(turn.reals, n, n)
    top, at_top, second, at_second = -1, 0, -1, 0
    for action in turn.actions:
        rank = ranks[action]
        if rank > top:
            top, at_top, second, at_second = rank, 0, top, at_top
        elif second < rank < top:
            second, at_second = rank, 0
        at_top += rank == top
        at_second += rank == second
    for k in range(players):
        rival, tied = top, at_top - (ranks[turn.actions[k]] == top)
        if tied == 0:
            rival, tied = second, at_second
        payoffs, prizes = payoffs_of(turn, k), part(turn.reals, (2 + k) * n, n)
        scale(payoffs, -1.0, fees)
        for rank in range(rival, n):
            share = 1.0 if rank > rival else 1.0 / (tied + 1)
            payoffs[ranked[rank]] += share * (prizes[ranked[rank]] - prices[ranked[rival]])


@rules
def award_in_expectation(turn: Turn) -> None:
    # With ties broken by uniform lots, the chance to win with lot s is the product over rivals of
    # P(weaker) + s P(equal). The first node is s = 0 and the last is s = 1; the rest integrate.
    n, players = turn.sizes[0], len(turn.sizes)
    fees, prices = part(turn.reals, 0, n), part(turn.reals, n, n)
    m = (len(turn.reals) - (2 + players) * n) // 2
    lots, weights = part(turn.reals, (2 + players) * n, m), part(turn.reals, len(turn.reals) - m, m)
    weaker, paid = part(turn.scratch, 0, players), part(turn.scratch, players, players)
    running, chances = (
        part(turn.scratch, 2 * players, m),
        part(turn.scratch, 2 * players + m, players * m),
    )
    fill(part(turn.scratch, 0, 2 * players), 0.0)
    for action in part(turn.ints, n, n):
        fill(running, 1.0)
        for k in range(players):
            for q in range(m):
                chances[k * m + q] = running[q]
                running[q] *= weaker[k] + lots[q] * strategy_of(turn, k)[action]
        fill(running, 1.0)
        for k in range(players - 1, -1, -1):
            equal, wins = strategy_of(turn, k)[action], 0.0
            for q in range(m):
                chances[k * m + q] *= running[q]
                wins += weights[q] * chances[k * m + q]
                running[q] *= weaker[k] + lots[q] * equal
            outright, at_most = chances[k * m], chances[k * m + m - 1]
            cost = fees[action] + paid[k] + (wins - outright) * prices[action]
            payoffs_of(turn, k)[action] = wins * turn.reals[(2 + k) * n + action] - cost
            paid[k] += (at_most - outright) * prices[action]
            weaker[k] += equal


class Contest(StructuredGame):
    """All pay their action's fee. The strongest gets her prize, less her best rival's price."""

    def __init__(
        self, title: str, names: Any, grid: Floats, strength: Floats, terms: Sequence[Floats]
    ) -> None:
        prizes, fees, prices = terms
        if len(prizes) < 2:
            raise InputError(f"{title} needs at least two players")
        self._name([len(grid)] * len(prizes), names, [grid_labels(grid)] * len(prizes), title)
        ranked = np.argsort(strength)
        self._ints = np.r_[np.argsort(ranked), ranked]
        self._reals = np.r_[fees, prices, prizes.ravel()]
        # Each action's extreme outcomes: the widest and narrowest ties, the cheapest and dearest
        # wins. The weakest action wins only in a tie with everyone.
        ranks, crowded = self._ints[: len(grid)], (prizes - prices) / len(prizes)
        wins = [prizes - prices[ranked[0]], prizes - prices[ranked[ranks - 1]]]
        outcomes = np.where(ranks == 0, crowded, [(prizes - prices) / 2, *wins])
        outcomes = np.array([*outcomes, crowded, crowded * (ranks == len(grid) - 1)])
        self._limit(np.min(outcomes - fees, axis=(0, 2)), np.max(outcomes - fees, axis=(0, 2)))

    def stage(self, expected: bool) -> Stage:
        sizes, players = np.array(self.shape), len(self.shape)
        if not expected:
            return Stage(award, sizes, self._reals, self._ints)
        # The integrand has degree K - 1. Past 4 sqrt K nodes the error is below rounding.
        nodes, weights = np.polynomial.legendre.leggauss(
            min((players + 1) // 2, 4 * math.isqrt(players) + 4)
        )
        reals = np.r_[self._reals, 0, (nodes + 1) / 2, 1, 0, weights / 2, 0]
        room = 2 * players + (players + 1) * (len(nodes) + 2)
        return Stage(award_in_expectation, sizes, reals, self._ints, scratch=room)


def grid_labels(grid: Floats) -> list[str]:
    return [f"{x:.12g}" for x in grid.tolist()]


def as_grid(name: str, values: Any, players: int) -> Floats:
    """Distinct numbers that every player chooses from."""
    grid = inputs.finite(name, values, ndim=1)
    if len(np.unique(grid)) < len(grid):
        raise InputError(f"{name} must not repeat a value")
    require_memory(100.0 * players * len(grid), f"so many players and {name}")
    return grid


def auction(
    values: ArrayLike, bids: ArrayLike, rule: str = "first", players: Sequence[Any] | None = None
) -> FiniteGame:
    """A sealed-bid auction of one item. Tied bidders share the chance to win.

    Args:
        values: What the item is worth to each bidder.
        bids: The bids that each may make.
        rule: The winner pays her own bid ("first") or the best other bid ("second"), or
            everyone pays their bid ("all-pay").
        players: The bidders' names.
    """
    rule = inputs.choice("rule", rule, ("first", "second", "all-pay"))
    worth = inputs.finite("values", values, ndim=1)
    grid = as_grid("bids", bids, len(worth))
    terms = (
        worth[:, None] - grid * (rule == "first"),
        grid * (rule == "all-pay"),
        grid * (rule == "second"),
    )
    title = "All-pay auction" if rule == "all-pay" else f"{rule.title()}-price auction"
    game = Contest(title, players, grid, grid, terms)
    return made_by("auction", game, values=worth, bids=grid, rule=rule)


def grid_bertrand(
    costs: ArrayLike,
    prices: ArrayLike,
    demand: ArrayLike | Callable[[float], float] = 1.0,
    players: Sequence[Any] | None = None,
) -> FiniteGame:
    """Sellers of one good pick prices, and the cheapest share the demand equally.

    Args:
        costs: Each seller's cost per unit.
        prices: The prices that each may ask.
        demand: The units sold: one number, one for each price, or a function of the price.
        players: The sellers' names.
    """
    unit_costs = inputs.finite("costs", costs, ndim=1)
    grid = as_grid("prices", prices, len(unit_costs))
    asked = [demand(price) for price in grid.tolist()] if callable(demand) else demand
    sold = inputs.each("demand", asked, len(grid), least=0)
    terms = (grid - unit_costs[:, None]) * sold, 0 * grid, 0 * grid
    game = Contest("Bertrand competition", players, grid, -grid, terms)
    return made_by("grid_bertrand", game, costs=unit_costs, prices=grid, demand=sold)
