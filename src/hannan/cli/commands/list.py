"""`hannan list`."""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping

import hannan as hn
from hannan.base.reports import Report, Table
from hannan.cli.outcome import Message, Outcome

Maker = Callable[..., object]


def add_options(command: ArgumentParser) -> None:
    """It has none."""


def run(_: Namespace) -> Outcome:
    games, learners = hn.built_in_games(), hn.built_in_learners()
    parts: Report = [
        _table("game", games),
        _table("learner", learners),
        "Give parameters as hedge:eta=0.1, cournot:costs=[1,2,7] or bandit(blum-mansour).",
    ]
    return Outcome(Message(parts, {"games": _facts(games), "learners": _facts(learners)}))


def _table(kind: str, makers: Mapping[str, Maker]) -> Table:
    rows = []
    for name in sorted(makers):
        # Any game takes the players' names, so they are not worth the room.
        shown = [parameter for parameter in _parameters(makers[name]) if parameter != "players"]
        rows.append([name, ", ".join(shown)])
    return Table([kind, "parameters"], rows, labeled=2, whole=True)


def _facts(makers: Mapping[str, Maker]) -> dict[str, object]:
    return {
        name: {"parameters": _parameters(makers[name]), "summary": _summary(makers[name])}
        for name in sorted(makers)
    }


def _parameters(maker: Maker) -> list[str]:
    return list(inspect.signature(maker).parameters)


def _summary(maker: Maker) -> str:
    return (maker.__doc__ or "").partition("\n")[0]
