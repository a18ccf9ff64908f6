"""From a game and its learners to a plan."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from hannan.base.errors import InputError
from hannan.engine.match import DRAWN, MIXED, POINT, Plan, Seat
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.game import MOST_AXES, FiniteGame
from hannan.games.finite.table import Game
from hannan.learners.base import Learner
from hannan.learners.catalog import is_built_in
from hannan.learners.setting import Box, Setting

# A structured game counts joint play only where that costs little.
_MOST_COUNTS, _MOST_WEIGHED_CELLS = 2**24, 2**14
_MOST_KEPT_CELLS = 2**15  # up to here, history can afford copies of the joint play


def finite_settings(game: FiniteGame, learners: Sequence[Learner]) -> list[Setting]:
    """Each player's setting. Players with as many actions share one."""
    table = tuple(zip(learners, game.shape, strict=False))
    settings = {n: Setting(n, table=table) for n in set(game.shape)}
    return [settings[n] for n in game.shape]


def finite_plan(game: FiniteGame, learners: Sequence[Learner], expected: bool, runs: int) -> Plan:
    """With no learners, the actions are to come from a log."""
    stage, seats = game.stage(expected), []
    programs: dict[tuple[int, int], Any] = {}
    settings = finite_settings(game, learners)
    for learner, setting, offset in zip(learners, settings, stage.offsets.tolist(), strict=False):
        if (key := (id(learner), setting.actions)) not in programs:
            if expected and learner.draws:
                raise InputError(
                    f"{learner.spec} learns from the actions it draws, and expected feedback "
                    "draws none: use feedback='sampled'"
                )
            programs[key] = learner.prepared(setting), learner.feedback == "bandit"
        seats.append(Seat(programs[key][0], offset, setting.actions, programs[key][1]))
    rows, joint, small = stage.sizes, game.cells, game.cells <= _MOST_KEPT_CELLS
    if isinstance(game, Game):
        # A table's deviation matrices follow from its joint play. They are left to that where
        # they would cost more than the game: with lopsided actions, or mixtures in a small game.
        lopsided = rows**2.0 > max(8 * joint, 2**16)
        rows = np.where(lopsided | (expected and small), 1, rows)
    elif (
        joint > (_MOST_WEIGHED_CELLS if expected else _MOST_COUNTS / runs) or len(rows) > MOST_AXES
    ):
        joint = 0
    history, alike = small and (rows < stage.sizes).any(), expected and _deterministic(learners)
    mode = MIXED if expected else DRAWN
    return Plan(stage, seats, mode, *game.limits, rows, int(joint), bool(history), alike)


def _deterministic(learners: Sequence[Learner]) -> bool:
    """Built-in learners that draw no actions draw nothing else either."""
    return all(map(is_built_in, {id(learner): learner for learner in learners}.values()))


def teams(
    game: ContinuousGame, learners: Sequence[Learner]
) -> list[tuple[Learner, slice, Setting]]:
    """Neighbors with intervals and one learner share a seat, so one kernel call moves them all."""
    found = []
    for _, group in itertools.groupby(
        range(len(learners)), lambda k: (learners[k], k * (game.shape[k] > 1), game.shape[k])
    ):
        members = list(group)
        own = slice(int(game.starts[members[0]]), int(game.starts[members[-1] + 1]))
        known = game.lipschitz[game.owner[own]], game.curvature[game.owner[own]]
        box = Box(game.low[own], game.high[own], game.shape[members[0]] > 1, *known)
        found.append((learners[members[0]], own, Setting(len(box.low), box=box)))
    return found


def continuous_plan(game: ContinuousGame, learners: Sequence[Learner]) -> Plan:
    seats = [
        Seat(learner.prepared(setting), own.start, setting.actions)
        for learner, own, setting in teams(game, learners)
    ]
    # Between these limits, a loss is the gradient with its sign reversed.
    limits, alike = (-np.ones(1), np.zeros(1)), _deterministic(learners) and not game.needs_trail
    return Plan(game.stage(), seats, POINT, *limits, np.ones(1, np.int64), alike=alike)
