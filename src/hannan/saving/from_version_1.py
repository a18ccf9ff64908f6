"""From format 1, which held memory as it lay, to format 2, which holds arrays by name.

Format 1 did not say how long each learner's state was. That follows from the learner, so this
makes the game and the learners again, and asks for their plan.
"""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.dynamics.agent import CURRENT_DRAW, solo_plan_of
from hannan.engine.plan import GRADIENT, SAMPLED, Plan
from hannan.engine.seating import continuous_plan, finite_plan
from hannan.learners.algorithms.second_order import MLPoly
from hannan.learners.contract.setting import Setting
from hannan.numerics.vectors import padded
from hannan.saving.archive import Saved
from hannan.saving.models import OwnCode, rebuild_game, rebuild_learner
from hannan.saving.version_1_states import row_by_name, row_size, state_by_name, state_size

_PACK = 8
_SCORES = 4  # for each player: her three regrets, then her total payoff


def migrate(saved: Saved, own: OwnCode) -> Saved:
    by_kind = {"run": _run, "agent": _agent, "aggregator": _aggregator}
    return by_kind[saved["kind"]](saved, own) if saved["kind"] in by_kind else saved


def _learner(saved: Saved) -> Saved:
    """Format 1 let GradientAscent carry a `lipschitz` that its step rule did not use."""
    options = saved.get("options", {})
    options = {name: _learner(x) if isinstance(x, dict) else x for name, x in options.items()}
    if options.get("lipschitz") and not (options["horizon"] or options["step"] == "decreasing"):
        options["lipschitz"] = None
    return saved | {"options": options} if options else saved


def _run(saved: Saved, own: OwnCode) -> Saved:
    runs, seed, feedback = saved["options"]
    described = [_learner(learner) for learner in saved["learners"]]
    distinct = [rebuild_learner(learner, own) for learner in described]
    game, learners = rebuild_game(saved["game"], own), [distinct[i] for i in saved["seats"]]
    if saved["trail"] is None:
        plan = finite_plan(game, learners, feedback == "expected", runs)  # type: ignore[arg-type]
    else:
        plan = continuous_plan(game, learners)  # type: ignore[arg-type]
    return {
        **{name: saved[name] for name in ("kind", "game", "seats")},
        "learners": described,
        "runs": runs,
        "seed": seed,
        "feedback": feedback,
        "options": {},
        "played": {"match": _match(saved["match"], plan), "trail": saved["trail"]},
    }


def _agent(saved: Saved, own: OwnCode) -> Saved:
    described, (actions, _, bounds, swap) = _learner(saved["learner"]), saved["arguments"]
    n = actions if isinstance(actions, int) else len(actions)
    plan = solo_plan_of(rebuild_learner(described, own), n, bounds[1] - bounds[0], swap)
    played = {
        "match": _match(saved["match"], plan),
        "fractional": bool(saved["match"]["fractional"]),
        # It may have been saved between `act` and `observe`, and did not note that.
        "unanswered": 0,
        "asked": CURRENT_DRAW,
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
    sizes, runs = plan.stage.sizes, len(saved["strategies"])
    arrays = _tally(plan, saved)
    arrays["strategies"] = _unpadded(saved["strategies"], sizes)
    arrays["scored"] = np.full((runs, 1), float(saved["rounds"]))
    arrays["deviations"] = _unpadded(saved["deviations"], np.repeat(sizes, plan.deviation_rows))
    history = _tally(plan, _history_parts(saved))
    history["scored"] = np.tile(saved["marks"][:, None] * 1.0, (len(saved["history"]), 1, 1))
    teams, start = [], 0
    for number, seat in enumerate(plan.seats):
        size = state_size(seat.program, seat.n)
        state = state_by_name(seat.program, seat.n, saved["states"][:, None, start : start + size])
        teams.append({"seats": np.array([number]), "state": state})
        start += size
    if start != saved["states"].shape[1]:
        raise ValueError("the states do not fit the learners")
    return {
        **{name: saved[name] for name in ("rounds", "marks")},
        "arrays": arrays,
        "teams": teams,
        "history": history,
    }


def _history_parts(saved: Saved) -> Saved:
    """A tally began with the totals and the scores, and might go on to later parts of the row."""
    parts, start = {}, 0
    for name in "totals", "scores", "record", "joint", "deviations":
        start = start if name == "scores" else padded(start)
        parts[name] = saved["history"][..., start : start + saved[name].shape[1]]
        start += saved[name].shape[1]
    return parts


def _tally(plan: Plan, parts: Saved) -> dict[str, Floats]:
    sizes, totals, scores = plan.stage.sizes, parts["totals"], parts["scores"]
    by_player = scores.reshape(*scores.shape[:-1], scores.shape[-1] // _SCORES, _SCORES)
    continuous = plan.feedback == GRADIENT  # its "deviations" were the squared gradients
    return {
        "totals": totals if plan.feedback == SAMPLED else _unpadded(totals, sizes),
        "earned": by_player[..., -1],
        "regrets": by_player[..., :-1].reshape(*scores.shape[:-1], 3 * by_player.shape[-2]),
        "record": parts["record"],
        "joint": parts["joint"],
        "squares": _unpadded(parts["deviations"], sizes) if continuous else totals[..., :0],
    }


def _aggregator(saved: Saved, own: OwnCode) -> Saved:
    rounds, memory, waiting = saved["learned"]
    described = [_learner(rule) for rule in saved["settings"]["rule"]]
    experts, count = len(saved["experts"]), len(described)
    rules = [(rebuild_learner(rule, own), experts) for rule in described] + [(MLPoly(), count)]
    learned, start = [], _PACK
    for rule, n in rules:  # each had a pack of notes, and then its row
        program = rule.prepared(Setting(n, reduced=True, relative=True))
        unit, updates, largest = memory[start : start + 3].tolist()
        end = start + _PACK + row_size(program, n)
        arrays = row_by_name(program, n, memory[None, start + _PACK : end])
        learned.append({"unit": unit, "updates": updates, "largest": largest, "arrays": arrays})
        start = end
    if start != len(memory):
        raise ValueError("the memory does not fit the rules")
    slots = {
        "forecasts": waiting[:, :experts],
        "advice": waiting[:, padded(experts) : padded(experts) + count],
        "made": waiting[:, -_PACK],
        "outcomes": waiting[:, 1 - _PACK],
    }
    return saved | {
        "settings": saved["settings"] | {"rule": described},
        "learned": {"rounds": rounds, "rules": learned, "waiting": slots},
    }
