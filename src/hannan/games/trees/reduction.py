"""The reduced table of a game in sequence form."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.games.finite.game import MOST_AXES
from hannan.games.trees.form import SequenceForm

_BLOCK = 2**19  # entries of plans that are held at once
_INSTEAD = "solve the game as it is"


def reduced_table(
    form: SequenceForm, actions: Sequence[Sequence[Sequence[str]]]
) -> tuple[Floats, list[list[str]]]:
    """The payoffs and the labels, given the actions of each player's sets."""
    if form.players > MOST_AXES:
        raise InputError(f"a table can have at most {MOST_AXES} players: {_INSTEAD}")
    counts = _strategy_counts(form)
    numbers = 2 * form.players * math.prod(counts) + 3 * sum(counts) * form.size
    require_memory(8 * numbers, "the reduced table", _INSTEAD)

    strategies = [_pure_plans(form, k, actions[k]) for k in range(form.players)]
    plans = [own for own, _ in strategies]
    tables = [_table_of(form, k, plans) for k in range(form.players)]
    return np.stack(tables), [labels for _, labels in strategies]


def _strategy_counts(form: SequenceForm) -> list[float]:
    ways = [1.0] * form.size
    _, _, firsts, ends, parents = (part.tolist() for part in form.sequences)
    for first, end, parent in zip(firsts[::-1], ends[::-1], parents[::-1], strict=True):
        ways[parent] *= sum(ways[first:end])
    return [ways[root] for root in form.roots]


def _pure_plans(
    form: SequenceForm, k: int, actions: Sequence[Sequence[str]]
) -> tuple[Floats, list[str]]:
    """Player k's reduced strategies in dictionary order: their plans, and their labels."""
    root = form.roots[k]
    parent_of = dict(zip(form.sequences.firsts.tolist(), form.sequences.parents, strict=True))
    free = [labels for labels in actions if len(labels) > 1]
    moves = form.moves[k][form.moves[k] != root]  # those that are not forced
    firsts = moves[np.cumsum([0, *map(len, free)])[:-1]].tolist()

    plans = np.eye(1, form.of_player(k).stop - root, dtype=bool)
    for labels, first in zip(free, firsts, strict=True):
        reached = plans[:, parent_of[first] - root]
        plans = np.repeat(plans, np.where(reached, len(labels), 1), axis=0)
        rows = np.flatnonzero(plans[:, parent_of[first] - root])
        plans[rows, first - root + np.arange(len(rows)) % len(labels)] = True

    columns = []
    for labels, first in zip(free, firsts, strict=True):
        taken = plans[:, first - root :][:, : len(labels)]
        places = np.where(taken.any(axis=1), taken.argmax(axis=1), -1)
        columns.append(np.array([*labels, "*"], object)[places])
    names = ["/".join(choices) for choices in zip(*columns, strict=True)]
    return plans.astype(np.float64), names or ["*"]


def _table_of(form: SequenceForm, k: int, plans: Sequence[Floats]) -> Floats:
    shape = [1 if j == k else len(own) for j, own in enumerate(plans)]
    table = np.empty((math.prod(shape), len(plans[k])))
    height = max(1, _BLOCK // form.size)
    for top in range(0, len(table), height):
        profiles = np.unravel_index(np.arange(top, min(top + height, len(table))), shape)
        # A pure plan serves as its own behavior.
        behaviors = np.hstack([own[rows] for own, rows in zip(plans, profiles, strict=True)])
        values = form.face(behaviors)[1][:, form.of_player(k)]
        table[top : top + height] = form.origin[k] + form.unit[k] * (values @ plans[k].T)
    return np.moveaxis(table.reshape(*shape[:k], *shape[k + 1 :], -1), -1, k)
