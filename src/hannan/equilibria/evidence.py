"""What a check offers in every kind of game."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.paths import PathName
from hannan.base.reports import Printable, Report, Table, number
from hannan.equilibria.mixture import Mixture
from hannan.games.kinds import AnyGame
from hannan.regret import definitions
from hannan.regret.deviation import Deviation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SEARCHED = "The best deviation was found by search, so the true gap may be larger."


class Check(Printable):
    """The gains from deviating, in the game's units.

    Attributes:
        strategies: Each player's mixture, marginal or continuous action.
    """

    # Each kind of game has a subclass, which narrows these three to its own types.
    game: AnyGame
    play: Any
    strategies: Any

    def __init__(self, game: AnyGame, play: object) -> None:
        self.game = game
        self.play = play

    @property
    def concepts(self) -> tuple[str, ...]:
        """The kinds of equilibrium whose gaps are listed."""
        return self.game.concepts

    @property
    def proven(self) -> bool:
        """Whether every deviation was weighed. If not, the best was found by search."""
        return True

    @property
    def payoffs(self) -> Floats:
        """(K,): each player's expected payoff."""
        raise NotImplementedError

    @property
    def joint(self) -> Floats:
        """(n1, ..., nK): the distribution over action profiles, in a finite game."""
        raise InputError(f"a {self.game.kind} game has no joint table: use strategies")

    def action_payoffs(self) -> tuple[Floats, ...]:
        """For each player of a finite game, what each action pays against the others."""
        raise InputError(f"a {self.game.kind} game has no list of actions to rank")

    @property
    def revenue(self) -> float:
        """What the seller expects, in an auction with private values."""
        raise InputError("only a private_auction has revenue")

    def to_frame(self) -> pd.DataFrame:
        """In a tree, a row for each player, information set and action."""
        raise InputError(f"play in a {self.game.kind} game has no frame: use strategies")

    def plot(self, path: PathName | None = None) -> Figure:
        """An auction's bid functions, or a small tree with its likely moves in bold."""
        raise InputError(f"play in a {self.game.kind} game has no plot")

    def gains(self, concept: str = "nash") -> Floats:
        """(K,): the most that each player gains by a deviation of the concept's kind."""
        raise NotImplementedError

    def relative_gap(self, concept: str) -> float:
        """The gap as `solve` compares it with `tol`: a share of the size of the payoffs."""
        raise NotImplementedError

    def deviation(self, concept: str = "nash") -> Deviation:
        """The best deviation; for "correlated", the largest swap of the player who gains most."""
        raise NotImplementedError

    def gap(self, concept: str = "nash") -> float:
        """The most that any player gains by deviating: "nash", "correlated" or "coarse"."""
        return float(definitions.gap(self.gains(concept)))

    def to_dict(self) -> dict[str, object]:
        """The results by name, as `hannan audit --distribution --json` prints them."""
        return {
            "players": self.game.players,
            "payoffs": self.payoffs,
            "strategies": self.strategies,
            "gap": {concept: self.gap(concept) for concept in self.concepts},
            "proven": self.proven,
            "deviation": {concept: self.deviation(concept)._asdict() for concept in self.concepts},
        }

    def _report(self) -> Report:
        gaps = [[concept, number(self.gap(concept))] for concept in self.concepts]
        report: Report = [self.game.heading, Table(["equilibrium", "gap"], gaps)]
        report += [f"{concept.title()}: {self.deviation(concept)}" for concept in self.concepts]
        if not self.proven:
            report.append(SEARCHED)
        return report

    # What `check`, `solve` and `Equilibrium` ask of each kind.

    @classmethod
    def _read(cls, game: AnyGame, given: object) -> Self:
        """Check play as a user wrote it, or say what is wrong with it."""
        raise NotImplementedError

    def _carried_to(self, game: AnyGame) -> Check | None:
        """The same play as a warm start in another game, or None if it does not fit."""
        raise NotImplementedError

    @property
    def _mixture(self) -> Mixture | None:
        """The play, if it is a mixture of product distributions."""
        return None

    def _play_report(self) -> Report:
        """The play, as a solution prints it."""
        raise NotImplementedError

    def _play_facts(self) -> dict[str, object]:
        """What a solution's `to_dict` says of the play, beside its strategies."""
        return {}

    def _ranking(self, tol: float) -> list[Table]:
        """Each player's actions, best first. Payoffs within about `tol` are tied."""
        raise InputError(f"a {self.game.kind} game has no list of actions to rank")
