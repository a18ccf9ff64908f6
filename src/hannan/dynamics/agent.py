"""A learner that is stepped by hand."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.reports import Printable, Report, Table, counted, number
from hannan.base.savable import Savable
from hannan.dynamics.solo import checked_bounds, outside, solo_bound, solo_match
from hannan.engine import loop, phases
from hannan.engine.match import DRAWN, MIXED
from hannan.games.stage import Stage
from hannan.learners.base import Learner
from hannan.learners.setting import Seen
from hannan.numerics.compiler import compiled
from hannan.numerics.kernel import run
from hannan.numerics.memory import WORD, address_of, floats_at, ints_at, part
from hannan.regret import definitions

_MOST_SWAPPED = 128  # actions, beyond which tracking every swap costs more than learning
_ROW, _PAYOFFS, _ACTION, _N, _LOW, _HIGH, _FRACTIONAL, _LEARNING, _PHASES = range(9)
_REFUSED, _FAILED = -1, -2
_FLOAT = np.dtype(np.float64)


@compiled
def _observe(control: Ints, values: Floats, is_payoff: bool, action: int, t: int) -> int:
    """Learn from round `t`, and return the next action. Bad values change nothing."""
    row, n, reals = control[_ROW], control[_N], floats_at(address_of(control), _PHASES)
    low, high, fractional = reals[_LOW], reals[_HIGH], False
    for value in values:
        if not low <= value <= high:
            return _REFUSED
        fractional |= low < value < high
    control[_FRACTIONAL] |= fractional
    payoffs, drawn = (
        floats_at(row + WORD * control[_PAYOFFS], n),
        ints_at(row + WORD * control[_ACTION], 1),
    )
    drawn[0] = action
    for i in range(len(values)):
        payoffs[i if len(values) == n else action] = (
            values[i] - high if is_payoff else low - values[i]
        )
    if loop.run_phases(part(control, _PHASES + 3, control[_LEARNING]), row, 0, 1, t):
        return _FAILED
    loop.run_phases(part(control, _PHASES, 3), row, 0, 1, t + 1)
    return drawn[0]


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
    """

    def __init__(
        self,
        learner: Learner,
        actions: Any,
        *,
        seed: int | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
        swap: bool | None = None,
    ) -> None:
        self.learner, self.bounds, self.seed = learner, checked_bounds(bounds), inputs.seed(seed)
        if isinstance(actions, numbers.Number):
            self.actions: Any = range(inputs.count("actions", actions))
        else:
            self.actions = tuple(inputs.listed("actions", actions))
        n, self._bandit = len(self.actions), learner.feedback == "bandit"
        require_memory(100.0 * n, "so many actions")
        if swap is None:
            own = learner.guarantee.regret if learner.guarantee else "external"
            swap = n <= _MOST_SWAPPED or own != "external"
        self._swap = inputs.flag("swap", swap) and not self._bandit
        self._span, self._shape = self.bounds[1] - self.bounds[0], () if self._bandit else (n,)
        mode, rows = DRAWN if self._bandit else MIXED, n if self._swap else 1
        match = solo_match(learner, Stage(None, np.array([n])), mode, self._span, rows, self.seed)
        self._match, self._strategy, self.rounds = match, match["strategies"][0, :n], 0
        match.open()
        self._phases = [match.drawing(), match.scoring(), *match.learning()]
        table = loop.phase_table(self._phases)
        places = (
            match.memory.ctypes.data,
            match.places["payoffs"].start,
            match.places["actions"].start,
        )
        self._control = np.array([*places, n, 0, 0, False, len(table) - 3, *table], np.int64)
        self._control.view(np.float64)[[_LOW, _HIGH]] = self.bounds
        self._draw()

    def _draw(self) -> None:
        run(*self._phases[0], self._match.memory, t=self.rounds + 1)
        self._action = int(self._match["actions"].view(np.int64)[0, 0])

    @property
    def strategy(self) -> Floats:
        """The distribution for this round."""
        return self._strategy.copy()

    def act(self) -> Any:
        """The action drawn for this round: its label, or its index. It is drawn only once."""
        return self.actions[self._action]

    def observe(
        self, loss: ArrayLike | None = None, *, payoff: ArrayLike | None = None, action: Any = None
    ) -> None:
        """Learn from this round, and move to the next.

        Args:
            loss: Every action's loss; for a bandit learner, the one loss of the action played.
            payoff: Likewise, if higher is better.
            action: The action played, if you drew it from `strategy` yourself.
        """
        values: Any = loss if payoff is None else payoff
        if type(values) is float and self._bandit and (loss is None or payoff is None):
            values = np.array((values,))
        elif not (
            type(values) is np.ndarray
            and values.dtype is _FLOAT
            and values.shape == self._shape != ()
            and values.flags.carray
            and (loss is None or payoff is None)
        ):
            values = self._cleaned(loss, payoff)
        played = self._action if action is None else self._index(action)
        drawn = _observe(self._control, values, loss is None, played, self.rounds + 1)
        if drawn == _REFUSED:
            i = ((values >= self.bounds[0]) & (values <= self.bounds[1])).argmin()
            name = ("payoff" if loss is None else "loss") + f"[{i}]" * (not self._bandit)
            raise outside(name, values[i], self.bounds)
        if drawn == _FAILED:
            raise self._phases[-1][0].error
        self._action = drawn
        self.rounds += 1

    def _cleaned(self, loss: Any, payoff: Any) -> Floats:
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

    def _index(self, action: Any) -> int:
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
        if kind != "external" and not self._swap:
            raise InputError(f"this agent does not track {kind} regret: start it with swap=True")
        run(*self._match.totaling(), self._match.memory)
        return float(self._match["scores"][0, index])

    @property
    def bound(self) -> float | None:
        """The value of the learner's guarantee now, or None if it has none for these losses."""
        if self.rounds == 0:
            return None if self.learner.guarantee is None else 0.0
        suffered = -self._match["scores"][0, phases.EARNED]
        best = self.rounds * self._span if self._bandit else suffered - self.regret()
        seen = Seen(self.rounds, best, binary=not self._control[_FRACTIONAL])
        basis = "realized" if self._bandit else "mixed"
        value = float(solo_bound(self.learner, len(self.actions), seen, self._span, basis))
        return None if np.isnan(value) else value

    def _parts(self) -> dict[str, Any]:
        """All that it has learned."""
        return {
            **self._match.parts(),
            "rounds": self.rounds,
            "fractional": int(self._control[_FRACTIONAL]),
        }

    def __setstate__(self, parts: dict[str, Any]) -> None:
        self._match.restore(parts)
        self.rounds, self._control[_FRACTIONAL] = parts["rounds"], parts["fractional"]
        self._draw()

    def __reduce__(self) -> Any:
        actions = len(self.actions) if isinstance(self.actions, range) else self.actions
        return restart, (self.learner, actions, self.seed, self.bounds, self._swap), self._parts()

    def _report(self) -> Report:
        likeliest = np.argsort(-self._strategy, kind="stable")[:12]
        rows = [[str(self.actions[i]), number(self._strategy[i])] for i in sorted(likeliest)]
        heading = f"{self.learner.spec} after {counted(self.rounds, 'round')}."
        return [heading, Table(["action", "probability"], rows, total=len(self.actions))]


def restart(learner: Learner, actions: Any, seed: int, bounds: Any, swap: bool) -> Agent:
    return Agent(learner, actions, seed=seed, bounds=bounds, swap=swap)
