"""A match lays a game and its learners out in memory, a row for each run, and plays them."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.inputs import count
from hannan.base.limits import require_memory
from hannan.engine import loop, phases
from hannan.engine.loop import Phase, Progress
from hannan.games.stage import Stage
from hannan.learners.step import SEAT, Program
from hannan.numerics import streams
from hannan.numerics.kernel import Callback, run
from hannan.numerics.memory import WIDTH, WORD, aligned
from hannan.numerics.vectors import padded

DRAWN, MIXED, POINT = "drawn", "mixed", "point"
_SCORING = {DRAWN: phases.score_drawn, MIXED: phases.score_mixed, POINT: phases.score_point}
_LASTING = ("strategies", "states", "totals", "scores", "record", "deviations", "joint")


class Seat(NamedTuple):
    """A program that sets the `n` entries of the strategies that start at `offset`."""

    program: Program
    offset: int
    n: int
    bandit: bool = False


@dataclass(frozen=True, eq=False)
class Plan:
    """What is to be played.

    Attributes:
        mode: Whether the game answers DRAWN actions, MIXED strategies, or a continuous POINT.
        low: For each of the stage's vectors, the payoff that is a loss of 1.
        high: The payoff that is a loss of 0.
        rows: How many rows of each deviation matrix to keep: all, or 1 for their sum.
        joint: How many profiles to count play in; 0 for none.
        joint_history: Whether those counts are part of the history.
        alike: Whether nothing is random, so that one run stands for all.
    """

    stage: Stage
    seats: Sequence[Seat]
    mode: str
    low: Floats
    high: Floats
    rows: Ints
    joint: int = 0
    joint_history: bool = False
    alike: bool = False


def _starts(sizes: Any) -> Ints:
    return np.cumsum(sizes, dtype=np.int64) - np.asarray(sizes, np.int64)


class Match:
    """The state of several runs.

    Attributes:
        rounds: How many rounds every run has played.
        marks: The rounds at which history was kept, ending with the last.
        history: (runs, marks, ...) copies of the tally.
    """

    def __init__(self, plan: Plan, runs: int, seed: int, horizon: int = 1) -> None:
        self.plan, self.runs, self.seed, self.rounds = plan, runs, seed, 0
        self._played = 1 if plan.alike else runs
        self._lay_out()
        self.require_room(horizon)
        self.memory = aligned(runs, self._width)
        self.marks, self.history = np.zeros(0, np.int64), np.zeros((runs, 0, self._tally_size))
        self._kept: list[Any] = []
        whole, players = self.memory.view(np.int64), len(plan.stage.sizes)
        whole[:, phases.RUN] = np.arange(runs)
        keys = streams.keys(seed, runs, 2 * max(players, len(plan.seats)))
        whole[:, self.places["draw keys"]] = keys[:, 0::2][:, :players]
        whole[:, self.places["own keys"]] = keys[:, 1::2][:, : len(plan.seats)]
        strategies, states = (np.zeros(self[name].shape[1]) for name in ("strategies", "states"))
        for (program, offset, n, _), at in zip(plan.seats, self._states.tolist(), strict=True):
            strategies[offset : offset + n] = program.first_strategy(n)
            states[at : at + np.size(program.state)] = program.first_state()
        self["strategies"][:], self["states"][:] = strategies, states

    def __getitem__(self, name: str) -> Floats:
        """A live (runs, ...) view of one part of the memory."""
        return self.memory[:, self.places[name]]

    def _lay_out(self) -> None:
        plan, stage = self.plan, self.plan.stage
        players, point = len(stage.sizes), plan.mode == POINT
        require_memory(WORD * (plan.rows * stage.sizes.astype(float)).sum(), "the regrets")
        states = padded(np.array([np.size(seat.program.state) for seat in plan.seats], np.int64))
        totals = stage.sizes if plan.mode == DRAWN else padded(stage.sizes)
        deviations = plan.rows * padded(stage.sizes)
        self._states, self._totals, self._deviations = map(_starts, (states, totals, deviations))
        product = plan.joint // stage.sizes[-1] if plan.mode == MIXED else 0
        sizes = {
            "run": 1,
            "actions": players,
            "draw keys": players,
            "own keys": len(plan.seats),
            "strategies": stage.width,
            "payoffs": stage.width,
            "losses": stage.width,
            "states": states.sum(),
            "totals": totals.sum(),
            "scores": 0 if point else phases.SCORES * players,
            "record": stage.record,
            "joint": plan.joint,
            "deviations": deviations.sum(),
            "scratch": max(stage.scratch, product),
        }
        self.places, end = {}, 0
        for name, size in sizes.items():
            if name not in ("actions", "draw keys", "own keys", "scores"):
                end = padded(end)
            self.places[name], end = slice(end, end + int(size)), end + int(size)
        last = self.places["deviations" if point else "joint" if plan.joint_history else "scores"]
        self.places["tally"] = slice(self.places["totals"].start, last.stop)
        self._tally_size = last.stop - self.places["totals"].start
        # A spare pack ends each row, and an odd number of them spreads rows over the cache.
        self._width = (padded(end) + WIDTH) | WIDTH

    def require_room(self, horizon: int) -> None:
        """Refuse to play until round `horizon` if the result could not fit."""
        history = 2 * self._tally_size * len(loop.marks_between(0, horizon))
        size = WORD * (self.runs * float(self._width) + self._played * float(history))
        require_memory(size, f"the result of {self.runs:,} run(s)", "ask for fewer runs or actions")

    def tallied(self, name: str) -> Floats:
        """(runs, marks, ...) history of one part of the tally."""
        place, start = self.places[name], self.places["tally"].start
        return self.history[:, :, place.start - start : place.stop - start]

    def split_totals(self, totals: Floats) -> list[Floats]:
        sizes = self.plan.stage.sizes
        return [totals[..., at : at + n] for at, n in zip(self._totals, sizes, strict=True)]

    def state_of(self, seat: int) -> Floats:
        return self["states"][:, self._states[seat] :]

    def deviations_of(self, k: int) -> Floats:
        """(runs, rows, n): a player's deviation matrix, or its column sums."""
        n, rows, at = self.plan.stage.sizes[k], self.plan.rows[k], self._deviations[k]
        return self["deviations"][:, at : at + rows * padded(n)].reshape(self.runs, rows, -1)[
            ..., :n
        ]

    def _board(self, record: str, scratch: str) -> Any:
        at = {name: self.places[name].start for name in ("strategies", "payoffs", "actions")}
        for name, place in ("record", self.places[record]), ("scratch", self.places[scratch]):
            at |= {name: place.start, f"n_{name}": place.stop - place.start}
        return self.plan.stage.board(**at)

    @cached_property
    def _players(self) -> Any:
        plan, stage, at = self.plan, self.plan.stage, self.places
        players, numbers = np.zeros(len(stage.sizes), phases.PLAYER), np.arange(len(stage.sizes))
        players["n"], players["rows"], players["high"] = stage.sizes, plan.rows, plan.high
        players["shrink"] = 1 / np.where(
            plan.high - plan.low > 1e-300, plan.high - plan.low, np.inf
        )
        if plan.mode == DRAWN and plan.seats:
            players["bandit"] = [seat.bandit for seat in plan.seats]
        for field, name in ("strategy", "strategies"), ("payoffs", "payoffs"), ("loss", "losses"):
            players[field] = at[name].start + stage.offsets
        players["action"] = at["actions"].start + numbers
        players["deviations"] = at["deviations"].start + self._deviations
        players["totals"] = at["totals"].start + self._totals
        players["scores"] = at["scores"].start + phases.SCORES * numbers
        return players

    def learning(self, opening: bool = False) -> list[Phase]:
        """A phase for each kernel among the seats."""
        seats, at = self.plan.seats, self.places
        blank: dict[int, Any] = {}
        groups: dict[Any, list[int]] = {}
        for i, (program, _, n, _) in enumerate(seats):
            if program.kernel and (program.opens or not opening):
                groups.setdefault(program.kernel, []).append(i)
                if id(program) not in blank:
                    blank[id(program)] = program.seat(n, self._kept).tobytes()
        found = []
        for kernel, members in groups.items():
            jobs = np.frombuffer(
                b"".join(blank[id(seats[i].program)] for i in members), SEAT
            ).copy()
            offsets = np.array([seats[i].offset for i in members])
            jobs["strategy"], jobs["loss"] = (
                at["strategies"].start + offsets,
                at["losses"].start + offsets,
            )
            jobs["n_loss"][[seats[i].bandit for i in members]] = 1
            jobs["state"] = at["states"].start + self._states[members]
            jobs["key"] = at["own keys"].start + np.array(members)
            jobs["actions"], jobs["players"] = at["actions"].start, len(self.plan.stage.sizes)
            jobs["player"] = 0 if self.plan.mode == POINT else members
            found.append((kernel, jobs))
        return found

    def drawing(self) -> Phase:
        return phases.draw, self._board("joint", "draw keys")

    def scoring(self) -> Phase:
        return _SCORING[self.plan.mode], self._players

    def totaling(self) -> Phase:
        return phases.total_regrets, self._players

    def trail(self, name: str, array: Any, writes: bool) -> Phase:
        """A phase that copies a part of memory to or from (runs, rounds, size) `array`."""
        job = (
            array.ctypes.data,
            *array.strides[:2],
            writes,
            self.places[name].start,
            array.shape[2],
        )
        return phases.copy_trail, np.array([job], phases.TRAIL)

    def _round(self, before: Sequence[Phase], after: Sequence[Phase]) -> list[Phase]:
        plan, opening = self.plan, list(before)
        if plan.mode == DRAWN and plan.seats:
            opening.insert(0, self.drawing())
        elif plan.joint:
            counting = phases.count_profile if plan.mode == DRAWN else phases.count_product
            opening.append((counting, self._board("joint", "scratch")))
        assert plan.stage.kernel is not None
        answer = plan.stage.kernel, self._board("record", "scratch")
        return [*opening, answer, *after, self.scoring(), *self.learning()]

    def open(self) -> None:
        """Let the learners that draw their first strategy do so."""
        for kernel, jobs in self.learning(opening=True):
            run(kernel, jobs, self.memory, t=0)

    def play(
        self,
        rounds: int,
        before: Sequence[Phase] = (),
        after: Sequence[Phase] = (),
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Play more rounds, with any extra phases `before` and `after` the game answers."""
        self.require_room(self.rounds + rounds)
        self._kept.clear()
        if self.rounds == 0:
            self.open()
        marks = loop.marks_between(self.rounds, self.rounds + rounds)
        each_mark = [] if self.plan.mode == POINT else [self.totaling()]
        history = loop.advance(
            self._round(before, after),
            each_mark,
            self.memory[: self._played],
            self.places["tally"],
            self.rounds,
            marks,
            threads,
            progress,
        )
        if self.rounds:
            kept = len(self.marks) - (self.rounds not in loop.MARKS)
            marks = np.append(self.marks[:kept], marks)
            history = np.concatenate([self.history[: self._played, :kept], history], axis=1)
        self.memory[self._played :] = self.memory[0]
        self.rounds, self.marks = self.rounds + rounds, marks
        self.history = np.broadcast_to(history, (self.runs, *history.shape[1:]))
        self.check_strategies()

    def check_strategies(self) -> None:
        """A user's kernel may leave something that is not a strategy."""
        strategies = self["strategies"]
        if self.plan.mode == POINT or not self.plan.seats:
            valid = np.isfinite(strategies).all(axis=0)
        else:
            offsets = self.plan.stage.offsets
            valid = (np.abs(np.add.reduceat(strategies, offsets, axis=1) - 1) < 1e-6).all(axis=0)
            valid &= np.minimum.reduceat(strategies, offsets, axis=1).min(axis=0) >= 0
        if not valid.all():
            raise InputError(
                f"the learner at index {valid.argmin()} has no valid strategy after round "
                f"{self.rounds}: its kernel must write a distribution to step.strategy"
            )

    def parts(self) -> dict[str, Any]:
        """All that lasts from round to round."""
        parts = {name: self[name] for name in _LASTING}
        return {
            **parts,
            "rounds": self.rounds,
            "marks": self.marks,
            "history": self.history[: self._played],
        }

    def restore(self, parts: dict[str, Any]) -> None:
        """Take up the state that `parts` described, in a match with the same plan."""
        for name in _LASTING:
            if parts[name].shape != self[name].shape:
                raise InputError(f"the saved {name} do not fit the saved game and learners")
            self[name][:] = parts[name]
        self.rounds, self.marks = count("rounds", parts["rounds"], least=0), parts["marks"]
        self.check_strategies()
        self.history = np.broadcast_to(
            parts["history"], (self.runs, len(self.marks), self._tally_size)
        )

    def fork(self) -> Match:
        """An independent match in the same state."""
        twin = copy.copy(self)
        twin._kept, twin.memory = [], aligned(*self.memory.shape)
        twin.memory[:] = self.memory
        if any(isinstance(seat.program.kernel, Callback) for seat in self.plan.seats):
            twin.plan = replace(self.plan, seats=copy.deepcopy(self.plan.seats))
        return twin
