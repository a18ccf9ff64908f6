"""Carrying a match over to a changed game."""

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
    """A finite match that goes on by another plan, with its scores in that plan's units.

    Args:
        matrices: Each player's (runs, n, n) deviation matrices, in the old units.
        regrets: (runs or 1, marks, K, kinds): the total regrets at each mark, likewise.
        keeps_record: Whether the new game's record goes on from the old one's.
    """
    saved = snapshot_of(match)
    old_origin, old_unit = match.plan.units
    origin, unit = plan.units
    factor = np.asarray(old_unit / unit)
    offset = (old_origin - origin) / unit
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


def moved_on(match: Match, plan: Plan, profiles: Floats) -> Match:
    """A continuous match that goes on by another plan from some profiles, with no round scored."""
    later = Match(plan, match.runs, match.seed)
    if not match.plan.alike:
        later.let_runs_differ()
    saved, fresh = snapshot_of(match), snapshot_of(later)
    saved["arrays"]["strategies"] = profiles
    saved["arrays"]["record"] = fresh["arrays"]["record"]  # each game keeps a record of its own
    saved["alike"] = fresh["alike"]
    saved["marks"] = fresh["marks"]
    saved["history"] = fresh["history"]
    restore_snapshot(later, saved)
    later.clear_scores()
    return later
