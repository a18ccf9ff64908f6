"""Equilibria of games that are never tabulated: by best responses, and by learning."""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.engine.match import Match
from hannan.engine.seating import finite_plan
from hannan.equilibria.mixture import Mixture, product, pure
from hannan.equilibria.search import Candidate, Search
from hannan.games.finite.game import FiniteGame
from hannan.games.stage import Stage
from hannan.learners.algorithms.blum_mansour import BlumMansour
from hannan.learners.algorithms.regret_matching import RegretMatching
from hannan.learners.contract.learner import Learner

_ROUNDING = 1e-14  # a gain that is no gain, as a share of the payoff range
_BYTES_PER_WEIGHT = 200  # in the trail of strategies, and in checking a mixture of them
_HEARTBEAT = 0.05  # seconds


def pure_search(game: FiniteGame, start: Sequence[Floats] | None) -> Search:
    """Let random players move to best responses, fewer at a time whenever that overshoots."""
    stage, players = game.stage(expected=False), len(game.shape)
    rng = np.random.default_rng(0)
    low, high = game.limits
    owner = np.repeat(np.arange(players), np.diff([*stage.offsets, stage.width]))
    is_action = np.arange(stage.width) - stage.offsets[owner] < stage.sizes[owner]
    actions = rng.integers(stage.sizes) if start is None else np.array([p.argmax() for p in start])
    movers, earlier_gain = players, np.inf
    for _ in range(300 + 2 * players):
        payoffs = np.where(is_action, stage.answers(actions=actions[None])[0], -np.inf)
        best = np.maximum.reduceat(payoffs, stage.offsets)
        gains = best - payoffs[stage.offsets + actions]
        unhappy = np.flatnonzero(gains > _ROUNDING * (high - low))
        if len(unhappy) == 0:
            yield Candidate(pure(game.shape, actions), "best responses")
            return
        overshot = gains.sum() >= earlier_gain
        movers = max(1, movers // 2) if overshot else movers + 1
        earlier_gain = gains.sum()
        chosen = rng.permutation(unhappy)[:movers]
        responses = np.flatnonzero(payoffs == best[owner])
        first_responses = responses[np.searchsorted(owner[responses], chosen)]
        actions[chosen] = first_responses - stage.offsets[chosen]
        yield None


def learned(game: FiniteGame, concept: str, most_rounds: int) -> Search:
    """Predictive regret matching against mixtures: its last profile, and its recent ones mixed."""
    learner: Learner = RegretMatching(plus=True, predictive=True)
    if concept == "correlated":
        learner = BlumMansour(learner)
    match = Match(finite_plan(game, [learner] * len(game.shape), True, 1), 1, 0)
    stage = match.plan.stage
    most_rounds = min(most_rounds, int(memory_limit() / _BYTES_PER_WEIGHT / stage.width))
    trail = np.empty((1, most_rounds, stage.width))
    due, stride = 16, 1
    while match.rounds < most_rounds:
        due = min(due, most_rounds)
        rounds = min(stride, due - match.rounds)
        began = time.monotonic()
        match.play(rounds, [match.trail("strategies", trail, writes=True)])
        # A round's cost is the game's secret, so the stride grows only while it is quick.
        if time.monotonic() - began < _HEARTBEAT / 2:
            stride = min(2 * stride, due)
        # A race counts steps, so their number must not depend on the stride.
        yield from itertools.repeat(None, rounds)
        if match.rounds == due:
            yield from _from_trail(stage, trail[0, :due], concept)
            due += due // 2


def _from_trail(stage: Stage, trail: Floats, concept: str) -> Search:
    recent = trail[len(trail) // 2 :]
    yield Candidate(product(stage.split(recent[-1].copy())), "learning")
    yield Candidate(product(stage.split(recent.mean(axis=0))), "learning")
    if concept != "nash":
        for played in trail, recent:
            weights = np.full(len(played), 1 / len(played))
            yield Candidate(Mixture(weights, tuple(stage.split(played))), "learning")
