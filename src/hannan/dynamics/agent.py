"""A learner that is stepped by hand."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.base.savable import Savable
from hannan.dynamics.solo import UNIT_BOUNDS, checked_bounds, outside, solo_bound, solo_plan
from hannan.engine import stepping
from hannan.engine.match import Match
from hannan.engine.plan import EXPECTED, SAMPLED, Plan
from hannan.engine.snapshot import Snapshot, restore_snapshot, snapshot_of
from hannan.games.stage import Stage
from hannan.learners.contract.bounds import Seen
from hannan.learners.contract.learner import Learner
from hannan.regret import definitions

_MOST_SWAPPED = 128  # actions, beyond which tracking every swap costs more than learning
_FLOAT = np.dtype(np.float64)


class AgentSnapshot(TypedDict):
    """All that an agent has learned.

    Attributes:
        asked: How many times `act` has been called in this round.
        overdue: How many calls of `act` in earlier rounds have had no `observe`.
    """

    match: Snapshot
    fractional: bool
    asked: int
    overdue: int


class Agent(Printable, Savable):
    """A learner in progress. Make one with `learner.start`.

    Args:
        learner: How it learns.
        actions: How many actions there are, or their labels.
        seed: Fixes its draws. If None, one is drawn and kept as `seed`.
        bounds: The least and greatest loss, or payoff, that it may be given.
        swap: Whether to track internal and swap regret, which takes N² a round. By default it
            does for up to 128 actions, and for learners that keep those regrets low.

    Attributes:
        rounds: How many rounds it has observed.
        swap: Whether it tracks internal and swap regret.
    """

    def __init__(
        self,
        learner: Learner,
        actions: int | Sequence[object],
        *,
        seed: int | None = None,
        bounds: tuple[float, float] = UNIT_BOUNDS,
        swap: bool | None = None,
    ) -> None:
        self.learner, self.bounds, self.seed = learner, checked_bounds(bounds), inputs.seed(seed)
        self.actions = _labels(learner, actions)
        n, self._bandit, self._draws = (
            len(self.actions),
            learner.feedback == "bandit",
            learner.draws,
        )
        require_memory(100.0 * n, "so many actions")
        self.swap = _tracks_swaps(learner, n, swap)
        self._span, self._shape = self.bounds[1] - self.bounds[0], () if self._bandit else (n,)
        self._match = Match(solo_plan_of(learner, n, self._span, self.swap), 1, self.seed)
        self._match.open()
        self._stepper = stepping.Stepper(self._match, self.bounds)
        self._strategy, self.rounds = self._match["strategies"][0, :n], 0
        self._drawn = self._stepper.draw(1)
        self._asked = self._overdue = 0

    def state(self) -> dict[str, Floats]:
        """What its learner has learned: copies of its arrays, by name."""
        return {name: np.array(array[0]) for name, array in self._match.state_of(0).items()}

    @property
    def strategy(self) -> Floats:
        """The distribution for this round."""
        return self._strategy.copy()

    def act(self) -> Any:
        """The action drawn for this round: its label, or its index. It is drawn only once."""
        self._asked += 1
        return self.actions[self._drawn]

    def observe(
        self,
        loss: ArrayLike | None = None,
        *,
        payoff: ArrayLike | None = None,
        action: object = None,
    ) -> None:
        """Learn from this round, and move to the next.

        Args:
            loss: Every action's loss; for a bandit learner, the one loss of the action played.
            payoff: Likewise, if higher is better.
            action: The action played. A learner that learns from its draws needs it, unless
                each `observe` follows one `act`.
        """
        given = loss if payoff is None else payoff
        just_one = loss is None or payoff is None
        if just_one and self._bandit and type(given) is float:
            values = np.array((given,))
        elif just_one and type(given) is np.ndarray and self._is_clean(given):
            values = given
        else:
            values = self._cleaned(loss, payoff)
        if action is None and self._draws and (self._overdue or not self._asked):
            raise self._action_in_doubt()
        played = self._drawn if action is None else self._index(action)
        drawn = stepping.step(self._stepper.control, values, loss is None, played, self.rounds + 1)
        if drawn == stepping.OUT_OF_BOUNDS:
            raise self._out_of_bounds("payoff" if loss is None else "loss", values)
        if drawn == stepping.FAILED:
            raise self._stepper.error
        self._drawn = drawn
        self.rounds += 1
        self._asked, self._overdue = 0, max(0, self._overdue + self._asked - 1)

    def _is_clean(self, values: np.ndarray) -> bool:
        fits = values.shape == self._shape and not self._bandit
        return fits and values.dtype is _FLOAT and values.flags.carray

    def _action_in_doubt(self) -> InputError:
        doubt = (
            "an earlier call of act() has had no feedback"
            if self._overdue
            else "act() was not called"
        )
        return InputError(
            f"{self.learner.spec} learns from the action played, but {doubt}: "
            "call act() once for each observe, or give action="
        )

    def _out_of_bounds(self, name: str, values: Floats) -> InputError:
        i = ((values >= self.bounds[0]) & (values <= self.bounds[1])).argmin()
        return outside(name if self._bandit else f"{name}[{i}]", values[i], self.bounds)

    def _cleaned(self, loss: object, payoff: object) -> Floats:
        if (loss is None) == (payoff is None):
            raise InputError("observe takes either loss= or payoff=")
        name, given = ("payoff", payoff) if loss is None else ("loss", loss)
        given = inputs.by_label(name, given, self.actions)
        if (values := inputs.floats(name, given)).shape != self._shape:
            wanted = f"{len(self.actions)} numbers, one for each action"
            if self._bandit:
                wanted = "one number, that of the action played"
            raise InputError(
                f"for {self.learner.spec}, {name} is {wanted}, not shape {values.shape}"
            )
        return np.array(values, ndmin=1)

    def _index(self, action: object) -> int:
        if (isinstance(action, np.ndarray) and action.ndim) or action not in self.actions:
            raise InputError(f"{brief(action)} is not one of the agent's actions")
        if not self._strategy[index := self.actions.index(action)] > 0:
            raise InputError(f"the strategy gave the action {brief(action)} no probability")
        return index

    def regret(self, kind: str = "external") -> float:
        """The cumulative regret of its mixed strategies: "external", "internal" or "swap"."""
        index = definitions.kind_index(kind)
        if self._bandit:
            raise InputError(
                "a bandit agent never sees what other actions pay: replay measures that"
            )
        if kind != "external" and not self.swap:
            raise InputError(f"this agent does not track {kind} regret: start it with swap=True")
        self._match.update_tally()
        return float(self._match["regrets"][0, index])

    @property
    def bound(self) -> float | None:
        """The value of the learner's guarantee now, or None if it has none for these losses."""
        if self.rounds == 0:
            return None if self.learner.guarantee is None else 0.0
        suffered = -self._match["earned"][0, 0]
        best = self.rounds * self._span if self._bandit else suffered - self.regret()
        seen = Seen(self.rounds, best, binary=not self._stepper.fractional)
        basis = "realized" if self._bandit else "mixed"
        value = float(solo_bound(self.learner, len(self.actions), seen, self._span, basis))
        return None if np.isnan(value) else value

    def snapshot(self) -> AgentSnapshot:
        """All that it has learned, as plain values and arrays by name. Saving uses it."""
        self._match.rounds = self.rounds
        self._match.update_tally()
        return AgentSnapshot(
            match=snapshot_of(self._match),
            fractional=self._stepper.fractional,
            overdue=self._overdue,
            asked=self._asked,
        )

    def restore(self, saved: AgentSnapshot) -> None:
        """Take up the `snapshot` of an agent that was started alike. Loading uses it."""
        restore_snapshot(self._match, saved["match"])
        self.rounds, self._stepper.fractional = self._match.rounds, saved["fractional"]
        self._overdue, self._asked = saved["overdue"], saved["asked"]
        self._drawn = self._stepper.draw(self.rounds + 1)

    __setstate__ = restore

    def arguments(self) -> tuple[int | Sequence[object], int, tuple[float, float], bool]:
        """What it was started with: `actions`, `seed`, `bounds` and `swap`."""
        actions = len(self.actions) if isinstance(self.actions, range) else self.actions
        return actions, self.seed, self.bounds, self.swap

    def __reduce__(self) -> tuple[object, ...]:
        return restart, (self.learner, *self.arguments()), self.snapshot()

    def _report(self) -> Report:
        likeliest = np.argsort(-self._strategy, kind="stable")[:12]
        rows = [[str(self.actions[i]), number(self._strategy[i])] for i in sorted(likeliest)]
        heading = f"{self.learner.spec} after {counted(self.rounds, 'round')}."
        return [heading, Table(["action", "probability"], rows, total=len(self.actions))]


