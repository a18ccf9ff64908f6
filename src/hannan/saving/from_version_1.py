"""From format 1, which held memory as it lay, to format 2, which holds arrays by name.

Format 1 did not say how long each learner's state was. That follows from the learner, so this
makes the game and the learners again, and asks for their plan.
"""

from __future__ import annotations

from typing import cast

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.dynamics.agent import solo_plan_of
from hannan.engine.plan import EXPECTED, GRADIENT, SAMPLED, Plan
from hannan.engine.seating import continuous_plan, finite_plan
from hannan.games.continuous.game import ContinuousGame
from hannan.games.finite.game import FiniteGame
from hannan.numerics.vectors import padded
from hannan.saving.archive import Saved
from hannan.saving.models import OwnCode, rebuild_game, rebuild_learner
from hannan.saving.version_1_aggregators import aggregator_of
from hannan.saving.version_1_learners import learner_of
from hannan.saving.version_1_states import state_by_name, state_size

_SCORES = 4  # for each player: her three regrets, then her total payoff


def migrate(saved: Saved, own: OwnCode) -> Saved:
    by_kind = {"run": _run, "agent": _agent, "aggregator": aggregator_of}
    if saved["kind"] not in by_kind:  # a solution has not changed
        return saved
    return by_kind[saved["kind"]](saved, own)


def _run(saved: Saved, own: OwnCode) -> Saved:
    runs, seed, feedback = saved["options"]
    described = [learner_of(learner) for learner in saved["learners"]]
    distinct = [rebuild_learner(learner, own) for learner in described]
    learners = [distinct[i] for i in saved["seats"]]
    game = rebuild_game(saved["game"], own)
    played: Saved = {
        "bounded_until": np.full(len(learners), np.inf),
        "burn_in": 0,
        "record": 0,
        "shocks": (),
        "interventions": (),
        "path": (),
    }
    trail = saved["trail"]  # which only a continuous game had
    if trail is None:
        plan = finite_plan(cast(FiniteGame, game), learners, feedback == EXPECTED, runs)
        played["scored_at_shocks"] = ()
    else:
        plan = continuous_plan(cast(ContinuousGame, game), learners)
        played["earlier"] = ()
        # It had no shape if the game did not need it.
        played["trail"] = trail if trail.size else np.zeros((runs, 0, plan.stage.sizes[0]))
    played["match"] = _match(saved["match"], plan)
    return {
        "kind": "run",
        "game": saved["game"],
        "seats": saved["seats"],
        "learners": described,
        "runs": runs,
        "seed": seed,
        "feedback": feedback,
        "options": {},
        "later_games": [],
        "played": played,
    }


def _agent(saved: Saved, own: OwnCode) -> Saved:
    described = learner_of(saved["learner"])
    actions, _, (low, high), swap = saved["arguments"]
    n = actions if isinstance(actions, int) else len(actions)
    plan = solo_plan_of(rebuild_learner(described, own), n, high - low, swap)
    played = {
        "match": _match(saved["match"], plan),
        "fractional": bool(saved["match"]["fractional"]),
        # It may have been saved between `act` and `observe`, and did not note that.
        "asked": 1,
        "overdue": 0,
    }
    return {
        "kind": "agent",
        "learner": described,
        "arguments": saved["arguments"],
        "played": played,
    }


def _unpadded(words: Floats, sizes: Ints) -> Floats:
    """The vectors of these sizes, which each filled whole packs, end to end."""
    rooms = padded(sizes)
    places = np.arange(rooms.sum()) - np.repeat(np.cumsum(rooms) - rooms, rooms)
    return words[..., : len(places)][..., places < np.repeat(sizes, rooms)]


def _match(saved: Saved, plan: Plan) -> Saved:
    sizes = plan.stage.sizes
    runs = len(saved["strategies"])
    arrays = _tally(plan, saved)
    arrays["strategies"] = _unpadded(saved["strategies"], sizes)
    arrays["scored"] = np.full((runs, 1), float(saved["rounds"]))
    arrays["deviations"] = _unpadded(saved["deviations"], np.repeat(sizes, plan.deviation_rows))
    arrays["favorites"] = arrays["changed at"] = np.zeros((runs, len(sizes)))
    arrays["stable at"] = np.zeros((runs, 1))
    if plan.stage.record > saved["record"].shape[1]:  # an auction did not note its revenue
        arrays["record"] = np.full((runs, plan.stage.record), np.nan)
    history = _tally(plan, _history_parts(saved))
    history["scored"] = np.tile(
        saved["marks"][:, None].astype(float), (len(saved["history"]), 1, 1)
    )
    return {
        "rounds": saved["rounds"],
        "marks": saved["marks"],
        "burn_in": 0,
        "paused": 0,
        "alike": plan.alike,
        "arrays": arrays,
        "teams": _teams(saved["states"], plan),
        "history": history,
    }


def _teams(states: Floats, plan: Plan) -> list[Saved]:
    """The seats' states lay end to end. Each becomes a team of its own."""
    teams = []
    start = 0
    for number, seat in enumerate(plan.seats):
        end = start + state_size(seat.program, seat.n)
        state = state_by_name(seat.program, seat.n, states[:, None, start:end])
        teams.append({"seats": np.array([number]), "state": state})
        start = end
    if start != states.shape[1]:
        raise ValueError("the states do not fit the learners")
    return teams


def _history_parts(saved: Saved) -> Saved:
    """A tally began with the totals and the scores, and might go on to later parts of the row."""
    parts = {}
    start = 0
    for name in "totals", "scores", "record", "joint", "deviations":
        if name != "scores":
            start = padded(start)
        parts[name] = saved["history"][..., start : start + saved[name].shape[1]]
        start += saved[name].shape[1]
    return parts


def _tally(plan: Plan, parts: Saved) -> dict[str, Floats]:
    sizes = plan.stage.sizes
    totals, scores = parts["totals"], parts["scores"]
    by_player = scores.reshape(*scores.shape[:-1], scores.shape[-1] // _SCORES, _SCORES)
    continuous = plan.feedback == GRADIENT  # its "deviations" were the squared gradients
    return {
        "totals": totals if plan.feedback == SAMPLED else _unpadded(totals, sizes),
        "earned": by_player[..., -1],
        "regrets": by_player[..., :-1].reshape(
            *scores.shape[:-1], (_SCORES - 1) * by_player.shape[-2]
        ),
        "record": parts["record"],
        "joint": parts["joint"],
        "squares": _unpadded(parts["deviations"], sizes) if continuous else totals[..., :0],
    }
