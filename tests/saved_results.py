"""The results that the files in `saved/` hold. Each was saved by the release of its format."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import hannan as hn

NAMES = """
ada-hedge bandit blum-mansour boa epsilon-greedy exp3 exp3-ix fixed fixed-share foster-young
germano-lugosi gradient-ascent greedy hart-mas-colell hedge ml-poly optimistic-hedge
randomized-greedy regret-matching regret-testing stoltz-lugosi tsallis-inf ucb weighted-majority
"""
QUICK = {
    "fixed": "fixed:0",
    "regret-testing": "regret-testing:period=9,tolerance=0",
    "foster-young": "foster-young:period=9",
    "germano-lugosi": "germano-lugosi:period=9",
}
LEARNERS = [QUICK.get(name, name) for name in NAMES.split()]
REDUCTIONS = ["bandit(blum-mansour)", "blum-mansour(ada-hedge)", "bandit(stoltz-lugosi)"]
RULES = ["ml-poly", "boa", "hedge", "ada-hedge", "regret-matching", "fixed-share", "greedy"]
FIRST_DEFAULT_RULE = [
    hn.MLPoly(plus=True),
    *(hn.MLPoly(discount=1 - 1 / memory, plus=True) for memory in (2, 8, 32, 128, 512)),
    hn.BOA(),
]


@hn.kernel
def prod(step):
    for i in range(len(step.state)):
        step.state[i] *= 1 - step.params[0] * step.loss[i]
    mass = step.state.sum()
    for i in range(len(step.state)):
        step.strategy[i] = step.state[i] / mass


@dataclass(frozen=True)
class Prod(hn.Learner):
    def program(self, setting):
        return hn.Program(prod, params=[0.1], state=np.ones(setting.actions))


def own_game():
    return hn.ContinuousGame(lambda x: x * (1 - x.sum()), [(0, 1)] * 2)


def waves(*shape):
    return np.sin(np.arange(np.prod(shape)) ** 2.0).reshape(shape)


def ring(learners, n):
    edges = {
        (k, (k + 1) % len(learners)): np.sin(k + np.arange(n * n) ** 2.0).reshape(n, n)
        for k in range(len(learners))
    }
    return hn.games.polymatrix(edges)


def first_results():
    agent = hn.Hedge().start(list("abc"), seed=0)
    live = hn.Aggregator(["a", "b"], FIRST_DEFAULT_RULE, delay=1)
    agent.observe([0, 1, 0.5])
    live.update([[1, 2], [2, 4], [3, 3.5]], [1.2, 3.5, 3.1])
    return {
        "run": hn.play("shapley", ["hedge", "stoltz-lugosi"], 20, runs=2, seed=0),
        "learners": hn.play(ring(LEARNERS, 3), LEARNERS, 20, seed=0),
        "market": hn.play("cournot", rounds=20, seed=0),
        "agent": agent,
        "aggregator": live,
        "solution": hn.solve("chicken", "correlated", maximize="welfare"),
    }


def stepped(learner, n, rounds=4):
    agent = learner.start(n, seed=0, bounds=(-1, 1))
    for losses in waves(rounds, n):
        action = agent.act()
        agent.observe(losses[action] if learner.feedback == "bandit" else losses)
    agent.act()
    return agent


def updated(experts, rule, **options):
    live = hn.Aggregator(experts, rule, **options)
    forecasts = waves(7, experts)
    forecasts[::3, -1] = np.nan
    live.update(forecasts, waves(7) / 2)
    return live


def more_results():
    """Each with the user's code that opening it needs."""
    wide, own = [*LEARNERS, *REDUCTIONS], [Prod(), hn.BlumMansour(Prod())]
    boxes = hn.games.saddle(waves(2, 3))
    lone = hn.Game(np.ones((2, 1, 1)))
    results = {
        "wide-learners": hn.play(ring(wide, 9), wide, 12, seed=0),
        "expected": hn.play(
            hn.Game(waves(2, 3, 9)), "hedge", 5, runs=2, seed=0, feedback="expected"
        ),
        "auction": hn.play(hn.games.auction([1, 2], [0, 1]), "boa", 5, seed=0, feedback="expected"),
        "lopsided": hn.play(hn.Game(waves(2, 1, 257)), "hedge", 2, seed=0),
        "lone-testers": hn.play(lone, "regret-testing", 3, seed=0),
        "boxes": hn.play(boxes, "gradient-ascent:optimistic=true", 5, runs=2, seed=0),
        "bandit-agent": stepped(hn.Bandit(hn.BlumMansour()), 3),
        "swap-agent": stepped(hn.StoltzLugosi(), 9),
        "rules": updated(9, RULES, delay=2, block=2),
        "one-expert": updated(1, "boa"),
    }
    return {name: (result, {}) for name, result in results.items()} | {
        "own-learners": (hn.play("shapley", own, 5, seed=0), {"learners": [Prod()]}),
        "own-game": (hn.play(own_game(), rounds=5, seed=0), {"game": own_game()}),
    }


def shop_days(days):
    """Two shops' sales and three experts' forecasts of them."""
    rows = [
        (f"2027-01-{day:02}", shop, *(10 + waves(31, 2, 4)[day, k]))
        for day in days
        for k, shop in enumerate(["north", "south"])
    ]
    return pd.DataFrame(rows, columns=["date", "shop", "sold", "a", "b", "c"])


def second_results():
    """What version 2 added, beside one result of each older kind."""
    calm = hn.play("cournot", rounds=9, seed=0, record=2, burn_in=3)
    pricing = hn.games.logit_bertrand(prices=3)
    learned = hn.play(pricing, hn.QLearning(beta=1e-2), 50, runs=2, seed=0, record=10)
    auction = hn.games.private_auction([[0, 1], [0, 0.5, 1]], [0, 0.5, 1], "first")
    job = hn.DailyJob()
    job.update(shop_days(range(1, 9)), "sold", by="shop")
    older = first_results() | {"aggregator": updated(4, "default", delay=1)}
    return older | {
        "shocked": calm.resume(4, game=hn.games.cournot(intercept=13)),
        "forced": learned.resume(2, force={0: 1}, learn=False),
        "recovering": hn.play("shapley", hn.AdaHedge(recover=True), 20, seed=0),
        "tree": hn.play("kuhn", "regret-matching", 9, feedback="expected", alternate=True),
        "sampled-tree": hn.play("kuhn", "regret-matching", 20, runs=2, seed=0),
        "private-auction": hn.play(auction, "exp3-ix", 20, seed=0),
        "daily-job": job,
    }
