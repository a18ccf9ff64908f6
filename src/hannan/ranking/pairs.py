"""The pairs that met, as a graph: its connected groups, and linear systems on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hannan.base.arrays import Bools, Floats, Ints
from hannan.numerics.compiler import compiled

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Pairs(NamedTuple):
    """Pairs among so many `agents`, in order of their `first` members."""

    agents: int
    first: Ints
    second: Ints

    @classmethod
    def where(cls, met: Bools) -> Pairs:
        """Each pair of a symmetric matrix, once."""
        first, second = np.divmod(np.flatnonzero(met), len(met))
        once = first < second
        return cls(len(met), first[once], second[once])

    def only(self, kept: Bools) -> Pairs:
        return Pairs(self.agents, self.first[kept], self.second[kept])

    def of(self, matrix: Floats) -> Floats:
        return matrix[self.first, self.second]

    def differences(self, values: Floats) -> Floats:
        """The first agent's value less the second's."""
        return values[self.first] - values[self.second]

    def totals(self, to_first: Floats, to_second: Floats) -> Floats:
        """What each agent gets from all of its pairs."""
        as_first = np.bincount(self.first, to_first, self.agents)
        as_second = np.bincount(self.second, to_second, self.agents)
        return np.add(as_first, as_second, dtype=float)

    def fill(self, advantages: Floats, values: Floats) -> None:
        """Write the first agent's advantage, and the opposite for the second."""
        advantages[self.first, self.second] = values
        advantages[self.second, self.first] = -values

    def graph(self) -> csr_array:
        """With an arrow from each first agent to the second."""
        from scipy.sparse import csr_array

        starts = np.searchsorted(self.first, np.arange(self.agents + 1))
        arrows = np.ones(len(self.first)), self.second.astype(np.int32), starts.astype(np.int32)
        return csr_array(arrows, shape=(self.agents, self.agents))

    def solve(self, weights: Floats, diagonal: Floats, side: Floats, tol: float) -> Floats:
        """The x with (D - W) x = side, where D is diagonal and W has each pair's weight both ways.

        It stops once the residual is `tol` times the right side.
        """
        x, *work = np.zeros((3, self.agents))
        system = self.first, self.second, weights, diagonal
        _conjugate_gradients(*system, tol, side.copy(), x, *work)
        return x


@compiled
def _conjugate_gradients(
    first: Ints,
    second: Ints,
    weights: Floats,
    diagonal: Floats,
    tol: float,
    residual: Floats,
    x: Floats,
    direction: Floats,
    image: Floats,
) -> None:
    """Preconditioned by the diagonal, so that busy and rare agents converge alike."""
    n = len(x)
    enough, previous = 0.0, 1.0
    for step in range(4 * n + 20):
        size = 0.0
        for i in range(n):
            size += residual[i] * residual[i] / diagonal[i]
        if step == 0:
            enough = size * tol**2
        if size <= enough:
            return
        for i in range(n):
            direction[i] = residual[i] / diagonal[i] + size / previous * direction[i]
            image[i] = diagonal[i] * direction[i]
        for k in range(len(weights)):
            image[first[k]] -= weights[k] * direction[second[k]]
            image[second[k]] -= weights[k] * direction[first[k]]
        curvature = 0.0
        for i in range(n):
            curvature += direction[i] * image[i]
        if curvature <= 0.0:  # only rounding is left
            return
        for i in range(n):
            x[i] += size / curvature * direction[i]
            residual[i] -= size / curvature * image[i]
        previous = size


def groups_of(met: Bools) -> list[Ints]:
    """The sets of agents that a chain of meetings links, largest first."""
    unseen = np.ones(len(met), bool)
    groups = []
    while unseen.any():
        before = unseen.copy()
        reached = np.flatnonzero(unseen)[:1]
        while len(reached):
            unseen[reached] = False
            reached = np.flatnonzero(met[reached].any(axis=0) & unseen)
        groups.append(np.flatnonzero(before & ~unseen))
    return sorted(groups, key=len, reverse=True)
