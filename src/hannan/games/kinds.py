"""What every game has, and the kinds of game.

A verb never tests a game's class. It looks `game.kind` up in one table of its own, and otherwise
asks the game what it offers.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

import hannan
from hannan.base import inputs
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

    def tabulate(self) -> hannan.Game:
        """The same game as a table."""
        raise InputError(f"a {self.kind} game has no table")

    def write(self, path: str | os.PathLike[str], *, layout: str | None = None) -> None:
        """Write the game in the format that the extension names; see `read_game`."""
        hannan.write_game(self, path, layout=layout)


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
