"""One series whose rounds come a few at a time, and those of them that wait to be learned from."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.limits import require_memory
from hannan.forecasting import loop
from hannan.forecasting.memory import Rounds
from hannan.forecasting.rules import Method
from hannan.forecasting.schedule import ACTION, FORECAST, ROUND, first_users, in_turn
from hannan.forecasting.state import Arrays, State, fields_of
from hannan.learners.contract.layout import restore


class Snapshot(TypedDict):
    """All that a stream holds. `recent` has the rounds that wait, or else the last one."""

    rounds: int
    learned: int
    state: list[Arrays]
    recent: Arrays


class Stream:
    """The latest rounds lie in a ring, so that one more costs the same whatever the delay.

    Attributes:
        rounds: How many have been counted.
    """

    def __init__(self, method: Method, delay: int, block: int) -> None:
        self.state = State(method)
        self.delay = delay
        self.block = block
        self.rounds = 0
        self._learned = 0  # rounds, from the first on
        self._sharing = method.rules is None
        self._run: loop.Loop | None = None
        self._make_ring(0)

    def _make_ring(self, waiting: int) -> None:
        """An empty ring of whole blocks, and the events that each of its slots sets off."""
        size = (max(self.delay + self.block, waiting) // self.block + 1) * self.block
        experts = len(self.state.method.prior)
        require_memory(16.0 * size * (experts + 32), "the waiting rounds", "use a shorter delay")
        self._ring = self._room_for(np.full((size, experts), np.nan), np.full(size, np.nan))
        self._times = np.full(size, np.nan)
        self._made: Floats = self._ring.notes["forecast"]
        slots = np.arange(size)
        learned = slots - self.delay
        users = first_users(learned, self.delay, self.block, None)
        self._events = in_turn(slots, learned, users, self._sharing)
        self._events[:, ROUND] %= size
        starts = np.flatnonzero(self._events[:, ACTION] == FORECAST)
        self._starts: list[int] = [*starts.tolist(), len(self._events)]

    def _room_for(self, x: Floats, y: Floats) -> Rounds:
        only = np.zeros(len(y), np.int64)
        return self.state.rounds_for(x, y, series=only, pools=only)

    def _due(self, rounds: int) -> int:
        """How many of the first rounds the delay allows to be learned from."""
        return max(0, rounds - rounds % self.block - self.delay)

    def step(self, row: Floats, outcome: float, keep: bool) -> float:
        """The forecast of one more round without a date. This is `advance`, but quicker."""
        rounds, ring, state = self.rounds, self._ring, self.state
        if state.may_fail or self._learned != self._due(rounds):
            return float(self.advance(row[None], np.array([outcome]), None, keep)[0][0])
        slot = rounds % len(self._times)
        ring.forecasts[slot] = row
        ring.outcomes[slot] = outcome
        self._times[slot] = np.nan
        if self._run is None:
            self._run = loop.specialized_run(state.memory, ring, self._events)
        start = self._starts[slot]
        stop = self._starts[slot + 1] if keep else start + 1  # the forecast comes first
        self._run(state.memory, ring, self._events, start, stop)
        if keep:
            self.rounds = rounds + 1
            self._learned = self._due(rounds + 1)
        return self._made.item(slot)

    def advance(
        self, x: Floats, y: Floats, times: Floats | None, keep: bool
    ) -> tuple[Floats, Floats]:
        """Forecasts and weights for more rounds, which count only if `keep` and none fails."""
        earlier = self._recent(self.rounds - self._learned)
        waiting = len(earlier["outcomes"])
        if waiting:
            x, y = np.vstack([earlier["forecasts"], x]), np.append(earlier["outcomes"], y)
        times = np.append(
            earlier["times"], np.full(len(y) - waiting, np.nan) if times is None else times
        )
        rounds = self._room_for(x, y)
        arrays = self._arrays(rounds, times)
        for name, array in earlier.items():
            arrays[name][:waiting] = array
        # More rounds may come with the last one's time, and those may not learn from it.
        positions = self._learned + np.arange(len(y) + 1)
        users = first_users(positions, self.delay, self.block, np.append(times, times[-1]))
        users = users[:-1] - self._learned
        due = np.flatnonzero(users <= len(y))
        with self.state.trial(keep):
            self.state.run(
                rounds, in_turn(np.arange(waiting, len(y)), due, users[due], self._sharing)
            )
        if keep:
            first = min(len(due), len(y) - 1)
            recent = {name: array[first:] for name, array in arrays.items()}
            self._resume(self._learned + len(y), self._learned + len(due), recent)
        return rounds.notes["forecast"][waiting:], rounds.weights[waiting:]

    def _arrays(self, rounds: Rounds, times: Floats) -> Arrays:
        """Live views of what a round needs while it waits."""
        arrays = {"forecasts": rounds.forecasts, "outcomes": rounds.outcomes, "times": times}
        arrays["advice"] = rounds.advice[:, : self.state.members]
        return arrays | fields_of(rounds.notes, "notes.")

    def _slots(self, count: int) -> Ints:
        return np.arange(self.rounds - count, self.rounds) % len(self._times)

    def _recent(self, count: int) -> Arrays:
        """Copies of the latest rounds, oldest first."""
        slots = self._slots(count)
        return {name: array[slots] for name, array in self._arrays(self._ring, self._times).items()}

    def _resume(self, rounds: int, learned: int, recent: Arrays) -> None:
        count = len(recent["outcomes"])
        if count >= len(self._times):
            self._make_ring(count)
        self.rounds = rounds
        self._learned = learned
        for name, array in self._arrays(self._ring, self._times).items():
            array[self._slots(count)] = recent[name]

    def last_forecasts(self) -> Floats:
        """The experts', in the last round counted."""
        return self._recent(1)["forecasts"][0]

    def snapshot(self) -> Snapshot:
        recent = self._recent(min(self.rounds, max(1, self.rounds - self._learned)))
        state = self.state.snapshot()
        return Snapshot(rounds=self.rounds, learned=self._learned, state=state, recent=recent)

    def restore(self, saved: Snapshot) -> None:
        rounds = inputs.count("rounds", saved["rounds"], least=0)
        learned = inputs.count("learned", saved["learned"], least=0, most=self._due(rounds))
        self.state.restore(saved["state"])
        count = min(rounds, max(1, rounds - learned))
        require_memory(16.0 * count * (len(self.state.method.prior) + 32), "the waiting rounds")
        recent = self._recent(count)  # for its names and shapes
        restore(recent, saved["recent"])
        self._resume(rounds, learned, recent)

    def widened(self, prior: Floats) -> Stream:
        """The same stream with more experts, who have been absent so far."""
        wider = Stream(self.state.method._replace(prior=prior), self.delay, self.block)
        if self.rounds:
            saved = self.snapshot()
            saved["state"] = self.state.widened(prior).snapshot()
            recent = saved["recent"]["forecasts"]
            absent = np.full((len(recent), len(prior) - recent.shape[1]), np.nan)
            saved["recent"]["forecasts"] = np.hstack([recent, absent])
            wider.restore(saved)
        return wider
