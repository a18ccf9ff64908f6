"""What a learner did on a sequence of losses."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.dynamics.policies import checked_policies, policy_losses
from hannan.dynamics.solo import solo_bound
from hannan.engine.history import marks_between
from hannan.engine.script import draws_from
from hannan.learners.contract.bounds import Guarantee, Seen
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.schedule import Amount
from hannan.regret import definitions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_SHOWN_SWAPS = 2000  # actions, beyond which a summary leaves out the N² regrets


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Printable):
    """What a learner did on a sequence of losses.

    Attributes:
        losses: (T, N): each action's loss.
        strategies: (T, N): row t was played before row t of `losses` was seen.
        weights: (T, M): the weight on each policy; without policies, the strategies.
    """

    learner: Learner
    seed: int
    bounds: tuple[float, float]
    losses: Floats
    strategies: Floats
    weights: Floats
    _faced: Floats

    def __post_init__(self) -> None:
        for array in self.losses, self.strategies, self.weights:
            array.flags.writeable = False  # the regrets are computed from them

    @cached_property
    def choices(self) -> Ints:
        """(T,): the action, or policy, that was drawn."""
        drawn = draws_from(self.weights, self.seed)
        drawn.flags.writeable = False
        return drawn

    @property
    def loss(self) -> float:
        """The total loss of the mixed strategies."""
        return float(np.einsum("tn,tn->", self.weights, self._faced))

    @property
    def best_loss(self) -> float:
        """The total loss of the best fixed action, or policy."""
        return float(self._faced.sum(axis=0).min())

    @property
    def guarantee(self) -> Guarantee | None:
        """What `bound` promises, or None if no bound is claimed for these losses."""
        own = self.learner.guarantee
        return None if own is None or self.bound is None else own.on("mixed")

    @cached_property
    def bound(self) -> float | None:
        """The bound on the learner's own kind of regret, or None."""
        value = float(self._bounds(len(self.losses), self.best_loss))
        return None if np.isnan(value) else value

    def regret(self, kind: str = "external", *, realized: bool = False) -> float:
        """The "external", "internal" or "swap" regret of the strategies, or of the draws."""
        weights = self.weights
        if inputs.flag("realized", realized):
            weights = (self.choices[:, None] == np.arange(weights.shape[1])).astype(float)
        return self._regret(kind, weights)

    def regret_against(self, policies: ArrayLike) -> float:
        """The regret against the best of some policies, given as for `replay`."""
        advice = checked_policies(policies, *self.losses.shape)
        return self.loss - float(policy_losses(advice, self.losses).sum(axis=0).min())

    def _regret(self, kind: str, weights: Floats) -> float:
        index, payoffs = definitions.kind_index(kind), self.bounds[0] - self._faced[: len(weights)]
        if kind == "external":
            return float(definitions.action_gains(weights, payoffs, total=True).max())
        blocks = definitions.deviation_rows(weights, payoffs)
        return float(definitions.regrets(blocks, weights.shape[1])[index])

    def _bounds(self, rounds: Amount, best_loss: Amount) -> Amount:
        low, high = self.bounds
        binary = bool(((self._faced == low) | (self._faced == high)).all())
        seen = Seen(rounds, best_loss - low * rounds, binary)
        return solo_bound(self.learner, self.weights.shape[1], seen, high - low)

    def _history(self) -> tuple[str, Ints, Floats, Floats]:
        kind = self.learner.guarantee.regret if self.learner.guarantee else "external"
        marks = marks_between(0, len(self.losses))
        best = np.add.reduceat(self._faced, np.r_[0, marks[:-1]]).cumsum(axis=0).min(axis=1)
        regrets = np.array([self._regret(kind, self.weights[:t]) for t in marks])
        return (
            kind,
            marks,
            regrets,
            np.broadcast_to(self._bounds(marks.astype(float), best), best.shape),
        )

    def to_frame(self) -> pd.DataFrame:
        """The learner's own kind of regret, and its bound, at log-spaced rounds."""
        import pandas as pd

        kind, marks, regrets, bounds = self._history()
        return pd.DataFrame({"round": marks, f"{kind}_regret": regrets, f"{kind}_bound": bounds})

    def plot(self, path: PathName | None = None) -> Figure:
        """Regret under its bound. Saved if given a path."""
        from hannan.plots.convergence import Curve, convergence

        kind, marks, regrets, bounds = self._history()
        curve = Curve(kind, (regrets / marks)[None], (bounds / marks)[None])
        return convergence(self.learner.spec, marks, [curve], [], path)

    def _regrets(self) -> dict[str, float]:
        kinds = definitions.KINDS[: 3 if self.weights.shape[1] <= _MOST_SHOWN_SWAPS else 1]
        return {kind: self.regret(kind) for kind in kinds}

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan replay --json` prints them."""
        return {
            "learner": self.learner.spec,
            "rounds": len(self.losses),
            **{name: getattr(self, name) for name in ("seed", "loss", "best_loss", "bound")},
            "regret": self._regrets(),
            "guarantee": self.guarantee._asdict() if self.guarantee else None,
        }

    def _report(self) -> Report:
        rounds, n = self.weights.shape
        rows = [[kind, number(x), number(x / rounds)] for kind, x in self._regrets().items()]
        claim = "No bound is claimed."
        if self.bound is not None:
            claim = f"Bound on {self.guarantee}: {number(self.bound)}."
        return [
            f"{self.learner.spec} on {counted(rounds, 'round')} of {counted(n, 'choice')}, seed "
            f"{self.seed}. It lost {number(self.loss)}, and the best fixed choice "
            f"{number(self.best_loss)}.",
            Table(["regret", "total", "per round"], rows),
            claim,
        ]
