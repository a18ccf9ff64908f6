"""Minimax strategies by linear programming, on the sequences that learning has found useful.

Each player gets a program of her own, in which she keeps to her support and the other may do
anything. That is far smaller than the whole, since most of his sequences then lead nowhere.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import highspy
import numpy as np
from scipy import sparse

from hannan.base.arrays import Bools, Floats, Ints
from hannan.equilibria.solvers.trees.conditions import flow_matrix
from hannan.games.trees.form import SequenceForm

_SOLVED, _RAN_OUT = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kIterationLimit
_HEARTBEAT = 0.05  # seconds
_OPTIONS: dict[str, bool | float] = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


class Programs:
    """Its methods yield None while HiGHS works, and then a behavior. Closing one stops HiGHS.

    Attributes:
        pivots: The most that a program may take.
        ran_out: Whether those were too few for the last.
    """

    def __init__(self, form: SequenceForm, pivots: int) -> None:
        self.form, self.pivots, self.ran_out = form, pivots, False
        (slopes,) = form.payoffs.slopes(np.ones(form.size))
        flows = flow_matrix(form)
        # Its rows and its columns are all the sequences, and then all the flows.
        nothing = sparse.csr_array((flows.shape[0], flows.shape[0]))
        blocks = [[slopes.tocsr(), -flows.T.tocsr()], [flows, nothing]]
        self._matrix = sparse.block_array(blocks, format="csr")

    def on_support(self, support: Bools) -> Generator[Floats | None, None, None]:
        own = [self._sequences(k)[support[self.form.of_player(k)]] for k in (0, 1)]
        solvers = [self._loaded(k, own[k]) for k in (0, 1)]
        yield from self._run(solvers)
        if all(solver.getModelStatus() == _SOLVED for solver in solvers):
            plans = np.zeros(self.form.size)
            for solver, columns in zip(solvers, own, strict=True):
                plans[columns] = solver.getSolution().col_value[: len(columns)]
            yield self.form.behavior(plans.clip(0.0))

    def whole(self) -> Generator[Floats | None, None, None]:
        """One program, whose duals are the second player's plan."""
        first, second = self._sequences(0), self._sequences(1)
        solver = self._loaded(0, first)
        yield from self._run([solver])
        if solver.getModelStatus() == _SOLVED:
            solution = solver.getSolution()
            duals = np.negative(solution.row_dual[: len(second)])
            yield self.form.behavior(np.append(solution.col_value[: len(first)], duals).clip(0.0))

    def _sequences(self, k: int) -> Ints:
        return np.arange(*self.form.sequences.roots[k : k + 2], dtype=np.int64)

    def _flows(self, k: int) -> Ints:
        choices = 2 + np.arange(*self.form.sequences.choices[k : k + 2], dtype=np.int64)
        return self.form.size + np.append(k, choices)

    def _loaded(self, k: int, own: Ints) -> highspy.Highs:
        """Player k picks the plan x that least pays the other's best response:

        minimize u[root], subject to A x <= F' u for his flows F, and to her own flows.
        """
        his, flows, duals = self._sequences(1 - k), self._flows(k), self._flows(1 - k)
        matrix = self._matrix[np.append(his, flows)][:, np.append(own, duals)]
        height, width = matrix.shape
        solver = highspy.Highs()
        for name, value in (_OPTIONS | {"simplex_iteration_limit": self.pivots}).items():
            solver.setOptionValue(name, value)
        least = np.repeat([0.0, -np.inf], [len(own), len(duals)])
        solver.addVars(width, least, np.full(width, np.inf))
        solver.changeColCost(len(own), 1.0)
        totals = np.eye(1, len(flows))[0]
        limits = (
            np.append(np.full(len(his), -np.inf), totals),
            np.append(np.zeros(len(his)), totals),
        )
        entries = matrix.indptr[:-1].astype(np.int32), matrix.indices.astype(np.int32), matrix.data
        solver.addRows(height, *limits, matrix.nnz, *entries)
        return solver

    def _run(self, solvers: Sequence[highspy.Highs]) -> Iterator[None]:
        """Solve side by side in other threads, so that this one hears the clock and Ctrl-C."""
        with ThreadPoolExecutor(len(solvers)) as pool:
            try:
                running = [pool.submit(solver.run) for solver in solvers]
                while wait(running, timeout=_HEARTBEAT).not_done:
                    yield None
            except BaseException:
                # HiGHS looks at this as it goes. Its callback for cancelling would double the time.
                for solver in solvers:
                    solver.setOptionValue("time_limit", 0.0)
                raise
        for finished in running:
            finished.result()
        self.ran_out = any(solver.getModelStatus() == _RAN_OUT for solver in solvers)
