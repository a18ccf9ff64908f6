"""What the current format holds for each kind of result. docs/architecture.md lists it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import hannan as hn
from hannan.saving import forecasts
from hannan.saving.archive import Saved
from hannan.saving.models import (
    OwnCode,
    describe_game,
    describe_learner,
    rebuild_game,
    rebuild_learner,
)
from hannan.saving.runs import describe_run, rebuild_run


def _describe_agent(agent: hn.Agent) -> Saved:
    return {
        "learner": describe_learner(agent.learner),
        "arguments": agent.arguments(),
        "played": agent.snapshot(),
    }


def _rebuild_agent(saved: Saved, own: OwnCode) -> hn.Agent:
    from hannan.dynamics.agent import restart

    agent = restart(rebuild_learner(saved["learner"], own), *saved["arguments"])
    agent.restore(saved["played"])
    return agent


def _describe_solution(found: hn.Equilibrium) -> Saved:
    names = [field.name for field in dataclasses.fields(found) if not field.name.startswith("_")]
    facts = {name: getattr(found, name) for name in names}
    return {"game": describe_game(found.game), "play": found.play, "facts": facts}


def _rebuild_solution(saved: Saved, own: OwnCode) -> hn.Equilibrium:
    from hannan.equilibria.checking import examine

    game, play = rebuild_game(saved["game"], own), saved["play"]
    play = hn.Mixture(*play) if isinstance(play, tuple) else play
    hn.check(game, play)  # which would renormalize, so its result is not kept
    return hn.Equilibrium(examine(game, play), **saved["facts"])


class Schema(NamedTuple):
    """How one kind of result, of the public class `class_name`, is saved and opened."""

    class_name: str
    describe: Callable[[Any], Saved]
    rebuild: Callable[[Saved, OwnCode], object]


SCHEMAS = {
    "run": Schema("Run", describe_run, rebuild_run),
    "agent": Schema("Agent", _describe_agent, _rebuild_agent),
    "aggregator": Schema("Aggregator", forecasts.describe_aggregator, forecasts.rebuild_aggregator),
    "daily job": Schema("DailyJob", forecasts.describe_job, forecasts.rebuild_job),
    "solution": Schema("Equilibrium", _describe_solution, _rebuild_solution),
}
