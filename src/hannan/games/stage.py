"""What a game's kernel sees each round, and how it is placed in the engine's memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline, view
from hannan.numerics.kernel import Callback, Job, Jobs, Kernel, job_type, run
from hannan.numerics.lanes import ints_in
from hannan.numerics.memory import WIDTH, address, aligned, as_aligned, floats_at, ints_at, part
from hannan.numerics.vectors import padded

# The first four fields are addresses. The other places are counted in words from the row's start.
BOARD = job_type(
    "ints", "reals", "sizes", "offsets", "n_ints", "n_reals", "players", "width",
    "strategies", "payoffs", "actions", "record", "n_record", "scratch", "n_scratch", "n",
)  # fmt: skip
_MOST_WORDS = 2**20  # in the rows that `answers` works on at once


class Turn(NamedTuple):
    """One round, as a game's kernel sees it.

    The kernel reads `actions` or `strategies`, and overwrites `payoffs` with what each action
    would pay, or in a continuous game with the gradients. Both hold the players' vectors end to
    end: `sizes` long, at `offsets`. `ints` and `reals` describe the game. `record` lasts from
    round to round, and `scratch` need not. `longest` is the greatest of the sizes.
    """

    ints: Ints
    reals: Floats
    sizes: Ints
    offsets: Ints
    strategies: Floats
    payoffs: Floats
    actions: Ints
    record: Floats
    scratch: Floats
    round: int
    longest: int


def _turn(board: Job, n: int, memory: Floats, t: int) -> Turn:
    return Turn(
        ints_at(board.ints, board.n_ints),
        floats_at(board.reals, board.n_reals),
        ints_at(board.sizes, board.players),
        ints_at(board.offsets, board.players),
        part(memory, board.strategies, board.width),
        part(memory, board.payoffs, board.width),
        ints_in(memory, board.actions, board.players),
        part(memory, board.record, board.n_record),
        part(memory, board.scratch, board.n_scratch),
        t,
        n,
    )


def rules(respond: Callable[[Turn], None]) -> Kernel:
    """Make `respond(turn)` a game's kernel."""
    return Kernel(respond, BOARD, _turn)


def any_layout(respond: Callable[[Turn], None]) -> Kernel:
    """Like `rules`, for a kernel that also compiles across the lanes; see `numerics.lanes`."""
    return Kernel(respond, BOARD, _turn, any_layout=True)


@inline
def size_of(turn: Turn, k: int) -> int:
    """`sizes[k]`, with limits that let the compiler drop loops."""
    return max(1, min(turn.sizes[np.uint64(k)], turn.longest))


@view
def strategy_of(turn: Turn, k: int) -> Floats:
    return part(turn.strategies, turn.offsets[np.uint64(k)], size_of(turn, k))


@view
def payoffs_of(turn: Turn, k: int) -> Floats:
    return part(turn.payoffs, turn.offsets[np.uint64(k)], size_of(turn, k))


@dataclass(frozen=True, eq=False)
class Stage:
    """A game made ready for one kind of feedback.

    Attributes:
        sizes: The length of each player's vectors. A continuous game has one long vector.
        record: How many numbers the kernel keeps between rounds.
        scratch: How many more it needs within one.
    """

    kernel: Kernel | Callback | None
    sizes: Ints
    reals: Floats = field(default_factory=lambda: np.zeros(0))
    ints: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    record: int = 0
    scratch: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "sizes", np.asarray(self.sizes, np.int64).ravel())
        object.__setattr__(self, "ints", np.asarray(self.ints, np.int64).ravel())
        object.__setattr__(self, "reals", as_aligned(self.reals))

    def __reduce__(self) -> tuple[type[Stage], tuple[object, ...]]:
        return Stage, (self.kernel, self.sizes, self.reals, self.ints, self.record, self.scratch)

    def pitches(self, across: bool) -> Ints:
        """The room that each player's vector takes."""
        return self.sizes if across else padded(self.sizes)

    @cached_property
    def offsets(self) -> Ints:
        return np.cumsum(padded(self.sizes)) - padded(self.sizes)

    @cached_property
    def width(self) -> int:
        return int(padded(self.sizes).sum())

    def board(self, **places: int) -> Jobs:
        """The kernel's job, for rows with its vectors at `places`."""
        board = np.zeros(1, BOARD)
        board["ints"] = address(self.ints)
        board["n_ints"] = self.ints.size
        board["reals"] = address(self.reals)
        board["n_reals"] = self.reals.size
        board["sizes"] = address(self.sizes)
        board["offsets"] = address(self.offsets)
        board["players"] = len(self.sizes)
        board["width"] = self.width
        board["n"] = self.sizes.max()
        board["n_record"] = self.record
        board["n_scratch"] = self.scratch
        for name, place in places.items():
            board[name] = place
        return board

    def split(self, vectors: Floats) -> list[Floats]:
        """Each player's part of the last axis."""
        return [vectors[..., at : at + n] for at, n in zip(self.offsets, self.sizes, strict=True)]

    def evaluate(
        self, strategies: Sequence[Floats] = (), actions: Ints | None = None
    ) -> list[Floats]:
        """`answers`, parted by player."""
        return self.split(self.answers(strategies, actions))

    def answers(self, strategies: Sequence[Floats] = (), actions: Ints | None = None) -> Floats:
        """The (batch, width) payoffs of (batch, n) strategies, or of (batch, K) actions."""
        assert self.kernel is not None
        # A row has the strategies, and then these.
        at_payoffs = self.width
        at_actions = at_payoffs + self.width
        at_record = at_actions + len(self.sizes)
        at_scratch = at_record + self.record
        row_width = at_scratch + self.scratch + WIDTH
        board = self.board(
            payoffs=at_payoffs, actions=at_actions, record=at_record, scratch=at_scratch
        )

        batch = len(strategies[0] if actions is None else actions)
        answers = np.empty((batch, self.width))
        height = max(1, _MOST_WORDS // row_width)
        for top in range(0, batch, height):
            block = slice(top, top + height)
            rows = aligned(min(height, batch - top), row_width)
            if actions is None:
                for place, strategy in zip(self.split(rows), strategies, strict=True):
                    place[:] = strategy[block]
            else:
                rows.view(np.int64)[:, at_actions:at_record] = actions[block]
            run(self.kernel, board, rows)
            answers[block] = rows[:, at_payoffs:at_actions]
        return answers
