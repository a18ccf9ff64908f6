"""Shrinking a game by its symmetries, such as suits, mirror images and actions that do the same.

Sequences get colors, which are refined until two of one color have the same parent's color, alike
sets after them, and the same total weight with each color of the others' (Grohe, Kersting,
Mladenov and Selman, 2014). Against play that treats each color alike, a best response can do so
too. So an equilibrium of the game among colors is one of the whole game.
"""

from __future__ import annotations

from typing import cast

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.folding import Folded
from hannan.games.trees.form import Quotient, SequenceForm
from hannan.games.trees.leaves import Leaves, Terms, merged_leaves
from hannan.games.trees.nodes import NO_MOVE
from hannan.games.trees.numbering import numbered
from hannan.games.trees.sequences import Sequences, actions_of
from hannan.numerics.compiler import compiled, inline
from hannan.numerics.streams import splitmix

Colors = NDArray[np.uint64]

_FEWEST = 200  # sequences; fewer are solved before they could be shrunk
_WORTHWHILE = 0.9  # the most colors for each sequence
_MOST_REFINEMENTS = 30
_WHOLE = 2.0**60  # weights are at most 2, and as whole numbers they add up in any order alike


def quotient_of(form: SequenceForm) -> Quotient:
    leaves = cast(Leaves, form.payoffs)
    if form.size >= _FEWEST:
        colors = np.repeat(np.arange(form.players, dtype=np.uint64), np.diff(form.sequences.roots))
        totals, set_colors = np.empty_like(colors), np.empty(len(form.widths), np.uint64)
        count = 0
        for _ in range(_MOST_REFINEMENTS):
            _refine(leaves, form.sequences, colors, totals, set_colors)
            classes, examples = numbered(colors.view(np.int64)[:, None])
            if len(examples) > _WORTHWHILE * form.size:
                break
            if len(examples) == count:
                return _shrunk(form, leaves, classes, examples)
            count = len(examples)
    return Quotient(form, form, np.arange(form.size), np.ones(form.size), form.actions)


@inline
def _mixed(first: np.uint64, second: np.uint64) -> np.uint64:
    return np.uint64(splitmix(np.int64(first + np.uint64(1)), np.int64(second)))


@compiled
def _refine(
    leaves: Leaves, sequences: Sequences, colors: Colors, totals: Colors, set_colors: Colors
) -> None:
    """A color is a digest, and a sum of digests stands for a bag of them."""
    totals[:] = 0
    for group in range(len(leaves.others)):
        met = np.uint64(1)
        for other in leaves.others[group]:
            met = _mixed(met, colors[other])
        met |= np.uint64(1)
        for term in range(np.uint64(leaves.starts[group]), np.uint64(leaves.starts[group + 1])):
            totals[leaves.own[term]] += met * np.uint64(np.int64(leaves.weights[term] * _WHOLE))
    for choice in range(len(set_colors) - 1, -1, -1):
        bag = np.uint64(0)
        for s in actions_of(sequences, choice):
            totals[s] = _mixed(colors[s], totals[s])
            bag += totals[s]
        set_colors[choice] = bag
        totals[sequences.parents[choice]] += _mixed(bag, bag)
    for choice, bag in enumerate(set_colors):
        place = _mixed(colors[sequences.parents[choice]], bag)
        for s in actions_of(sequences, choice):
            colors[s] = _mixed(place, totals[s])


def _shrunk(form: SequenceForm, leaves: Leaves, classes: Ints, examples: Ints) -> Quotient:
    """Each class's first sequence stands for it. Those of a class of sets share one choice."""
    sequences = form.sequences
    choice_of = np.full(form.size, -1)
    choice_of[form.actions] = np.repeat(np.arange(len(form.widths)), form.widths)
    is_move = choice_of[examples] >= 0  # and not an empty sequence
    sets, widths = np.unique(choice_of[examples[is_move]], return_counts=True)
    move_of = np.where(is_move, np.cumsum(is_move) - 1, NO_MOVE)[classes]
    owners = np.searchsorted(sequences.choices, sets, side="right") - 1
    folded = Folded.of(owners, widths, move_of[sequences.parents[sets]], form.players)

    images = folded.ended[move_of]
    images[form.roots] = folded.sequences.roots[:-1]
    shares = np.ones(form.size)
    _share_out(sequences, classes, np.zeros(len(examples)), shares)

    terms = []
    for k in range(form.players):
        others, own, weights = leaves.terms_of(k)
        weights = weights * shares[own] * shares[others].prod(axis=1)
        terms.append(Terms(images[others], images[own], weights))
    stakes = form.spans[owners[folded.choices]]
    payoffs = merged_leaves(terms)
    small = SequenceForm(folded.sequences, payoffs, (), form.origin, form.unit, form.spans, stakes)
    chosen = form.actions[folded.is_free[move_of[form.actions]]]
    return Quotient(form, small, images, shares, chosen)


@compiled
def _share_out(sequences: Sequences, classes: Ints, tally: Floats, shares: Floats) -> None:
    """Actions of one class at one set split their class's probability evenly."""
    for choice in range(len(sequences.parents)):
        actions = actions_of(sequences, choice)
        for s in actions:
            tally[classes[s]] += 1.0
        for s in actions:
            shares[s] = shares[sequences.parents[choice]] / tally[classes[s]]
        for s in actions:
            tally[classes[s]] = 0.0
