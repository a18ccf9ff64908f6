"""The one place where a kind of game is matched with its kind of run."""

from __future__ import annotations

import functools
import pkgutil

from hannan.dynamics.run import Run
from hannan.games.kinds import offered

# By name, so that playing one kind of game loads nothing of the others.
_RUNS = {
    "table": "hannan.dynamics.finite_run:FiniteRun",
    "structured": "hannan.dynamics.finite_run:FiniteRun",
    "continuous": "hannan.dynamics.continuous_run:ContinuousRun",
    "tree": "hannan.dynamics.tree_run:TreeRun",
}


@functools.cache
def run_type(kind: str) -> type[Run]:
    return pkgutil.resolve_name(offered(_RUNS, kind, "play"))
