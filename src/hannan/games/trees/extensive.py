"""What trees and auctions with private values have in common."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self, cast

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.reports import MOST_ROWS, Printable, Report, Table, number
from hannan.games.finite.table import Game
from hannan.games.kinds import AnyGame
from hannan.games.trees.form import Quotient, SequenceForm
from hannan.games.trees.reduction import reduced_table
from hannan.numerics.outliers import Span

Key = str | int | float
Actions = tuple[str, ...]

_DUST = 1e-7  # probabilities below this are not listed


class ExtensiveGame(AnyGame):
    """A game in which each player chooses an action at each of her information sets.

    Attributes:
        low: Each player's least payoff, or a bound on it.
        high: Each player's greatest payoff, or a bound on it.
        is_constant_sum: Whether there are two players whose payoffs add up to a constant.
    """

    kind = "tree"
    concepts = ("nash", "coarse")
    has_revenue = False
    set_name = "information set"  # as tables head it
    low: Floats
    high: Floats
    is_constant_sum: bool

    @property
    def information_sets(self) -> tuple[dict[Key, Actions], ...]:
        """For each player, the actions of each of her sets, in the order that play meets them.

        A set's key is its label if all of hers have different ones, and otherwise its number.
        """
        raise NotImplementedError

    @property
    def widths(self) -> tuple[Ints, ...]:
        """For each player, how many actions each of her sets has."""
        raise NotImplementedError

    @property
    def form(self) -> SequenceForm:
        """The sequence form, on which the game is solved, checked and played."""
        raise NotImplementedError

    @property
    def quotient(self) -> Quotient:
        """The form with its symmetries taken out, in which to look for an equilibrium."""
        raise NotImplementedError

    @property
    def ordinary_spans(self) -> Sequence[Span | None]:
        """For each player, the span of her ordinary payoffs, or None if she has no huge ones."""
        return [None] * len(self.players)

    def require_recall(self) -> None:
        """Refuse a game in which some player forgets."""

    def reach(self, by_move: Sequence[Floats]) -> tuple[Floats, ...]:
        """For each player, the probability that independent play comes to each of her sets."""
        raise NotImplementedError

    def revenue(self, by_move: Sequence[Floats]) -> float:
        """What the seller expects from bidders who play independently."""
        raise InputError("only an auction has revenue")

    def backward_induction(self) -> tuple[Floats, ...] | None:
        """Each player's moves in a subgame-perfect equilibrium, if nothing is hidden."""
        return None

    def first_guess(self) -> tuple[Floats, ...] | None:
        """Each player's moves near the equilibrium that people expect, if there is such a one."""
        return None

    def key_for(self, player: int, name: object) -> Key | None:
        """The key of the player's set that has this key, or one that is printed the same."""
        if name in self.information_sets[player]:
            return cast(Key, name)
        return self._keys_by_text[player].get(shown(name))

    @cached_property
    def _keys_by_text(self) -> tuple[dict[str, Key], ...]:
        """Keys as they are printed, unless two then look alike, and as JSON spells them."""
        found = []
        for sets in self.information_sets:
            printed = {shown(key): key for key in sets}
            spelled = {str(key): key for key in sets}
            found.append(printed | spelled if len(printed) == len(sets) else spelled)
        return tuple(found)

    def tabulate(self) -> Game:
        """The reduced table: an action for each way to choose at all the sets that one then meets.

        Its label lists the choices, set by set, with `*` where the player's own play never comes.
        """
        actions = [list(sets.values()) for sets in self.information_sets]
        payoffs, labels = reduced_table(self.form, actions)
        return Game(payoffs, self.players, labels, self.title)

    @cached_property
    def _places(self) -> tuple[dict[Key, slice], ...]:
        """For each player, where each set's moves are among all of hers."""
        places = []
        for sets, widths in zip(self.information_sets, self.widths, strict=True):
            ends = np.cumsum(widths)
            slices = map(slice, (ends - widths).tolist(), ends.tolist())
            places.append(dict(zip(sets, slices, strict=True)))
        return tuple(places)


def keys_of(labels: Sequence[Key], numbers: Sequence[int]) -> Sequence[Key]:
    distinct = set(labels)
    return labels if len(distinct) == len(labels) and "" not in distinct else numbers


def shown(key: object) -> str:
    if isinstance(key, tuple) and key:
        return " ".join(map(str, key))
    return f"{key:.12g}" if isinstance(key, float) else str(key)


def mixture_text(actions: Actions, probabilities: Floats) -> str:
    """The actions that are played, likeliest first."""
    order = np.argsort(-probabilities.round(9), kind="stable")
    played = [i for i in order if probabilities[i] > _DUST]
    if len(played) == 1:
        return actions[played[0]]
    return ", ".join(f"{actions[i]} {number(probabilities[i])}" for i in played)


class Strategy(Printable, Mapping[Key, Floats]):
    """One player's way to play: a read-only dict from her sets to their actions' probabilities.

    In a run, each array has a row for each run.

    Attributes:
        moves: All those probabilities, end to end.
    """

    def __init__(self, game: ExtensiveGame, player: int, moves: Floats) -> None:
        self.game, self.player = game, player
        self.moves = moves.view()
        self.moves.flags.writeable = False

    def __getitem__(self, name: object) -> Floats:
        key = self.game.key_for(self.player, name)
        if key is None:
            raise KeyError(name)
        return self.moves[..., self.game._places[self.player][key]].copy()

    def __iter__(self) -> Iterator[Key]:
        return iter(self.game.information_sets[self.player])

    def __len__(self) -> int:
        return len(self.game.widths[self.player])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping) or self.keys() != other.keys():
            return False
        return all(np.array_equal(mixture, other[key]) for key, mixture in self.items())

    def of_run(self, run: int) -> Strategy:
        """The strategy in one run, counted from 0."""
        rows = np.atleast_2d(self.moves)
        return Strategy(self.game, self.player, rows[inputs.count("run", run, 0, len(rows) - 1)])

    def __deepcopy__(self, _: object) -> Self:
        return self

    def _report(self) -> Report:
        rows = []
        sets = self.game.information_sets[self.player].items()
        for (key, actions), _ in zip(sets, range(MOST_ROWS), strict=False):
            mean = self[key].reshape(-1, len(actions)).mean(axis=0)
            rows.append([shown(key), mixture_text(actions, mean)])
        return [Table([self.game.set_name, "plays"], rows, labeled=2, total=len(self))]
