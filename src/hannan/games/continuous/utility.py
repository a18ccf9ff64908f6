"""A user's utility and gradient, plain or compiled, with every answer checked."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from functools import cached_property

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.games.continuous.differences import ProfileFunction, own_slopes
from hannan.games.continuous.region import Region
from hannan.games.stage import BOARD, Stage, Turn, rules
from hannan.numerics.kernel import Callback, Kernel, compile_error, words_at
from hannan.numerics.memory import WORD

UserFunction = Callable[[Floats], ArrayLike]

_FAILURES = (ArithmeticError, IndexError, TypeError, ValueError, NumbaError)
_SLICE_SECONDS = 0.02
_WORTH_COMPILING = 200_000  # calls of a compiled utility, after which the loop is compiled too
_NOISE = 1e-12  # two answers that differ by more than this share are not merely rounded apart
_NOISY_DRAWS = 256  # that are averaged for one payoff


class OutOfTime(Exception):
    """A game was evaluated after its deadline."""


class Utility:
    """Calls the user's functions, and names the point where one fails.

    Attributes:
        owner: The player to whom each coordinate belongs.
        deadline: When calls start to raise `OutOfTime`, on the clock of `time.monotonic`.
        is_noisy: Whether the payoffs at one profile vary, which is allowed only with a gradient.
    """

    def __init__(
        self, utility: UserFunction, gradient: UserFunction | None, region: Region, owner: Ints
    ) -> None:
        if not callable(utility) or not (gradient is None or callable(gradient)):
            raise InputError("utility and gradient must be functions of the profile x")
        self.utility, self.gradient = utility, gradient
        self.region, self.owner = region, owner
        self.players = int(owner[-1]) + 1
        self.deadline = math.inf
        self._calls = 0
        self._slice_size = 1

        here = self.value(region.middle)
        if gradient is not None:
            self._slope(region.middle, here)
        probes = [region.middle, *region.scatter(12, np.random.default_rng(0))]
        self.is_noisy = gradient is not None and any(map(self._varies, probes))
        for probe in probes:
            self.check_for_noise(probe)

    def __reduce__(self) -> tuple[object, ...]:
        return Utility, (self.utility, self.gradient, self.region, self.owner)

    def until(self, deadline: float) -> Utility:
        hurried = object.__new__(Utility)
        vars(hurried).update(vars(self), deadline=deadline)
        return hurried

    def value(self, x: Floats) -> Floats:
        """(K,): the payoffs at a profile."""
        self._check_clock()
        try:
            return _checked_call("utility", self.utility, x, self.players)
        except InputError as error:
            if not self._fails_only_at_bound(x):
                raise
            cure = "If it has a pole at a bound, move the bound inward a little, as from 0 to 1e-9"
            raise InputError(f"{error}. {cure}") from error.__cause__

    def _fails_only_at_bound(self, x: Floats) -> bool:
        margin = 1e-9 * self.region.units
        inside = Region(self.region.low + margin, self.region.high - margin).clip(x)
        if (inside == x).all():
            return False
        try:
            _checked_call("utility", self.utility, inside, self.players)
        except InputError:
            return False
        return True

    def values(self, profiles: Floats) -> Floats:
        """(batch, K). Answers are checked together; if one is wrong, single calls explain it."""
        self._calls += len(profiles)
        is_long = self._compiles(self.utility) and self._calls > _WORTH_COMPILING
        tabulate = self._compiled_values if is_long else self._plain_values
        with contextlib.suppress(*_FAILURES), np.errstate(all="ignore"):
            answers = tabulate(profiles.copy())
            is_real = answers.dtype.kind in "biuf" and np.isfinite(answers).all()
            if is_real and answers.shape[1:] == (self.players,):
                return np.asarray(answers, np.float64)
        return np.array([self.value(x) for x in profiles]).reshape(-1, self.players)

    def _plain_values(self, profiles: Floats) -> Floats:
        answers = []
        for x in profiles:
            self._check_clock()
            answers.append(np.array(self.utility(x), ndmin=1))
        return np.array(answers)

    def _compiled_values(self, profiles: Floats) -> Floats:
        """In short slices, since Ctrl-C is heard only between them."""
        slices, done = [], 0
        while done < len(profiles):
            rows = profiles[done : done + self._slice_size]
            began = time.monotonic()
            slices.append(_tabulate(self._compiled_utility, rows, self.players))
            done += len(rows)
            if time.monotonic() - began > _SLICE_SECONDS:
                self._slice_size = max(1, len(rows) // 2)
            elif len(rows) == self._slice_size:
                self._slice_size *= 2
        return np.concatenate(slices)

    def slopes(self, profiles: Floats) -> Floats:
        """(batch, coordinates): each player's gradient in her own action."""
        return np.array([self._slope(x, self.value(x)) for x in profiles])

    def _slope(self, x: Floats, here: Floats) -> Floats:
        if self.gradient is not None:
            return _checked_call("gradient", self.gradient, x, len(x))
        return own_slopes(self.value, x, here, *self.region, self.owner)

    def _check_clock(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def repeated(self, x: Floats) -> Floats:
        """Copies of a profile, enough of them to average out any noise."""
        return np.repeat(x[None], _NOISY_DRAWS if self.is_noisy else 1, axis=0)

    def _varies(self, x: Floats) -> bool:
        try:
            return _differ(self.value(x), self.value(x))
        except InputError:
            return False  # it is reported if play or a search ever comes here

    def check_for_noise(self, x: Floats) -> None:
        """Refuse noise that would be taken for slopes and peaks."""
        if not self.is_noisy and self._varies(x):
            raise _noise_error(x)

    def stage(self) -> Stage:
        """A kernel that answers with the gradients, and sums the payoffs in its record."""
        is_fast = self._compiles(self.utility) and (
            self.gradient is None or self._compiles(self.gradient)
        )
        kernel = self._kernel if is_fast else Callback(self._respond, BOARD)
        return Stage(kernel, np.array([len(self.owner)]), record=self.players)

    def _respond(self, board: np.void, row: int, _round: int) -> None:
        def vector(name: str, size: int) -> Floats:
            return words_at(row + WORD * int(board[name]), size)

        x = vector("strategies", len(self.owner))
        here = self.value(x)
        if self.gradient is None and _differ(here, self.value(x)):
            raise _noise_error(x)
        vector("payoffs", len(x))[:] = self._slope(x, here)
        vector("record", self.players)[:] += here

    def _compiles(self, function: UserFunction) -> bool:
        """Whether to compile around a function. A compilation cannot be cut off at a deadline."""
        return is_jitted(function) and self.deadline == math.inf

    @cached_property
    def _compiled_utility(self) -> ProfileFunction:
        return _compiled(self.utility, self.players)

    @cached_property
    def _kernel(self) -> Kernel:
        value, owner = self._compiled_utility, self.owner
        low, high = self.region
        slope = None if self.gradient is None else _compiled(self.gradient, len(low))

        def utility(turn: Turn) -> None:
            x = turn.strategies[: len(low)]
            here = value(x)
            slopes = own_slopes(value, x, here, low, high, owner) if slope is None else slope(x)
            for i in range(len(x)):
                turn.payoffs[i] = slopes[i]
            for k in range(len(here)):
                turn.record[k] += here[k]

        return rules(utility)


def _differ(first: Floats, second: Floats) -> bool:
    if first.tolist() == second.tolist():  # the usual case, and the quickest test of it
        return False
    return not np.allclose(first, second, rtol=_NOISE, atol=0)


def _noise_error(x: Floats) -> InputError:
    return InputError(
        f"utility is noisy: it gave two different answers at {x[:12].tolist()}, and the noise "
        "would be taken for its slope. Return the expected payoffs, or draw the random numbers "
        "once, outside the function"
    )


def _checked_call(name: str, function: UserFunction, x: Floats, size: int) -> Floats:
    try:
        with np.errstate(all="ignore"):
            return inputs.returned(name, function(x.copy()), size, x).copy()
    except InputError:
        raise
    except NumbaError as error:
        raise compile_error(name, error) from None
    except _FAILURES as error:
        raise InputError(f"{name} failed at {x.tolist()}: {error!r}") from error


def _compiled(function: UserFunction, size: int) -> ProfileFunction:
    def call(x: Floats) -> Floats:
        values = np.atleast_1d(np.asarray(function(x.copy()), np.float64))
        if len(values) != size or not np.isfinite(values).all():
            raise ValueError
        return values

    return numba.njit(call)


@numba.njit
def _tabulate(utility: ProfileFunction, profiles: Floats, players: int) -> Floats:
    payoffs = np.empty((len(profiles), players))
    for i in range(len(profiles)):
        values = utility(profiles[i])
        for k in range(players):
            payoffs[i, k] = values[k]
    return payoffs
