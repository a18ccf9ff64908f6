"""One learner on a table of losses, or against an adversary."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.adversaries import Adversary
from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.dynamics.solo import checked_bounds, require_within, solo_bound, solo_match
from hannan.engine.loop import marks_between
from hannan.engine.match import DRAWN
from hannan.games.stage import Stage, Turn, payoffs_of, rules
from hannan.learners.base import Guarantee, Learner
from hannan.learners.python_object import as_player
from hannan.learners.setting import Seen
from hannan.numerics import streams
from hannan.numerics.memory import WIDTH, aligned, floats_at
from hannan.numerics.packs import load, store
from hannan.regret import definitions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_SHOWN_SWAPS = 2000  # actions, beyond which a summary leaves out the N² regrets


@rules
def read_losses(turn: Turn) -> None:
    # `ints` holds the table's address and its bytes per row, and `reals` the least loss allowed.
    payoffs = payoffs_of(turn, 0)
    losses = floats_at(turn.ints[0] + (turn.round - 1) * turn.ints[1], len(payoffs))
    for i in range(0, len(payoffs), WIDTH):
        store(payoffs, i, turn.reals[0] - load(losses, i))


def replay(
    learner: Learner | Any,
    losses: ArrayLike | Adversary,
    *,
    rounds: int | None = None,
    seed: int | None = None,
    bounds: tuple[float, float] = (0.0, 1.0),
    policies: ArrayLike | None = None,
) -> Replay:
    """Run a learner over a sequence of losses.

    Args:
        learner: A learner, or a plain object with `strategy` and `observe`.
        losses: A (T, N) table, or an adversary.
        rounds: How long to face an adversary, or how many of a table's rows to use.
        seed: Fixes the draws. If None, one is drawn and kept as `seed`.
        bounds: The least and greatest loss possible.
        policies: What each of M policies would play: (T, M) actions or (T, M, N) mixtures. The
            learner then chooses among the policies, and its regret is against them.
    """
    learner, (low, high), seed = as_player(learner), checked_bounds(bounds), inputs.seed(seed)
    rounds, advice = None if rounds is None else inputs.count("rounds", rounds), None
    if isinstance(losses, Adversary):
        if rounds is None or policies is not None or (low, high) != (0, 1):
            raise InputError("an adversary needs rounds=, and takes neither bounds nor policies")
        require_memory(24.0 * rounds * losses.actions, "the replay", "use fewer rounds")
        table, stage = (
            np.empty((rounds, losses.actions)),
            losses.stage(streams.keys(seed, 1, 3)[0, 2]),
        )
    else:
        table = _within(losses, rounds, (low, high))
        if policies is not None:
            advice = _advice(policies, *table.shape)
            table, original = aligned(*advice.shape[:2]), table
            np.clip(_policy_losses(advice, original), low, high, out=table)
        where = np.array([table.ctypes.data, 8 * table.shape[1]])
        stage = Stage(read_losses, np.array(table.shape[1:]), np.array([low]), where)

    match = solo_match(learner, stage, DRAWN, high - low, 1, seed)
    weights, actions = np.empty_like(table), np.empty(len(table), np.int64)
    kept = [("strategies", weights[None]), ("actions", actions[None, :, None])]
    if isinstance(losses, Adversary):
        kept.append(("payoffs", table[None]))
    match.play(len(table), after=[match.trail(name, array, writes=True) for name, array in kept])
    if isinstance(losses, Adversary):
        np.abs(table, out=table)
    if advice is None:
        return Replay(learner, seed, (low, high), table, weights, actions, weights, table)
    strategies = _mixed(advice, weights, original.shape[1])
    return Replay(learner, seed, (low, high), original, strategies, actions, weights, table)


def _within(losses: Any, rounds: int | None, bounds: tuple[float, float]) -> Floats:
    """A checked table that is ours to keep."""
    table = inputs.floats("losses", losses)
    if table.ndim != 2 or table.size == 0:
        raise InputError(f"losses must be a (rounds, actions) table, not shape {table.shape}")
    if rounds is not None and rounds > len(table):
        raise InputError(f"rounds is {rounds}, but the table has only {len(table)} rows")
    require_memory(16 * table[:rounds].size, "the replay", "use fewer rounds")
    table, given = aligned(*table[:rounds].shape), table
    table[:] = given[:rounds]
    require_within(table, bounds, "losses[{}, {}]".format)
    return table


def _advice(policies: Any, rounds: int, n: int) -> Any:
    advice = inputs.finite("policies", policies)
    if advice.ndim == 2 and len(advice) == rounds:
        if (advice != np.clip(advice.round(), 0, n - 1)).any():
            raise InputError(f"a (T, M) table of policies holds actions, from 0 to {n - 1}")
        return advice.astype(np.int64)
    if advice.ndim != 3 or advice.shape[::2] != (rounds, n):
        raise InputError(
            f"policies must be ({rounds}, M) or ({rounds}, M, {n}), not {advice.shape}"
        )
    if advice.min() < 0 or np.abs(advice.sum(-1) - 1).max() > 1e-6:
        raise InputError("each policy's mixture must be a distribution over the actions")
    return advice


def _policy_losses(advice: Any, losses: Floats) -> Floats:
    if advice.ndim == 2:
        return np.take_along_axis(losses, advice, axis=1)
    return np.einsum("tmn,tn->tm", advice, losses)


def _mixed(advice: Any, weights: Floats, n: int) -> Floats:
    if advice.ndim == 3:
        return np.einsum("tmn,tm->tn", advice, weights)
    cells = advice + n * np.arange(len(advice))[:, None]
    sums: Any = np.bincount(cells.ravel(), weights.ravel(), n * len(advice))
    return sums.reshape(-1, n)


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Printable):
    """What a learner did on a sequence of losses.

    Attributes:
        losses: (T, N): each action's loss.
        strategies: (T, N): row t was played before row t of `losses` was seen.
        choices: (T,): the action, or policy, that was drawn.
        weights: (T, M): the weight on each policy; without policies, the strategies.
    """

    learner: Learner
    seed: int
    bounds: tuple[float, float]
    losses: Floats
    strategies: Floats
    choices: Ints
    weights: Floats
    _faced: Floats

    def __post_init__(self) -> None:
        for array in self.losses, self.strategies, self.choices, self.weights:
            array.flags.writeable = False  # the regrets are computed from them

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
        advice = _advice(policies, *self.losses.shape)
        return self.loss - float(_policy_losses(advice, self.losses).sum(axis=0).min())

    def _regret(self, kind: str, weights: Floats) -> float:
        index, payoffs = definitions.kind_index(kind), self.bounds[0] - self._faced[: len(weights)]
        if kind == "external":
            return float(definitions.action_gains(weights, payoffs, total=True).max())
        blocks = definitions.deviation_rows(weights, payoffs)
        return float(definitions.regrets(blocks, weights.shape[1])[index])

    def _bounds(self, rounds: Any, best_loss: Any) -> Any:
        low, high = self.bounds
        binary = bool(((self._faced == low) | (self._faced == high)).all())
        seen = Seen(rounds, best_loss - low * rounds, binary)
        return solo_bound(self.learner, self.weights.shape[1], seen, high - low)

    def _history(self) -> tuple[str, Ints, Floats, Floats]:
        kind = self.learner.guarantee.regret if self.learner.guarantee else "external"
        marks = marks_between(0, len(self.losses))
        best = np.add.reduceat(self._faced, np.r_[0, marks[:-1]]).cumsum(axis=0).min(axis=1)
        regrets = np.array([self._regret(kind, self.weights[:t]) for t in marks])
        return kind, marks, regrets, self._bounds(marks, best) + 0 * best

    def to_frame(self) -> pd.DataFrame:
        """The learner's own kind of regret, and its bound, at log-spaced rounds."""
        import pandas as pd

        kind, marks, regrets, bounds = self._history()
        return pd.DataFrame({"round": marks, f"{kind}_regret": regrets, f"{kind}_bound": bounds})

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Regret under its bound. Saved if given a path."""
        from hannan.plots.convergence import Curve, convergence

        kind, marks, regrets, bounds = self._history()
        curve = Curve(kind, (regrets / marks)[None], (bounds / marks)[None])
        return convergence(self.learner.spec, marks, [curve], [], path)

    def _regrets(self) -> dict[str, float]:
        kinds = definitions.KINDS[: 3 if self.weights.shape[1] <= _MOST_SHOWN_SWAPS else 1]
        return {kind: self.regret(kind) for kind in kinds}

    def to_dict(self) -> dict[str, Any]:
        """The results by name, as `hannan replay --json` prints them."""
        return {
            "learner": self.learner.spec,
            "rounds": len(self.losses),
            **{name: getattr(self, name) for name in ("seed", "loss", "best_loss", "bound")},
            "regret": self._regrets(),
            "guarantee": self.guarantee and self.guarantee._asdict(),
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
