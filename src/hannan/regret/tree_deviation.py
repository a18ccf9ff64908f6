"""The most profitable deviation in a tree, in words."""

from __future__ import annotations

from collections.abc import Mapping

from hannan.base.reports import counted, number, plain
from hannan.regret.deviation import Deviation

_MOST_NAMED = 3


class TreeDeviation(Deviation):
    """Its `action` is a dict from each set where she should play otherwise to the action."""

    def __str__(self) -> str:
        if self.gain <= 0:
            return "No player gains by deviating."
        assert isinstance(self.action, Mapping)
        changes = [f"{action} at {key!r}" for key, action in self.action.items()]
        how = "playing " + ", ".join(changes[:_MOST_NAMED]) if changes else "always playing as now"
        if len(changes) > _MOST_NAMED:
            how += f", and changing {counted(len(changes) - _MOST_NAMED, 'more set')}"
        return plain(f"{self.player} gains {number(self.gain, 3)} a round by {how}.")
