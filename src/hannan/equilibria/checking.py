"""One call to measure how far a way of playing is from equilibrium, in any kind of game."""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name

from hannan.equilibria.equilibrium import Equilibrium
from hannan.equilibria.evidence import Check
from hannan.equilibria.mixture import Mixture, product
from hannan.formats.interop import as_game
from hannan.games.kinds import AnyGame, offered

__all__ = ["Check", "Mixture", "check", "check_class", "examine", "product"]

_CHECKS = {
    "table": "hannan.equilibria.finite_check:FiniteCheck",
    "structured": "hannan.equilibria.finite_check:FiniteCheck",
    "continuous": "hannan.equilibria.continuous_check:ContinuousCheck",
    "tree": "hannan.equilibria.tree_check:TreeCheck",
}
_RESULTS = Equilibrium, Check


@cache
def check_class(kind: str) -> type[Check]:
    return resolve_name(offered(_CHECKS, kind, "check"))


def examine(game: AnyGame, play: object) -> Check:
    """Check play that is already clean."""
    return check_class(game.kind)(game, play)


def check(game: object, play: object) -> Check:
    """Measure how far a way of playing is from equilibrium.

    Args:
        game: A game, or anything that `as_game` takes.
        play: A joint distribution (n1, ..., nK), a mixture for each player, a `Mixture` of such
            profiles, or an `Equilibrium`. In a continuous game, a profile. In a tree, for each
            player a dict from her information sets to their actions' probabilities, or an
            OpenSpiel policy.
    """
    known = as_game(game)
    if isinstance(play, _RESULTS):
        play = play.play
    return check_class(known.kind)._read(known, play)
