"""Equilibria of games that are never tabulated: best responses, the logit path, and learning."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.limits import memory_limit
from hannan.engine.match import Match
from hannan.engine.seating import finite_plan
from hannan.equilibria.checking import Mixture, product
from hannan.equilibria.search import Candidate, Search
from hannan.games.finite.game import FiniteGame
from hannan.learners.base import Learner
from hannan.learners.blum_mansour import BlumMansour
from hannan.learners.regret_matching import RegretMatching


def pure_search(game: FiniteGame, start: Sequence[Floats] | None) -> Search:
    """Let random players move to best responses, fewer at a time whenever that overshoots."""
    stage, rng, players = game.stage(expected=False), np.random.default_rng(0), len(game.shape)
    low, high = game.limits
    owner = np.repeat(np.arange(players), np.diff([*stage.offsets, stage.width]))
    padding = np.where(
        np.arange(stage.width) - stage.offsets[owner] < stage.sizes[owner], 0, -np.inf
    )
    actions = rng.integers(stage.sizes) if start is None else np.array([p.argmax() for p in start])
    movers, before = players, np.inf
    for _ in range(300 + 2 * players):
        payoffs = stage.answers(actions=actions[None])[0] + padding
        best = np.maximum.reduceat(payoffs, stage.offsets)
        gains = best - payoffs[stage.offsets + actions]
        if not len(unhappy := np.flatnonzero(gains > 1e-14 * (high - low))):
            pure = (np.eye(1, n, action)[0] for n, action in zip(game.shape, actions, strict=True))
            yield Candidate(product(pure), "best responses")
            return
        movers, before = max(1, movers // 2) if gains.sum() >= before else movers + 1, gains.sum()
        chosen = rng.permutation(unhappy)[:movers]
        favorites = np.flatnonzero(payoffs == best[owner])
        actions[chosen] = (
            favorites[np.searchsorted(owner[favorites], chosen)] - stage.offsets[chosen]
        )
        yield None


def learned(game: FiniteGame, concept: str, most_rounds: int) -> Search:
    """Predictive regret matching against mixtures: its last profile, and its recent ones mixed."""
    learner: Learner = RegretMatching(plus=True, predictive=True)
    if concept == "correlated":
        learner = BlumMansour(learner)
    match = Match(finite_plan(game, [learner] * len(game.shape), True, 1), 1, 0)
    stage = match.plan.stage
    most_rounds = min(most_rounds, int(memory_limit() / 200 / stage.width))
    trail, due = np.empty((1, most_rounds, stage.width)), 16
    while match.rounds < most_rounds:
        rounds = min(due, most_rounds, match.rounds + 1 + 10**7 // stage.width) - match.rounds
        match.play(rounds, [match.trail("strategies", trail, writes=True)])
        yield None
        if match.rounds < min(due, most_rounds):
            continue
        due += due // 2
        recent = trail[0, match.rounds // 2 : match.rounds]
        yield Candidate(product(stage.split(recent[-1].copy())), "learning")
        yield Candidate(product(stage.split(recent.mean(axis=0))), "learning")
        for first in (0, match.rounds // 2) if concept != "nash" else ():
            played = trail[0, first : match.rounds]
            weights = np.full(len(played), 1 / len(played))
            yield Candidate(Mixture(weights, tuple(stage.split(played))), "learning")
