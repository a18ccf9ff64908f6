"""Scores as tables and as a figure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hannan.base.errors import InputError
from hannan.base.paths import PathName
from hannan.base.reports import MOST_ROWS, Report, Table, spread
from hannan.dynamics.scores import ALL, END, Scores
from hannan.games.kinds import AnyGame
from hannan.learners.contract.bounds import LIKELY
from hannan.learners.contract.learner import Learner

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CURVES = 6
_MOST_NAMED = 3  # learners, in a title


def regret_table(scores: Scores) -> Report:
    players = scores.game.players
    columns = [scores.payoffs(END), *(scores.regret(kind, END) for kind in scores.kinds)]
    rows = [
        [name, *(spread(column[:, 0, k], 3) for column in columns)]
        for k, name in enumerate(players[:MOST_ROWS])
    ]
    over_runs = " (mean ± standard deviation over runs)" if scores.runs > 1 else ""
    table = Table(["player", "payoff", *scores.kinds], rows, total=len(players))
    return [f"Payoff and regrets per round{over_runs}:", table]


def bound_table(scores: Scores, basis: str) -> Table:
    """Each learner's guarantee for regret that is "realized" or "mixed"."""
    learners = scores.learners
    rows = []
    kinds = [scores.own_kind(k) for k in range(min(len(learners), MOST_ROWS))]
    bounds = {kind: scores.bound(kind, END)[:, 0] for kind in set(kinds)}
    for k, kind in enumerate(kinds):
        guarantee = learners[k].guarantee
        bound = bounds[kind][:, k]
        claim = "none"
        if guarantee and not np.isnan(bound).any():
            claim = f"{kind}, {guarantee.on(basis).strength.replace(LIKELY, '95%')}"
        rows.append([scores.game.players[k], learners[k].spec, claim, spread(bound, 3)])
    return Table(["player", "learner", "guarantee", "bound"], rows, 3, len(learners))


def gap_table(scores: Scores) -> Report:
    gaps = {concept: scores.gap(concept, END)[:, 0] for concept in scores.concepts}
    header = ["equilibrium", "gap", "worst run"] if scores.runs > 1 else ["equilibrium", "gap"]
    rows = [[name, spread(x, 3), spread(x.max(), 3)][: len(header)] for name, x in gaps.items()]
    if scores.proven:
        return [Table(header, rows)]
    return [Table(header, rows), "Regrets and gaps were found by search, not proven."]


def title(game: AnyGame, learners: Sequence[Learner]) -> str:
    specs = list(Counter(learner.spec for learner in learners[:100]))
    named = [*specs[:_MOST_NAMED], "..."] if len(specs) > _MOST_NAMED else specs
    return f"{game.heading}: {', '.join(named) or 'logged play'}"


def plot_convergence(scores: Scores, path: PathName | None) -> Figure:
    """Regrets under their bounds, and the gaps, with bands over runs."""
    from hannan.plots.convergence import Curve, convergence

    played = ~np.isnan(scores.rounds(END)[:, 0, 0])  # a stable run sits a window out
    if not played.any():
        raise InputError("every run had stopped before these rounds, so there is nothing to plot")
    players = scores.game.players
    kinds = [scores.own_kind(k) for k in range(len(players))]
    history = {
        kind: (scores.regret(kind, ALL)[played], scores.bound(kind, ALL)[played])
        for kind in set(kinds)
    }
    curves = []
    if len(players) <= _MOST_CURVES:
        for k, kind in enumerate(kinds):
            regrets, bounds = history[kind]
            curves.append(Curve(f"{players[k]}: {kind}", regrets[:, :, k], bounds[:, :, k]))
    else:
        for kind, (regrets, bounds) in sorted(history.items()):
            theirs = np.equal(kinds, kind)
            worst = regrets[..., theirs].max(-1), bounds[..., theirs].max(-1)
            curves.append(Curve(f"worst player: {kind}", *worst))
    gaps = [Curve(concept, scores.gap(concept, ALL)[played]) for concept in scores.concepts]
    heading = title(scores.game, scores.learners)
    return convergence(heading, scores.marks, curves, gaps, path, scores.burn_in)
