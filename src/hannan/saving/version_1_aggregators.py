"""Aggregators as format 1 held them: each rule's memory as it lay, a ring of rounds, a ledger.

The rule was always a list, so one that was the default then goes on as that list.
"""

from __future__ import annotations

import numpy as np

from hannan.base.arrays import Floats
from hannan.learners.algorithms.second_order import MLPoly
from hannan.learners.contract.learner import Learner
from hannan.learners.contract.setting import Setting
from hannan.numerics.vectors import padded
from hannan.saving.archive import Saved
from hannan.saving.models import OwnCode, rebuild_learner
from hannan.saving.version_1_learners import learner_of
from hannan.saving.version_1_states import row_by_name, row_size

_PACK = 8
_FEEDS = "feeds.unit", "feeds.updates", "feeds.largest"


def aggregator_of(saved: Saved, own: OwnCode) -> Saved:
    rounds, memory, ring = saved["learned"]
    settings, ledger, experts = saved["settings"], saved["ledger"], len(saved["experts"])
    described = [learner_of(rule) for rule in settings["rule"]]
    rules = [rebuild_learner(rule, own) for rule in described]
    learned = max(0, rounds - rounds % settings["block"] - settings["delay"])
    first_recent = max(0, min(learned, rounds - 1))
    recent = ring[np.arange(first_recent, rounds) % len(ring)]
    through = float(ledger["dates"][-1]) if len(ledger["dates"]) else None
    calendar = through is not None and ledger["calendar"]
    return {
        "kind": "aggregator",
        "experts": saved["experts"],
        "settings": settings | {"rule": described},
        "stream": {
            "rounds": rounds,
            "learned": learned,
            "state": _state(memory, rules, experts),
            "recent": _rounds(recent, experts, len(rules)),
        },
        "source": (through, calendar, ledger["target"], ledger["order"]),
    }


def _state(memory: Floats, rules: list[Learner], experts: int) -> list[Saved]:
    """Each rule had a pack of notes and then its row. The last mixed the others, even just one."""
    sized = [(rule, experts) for rule in rules] + [(MLPoly(), len(rules))]
    notes, banks, start = [], [], _PACK
    for rule, n in sized:
        program = rule.prepared(Setting(n, reduced=True, relative=True))
        end = start + _PACK + row_size(program, n)
        notes.append(memory[start : start + len(_FEEDS)])
        banks.append(row_by_name(program, n, memory[None, start + _PACK : end]))
        start = end
    if start != len(memory):
        raise ValueError("the memory does not fit the rules")
    if len(rules) == 1:
        del notes[-1], banks[-1]
    feeds = {name: values[None] for name, values in zip(_FEEDS, np.transpose(notes), strict=True)}
    return [feeds, *banks]


def _rounds(slots: Floats, experts: int, rules: int) -> Saved:
    """A slot had the experts' forecasts, the rules', and then the one made and the outcome."""
    unused = np.zeros(len(slots))
    return {
        "forecasts": slots[:, :experts],
        "outcomes": slots[:, 1 - _PACK],
        "times": np.full(len(slots), np.nan),
        "advice": slots[:, padded(experts) : padded(experts) + rules],
        "notes.forecast": slots[:, -_PACK],
        "notes.median": unused,
        "notes.radius": unused,
        "notes.informed": unused,
    }
