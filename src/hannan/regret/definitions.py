"""Regrets and gaps.

Everything derives from a player's deviation matrix: X[i, j] is what she would have gained, in
total, by playing j whenever she played i.

    external = max_j sum_i X[i, j]    internal = max_{i != j} X[i, j]    swap = sum_i max_j X[i, j]
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.lanes import load, load_or, store
from hannan.numerics.memory import WIDTH, aligned, as_aligned, part
from hannan.numerics.packs import if_below, larger, max_of, positions, spread
from hannan.numerics.vectors import fill, greatest, row

KINDS = ("external", "internal", "swap")
EXTERNAL, INTERNAL, SWAP = range(3)
CONCEPTS = ("nash", "correlated", "coarse")
REGRET_OF = {"coarse": "external", "correlated": "swap"}
_BLOCK = 2**22  # entries of X that are held at once


def kind_index(kind: object) -> int:
    return KINDS.index(inputs.choice("kind of regret", kind, KINDS))


def concept_name(concept: object) -> str:
    return inputs.choice("concept", concept, CONCEPTS)


def gap(gains: Floats) -> Floats:
    """The most that any one player gains, and at least 0. Players are on the last axis."""
    return np.maximum(gains.max(axis=-1), 0.0) + 0.0


@inline
def _fold(out: Floats, columns: Floats, line: Floats, own: int) -> None:
    """Count row `own` of X into the regrets in `out`, and into the sums of X's columns."""
    best = spread(-math.inf)
    for j in range(0, len(line), WIDTH):
        store(columns, j, load(columns, j) + load(line, j))
        # The lane of the diagonal keeps its best so far, as staying put is no deviation.
        distance = positions() - float(own - j)
        best = larger(best, if_below(distance * distance, 0.5, best, load_or(line, j, -math.inf)))
    out[INTERNAL] = max(out[INTERNAL], max_of(best))
    out[SWAP] += max(max_of(best), 0.0)


@inline
def summarize(out: Floats, deviations: Floats, rows: int, columns: Floats) -> None:
    """The three regrets of a padded X. A single row is X's column sums, and gives only one."""
    n = len(columns)
    fill(columns, 0.0)
    out[INTERNAL] = -math.inf if n > 1 else 0.0
    out[SWAP] = 0.0
    for i in range(rows):
        _fold(out, columns, row(deviations, i, n), i)
    out[EXTERNAL] = greatest(columns)
    if rows < n:
        out[INTERNAL] = out[SWAP] = math.nan


@compiled
def _fold_block(out: Floats, columns: Floats, block: Floats, actions: Ints) -> None:
    for i in range(len(actions)):
        _fold(out, columns, part(block, i * len(columns), len(columns)), actions[i])
    out[EXTERNAL] = greatest(columns)


def deviation_rows(weights: Floats, payoffs: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Blocks of the rows of X that have weight, with their actions.

    Both tables have a row for each situation (a round, or what the others do) and a column for
    each action: the weight on playing it there, and what it pays there.
    """
    played = np.arange(weights.shape[1])
    if weights.min() <= 0:
        played = played[weights.any(axis=0)]
        situations = weights.any(axis=1)
        weights, payoffs = weights[situations], payoffs[situations]
    payoffs = _from_played(weights, payoffs)
    height = max(1, _BLOCK // payoffs.shape[1])
    for top in range(0, len(played), height):
        actions = played[top : top + height]
        told = weights if len(actions) == weights.shape[1] else weights[:, actions]
        block = told.T @ payoffs
        block -= block[np.arange(len(actions)), actions][:, None]
        yield actions, block


def regrets(blocks: Iterable[tuple[Ints, Floats]], n: int) -> Floats:
    """External, internal and swap regret from blocks of X. Missing rows are zero."""
    out = np.array([0.0, -np.inf, 0.0])
    columns = aligned(n)
    seen = 0
    for actions, block in blocks:
        _fold_block(out, columns, as_aligned(block), actions)
        seen += len(actions)
    if seen < n or n == 1:
        out[INTERNAL] = max(out[INTERNAL], 0.0)
    return out


def action_gains(weights: Floats, payoffs: Floats, total: bool = False) -> Floats:
    """What each action gains in each situation, or in `total`, which is X's column sums."""
    payoffs = _from_played(weights, payoffs)
    if total:
        return weights.sum(axis=1) @ payoffs - np.vdot(weights, payoffs)
    return payoffs - np.einsum("sn,sn->s", weights, payoffs)[:, None]


def _from_played(weights: Floats, payoffs: Floats) -> Floats:
    """Payoffs less that of an action that is played, so a large common part cancels no digits."""
    return payoffs - payoffs[np.arange(len(payoffs)), weights.argmax(axis=1)][:, None]
