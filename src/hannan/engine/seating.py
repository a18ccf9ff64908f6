"""From a game and its learners to a plan."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.engine.plan import EXPECTED, GRADIENT, SAMPLED, Plan, Seat
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.game import MOST_AXES, FiniteGame
from hannan.learners.catalog import is_built_in
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program
from hannan.learners.contract.setting import Box, Setting, Stakes

# A structured game counts joint play only where that costs little.
_MOST_COUNTS, _MOST_WEIGHED_CELLS = 2**24, 2**14
_MOST_KEPT_CELLS = 2**15  # up to here, history can afford copies of the joint play


def finite_settings(game: FiniteGame, learners: Sequence[Learner], runs: int = 1) -> list[Setting]:
    """Each player's setting. Players with as many actions share one."""
    table = tuple(zip(learners, game.shape, strict=False))
    settings = {n: Setting(n, table=table, runs=runs) for n in set(game.shape)}
    return [settings[n] for n in game.shape]


def finite_plan(game: FiniteGame, learners: Sequence[Learner], expected: bool, runs: int) -> Plan:
    """With no learners, the actions are to come from a log."""
    stage = game.stage(expected)
    low, high = game.limits
    small = game.cells <= _MOST_KEPT_CELLS
    rows = stage.sizes
    if game.has_table:
        # A table's deviation matrices follow from its joint play. They are left to that where
        # they would cost more than the game: with lopsided actions, or mixtures in a small game.
        lopsided = rows**2.0 > max(8 * game.cells, 2**16)
        rows = np.where(lopsided | (expected and small), 1, rows)
    return Plan(
        stage,
        _finite_seats(game, learners, expected, runs, game.low, game.high),
        EXPECTED if expected else SAMPLED,
        low,
        high,
        deviation_rows=rows,
        units=game.units,
        joint=int(game.cells) if _counts_joint_play(game, expected, runs) else 0,
        joint_history=small and bool((rows < stage.sizes).any()),
        alike=expected and _deterministic(learners),
    )


def _counts_joint_play(game: FiniteGame, expected: bool, runs: int) -> bool:
    if game.has_table:
        return True
    most_cells = _MOST_WEIGHED_CELLS if expected else _MOST_COUNTS / runs
    return len(game.shape) <= MOST_AXES and game.cells <= most_cells


def shocked_plan(
    plan: Plan, game: FiniteGame, learners: Sequence[Learner], runs: int, low: Floats, high: Floats
) -> Plan:
    """The plan for going on in a changed game, where losses span the payoffs `low` to `high`.

    Joint play no longer tells what deviations would have paid, so every matrix is kept.
    """
    expected = plan.feedback == EXPECTED
    origin, unit = game.units
    seats = _finite_seats(game, learners, expected, runs, low, high)
    return replace(
        plan,
        stage=game.stage(expected),
        # Other programs stay, since a Python object's holds its state.
        seats=[
            new if x.knows_stakes else old
            for x, old, new in zip(learners, plan.seats, seats, strict=True)
        ],
        low=(low - origin) / unit,
        high=(high - origin) / unit,
        deviation_rows=plan.stage.sizes,
        units=game.units,
        joint_history=False,
    )


def _finite_seats(
    game: FiniteGame,
    learners: Sequence[Learner],
    expected: bool,
    runs: int,
    low: Floats,
    high: Floats,
) -> list[Seat]:
    settings = finite_settings(game, learners, runs)
    seats = []
    programs: dict[tuple[int, int], Program] = {}
    means = _against_uniform(game) if any(x.knows_stakes for x in learners) else []
    for k, (learner, setting) in enumerate(zip(learners, settings, strict=False)):
        if expected and learner.draws:
            raise InputError(
                f"{learner.spec} learns from the actions it draws, and expected feedback "
                "draws none: use feedback='sampled'"
            )
        key = id(learner), setting.actions
        if learner.knows_stakes:
            stakes = Stakes(low[k], high[k], means[k])
            programs[key] = learner.prepared(replace(setting, stakes=stakes))
        elif key not in programs:
            programs[key] = learner.prepared(setting)
        seats.append(Seat(programs[key], setting.actions, k, bandit=learner.feedback == "bandit"))
    return seats


def _against_uniform(game: FiniteGame) -> list[Floats]:
    """For each player, what her actions pay when the others play at random."""
    origin, unit = game.units
    uniform = [np.full((1, n), 1 / n) for n in game.shape]
    return [origin[k] + unit[k] * x[0] for k, x in enumerate(game.action_payoffs(uniform))]


def _deterministic(learners: Sequence[Learner]) -> bool:
    """Built-in learners that draw no actions draw nothing else either."""
    return all(map(is_built_in, {id(learner): learner for learner in learners}.values()))


def shared_seats(
    game: ContinuousGame, learners: Sequence[Learner]
) -> list[tuple[Learner, slice, Setting]]:
    """Neighbors with intervals and one learner share a seat, so one kernel call moves them all."""

    def seat_of(k: int) -> tuple[Learner, int | None]:
        return learners[k], k if game.shape[k] > 1 else None

    found = []
    for (learner, alone), group in itertools.groupby(range(len(learners)), seat_of):
        players = list(group)
        own = slice(int(game.starts[players[0]]), int(game.starts[players[-1] + 1]))
        owners = game.owner[own]
        joint = alone is not None
        box = Box(
            game.low[own], game.high[own], joint, game.lipschitz[owners], game.curvature[owners]
        )
        found.append((learner, own, Setting(len(box.low), box=box)))
    return found


def continuous_plan(game: ContinuousGame, learners: Sequence[Learner]) -> Plan:
    seats = [
        Seat(learner.prepared(setting), setting.actions, first=own.start)
        for learner, own, setting in shared_seats(game, learners)
    ]
    return Plan(
        game.stage(),
        seats,
        GRADIENT,
        low=-np.ones(1),  # between these limits, a loss is the gradient with its sign reversed
        high=np.zeros(1),
        deviation_rows=np.zeros(1, np.int64),
        alike=_deterministic(learners) and not game.needs_trail,
    )
