"""Track records: how each expert has lately done beside the median, in the rounds she forecast."""

from __future__ import annotations

import math

from hannan.base.arrays import Floats
from hannan.forecasting.memory import Memory
from hannan.numerics.compiler import inline
from hannan.numerics.lanes import load, packs, store
from hannan.numerics.memory import row_of
from hannan.numerics.packs import Pack, if_below

_NEWCOMER = 1.3  # an expert starts with one period in which she lost this times the median's loss
_TINY = 1e-280


@inline
def faded(total: Pack, discount: float) -> Pack:
    """A sum that fades must reach zero, because subnormal numbers are slow."""
    return if_below(total, _TINY, 0.0, discount * total)


@inline
def start_period(memory: Memory, track: int, discount: float) -> None:
    totals = memory.tracks[track]
    totals["median_loss"] = faded(totals["median_loss"], discount)
    totals["periods"] = discount * totals["periods"] + 1.0
    experts, medians = row_of(memory.expert_losses, track), row_of(memory.median_losses, track)
    for i in packs(experts):
        store(experts, i, faded(load(experts, i), discount))
        store(medians, i, faded(load(medians, i), discount))


@inline
def record(memory: Memory, track: int, losses: Floats, median_loss: float, weight: float) -> None:
    """Add a round, in which an absent expert's loss is NaN."""
    memory.tracks[track]["median_loss"] += weight * median_loss
    experts, medians = row_of(memory.expert_losses, track), row_of(memory.median_losses, track)
    for i in packs(experts):
        loss = load(losses, i)
        store(experts, i, load(experts, i) + if_below(loss, math.inf, weight * loss, 0.0))
        store(medians, i, load(medians, i) + if_below(loss, math.inf, weight * median_loss, 0.0))


@inline
def fill_skills(out: Floats, memory: Memory, track: int) -> None:
    """The square of the median's loss over each expert's."""
    totals = memory.tracks[track]
    one_period = totals["median_loss"] / max(totals["periods"], 1.0) + _TINY
    experts, medians = row_of(memory.expert_losses, track), row_of(memory.median_losses, track)
    for i in packs(out):
        ratio = (load(medians, i) + one_period) / (load(experts, i) + _NEWCOMER * one_period)
        store(out, i, ratio * ratio)
