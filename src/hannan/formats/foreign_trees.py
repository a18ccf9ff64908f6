"""Trees and policies from OpenSpiel and pygambit, neither of which is imported here."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from hannan.base.errors import InputError
from hannan.formats import efg
from hannan.games.kinds import player_names
from hannan.games.trees.nodes import CHANCE
from hannan.games.trees.tree import Tree
from hannan.games.trees.walking import Turn, Walk

_CHANCE_PLAYER, _SIMULTANEOUS, _TERMINAL = -1, -2, -4  # OpenSpiel's numbers


class _Position(NamedTuple):
    """An OpenSpiel state.

    Attributes:
        chosen: Simultaneous moves are taken in turn, and these are the ones so far.
        memories: All that each player has observed and done, if the game does not keep it.
    """

    state: Any
    chosen: tuple[int, ...]
    memories: tuple[str, ...]


def _arrived(state: Any, memories: tuple[str, ...], moves: dict[int, int]) -> _Position:
    """The position that the players' moves have led to. Each remembers only her own."""
    if not memories or state.is_terminal():
        return _Position(state, (), memories)
    longer = []
    for k, memory in enumerate(memories):
        done = f"[move {moves[k]}] " if k in moves else ""
        observed = "" if state.is_chance_node() else state.observation_string(k)
        longer.append(f"{memory}{done}{observed}; ")
    return _Position(state, (), tuple(longer))


class _OpenSpielRules:
    def __init__(self, game: Any) -> None:
        kind = game.get_type()
        if kind.dynamics.name == "MEAN_FIELD" or kind.chance_mode.name == "SAMPLED_STOCHASTIC":
            raise InputError(f"{game} does not list its chances or its players, so it has no tree")
        self._has_labels = kind.provides_information_state_string
        needs_memories = not self._has_labels and kind.information.name == "IMPERFECT_INFORMATION"
        if needs_memories and not kind.provides_observation_string:
            raise InputError(f"{game} does not say what its players know: it has no tree")
        self.players = player_names(None, game.num_players())
        memories = ("",) * len(self.players) if needs_memories else ()
        self.start = self._settled(_arrived(game.new_initial_state(), memories, {}))

    def _settled(self, position: _Position) -> _Position:
        """Pass over players who have no move, and apply the moves once all have chosen."""
        while position.state.current_player() == _SIMULTANEOUS:
            state, chosen, memories = position
            if len(chosen) == len(self.players):
                state = state.clone()
                state.apply_actions(list(chosen))
                position = _arrived(state, memories, dict(enumerate(chosen)))
            elif state.legal_actions(len(chosen)):
                break
            else:
                position = _Position(state, (*chosen, 0), memories)
        return position

    def turn(self, position: _Position) -> Turn | None:
        state = position.state
        mover = state.current_player()
        if mover == _TERMINAL:
            return None
        if mover == _CHANCE_PLAYER:
            moves, chances = zip(*state.chance_outcomes(), strict=True)
            return Turn(CHANCE, None, moves, chances)
        if mover == _SIMULTANEOUS:
            mover = len(position.chosen)
        if self._has_labels:
            seen = state.information_state_string(mover)
        elif position.memories:
            seen = position.memories[mover]
        else:
            seen = state.history_str()
        return Turn(mover, seen, state.legal_actions(mover))

    def after(self, position: _Position, move: Any) -> _Position:
        state, chosen, memories = position
        mover = state.current_player()
        if mover == _SIMULTANEOUS:
            return self._settled(_Position(state, (*chosen, move), memories))
        return self._settled(_arrived(state.child(move), memories, {mover: move}))

    def payoffs(self, position: _Position) -> Sequence[float]:
        return position.state.returns()

    def names(self, position: _Position, turn: Turn) -> tuple[str, ...]:
        return tuple(position.state.action_to_string(turn.owner, move) for move in turn.moves)


def _tree_of(walk: Walk[_Position], game: Any) -> Tree:
    built = walk.finish()
    tree = Tree(built.nodes(), built.labels, walk.source.players, game.get_type().long_name)
    tree.origin = str(game)
    return tree


def from_openspiel(game: Any) -> Tree:
    return _tree_of(Walk(_OpenSpielRules(game)), game)


def from_gambit(game: Any) -> Tree:
    return efg.parse(game.to_efg() if hasattr(game, "to_efg") else game.write("efg"))


def is_policy(given: object) -> bool:
    return callable(getattr(given, "action_probabilities", None))


class _PolicyWalk(Walk[_Position]):
    def __init__(self, game: Any, player: int, policy: Any) -> None:
        super().__init__(_OpenSpielRules(game))
        self.player, self.policy = player, policy
        self.mixtures: list[list[float]] = []

    def first_met(self, state: _Position, turn: Turn) -> None:
        if turn.owner != self.player:
            return
        if len(turn.moves) == 1:  # policies often leave these out
            self.mixtures.append([1.0])
            return
        try:
            if state.state.current_player() == _SIMULTANEOUS:
                given = dict(self.policy.action_probabilities(state.state, turn.owner))
            else:
                given = dict(self.policy.action_probabilities(state.state))
        except (LookupError, RuntimeError, TypeError) as error:
            reason = f"{type(error).__name__}: {error}"[:100]
            raise InputError(f"the policy has no answer at {turn.seen!r} ({reason})") from None
        self.mixtures.append([given.get(move, 0.0) for move in turn.moves])


def policy_mixtures(tree: Tree, player: int, policy: Any) -> list[list[float]]:
    """What an OpenSpiel policy does at each of a player's sets."""
    game = getattr(policy, "game", None)
    if game is None and tree.origin is not None and "pyspiel" in sys.modules:
        game = sys.modules["pyspiel"].load_game(tree.origin)
    if game is None:
        raise InputError("this policy does not name its game: give check the OpenSpiel game itself")
    walk = _PolicyWalk(game, player, policy)
    if game.num_players() != len(tree.players) or not tree.is_shaped_like(_tree_of(walk, game)):
        raise InputError(f"the policy is for {game}, which is not the same tree as {tree.heading}")
    return walk.mixtures
