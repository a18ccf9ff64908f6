"""Carrying a finite match over to a changed game."""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.engine.match import Match
from hannan.engine.plan import Plan
from hannan.engine.snapshot import restore_snapshot, snapshot_of
from hannan.regret.definitions import KINDS


def carried_over(
    match: Match, plan: Plan, matrices: list[Floats], regrets: Floats, keeps_record: bool
) -> Match:
    """A match in the same state that goes on by another plan, with its scores in that plan's units.

    Args:
        matrices: Each player's (runs, n, n) deviation matrices, in the old units.
        regrets: (runs or 1, marks, K, kinds): the total regrets at each mark, likewise.
        keeps_record: Whether the new game's record goes on from the old one's.
    """
    saved, (old_origin, old_unit), (origin, unit) = snapshot_of(match), match.plan.units, plan.units
    factor, offset = old_unit / unit, (old_origin - origin) / unit
    assert isinstance(factor, np.ndarray)
    arrays, history = saved["arrays"], saved["history"]
    history["regrets"] = regrets.reshape(history["regrets"].shape)
    for tally in arrays, history:
        tally["earned"] = tally["earned"] * factor + tally["scored"] * offset
        tally["regrets"] = tally["regrets"] * factor.repeat(len(KINDS))
    scaled = [(x * factor[k]).reshape(match.runs, -1) for k, x in enumerate(matrices)]
    arrays["deviations"] = np.hstack(scaled)
    if not keeps_record:
        arrays["record"] = np.zeros((match.runs, plan.stage.record))
    later = Match(plan, match.runs, match.seed)
    restore_snapshot(later, saved)
    return later
