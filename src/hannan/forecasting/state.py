"""What has been learned about some series, and running the loop on it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.forecasting import default_rule, loop
from hannan.forecasting.losses import OWN, Loss
from hannan.forecasting.memory import (
    FEED,
    NOTE,
    SETUP,
    TALLY,
    TRACK,
    TRAITS,
    Memory,
    Records,
    Rounds,
    new_scratch,
)
from hannan.forecasting.rules import Method
from hannan.forecasting.schedule import NEW_PERIOD
from hannan.learners.algorithms.second_order import BOA, MLPoly, SecondOrder
from hannan.learners.contract.bank import Bank, bank_table
from hannan.learners.contract.layout import restore
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.setting import Setting
from hannan.numerics.kernel import Callback, job_type, words_at
from hannan.numerics.memory import address, aligned, as_aligned
from hannan.numerics.vectors import padded

Arrays = dict[str, Floats]

_STRIDE = 2**22  # forecasts between returns to Python, where Ctrl-C is heard


def fields_of(records: Records, prefix: str = "") -> Arrays:
    """Live views of each field."""
    return {prefix + name: records[name] for name in records.dtype.names or ()}


class State:
    """The memory of one method, for some series in some pools.

    Attributes:
        members: How many mixtures of the experts the combined forecast mixes.
        may_fail: Whether the loop calls a user's code.
    """

    def __init__(self, method: Method, series: int = 1, pools: int = 1) -> None:
        self.method = method
        experts, levels = len(method.prior), len(method.loss.levels)
        copies = series * levels
        if method.rules is None:
            self.members = default_rule.MEMBERS
            self._rules = _sized(default_rule.LEARNERS, experts)
            tallies, tracks = copies, copies + pools * levels
        else:
            self.members = len(method.rules)
            self._rules = _sized(method.rules, experts)
            if self.members > 1:
                self._rules.append((MLPoly(), self.members))
            tallies, tracks = 0, 0
        require_memory(8.0 * (tallies + 2 * tracks) * padded(experts), "the series' records")
        self._banks = [
            Bank(rule.prepared(Setting(n, reduced=True, relative=True)), n, copies)
            for rule, n in self._rules
        ]
        self._callees: list[Bank | Callback] = list(self._banks)
        self.may_fail = method.loss.kind == OWN or any(bank.may_fail for bank in self._banks)
        self.memory = Memory(
            setup=self._setup(),
            levels=np.array(method.loss.levels),
            prior=as_aligned(method.prior),
            scratch=new_scratch(experts, self.members),
            banks=bank_table(self._banks),
            traits=self._traits(),
            feeds=np.zeros((copies, len(self._banks)), FEED),
            tallies=np.zeros(tallies, TALLY),
            regrets=aligned(tallies, padded(experts)),
            member_losses=aligned(tallies, padded(self.members)),
            tracks=np.zeros(tracks, TRACK),
            expert_losses=aligned(tracks, padded(experts)),
            median_losses=aligned(tracks, padded(experts)),
        )
        self.memory.tracks["last_period"] = NEW_PERIOD

    def _setup(self) -> Records:
        method, setup = self.method, np.zeros(1, SETUP)
        setup["experts"] = len(method.prior)
        setup["members"] = self.members
        setup["kind"] = method.loss.kind
        setup["default"] = method.rules is None
        setup["gradient"] = method.gradient
        if method.loss.kind == OWN:
            self._own_job = np.zeros(1, job_type("n"))
            callback = Callback(_OwnLoss(method.loss), self._own_job.dtype)
            self._callees.append(callback)
            setup["own_loss"] = callback.address()
            setup["own_job"] = address(self._own_job)
        return setup

    def _traits(self) -> Records:
        traits = np.zeros(len(self._rules), TRAITS)
        for i, (rule, n) in enumerate(self._rules):
            traits["scale_free"][i] = rule.scale_free
            if isinstance(rule, BOA) and n > 1:
                traits["squares"][i] = self._banks[i].places("squares")[0, 0]
        return traits

    def rounds_for(self, x: Floats, y: Floats, series: Ints, pools: Ints) -> Rounds:
        """Room for rounds with these (rounds, ..., experts) forecasts, which are not copied."""
        forecasts = x.reshape(-1, x.shape[-1])
        cells, width = forecasts.shape
        size = 8.0 * cells * (2 * width + padded(self.members)) + cells * NOTE.itemsize
        require_memory(size, "the forecasts and their weights")
        advice = aligned(cells, padded(self.members))
        weights = np.empty(forecasts.shape)
        return Rounds(forecasts, y, series, pools, np.zeros(cells, NOTE), advice, weights)

    def run(self, rounds: Rounds, events: Ints) -> None:
        width = len(self.method.prior) * len(self.method.loss.levels)
        stride = max(1, _STRIDE // padded(width))
        for start in range(0, len(events), stride):
            if not loop.run(self.memory, rounds, events, start, min(start + stride, len(events))):
                raise self._callees[self.memory.setup["culprit"][0]].error

    @contextmanager
    def trial(self, keep: bool) -> Iterator[None]:
        """Undo what is learned in the block, unless it is to be kept and nothing goes wrong."""
        live = [*self._own_arrays().values(), *(bank.memory for bank in self._banks)]
        before = [array.copy() for array in live]
        kept = False
        try:
            yield
            kept = keep
        finally:
            if not kept:
                for array, earlier in zip(live, before, strict=True):
                    array[...] = earlier

    def _own_arrays(self) -> Arrays:
        """Live views of all that is learned outside the banks, without padding."""
        memory = self.memory
        arrays = fields_of(memory.feeds, "feeds.")
        if self.method.rules is None:
            arrays |= fields_of(memory.tallies, "tallies.") | fields_of(memory.tracks, "tracks.")
            arrays["member_losses"] = memory.member_losses[:, : self.members]
            arrays |= self._by_expert()
        return arrays

    def _by_expert(self) -> Arrays:
        names = "regrets", "expert_losses", "median_losses"
        return {name: getattr(self.memory, name)[:, : len(self.method.prior)] for name in names}

    def snapshot(self) -> list[Arrays]:
        """Copies of all that has been learned, by name: the loop's own, and then each bank's."""
        own = {name: array.copy() for name, array in self._own_arrays().items()}
        return [own, *(bank.arrays() for bank in self._banks)]

    def restore(self, snapshot: list[Arrays]) -> None:
        restore(self._own_arrays(), snapshot[0])
        for bank, arrays in zip(self._banks, snapshot[1:], strict=True):
            bank.restore(arrays)

    def widened(self, prior: Floats) -> State:
        """The same state of one series with more experts, who have been absent so far."""
        if not all(isinstance(rule, SecondOrder) for rule, _ in self._rules):
            raise InputError(
                "only the default rule, MLPoly and BOA can take a new expert: with other rules, "
                "list her from the start, with NaN until she joins"
            )
        wider = State(self.method._replace(prior=prior))
        snapshot = wider.snapshot()
        learned = self.snapshot()
        if len(self.method.prior) == 1:  # the banks of a lone expert hold nothing
            learned = learned[:1]
        for fresh, old in zip(snapshot, learned, strict=False):
            for name, array in old.items():
                fresh[name][..., : array.shape[-1]] = array
        wider.restore(snapshot)
        return wider


def _sized(rules: tuple[Learner, ...], actions: int) -> list[tuple[Learner, int]]:
    return [(rule, actions) for rule in rules]


class _OwnLoss:
    """A user's loss, as the loop calls it: on the words forecast, outcome and slope."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss

    def __call__(self, job: object, row: int, t: int) -> None:
        words = words_at(row, 3)
        words[0] = self.loss.own(float(words[0]), float(words[1]), bool(words[2]))
