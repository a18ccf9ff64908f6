"""What an aggregator has learned, laid out for the loop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Floats
from hannan.base.errors import InputError
from hannan.base.limits import require_memory
from hannan.forecasting import loop
from hannan.forecasting.losses import OWN, Loss
from hannan.learners.algorithms.second_order import BOA, MLPoly, SecondOrder
from hannan.learners.contract.bank import Bank, bank_table
from hannan.learners.contract.layout import restore
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.setting import Setting
from hannan.numerics.kernel import Callback, job_type, words_at
from hannan.numerics.memory import WIDTH, aligned, as_aligned
from hannan.numerics.vectors import padded

_SCALES = "unit", "updates", "largest"  # in the order of the loop's
_STRIDE = 2**22  # forecasts between returns to Python, where Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Method:
    """How forecasts are to be combined."""

    rules: tuple[Learner, ...]
    loss: Loss
    gradient: bool
    prior: Floats
    delay: int
    block: int


class State:
    def __init__(self, method: Method) -> None:
        self.method, self.rounds = method, 0
        k, m, slots = len(method.prior), len(method.rules), method.delay + method.block
        width = padded(k) + padded(m) + WIDTH
        require_memory(16.0 * slots * width, "the waiting rounds", "use a shorter delay")
        self._own_job = np.zeros(1, job_type("n"))
        rules = [*((rule, k) for rule in method.rules), (MLPoly(), m)]
        self._banks = [
            Bank(rule.prepared(Setting(n, reduced=True, relative=True)), n) for rule, n in rules
        ]
        traits = [
            (
                rule.scale_free,
                bank.places("squares")[0, 0] if isinstance(rule, BOA) and n > 1 else 0,
            )
            for (rule, n), bank in zip(rules, self._banks, strict=True)
        ]
        self._failures: list[Bank | Callback] = [bank for bank in self._banks if bank.may_fail]
        self._scales, self._slots = np.zeros((len(rules), 3)), aligned(slots, width)
        self._slots[:, -WIDTH:] = np.nan
        scratch = aligned((3 + m) * padded(k) + 3 * padded(m))
        scratch[2 * padded(k) + 2 * padded(m) :][:m] = 1.0
        own_loss = 0
        if method.loss.kind == OWN:
            callback = Callback(_OwnLoss(method.loss), self._own_job.dtype)
            self._failures.insert(0, callback)
            own_loss = callback.address()
        self._desk = loop.Desk(
            banks=bank_table(self._banks),
            traits=np.array(traits, np.int64),
            scales=self._scales,
            own_words=np.zeros(3),
            waiting=self._slots.ravel(),
            prior=as_aligned(method.prior),
            scratch=scratch,
            delay=method.delay,
            block=method.block,
            kind=method.loss.kind,
            quantile=method.loss.quantile,
            gradient=method.gradient,
            own_loss=own_loss,
            own_job=self._own_job.ctypes.data,
        )

    def advance(self, x: Floats, y: Floats, keep: bool = True) -> tuple[Floats, Floats]:
        """Forecasts and weights for more rounds, which count only if `keep` and none fails."""
        predictions, weights = np.empty(len(x)), np.empty(x.shape)
        slots = self.rounds % len(self._slots) if len(x) == 1 else slice(None)  # that may change
        changing = [self._scales, self._slots[slots], *(bank.memory for bank in self._banks)]
        before = [array.copy() for array in changing]
        done, height = False, max(1, _STRIDE // x.shape[1])
        try:
            for top in range(0, len(x), height):
                rows = slice(top, top + height)
                parts = x[rows].ravel(), y[rows], predictions[rows], weights[rows].ravel()
                if not loop.advance(self._desk, self.rounds + top, *parts):
                    raise self._failures[0].error
            done = keep
        finally:
            if not done:
                for array, earlier in zip(changing, before, strict=True):
                    array[:] = earlier
        self.rounds += len(x) * keep
        return predictions, weights

    def _waiting(self) -> dict[str, Floats]:
        """Live views of the rounds whose outcomes may not be used yet."""
        k, m = len(self.method.prior), len(self.method.rules)
        return {
            "forecasts": self._slots[:, :k],
            "advice": self._slots[:, padded(k) : padded(k) + m],
            "made": self._slots[:, -WIDTH],
            "outcomes": self._slots[:, 1 - WIDTH],
        }

    def snapshot(self) -> dict[str, Any]:
        """All that has been learned, as arrays by name."""
        rules = [
            {**dict(zip(_SCALES, scales, strict=True)), "arrays": bank.arrays()}
            for bank, scales in zip(self._banks, self._scales.tolist(), strict=True)
        ]
        waiting = {name: array.copy() for name, array in self._waiting().items()}
        return {"rounds": self.rounds, "rules": rules, "waiting": waiting}

    def restore(self, saved: dict[str, Any]) -> None:
        self.rounds = inputs.count("rounds", saved["rounds"], least=0)
        self._slots[:, : padded(len(self.method.prior))] = np.nan
        restore(self._waiting(), saved["waiting"])
        for bank, scales, rule in zip(self._banks, self._scales, saved["rules"], strict=True):
            scales[:] = [rule[name] for name in _SCALES]
            bank.restore(rule["arrays"])

    def widened(self, method: Method) -> State:
        """The same state with more experts, who have been absent so far."""
        if self.rounds and not all(isinstance(rule, SecondOrder) for rule in method.rules):
            raise InputError(
                "only the default rule, MLPoly and BOA can take a new expert: with other rules, "
                "list her from the start, with NaN until she joins"
            )
        wider, k = State(method), len(self.method.prior)
        learned, fresh = self.snapshot(), wider.snapshot()
        absent = np.full((len(self._slots), len(method.prior) - k), np.nan)
        learned["waiting"]["forecasts"] = np.hstack([learned["waiting"]["forecasts"], absent])
        for rule, new in zip(learned["rules"][:-1], fresh["rules"], strict=False):
            if k == 1 or not self.rounds:  # it has learned nothing
                rule.update(new)
                continue
            for name, array in rule["arrays"].items():
                if array.ndim > 1:
                    rule["arrays"][name] = np.hstack([array, new["arrays"][name][:, k:]])
        wider.restore(learned)
        return wider


class _OwnLoss:
    def __init__(self, loss: Loss) -> None:
        self.loss = loss

    def __call__(self, _: Any, row: int, t: int) -> None:
        words = words_at(row, 3)
        words[0] = self.loss.own(float(words[0]), float(words[1]), bool(words[2]))
