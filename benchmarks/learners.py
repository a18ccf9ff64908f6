"""A round of each learner."""

import numpy as np

import hannan as hn
from benchmarks.timing import Row, best
from hannan.learners.catalog import built_in_learners

SPECS = {"fixed": "fixed:0", "regret-testing": "regret-testing:period=1000,tolerance=0"}
SWAPPING = ("stoltz-lugosi", "blum-mansour")
PROCEDURES = ("hart-mas-colell", "regret-testing", "foster-young", "germano-lugosi")


def numpy_swap(tables, rounds, by_rows):
    rng, n = np.random.default_rng(0), tables.shape[1]
    gains, last = np.zeros((2, n, n)), np.eye(n)[-1]
    for t in range(1, rounds + 1):
        strategies = []
        for own in gains:
            rates = np.exp(
                2 * np.sqrt(np.log(n) / t) * (own - own.max(1 if by_rows else None, keepdims=True))
            )
            if by_rows:
                rates /= rates.sum(1, keepdims=True)
            system = rates.T - np.diag(rates.sum(1))
            system[-1] = 1
            strategies.append(np.linalg.solve(system, last))
        i, j = (min(p.cumsum().searchsorted(rng.random()), n - 1) for p in strategies)
        for own, p, paid in zip(gains, strategies, (tables[0][:, j], tables[1][i]), strict=True):
            own += p[:, None] * (paid - paid[:, None])


def per_round(spec, n):
    game, rounds = hn.games.random((n, n)), 10**7 // n**2 if spec in SWAPPING else 200_000
    return best(lambda: hn.play(game, SPECS.get(spec, spec), rounds, seed=0), 3) / rounds


def stepping(n):
    losses, rng = list(np.random.default_rng(0).random((20_000, n))), np.random.default_rng(1)

    def ours():
        agent = hn.Hedge().start(n)
        for loss in losses:
            agent.act()
            agent.observe(loss=loss)

    def theirs():
        totals = np.zeros(n)
        for loss in losses:
            ends = np.exp(0.1 * (totals.min() - totals)).cumsum()
            ends.searchsorted(rng.random() * ends[-1])
            totals += loss

    return Row(
        f"`act` and `observe`, {n} actions", best(ours) / 20_000, "NumPy", best(theirs) / 20_000, 2
    )


def swapping(spec, n, target):
    tables = hn.games.random((n, n)).payoffs
    losses = np.random.default_rng(0).random((10**7 // n**2, n))
    theirs = best(lambda: numpy_swap(tables, 1000, spec == "blum-mansour")) / 1000
    yield Row(f"`{spec}` round, {n} x {n}", per_round(spec, n), "NumPy, LAPACK", theirs, target)
    replayed = best(lambda: hn.replay(spec, losses), 3) / len(losses)
    # NumPy's round has two players, and a replay has one.
    yield Row(f"`{spec}` replayed, {n} actions", replayed, "NumPy, LAPACK", theirs / 2, target)


def many_runs(spec):
    game, rounds = hn.games.random((3, 3)), 4000
    many = best(lambda: hn.play(game, spec, rounds, runs=256, seed=0)) / rounds / 256
    return Row(f"`{spec}` round, 3 x 3, 256 runs", many, "our one run", per_round(spec, 3))


def rows():
    for n, target in (9, 40), (10, 40), (100, 2):
        for spec in SWAPPING:
            yield from swapping(spec, n, target)
    for n in 10, 100:
        hedge = per_round("hedge", n)
        for spec in sorted(built_in_learners().keys() - {"hedge", *SWAPPING}):
            target = 1 if spec in PROCEDURES else None
            yield Row(f"`{spec}` round, {n} x {n}", per_round(spec, n), "our Hedge", hedge, target)
    yield from map(many_runs, ["ada-hedge", "regret-matching", "exp3-ix", "tsallis-inf", *SWAPPING])
    yield from map(stepping, (3, 100, 1000))
