"""What the runs of all games that the engine plays have in common."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self, cast

from hannan.dynamics.run import Run, Setup, Stretch
from hannan.engine.match import Match
from hannan.engine.plan import Plan
from hannan.engine.snapshot import Snapshot, restore_snapshot, snapshot_of


class MatchRun(Run):
    def __init__(self, setup: Setup, plan: Plan) -> None:
        super().__init__(setup._replace(feedback=plan.feedback))
        self._match = Match(plan, setup.runs, setup.seed, setup.horizon or 1)

    @property
    def rounds(self) -> int:
        return self._match.rounds

    def _advance(self, stretch: Stretch) -> None:
        self._match.play(stretch.rounds, (), stretch.threads, stretch.progress)

    def _fork(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _match=self._match.fork())
        return twin

    def snapshot(self) -> Mapping[str, object]:
        return {"match": snapshot_of(self._match)}

    def restore(self, saved: Mapping[str, object]) -> None:
        restore_snapshot(self._match, cast(Snapshot, saved["match"]))
