"""How the agents of one connected group stand, from each kind of results."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.formats.matchups.results import Results
from hannan.ranking.bootstrap import Bootstrap
from hannan.ranking.cycles import clear_leads, strongest_cycle
from hannan.ranking.lotteries import (
    Copies,
    Lottery,
    best_on_tasks,
    copies_in,
    hardest_tasks,
    maximal_lottery,
    tiers_of,
)
from hannan.ranking.pairs import Pairs
from hannan.ranking.shrinkage import Estimate, Record
from hannan.ranking.strengths import advantages_of, elo_of, fit_strengths

_EXACT_GAMES = 1000.0  # that a rate without a count stands for, so that the prior barely moves it
_LEVEL = 1e-9  # a smaller advantage is what is left of fitting two equal agents

Tick = Callable[[int], None]  # is told how many more agents have been placed


@dataclass
class Standings:
    """Arrays by agent, in the order of the results.

    Attributes:
        matrix: What each agent gets against each rival, or on each task.
        cycle: Agents who each beat the next, and the last the first.
        draw: Gives the ratings in one bootstrap draw, if the results have a sample to draw from.
        pull: How many games the Bradley-Terry fit was worth beside each pair's own.
    """

    tiers: Ints
    weights: Floats
    ratings: Floats
    elo: Floats
    matrix: Floats
    cycle: list[int] = field(default_factory=list)
    draw: Callable[[np.random.Generator], Floats] | None = None
    pull: float | None = None


def _placed(lotteries: Iterable[Lottery], copies: Copies, tick: Tick) -> tuple[Ints, Floats]:
    """Each agent's tier, and its weight in the first."""
    tiers, weights = np.zeros(len(copies.originals), np.int64), np.zeros(len(copies.originals))
    for tier, lottery in enumerate(lotteries, 1):
        tiers[lottery.agents] = tier
        if tier == 1:
            weights[lottery.agents] = lottery.weights
        tick(len(lottery.agents))
    return tiers[copies.source], copies.shared(weights)


def _head_to_head(
    advantages: Floats, strengths: Floats, tick: Tick, even: float = 0.5, unit: float = 1.0
) -> Standings:
    """`even` is the payoff at which neither agent has an advantage, and `unit` a large one."""
    advantages[np.abs(advantages) < _LEVEL * unit] = 0.0
    scaled = advantages / unit
    copies = copies_in(scaled)
    if len(copies.originals) < len(scaled):
        scaled = scaled[np.ix_(copies.originals, copies.originals)]
    tiers, weights = _placed(tiers_of(scaled, maximal_lottery), copies, tick)
    # The equilibrium's own agents break even against it, whatever the rounding.
    ratings = even + np.where(tiers == 1, 0.0, advantages @ weights)
    return Standings(tiers, weights, ratings, elo_of(strengths), even + advantages)


def from_games(results: Results, tick: Tick) -> Standings:
    estimate = Estimate(_record_of(results))
    copies = _copies_in_games(results)
    if copies is None:
        advantages = estimate.advantages()
    else:
        # A copy's games would count twice in the fit, and so move every other rate.
        originals = Estimate(_record_of(results.among(copies.originals)))
        advantages = originals.advantages()[np.ix_(copies.source, copies.source)]
    standings = _head_to_head(advantages, estimate.strengths, tick)
    standings.cycle = strongest_cycle(advantages, clear_leads(estimate))
    standings.pull = estimate.pull
    standings.draw = Bootstrap(estimate).ratings
    return standings


def _record_of(results: Results) -> Record:
    assert results.games is not None and results.ties is not None
    pairs = Pairs.where(results.games > 0)
    games = pairs.of(results.games)
    return Record(pairs, pairs.of(results.payoffs) * games, pairs.of(results.ties), games)


