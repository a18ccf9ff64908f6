"""The checks that every learner should pass."""

from __future__ import annotations

import copy

import numpy as np

from hannan.adversaries import Adversary, ChargeFavorite, ChargeLeader, FairCoins
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.inputs import count
from hannan.dynamics.play import begin
from hannan.dynamics.replay import replay
from hannan.dynamics.replay_result import Replay
from hannan.dynamics.run import Run
from hannan.games.finite.table import Game
from hannan.learners.contract.bounds import EXPECTED, LIKELY
from hannan.learners.contract.learner import Learner
from hannan.learners.python_object import PythonObject, as_player, strategy_of


def check_learner(
    learner: object, actions: tuple[int, ...] | None = None, rounds: int = 400
) -> None:
    """Raise an AssertionError that names the first way in which a learner breaks the contract.

    For each number of `actions`, it checks that strategies are distributions, that a seed fixes
    play whatever the threads and runs, that resuming equals playing on, that stepping by hand
    equals a replay, and that the stated bound holds on hostile losses.
    """
    learner, rounds = as_player(learner), count("rounds", rounds, least=2)
    if actions is None and isinstance(learner, PythonObject):
        actions = (np.asarray(strategy_of(learner.player)).size,)
    for n in actions or (1, 2, 3, 11):
        try:
            _check_play(learner, n, rounds)
            if not learner.listens:
                _check_alone(learner, n, rounds)
        except (AssertionError, InputError) as error:
            raise AssertionError(f"{learner.spec} with {n} action(s): {error}") from None


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def _check_play(learner: Learner, n: int, rounds: int) -> None:
    game = Game(np.random.default_rng(n).random((2, n, n)))

    def played(rounds: int, runs: int, threads: int) -> Run:
        # Unlike `play`, this allows fewer rounds than a learner's period.
        return begin(game, learner, None, runs, 0, "sampled").resume(rounds, threads=threads)

    whole, alone, half = played(rounds, 5, 2), played(rounds, 1, 1), played(rounds // 2, 1, 1)
    _require(np.array_equal(whole.joint[:1], alone.joint), "a run depends on the other runs")
    resumed = half.resume(rounds - rounds // 2)
    _require(np.array_equal(resumed.last, alone.last), "resuming differs from playing on")


def _check_alone(learner: Learner, n: int, rounds: int) -> None:
    noise = np.random.default_rng(n).random((rounds, n))
    late_leader = np.eye(n)[np.arange(rounds) * 3 // rounds % n]
    hostile: list[Floats | Adversary] = [
        noise,
        0 * noise,
        1 - late_leader,
        ChargeFavorite(n),
        ChargeLeader(n),
        FairCoins(n),
    ]
    for losses in hostile:
        results = [replay(learner, losses, rounds=rounds, seed=seed) for seed in range(5)]
        strategies = results[0].strategies
        valid = strategies.min() >= 0 and np.abs(strategies.sum(axis=1) - 1).max() < 1e-9
        _require(valid, "a strategy is not a distribution")
        _check_bound(results)
    if not isinstance(learner, PythonObject):
        _check_stepping(learner, replay(learner, noise, seed=0))


def _check_bound(results: list[Replay]) -> None:
    if (guarantee := results[0].guarantee) is None:
        return
    excess = [result.regret(guarantee.regret) - (result.bound or 0) for result in results]
    typical = {EXPECTED: np.mean(excess), LIKELY: np.median(excess)}
    over = typical.get(guarantee.strength, max(excess))
    _require(
        over <= 1e-9,
        f"{guarantee.regret} regret is {over:.3g} over its bound",
    )


def _check_stepping(learner: Learner, result: Replay) -> None:
    agent = learner.start(result.losses.shape[1], seed=result.seed)
    for t, (losses, strategy) in enumerate(zip(result.losses, result.strategies, strict=True)):
        if t == len(result.losses) // 2:
            agent = copy.deepcopy(agent)
        _require(np.array_equal(agent.strategy, strategy), f"stepping departs from replay at {t}")
        action = agent.act()
        agent.observe(losses[action] if learner.feedback == "bandit" else losses)
