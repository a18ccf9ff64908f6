"""Classic games, and random ones."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.games.finite.game import MOST_AXES
from hannan.games.finite.table import Game

_SIDES = ("Row", "Column")


def _symmetric(title: str, actions: Sequence[str], rows: list[list[int]]) -> Game:
    matrix = np.array(rows)
    return Game([matrix, matrix.T], _SIDES, [actions, actions], title)


def matching_pennies() -> Game:
    """Row wins if the coins match. Zero-sum, with value 0."""
    sides = ["Heads", "Tails"]
    return Game.zero_sum([[1, -1], [-1, 1]], actions=[sides, sides], title="Matching pennies")


def biased_pennies() -> Game:
    """Matching pennies with unequal stakes. Zero-sum, with value 1/7."""
    sides = ["Heads", "Tails"]
    return Game.zero_sum([[3, -1], [-2, 1]], actions=[sides, sides], title="Biased pennies")


def rock_paper_scissors() -> Game:
    """Zero-sum, with value 0. The only correlated equilibrium is uniform."""
    hands = ["Rock", "Paper", "Scissors"]
    rows = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
    return Game.zero_sum(rows, actions=[hands, hands], title="Rock, paper, scissors")


def chicken() -> Game:
    """Correlation beats every Nash equilibrium, with welfare 10.5."""
    return _symmetric("Chicken", ["Swerve", "Dare"], [[6, 2], [7, 0]])


def prisoners_dilemma() -> Game:
    """Defecting is dominant, and worse for both."""
    return _symmetric("Prisoner's dilemma", ["Cooperate", "Defect"], [[3, 0], [5, 1]])


def battle_of_the_sexes() -> Game:
    """Both want to meet, at different places."""
    places = ["Opera", "Football"]
    return Game([np.diag([2, 1]), np.diag([1, 2])], _SIDES, [places, places], "Battle of the sexes")


def shapley() -> Game:
    """Play that has no external regret can cycle outside the correlated equilibria."""
    return _symmetric("Shapley's game", ["A", "B", "C"], [[0, 1, 0], [0, 0, 1], [1, 0, 0]])


def blotto(soldiers: int | Sequence[int] = 5, fields: int | Sequence[float] = 3) -> Game:
    """Two colonels split soldiers over fields; the larger force takes a field.

    Args:
        soldiers: The size of both armies, or of each.
        fields: How many fields there are, or the worth of each.
    """
    armies = [inputs.count("soldiers", s, least=0) for s in inputs.each("soldiers", soldiers, 2)]
    if inputs.finite("fields", fields).ndim:
        worth = inputs.finite("fields", fields, ndim=1)
    else:
        worth = np.ones(inputs.count("fields", fields, most=1000))
    walls = len(worth) - 1
    counts = [math.comb(army + walls, walls) for army in armies]
    require_memory(32 * counts[0] * counts[1] + 50 * sum(counts) * len(worth), "this game")
    rows, columns = (_splits(army, walls) for army in armies)
    matrix = np.zeros(counts)
    for field, value in enumerate(worth):
        matrix += value * np.sign(rows[:, field, None] - columns[:, field])
    labels = [["|".join(map(str, split)) for split in side.tolist()] for side in (rows, columns)]
    return Game.zero_sum(matrix, actions=labels, title="Colonel Blotto")


def _splits(army: int, walls: int) -> Ints:
    """Every way to split an army: soldiers and walls stand in a line, and walls part the fields."""
    if walls == 0:
        return np.array([[army]])
    line = army + walls
    wall_places = itertools.combinations(range(line), walls)
    return np.diff([(-1, *places, line) for places in wall_places]) - 1


def random(shape: Sequence[int] = (3, 3), seed: int | None = 0, zero_sum: bool = False) -> Game:
    """Independent payoffs, uniform on [0, 1).

    Args:
        shape: How many actions each player has.
        seed: Fixes the game; None draws a new one.
        zero_sum: Whether to subtract the players' mean payoff from every cell.
    """
    shape = [inputs.count("each entry of shape", n) for n in inputs.listed("shape", shape)]
    require_memory(16 * len(shape) * math.prod(map(float, shape)), "this game")
    if len(shape) > MOST_AXES:
        raise InputError(f"a table can have at most {MOST_AXES} players")
    table = np.random.default_rng(inputs.seed(seed)).random((len(shape), *shape))
    if not inputs.flag("zero_sum", zero_sum):
        return Game(table, title="Random game")
    if len(shape) == 2:
        return Game.zero_sum((table[0] - table[1]) / 2, title="Random zero-sum game")
    return Game(table - table.mean(axis=0), title="Random zero-sum game")
