"""A learner at every information set: for each player, a bank for each number of actions."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.games.trees.form import SequenceForm
from hannan.learners.contract.bank import Bank, bank_table
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.setting import Setting
from hannan.numerics.memory import WIDTH, WORD, address


class Seats(NamedTuple):
    """Where compiled code finds the learner of each choice.

    Attributes:
        table: The banks, for `bank_at`.
        banks: (K + 1,): where each player's banks start.
        strategies: For each choice, the address of its learner's strategy.
        losses: Likewise, of its losses.
        pitches: For each choice, how many words lie between the entries of those.
        scales: For each choice, what makes its losses at most 1.
    """

    table: Ints
    banks: Ints
    strategies: Ints
    losses: Ints
    pitches: Ints
    scales: Floats


class Group(NamedTuple):
    """One player's choices that have the same number of actions."""

    player: int
    width: int
    choices: Ints


def groups_of(form: SequenceForm) -> list[Group]:
    groups = []
    starts = form.sequences.choices.tolist()
    for k in range(form.players):
        widths = form.widths[starts[k] : starts[k + 1]]
        for width in np.bincount(widths).nonzero()[0].tolist():
            groups.append(Group(k, width, starts[k] + (widths == width).nonzero()[0]))
    return groups


@functools.lru_cache(maxsize=64)
def _model_bank(learner: Learner, width: int) -> Bank:
    return Bank(learner.prepared(Setting(width, counterfactual=True)), width, across=True)


class SetBanks:
    """The learners of one run: a bank for each group."""

    def __init__(self, form: SequenceForm, groups: Sequence[Group], banks: Sequence[Bank]) -> None:
        self.form, self.groups, self.banks = form, groups, banks
        pitches = np.empty(len(form.widths), np.int64)
        for group, bank in zip(self.groups, self.banks, strict=True):
            pitches[group.choices] = WIDTH if bank.across else 1
        counts = np.bincount(
            [group.player + 1 for group in self.groups], minlength=form.players + 1
        )
        self.seats = Seats(
            bank_table(self.banks),
            counts.cumsum(),
            self.addresses("strategy"),
            self.addresses("loss"),
            pitches,
            1 / np.where(form.stakes > 1e-300, form.stakes, np.inf),
        )

    @staticmethod
    def for_all(form: SequenceForm, learner: Learner) -> SetBanks:
        """The same built-in learner everywhere. Small games spend longer on this than on play."""
        groups = groups_of(form)
        banks = [_model_bank(learner, n).resized(len(choices)) for _, n, choices in groups]
        return SetBanks(form, groups, banks)

    def give_keys(self, keys: Ints) -> None:
        """Give each choice's learner the key of its own random stream."""
        for group, bank in zip(self.groups, self.banks, strict=True):
            bank.memory.view(np.int64)[bank.starts("key")] = keys[group.choices]

    def addresses(self, name: str) -> Ints:
        """For each choice, where one of its learner's arrays starts."""
        found = np.empty(len(self.form.widths), np.int64)
        for group, bank in zip(self.groups, self.banks, strict=True):
            found[group.choices] = address(bank.memory) + WORD * bank.starts(name)
        return found

    def state(self) -> list[dict[str, Floats]]:
        """For each group, its learners' arrays by name."""
        return [bank.arrays() for bank in self.banks]

    def restore(self, state: Sequence[dict[str, Floats]]) -> None:
        for bank, arrays in zip(self.banks, state, strict=True):
            bank.restore(arrays)
