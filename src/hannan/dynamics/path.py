"""What was played when."""

from __future__ import annotations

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
        self._legs, self._sizes, self._title = legs, sizes, title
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
        frame = pd.concat(frames).sort_values("run", kind="stable") if frames[1:] else frames[0]
        return frame.reset_index(drop=True)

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

        every = -(-len(self.rounds) // MOST_ROUNDS)
        movers = []
        for k, name in enumerate(self._players[:MOST_PLAYERS]):
            means = [
                leg.game.mean_action(k, self._by_player(leg.strategies)[k]) for leg in self._legs
            ]
            numbers = [mean for mean in means if mean is not None]
            mean = _joined(numbers)[:, ::every] if len(numbers) == len(means) else None
            labels = self._legs[-1].game.action_labels(k)
            movers.append(Mover(name, labels, self.strategies[k][:, ::every], mean))
        return strategies_over_time(self._title, self.rounds[::every], movers, path)

    def to_dict(self) -> dict[str, object]:
        """The arrays by name, as `hannan play --json` prints them."""
        return {
            name: getattr(self, name) for name in ("rounds", "actions", "payoffs", "strategies")
        }

    def _report(self) -> Report:
        return [
            f"The path of {self._title}: {counted(len(self.rounds), 'round')} from "
            f"{self.rounds[0]:,} to {self.rounds[-1]:,}. It has actions, payoffs and strategies."
        ]


def no_path() -> InputError:
    return InputError("no round was recorded: give record= a stride that the rounds reach")
