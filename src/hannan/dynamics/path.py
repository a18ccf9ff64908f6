"""What was played when."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, counted
from hannan.games.kinds import AnyGame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_BYTES_PER_ROW = 120.0  # of a frame


class Leg(NamedTuple):
    """The part of a path that one stretch of play recorded. `Path` has the shapes.

    Attributes:
        game: The game that was played.
        strategies: The players' strategies, end to end.
    """

    game: AnyGame
    rounds: Ints
    actions: np.ndarray | None
    payoffs: Floats
    strategies: Floats

    def fits(self, runs: int, sizes: Sequence[int]) -> bool:
        """Whether its arrays have the shapes that such a play records."""
        kept = runs, len(self.rounds)
        by_player, by_entry = (*kept, len(sizes)), (*kept, sum(sizes))
        if self.actions is not None and self.actions.shape not in (by_player, by_entry):
            return False
        return self.payoffs.shape == by_player and self.strategies.shape == by_entry

    def after(self, round: int) -> Leg:
        first = int(np.searchsorted(self.rounds, round, side="right"))
        actions = None if self.actions is None else self.actions[:, first:]
        payoffs, strategies = self.payoffs[:, first:], self.strategies[:, first:]
        return Leg(self.game, self.rounds[first:], actions, payoffs, strategies)


def _joined(parts: Sequence[np.ndarray], axis: int = 1) -> np.ndarray:
    array = parts[0].view() if len(parts) == 1 else np.concatenate(parts, axis)
    array.flags.writeable = False  # later runs share the legs
    return array


class Path(Printable):
    """The rounds that `record=` kept. Its arrays are read-only.

    After a run has stopped as stable, its payoffs and strategies are NaN and its actions are -1.

    Attributes:
        rounds: (n,): the numbers of the rounds, from 1.
    """

    def __init__(self, legs: Sequence[Leg], sizes: Sequence[int], title: str) -> None:
        self._legs = legs
        self._sizes = sizes
        self._title = title
        self._players = legs[0].game.players
        self.rounds: Ints = _joined([leg.rounds for leg in legs], axis=0)

    @cached_property
    def actions(self) -> np.ndarray | None:
        """(runs, n, K): the indices of the actions drawn, or the profiles of a continuous game.

        It is None with expected feedback, which draws nothing.
        """
        drawn = [leg.actions for leg in self._legs if leg.actions is not None]
        return _joined(drawn) if drawn else None

    @cached_property
    def payoffs(self) -> Floats:
        """(runs, n, K): what each player earned in the round."""
        return _joined([leg.payoffs for leg in self._legs])

    @cached_property
    def strategies(self) -> tuple[Floats, ...]:
        """For each player, (runs, n, actions): what her action was drawn from, or her point."""
        return tuple(self._by_player(_joined([leg.strategies for leg in self._legs])))

    def _by_player(self, strategies: Floats) -> list[Floats]:
        return np.split(strategies, np.cumsum(self._sizes)[:-1], axis=-1)

    def to_frame(self, strategies: bool = False) -> pd.DataFrame:
        """A row for each run, round and player, with her action and payoff.

        Actions that are numbers, such as prices, stay numbers. With `strategies`, there is
        instead a row for each action, with its probability.
        """
        import pandas as pd

        by_action = inputs.flag("strategies", strategies)
        width = sum(self._sizes) if by_action else len(self._sizes)
        rows = float(len(self._legs[0].payoffs)) * len(self.rounds) * width
        require_memory(_BYTES_PER_ROW * rows, "the frame", "record fewer rounds, or use the arrays")
        frames = [self._frame(leg, by_action) for leg in self._legs]
        # A leg in which every run had stopped has no rows, and would change the columns' types.
        filled = [frame for frame in frames if len(frame)] or frames[:1]
        if len(filled) == 1:
            return filled[0]
        return pd.concat(filled).sort_values("run", kind="stable", ignore_index=True)

    def _frame(self, leg: Leg, by_action: bool) -> pd.DataFrame:
        import pandas as pd

        players = np.array(self._players, object)
        if by_action:
            own = {
                "player": players.repeat(self._sizes),
                **leg.game.strategy_columns(leg.strategies),
            }
        else:
            own = {"player": players, **leg.game.action_columns(leg.actions), "payoff": leg.payoffs}
        runs = np.arange(len(leg.payoffs))[:, None, None]
        columns = {"run": runs, "round": leg.rounds[:, None], **own}
        shape = len(runs), len(leg.rounds), len(own["player"])
        played = np.broadcast_to(~np.isnan(leg.payoffs[..., :1]), shape)
        return pd.DataFrame(
            {name: np.broadcast_to(x, shape)[played] for name, x in columns.items()}
        )

    def plot(self, path: PathName | None = None) -> Figure:
        """The strategies over time, with a band over runs. Saved if given a path."""
        from hannan.plots.paths import MOST_PLAYERS, MOST_ROUNDS, Mover, strategies_over_time

        every = math.ceil(len(self.rounds) / MOST_ROUNDS)
        movers = []
        for k, name in enumerate(self._players[:MOST_PLAYERS]):
            labels = self._legs[-1].game.action_labels(k)
            means = self._mean_actions(k)
            shown = None if means is None else means[:, ::every]
            movers.append(Mover(name, labels, self.strategies[k][:, ::every], shown))
        return strategies_over_time(self._title, self.rounds[::every], movers, path)

    def _mean_actions(self, player: int) -> Floats | None:
        """(runs, n), if her actions are numbers in every game that was played."""
        means = []
        for leg in self._legs:
            mean = leg.game.mean_action(player, self._by_player(leg.strategies)[player])
            if mean is None:
                return None
            means.append(mean)
        return _joined(means)

    def to_dict(self) -> dict[str, object]:
        """The arrays by name, as `hannan play --json` prints them."""
        return {
            "rounds": self.rounds,
            "actions": self.actions,
            "payoffs": self.payoffs,
            "strategies": self.strategies,
        }

    def _report(self) -> Report:
        return [
            f"The path of {self._title}: {counted(len(self.rounds), 'round')} from "
            f"{self.rounds[0]:,} to {self.rounds[-1]:,}. It has actions, payoffs and strategies."
        ]


def no_path() -> InputError:
    return InputError("no round was recorded: give record= a stride that the rounds reach")
