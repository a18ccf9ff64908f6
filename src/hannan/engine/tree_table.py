"""One run of learners in a tree or a private-value auction."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.engine.auction_rounds import Room, play_auctions
from hannan.engine.counterfactual import board_of
from hannan.engine.set_banks import Group, SetBanks, groups_of
from hannan.engine.tree_rounds import Manner, Tally, fill_strategies, play_rounds
from hannan.games.trees.form import SequenceForm
from hannan.learners.contract.bank import Bank
from hannan.learners.contract.layout import restore
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.program import Program
from hannan.learners.contract.setting import Setting
from hannan.numerics.kernel import Callback
from hannan.numerics.streams import keys

PAYOFF, REGRET, GAIN = range(3)  # the rows of a measurement


class Style(NamedTuple):
    """What all the runs share.

    Attributes:
        sampled: Whether actions are drawn.
        draws_values: Whether bidders' values are drawn too, so that one set learns at a time.
    """

    form: SequenceForm
    learners: Sequence[Learner]
    sampled: bool
    draws_values: bool
    alternate: bool
    averaging: float
    burn_in: int


class SavedTable(TypedDict):
    tally: dict[str, Floats]
    banks: list[dict[str, Floats]]


def _program(style: Style, group: Group) -> Program:
    setting = Setting(group.width, counterfactual=not style.draws_values)
    return style.learners[group.player].prepared(setting)


class TreeTable:
    """The learners of one run, and its sums."""

    def __init__(self, style: Style, key: int, programs: Sequence[Program] | None = None) -> None:
        form = style.form
        self.style = style
        groups = groups_of(form)
        self.programs = programs or [_program(style, group) for group in groups]
        self.banks = SetBanks(form, groups, list(map(self._bank, groups, self.programs)))
        self.board = board_of(form, self.banks.seats)
        actions = self.banks.addresses("action") if style.sampled else np.zeros(0, np.int64)
        self.manner = Manner(style.alternate, style.averaging, style.burn_in, key, actions)
        visits = np.zeros(len(form.widths) if style.draws_values else 0)
        plans, values = np.zeros((2, form.size))
        payoffs, payments = np.zeros((2, form.players))
        self.tally = Tally(plans, values, payoffs, payments, visits)
        if style.sampled:
            self.banks.give_keys(keys(key % 2**64, 1, len(form.widths))[0])

    def _bank(self, group: Group, program: Program) -> Bank:
        style = self.style
        return Bank(
            program,
            group.width,
            len(group.choices),
            across=not style.draws_values,  # sets that learn one by one need rows of their own
            bandit=style.learners[group.player].feedback == "bandit",
            drawn=style.sampled,
        )

    @property
    def calls_python(self) -> bool:
        return any(isinstance(program.kernel, Callback) for program in self.programs)

    def open(self) -> None:
        """Let learners that draw their first strategies do so."""
        for bank in self.banks.banks:
            bank.open()

    def play(self, done: int, last: int) -> None:
        if self.style.draws_values:
            is_bandit = np.array([learner.feedback == "bandit" for learner in self.style.learners])
            room = Room(is_bandit, *np.zeros((2, len(is_bandit)), np.int64))
            failed = play_auctions(self.board, self.manner, room, self.tally, done, last)
        else:
            failed = play_rounds(self.board, self.manner, self.tally, done, last)
        if failed:
            raise self.banks.banks[failed - 1].error

    def strategies(self) -> Floats:
        """The behavior that the learners now have, which must be one."""
        form = self.style.form
        behavior = np.ones(form.size)
        fill_strategies(self.board, behavior)
        with np.errstate(invalid="ignore"):
            is_wrong = ~(np.abs(form.behavior(behavior) - behavior) < 1e-6) | (behavior < -1e-9)
        if is_wrong.any():
            learner = self.style.learners[int((form.roots < is_wrong.argmax()).sum()) - 1]
            raise InputError(f"the strategy of {learner.spec} is not a distribution")
        return behavior

    def measure(self, rounds: int) -> Floats:
        """(3, K), per round: the payoffs, the regrets, and the gains against the average play."""
        form, tally = self.style.form, self.tally
        plans, values = form.face(form.behavior(tally.plans))
        gains = form.best_responses(values)[0] - form.by_player(plans * values)
        regrets = form.best_responses(tally.values)[0] - tally.payoffs
        measured = form.unit * np.array([tally.payoffs / rounds, regrets / rounds, gains])
        measured[PAYOFF] += form.origin
        return measured

    def snapshot(self) -> SavedTable:
        sums = {name: array.copy() for name, array in self.tally._asdict().items()}
        return SavedTable(tally=sums, banks=self.banks.state())

    def restore(self, saved: SavedTable) -> None:
        restore(self.tally._asdict(), saved["tally"])
        self.banks.restore(saved["banks"])

    def fork(self) -> TreeTable:
        # A learner that is a Python object keeps its state in its program.
        twin = TreeTable(self.style, self.manner.key, copy.deepcopy(self.programs))
        twin.restore(self.snapshot())
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        return TreeTable, (self.style, self.manner.key, self.programs), self.snapshot()

    __setstate__ = restore