def _copies_in_games(results: Results) -> Copies | None:
    """The agents with the same games and rates as another, if all other pairs have met."""
    assert results.games is not None
    unplayed = np.isnan(results.payoffs)
    unmet = unplayed.sum(axis=1)
    if (unplayed & (unmet[:, None] != unmet)).any():  # a quick way out for most sparse tables
        return None
    alike = copies_in(np.where(unplayed, 0.5, results.payoffs)).source
    are_unlike = alike[:, None] != alike
    if (unplayed & are_unlike).any():
        return None
    games_with_others = np.where(are_unlike, results.games, 0.0)
    copies = copies_in(np.column_stack([alike, games_with_others]))
    return copies if len(copies.originals) < len(alike) else None


def from_rates(results: Results, tick: Tick) -> Standings:
    pairs = Pairs.where(~np.isnan(results.payoffs))
    rates = pairs.of(results.payoffs)
    strengths = fit_strengths(pairs, _EXACT_GAMES * rates, np.full(len(rates), _EXACT_GAMES))
    advantages = advantages_of(strengths)
    pairs.fill(advantages, rates - 0.5)
    standings = _head_to_head(advantages, strengths, tick)
    standings.cycle = strongest_cycle(advantages, results.payoffs > 0.5)
    return standings


def from_margins(results: Results, tick: Tick) -> Standings:
    """Unplayed pairs come from a least-squares fit. Elo knows only who is ahead in each pair."""
    pairs = Pairs.where(~np.isnan(results.payoffs))
    margins = pairs.of(results.payoffs)
    once, unit = np.ones(len(margins)), np.abs(margins).max() or 1.0
    anchor = np.eye(1, pairs.agents)[0]  # only differences matter, so one agent is held at 0
    diagonal = pairs.totals(once, once) + anchor
    levels = pairs.solve(once, diagonal, pairs.totals(margins / unit, -margins / unit), 1e-12)
    advantages = unit * (levels[:, None] - levels)
    pairs.fill(advantages, margins)
    strengths = fit_strengths(pairs, (1 + np.sign(margins)) / 2, once)
    standings = _head_to_head(advantages, strengths, tick, 0.0, unit)
    standings.cycle = strongest_cycle(advantages, results.payoffs > 0)
    return standings


def from_tasks(results: Results, tick: Tick) -> Standings:
    """Each task is scaled from its worst score to its best. Elo counts it as a game for a pair."""
    halves = results.payoffs / 2  # whose differences cannot overflow
    scores = (halves - halves.min(axis=0)) / np.ptp(halves, axis=0)
    copies = copies_in(scores)
    distinct = scores[np.ix_(copies.originals, copies_in(scores.T).originals)]
    tiers, weights = _placed(tiers_of(distinct, best_on_tasks), copies, tick)
    agents, tasks = len(scores), distinct.shape[1]

    def ratings_on(chosen: Floats) -> Floats:
        return (chosen @ hardest_tasks(chosen))[copies.source]

    ratings = ratings_on(distinct)

    def draw(rng: np.random.Generator) -> Floats:
        chosen = np.unique(rng.integers(tasks, size=tasks))
        change = ratings_on(distinct.take(chosen, axis=1)) - ratings
        # A draw can only lose hard tasks, where another benchmark could as well gain some.
        return np.clip(ratings + rng.choice([-1, 1]) * change, 0.0, 1.0)

    pairs = Pairs.where(np.ones((agents, agents), bool))
    leads = np.array([np.sign(own - scores).sum(axis=1) for own in scores])
    games = np.full(len(pairs.first), float(scores.shape[1]))
    strengths = fit_strengths(pairs, (games + pairs.of(leads)) / 2, games)
    return Standings(tiers, weights, ratings, elo_of(strengths), scores, draw=draw)


def of_absent(results: Results) -> Standings:
    """An agent who met nobody has no rating."""
    unknown = np.full(1, np.nan)
    return Standings(np.ones(1, np.int64), unknown, unknown, unknown, results.payoffs)


STANDINGS: dict[str, Callable[[Results, Tick], Standings]] = {
    "games": from_games,
    "rates": from_rates,
    "margins": from_margins,
    "tasks": from_tasks,
}
