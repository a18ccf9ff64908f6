"""The equations of an equilibrium in sequence form, for Newton's method."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import SuperLU, splu

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.form import SequenceForm

_NEWTON_STEPS = 6
_LARGEST_SUPPORT = 2000  # for which Newton's method is quick
_DENSEST_SUPPORT = 80_000  # entries of its equations, likewise
OVERHEAD = 10_000  # of a factorization, as a number of entries that take as long
_DAMPING = 1e-14  # of least squares, since ties leave the equations short of full rank


def flow_matrix(form: SequenceForm) -> sparse.csr_array:
    """A row for each player, whose root is 1, then for each choice: its actions less its parent."""
    choices = form.players + np.arange(len(form.widths))
    rows = np.concatenate([np.arange(form.players), np.repeat(choices, form.widths), choices])
    columns = np.concatenate([form.roots, form.actions, form.sequences.parents])
    entries = np.repeat([1.0, -1.0], [form.size, len(choices)])
    return sparse.csr_array((entries, (rows, columns)), (form.players + len(choices), form.size))


class System(Protocol):
    """Linear equations, ready to solve."""

    @property
    def sign(self) -> int:
        """It changes when that of the determinant does."""

    def solve(self, side: Floats) -> Floats:
        """Entries that `side` lacks at its end are 0."""


class _Factored(NamedTuple):
    factors: SuperLU
    sign: int

    def solve(self, side: Floats) -> Floats:
        whole = np.zeros(self.factors.shape[0])
        whole[: len(side)] = side
        return self.factors.solve(whole)


def _factored(matrix: sparse.sparray) -> _Factored | None:
    """None if the matrix is singular."""
    try:
        factors = splu(matrix.tocsc())
    except RuntimeError:
        return None
    swaps = _swaps(factors.perm_r[factors.perm_c])
    flips = swaps + np.count_nonzero(factors.U.diagonal() < 0)
    return _Factored(factors, -1 if flips % 2 else 1)


def _swaps(permutation: Ints) -> int:
    """How many swaps make the permutation: its length less its number of cycles."""
    n = len(permutation)
    arrows = sparse.csr_array((np.ones(n), permutation, np.arange(n + 1, dtype=permutation.dtype)))
    return n - connected_components(arrows, return_labels=False)


class Conditions:
    """Each sequence's value and slack add up to what its duals ask, and the plans are plans.

    Attributes:
        work: How many entries all the factors so far have had, as a measure of the time taken.
    """

    def __init__(self, form: SequenceForm) -> None:
        self.form, self.work = form, 0
        self.flows = flow_matrix(form)
        self._flow_entries = self.flows.tocoo()
        self._inflows = np.concatenate([form.roots, form.sequences.parents])
        self._scales = np.repeat(form.scales, np.diff(form.sequences.roots))

    def misses(self, plans: Floats, duals: Floats, slacks: Floats | float) -> Floats:
        flows = self.flows @ plans
        flows[: self.form.players] -= 1
        values = self._scales * self.form.values(plans)
        return np.concatenate([slacks + values - duals @ self.flows, flows / self._sizes(plans)])

    def _sizes(self, plans: Floats) -> Floats:
        """What each row of the flows is measured against."""
        sizes = plans[self._inflows]
        return np.where(sizes > 0, sizes, 1.0)

    def linearized(self, plans: Floats, slacks: Floats) -> System | None:
        """The Jacobian, ready to solve. None if it is singular."""
        system = _factored(self._jacobian(plans, slacks))
        self.work += OVERHEAD + (0 if system is None else system.factors.nnz)
        return system

    def _jacobian(self, plans: Floats, slacks: Floats) -> sparse.coo_array:
        """The derivative of `misses` in log(plans) and the duals, for slacks that go as 1 / plans.

        Where the values' slopes are a product, which would be dense, the results between its
        factors are further unknowns, with further equations.
        """
        size, flows = self.form.size, self._flow_entries
        own = np.arange(size)
        blocks = [
            (own, own, -slacks),
            (flows.col, size + flows.row, -flows.data),
            (
                size + flows.row,
                flows.col,
                flows.data * plans[flows.col] / self._sizes(plans)[flows.row],
            ),
        ]
        factors = [factor.tocoo() for factor in self.form.payoffs.slopes(plans)]
        top, end = 0, size + flows.shape[0]
        for factor in factors:
            entries = factor.data * self._scales[factor.row] if top == 0 else factor.data
            if factor is factors[-1]:
                blocks.append((top + factor.row, factor.col, entries * plans[factor.col]))
            else:
                between = end + np.arange(factor.shape[1])
                blocks.append((top + factor.row, end + factor.col, entries))
                blocks.append((between, between, -np.ones(len(between))))
                top, end = end, end + len(between)
        rows, columns, entries = map(np.concatenate, zip(*blocks, strict=True))
        return sparse.coo_array((entries, (rows, columns)), (end, end))

    def indifferent(self, plans: Floats) -> Iterator[Floats | None]:
        """None for each of Newton's steps to indifference on the support, then the behavior."""
        form, duals = self.form, np.zeros(self.flows.shape[0])
        behavior = form.behavior(plans)
        for _ in range(_NEWTON_STEPS if np.count_nonzero(plans) <= _LARGEST_SUPPORT else 0):
            plans = form.plans(behavior)
            jacobian = self._jacobian(plans, np.zeros(form.size)).tocsr()
            is_kept = np.ones(jacobian.shape[0], bool)
            is_kept[: form.size + len(duals)] = np.append(plans, plans[self._inflows]) > 0
            misses = np.zeros(len(is_kept))
            misses[: form.size + len(duals)] = self.misses(plans, duals, 0.0)
            if np.abs(misses[is_kept]).max() < 1e-15:
                break
            on_support = jacobian[is_kept][:, is_kept]
            if on_support.nnz > _DENSEST_SUPPORT:
                break
            yield None
            move = np.zeros(len(is_kept))
            move[is_kept] = _least_squares(on_support, -misses[is_kept])
            growth = 1 + move[: form.size]
            if not np.isfinite(move).all():
                break
            duals = duals + move[form.size :][: len(duals)]
            behavior = form.behavior(plans * np.where(growth > 1e-6, growth, 0.0))
            if np.abs(growth - 1).max() < 1e-13:
                break
        yield behavior


def _least_squares(matrix: sparse.csr_array, side: Floats) -> Floats:
    identity = sparse.eye_array(len(side))
    system = _factored(sparse.block_array([[identity, matrix], [matrix.T, -_DAMPING * identity]]))
    return np.full(len(side), np.nan) if system is None else system.solve(side)[len(side) :]
