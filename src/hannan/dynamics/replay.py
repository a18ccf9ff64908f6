"""One learner on a table of losses, or against an adversary."""

from __future__ import annotations

import functools

import numpy as np
from numpy.typing import ArrayLike

from hannan.adversaries import Adversary
from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.dynamics.policies import checked_policies, mixed_policies, policy_losses
from hannan.dynamics.replay_result import Replay
from hannan.dynamics.solo import UNIT_BOUNDS, checked_bounds, require_within, solo_plan
from hannan.engine.match import Match
from hannan.engine.plan import SAMPLED
from hannan.engine.script import play_script
from hannan.games.stage import Stage
from hannan.learners.catalog import is_built_in
from hannan.learners.contract.learner import Learner
from hannan.learners.python_object import as_player
from hannan.numerics import streams
from hannan.numerics.memory import aligned

_MOST_REMEMBERED_ACTIONS = 100  # past this, laying out a match is a small part of a replay


def replay(
    learner: object,
    losses: ArrayLike | Adversary,
    *,
    rounds: int | None = None,
    seed: int | None = None,
    bounds: tuple[float, float] = UNIT_BOUNDS,
    policies: ArrayLike | None = None,
) -> Replay:
    """Run a learner over a sequence of losses.

    Args:
        learner: A learner, or a plain object with `strategy` and `observe`.
        losses: A (T, N) table, or an adversary.
        rounds: How long to face an adversary, or how many of a table's rows to use.
        seed: Fixes the draws. If None, one is drawn and kept as `seed`.
        bounds: The least and greatest loss possible.
        policies: What each of M policies would play: (T, M) actions or (T, M, N) mixtures. The
            learner then chooses among the policies, and its regret is against them.
    """
    learner, bounds, seed = as_player(learner), checked_bounds(bounds), inputs.seed(seed)
    rounds = None if rounds is None else inputs.count("rounds", rounds)
    if isinstance(losses, Adversary):
        if rounds is None or policies is not None or bounds != (0, 1):
            raise InputError("an adversary needs rounds=, and takes neither bounds nor policies")
        require_memory(24.0 * rounds * losses.actions, "the replay", "use fewer rounds")
        stage = losses.stage(streams.keys(seed, 1, 3)[0, 2])
        table = aligned(rounds, losses.actions)
        match = Match(solo_plan(learner, stage, SAMPLED, 1.0), 1, seed)
        weights = play_script(match, table, 0.0, draws=True)
        return Replay(learner, seed, bounds, table, weights, weights, table)
    table = _own_table(losses, rounds, bounds)
    if policies is None:
        weights = _on_table(learner, table, bounds, seed)
        return Replay(learner, seed, bounds, table, weights, weights, table)
    advice = checked_policies(policies, *table.shape)
    faced = aligned(*advice.shape[:2])
    np.clip(policy_losses(advice, table), *bounds, out=faced)
    weights = _on_table(learner, faced, bounds, seed)
    strategies = mixed_policies(advice, weights, table.shape[1])
    return Replay(learner, seed, bounds, table, strategies, weights, faced)


def _own_table(losses: object, rounds: int | None, bounds: tuple[float, float]) -> Floats:
    """A checked table that is ours to keep."""
    given = inputs.floats("losses", losses)
    if given.ndim != 2 or given.size == 0:
        raise InputError(f"losses must be a (rounds, actions) table, not shape {given.shape}")
    if rounds is not None and rounds > len(given):
        raise InputError(f"rounds is {rounds}, but the table has only {len(given)} rows")
    given = given[:rounds]
    require_memory(16 * given.size, "the replay", "use fewer rounds")
    table = aligned(*given.shape)
    table[:] = given
    require_within(table, bounds, "losses[{}, {}]".format)
    return table


def _on_table(learner: Learner, table: Floats, bounds: tuple[float, float], seed: int) -> Floats:
    (low, high), n = bounds, table.shape[1]
    ours = is_built_in(learner)
    if ours and n <= _MOST_REMEMBERED_ACTIONS:
        match = _remembered_match(learner, n, high - low).begun_anew(seed)
    else:
        match = _match(learner, n, high - low, seed)
    return play_script(match, table, low, draws=learner.draws or not ours)


def _match(learner: Learner, n: int, span: float, seed: int = 0) -> Match:
    return Match(solo_plan(learner, Stage(None, np.array([n])), SAMPLED, span), 1, seed)


_remembered_match = functools.lru_cache(maxsize=16)(_match)
