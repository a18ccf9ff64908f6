"""Winner takes all, with fair ties: sealed-bid auctions and Bertrand competition."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.games.finite.game import FiniteGame
from hannan.games.finite.grids import as_grid, grid_labels
from hannan.games.finite.structured import StructuredGame
from hannan.games.kinds import made_by
from hannan.games.stage import Stage, Turn, payoffs_of, rules, strategy_of
from hannan.numerics.memory import part
from hannan.numerics.vectors import fill, scale

# `ints` holds each action's rank, then the actions from weakest to strongest. `reals` holds each
# action's fee, second price and own price, each player's prizes, and last any quadrature nodes and
# weights. The record is the total of all payments.


@rules
def award(turn: Turn) -> None:
    n, players = turn.sizes[0], len(turn.sizes)
    ranks, ranked = part(turn.ints, 0, n), part(turn.ints, n, n)
    fees, prices = part(turn.reals, 0, n), part(turn.reals, n, n)
    # The two highest ranks that were played, and how many players chose each.
    top, at_top = -1, 0
    second, at_second = -1, 0
    for action in turn.actions:
        rank = ranks[action]
        if rank > top:
            second, at_second = top, at_top
            top, at_top = rank, 0
        elif second < rank < top:
            second, at_second = rank, 0
        at_top += int(rank == top)
        at_second += int(rank == second)
    runner_up = top if at_top > 1 else second
    turn.record[0] += turn.reals[2 * n + ranked[top]] + prices[ranked[runner_up]]
    for k in range(players):
        turn.record[0] += fees[turn.actions[k]]
        # Her strongest rivals' rank, and how many of them there are.
        is_at_top = ranks[turn.actions[k]] == top
        rival, tied = top, at_top - int(is_at_top)
        if tied == 0:
            rival, tied = second, at_second
        payoffs = payoffs_of(turn, k)
        prizes = part(turn.reals, (3 + k) * n, n)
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
    m = (len(turn.reals) - (3 + players) * n) // 2  # nodes
    lots = part(turn.reals, (3 + players) * n, m)
    weights = part(turn.reals, len(turn.reals) - m, m)
    # For each player, over the actions so far: her chance to play one, and what she expects to
    # pay for beating rivals whose best is one.
    weaker = part(turn.scratch, 0, players)
    paid = part(turn.scratch, players, players)
    # At each node: a running product over players, and each player's product over her rivals.
    running = part(turn.scratch, 2 * players, m)
    chances = part(turn.scratch, 2 * players + m, players * m)
    fill(part(turn.scratch, 0, 2 * players), 0.0)
    for action in part(turn.ints, n, n):
        fill(running, 1.0)
        for k in range(players):
            for q in range(m):
                chances[k * m + q] = running[q]
                running[q] *= weaker[k] + lots[q] * strategy_of(turn, k)[action]
        fill(running, 1.0)
        for k in range(players - 1, -1, -1):
            equal = strategy_of(turn, k)[action]
            wins = 0.0
            for q in range(m):
                chances[k * m + q] *= running[q]
                wins += weights[q] * chances[k * m + q]
                running[q] *= weaker[k] + lots[q] * equal
            outright = chances[k * m]
            unbeaten = chances[k * m + m - 1]
            cost = fees[action] + paid[k] + (wins - outright) * prices[action]
            payoffs_of(turn, k)[action] = wins * turn.reals[(3 + k) * n + action] - cost
            turn.record[0] += equal * (cost + wins * turn.reals[2 * n + action])
            paid[k] += (unbeaten - outright) * prices[action]
            weaker[k] += equal


class Terms(NamedTuple):
    """What each action brings: (players, actions) prizes, and a fee and a price for each.

    `own_prices` is what a winner pays for her own action, which her prize already allows for.
    """

    prizes: Floats
    fees: Floats
    prices: Floats
    own_prices: Floats


class Contest(StructuredGame):
    """All pay their action's fee. The strongest gets her prize, less her best rival's price."""

    def __init__(
        self,
        title: str,
        names: Iterable[object] | None,
        grid: Floats,
        strength: Floats,
        terms: Terms,
    ) -> None:
        players = len(terms.prizes)
        if players < 2:
            raise InputError(f"{title} needs at least two players")
        self._name([len(grid)] * players, names, [grid_labels(grid)] * players, title)
        self.action_values = (grid.copy(),) * players
        ranked = np.argsort(strength)
        ranks = np.argsort(ranked)
        self._ints = np.r_[ranks, ranked]
        self._reals = np.r_[terms.fees, terms.prices, terms.own_prices, terms.prizes.ravel()]
        extremes = _extreme_winnings(terms, ranks, ranked) - terms.fees
        self._limit(extremes.min(axis=(0, 2)), extremes.max(axis=(0, 2)))

    def stage(self, expected: bool) -> Stage:
        sizes = np.array(self.shape)
        players = len(self.shape)
        if not expected:
            return Stage(award, sizes, self._reals, self._ints, record=1)
        # The integrand has degree K - 1. Past 4 sqrt K nodes the error is below rounding.
        count = min((players + 1) // 2, 4 * math.isqrt(players) + 4)
        nodes, weights = np.polynomial.legendre.leggauss(count)
        lots = np.r_[0, (nodes + 1) / 2, 1]
        reals = np.r_[self._reals, lots, 0, weights / 2, 0]
        room = 2 * players + (players + 1) * len(lots)
        return Stage(award_in_expectation, sizes, reals, self._ints, record=1, scratch=room)


def _extreme_winnings(terms: Terms, ranks: Ints, ranked: Ints) -> Floats:
    """(outcomes, players, actions): the outcomes among which an action's best and worst lie."""
    prizes, prices = terms.prizes, terms.prices
    tie_with_all = (prizes - prices) / len(prizes)
    tie_with_one = (prizes - prices) / 2
    cheapest_win = prizes - prices[ranked[0]]
    dearest_win = prizes - prices[ranked[ranks - 1]]
    # The weakest action wins only in a tie with everyone, and the strongest cannot lose.
    wins = np.where(ranks == 0, tie_with_all, [tie_with_one, cheapest_win, dearest_win])
    loss = np.where(ranks == len(ranks) - 1, tie_with_all, 0.0)
    return np.array([*wins, tie_with_all, loss])


