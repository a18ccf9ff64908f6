"""How far play in a tree or a private-value auction is from equilibrium, by exact best response."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, cast

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.reports import Report, number
from hannan.equilibria.evidence import Check
from hannan.equilibria.mixture import Mixture
from hannan.equilibria.spreads import forgiven
from hannan.equilibria.tree_play import carried_over, read_play
from hannan.games.kinds import AnyGame
from hannan.games.trees.extensive import ExtensiveGame, Strategy
from hannan.games.trees.leaves import Leaves
from hannan.games.trees.listing import strategy_columns, strategy_report
from hannan.games.trees.responses import best_changes
from hannan.regret import definitions
from hannan.regret.tree_deviation import TreeDeviation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from hannan.base.paths import PathName

_BLOCK = 2**20  # entries of plans that are held at once
_MOST_LISTED = 10**6  # probabilities of a mixture, in `to_dict`


class _Means(NamedTuple):
    """Averages over a mixture's components, in the units of the sequence form."""

    plans: Floats
    values: Floats
    payoffs: Floats


class TreeCheck(Check):
    game: ExtensiveGame
    play: Mixture

    @classmethod
    def _read(cls, game: AnyGame, given: object) -> Self:
        known = cast(ExtensiveGame, game)
        known.require_recall()
        return cls(game, read_play(known, given))

    def _carried_to(self, game: AnyGame) -> Check | None:
        if game is self.game:
            return self
        play = carried_over(self.game, self._by_move, cast(ExtensiveGame, game))
        return None if play is None else TreeCheck(game, play)

    @property
    def _mixture(self) -> Mixture:
        return self.play

    @property
    def _independent(self) -> bool:
        return len(self.play.weights) == 1

    @cached_property
    def _means(self) -> _Means:
        form, (weights, strategies) = self.game.form, self.play
        means = _Means(np.zeros(form.size), np.zeros(form.size), np.zeros(form.players))
        height = max(1, _BLOCK // form.size)
        for top in range(0, len(weights), height):
            block = slice(top, top + height)
            plans, values = form.face(form.by_sequence([own[block] for own in strategies]))
            parts = plans, values, form.by_player(plans * values)
            for mean, part in zip(means, parts, strict=True):
                mean += weights[block] @ part
        return means

    @cached_property
    def _by_move(self) -> tuple[Floats, ...]:
        if self._independent:
            return tuple(own[0] for own in self.play.strategies)
        return self.game.form.by_move(self.game.form.behavior(self._means.plans))

    @cached_property
    def _apart(self) -> _Means:
        """As if each player played her marginal, independently."""
        if self._independent:
            return self._means
        form = self.game.form
        plans, values = form.face(form.by_sequence(self._by_move))
        return _Means(plans, values, form.by_player(plans * values))

    @cached_property
    def strategies(self) -> tuple[Strategy, ...]:
        return tuple(Strategy(self.game, k, own) for k, own in enumerate(self._by_move))

    @property
    def payoffs(self) -> Floats:
        return self.game.form.origin + self.game.form.unit * self._means.payoffs

    @property
    def revenue(self) -> float:
        components = zip(self.play.weights, *self.play.strategies, strict=True)
        return float(sum(weight * self.game.revenue(own) for weight, *own in components))

    def faced(self, concept: str) -> _Means:
        """What each player meets, and earns, when she weighs a deviation of the concept's kind."""
        if definitions.concept_name(concept) not in self.concepts:
            raise InputError(f"a tree has no {concept} gap: check play in tree.tabulate()")
        return self._apart if concept == "nash" else self._means

    def _gains(self, concept: str) -> Floats:
        faced = self.faced(concept)
        return self.game.form.best_responses(faced.values)[0] - faced.payoffs

    def gains(self, concept: str = "nash") -> Floats:
        return self._gains(concept) * self.game.form.unit

    def relative_gap(self, concept: str) -> float:
        """Gains count against her range, and beside huge payoffs against what is ordinary."""
        gap = max(float((self._gains(concept) * self.game.form.scales).max()), 0.0)
        spans = self.game.ordinary_spans
        if any(spans):
            for gain, span, met in zip(self.gains(concept), spans, self._met(concept), strict=True):
                if span is not None:
                    gap = max(gap, forgiven(float(gain / max(span.spread, met))))
        return gap

    def _met(self, concept: str) -> Floats:
        """The mean size of each player's payoffs, in her play and in her best response.

        If she really meets huge payoffs, then they are what is ordinary.
        """
        form, faced = self.game.form, self.faced(concept)
        leaves = cast(Leaves, form.payoffs)
        unsigned = replace(form, payoffs=leaves._replace(weights=np.abs(leaves.weights)))
        best_plans = form.plans(form.best_behavior(faced.values, faced.plans))
        mean_plans = (faced.plans + best_plans) / 2
        return form.unit * form.by_player(unsigned.values(faced.plans) * mean_plans)

    def deviation(self, concept: str = "nash") -> TreeDeviation:
        gains = self.gains(concept)
        k, behavior = int(gains.argmax()), self.game.form.by_sequence(self._by_move)
        changes = best_changes(self.game, k, behavior, self.faced(concept).values)
        return TreeDeviation(self.game.players[k], float(gains[k]), changes)

    def to_frame(self) -> pd.DataFrame:
        """A row for each player, information set and action."""
        import pandas as pd

        return pd.DataFrame(strategy_columns(self.game, self._by_move, self._independent))

    def plot(self, path: PathName | None = None) -> Figure:
        """An auction's bid functions, or a small tree with its likely moves in bold."""
        from hannan.plots.trees import draw_play

        return draw_play(self.game, self._by_move, path)

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"strategies": list(map(dict, self.strategies))}

    def _play_report(self) -> Report:
        report = strategy_report(self.game, self._by_move, self._independent)
        if not self._independent:
            report.append(f"These are the marginals of {len(self.play.weights):,} profiles.")
        if self.game.has_revenue:
            report.append(f"The seller's revenue is {number(self.revenue, 6)}.")
        return report

    def _play_facts(self) -> dict[str, object]:
        facts: dict[str, object] = {
            "actions": self.game.information_sets,
            "strategies": list(map(dict, self.strategies)),
        }
        weights, strategies = self.play
        if not self._independent and sum(own.size for own in strategies) <= _MOST_LISTED:
            copies = tuple(own.copy() for own in strategies)
            facts["mixture"] = {"weights": weights.copy(), "strategies": copies}
        if self.game.has_revenue:
            facts["revenue"] = self.revenue
        return facts
