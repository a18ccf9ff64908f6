"""The values of sequences in a tree: one sparse product with its merged leaves."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.numbering import numbered, sorted_by
from hannan.games.trees.sequences import Indices, Sequences, as_indices, sequences_of
from hannan.numerics.compiler import inline

if TYPE_CHECKING:
    from scipy.sparse import sparray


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

    def slopes(self, plans: Floats) -> list[sparray]:
        """The derivative of the values in the plans, as matrices to be multiplied."""
        from scipy.sparse import csr_array

        others = np.repeat(self.others, np.diff(self.starts), axis=0)
        factors = plans[others]
        entries = np.empty(factors.shape)
        for j in range(others.shape[1]):
            entries[:, j] = self.weights * np.delete(factors, j, axis=1).prod(axis=1)
        places = np.repeat(self.own, others.shape[1]), others.ravel()
        return [csr_array((entries.ravel(), places), shape=(len(plans), len(plans)))]


def merged_leaves(sequences: Ints, weights: Floats) -> Leaves:
    """From every player's sequence at each leaf, (leaves, K), and her weights, (K, leaves)."""
    merged, examples = numbered(sequences)
    sequences = sequences[examples]
    others, sizes, own, summed = [], [], [], []
    for k, by_leaf in enumerate(weights):
        by_term = np.bincount(merged, by_leaf)
        paying = np.flatnonzero(by_term)
        rest = np.delete(sequences[paying], k, axis=1)
        group, examples = numbered(rest)
        terms = paying[sorted_by(group)]
        others.append(as_indices(rest[examples]))
        sizes.append(np.bincount(group))
        own.append(as_indices(sequences[terms, k]))
        summed.append(by_term[terms])
    return Leaves(
        as_indices(np.cumsum([0, *map(len, sizes)])),
        np.concatenate(others),
        as_indices(np.cumsum(np.concatenate([[0], *sizes]))),
        np.concatenate(own),
        np.concatenate(summed),
    )


@inline
def note_nothing(leaves: Leaves, sequences: Sequences, k: int, plans: Floats, _: Floats) -> None:
    pass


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