def auction(
    values: ArrayLike, bids: ArrayLike, rule: str = "first", players: Iterable[object] | None = None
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
    free = np.zeros(len(grid))
    own_prices = grid if rule == "first" else free
    terms = Terms(
        prizes=worth[:, None] - own_prices,
        fees=grid if rule == "all-pay" else free,
        prices=grid if rule == "second" else free,
        own_prices=own_prices,
    )
    title = "All-pay auction" if rule == "all-pay" else f"{rule.title()}-price auction"
    game = Contest(title, players, grid, grid, terms)
    game.has_revenue = True
    return made_by("auction", game, values=worth, bids=grid, rule=rule)


class PriceContest(Contest):
    """Bertrand competition, which also knows how much is sold."""

    def __init__(
        self, names: Iterable[object] | None, costs: Floats, prices: Floats, sold: Floats
    ) -> None:
        free = np.zeros(len(prices))
        prizes = (prices - costs[:, None]) * sold
        terms = Terms(prizes, fees=free, prices=free, own_prices=free)
        super().__init__("Bertrand competition", names, prices, -prices, terms)
        self.costs, self.prices, self._sold = costs.copy(), prices.copy(), sold

    def sales(self, actions: Ints) -> Floats:
        """How much each seller sells, for the indices (..., K) of their prices."""
        asked = self.prices[actions]
        is_cheapest = asked == asked.min(axis=-1, keepdims=True)
        return self._sold[actions] * is_cheapest / is_cheapest.sum(axis=-1, keepdims=True)


def grid_bertrand(
    costs: ArrayLike,
    prices: ArrayLike,
    demand: ArrayLike | Callable[[float], float] = 1.0,
    players: Iterable[object] | None = None,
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
    game = PriceContest(players, unit_costs, grid, sold)
    return made_by("grid_bertrand", game, costs=unit_costs, prices=grid, demand=sold)
