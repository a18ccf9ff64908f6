"""Time limits and Ctrl-C answer at once, and leave nothing running."""

import threading

import numpy as np
from scipy import sparse

from hannan.equilibria.lp.highs import highs


def test_closing_a_search_stops_highs(rng):
    threads = threading.active_count()
    search = highs(sparse.random_array((3000, 3000), density=0.005, random_state=rng), None)
    assert next(search) is None
    assert threading.active_count() == threads + 1
    search.close()
    assert threading.active_count() == threads


def test_every_attempt_of_highs_solves_the_same_program():
    matrix = sparse.csr_array([[3.0, 0.0], [0.0, 1.0]])
    answers = [answer for answer in highs(matrix, None) if answer]
    np.testing.assert_allclose(answers, [[[0.25, 0.75]] * 2] * 3)
