"""Runs, agents, aggregators and solutions as plain values."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.paths import about, damaged
from hannan.dynamics.agent import Agent
from hannan.dynamics.continuous_run import ContinuousRun
from hannan.dynamics.play import begin
from hannan.dynamics.run import Run
from hannan.equilibria.checking import Mixture, check, examine
from hannan.equilibria.equilibrium import Equilibrium
from hannan.forecasting.aggregator import Aggregator
from hannan.learners.base import Learner
from hannan.learners.catalog import as_learner
from hannan.saving.archive import WHAT, read_archive, write_archive
from hannan.saving.models import describe_game, describe_learner, rebuild_game, rebuild_learner


class _Own(NamedTuple):
    """The user's code that a file refers to."""

    game: Any
    learners: Sequence[Learner]
    loss: Any


def _describe_run(run: Run) -> dict[str, Any]:
    distinct = {id(learner): learner for learner in run.learners}
    numbers = {key: i for i, key in enumerate(distinct)}
    return {
        "game": describe_game(run.game),
        "learners": list(map(describe_learner, distinct.values())),
        "seats": np.array([numbers[id(learner)] for learner in run.learners]),
        "options": [run.runs, run.seed, "expected" if run.feedback == "expected" else "sampled"],
        "match": run._match.parts(),
        "trail": run._trail if isinstance(run, ContinuousRun) else None,
    }


def _rebuild_run(saved: dict[str, Any], own: _Own) -> Run:
    learners = [rebuild_learner(learner, own.learners) for learner in saved["learners"]]
    table, game = [learners[i] for i in saved["seats"]], rebuild_game(saved["game"], own.game)
    run = begin(game, table, None, *saved["options"])
    run._match.restore(saved["match"])
    if isinstance(run, ContinuousRun):
        run._trail = saved["trail"]
    return run


def _describe_agent(agent: Agent) -> dict[str, Any]:
    _, (learner, *arguments), parts = agent.__reduce__()
    return {"learner": describe_learner(learner), "arguments": arguments, "match": parts}


def _rebuild_agent(saved: dict[str, Any], own: _Own) -> Agent:
    actions, seed, bounds, swap = saved["arguments"]
    learner = rebuild_learner(saved["learner"], own.learners)
    agent = Agent(learner, actions, seed=seed, bounds=bounds, swap=swap)
    agent.__setstate__(saved["match"])
    return agent


def _describe_aggregator(live: Aggregator) -> dict[str, Any]:
    parts = live.__getstate__()
    settings = parts["settings"]
    settings["rule"] = list(map(describe_learner, settings["rule"]))
    settings["loss"] = settings["loss"] if isinstance(settings["loss"], str) else None
    return parts


def _rebuild_aggregator(saved: dict[str, Any], own: _Own) -> Aggregator:
    settings, live = saved["settings"], Aggregator.__new__(Aggregator)
    settings["rule"] = [rebuild_learner(rule, own.learners) for rule in settings["rule"]]
    settings["loss"] = settings["loss"] or own.loss
    if settings["loss"] is None:
        raise InputError("it uses your own loss, which no file holds: give load(path, loss=)")
    live.__setstate__(saved)
    return live


def _describe_solution(found: Equilibrium) -> dict[str, Any]:
    facts = {field.name: getattr(found, field.name) for field in dataclasses.fields(found)[1:]}
    return {"game": describe_game(found.game), "play": found.play, "facts": facts}


def _rebuild_solution(saved: dict[str, Any], own: _Own) -> Equilibrium:
    game, play = rebuild_game(saved["game"], own.game), saved["play"]
    play = Mixture(*play) if isinstance(play, tuple) else play
    check(game, play)  # which would renormalize, so its result is not kept
    return Equilibrium(examine(game, play), **saved["facts"])


_KINDS: dict[str, Any] = {
    "run": (Run, _describe_run, _rebuild_run),
    "agent": (Agent, _describe_agent, _rebuild_agent),
    "aggregator": (Aggregator, _describe_aggregator, _rebuild_aggregator),
    "solution": (Equilibrium, _describe_solution, _rebuild_solution),
}


def save(result: Any, path: Any) -> None:
    """Save a run, agent, aggregator or solution to one file. `result.save(path)` does the same."""
    for name, (kind, describe, _) in _KINDS.items():
        if isinstance(result, kind):
            write_archive(path, {"kind": name, **describe(result)})


def load(
    path: str | os.PathLike[str], *, game: Any = None, learners: Any = (), loss: Any = None
) -> Any:
    """Open a saved run, agent, aggregator or solution.

    A file never holds code. If you saved something that uses your own, give that back.

    Args:
        path: The file.
        game: A `ContinuousGame` with your own utility.
        learners: Your own compiled learners.
        loss: Your own forecasting loss.
    """
    given = learners if isinstance(learners, list | tuple) else [learners]
    own = _Own(game, list(map(as_learner, given)), loss)
    with about(path) as file, damaged(WHAT):
        saved = read_archive(file)
        return _KINDS[inputs.choice("kind of result", saved["kind"], _KINDS)][2](saved, own)
