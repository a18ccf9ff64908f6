"""`hannan list`."""

from __future__ import annotations

import inspect
from argparse import ArgumentParser, Namespace
from typing import Any

from hannan.base.reports import Report, Table
from hannan.cli.outcome import Message, Outcome


def add_options(command: ArgumentParser) -> None:
    pass


def run(_: Namespace) -> Outcome:
    from hannan.formats.interop import built_in_games
    from hannan.learners.catalog import built_in

    parts: Report = []
    facts: dict[str, Any] = {}
    for kind, makers in ("game", built_in_games()), ("learner", built_in()):
        takes = {name: list(inspect.signature(x).parameters) for name, x in sorted(makers.items())}
        facts[f"{kind}s"] = {
            name: {"parameters": parameters, "summary": str(makers[name].__doc__).split("\n")[0]}
            for name, parameters in takes.items()
        }
        rows = [[name, ", ".join(x for x in own if x != "players")] for name, own in takes.items()]
        parts.append(Table([kind, "parameters"], rows, labeled=2, whole=True))
    parts.append("Give parameters as hedge:eta=0.1, cournot:costs=[1,2,7] or bandit(blum-mansour).")
    return Outcome(Message(parts, facts))
