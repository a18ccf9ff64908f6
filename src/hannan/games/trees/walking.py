"""Growing a tree from rules that are written in Python: the user's, or another library's."""

from __future__ import annotations

import random
import sys
from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from hannan.base.errors import InputError, brief
from hannan.games.trees.builder import TreeBuilder
from hannan.games.trees.extensive import shown
from hannan.games.trees.nodes import CHANCE, LEAF, most_nodes, require_room

DEEPEST = 250_000  # moves in one play
_MOST_BYTES_IN_PLAY = 2**28  # of the states and sets along one play
_ESTIMATE_AT = 5_000  # nodes; smaller trees are spared the estimate of their size
_ESTIMATE_EVERY = 4  # the factor by which the tree grows before the next, which is better
_TRIALS = 16
_FEWEST_PLAYS = 8  # in a trial
_MARGIN = 2

State = TypeVar("State")


class Turn(NamedTuple):
    """A node that is not a leaf.

    Attributes:
        owner: A player's index, or `CHANCE`.
        seen: What tells the player's sets apart.
    """

    owner: int
    seen: Hashable
    moves: Sequence[object]
    chances: tuple[float, ...] = ()


class Source(Protocol[State]):
    """Rules, in the form in which they are walked."""

    players: tuple[str, ...]
    start: State

    def turn(self, state: State) -> Turn | None:
        """None at a leaf."""

    def after(self, state: State, move: object) -> State: ...

    def payoffs(self, state: State) -> Sequence[float]: ...

    def names(self, state: State, turn: Turn) -> tuple[str, ...]:
        """The labels of the moves."""


class _Stop(Generic[State]):
    """A node on the way to the one at hand, and how many of its moves have been taken."""

    __slots__ = ("held", "index", "moves", "state", "taken")

    def __init__(self, state: State, index: int, moves: Sequence[object], held: int) -> None:
        self.state, self.index, self.moves = state, index, moves
        self.held = held  # bytes, down to here
        self.taken = 0


class Walk(Generic[State]):
    """Visits every node, depth first, without recursion.

    Attributes:
        builder: The tree so far.
    """

    def __init__(self, source: Source[State]) -> None:
        self.source = source
        self.builder = TreeBuilder(len(source.players))
        self._known: dict[tuple[int, Hashable], tuple[int, Sequence[object]]] = {}
        self._path: list[_Stop[State]] = []

    def finish(self) -> TreeBuilder:
        path, state = self._path, self.source.start
        next_estimate = _ESTIMATE_AT
        while True:
            try:
                self._visit(state)
            except InputError as error:
                raise InputError(f"{self._place()}: {error}") from None
            if len(self.builder) == next_estimate:
                # A trial gets about an eighth of the moves that the walk has made.
                plays = max(_FEWEST_PLAYS, next_estimate // (8 * len(path)))
                _refuse_if_vast(self.source, plays)
                next_estimate *= _ESTIMATE_EVERY
            while path and path[-1].taken == len(path[-1].moves):
                path.pop()
            if not path:
                return self.builder
            stop = path[-1]
            stop.taken += 1
            state = self.source.after(stop.state, stop.moves[stop.taken - 1])

    def first_met(self, state: State, turn: Turn) -> None:
        """Called at the first node of each player's set."""

    def _visit(self, state: State) -> None:
        turn = self.source.turn(state)
        if turn is None:
            self.builder.add_node(LEAF, self.builder.new_outcome(self.source.payoffs(state)))
            return
        index = self._set_of(state, turn)
        self.builder.add_node(index)
        held = sys.getsizeof(state) + len(self.builder.labels.sets[index])
        if self._path:
            held += self._path[-1].held
        if len(self._path) >= DEEPEST:
            raise InputError(f"the game never ends, or takes more than {DEEPEST:,} moves")
        if held > _MOST_BYTES_IN_PLAY:
            raise InputError(
                "the game never ends, or its states grow too long for so many moves. If it does "
                "end, give the rules a small `start` and an `after`, in place of the history"
            )
        self._path.append(_Stop(state, index, turn.moves, held))

    def _set_of(self, state: State, turn: Turn) -> int:
        if turn.owner == CHANCE:
            key = CHANCE, (self.source.names(state, turn), turn.chances)
        else:
            key = turn.owner, turn.seen  # type: ignore[assignment]
        if key not in self._known:
            label = "" if turn.owner == CHANCE else shown(turn.seen)
            names = self.source.names(state, turn)
            index = self.builder.new_set(turn.owner, label, names, turn.chances)
            self._known[key] = index, turn.moves
            if turn.owner != CHANCE:
                self.first_met(state, turn)
        index, moves = self._known[key]
        if turn.owner != CHANCE and moves != turn.moves:
            raise InputError(
                f"{self.source.players[turn.owner]} has the moves {brief(list(turn.moves))} at "
                f"the set {brief(turn.seen)}, but {brief(list(moves))} at another of its nodes"
            )
        return index

    def _place(self) -> str:
        if not self._path:
            return "at the start"
        actions = self.builder.labels.actions
        moves = [actions[stop.index][stop.taken - 1] for stop in self._path[:12]]
        more = f", ... ({len(self._path):,} moves)" if len(self._path) > len(moves) else ""
        return f"after {', '.join(moves)}{more}"


def _refuse_if_vast(source: Source[State], plays: int) -> None:
    """Refuse at once a tree that would take minutes to reach the memory limit.

    Random plays estimate the number of nodes without bias (Knuth, 1975). So by Markov's inequality,
    a tree that fits fails every trial with a probability under `_MARGIN ** -_TRIALS`. Where rare
    plays lead to most of the nodes, it takes many `plays` in a trial to find them.
    """
    players, rng = len(source.players), random.Random(plays)
    vast = _MARGIN * most_nodes(players)
    least = float("inf")
    for _ in range(_TRIALS):
        total = 0.0
        for _ in range(plays):
            total += _estimate(source, rng, vast * plays)
            if total > vast * plays:
                break
        least = min(least, total / plays)
        if least <= vast:
            return
    require_room(least, players, f"a tree that random plays put at over {least:.1g} nodes")


def _estimate(source: Source[State], rng: random.Random, enough: float) -> float:
    """The size of a tree whose every play branches as a random one does."""
    state, level, nodes = source.start, 1.0, 1.0
    for _ in range(_ESTIMATE_AT):
        turn = source.turn(state)
        if turn is None or not turn.moves or nodes > enough:
            break
        level *= len(turn.moves)
        nodes += level
        state = source.after(state, rng.choice(turn.moves))
    return nodes
