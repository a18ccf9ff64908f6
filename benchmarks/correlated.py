"""Correlated equilibria against HiGHS's quicker method, and against our own Nash solver."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import hannan as hn
from benchmarks.families import tight
from benchmarks.minimax import mean_of
from benchmarks.timing import Row, best, once

LIMIT = 20.0  # seconds for HiGHS


def incentives(game):
    blocks = []
    for k, n in enumerate(game.shape):
        told, cells = np.indices(game.shape)[k].ravel(), np.arange(int(game.cells))
        for j in range(n):
            gains = (np.take(game.payoffs[k], [j], axis=k) - game.payoffs[k]).ravel()
            blocks.append(sparse.csr_array((gains, (told, cells))))
    return sparse.vstack(blocks)


def highs(game, cost):
    """Its time without building the constraints, which is in its favor."""
    rows, fastest = incentives(game), LIMIT
    for method in "highs-ipm", "highs-ds":
        limits = rows, np.zeros(rows.shape[0]), [np.ones(len(cost))], [1]
        solve = partial(linprog, cost, *limits, method=method, options={"time_limit": fastest})
        fastest = min(fastest, once(solve))
    return fastest


def ours(game, concept="correlated", repeats=3, **options):
    return best(partial(hn.solve, game, concept, **options), repeats, budget=1.0)


def covariant(shape, correlation, rng):
    own, noise = rng.normal(size=(2, *shape))
    return hn.Game([own, correlation * own + np.sqrt(1 - correlation**2) * noise])


def auction(values, bids, rule):
    return hn.games.auction(values, np.linspace(0, 1, bids), rule).tabulate()


def named(family, game):
    return f"{family} {' x '.join(map(str, game.shape))}"


def welfare_rows(rng):
    prices = np.linspace(0, 1, 51)
    families = [
        ("random", hn.Game(rng.random((2, 70, 70)))),
        ("random", hn.Game(rng.random((3, 15, 15, 15)))),
        ("small whole numbers", hn.Game(rng.integers(5, size=(2, 50, 50)))),
        ("covariant", covariant((45, 45), -0.6, rng)),
        ("first-price auction", auction([0.7, 1], 51, "first")),
        ("all-pay auction", auction([0.7, 1], 51, "all-pay")),
        ("all-pay auction", auction([0.7, 0.9, 1], 15, "all-pay")),
        ("Bertrand", hn.games.grid_bertrand([0.1, 0.25], prices, 1 - prices).tabulate()),
        ("Blotto", hn.games.blotto(7, 3)),
        *(("nearly zero-sum", tight(shape, rng)) for shape in [(45, 55), (20,) * 3, (7,) * 5]),
    ]
    found = []
    for family, game in families:
        theirs = highs(game, -game.payoffs.sum(axis=0).ravel())
        job = f"Best welfare, {named(family, game)}"
        found.append(Row(job, ours(game, maximize="welfare"), "HiGHS", theirs, 3))
        yield found[-1]
    yield mean_of(found, "Best welfare, mean", "HiGHS", 10)


def any_rows(rng):
    found = []
    for shape in (50, 50), (20,) * 3, (7,) * 5:
        game = tight(shape, rng)
        job = f"Any correlated to 1e-4, {named('nearly zero-sum', game)}"
        found.append(Row(job, ours(game, tol=1e-4), "HiGHS", highs(game, np.zeros(shape).ravel())))
    yield mean_of(found, "Any correlated to 1e-4, mean", "HiGHS", 50)
    for family, game in [
        ("all-pay auction", auction([0.7, 1], 101, "all-pay")),
        ("covariant", covariant((150, 150), -0.5, rng)),
        ("nearly zero-sum", tight((400, 400), rng)),
        ("nearly zero-sum", tight((20,) * 3, rng)),
    ]:
        slower = max(ours(game, "correlated"), ours(game, "coarse"))
        job = f"Any correlated or coarse, {named(family, game)}"
        yield Row(job, slower, "our Nash", ours(game, "nash"), 1 / 3)


def rows():
    rng = np.random.default_rng(3)
    yield from welfare_rows(rng)
    yield from any_rows(rng)
    for family, correlation in ("random", 0.0), ("covariant", -0.7):
        game = covariant((100, 100), correlation, rng)
        yield Row(f"Most even correlated, {named(family, game)}", ours(game, maximize="entropy"))
    game = tight((70, 70), rng)  # the hardest family, as half of its profiles are played
    seconds = once(partial(hn.solve, game, "correlated", maximize="entropy"))
    yield Row(f"Most even correlated, {named('nearly zero-sum', game)}", seconds)
    crowded = tight((50,) * 3, rng)
    yield Row("Nash to 1e-9, 50 x 50 x 50", once(lambda: hn.solve(crowded)))
    small, uniform = hn.games.rock_paper_scissors(), np.full((3, 3), 1 / 9)
    thousand = best(lambda: [hn.check(small, uniform).gap("correlated") for _ in range(1000)])
    yield Row("Check a 3 x 3 game", thousand / 1000)
