"""The named arrays that the compiled loop works on.

A *cell* is one level of one round, and a *copy* is one level of one series: each copy learns by
itself. Vectors over the experts or the members are padded to whole packs.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.base.arrays import Floats, Ints
from hannan.numerics.compiler import inline
from hannan.numerics.memory import aligned, part
from hannan.numerics.vectors import padded

Records = NDArray[np.void]
Record = np.void


def _floats_named(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.float64) for name in names])


# What a cell's forecast leaves for when its outcome comes.
NOTE = _floats_named(
    "forecast",
    "median",
    "radius",  # how far from the median the experts' forecasts could lie
    "informed",  # 1 if its copy had learned from any outcome
)
# How one rule of one copy is fed.
FEED = _floats_named(
    "unit",  # what its regrets are divided by
    "updates",
    "largest",  # its largest regret so far
)
# The default rule's single numbers, for one copy.
TALLY = _floats_named(
    "outcomes",  # how many it has learned from
    "worst_miss",  # the median's largest error
    "evidence",  # a fading count of the outcomes that the members were judged on
    "regret_norm",  # the root of the sum of all squared regrets
    "alarm",  # the length of the positive regrets, in units of `regret_norm`
    "usual_loss",  # a fading sum of the experts' mean loss
    "usual_rounds",  # and a fading count of its terms
)
# The single numbers of one track record.
TRACK = _floats_named(
    "median_loss",  # a fading sum of the median's loss
    "periods",  # and a fading count of the periods in it
    "last_period",
)
# The same for every copy. `own_loss` and `own_job` are the addresses of a user's loss. If a
# user's code has `failed`, the `culprit` is its rule's number. A loss comes after the last rule.
SETUP = np.dtype(
    [(name, np.int64) for name in ("experts", "members", "kind", "own_loss", "own_job", "culprit")]
    + [(name, np.bool_) for name in ("default", "gradient", "failed")],
    align=True,
)
# `squares` is where BOA keeps its squared regrets in a copy's row, and 0 for other rules.
TRAITS = np.dtype([("squares", np.int64), ("scale_free", np.bool_)], align=True)


class Memory(NamedTuple):
    """All that is learned, and the settings. The last six arrays are the default rule's.

    Attributes:
        setup: One `SETUP`.
        levels: The level of each quantile.
        prior: The experts' prior weights.
        scratch: What `scratch_in` divides up.
        banks: The `bank_table` of the rules, each with a row for each copy.
        traits: (rules,) `TRAITS`.
        feeds: (copies, rules) `FEED`.
        tallies: (copies,) `TALLY`.
        regrets: (copies, experts): the combined forecast's loss less each expert's, summed.
        member_losses: (copies, members): fading sums.
        tracks: `TRACK` for each copy, and then for each level of each pool of series.
        expert_losses: (tracks, experts): fading sums.
        median_losses: (tracks, experts): the median's, over the rounds when each was present.
    """

    setup: Records
    levels: Floats
    prior: Floats
    scratch: Floats
    banks: Ints
    traits: Records
    feeds: Records
    tallies: Records
    regrets: Floats
    member_losses: Floats
    tracks: Records
    expert_losses: Floats
    median_losses: Floats


class Rounds(NamedTuple):
    """Some rounds, with room for what is made of them.

    Attributes:
        forecasts: (cells, experts), with NaN for an absent expert.
        outcomes: (rounds,), with NaN for an unknown one.
        series: (rounds,): each one's series.
        pools: (rounds,): the pool of series that shares a track record with it.
        notes: (cells,) `NOTE`.
        advice: (cells, members): each member's forecast.
        weights: (cells, experts): those behind each forecast.
    """

    forecasts: Floats
    outcomes: Floats
    series: Ints
    pools: Ints
    notes: Records
    advice: Floats
    weights: Floats


class Cell(NamedTuple):
    """One level of one round: its row in `Rounds`, its rows in `Memory`, and what it is about."""

    row: int
    copy: int
    pooled_track: int
    level: float
    outcome: float


class Scratch(NamedTuple):
    """Room to work on one cell.

    Attributes:
        forecasts: The experts', with NaN for an absent one and in the padding.
        filled: The same, with 0 for NaN.
        present: The prior weight of each expert who is present, and 0 for others.
        middle: The weights that make the median.
        losses: A loss for each expert.
        weights: The weights being made.
        spare: For any function that calls no other user of it.
        mixtures: (members, experts), flat: each member's weights.
        trust: The members' weights.
        everyone: 1 for each member.
        words: The arguments of a user's loss.
    """

    forecasts: Floats
    filled: Floats
    present: Floats
    middle: Floats
    losses: Floats
    weights: Floats
    spare: Floats
    mixtures: Floats
    trust: Floats
    everyone: Floats
    words: Floats


_EXPERT_VECTORS = 7
_WORDS = 3


def new_scratch(experts: int, members: int) -> Floats:
    return aligned((_EXPERT_VECTORS + members) * padded(experts) + 2 * padded(members) + _WORDS)


@inline
def scratch_in(room: Floats, experts: int, members: int) -> Scratch:
    n, m = padded(experts), padded(members)
    rest = (_EXPERT_VECTORS + members) * n
    everyone = part(room, rest + m, m)
    for member in range(members):
        everyone[member] = 1.0
    return Scratch(
        forecasts=part(room, 0, n),
        filled=part(room, n, n),
        present=part(room, 2 * n, n),
        middle=part(room, 3 * n, n),
        losses=part(room, 4 * n, n),
        weights=part(room, 5 * n, n),
        spare=part(room, 6 * n, n),
        mixtures=part(room, _EXPERT_VECTORS * n, members * n),
        trust=part(room, rest, m),
        everyone=everyone,
        words=part(room, rest + 2 * m, _WORDS),
    )
