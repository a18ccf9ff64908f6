"""Trees with a few huge payoffs, such as those that forbid a move.

Against their range almost any play is within tolerance, and solvers lose the ordinary payoffs in
rounding. So they first get a milder game, in which the huge payoffs are only large. A move that
risks one is rare there, and in the real game it is rarer still, or never made.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import cast

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Problem, Search
from hannan.games.trees.nodes import LEAF
from hannan.games.trees.tree import Tree

# Huge payoffs shrink to so many times the ordinary spread, and that game is solved to this
# tolerance. The first is easier, and the second is nearer to the real game.
_ATTEMPTS = (1e3, 1e-11), (1e6, 1e-14)
_SLIGHT = 100  # times the tolerance is a probability left by rounding; over the cap, one of a risk

Solver = Callable[[Problem], Search]


def beside_huge_payoffs(problem: Problem, solver: Solver) -> Search:
    tree = cast(Tree, problem.game)
    if problem.start is not None:
        yield Candidate(problem.start.play, "the warm start")
    for cap, tol in _ATTEMPTS:
        milder = _Milder(tree, cap)
        with closing(solver(Problem(milder.tree, "nash", None, tol, None))) as candidates:
            for found in candidates:
                yield None
                if found is None or found.estimate > _SLIGHT * tol:
                    continue
                behavior = milder.tree.form.by_sequence(found.play.strategies)[0]
                for weights in milder.guesses(behavior * (behavior > _SLIGHT * tol)):
                    by_move = tree.form.by_move(tree.form.behavior(weights))
                    yield Candidate(product(by_move), found.method)
                if found.estimate <= tol:
                    break
    yield from solver(problem)


class _Milder:
    """A game whose huge payoffs are at most `cap` times the ordinary spread."""

    def __init__(self, real: Tree, cap: float) -> None:
        self._real, self._cap = real, cap
        paid = real.leaf_payoffs.copy()
        self._shrinkage = 1.0
        for own, span in zip(paid, real.ordinary_spans, strict=True):
            if span is not None:
                reach = cap * span.spread
                self._shrinkage = min(self._shrinkage, reach / np.abs(own).max())
                own[:] = own.clip(span.low - reach, span.high + reach)
        is_leaf = real.nodes.sets == LEAF
        by_outcome = np.vstack([np.zeros(len(paid)), paid.T])  # outcome 0 pays nothing
        nodes = real.nodes._replace(outcomes=np.cumsum(is_leaf) * is_leaf, payoffs=by_outcome)
        self.tree = Tree(nodes, lambda: real.labels, real.players)

    def guesses(self, behavior: Floats) -> Iterator[Floats]:
        """Weights on the real game's actions, from an equilibrium of this one."""
        is_rare = behavior < _SLIGHT / self._cap
        yield behavior * ~(is_rare & self._risks(behavior))
        yield behavior * np.where(is_rare, self._shrinkage, 1.0)

    def _risks(self, behavior: Floats) -> Bools:
        """Which sequences are far worse than this game makes them seem."""
        return _worth(self._real, behavior) < -2 * np.abs(_worth(self.tree, behavior))


def _worth(tree: Tree, behavior: Floats) -> Floats:
    """The most that each sequence can earn against the behavior, in the tree's own units."""
    form = tree.form
    _, values = form.face(behavior)
    _, totals = form.best_responses(values)
    return np.repeat(form.unit, np.diff(form.sequences.roots)) * totals
