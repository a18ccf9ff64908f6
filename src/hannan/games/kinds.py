"""What every game has, and the kinds of game.

A verb never tests a game's class. It looks `game.kind` up in one table of its own, and otherwise
asks the game what it offers.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

import hannan
from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Printable


class Recipe(NamedTuple):
    """The public function and the arguments that make a game again."""

    maker: str
    arguments: dict[str, object]


class AnyGame(Printable):
    """A game of any kind.

    Attributes:
        kind: Such as "table", "continuous" or "tree": the key to its solver, check and run.
        concepts: The kinds of equilibrium that `solve` offers for it.
        players: The players' names.
        title: The game's name.
        reading: What a table in a file was taken for, if the game came from one.
        recipe: How to make it again, if a built-in function made it.
    """

    kind: ClassVar[str]
    concepts: ClassVar[tuple[str, ...]]
    players: tuple[str, ...]
    title: str
    reading: str = ""
    recipe: Recipe | None = None

    @property
    def heading(self) -> str:
        """The game in a few words."""
        raise NotImplementedError

    def to_recipe(self) -> Recipe:
        """How to make the game again from plain values, which is how it is saved."""
        if self.recipe is None:
            raise InputError(f"{self.heading} cannot be saved: use game.tabulate()")
        return self.recipe

    def action_labels(self, player: int) -> tuple[str, ...] | None:
        """The labels of a player's actions, if she has a list of them."""
        return None

    def mean_action(self, player: int, strategies: Floats) -> Floats | None:
        """The mean of each of a player's strategies, if her actions are numbers such as prices."""
        return None

    def action_columns(self, actions: np.ndarray | None) -> dict[str, np.ndarray]:
        """The (..., K) columns of a frame that show recorded actions."""
        return {}

    def strategy_columns(self, strategies: Floats) -> dict[str, np.ndarray]:
        """Likewise for strategies, with an entry for each of theirs."""
        raise InputError(f"a {self.kind} game has no probabilities to list: leave strategies out")

    def same_as(self, other: AnyGame) -> bool:
        """Whether another game is made by the same recipe."""
        return self is other or same_values(self.to_recipe(), other.to_recipe())

    def tabulate(self) -> hannan.Game:
        """The same game as a table."""
        raise InputError(f"a {self.kind} game has no table")

    def write(self, path: str | os.PathLike[str], *, layout: str | None = None) -> None:
        """Write the game in the format that the extension names; see `read_game`."""
        hannan.write_game(self, path, layout=layout)


def offered(table: Mapping[str, str], kind: str, verb: str) -> str:
    """A verb's entry for a kind of game."""
    if kind not in table:
        raise InputError(f"{verb} is not offered for a {kind} game")
    return table[kind]


def same_values(first: object, second: object) -> bool:
    """Whether two nests of games, dicts, lists and arrays are equal."""
    if isinstance(first, AnyGame):
        return isinstance(second, AnyGame) and first.same_as(second)
    if isinstance(first, dict) and isinstance(second, dict):
        if first.keys() != second.keys():
            return False
        return all(same_values(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(same_values, first, second))
    return np.array_equal(np.asarray(first), np.asarray(second))


Made = TypeVar("Made", bound=AnyGame)


def made_by(maker: str, made: Made, **arguments: object) -> Made:
    """Note a game's recipe, so that it can be saved."""
    kept = {name: x.copy() if isinstance(x, np.ndarray) else x for name, x in arguments.items()}
    made.recipe = Recipe(maker, kept)
    return made


def player_names(players: Iterable[object] | None, count: int) -> tuple[str, ...]:
    if players is None:
        return tuple(f"Player {k + 1}" for k in range(count))
    return inputs.labels("players", players, count)
