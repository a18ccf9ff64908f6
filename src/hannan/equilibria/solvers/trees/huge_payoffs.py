"""Trees with a few huge payoffs, such as those that forbid a move.

Against their range almost any play is within tolerance, so an answer must also be good on the scale
of the ordinary payoffs. Only if none is found will the nearest do: the exact equilibrium may then
need probabilities too small to tell from rounding.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import cast

import numpy as np

from hannan.base.arrays import Bools, Floats
from hannan.equilibria.mixture import product
from hannan.equilibria.search import Candidate, Problem, Search
from hannan.equilibria.spreads import forgiven
from hannan.equilibria.tree_check import TreeCheck
from hannan.games.trees.leaves import Leaves
from hannan.games.trees.nodes import LEAF
from hannan.games.trees.tree import Tree

# Huge payoffs are cut to so many times the ordinary spread, and that game solved to this tolerance.
# The first is easier, and the second lets a threat with a tiny probability stand.
_ATTEMPTS = (1e3, 1e-11), (1e6, 1e-13)
_SLIGHT = 100  # times the tolerance is a probability left by rounding; over the cap, one of a risk

Solver = Callable[[Problem], Search]


def beside_huge_payoffs(problem: Problem, solver: Solver) -> Search:
    nearest, least = None, np.inf
    with closing(_candidates(problem, solver)) as candidates:
        for found in candidates:
            if found is None or found.estimate > problem.tol:
                yield found
                continue
            check = TreeCheck(problem.game, found.play)
            gap = check.relative_gap(problem.concept)
            ordinary_gap = _ordinary_gap(check, problem.concept)
            if gap <= problem.tol and ordinary_gap < least:
                nearest, least = found, ordinary_gap
            yield found._replace(estimate=max(gap, ordinary_gap))
    yield nearest


def _candidates(problem: Problem, solver: Solver) -> Search:
    tree = cast(Tree, problem.game)
    if problem.start is not None:
        yield Candidate(problem.start.play, "the warm start")
    for cap, tol in _ATTEMPTS:
        capped = _capped(tree, cap)
        with closing(solver(Problem(capped, "nash", None, tol, None))) as candidates:
            for found in candidates:
                yield None
                if found is not None and found.estimate <= tol:
                    behavior = capped.form.by_sequence(found.play.strategies)[0]
                    is_rare_risk = (behavior < _SLIGHT / cap) & _risks(tree, capped, behavior)
                    kept = behavior * ((behavior > _SLIGHT * tol) & ~is_rare_risk)
                    yield Candidate(
                        product(tree.form.by_move(tree.form.behavior(kept))), found.method
                    )
                    break
    yield from solver(problem)


def _capped(tree: Tree, cap: float) -> Tree:
    paid = np.vstack(
        [np.zeros(len(tree.players)), tree.leaf_payoffs.T]
    )  # outcome 0, and the leaves
    for own, span in zip(paid[1:].T, tree.ordinary_spans, strict=True):
        if span is not None:
            own[:] = own.clip(span.low - cap * span.spread, span.high + cap * span.spread)
    is_leaf = tree.nodes.sets == LEAF
    nodes = tree.nodes._replace(outcomes=np.cumsum(is_leaf) * is_leaf, payoffs=paid)
    return Tree(nodes, lambda: tree.labels, tree.players)


def _risks(tree: Tree, capped: Tree, behavior: Floats) -> Bools:
    """Which sequences are far worse than the capped game makes them seem."""
    sizes = np.diff(tree.form.sequences.roots)
    true, seeming = (
        np.repeat(form.unit, sizes) * form.best_responses(form.face(behavior)[1])[1]
        for form in (tree.form, capped.form)
    )
    return true < -2 * np.abs(seeming)


def _ordinary_gap(check: TreeCheck, concept: str) -> float:
    """Each gain against the player's ordinary spread, or against huge payoffs that she meets."""
    form = check.game.form
    plans, values, _ = check.faced(concept)
    leaves = cast(Leaves, form.payoffs)
    sizes = replace(form, payoffs=leaves._replace(weights=np.abs(leaves.weights))).values(plans)
    best_plans = form.plans(form.best_behavior(values, plans))
    met = form.unit * form.by_player(sizes * (plans / 2 + best_plans / 2))
    gains = zip(check.gains(concept), check.game.ordinary_spans, met, strict=True)
    return max(forgiven(gain / max(span.spread, size)) for gain, span, size in gains if span)