def restart(
    learner: Learner,
    actions: int | Sequence[object],
    seed: int,
    bounds: tuple[float, float],
    swap: bool,
) -> Agent:
    """An agent with the `arguments` of an earlier one, whose labels need no checking."""
    n = actions if isinstance(actions, int) else len(actions)
    agent = Agent(learner, n, seed=seed, bounds=bounds, swap=swap)
    if not isinstance(actions, int):
        agent.actions = tuple(actions)
    return agent


def solo_plan_of(learner: Learner, n: int, span: float, swap: bool) -> Plan:
    """An agent's plan. It scores its mixtures, but a bandit never sees what they would pay."""
    feedback = SAMPLED if learner.feedback == "bandit" else EXPECTED
    return solo_plan(learner, Stage(None, np.array([n])), feedback, span, n if swap else 1)


def _labels(learner: Learner, actions: object) -> Sequence[object]:
    if isinstance(actions, numbers.Number):
        return range(inputs.count("actions", actions))
    labels = tuple(inputs.listed("actions", actions))
    if learner.continuous and all(map(_is_interval, labels)):
        raise InputError(
            f"{brief(actions)} looks like a box, but an agent chooses among finitely many actions: "
            "give their number or their names, or seat the learner in a ContinuousGame"
        )
    return labels


def _is_interval(label: object) -> bool:
    if not isinstance(label, tuple | list | np.ndarray) or len(label) != 2:
        return False
    return all(np.asarray(end).dtype.kind in "iuf" for end in label)


def _tracks_swaps(learner: Learner, n: int, swap: object) -> bool:
    bandit = learner.feedback == "bandit"
    if swap is None:
        keeps_them_low = learner.guarantee is not None and learner.guarantee.regret != "external"
        return not bandit and (n <= _MOST_SWAPPED or keeps_them_low)
    if inputs.flag("swap", swap) and bandit:
        raise InputError("a bandit agent never sees what other actions pay: leave swap out")
    return bool(swap)
