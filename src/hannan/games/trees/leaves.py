"""The values of sequences in a tree: one sparse product with its merged leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.numbering import numbered, sorted_by
from hannan.games.trees.sequences import Indices, Sequences, as_indices, sequences_of
from hannan.numerics.compiler import compiled, inline

if TYPE_CHECKING:
    from scipy.sparse import sparray


class Terms(NamedTuple):
    """What one player is paid: the others' sequences (terms, K - 1), her own, and the weights."""

    others: Ints
    own: Ints
    weights: Floats


class Leaves(NamedTuple):
    """Each player's terms, in *groups* that follow the same sequences of all the others.

    Learners soon stop playing most sequences, and a group that the others never reach is skipped.

    Attributes:
        groups: (K + 1,): where each player's groups start.
        others: (groups, K - 1): the sequences that lead to each group.
        starts: (groups + 1,): where each group's terms start.
        own: For each term, its player's sequence.
        weights: For each term, its player's payoff times its chance, summed over its leaves.
    """

    groups: Indices
    others: Indices
    starts: Indices
    own: Indices
    weights: Floats

    @property
    def workspace(self) -> int:
        return 0

    @property
    def work(self) -> int:
        """About how many steps all players' values take."""
        return len(self.weights)

    @property
    def newton_work(self) -> int:
        """About how many steps it takes to set up and solve the equations of Newton's method."""
        return 400 * self.work

    def unknowns(self, sequences: int) -> int:
        """How many unknowns Newton's method may have to solve for all at once."""
        return sequences

    def terms_of(self, k: int) -> Terms:
        first, last = self.groups[k : k + 2]
        starts = self.starts[first : last + 1]
        others = np.repeat(self.others[first:last], np.diff(starts), axis=0)
        own = slice(starts[0], starts[-1])
        return Terms(others.astype(np.int64), self.own[own].astype(np.int64), self.weights[own])

    def slopes(self, plans: Floats) -> list[sparray]:
        """The derivative of the values in the plans, as matrices to be multiplied."""
        from scipy.sparse import csc_array, csr_array

        groups, width = self.others.shape
        factors, slopes = plans[self.others], np.empty((groups, width))
        for j in range(width):
            slopes[:, j] = np.delete(factors, j, axis=1).prod(axis=1)
        rows = slopes.ravel(), self.others.ravel(), width * np.arange(groups + 1)
        by_group = csc_array((self.weights, self.own, self.starts), (len(plans), groups))
        return [by_group @ csr_array(rows, (groups, len(plans)))]


def merged_leaves(terms: Sequence[Terms]) -> Leaves:
    """From each player's terms. Those with the same sequences are added up, and zeros dropped."""
    others, sizes, own, weights = [], [], [], []
    for listed in terms:
        groups, examples = numbered(listed.others)
        counts = np.zeros(len(examples), np.int64)
        merged = np.empty(len(groups), np.uint32), np.empty(len(groups))
        places = np.full(listed.own.max(initial=0) + 1, -1)
        count = _merge(
            groups, sorted_by(groups), listed.own, listed.weights, places, counts, *merged
        )
        is_used = counts > 0
        others.append(as_indices(listed.others[examples[is_used]]))
        sizes.append(counts[is_used])
        own.append(merged[0][:count])
        weights.append(merged[1][:count])
    return Leaves(
        as_indices(np.cumsum([0, *map(len, sizes)])),
        np.concatenate(others),
        as_indices(np.cumsum(np.concatenate([[0], *sizes]))),
        np.concatenate(own),
        np.concatenate(weights),
    )


@compiled
def _merge(
    groups: Ints,
    order: Ints,
    own: Ints,
    weights: Floats,
    places: Ints,
    sizes: Ints,
    merged_own: Indices,
    merged_weights: Floats,
) -> int:
    """Returns how many terms are left. `places` has the latest term of each own sequence."""
    count = 0
    for i in order:
        if weights[i] == 0.0:
            continue
        if places[own[i]] < count - sizes[groups[i]]:  # it has none in this group
            places[own[i]] = count
            merged_own[count], merged_weights[count] = own[i], 0.0
            sizes[groups[i]] += 1
            count += 1
        merged_weights[places[own[i]]] += weights[i]
    return count


@inline
def note_nothing(leaves: Leaves, sequences: Sequences, k: int, plans: Floats, _: Floats) -> None:
    pass


@inline
def no_payment(leaves: Leaves, k: int, _: Floats) -> float:
    return 0.0


@inline
def leaf_values(
    leaves: Leaves, sequences: Sequences, k: int, plans: Floats, _: Floats, values: Floats
) -> None:
    for s in sequences_of(sequences, k):
        values[s] = 0.0
    others, starts, own, weights = leaves.others, leaves.starts, leaves.own, leaves.weights
    for group in range(np.int64(leaves.groups[k]), np.int64(leaves.groups[k + 1])):
        if others.shape[1] == 1:  # spares two players the loop
            reach = plans[others[group, 0]]
        else:
            reach = 1.0
            for j in range(others.shape[1]):
                reach *= plans[others[group, j]]
        if reach != 0.0:
            for term in range(np.uint64(starts[group]), np.uint64(starts[group + 1])):
                values[own[term]] += reach * weights[term]
