"""A sealed-bid auction in which each bidder knows only her own value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from hannan.base import inputs
from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError, brief
from hannan.base.limits import require_memory
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.games.kinds import made_by, player_names
from hannan.games.trees.bidders import RULES, Bidders
from hannan.games.trees.extensive import Actions, ExtensiveGame, Key, keys_of, shown
from hannan.games.trees.form import Quotient, SequenceForm
from hannan.games.trees.sequences import Sequences, as_indices

_TITLES = {"first": "First-price", "second": "Second-price", "all-pay": "All-pay"}
_MOST_BIDDERS = 200
_BYTES_PER_PAIR = 160  # of a value and a bid, while the auction is solved
_LARGEST = 1e300


def private_auction(
    values: Sequence[ArrayLike],
    bids: ArrayLike,
    rule: str = "first",
    reserve: float = 0,
    *,
    probabilities: Sequence[ArrayLike] | None = None,
    players: Sequence[object] | None = None,
) -> PrivateAuction:
    """One item goes to the highest bid, with fair ties. Values are private and independent.

    Args:
        values: For each bidder, the values that she may have.
        bids: The bids that anyone can make.
        rule: "first" (the winner pays her bid), "second" (she pays the next highest, and at least
            the reserve), or "all-pay" (everyone pays her bid).
        reserve: A bid below it stays out: it neither wins nor pays.
        probabilities: For each bidder, those of her values. They are equal if not given.
        players: The bidders' names.
    """
    worths = _values(values)
    grid = _amounts("bids", bids)
    if len(np.unique(grid)) < max(2, len(grid)):
        raise InputError(f"bids must be two or more different amounts, not {brief(bids)}")
    require_memory(_BYTES_PER_PAIR * len(grid) * sum(map(len, worths)), "so many values and bids")
    rule = inputs.choice("rule", rule, RULES)
    reserve = inputs.real("reserve", reserve, least=0, most=_LARGEST)
    if grid.min() < 0:
        raise InputError(f"bids must be at least 0, not {grid.min():g}")
    chances = _probabilities(probabilities, worths)
    if players is None:
        players = [f"Bidder {k + 1}" for k in range(len(worths))]
    game = PrivateAuction(worths, chances, grid, rule, reserve, player_names(players, len(worths)))
    arguments = {"values": worths, "bids": grid, "rule": rule, "reserve": reserve}
    return made_by("private_auction", game, **arguments, probabilities=chances)


def _amounts(name: str, given: object) -> Floats:
    amounts = inputs.finite(name, given, ndim=1).copy()
    inputs.real(f"the size of {name}", np.abs(amounts).max(), most=_LARGEST)
    amounts.flags.writeable = False
    return amounts


def _values(given: object) -> tuple[Floats, ...]:
    lists = inputs.listed("values", given)
    if any(np.isscalar(own) for own in lists):
        raise InputError(
            "values needs a list of possible values for each bidder: for two bidders who are "
            "alike, write [values, values]"
        )
    inputs.count("the number of bidders", len(lists), most=_MOST_BIDDERS)
    return tuple(_amounts(f"values[{k}]", own) for k, own in enumerate(lists))


def _probabilities(given: object, values: Sequence[Floats]) -> tuple[Floats, ...]:
    if given is None:
        return tuple(np.full(len(own), 1 / len(own)) for own in values)
    lists = inputs.listed("probabilities", given)
    if len(lists) != len(values) or any(np.isscalar(own) for own in lists):
        raise InputError(f"probabilities needs a list for each of the {len(values)} bidders")
    settled = []
    for k, own in enumerate(lists):
        chances = inputs.distribution(f"probabilities[{k}]", own, values[k].shape)
        as_given = inputs.floats("probabilities", own).copy()
        # Those that already add up keep every digit, so that a saved game comes back the same.
        is_settled = as_given.min() >= 0 and abs(as_given.sum() - 1) < 1e-14
        settled.append(as_given if is_settled else chances)
    return tuple(settled)


class PrivateAuction(ExtensiveGame):
    """An auction from `private_auction`. Each of a bidder's values is an information set.

    Attributes:
        values: Each bidder's values.
        probabilities: Theirs.
        bids: The bids, in the order of a strategy's entries.
    """

    is_constant_sum = False
    has_revenue = True
    set_name = "value"

    def __init__(
        self,
        values: tuple[Floats, ...],
        probabilities: tuple[Floats, ...],
        bids: Floats,
        rule: str,
        reserve: float,
        players: tuple[str, ...],
    ) -> None:
        self.values, self.probabilities, self.bids = values, probabilities, bids
        self.rule, self.reserve, self.players = rule, reserve, players
        self.title = f"{_TITLES[rule]} auction"
        limits = list(map(self._limits, values))
        self.low = np.array([lows.min() for lows, _ in limits])
        self.high = np.array([highs.max() for _, highs in limits])

    def _limits(self, values: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest payoff that a bidder may get with each value."""
        entered = self.bids[self.bids >= self.reserve]
        if not len(entered):
            return np.zeros(len(values)), np.zeros(len(values))
        cheapest = self.reserve if self.rule == "second" else entered.min()
        lost = -entered.max() if self.rule == "all-pay" else 0.0
        return np.minimum(lost, values - entered.max()), np.maximum(0.0, values - cheapest)

    @cached_property
    def widths(self) -> tuple[Ints, ...]:
        return tuple(np.full(len(own), len(self.bids)) for own in self.values)

    @cached_property
    def information_sets(self) -> tuple[dict[Key, Actions], ...]:
        actions = tuple(map(shown, self.bids.tolist()))
        keys = [keys_of(own.tolist(), range(1, len(own) + 1)) for own in self.values]
        return tuple(dict.fromkeys(own, actions) for own in keys)

    @cached_property
    def form(self) -> SequenceForm:
        return self._form_of(range(len(self.values)), [1] * len(self.values))

    @cached_property
    def quotient(self) -> Quotient:
        """Bidders who are alike bid alike."""
        firsts: dict[bytes, int] = {}
        alike = [
            firsts.setdefault(values.tobytes() + chances.tobytes(), k)
            for k, (values, chances) in enumerate(zip(self.values, self.probabilities, strict=True))
        ]
        leaders, of_player, counts = np.unique(alike, return_inverse=True, return_counts=True)
        whole, small = self.form, self._form_of(leaders.tolist(), counts.tolist())
        shifts = np.repeat(small.roots[of_player] - whole.roots, np.diff(whole.sequences.roots))
        images = np.arange(whole.size) + shifts
        return Quotient(whole, small, images, np.ones(whole.size), whole.actions)

    def _form_of(self, bidders: Sequence[int], counts: Sequence[int]) -> SequenceForm:
        n, sizes = len(self.bids), [len(self.values[k]) for k in bidders]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        choices = np.cumsum([0, *sizes])
        roots = n * choices + np.arange(len(choices))
        firsts = n * np.arange(len(owners)) + owners + 1
        sequences = Sequences(*map(as_indices, (roots, choices, firsts, firsts + n, roots[owners])))

        unit = np.ldexp(1.0, np.frexp((self.high - self.low).max())[1] - 1)
        spans = (self.high - self.low)[list(bidders)] / unit
        chances = np.concatenate([self.probabilities[k] for k in bidders])
        values = np.concatenate([self.values[k] for k in bidders])
        lows, highs = self._limits(values)
        lots, weights = np.polynomial.legendre.leggauss((len(self.values) + 1) // 2)
        payoffs = Bidders(
            RULES.index(self.rule),
            self.reserve / unit,
            np.array(counts),
            owners,
            values / unit,
            chances,
            lows / unit,
            highs / unit,
            self.bids / unit,
            np.argsort(self.bids),
            (lots + 1) / 2,
            weights / 2,
        )
        moves = tuple(map(np.arange, roots[:-1] + 1, roots[1:]))
        origin, units = np.zeros(len(sizes)), np.full(len(sizes), unit)
        stakes = chances * (highs - lows) / unit
        return SequenceForm(sequences, payoffs, moves, origin, units, spans, stakes)

    def first_guess(self) -> tuple[Floats, ...] | None:
        """Bidding one's value. Second prices have many other equilibria, with idle overbids."""
        if self.rule != "second":
            return None
        by_move = []
        for values in self.values:
            is_across_reserve = (values[:, None] < self.reserve) != (self.bids < self.reserve)
            distances = np.abs(values[:, None] - self.bids)
            nearest = np.lexsort((distances, is_across_reserve))[:, :1]
            moves = np.zeros(distances.shape)
            np.put_along_axis(moves, nearest, 1.0, axis=1)
            by_move.append(moves.ravel())
        return tuple(by_move)

    def reach(self, by_move: Sequence[Floats]) -> tuple[Floats, ...]:
        return tuple(chances.copy() for chances in self.probabilities)

    def mean_bids(self, by_move: Sequence[Floats]) -> tuple[Floats, ...]:
        """For each bidder, what she bids on average with each of her values."""
        return tuple(
            own.reshape(*own.shape[:-1], -1, len(self.bids)) @ self.bids for own in by_move
        )

    def revenue(self, by_move: Sequence[Floats]) -> float:
        bidders = cast(Bidders, self.form.payoffs)
        played = zip(self.probabilities, by_move, strict=True)
        shares = np.concatenate(
            [chances @ own.reshape(len(chances), -1) for chances, own in played]
        )
        _, costs = bidders.terms(shares)
        return float(self.form.unit[0] * (shares @ costs.ravel()))

    @property
    def heading(self) -> str:
        reserve = f", reserve {number(self.reserve)}" if self.reserve else ""
        sizes = f"{counted(len(self.values), 'bidder')}, {counted(len(self.bids), 'bid')}"
        return f"{self.title} ({sizes}{reserve})"

    def _report(self) -> Report:
        rows = [
            [
                name,
                f"{len(own):,}",
                number(own.min()),
                number(float(own @ chances)),
                number(own.max()),
            ]
            for name, own, chances in zip(
                self.players[:MOST_ROWS], self.values, self.probabilities, strict=False
            )
        ]
        header = ["bidder", "values", "least", "mean", "greatest"]
        return [self.heading, Table(header, rows, total=len(self.players))]
