"""The size of a finite game's ordinary payoffs, against which gaps are measured."""

from __future__ import annotations

from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from hannan.games.finite.game import FiniteGame
from hannan.games.finite.table import Game, ZeroSumGame
from hannan.numerics.outliers import Span, ordinary_span

# Beside huge payoffs, floats cannot always reach `tol` of the ordinary spread. This share will do.
NEAR_ENOUGH = 1e-5
ROUNDING = 2.0**-48  # the share of the largest ordinary payoff within which payoffs are tied
_PROFILES = 16  # at which a structured game's payoffs are sampled

_known: WeakKeyDictionary[FiniteGame, list[Span | None]] = WeakKeyDictionary()


def ordinary_spans(game: FiniteGame) -> list[Span | None]:
    """For each player, the span of her ordinary payoffs, or None if she has no huge ones."""
    spans = _known.get(game)
    if spans is None:
        spans = _of_table(game.tabulate()) if game.has_table else _sampled(game)
        _known[game] = spans
    return spans


def usual_spans(game: FiniteGame) -> list[Span]:
    """For each player, the span of her payoffs without any huge ones."""
    ends = zip(ordinary_spans(game), game.low.tolist(), game.high.tolist(), strict=True)
    return [ordinary or Span(low, high) for ordinary, low, high in ends]


def has_huge_payoffs(game: FiniteGame) -> bool:
    return any(ordinary_spans(game))


def rounding_in(span: Span, tol: float) -> float:
    """The difference up to which two payoffs are tied. It never uses up the tolerance."""
    return min(ROUNDING * span.size, tol / 4 * span.spread)


def forgiven(error: float) -> float:
    """An error, as a share of the ordinary spread, or 0 if it is near enough."""
    return error if error > NEAR_ENOUGH else 0.0


def _of_table(game: Game) -> list[Span | None]:
    sizes = list(map(max, (-game.low).tolist(), game.high.tolist()))
    if not hasattr(game, "matrix"):
        return [ordinary_span(game.payoffs[k], game.shape, size) for k, size in enumerate(sizes)]
    matrix = cast(ZeroSumGame, game).matrix
    stored = matrix if isinstance(matrix, np.ndarray) else matrix.data
    span = ordinary_span(stored, game.shape, sizes[0])
    return [None, None] if span is None else [span, Span(-span.high, -span.low)]


def _sampled(game: FiniteGame) -> list[Span | None]:
    """From what each action pays at a few profiles, beside the game's bounds."""
    stage = game.stage(expected=False)
    profiles = np.random.default_rng(0).integers(stage.sizes, size=(_PROFILES, len(game.shape)))
    spans = []
    for paid, low, high in zip(stage.evaluate(actions=profiles), game.low, game.high, strict=True):
        spans.append(ordinary_span(np.append(paid, [low, high]), paid.shape, max(-low, high)))
    return spans
