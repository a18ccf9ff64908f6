"""Aggregators as format 1 held them."""

from __future__ import annotations

from hannan.learners.algorithms.second_order import MLPoly
from hannan.learners.contract.setting import Setting
from hannan.numerics.vectors import padded
from hannan.saving.archive import Saved
from hannan.saving.models import OwnCode, rebuild_learner
from hannan.saving.version_1_learners import learner_of
from hannan.saving.version_1_states import row_by_name, row_size

_PACK = 8


def aggregator_of(saved: Saved, own: OwnCode) -> Saved:
    rounds, memory, waiting = saved["learned"]
    described = [learner_of(rule) for rule in saved["settings"]["rule"]]
    experts, count = len(saved["experts"]), len(described)
    rules = [(rebuild_learner(rule, own), experts) for rule in described] + [(MLPoly(), count)]
    learned, start = [], _PACK
    for rule, n in rules:  # each had a pack of notes, and then its row
        program = rule.prepared(Setting(n, reduced=True, relative=True))
        unit, updates, largest = memory[start : start + 3].tolist()
        end = start + _PACK + row_size(program, n)
        arrays = row_by_name(program, n, memory[None, start + _PACK : end])
        learned.append({"unit": unit, "updates": updates, "largest": largest, "arrays": arrays})
        start = end
    if start != len(memory):
        raise ValueError("the memory does not fit the rules")
    slots = {
        "forecasts": waiting[:, :experts],
        "advice": waiting[:, padded(experts) : padded(experts) + count],
        "made": waiting[:, -_PACK],
        "outcomes": waiting[:, 1 - _PACK],
    }
    return saved | {
        "settings": saved["settings"] | {"rule": described},
        "learned": {"rounds": rounds, "rules": learned, "waiting": slots},
    }
