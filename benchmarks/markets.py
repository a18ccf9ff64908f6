"""Games that are never tabulated."""

import numpy as np

import hannan as hn
from benchmarks.timing import Row, best


def numpy_cournot(costs, rounds):
    x, squares, totals, profits = np.full(len(costs), 5.0), *np.zeros((3, len(costs)))
    for _ in range(rounds):
        margin = 10 - x.sum() - costs
        totals += x
        profits += x * margin
        squares += (slope := margin - x) ** 2
        x = np.minimum(np.maximum(x + 10 * slope / np.sqrt(2 * squares), 0), 10)


def cournot(firms, rounds, target):
    game = hn.games.cournot(10, 1, costs := np.linspace(1, 3, firms))
    ours, theirs = (
        best(lambda: hn.play(game, rounds=rounds)),
        best(lambda: numpy_cournot(costs, 20_000)),
    )
    return Row(f"Cournot round, {firms:,} firms", ours / rounds, "NumPy", theirs / 20_000, target)


def own_utility(rounds):
    """A plain-Python utility played so slowly that no two rounds are alike, and solved."""
    costs = np.array([1.0, 2.0, 3.0])

    def profits(x):
        return x * (10 - x.sum() - costs)

    game = hn.ContinuousGame(profits, [(0, 10)] * 3)
    ours = best(lambda: repr(hn.play(game, hn.GradientAscent(eta=0.001), rounds)), 1)
    yield Row("Own utility in Python, each round with its summary", ours / rounds)
    yield Row("Own utility in Python, solved", best(lambda: hn.solve(game)))


def structured(players):
    rng, grid = np.random.default_rng(0), np.linspace(0, 1, 10)
    ring = {(k, (k + d) % players): rng.random((10, 10)) for k in range(players) for d in (1, 2)}
    return {
        "Polymatrix": hn.games.polymatrix(ring),
        "Congestion": hn.games.congestion(
            [[[r] for r in range(10)]] * players, rng.random((10, 2))
        ),
        "Auction": hn.games.auction(rng.random(players), grid),
        "Bertrand grid": hn.games.grid_bertrand(rng.random(players), grid),
        "Cournot grid": hn.games.grid_cournot(players, 1, rng.random(players), grid),
    }


def rows():
    yield from (cournot(5, 10**6, 50), cournot(1000, 10**5, 2))
    yield from own_utility(5000)
    for players in 100, 1000, 10_000:
        for name, game in structured(players).items():
            rounds = 10**7 // players
            seconds = best(lambda: hn.play(game, rounds=rounds), 1)  # noqa: B023
            yield Row(f"{name}, {players:,} players, each round and player", seconds / 10**7)
