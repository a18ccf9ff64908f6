"""Q-learning beside a loop written for it alone, the cost of recording, and the price audit."""

# ruff: noqa: NPY002 (the plain loop draws as Numba programs usually do)

import numba
import numpy as np

import hannan as hn
from benchmarks.timing import Row, best, side_by_side

RUNS, ROUNDS = 8, 2_000_000


@numba.njit
def plain_q_learning(profits, runs, rounds):
    """Two sellers with the usual parameters. It keeps no regrets, averages or history."""
    alpha, beta, discount, n = 0.15, 4e-6, 0.95, len(profits)
    np.random.seed(0)
    ends = np.empty(runs, np.int64)
    for run in range(runs):
        q = np.empty((2, n * n, n))
        q[:] = profits.sum(axis=1) / n / (1 - discount)
        policy = np.full((2, n * n), q[0, 0].argmax())
        state, exploration, decay = 0, 1.0, np.exp(-beta)
        for _ in range(rounds):
            first = np.random.randint(n) if np.random.random() < exploration else policy[0, state]
            second = np.random.randint(n) if np.random.random() < exploration else policy[1, state]
            following = first * n + second
            for k, own, rival in (0, first, second), (1, second, first):
                target = profits[own, rival] + discount * q[k, following, policy[k, following]]
                old, leader = q[k, state, own], policy[k, state]
                new = q[k, state, own] = old + alpha * (target - old)
                if own != leader and new > q[k, state, leader]:
                    policy[k, state] = own
                elif own == leader and new < old:
                    for action in range(n):
                        if q[k, state, action] > new:
                            policy[k, state], new = action, q[k, state, action]
            state = following
            exploration *= decay
        ends[run] = state
    return ends


def random_log(market, rounds):
    rng = np.random.default_rng(0)
    prices = market.prices[rng.integers(15, size=(rounds, 2))]
    chances = np.full((rounds, 15), 1 / 15)
    return hn.PriceLog(
        prices[:, 0].copy(), market.demands(prices)[:, 0].copy(), chances, market.prices
    )


def rows():
    market = hn.games.logit_bertrand()
    profits = market.payoffs[0].copy()

    def play(learner, rounds, **options):
        return lambda: hn.play(market, learner, rounds, runs=RUNS, seed=0, **options)

    def plain():
        plain_q_learning(profits, RUNS, ROUNDS)

    peer = "a plain Numba loop, one core"
    for job, threads, target in ("one core", 1, None), ("all cores", None, 1):
        ours, theirs = side_by_side(play("q-learning", ROUNDS, threads=threads), plain, 2)
        per_round = 1 / (RUNS * ROUNDS)
        yield Row(
            f"A round of Q-learning, {job}", ours * per_round, peer, theirs * per_round, target
        )

    for learner in "q-learning", "hedge":
        recorded, bare = side_by_side(play(learner, 100_000, record=1), play(learner, 100_000))
        yield Row(f"Record every round of {learner}", recorded, "no record", bare, 0.5)

    small, large = random_log(market, 10**6), random_log(market, 10**7)
    million = best(lambda: repr(hn.audit_prices(small)))
    yield Row("Audit a million prices", million)
    ten_million = best(lambda: repr(hn.audit_prices(large)))
    yield Row("Audit 10 million prices", ten_million, "ten times a million", 10 * million, 0.8)
