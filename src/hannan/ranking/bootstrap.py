"""Other ratings that the same games could have come from: the Bayesian bootstrap.

Every game gets an exponential weight, and so do the games that the priors stand for. Without the
latter, an unbeaten agent or an unplayed pair would seem certain.
"""

from __future__ import annotations

import math

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.ranking.lotteries import maximal_lottery
from hannan.ranking.shrinkage import Estimate, Record, Scatter, blended
from hannan.ranking.strengths import PRIOR, fit_strengths, prior_for, win_rates

_ROUGH = 0.03  # a last step of Newton's method that leaves far less error than the draws have


class Bootstrap:
    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate

    def ratings(self, rng: np.random.Generator) -> Floats:
        """Each agent's rating in one more draw."""
        estimate = self._estimate
        record = _reweighted(estimate.record, rng)
        prior_wins, prior_losses = rng.standard_gamma(self._prior(rng), (2, record.pairs.agents))
        prior = prior_wins, prior_losses
        strengths = fit_strengths(
            record.pairs, record.wins, record.games, prior, estimate.strengths, _ROUGH
        )
        table = _DrawnTable(record, strengths, estimate.scatter, rng)
        lottery = maximal_lottery(table.rows_of, np.argsort(-strengths))
        return 0.5 - lottery.weights @ table.rows_of(lottery.agents)

    def _prior(self, rng: np.random.Generator) -> float:
        """The weak prior, or as often one that is as tight as the strengths' spread allows.

        Whoever tops a close field may be lucky, or may truly stand apart. The weak prior keeps the
        luck and the tight one levels the exception, so either alone gives intervals that miss.
        """
        if rng.random() < 0.5:
            return PRIOR
        strengths = self._estimate.strengths
        spread = len(strengths) * float(strengths.var()) / rng.chisquare(len(strengths) - 1)
        blur = float(self._estimate.blurs.mean())
        return prior_for(max(spread - blur, blur / 10, 1e-12))


def _reweighted(record: Record, rng: np.random.Generator) -> Record:
    """A sum of exponential weights has a gamma distribution, so a pair takes three draws."""
    pairs, wins, ties, games = record
    won = rng.standard_gamma(np.maximum(wins - ties / 2, 0.0))
    lost = rng.standard_gamma(np.maximum(games - wins - ties / 2, 0.0))
    tied = rng.standard_gamma(ties)
    return Record(pairs, won + tied / 2, tied, won + lost + tied)


def _drawn_size(scatter: Scatter, rng: np.random.Generator) -> float:
    if math.isinf(scatter.error):
        return 0.0
    if scatter.size > scatter.error:  # surely positive, so its doubt is in proportion
        doubt = scatter.error / scatter.size
        return scatter.bounded(scatter.size * math.exp(doubt * rng.standard_normal()))
    return scatter.bounded(max(scatter.size, 0.0) + scatter.error * rng.standard_normal())


class _DrawnTable:
    """One draw's advantages. Only contenders' rows matter, so each is drawn when asked for."""

    def __init__(
        self, record: Record, strengths: Floats, scatter: Scatter, rng: np.random.Generator
    ) -> None:
        self._record = record
        self._strengths = strengths
        self._size = _drawn_size(scatter, rng)
        self._pull = scatter.pull(self._size)
        self._rng = rng
        self._agents = np.empty(0, np.int64)  # whose rows have been drawn
        self._rows = np.empty((0, len(strengths)))
        self._row_of = np.full(len(strengths), -1)

    def rows_of(self, agents: Ints) -> Floats:
        if not self._size:
            return self._fitted(agents) - 0.5
        new = agents[self._row_of[agents] < 0]
        if len(new):
            rows = self._drawn(new)
            # Each pair is drawn once, and its other direction follows.
            rows[:, self._agents] = -self._rows[:, new].T
            among_new = np.triu(rows[:, new], 1)
            rows[:, new] = among_new - among_new.T
            self._row_of[new] = len(self._agents) + np.arange(len(new))
            self._agents = np.concatenate([self._agents, new])
            self._rows = np.concatenate([self._rows, rows])
        return self._rows[self._row_of[agents]]

    def _fitted(self, agents: Ints) -> Floats:
        return win_rates(self._strengths[agents, None] - self._strengths)

    def _drawn(self, agents: Ints) -> Floats:
        """Rates that scatter around the fit, blended with each pair's own games."""
        rates = self._fitted(agents).clip(1e-9, 1 - 1e-9)
        concentration = max(1 / self._size - 1, 2.0)  # at 2, an even pair may have any rate alike
        scattered = self._rng.beta(concentration * rates, concentration * (1 - rates))
        pairs, first_wins, _, pair_games = self._record
        row_of = np.full(pairs.agents, -1)
        row_of[agents] = np.arange(len(agents))
        wins, games = np.zeros((2, *rates.shape))
        as_first = np.flatnonzero(row_of[pairs.first] >= 0)
        cells = row_of[pairs.first[as_first]], pairs.second[as_first]
        wins[cells], games[cells] = first_wins[as_first], pair_games[as_first]
        as_second = np.flatnonzero(row_of[pairs.second] >= 0)
        cells = row_of[pairs.second[as_second]], pairs.first[as_second]
        games[cells] = pair_games[as_second]
        wins[cells] = pair_games[as_second] - first_wins[as_second]
        return blended(scattered - 0.5, wins, games, self._pull)
