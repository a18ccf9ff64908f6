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


def rows():
    for n, target in (10, 25), (100, 2):
        tables, hedge = hn.games.random((n, n)).payoffs, per_round("hedge", n)
        for spec in built_in_learners():
            job, ours = f"`{spec}` round, {n} x {n}", per_round(spec, n)
            if spec in SWAPPING:
                theirs = best(lambda: numpy_swap(tables, 1000, spec == "blum-mansour")) / 1000  # noqa: B023
                yield Row(job, ours, "NumPy, LAPACK", theirs, target)
            elif spec != "hedge":
                yield Row(job, ours, "our Hedge", hedge, 1 if spec in PROCEDURES else None)
    yield from map(stepping, (3, 100, 1000))
