"""Play in a tree or a private-value auction, as users write it.

Once clean it is a `Mixture`. Each of a player's rows has the probabilities of all her moves.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.equilibria.mixture import Mixture, product
from hannan.formats.foreign_trees import is_policy, policy_mixtures
from hannan.games.trees.extensive import Actions, ExtensiveGame, Key, Strategy, shown
from hannan.games.trees.tree import Tree


def read_play(game: ExtensiveGame, given: object) -> Mixture:
    if isinstance(given, Mixture):
        return _mixture(game, given)
    players = len(game.players)
    if is_policy(given):
        given = [given] * players
    if isinstance(given, Mapping) and set(given) == set(game.players) and len(given) == players:
        given = [given[name] for name in game.players]
    if isinstance(given, Mapping) or len(strategies := inputs.listed("play", given)) != players:
        raise InputError(
            f"play needs a strategy for each of the {players} players, in a list. A strategy is a "
            "dict from her information sets to the probabilities of their actions"
        )
    if any(map(is_policy, strategies)):
        if not isinstance(game, Tree):
            raise InputError("an OpenSpiel policy can be checked only in its own tree")
        strategies = [
            policy_mixtures(game, k, own) if is_policy(own) else own
            for k, own in enumerate(strategies)
        ]
    return product(_settled(game, k, _moves(game, k, own)) for k, own in enumerate(strategies))


def _mixture(game: ExtensiveGame, given: Mixture) -> Mixture:
    weights = inputs.distribution("the mixture's weights", given.weights)
    rows = [inputs.floats("the mixture's strategies", own) for own in given.strategies]
    shapes = [(*weights.shape, int(widths.sum())) for widths in game.widths]
    if weights.ndim != 1 or [own.shape for own in rows] != shapes:
        raise InputError(
            f"this play does not fit {game.heading}: its strategies have the shapes "
            f"{brief([own.shape for own in rows])}, not {brief(shapes)}"
        )
    return Mixture(weights, tuple(_settled(game, k, own) for k, own in enumerate(rows)))


def _moves(game: ExtensiveGame, k: int, given: object) -> Floats:
    """Player k's probabilities end to end, from a dict by set or a list in the sets' order."""
    if isinstance(given, Strategy):
        if given.moves.ndim == 2 and len(given.moves) > 1:
            raise InputError("these are the strategies of several runs: pick one with of_run(0)")
        given = given.of_run(0)
        if given.game is game and given.player == k:
            return given.moves
    sets, player = game.information_sets[k], game.players[k]
    if hasattr(given, "iterrows"):
        given = dict(given.iterrows())
    if isinstance(given, Mapping):
        mixtures = _in_order(game, k, given)
    elif isinstance(given, Sequence | np.ndarray) and not isinstance(given, str):
        mixtures = list(given)
    else:
        raise InputError(f"the strategy of {player} must be a dict or a list, not {brief(given)}")
    if len(mixtures) != len(sets):
        raise InputError(
            f"{player} has {len(sets):,} information sets, but her strategy has {len(mixtures):,} "
            "entries: give the probabilities of the actions at each set"
        )
    parts = [
        _at_set(f"the play of {player} at {key!r}", actions, mixture)
        for (key, actions), mixture in zip(sets.items(), mixtures, strict=True)
    ]
    return np.concatenate([[], *parts])


def _in_order(game: ExtensiveGame, k: int, given: Mapping[object, object]) -> list[object]:
    sets, player = game.information_sets[k], game.players[k]
    by_key: dict[Key, object] = {}
    for name, play in given.items():
        key = game.key_for(k, name)
        if key is None:
            raise InputError(
                f"{player} has no information set {brief(name)}: hers are {brief(list(sets))}"
            )
        if key in by_key:
            raise InputError(f"the strategy of {player} has the information set {key!r} twice")
        # One number names an action, such as a bid.
        by_key[key] = shown(play) if isinstance(play, Real) else play
    for key, actions in sets.items():
        if key not in by_key and len(actions) > 1:
            raise InputError(f"the strategy of {player} lacks the information set {brief(key)}")
    return [by_key.get(key, [1.0]) for key in sets]


def _at_set(name: str, actions: Actions, given: object) -> Floats:
    """From a list of probabilities, a dict of them by action, or one action's label."""
    if isinstance(given, str):
        given = {given: 1.0}
    if isinstance(given, Mapping):
        mixture = np.zeros(len(actions))
        for label, probability in given.items():
            action = inputs.choice(f"action in {name},", shown(label), actions)
            if actions.count(action) > 1:
                raise InputError(f"several actions are called {action!r}: give {name} as a list")
            mixture[actions.index(action)] += inputs.real(name, probability)
        return mixture
    mixture = inputs.floats(name, inputs.by_label(name, given, actions))
    if mixture.shape != (len(actions),):
        raise InputError(f"{name} needs {len(actions)} probabilities, not {brief(given)}")
    return mixture


def _settled(game: ExtensiveGame, k: int, moves: Floats) -> Floats:
    """The probabilities, renormalized at each set to absorb the rounding of typed decimals."""
    widths = game.widths[k]
    if not len(widths):
        return moves
    starts = np.cumsum(widths) - widths
    rows = np.atleast_2d(moves)
    with np.errstate(invalid="ignore", over="ignore"):
        sums = np.add.reduceat(np.maximum(rows, 0), starts, axis=1)
        is_fine = (np.abs(sums - 1) < 1e-9) & (np.minimum.reduceat(rows, starts, axis=1) >= 0)
    keys = list(game.information_sets[k]) if not is_fine.all() else []
    for row, index in np.argwhere(~is_fine):
        name = f"the play of {game.players[k]} at {keys[index]!r}"
        inputs.distribution(name, rows[row, starts[index] :][: widths[index]])
    return (np.maximum(rows, 0) / np.repeat(sums, widths, axis=1)).reshape(moves.shape)


def carried_over(
    earlier: ExtensiveGame, by_move: Sequence[Floats], game: ExtensiveGame
) -> Mixture | None:
    """The same play in another game, matched by set and action. Whatever is new is played evenly.

    None if some player's sets are all new.
    """
    if len(earlier.players) != len(game.players):
        return None
    if all(map(np.array_equal, earlier.widths, game.widths)):
        return product(by_move)
    carried = []
    for k, sets in enumerate(game.information_sets):
        before, old_sets = Strategy(earlier, k, by_move[k]), earlier.information_sets[k]
        if old_sets and old_sets.keys().isdisjoint(sets):
            return None
        parts = [np.zeros(0)]
        for key, actions in sets.items():
            known = dict(zip(old_sets[key], before[key], strict=True)) if key in old_sets else {}
            weights = np.array([known.get(action, 0.0) for action in actions])
            weights = weights if weights.any() else np.ones(len(actions))
            parts.append(weights / weights.sum())
        carried.append(np.concatenate(parts))
    return product(carried)
